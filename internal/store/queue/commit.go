package queue

import (
	"context"
	"slices"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
)

const (
	maxGroup      = 1024
	maxGroupBytes = 16 << 20
	// linger is how long an outcome waits for others to share its commit.
	linger = 50 * time.Millisecond
)

// urgent reports whether the pending outcomes should be stored without lingering, now that s has joined them.
func (r *runner) urgent(s *transition) bool {
	// A crash costs a job that has acted its outcome, and any other only a second attempt.
	return s.job.intended || s.job.isolated || len(r.pending) >= maxGroup/2 ||
		r.pendingBytes >= maxGroupBytes || r.http.held+r.browser.held == 0
}

// commitGroups stores outcomes until handled is closed and none is left, or ctx ends.
func (r *runner) commitGroups(ctx context.Context, handled <-chan struct{}) {
	for last := false; ctx.Err() == nil; {
		r.mu.Lock()
		waiting, hurry := len(r.pending), slices.ContainsFunc(r.pending, r.urgent)
		r.mu.Unlock()
		if waiting == 0 {
			if last {
				return
			}
			select {
			case <-r.arrived:
			case <-handled:
				last = true
			}
			continue
		}
		if !hurry {
			pause(ctx, linger, r.arrived)
		}
		group := r.nextGroup()
		r.commit(ctx, group)
		r.dropStored(group)
	}
}

func (r *runner) nextGroup() []*transition {
	r.mu.Lock()
	defer r.mu.Unlock()
	n, size := 0, 0
	for n < min(len(r.pending), maxGroup) && size < maxGroupBytes {
		size += r.pending[n].size()
		n++
	}
	group := r.pending[:n]
	r.pending, r.pendingBytes = slices.Clone(r.pending[n:]), r.pendingBytes-size
	return group
}

func (r *runner) dropStored(group []*transition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range group {
		delete(r.held, attemptID{s.job.ID, s.job.Attempt})
		if s.job.isolated {
			<-r.isolated
		}
	}
	r.http.wakeFeeder()
	r.browser.wakeFeeder()
	clock.Signal(r.stored)
}

// commit stores a group through any outage. Writing twice is harmless, since the first write ends the attempt that the
// second names. An outcome that Postgres refuses is found by halving, and fails its own job alone.
func (r *runner) commit(ctx context.Context, group []*transition) {
	err := r.write(ctx, group)
	for pg.Outage(err) && pause(ctx, 200*time.Millisecond, nil) {
		r.outages.Warn().Err(err).Msg("cannot store results; trying again")
		err = r.write(ctx, group)
	}
	switch s := group[0]; {
	case err == nil || ctx.Err() != nil:
	case len(group) > 1:
		r.commit(ctx, group[:len(group)/2])
		r.commit(ctx, group[len(group)/2:])
	case s.code != fault.Unstorable:
		bare := Outcome{InDoubt: s.InDoubt, ModelCalls: s.ModelCalls, PromptTokens: s.PromptTokens,
			CompletionTokens: s.CompletionTokens, Err: fault.New(fault.Unstorable, "the outcome could not be stored: %w", err)}
		r.commit(ctx, []*transition{r.nextState(s.job, bare, false)})
	default:
		r.log.Error().Err(err).Int64("job", s.job.ID).Msg("cannot store an outcome")
	}
}
