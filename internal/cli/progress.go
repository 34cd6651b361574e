package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/rote/rote/jobs"
)

// follow keeps the sink flushed and shows a batch's progress, until stop is called.
func (a *app) follow(ctx context.Context, c *connection, batch int64, s *sink) (stop func()) {
	every := 10 * time.Second
	if a.console.terminal {
		every = 200 * time.Millisecond
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		flushes, reports := time.Tick(100*time.Millisecond), time.Tick(every)
		for {
			select {
			case <-ctx.Done():
				return
			case <-flushes:
				s.flush()
			case <-reports:
				// A query that is cut short costs its connection.
				query, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
				if status, err := c.queue.Status(query, batch); err == nil {
					a.showProgress(status)
				}
				cancel()
			}
		}
	}()
	return func() {
		cancel()
		<-done
		a.console.hideProgress()
	}
}

func (a *app) showProgress(s jobs.Status) {
	if !a.console.prose {
		a.log.Info().Int64("batch", s.Batch).Int64("finished", s.Finished()).Int64("total", s.Total).
			Int64("failed", s.Failed).Int64("waiting", s.Waiting).Int64("model_calls", s.ModelCalls).Msg("progress")
		if s.PauseReason != "" {
			a.log.Warn().Int64("batch", s.Batch).Msgf("the batch is paused: %s", s.PauseReason)
		}
		return
	}
	note := fmt.Sprintf("%s/%s", grouped(s.Finished()), grouped(s.Total))
	if s.PauseReason != "" {
		note += ", paused"
	}
	if s.Waiting > 0 {
		note += fmt.Sprintf(", %s need `rote approve %d`", grouped(s.Waiting), s.Batch)
	}
	if s.Failed > 0 {
		note += ", " + grouped(s.Failed) + " failed"
	}
	if note += ", " + counted(s.ModelCalls, "model call"); a.console.terminal {
		a.console.showProgress(s.Finished(), s.Total, note)
	} else {
		a.say("%s", note)
	}
}
