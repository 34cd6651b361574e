package lease

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rote/rote/internal/testenv"
)

// The tests that use synctest run on a clock of their own, so their times are exact.
const term = 10 * time.Second

var errDown = errors.New("the server is down")

func TestALeaseThatCannotBeRenewedStopsItsHolderWithinItsTerm(t *testing.T) {
	for name, c := range map[string]struct {
		renew func(context.Context) (bool, error)
		want  time.Duration
	}{
		"taken over": {func(context.Context) (bool, error) { return false, nil }, term / 4},
		"errors":     {func(context.Context) (bool, error) { return true, errDown }, 9 * time.Second},
		"no answer":  {func(ctx context.Context) (bool, error) { <-ctx.Done(); return false, ctx.Err() }, 9 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			held, release := Lease{Term: term, Renew: c.renew}.Keep(t.Context(), start)
			defer release()
			if <-held.Done(); time.Since(start) != c.want || !errors.Is(context.Cause(held), ErrLost) {
				t.Errorf("%s: ended after %v with %v; want %v", name, time.Since(start), context.Cause(held), c.want)
			}
		})
	}
}

func TestATermCountsFromWhenItsRenewalWasAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked time.Time
		held, release := Lease{Term: term, Renew: func(context.Context) (bool, error) {
			if !asked.IsZero() {
				return false, errDown
			}
			asked = time.Now()
			time.Sleep(4 * time.Second)
			return true, nil
		}}.Keep(t.Context(), time.Now())
		defer release()
		if <-held.Done(); time.Since(asked) != 9*time.Second {
			t.Errorf("ended %v after the last renewal was asked for", time.Since(asked))
		}
	})
}

func TestALeaseOutlastsSomeFailedRenewalsAndIsReleasedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var renewals, releases int
		held, release := Lease{
			Term: term,
			Renew: func(context.Context) (bool, error) {
				if renewals++; renewals%3 != 0 {
					return false, errDown
				}
				return true, nil
			},
			Release: func(context.Context) { releases++ },
		}.Keep(t.Context(), time.Now())
		if time.Sleep(10 * term); held.Err() != nil {
			t.Errorf("ended with %v", context.Cause(held))
		}
		release()
		if release(); releases != 1 || !errors.Is(context.Cause(held), context.Canceled) {
			t.Errorf("released %d times, and ended with %v", releases, context.Cause(held))
		}
	})
}

// A server holds one lease, which never expires.
type server struct {
	taken atomic.Bool
	takes atomic.Int64
}

func (s *server) lease() Lease {
	return Lease{
		Term:    term,
		Take:    func(context.Context) (bool, error) { s.takes.Add(1); return s.taken.CompareAndSwap(false, true), nil },
		Renew:   func(context.Context) (bool, error) { return true, nil },
		Release: func(context.Context) { s.taken.Store(false) },
	}
}

func TestOnlyOneOfAProcesssWaitersPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s server
		s.taken.Store(true)
		var waiters sync.WaitGroup
		var served atomic.Int64
		for range 200 {
			waiters.Go(func() {
				if _, release, err := s.lease().Acquire(t.Context(), &s, nil); err == nil {
					served.Add(1)
					release()
				}
			})
		}
		time.Sleep(5 * time.Second)
		polls := s.takes.Load()
		s.taken.Store(false)
		waiters.Wait()
		if later := s.takes.Load() - polls; polls > 80 || later > 201 || served.Load() != 200 || len(queues) != 0 {
			t.Errorf("%d polls in vain, then %d to serve %d waiters; %d queues are left", polls, later, served.Load(), len(queues))
		}
	})
}

func TestABusyProcessLeavesAGapForAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s server
		ctx, stop := context.WithCancel(t.Context())
		var busy sync.WaitGroup
		for range 3 {
			busy.Go(func() {
				for ctx.Err() == nil {
					if held, release, _ := s.lease().Acquire(ctx, "busy", nil); held != nil {
						time.Sleep(time.Second)
						release()
					}
				}
			})
		}
		synctest.Wait()
		limit, cancel := context.WithTimeout(ctx, 2*term)
		defer cancel()
		if _, release, err := s.lease().Acquire(limit, "other", nil); err != nil {
			t.Errorf("the other process got %v", err)
		} else {
			release()
		}
		stop()
		busy.Wait()
	})
}

func TestACallerThatGivesUpTakesOnlyAFreeLease(t *testing.T) {
	var s server
	now := make(chan struct{})
	close(now)
	held, release, err := s.lease().Acquire(t.Context(), &s, now)
	if held == nil {
		t.Fatalf("a free lease was not taken: %v", err)
	}
	defer release()
	for _, key := range []any{&s, "another process"} {
		if held, _, err := s.lease().Acquire(t.Context(), key, now); held != nil || err != nil {
			t.Errorf("%v got the lease too, or %v", key, err)
		}
	}
}

func TestANamePassesOnFromAHolderThatNeverReleasesIt(t *testing.T) {
	db, _ := testenv.Database(t)
	take := func(name string) (context.Context, func()) {
		held, release, err := Take(t.Context(), db, name)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(release)
		return held, release
	}
	first, releaseLate := take("a")
	take("b")
	// As if the term had run out, and a process that then died had taken the name.
	if _, err := db.Exec(t.Context(), `UPDATE rote.leases SET holder = 0, held_until = now() WHERE name = 'a'`); err != nil {
		t.Fatal(err)
	}
	take("a")
	releaseLate()
	var rows int
	err := db.QueryRow(t.Context(), `SELECT count(*) FROM rote.leases WHERE held_until > now()`).Scan(&rows)
	if err != nil || rows != 2 || !errors.Is(context.Cause(first), ErrLost) {
		t.Errorf("%d leases are held (%v), and the first holder ended with %v", rows, err, context.Cause(first))
	}
}
