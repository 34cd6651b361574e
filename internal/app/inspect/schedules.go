package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/watch"
)

// A Schedule is a schedule, and how it is doing.
type Schedule struct {
	schedule.Schedule
	Trouble string `json:"trouble,omitempty" doc:"What is wrong with its runs."`
}

// A History is a schedule with its latest runs.
type History struct {
	Schedule
	Runs []Run `json:"runs" doc:"Up to fifty, newest first."`
}

// A Run is one tick of a schedule. If it made no batch, its note says why.
type Run struct {
	schedule.Tick
	Total     int64          `json:"total"`
	Succeeded int64          `json:"succeeded"`
	Failed    int64          `json:"failed" doc:"Or in doubt."`
	Finished  bool           `json:"finished"`
	Changes   *watch.Summary `json:"changes,omitempty"`
}

// overdue is how late a tick must be to show that no worker is firing it.
const overdue = time.Minute

// Schedules lists every schedule, by name.
func (in *Inspector) Schedules(ctx context.Context) ([]Schedule, error) {
	stored, err := in.schedules.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the schedules: %w", err)
	}
	all := make([]Schedule, len(stored))
	names, series := make([]string, len(stored)), make([]string, len(stored))
	for i, s := range stored {
		all[i].Schedule, names[i], series[i] = s, s.Name, schedule.Series(s.Name)
	}
	rows, _ := in.db.Query(ctx, `SELECT n - 1, coalesce((SELECT health FROM rote.series WHERE name = s.series), '{}'),
		coalesce((SELECT CASE WHEN batch_id IS NULL THEN note END FROM rote.ticks WHERE schedule = s.name ORDER BY at DESC LIMIT 1), '')
		FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS s (name, series, n)`, names, series)
	for rows.Next() {
		var i int
		var trouble watch.Trouble
		var skipped string
		if err := rows.Scan(&i, &trouble, &skipped); err != nil {
			return nil, err
		}
		switch s := &all[i]; {
		case !s.Paused && time.Since(s.NextAt) > overdue:
			s.Trouble = "it is overdue, and no worker has fired it"
		case trouble.Any():
			s.Trouble = "failing: " + trouble.String()
		default:
			s.Trouble = skipped
		}
	}
	return all, rows.Err()
}

// History reads one schedule.
func (in *Inspector) History(ctx context.Context, name string) (h History, err error) {
	all, err := in.Schedules(ctx)
	if err != nil {
		return h, err
	}
	at := slices.IndexFunc(all, func(s Schedule) bool { return s.Name == name })
	if at < 0 {
		return h, fmt.Errorf("%s: %w", name, schedule.ErrNotFound)
	}
	h.Schedule = all[at]
	rows, _ := in.db.Query(ctx, `SELECT at, coalesce(t.batch_id, 0), coalesce(note, ''), coalesce(total, 0), coalesce(succeeded - suspect, 0),
			coalesce(failed + in_doubt, 0), finished_at IS NOT NULL, summary
		FROM rote.ticks t LEFT JOIN rote.batches b ON b.id = t.batch_id LEFT JOIN rote.reports r ON r.batch_id = t.batch_id
		WHERE t.schedule = $1 ORDER BY at DESC LIMIT 50`, name)
	h.Runs, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Run])
	return h, err
}

// Changes lists the records in which a batch differs from the runs before it.
func (in *Inspector) Changes(ctx context.Context, batch int64, c Cursor) (Page[watch.Change], error) {
	if _, err := in.jobs.Status(ctx, batch); err != nil {
		return Page[watch.Change]{}, err
	}
	var last int64
	var count int
	rows, _ := in.db.Query(ctx, `SELECT n, change FROM rote.changes WHERE batch_id = $1 AND n > $2 ORDER BY n LIMIT $3`, batch, c.From, c.Limit+1)
	changes, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (one watch.Change, err error) {
		if count++; count > c.Limit {
			return one, nil
		}
		err = row.Scan(&last, &one)
		return one, err
	})
	return paged(changes, c, func(watch.Change) int64 { return last }), err
}
