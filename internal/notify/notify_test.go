package notify

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/task"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// posted returns a database whose outbox holds one event for the target.
func posted(t *testing.T, target outbox.Target) *pgxpool.Pool {
	t.Helper()
	db, _ := testenv.Database(t)
	_, err := db.Exec(t.Context(), `INSERT INTO rote.batches (name, task) VALUES ('t', '{}')`)
	check(t, err)
	for range 2 {
		check(t, pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error {
			event := outbox.Event{Batch: 1, Occurrence: "once", Type: "test", Text: "Prices\n<!channel> @everyone"}
			return outbox.Post(t.Context(), tx, event, target)
		}))
	}
	return db
}

func send(t *testing.T, db *pgxpool.Pool, variables map[string]string) outbox.Message {
	t.Helper()
	s, err := settings.From(variables)
	check(t, err)
	sender, err := NewSender(db, s, zerolog.Nop())
	check(t, err)
	check(t, sender.SendDue(t.Context(), 0))
	messages, err := outbox.Messages(t.Context(), db, 0, 10)
	if err != nil || len(messages) != 1 {
		t.Fatal(messages, err)
	}
	return messages[0]
}

func TestWebhookIsGuardedRetriedAndSigned(t *testing.T) {
	type delivery struct {
		header http.Header
		body   []byte
	}
	received := make(chan delivery, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if received <- (delivery{r.Header, body}); len(received) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	db, allowed := posted(t, outbox.To(task.Notice{Webhook: server.URL + "/hunter2"})), map[string]string{"ROTE_ALLOW_HOSTS": "127.0.0.1"}
	retry := func() outbox.Message {
		_, err := outbox.Retry(t.Context(), db)
		check(t, err)
		return send(t, db, allowed)
	}

	if m := send(t, db, nil); !strings.Contains(m.Error, "ROTE_ALLOW_HOSTS") || len(received) != 0 || strings.Contains(m.Error+m.Target, "hunter2") {
		t.Fatalf("without the host allowed: %+v", m)
	}
	if m := retry(); m.State != "pending" || !strings.Contains(m.Error, "502") {
		t.Fatalf("after a 502: %+v", m)
	}
	old, err := outbox.Secret(t.Context(), db, false)
	check(t, err)
	rotated, err := outbox.Secret(t.Context(), db, true)
	check(t, err)
	if m := retry(); m.State != "sent" || retry().State != "sent" || len(received) != 2 || old == rotated {
		t.Fatalf("%+v after %d requests", m, len(received))
	}
	first, second := <-received, <-received
	if first.header.Get("Webhook-Id") != second.header.Get("Webhook-Id") {
		t.Error("the retry has another id")
	}
	for _, secret := range []string{old, rotated} {
		verifier, err := standardwebhooks.NewWebhook(secret)
		check(t, err)
		check(t, verifier.Verify(second.body, second.header))
	}
}

func TestChatGoesByAWorkerThatHasTheChannel(t *testing.T) {
	received := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- string(body)
	}))
	defer server.Close()
	db := posted(t, outbox.To(task.Notice{Channel: "on-call"}))
	if m := send(t, db, nil); m.Attempts != 0 {
		t.Errorf("a worker without the channel took it: %+v", m)
	}
	if m := send(t, db, map[string]string{"ROTE_CHANNEL_ON_CALL": "generic+" + server.URL}); m.State != "sent" {
		t.Fatalf("%+v", m)
	}
	if got := <-received; got != "Prices\n‹!channel› @\u200beveryone" {
		t.Errorf("received %q", got)
	}
}

func TestChannelErrorsHoldNoToken(t *testing.T) {
	const address = "slack://hook:T0001-hunter2secret@webhook"
	err := redact(errors.New(`Post "https://hooks.example/T0001/hunter2secret": bad token T0001-hunter2secret`), address)
	if _, invalid := locate(address); strings.Contains(errors.Join(err, invalid).Error(), "hunter2") {
		t.Errorf("got %v and %v", err, invalid)
	}
}
