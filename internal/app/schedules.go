package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/task"
)

// A Schedule is a schedule, and how it is doing.
type Schedule struct {
	schedule.Schedule
	Problem string     `json:"trouble,omitempty" doc:"What is wrong with its runs."`
	LastRun *views.Run `json:"last_finished,omitempty" doc:"The latest run that has finished."`
}

// A History is a schedule with its latest runs.
type History struct {
	Schedule
	Runs []views.Run `json:"runs" doc:"Up to fifty, newest first."`
}

// overdue is how late a tick must be to show that no worker is firing it.
const overdue = time.Minute

// AddSchedule stores a task and its undated rows under a name, and returns the time of its first run.
func (a *App) AddSchedule(ctx context.Context, name string, t *task.Task, rows RowSeq, plan schedule.Spec, replace bool,
) (time.Time, error) {
	first, err := a.Schedules.Add(ctx, name, t, rows, plan, replace)
	return first, blameInput(err)
}

// ListSchedules lists every schedule, by name.
func (a *App) ListSchedules(ctx context.Context) ([]Schedule, error) {
	stored, err := a.Schedules.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the schedules: %w", err)
	}
	all := make([]Schedule, len(stored))
	names, ofSeries := make([]string, len(stored)), make([]string, len(stored))
	for i, s := range stored {
		all[i].Schedule, names[i], ofSeries[i] = s, s.Name, series.OfSchedule(s.Name)
	}
	last, err := a.LastRuns(ctx)
	if err != nil {
		return nil, err
	}
	states, err := views.ScheduleStates[watch.Failures](ctx, a.Reader, names, ofSeries)
	for i, state := range states {
		s := &all[i]
		switch s.LastRun = last[s.Name]; {
		case !s.Paused && time.Since(s.NextAt) > overdue:
			s.Problem = "it is overdue, and no worker has fired it"
		case s.LastRun != nil && s.LastRun.Standing == "failed":
			s.Problem = "every job of its last run failed"
		case state.Health.Any():
			s.Problem = "its runs are failing: " + state.Health.String()
		default:
			s.Problem = state.Skipped
		}
	}
	return all, err
}

// History reads one schedule.
func (a *App) History(ctx context.Context, name string) (h History, err error) {
	all, err := a.ListSchedules(ctx)
	if err != nil {
		return h, err
	}
	at := slices.IndexFunc(all, func(s Schedule) bool { return s.Name == name })
	if at < 0 {
		return h, fmt.Errorf("%s: %w", name, schedules.ErrNotFound)
	}
	h.Schedule = all[at]
	h.Runs, err = a.Runs(ctx, name)
	return h, err
}

// LastRun returns the batch of a schedule's latest finished run.
func (a *App) LastRun(ctx context.Context, name string) (int64, error) {
	const lookBack = 1000
	ticks, err := a.Schedules.Ticks(ctx, name, lookBack)
	for _, tick := range ticks {
		if status, err := a.Status(ctx, tick.Batch); err == nil && !status.FinishedAt.IsZero() {
			return tick.Batch, nil
		}
	}
	return 0, cmp.Or(err, Conflict.errorf("%s has no finished run yet", name))
}

// Changes lists the records in which a batch differs from the runs before it.
func (a *App) Changes(ctx context.Context, batch int64, c views.Cursor) (views.Page[series.Change], error) {
	if _, err := a.Status(ctx, batch); err != nil {
		return views.Page[series.Change]{}, err
	}
	return a.StoredChanges(ctx, batch, c)
}

// Watched shows all that a finished batch's `watch` found. It makes the comparison if no worker has yet.
func (a *App) Watched(ctx context.Context, batch int64, show func([]series.Change) error) (series.Summary, error) {
	if err := events.Due(ctx, a.DB, batch); err != nil {
		return series.Summary{}, err
	}
	b, err := a.Batch(ctx, batch)
	switch {
	case err != nil:
		return series.Summary{}, err
	case b.FinishedAt.IsZero():
		return series.Summary{}, Conflict.errorf("batch %d has not finished", batch)
	case b.Changes == nil:
		return series.Summary{}, Conflict.errorf(
			"the task of batch %d has no `watch`; compare it with another, as in `rote diff OLD %[1]d`", batch)
	}
	for one, err := range reports.Changes(ctx, a.DB, batch) {
		if err == nil {
			err = show([]series.Change{one})
		}
		if err != nil {
			return *b.Changes, err
		}
	}
	return *b.Changes, nil
}

// Diff shows every difference between two batches. key names the fields that identify a record; nil is the task's own.
func (a *App) Diff(ctx context.Context, older, newer int64, key []string, show func([]series.Change) error,
) (series.Summary, error) {
	_, missing := a.Status(ctx, older)
	t, err := a.Task(ctx, newer)
	if err := errors.Join(missing, err); err != nil {
		return series.Summary{}, err
	}
	if key == nil && t.Watch != nil {
		key = t.Watch.Key
	}
	t.Watch = &task.Watch{Key: key}
	if err := t.Check(); err != nil {
		return series.Summary{}, BadInput.errorf("%v", err)
	}
	return watch.Between(ctx, a.DB, t, older, newer, show)
}
