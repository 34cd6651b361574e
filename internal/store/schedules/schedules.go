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
)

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
		tag, err := tx.Exec(ctx, `INSERT INTO rote.schedules (name, task, plan, next_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET task = $2, plan = $3, next_at = $4 WHERE $5`, name, stored, spec, first, replace)
		if err != nil || tag.RowsAffected() == 0 {
			return cmp.Or(err, fmt.Errorf("%s: %w", name, ErrExists))
		}
		if err := replaceRows(ctx, tx, name, rows); err != nil || !sent.Tracks(t) {
			return err
		}
		_, err = sent.Open(ctx, tx, t) // The stored copy will not know that the task was named after its file.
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
	rows, _ := s.DB.Query(ctx, `SELECT name, plan, paused, next_at,
		(SELECT coalesce(max(n), 0) FROM rote.schedule_rows WHERE schedule = name),
		coalesce((SELECT batch_id FROM rote.ticks WHERE schedule = name AND batch_id IS NOT NULL ORDER BY at DESC LIMIT 1), 0)
		FROM rote.schedules ORDER BY name`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Schedule[S]])
}

// Ticks returns a schedule's latest ticks, newest first.
func (s Store[S]) Ticks(ctx context.Context, name string, limit int) ([]Tick, error) {
	if err := s.DB.QueryRow(ctx, `SELECT true FROM rote.schedules WHERE name = $1`, name).Scan(nil); err != nil {
		return nil, notFound(name, err)
	}
	rows, _ := s.DB.Query(ctx, `SELECT at, coalesce(batch_id, 0), coalesce(note, '') FROM rote.ticks
		WHERE schedule = $1 ORDER BY at DESC LIMIT $2`, name, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Tick])
}

// Pause stops new runs. One that has started goes on.
func (s Store[S]) Pause(ctx context.Context, name string) error {
	row := s.DB.QueryRow(ctx, `UPDATE rote.schedules SET paused = true WHERE name = $1 RETURNING name`, name)
	return notFound(name, row.Scan(nil))
}

// Remove deletes a schedule and its baseline. Its batches stay.
func (s Store[S]) Remove(ctx context.Context, name string) error {
	return pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `DELETE FROM rote.schedules WHERE name = $1 RETURNING name`, name).Scan(nil); err != nil {
			return notFound(name, err)
		}
		return series.Delete(ctx, tx, series.OfSchedule(name))
	})
}

func notFound(name string, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	return err
}
