package cli

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/schedule"
)

// startChores reports on batches and sends messages, until ctx ends or stop is
// called. With batch 0 it does so for all, and fires schedules too. It also does
// any slow chores, every few seconds, and cuts those short when it stops.
func (a *app) startChores(ctx context.Context, c *connection, sender *notify.Sender, batch int64, slow ...func(context.Context) error) (stop func()) {
	running, cancel := context.WithCancel(ctx) // a chore that has begun ends only with ctx
	var group sync.WaitGroup
	repeat := func(every time.Duration, chore func() error) {
		log := a.log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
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
		reporting = a.log.WithContext(ctx)
	}
	repeat(500*time.Millisecond, func() error { return events.Due(reporting, c.DB, batch) })
	repeat(500*time.Millisecond, func() error { return sender.StartDue(ctx, batch) })
	for _, chore := range slow {
		repeat(5*time.Second, func() error { return chore(running) })
	}
	if batch == 0 {
		schedules := schedule.New(c.DB)
		repeat(250*time.Millisecond, func() error {
			return schedules.FireDue(ctx, func(name string, tick schedule.Tick) {
				entry := a.log.Info().Str("schedule", name).Time("tick", tick.At)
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
		sender.Wait()
	}
}

// finishChores does at once what a worker would for a finished batch, since
// there may be none, and says what came of it.
func (a *app) finishChores(ctx context.Context, c *connection, sender *notify.Sender, batch int64) error {
	if err := events.Due(ctx, c.DB, batch); err != nil {
		return err
	}
	summary, err := events.Summary(ctx, c.DB, batch)
	switch {
	case err != nil:
		return err
	case summary == nil:
	case summary.Total() > 0:
		a.say("Watch: %s. See `rote diff %d`.", summary, batch)
	default:
		a.say("Watch: %s.", summary)
	}
	return sender.SendDue(ctx, batch)
}

func (a *app) warnOfCrawlLimit(ctx context.Context, c *connection, batch int64) {
	if limit, _ := crawl.LimitReached(ctx, c.DB, batch); limit != "" {
		a.log.Warn().Msgf("the crawl reached %s, so some pages were not read; raise crawl.%[1]s to read them", limit)
	}
}
