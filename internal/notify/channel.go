package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

// A channel's address is the operator's own setting, as the model's is, so it does not go through the network guard.

// A channel sends a text to one address.
type channel func(ctx context.Context, text string) error

// telegramBytes leaves room for a title within the 4,096 characters of a message.
const telegramBytes = 3800

func locate(address string) (send channel, err error) {
	switch scheme, _, _ := strings.Cut(strings.ToLower(address), ":"); scheme {
	case "smtp":
		send, err = mailChannel(address)
	case "teams", "teams+https", "teams+http":
		send, err = teamsChannel(address)
	case "telegram":
		send, err = chatChannel(address, telegramBytes)
	default:
		send, err = chatChannel(address, math.MaxInt)
	}
	return send, redact(err, address)
}

// chatChannel sends by Shoutrrr, in messages of at most so many bytes.
func chatChannel(address string, most int) (channel, error) {
	service, err := new(router.ServiceRouter).Locate(address)
	return inParts(most, func(ctx context.Context, text string) error {
		done := make(chan error, 1)
		go func() { done <- service.Send(text, &types.Params{}) }() // it takes no context
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}), err
}

// mentions keeps a page's text from alerting everyone in a chat, or posing as a link.
var mentions = strings.NewReplacer("<", "‹", ">", "›", "@", "@\u200b", "](", "] (")

// inParts makes a text fit for a chat, and sends it as messages of at most so many bytes, each ending with a line if it can.
func inParts(most int, send channel) channel {
	const mostParts = 10 // a chat would refuse a flood
	return func(ctx context.Context, text string) error {
		text = mentions.Replace(text)
		for part := 1; len(text) > most; part++ {
			end := strings.LastIndexByte(text[:most], '\n') + 1
			if end < most/2 {
				for end = most; end > 1 && !utf8.RuneStart(text[end]); {
					end--
				}
			}
			if part == mostParts {
				return send(ctx, text[:end]+"\n… (the rest is left out)")
			}
			if err := send(ctx, text[:end]); err != nil {
				return err
			}
			text = text[end:]
		}
		return send(ctx, text)
	}
}

func sendToChannel(ctx context.Context, address, text string) error {
	send, err := locate(address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the channel gave no answer within a minute"))
	defer cancel()
	return redact(send(ctx, text), address)
}

var (
	addressPart = regexp.MustCompile(`[^/:@?&=]{6,}`)
	quotedURL   = regexp.MustCompile(`[a-zA-Z+]+://[^\s"]+`)
)

// redact takes out of the library's error whatever might be a token of the address.
func redact(err error, address string) error {
	if err == nil {
		return nil
	}
	text := quotedURL.ReplaceAllString(err.Error(), "[address]")
	_, rest, _ := strings.Cut(address, "://")
	for _, part := range addressPart.FindAllString(rest, -1) {
		text = strings.ReplaceAll(text, part, "[…]")
	}
	return errors.New(strings.ReplaceAll(text, address, "[address]"))
}

func (s *Sender) sendWebhook(ctx context.Context, m *outbox.Delivery, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(m.Payload))
	if err != nil {
		return finalError{fmt.Errorf("the URL of %s is not valid", outbox.Describe(m.Target))}
	}
	keys, err := outbox.SigningKeys(ctx, s.db)
	if err != nil {
		return err
	}
	now := time.Now()
	signatures := make([]string, len(keys))
	for i, key := range keys {
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err == nil {
			signatures[i], err = signer.Sign(m.ID, now, m.Payload)
		}
		if err != nil {
			return err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", fetch.UserAgent)
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	response, err := s.client.Do(request)
	if err != nil {
		return guard.Explain(request.URL.Host, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("%s answered %d", request.URL.Host, response.StatusCode)
	if response.StatusCode == http.StatusGone { // the receiver's way to say stop
		return finalError{err}
	}
	return err
}
