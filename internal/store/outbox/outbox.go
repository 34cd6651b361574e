// Package outbox stores messages for webhooks, channels, files and commands. A message is stored in the transaction
// of the event that it reports, and is sent at least once, always under the same id. The package owns the tables
// outbox and webhook_keys; package notify does the sending.
package outbox

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A Target is where a message goes, as a kind, a colon and an address.
type Target = string

// To returns the target of a task's notice.
func To(n task.Notice) Target {
	if n.Webhook != "" {
		return "webhook:" + n.Webhook
	}
	return "channel:" + settings.Channels.Variable(n.Channel)
}

// ToFile is a file that takes the batch's results.
func ToFile(path string) Target { return "file:" + path }

// ToPipe is a command, named by workers' settings, that takes the batch's results.
func ToPipe(name string) Target { return "pipe:" + settings.Pipes.Variable(name) }

// Describe leaves out all of a webhook but its host, since the rest may be a secret.
func Describe(t Target) string {
	kind, address, _ := strings.Cut(t, ":")
	if kind == "webhook" {
		address = task.Host(address)
	}
	return kind + " " + address
}

// An Event is something to tell about a batch.
type Event struct {
	Batch int64
	// Occurrence names the event within its batch. A repeat of it is dropped.
	Occurrence string
	Type       string
	// Data goes to webhooks as JSON. For a file or a pipe, it is an [Export].
	Data any
	// Text goes to people. Its first line is the subject.
	Text string
}

// An Export is the data of an event for a file or a pipe.
type Export struct {
	Format   string `json:"format"`
	Schedule string `json:"schedule"`
}

// Post stores an event for each target.
func Post(ctx context.Context, tx pgx.Tx, e Event, targets ...Target) error {
	if len(targets) == 0 {
		return nil
	}
	payload, err := json.Marshal(struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Data      any       `json:"data"`
	}{e.Type, time.Now().UTC(), e.Data})
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `INSERT INTO rote.outbox (batch_id, occurrence, type, payload, text, target)
		SELECT $1, $2, $3, $4, $5, unnest($6::text[]) ON CONFLICT DO NOTHING`,
		e.Batch, e.Occurrence, e.Type, payload, pg.Text(e.Text), targets)
	return pg.Wrap("store the event "+e.Type, err)
}

// A Blocked job waits for approval or is in doubt.
type Blocked struct {
	ID, Attempt int64
	Waiting     bool
	URL, Reason string
	Input       []byte
}

// Unannounced returns some of a batch's waiting jobs and jobs in doubt, in order of id and after the given one,
// for whose current attempt no job.needs_approval or job.in_doubt event has been posted.
func Unannounced(ctx context.Context, tx pgx.Tx, batch, after int64, waiting, inDoubt bool) ([]Blocked, error) {
	return pg.Rows[Blocked](ctx, tx, `SELECT id, attempt, state = 'waiting', url, coalesce(error_message, ''), input
		FROM rote.jobs j WHERE batch_id = $1 AND id > $2 AND state IN ('waiting', 'in_doubt')
			AND (state = 'waiting' AND $3 OR state = 'in_doubt' AND $4)
			AND NOT EXISTS (SELECT FROM rote.outbox o WHERE o.batch_id = $1 AND occurrence =
				CASE state WHEN 'waiting' THEN 'job.needs_approval ' ELSE 'job.in_doubt ' END || j.id || '.' || attempt)
		ORDER BY id LIMIT 200`, batch, after, waiting, inDoubt)
}

// A Message is an event on its way to one target.
type Message struct {
	ID    string `json:"id"`
	Batch int64  `json:"batch,string"`
	Type  string `json:"type"`
	// Target is fit to show.
	Target string `json:"target"`
	// State is pending, sent or failed.
	State     string    `json:"state"`
	Attempts  int       `json:"attempts"`
	Error     string    `json:"error,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// Messages returns the newest messages, of one batch or of all if batch is 0.
func Messages(ctx context.Context, db *pgxpool.Pool, batch int64, limit int) ([]Message, error) {
	messages, err := pg.Rows[Message](ctx, db, `SELECT id::text, batch_id, type, target,
		CASE WHEN sent_at IS NOT NULL THEN 'sent' WHEN next_at IS NULL THEN 'failed' ELSE 'pending' END,
		attempts, coalesce(error, ''), created_at
		FROM rote.outbox WHERE $1 IN (0::bigint, batch_id) ORDER BY batch_id DESC, created_at DESC LIMIT $2`, batch, limit)
	for i, m := range messages {
		messages[i].Target, messages[i].CreatedAt = Describe(m.Target), m.CreatedAt.UTC()
	}
	return messages, err
}

// Retry makes every message that failed, or waits to be tried again, due now.
func Retry(ctx context.Context, db *pgxpool.Pool) (int64, error) {
	tag, err := db.Exec(ctx, `UPDATE rote.outbox SET next_at = now(), attempts = 0
		WHERE sent_at IS NULL AND error IS NOT NULL`)
	return tag.RowsAffected(), err
}
