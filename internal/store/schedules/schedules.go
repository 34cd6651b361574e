// Package schedules stores schedules, their input rows and their ticks. It owns the tables schedules,
// schedule_rows and ticks. The type parameter S is a schedule's settings, which are stored as JSON.
package schedules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/task"
)

// A Schedule is a task, its rows and its settings, under a name.
type Schedule[S any] struct {
	Name   string    `json:"name"`
	Plan   S         `json:"plan"`
	Paused bool      `json:"paused"`
	NextAt time.Time `json:"next_at"`
	Rows   int64     `json:"rows"`
	// LastBatch is 0 before the first run.
	LastBatch int64 `json:"last_batch,string,omitempty"`
	// AsOf changes whenever a schedule is saved under the name.
	AsOf string `json:"as_of" doc:"Give it to a command, to keep that from a schedule that has replaced this one."`
}

// A Tick is one time that a schedule was due, or was run by hand.
type Tick struct {
	At time.Time `json:"at"`
	// Batch is 0 if there was no run, and Note then says why.
	Batch int64  `json:"batch,string,omitempty"`
	Note  string `json:"note,omitempty"`
}

// Errors that a caller can tell apart.
var (
	ErrNotFound = errors.New("there is no such schedule")
	ErrExists   = errors.New("a schedule has that name already")
	ErrReplaced = errors.New("the schedule has been replaced since it was shown, so nothing was done")
)

type asOfKey struct{}

// AsOf makes the commands under ctx fail with [ErrReplaced] if a schedule has another [Schedule.AsOf]. An empty one fits all.
func AsOf(ctx context.Context, asOf string) context.Context {
	return context.WithValue(ctx, asOfKey{}, asOf)
}

// A Store is safe for concurrent use.
type Store[S any] struct{ DB *pgxpool.Pool }

// Save stores a schedule with a copy of its task and rows. It returns the
// first tick, which firstTick works out from the database's time.
func (s Store[S]) Save(ctx context.Context, name string, t *task.Task, rows iter.Seq2[task.Row, error], spec S,
	replace bool, firstTick func(now time.Time) time.Time) (first time.Time, err error) {
	stored, err := json.Marshal(t)
	if err != nil {
		return first, err
	}
	err = pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `SELECT date_trunc('second', now())`).Scan(&first); err != nil {
			return err
		}
		first = firstTick(first)
		saved, err := pg.Changed(ctx, tx, `INSERT INTO rote.schedules (name, task, plan, next_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET task = $2, plan = $3, next_at = $4, revision = DEFAULT WHERE $5`,
			name, stored, spec, first, replace)
		if err != nil || !saved {
			return cmp.Or(err, fmt.Errorf("%s: %w", name, ErrExists))
		}
		err = replaceRows(ctx, tx, name, rows)
		for link := range t.Chain() {
			if err == nil && sent.Tracks(link) {
				_, err = sent.Open(ctx, tx, link) // The stored copy will not know that the task was named after its file.
			}
		}
		return err
	})
	return first, err
}

func replaceRows(ctx context.Context, tx pgx.Tx, name string, rows iter.Seq2[task.Row, error]) error {
	if _, err := tx.Exec(ctx, `DELETE FROM rote.schedule_rows WHERE schedule = $1`, name); err != nil {
		return err
	}
	next, stop := iter.Pull2(rows)
	defer stop()
	var n int64
	var bad error // COPY would wrap it in an error of the server's
	source := pgx.CopyFromFunc(func() ([]any, error) {
		row, err, ok := next()
		if bad = err; !ok || err != nil {
			return nil, err
		}
		n++
		return []any{name, n, []byte(row)}, nil
	})
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"rote", "schedule_rows"}, []string{"schedule", "n", "input"}, source)
	return cmp.Or(bad, err)
}

// List returns every schedule, by name.
func (s Store[S]) List(ctx context.Context) ([]Schedule[S], error) {
	return pg.Rows[Schedule[S]](ctx, s.DB, `SELECT name, plan, paused, next_at,
		(SELECT coalesce(max(n), 0) FROM rote.schedule_rows WHERE schedule = name),
		coalesce((SELECT batch_id FROM rote.ticks WHERE schedule = name AND batch_id IS NOT NULL ORDER BY at DESC LIMIT 1), 0),
		revision::text FROM rote.schedules ORDER BY name`)
}

// Ticks returns a schedule's latest ticks, newest first.
func (s Store[S]) Ticks(ctx context.Context, name string, limit int) ([]Tick, error) {
	if err := s.DB.QueryRow(ctx, `SELECT true FROM rote.schedules WHERE name = $1`, name).Scan(nil); err != nil {
		return nil, notFound(name, err)
	}
	return pg.Rows[Tick](ctx, s.DB, `SELECT at, coalesce(batch_id, 0), coalesce(note, '') FROM rote.ticks
		WHERE schedule = $1 ORDER BY at DESC LIMIT $2`, name, limit)
}

// Pause stops new runs. One that has started goes on.
func (s Store[S]) Pause(ctx context.Context, name string) error {
	return s.Lock(ctx, name, func(l *Locked[S]) error {
		return pg.Exec(ctx, l.Tx, `UPDATE rote.schedules SET paused = true WHERE name = $1`, name)
	})
}

// Remove deletes a schedule and its baseline. Its batches stay.
func (s Store[S]) Remove(ctx context.Context, name string) error {
	return s.Lock(ctx, name, func(l *Locked[S]) error {
		if err := pg.Exec(ctx, l.Tx, `DELETE FROM rote.schedules WHERE name = $1`, name); err != nil {
			return err
		}
		return series.Delete(ctx, l.Tx, name)
	})
}

func notFound(name string, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	return err
}

// Locked is a schedule that Tx has locked. Its times are the database's, so workers' clocks do not matter.
type Locked[S any] struct {
	Tx          pgx.Tx
	Name        string
	Task        []byte
	Spec        S
	Paused      bool
	NextAt, Now time.Time

	db *pgxpool.Pool
}

// Lock waits for a schedule, and calls f in the transaction that holds it.
func (s Store[S]) Lock(ctx context.Context, name string, f func(*Locked[S]) error) error {
	return notFound(name, s.lock(ctx, f, `name = $1 FOR NO KEY UPDATE`, name))
}

// LockDue is Lock for the schedule that has been due longest, of those that nobody holds. There may be none.
func (s Store[S]) LockDue(ctx context.Context, f func(*Locked[S]) error) (found bool, err error) {
	err = s.lock(ctx, f, `NOT paused AND next_at <= now() ORDER BY next_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return true, err
}

func (s Store[S]) lock(ctx context.Context, f func(*Locked[S]) error, where string, args ...any) error {
	return pgx.BeginTxFunc(ctx, s.DB, pg.Unattended, func(tx pgx.Tx) error {
		l := &Locked[S]{Tx: tx, db: s.DB}
		row := tx.QueryRow(ctx, `SELECT name, task, plan, paused, next_at, clock_timestamp(), revision::text
			FROM rote.schedules WHERE `+where, args...)
		var revision string
		if err := row.Scan(&l.Name, &l.Task, &l.Spec, &l.Paused, &l.NextAt, &l.Now, &revision); err != nil {
			return err
		}
		if shown, _ := ctx.Value(asOfKey{}).(string); shown != "" && shown != revision {
			return fmt.Errorf("%s: %w", l.Name, ErrReplaced)
		}
		return f(l)
	})
}

// RunNextAt sets the time of the next tick, and ends any pause.
func (l *Locked[S]) RunNextAt(ctx context.Context, at time.Time) error {
	return pg.Exec(ctx, l.Tx, `UPDATE rote.schedules SET paused = false, next_at = $2 WHERE name = $1`, l.Name, at)
}

// Runs reports whether there is a tick at the given time, and returns the oldest and newest unfinished batch, or zeros.
func (l *Locked[S]) Runs(ctx context.Context, at time.Time) (ticked bool, oldest, newest int64, err error) {
	err = l.Tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM rote.ticks WHERE schedule = $1 AND at = $2),
			coalesce(min(id), 0), coalesce(max(id), 0)
		FROM rote.batches JOIN rote.ticks ON batch_id = id WHERE schedule = $1 AND finished_at IS NULL`,
		l.Name, at).Scan(&ticked, &oldest, &newest)
	return ticked, oldest, newest, err
}

// RunNotedAfter returns the newest batch after a given one whose tick has a note, or 0.
func (l *Locked[S]) RunNotedAfter(ctx context.Context, batch int64, note string) (int64, error) {
	return pg.Value[int64](ctx, l.Tx, `SELECT coalesce(max(batch_id), 0) FROM rote.ticks
		WHERE schedule = $1 AND batch_id > $2 AND note = $3`, l.Name, batch, note)
}

// AddTick records a tick. One with a batch goes when that is pruned, and others are kept for a week.
func (l *Locked[S]) AddTick(ctx context.Context, tick Tick) error {
	return pg.Exec(ctx, l.Tx, `
		WITH old AS (DELETE FROM rote.ticks WHERE schedule = $1 AND batch_id IS NULL AND at < now() - interval '7 days')
		INSERT INTO rote.ticks VALUES ($1, $2, nullif($3::bigint, 0), nullif($4, ''))`,
		l.Name, tick.At, tick.Batch, pg.Text(tick.Note))
}

// Rows reads the input rows on a second connection, since the transaction's
// is busy storing them as jobs. The lock keeps them from changing.
func (l *Locked[S]) Rows(ctx context.Context) iter.Seq2[task.Row, error] {
	return func(yield func(task.Row, error) bool) {
		rows, _ := l.db.Query(ctx, `SELECT input FROM rote.schedule_rows WHERE schedule = $1 ORDER BY n`, l.Name)
		defer rows.Close()
		for rows.Next() {
			if !yield(pgx.RowTo[[]byte](rows)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
