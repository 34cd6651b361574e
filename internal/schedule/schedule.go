// Package schedule decides when schedules are due, and starts their runs. Any
// number of workers may fire at once, and each tick makes one batch.
package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Scheduler adds, fires and resumes schedules. Its Store lists, pauses and removes them.
type Scheduler struct{ schedules.Store[Spec] }

// A Schedule is one that is stored.
type Schedule = schedules.Schedule[Spec]

type locked = schedules.Locked[Spec]

// New returns the schedules of a migrated database. It is safe for concurrent use.
func New(db *pgxpool.Pool) *Scheduler { return &Scheduler{schedules.Store[Spec]{DB: db}} }

var scheduleName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\d_. -]{0,99}$`) })

// Add stores a schedule with a copy of its task and rows, and returns its first tick: at once for an interval. With
// replace, an existing schedule keeps its history, its baseline and its pause.
func (s *Scheduler) Add(ctx context.Context, name string, t *task.Task, rows iter.Seq2[task.Row, error], spec Spec,
	replace bool) (first time.Time, err error) {
	if !scheduleName().MatchString(name) {
		return first, fmt.Errorf(
			"%q cannot name a schedule: start with a letter, and use up to 100 letters, digits, dots and dashes", name)
	}
	if err := spec.Check(); err != nil {
		return first, err
	}
	timing, _ := spec.timing() // it has been checked
	return s.Save(ctx, name, t, rows, spec, replace, timing.first)
}

// Resume carries on from the next tick. Those that fell in the pause are not made up.
func (s *Scheduler) Resume(ctx context.Context, name string) error {
	return s.Lock(ctx, name, timed(func(l *locked, timing *timing) error {
		if !l.Paused {
			return nil
		}
		if !l.NextAt.After(l.Now) {
			last, _ := timing.catchUp(l.NextAt, l.Now)
			l.NextAt = timing.next(last)
		}
		return l.RunNextAt(ctx, l.NextAt)
	}))
}

// timed passes f the timing of the schedule that was locked.
func timed(f func(*locked, *timing) error) func(*locked) error {
	return func(l *locked) error {
		timing, err := l.Spec.timing()
		if err != nil {
			return fmt.Errorf("schedule %s: %w", l.Name, err)
		}
		return f(l, timing)
	}
}

// FireDue fires every schedule that is due, and calls fired for each tick. A
// tick, its batch and the time of the next are stored together or not at all.
func (s *Scheduler) FireDue(ctx context.Context, fired func(name string, tick schedules.Tick)) error {
	for {
		var name string
		var tick schedules.Tick
		found, err := s.LockDue(ctx, timed(func(l *locked, timing *timing) (err error) {
			name = l.Name
			tick, err = s.fire(ctx, l, timing)
			return err
		}))
		if err != nil || !found {
			return pg.Wrap("fire schedules", err)
		}
		fired(name, tick)
	}
}

// fire makes one run stand for all the ticks that were missed.
func (s *Scheduler) fire(ctx context.Context, l *locked, timing *timing) (schedules.Tick, error) {
	at, missed := timing.catchUp(l.NextAt, l.Now)
	tick := schedules.Tick{At: at}
	if err := l.RunNextAt(ctx, timing.next(at)); err != nil {
		return tick, err
	}
	switch repeated, unfinished, _, err := l.Runs(ctx, at); {
	case err != nil:
		return tick, err
	case repeated: // the schedule was replaced within its tick's second
		tick.Note = "already fired"
		return tick, nil
	case unfinished != 0 && !l.Spec.Overlap:
		tick.Note = fmt.Sprintf("skipped: batch %d was not finished", unfinished)
	default:
		if missed > 0 {
			tick.Note = fmt.Sprintf("also stands for %d missed since %s", missed, l.NextAt.In(timing.zone).Format(time.DateTime))
		}
		if tick.Batch, err = s.enqueue(ctx, l, at.In(timing.zone)); pg.Outage(err) || ctx.Err() != nil {
			return tick, errors.Join(err, ctx.Err())
		} else if err != nil { // it must not hold up the other schedules
			tick.Note = "failed: " + err.Error()
		}
	}
	return tick, l.AddTick(ctx, tick)
}

// RunNow starts a run at once, even of a paused schedule, and leaves its ticks
// as they are. While a run is unfinished it starts none, and returns that one.
func (s *Scheduler) RunNow(ctx context.Context, name string) (batch int64, repeated bool, err error) {
	return s.RunAfter(ctx, name, math.MaxInt64)
}

const byHand = "run by hand"

// RunAfter is RunNow for a caller who saw that batch as the schedule's last. If a run has been started by hand since,
// it returns that one, even if it has finished.
func (s *Scheduler) RunAfter(ctx context.Context, name string, last int64) (batch int64, repeated bool, err error) {
	err = s.Lock(ctx, name, timed(func(l *locked, timing *timing) (err error) {
		if _, _, batch, err = l.Runs(ctx, l.Now); err == nil && batch == 0 {
			batch, err = l.RunNotedAfter(ctx, last, byHand)
		}
		if repeated = batch != 0; err != nil || repeated {
			return err
		}
		if batch, err = s.enqueue(ctx, l, l.Now.In(timing.zone)); err != nil {
			return err
		}
		return l.AddTick(ctx, schedules.Tick{At: l.Now, Batch: batch, Note: byHand})
	}))
	return batch, repeated, err
}

// enqueue makes the batch of a run, whose date variables stand for the given time.
func (s *Scheduler) enqueue(ctx context.Context, l *locked, at time.Time) (int64, error) {
	t := new(task.Task)
	path, err := task.FillDates(l.Spec.Out, at)
	if err := cmp.Or(json.Unmarshal(l.Task, t), err); err != nil {
		return 0, err
	}
	exports := []outbox.Target{}
	if l.Spec.Out != "" {
		exports = append(exports, outbox.ToFile(path))
	}
	if l.Spec.Pipe != "" {
		exports = append(exports, outbox.ToPipe(l.Spec.Pipe))
	}
	if err := pg.ExpectBatches(ctx, s.DB, len(slices.Collect(t.Chain()))); err != nil {
		return 0, err
	}
	// Each run is new work: its rows are sent again, and its own key keeps it from being taken for an unfinished one.
	receipt, err := jobs.New(s.DB).EnqueueTx(ctx, l.Tx, t, t.WithDates(l.Rows(ctx), at), jobs.Options{
		Queue: l.Spec.Queue, Priority: l.Spec.Priority, SkipInvalid: true, Recurring: true,
		IdempotencyKey: "tick " + rand.Text(),
	})
	if err != nil {
		return 0, err
	}
	return receipt.Batch, reports.Request(ctx, l.Tx, receipt.Batch, l.Name, exports, l.Spec.Format)
}
