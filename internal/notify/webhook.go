package notify

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"
)

func (s *Sender) sendWebhook(ctx context.Context, m message, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(m.payload))
	if err != nil {
		return finalError{fmt.Errorf("the URL of %s is not valid", Target(m.target))}
	}
	keys, err := signingKeys(ctx, s.db)
	if err != nil {
		return err
	}
	now := time.Now()
	signatures := make([]string, len(keys))
	for i, key := range keys {
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err == nil {
			signatures[i], err = signer.Sign(m.id, now, m.payload)
		}
		if err != nil {
			return err
		}
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", fetch.UserAgent)
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.id)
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

// signingKeys returns the current key, made on first use, and then any that it replaced.
func signingKeys(ctx context.Context, db *pgxpool.Pool) ([][]byte, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	if _, err := db.Exec(ctx, `INSERT INTO rote.webhook_keys (key) VALUES ($1) ON CONFLICT DO NOTHING`, key); err != nil {
		return nil, err
	}
	rows, _ := db.Query(ctx, `SELECT key FROM rote.webhook_keys WHERE coalesce(expires_at > now(), true) ORDER BY expires_at NULLS FIRST`)
	return pgx.CollectRows(rows, pgx.RowTo[[]byte])
}

// Secret returns what receivers verify webhooks with. With rotate it is a new
// one, and the old one signs beside it for another day.
func Secret(ctx context.Context, db *pgxpool.Pool, rotate bool) (string, error) {
	if rotate {
		if _, err := db.Exec(ctx, `UPDATE rote.webhook_keys SET expires_at = now() + interval '1 day' WHERE expires_at IS NULL`); err != nil {
			return "", err
		}
	}
	keys, err := signingKeys(ctx, db)
	if err != nil {
		return "", err
	}
	return "whsec_" + base64.StdEncoding.EncodeToString(keys[0]), nil
}
