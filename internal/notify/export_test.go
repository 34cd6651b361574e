package notify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// An exporter has runs of two rows, which go to a file and through a pipe to another.
type exporter struct {
	*Sender

	t          *testing.T
	db         *pgxpool.Pool
	out, piped string
}

func newExporter(t *testing.T) *exporter {
	t.Helper()
	t.Parallel()
	db, _ := testenv.Database(t)
	e := &exporter{t: t, db: db, out: filepath.Join(t.TempDir(), "out"), piped: filepath.Join(t.TempDir(), "piped")}
	s, err := settings.From(map[string]string{"ROTE_PIPE_KEEP": "cat >> '" + e.piped + "'"})
	check(t, err)
	e.Sender, err = NewSender(db, s, zerolog.Nop())
	check(t, err)
	return e
}

func (e *exporter) run() (batch int64) {
	e.t.Helper()
	ctx := e.t.Context()
	parsed, err := task.Parse("t.yaml", []byte("url: https://a.example/{{n}}\nschema: {type: string}"))
	check(e.t, err)
	receipt, err := jobs.New(e.db).Enqueue(ctx, parsed, jobs.Rows(map[string]int{"n": 1}, map[string]int{"n": 2}), jobs.Options{})
	check(e.t, err)
	check(e.t, pgx.BeginFunc(ctx, e.db, func(tx pgx.Tx) error {
		return reports.Request(ctx, tx, receipt.Batch, "daily", []outbox.Target{outbox.ToFile(e.out), outbox.ToPipe("keep")}, "jsonl")
	}))
	e.finish()
	return receipt.Batch
}

// finish ends the jobs that are queued, and posts their batch's results.
func (e *exporter) finish() {
	e.t.Helper()
	_, err := e.db.Exec(e.t.Context(), `UPDATE rote.jobs SET state = 'succeeded', finished_at = now(), finish_order = id,
		data = to_json('run ' || batch_id) WHERE state = 'queued'`)
	check(e.t, err)
	check(e.t, events.Due(e.t.Context(), e.db, 0))
}

func (e *exporter) want(path string, batch int64, rows int) {
	e.t.Helper()
	if text, _ := os.ReadFile(path); strings.Count(string(text), fmt.Sprintf(`"run %d"`, batch)) != rows {
		e.t.Errorf("want %d rows of run %d in %s:\n%s", rows, batch, filepath.Base(path), text)
	}
}

func (e *exporter) send(batch int64) {
	e.t.Helper()
	check(e.t, e.SendDue(e.t.Context(), batch))
	messages, err := outbox.Messages(e.t.Context(), e.db, batch, 100)
	check(e.t, err)
	for _, m := range messages {
		if m.State != "sent" {
			e.t.Errorf("left in the outbox: %+v", m)
		}
	}
}

func TestAnOlderRunDoesNotReplaceANewerOnesFile(t *testing.T) {
	e := newExporter(t)
	older, newer := e.run(), e.run()
	e.send(newer)
	e.send(older)
	e.want(e.out, newer, 2)
	e.want(e.piped, older, 2)

	for range 8 { // as when the workers come back, and write them all at once
		newer = e.run()
	}
	e.send(0)
	e.want(e.out, newer, 2)
}

func TestANewerRunWaitsForAnOlderThatIsBeingWritten(t *testing.T) {
	e := newExporter(t)
	older := e.run()
	_, err := e.db.Exec(t.Context(), `UPDATE rote.outbox SET attempts = 1, next_at = 'infinity'`) // a claim that lasts
	check(t, err)
	newer := e.run()
	brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	m, err := outbox.Claim(t.Context(), e.db, newer, []outbox.Target{})
	for err == nil && m.Target != outbox.ToFile(e.out) {
		m, err = outbox.Claim(t.Context(), e.db, newer, []outbox.Target{})
	}
	if check(t, err); m.AwaitTurn(brief) == nil {
		t.Error("it did not wait")
	}
	_, err = e.db.Exec(t.Context(), `UPDATE rote.outbox SET sent_at = now(), next_at = NULL WHERE batch_id = $1`, older)
	check(t, err)
	check(t, m.AwaitTurn(t.Context()))
}

func TestABatchThatIsOpenAgainIsExportedWhenItHasFinished(t *testing.T) {
	e := newExporter(t)
	batch := e.run()
	_, err := e.db.Exec(t.Context(), `UPDATE rote.jobs SET state = 'queued', finished_at = NULL, finish_order = NULL WHERE url LIKE '%2'`)
	check(t, err)
	for _, rows := range []int{0, 2} {
		e.send(batch)
		e.want(e.out, batch, rows)
		e.want(e.piped, batch, rows)
		e.finish()
	}
}
