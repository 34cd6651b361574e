package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/jobs"
)

// A Worker does jobs in this process, with the background chores that go with them.
type Worker struct {
	*worker.Worker

	app    *App
	sender *notify.Sender
}

// WithWorker runs f with a worker, which takes no jobs until it is told to, and then closes its browser.
func (a *App) WithWorker(ctx context.Context, f func(*Worker) error) error {
	return a.WithWatchedWorker(ctx, worker.Watching{}, f)
}

// WithWatchedWorker is WithWorker for a worker whose jobs a person follows.
func (a *App) WithWatchedWorker(ctx context.Context, watch worker.Watching, f func(*Worker) error) error {
	if err := a.ConnectRedis(ctx); err != nil {
		return err
	}
	sender, err := notify.NewSender(a.DB, a.settings, a.Log)
	if err != nil {
		return err
	}
	w, err := worker.New(worker.Config{DB: a.DB, Redis: a.Redis, Settings: a.settings, Log: a.Log, Watching: watch})
	if err != nil {
		return err
	}
	defer w.Close()
	defer sender.Wait()
	return f(&Worker{w, a, sender})
}

// Observe lists what could be done on a page, in a browser that lasts for this call. Calls take turns,
// so that a server runs one browser at the most.
func (a *App) Observe(ctx context.Context, q actjob.ObserveRequest) (seen *actjob.Observation, err error) {
	a.observing.Lock()
	defer a.observing.Unlock()
	err = a.WithWorker(ctx, func(w *Worker) error {
		seen, err = w.Observe(ctx, q)
		return blameInput(err)
	})
	return seen, err
}

// withSettings adds to the caller's options what the settings say.
func (w *Worker) withSettings(options queue.Options) queue.Options {
	s := w.app.settings
	options.Log, options.Report = w.app.Log, w.Report
	options.Grace, options.JobTimeout = settings.Grace.Get(s), settings.JobTimeout.Get(s)
	options.Retention = settings.Retention.Get(s)
	return options
}

// Work takes jobs from every batch, fires schedules and sends notifications, until ctx ends.
// handle is w.Handle, or wraps it.
func (w *Worker) Work(ctx context.Context, handle queue.Handler, options queue.Options) error {
	if len(options.Queues) == 0 {
		options.Queues = []string{"default"}
	}
	if err := w.app.ReadyFiles(ctx); err != nil {
		return err
	}
	defer w.startChores(ctx, 0, options.Queues)()
	w.app.Log.Info().Strs("queues", options.Queues).Msg("working")
	return w.app.Queue.Work(ctx, w.app.Redis, handle, w.withSettings(options))
}

// RunBatch does one batch's jobs until it is finished or paused, or ctx ends.
// each, unless it is nil, gets the results that query chooses.
func (w *Worker) RunBatch(ctx context.Context, batch int64, options queue.Options, query jobs.Query,
	each func(jobs.Result) error,
) error {
	defer w.app.tidyFiles(ctx, batch)
	defer w.startChores(ctx, batch, nil)()
	if each == nil {
		return w.app.Queue.WorkBatch(ctx, batch, w.Handle, w.withSettings(options))
	}
	return w.app.Queue.Run(ctx, batch, w.Handle, w.withSettings(options), query, each)
}

// FinishBatch compares a finished batch with earlier runs and sends its notifications at once, since there may be
// no other worker to do it. The summary is nil if the task has no `watch`.
func (w *Worker) FinishBatch(ctx context.Context, batch int64) (*series.Summary, error) {
	w.sender.Wait()
	if err := events.Due(ctx, w.app.DB, batch); err != nil {
		return nil, err
	}
	summary, err := reports.Summary(ctx, w.app.DB, batch)
	if err != nil {
		return nil, err
	}
	return summary, w.sender.SendDue(ctx, batch)
}

// Draft fills in d's fields: it queues what [App.Propose] does, and runs that job here.
func (w *Worker) Draft(ctx context.Context, d *draft.Draft) error {
	receipt, err := w.app.Propose(ctx, d.URL, d.Wish, "")
	if err != nil {
		return err
	}
	err = w.RunBatch(ctx, receipt.Batch, queue.Options{}, jobs.Query{}, func(r jobs.Result) error {
		if r.Error != nil {
			return errors.New(r.Error.Message)
		}
		return json.Unmarshal(r.Data, d)
	})
	return cmp.Or(err, ctx.Err())
}

// startChores reports on a batch, sends its notifications and moves its files, until ctx ends or stop is called. With
// batch 0 it does so for every batch, fires schedules, and checks the commits that dead workers left in the queues.
func (w *Worker) startChores(ctx context.Context, batch int64, queues []string) (stop func()) {
	a := w.app
	running, cancel := context.WithCancel(ctx) // a chore that has begun ends only with ctx
	var group sync.WaitGroup
	repeat := func(every time.Duration, chore func() error) {
		log := a.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
		group.Go(func() {
			for ticks := time.Tick(every); ; {
				select {
				case <-running.Done():
					return
				case <-ticks:
				}
				if err := chore(); err != nil && running.Err() == nil {
					log.Warn().Err(err).Msg("will try again")
				}
			}
		})
	}
	reporting := ctx
	if batch == 0 { // `run` has a summary of its own
		reporting = a.Log.WithContext(ctx)
	}
	repeat(500*time.Millisecond, func() error { return events.Due(reporting, a.DB, batch) })
	repeat(500*time.Millisecond, func() error { return w.sender.StartDue(ctx, batch) })
	if a.Files.Place() != nil && batch != 0 {
		repeat(2*time.Second, func() error { return a.moveFiles(ctx, batch) })
	} else if a.Files.Place() != nil {
		repeat(time.Second, func() error { return a.moveFiles(running, 0) })
		repeat(5*time.Second, func() error { _, err := a.Files.Sweep(running, false); return err })
	}
	if batch == 0 {
		repeat(5*time.Second, func() error { return w.ConfirmAbandoned(running, queues) }) // slow, so stop cuts it short
		repeat(250*time.Millisecond, func() error { return a.Queue.HandOver(running, 0) })
		repeat(250*time.Millisecond, func() error {
			return a.Schedules.FireDue(ctx, func(name string, tick schedules.Tick) {
				entry := a.Log.Info().Str("schedule", name).Time("tick", tick.At)
				if tick.Batch != 0 {
					entry.Int64("batch", tick.Batch)
				}
				entry.Msg(cmp.Or(tick.Note, "fired"))
			})
		})
	}
	return func() {
		cancel()
		group.Wait()
	}
}
