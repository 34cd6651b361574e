package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// teamsBytes keeps a card under the 28 KB that Teams takes, with its markup.
const teamsBytes = 8000

// teamsChannel posts Adaptive Cards to the webhook of a Teams workflow. Its address is teams+URL, or teams://?host=URL
// with the URL escaped.
func teamsChannel(address string) (channel, error) {
	hook, plain := strings.CutPrefix(address, "teams+")
	if u, err := url.Parse(address); err == nil && !plain && len(u.Query()) == 1 {
		hook = u.Query().Get("host")
	}
	if u, err := url.Parse(hook); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New(`in Teams, add a workflow that posts to the channel when a webhook request is received, ` +
			`and write "teams+" before its URL`)
	}
	return inParts(teamsBytes, func(ctx context.Context, text string) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook, bytes.NewReader(card(text)))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode/100 != 2 {
			return fmt.Errorf("the workflow answered %d", response.StatusCode)
		}
		return nil
	}), nil
}

func card(text string) []byte {
	type object = map[string]any
	// Teams joins lines that no blank line parts.
	block := object{"type": "TextBlock", "wrap": true, "text": strings.ReplaceAll(text, "\n", "\n\n")}
	content := object{
		"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2",
		"body": []object{block},
	}
	attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": content}
	encoded, _ := json.Marshal(object{"type": "message", "attachments": []object{attachment}}) // plain values
	return encoded
}
