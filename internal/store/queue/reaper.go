package queue

import (
	"context"
	"time"

	"github.com/rs/zerolog"
)

// Reap takes back the jobs of workers whose lease has run out, until ctx ends. Every worker does so for the others.
// This is for a process that does no jobs, so that those of the last worker do not seem to run for ever.
func (q *Queue) Reap(ctx context.Context, log zerolog.Logger) {
	r := q.newRunner(nil, Options{Log: log})
	// After an outage, or a machine's sleep, workers get time to renew. Only the wall clock counts a sleep.
	wall := func() time.Time { return time.Now().Round(0) }
	grace := r.options.Lease / 3
	for steady, last := wall(), wall(); pause(ctx, r.heartbeat(), nil); last = wall() {
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		err := r.db.Ping(query)
		if err != nil || wall().Sub(last) > grace {
			steady = wall()
		} else if wall().Sub(steady) > grace {
			err = r.reap(query)
		}
		cancel()
		if err != nil && ctx.Err() == nil {
			r.outages.Warn().Err(err).Msg("cannot look for workers that have stopped; trying again")
		}
	}
}
