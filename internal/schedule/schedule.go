// Package schedule keeps schedules in Postgres and fires them. Any number of
// workers may fire at once, and each tick makes one batch.
package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/dates"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Plan says when a schedule fires, and what becomes of each run.
type Plan struct {
	// One of Cron and Every is set.
	Cron  string `json:"cron,omitempty"`
	Every string `json:"every,omitempty"`
	// TimeZone is that of Cron and of date variables. Empty means UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// Overlap starts a run even while the last is unfinished. Otherwise that tick is skipped.
	Overlap  bool   `json:"overlap,omitempty"`
	Queue    string `json:"queue,omitempty"`
	Priority string `json:"priority,omitempty"`
	// Out is an absolute path that a worker will write, with date variables.
	// Take it only from someone who may write the workers' files.
	Out string `json:"out,omitempty"`
	// Pipe names a command in the workers' settings.
	Pipe   string `json:"pipe,omitempty"`
	Format string `json:"format,omitempty"`
}

var plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// Check reports the plan's first mistake.
func (p Plan) Check() error {
	if _, err := p.timing(); err != nil {
		return err
	}
	path, err := dates.Fill(p.Out, time.Now())
	switch {
	case err != nil:
		return err
	case path != "" && !filepath.IsAbs(path):
		return fmt.Errorf("the file %s needs an absolute path", p.Out)
	case !slices.Contains([]string{"", "high", "normal", "low"}, p.Priority):
		return fmt.Errorf("the priority must be high, normal or low, not %q", p.Priority)
	case p.Queue != "" && !plainName.MatchString(p.Queue):
		return fmt.Errorf("%q is not a queue's name", p.Queue)
	case p.Pipe != "" && !plainName.MatchString(p.Pipe):
		return errors.New("a pipe is a name; put its command in the workers' ROTE_PIPE_<NAME>")
	}
	_, err = output.Choose(p.Format, path)
	return err
}

// A Schedule is a task, its rows and a plan, under a name.
type Schedule struct {
	Name   string    `json:"name"`
	Plan   Plan      `json:"plan"`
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
type Store struct {
	db   *pgxpool.Pool
	jobs *jobs.Client
}

// New returns the schedules of a migrated database.
func New(db *pgxpool.Pool) *Store { return &Store{db, jobs.New(db)} }

// Series names a schedule's runs to package change.
func Series(name string) string { return "schedule " + name }

// Add stores a schedule with a copy of its task and rows, and returns its
// first tick: at once for an interval. With replace, an existing schedule
// keeps its history, its baseline and its pause.
func (s *Store) Add(ctx context.Context, name string, t *task.Task, rows iter.Seq2[task.Row, error], plan Plan, replace bool) (first time.Time, err error) {
	if !regexp.MustCompile(`^[\pL_][\pL\d_. -]{0,99}$`).MatchString(name) {
		return first, fmt.Errorf("%q cannot name a schedule: start with a letter, and use up to 100 letters, digits, dots and dashes", name)
	}
	if err := plan.Check(); err != nil {
		return first, err
	}
	stored, err := json.Marshal(t)
	if err != nil {
		return first, err
	}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `SELECT date_trunc('second', now())`).Scan(&first); err != nil {
			return err
		}
		if timing, _ := plan.timing(); timing.cron != nil {
			first = timing.next(first)
		}
		tag, err := tx.Exec(ctx, `INSERT INTO rote.schedules (name, task, plan, next_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET task = $2, plan = $3, next_at = $4 WHERE $5`, name, stored, plan, first, replace)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return fmt.Errorf("%s: %w", name, ErrExists)
		}
		if err := storeRows(ctx, tx, name, rows); err != nil || !sent.Tracks(t) {
			return err
		}
		_, err = sent.Open(ctx, tx, t) // The stored copy will not know that the task was named after its file.
		return err
	})
	return first, err
}

func storeRows(ctx context.Context, tx pgx.Tx, name string, rows iter.Seq2[task.Row, error]) error {
	if _, err := tx.Exec(ctx, `DELETE FROM rote.schedule_rows WHERE schedule = $1`, name); err != nil {
		return err
	}
	next, stop := iter.Pull2(rows)
	defer stop()
	var n int64
	var bad error
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"rote", "schedule_rows"}, []string{"schedule", "n", "input"}, pgx.CopyFromFunc(func() ([]any, error) {
		row, err, ok := next()
		if bad = err; !ok || err != nil {
			return nil, err
		}
		n++
		return []any{name, n, []byte(row)}, nil
	}))
	if bad != nil {
		return bad
	}
	return err
}

// List returns every schedule, by name.
func (s *Store) List(ctx context.Context) ([]Schedule, error) {
	rows, _ := s.db.Query(ctx, `SELECT name, plan, paused, next_at,
		(SELECT coalesce(max(n), 0) FROM rote.schedule_rows WHERE schedule = name),
		coalesce((SELECT batch_id FROM rote.ticks WHERE schedule = name AND batch_id IS NOT NULL ORDER BY at DESC LIMIT 1), 0)
		FROM rote.schedules ORDER BY name`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Schedule])
}

// Ticks returns a schedule's latest ticks, newest first.
func (s *Store) Ticks(ctx context.Context, name string, limit int) ([]Tick, error) {
	var exists bool
	if err := s.db.QueryRow(ctx, `SELECT true FROM rote.schedules WHERE name = $1`, name).Scan(&exists); err != nil {
		return nil, named(name, err)
	}
	rows, _ := s.db.Query(ctx, `SELECT at, coalesce(batch_id, 0), coalesce(note, '') FROM rote.ticks WHERE schedule = $1 ORDER BY at DESC LIMIT $2`, name, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Tick])
}

// Pause stops new runs. One that has started goes on.
func (s *Store) Pause(ctx context.Context, name string) error {
	return named(name, s.db.QueryRow(ctx, `UPDATE rote.schedules SET paused = true WHERE name = $1 RETURNING name`, name).Scan(nil))
}

// Resume carries on from the next tick. Those that fell in the pause are not made up.
func (s *Store) Resume(ctx context.Context, name string) error {
	return s.locked(ctx, name, func(tx pgx.Tx, d *due) error {
		if !d.paused {
			return nil
		}
		if !d.at.After(d.now) {
			last, _ := d.timing.catchUp(d.at, d.now)
			d.at = d.timing.next(last)
		}
		_, err := tx.Exec(ctx, `UPDATE rote.schedules SET paused = false, next_at = $2 WHERE name = $1`, name, d.at)
		return err
	})
}

// Remove deletes a schedule and its baseline. Its batches stay.
func (s *Store) Remove(ctx context.Context, name string) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `DELETE FROM rote.schedules WHERE name = $1 RETURNING name`, name).Scan(nil); err != nil {
			return named(name, err)
		}
		return watch.Forget(ctx, tx, Series(name))
	})
}

func named(name string, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	return err
}
