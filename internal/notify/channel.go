package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

// A channel's address is the operator's own setting, as the model's is, so it does not go through the network guard.

func locate(address string) (types.Service, error) {
	service, err := new(router.ServiceRouter).Locate(address)
	return service, redact(err, address)
}

// mentions keeps a page's text from alerting everyone in a chat, or posing as a link.
var mentions = strings.NewReplacer("<", "‹", ">", "›", "@", "@\u200b", "](", "] (")

func sendToChannel(ctx context.Context, address, text string) error {
	service, err := locate(address)
	if err != nil {
		return err
	}
	params := types.Params{}
	if service.GetID() == "smtp" {
		params["subject"], _, _ = strings.Cut(text, "\n")
		params["usehtml"] = "no"
	} else {
		text = mentions.Replace(text)
	}
	done := make(chan error, 1)
	go func() { done <- service.Send(text, &params) }() // it takes no context
	select {
	case err := <-done:
		return redact(err, address)
	case <-time.After(time.Minute):
		return errors.New("the channel gave no answer within a minute")
	case <-ctx.Done():
		return ctx.Err()
	}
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
