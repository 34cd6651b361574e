// Package lease takes, renews and releases a right that expires unless it is renewed. Each table's owner
// supplies the statements, and fences its own writes: a holder that was frozen may act before it hears of its loss.
// No lease needs a session, so all work through a connection pooler.
package lease

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/pg"
)

// ErrLost ends the context of a holder whose lease has passed to another, or could not be renewed in time.
var ErrLost = errors.New("the lease was taken over, or could not be renewed")

// A Lease says how one right is stored.
type Lease struct {
	// Term is how long a Take or a Renew lasts, and so how long a crashed holder keeps the others waiting.
	Term time.Duration
	// Interval is the time between renewals. The default is a quarter of Term.
	Interval time.Duration
	// Take and Renew report false if another holder has the lease.
	Take, Renew func(context.Context) (bool, error)
	// Release may be nil. It has no error, since a lease that is not released expires.
	Release func(context.Context)
}

const releaseTimeout = 2 * time.Second

// Keep renews a lease that was taken no earlier than since, until release is called or ctx ends.
// If no renewal succeeds, held ends with ErrLost while a tenth of the term is still left.
func (l Lease) Keep(ctx context.Context, since time.Time) (held context.Context, release func()) {
	held, end := context.WithCancelCause(ctx)
	usable := l.Term - l.Term/10
	expiry := time.AfterFunc(usable-time.Since(since), func() { end(ErrLost) })
	go func() {
		defer expiry.Stop()
		for clock.Sleep(held, cmp.Or(l.Interval, l.Term/4), nil) == nil {
			// The server starts the new term at some time after this.
			asked := time.Now()
			call, cancel := context.WithTimeout(held, l.Term/2)
			ok, err := l.Renew(call)
			if cancel(); err == nil && ok {
				expiry.Reset(usable - time.Since(asked))
			} else if err == nil {
				end(ErrLost)
			}
		}
	}()
	return held, sync.OnceFunc(func() {
		if end(nil); l.Release != nil {
			call, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
			defer cancel()
			l.Release(call)
		}
	})
}

// Acquire waits for the lease, and then keeps it as Keep does. Callers in one process that give equal keys
// queue up, and only the first of them polls. Once giveUp is closed it waits no longer, and may return a nil context.
func (l Lease) Acquire(ctx context.Context, key any, giveUp <-chan struct{}) (context.Context, func(), error) {
	leave, first := queueUp(ctx, key, giveUp, l.Term)
	if !first {
		leave()
		return nil, nil, context.Cause(ctx)
	}
	var asked time.Time
	var taken bool
	err := clock.Poll(ctx, 20*time.Millisecond, func() (done bool, err error) {
		asked = time.Now()
		taken, err = l.Take(ctx)
		return taken || clock.Closed(giveUp), err
	})
	if err != nil || !taken {
		leave()
		return nil, nil, err
	}
	held, stop := l.Keep(ctx, asked)
	// A holder that hangs must not block the queue once it has lost the lease.
	unwatch := context.AfterFunc(held, leave)
	return held, func() { unwatch(); stop(); leave() }, nil
}

// A queue is one process's callers of Acquire with one key.
type queue struct {
	front   chan struct{}
	users   int       // guarded by queuesMu
	yielded time.Time // belongs to the caller at the front
}

var (
	queuesMu sync.Mutex
	queues   = map[any]*queue{}
)

// queueUp waits until the caller is at the front of key's queue. Call leave even if ctx or giveUp ends the wait.
func queueUp(ctx context.Context, key any, giveUp <-chan struct{}, yieldEvery time.Duration) (leave func(), first bool) {
	queuesMu.Lock()
	q := cmp.Or(queues[key], &queue{front: make(chan struct{}, 1), yielded: time.Now()})
	queues[key] = q
	q.users++
	queuesMu.Unlock()
	forget := func() {
		queuesMu.Lock()
		defer queuesMu.Unlock()
		if q.users--; q.users == 0 {
			delete(queues, key)
		}
	}
	// A free place is taken even by a caller that would not wait for one.
	if !clock.Signal(q.front) {
		select {
		case q.front <- struct{}{}:
		case <-giveUp:
			return forget, false
		case <-ctx.Done():
			return forget, false
		}
	}
	// A queue that never empties passes the lease on at once, so now and then it leaves a gap for other processes.
	if time.Since(q.yielded) > yieldEvery {
		_ = clock.Sleep(ctx, clock.MaxInterval*3/2, giveUp) // Take reports an ended ctx.
		q.yielded = time.Now()
	}
	return sync.OnceFunc(func() { <-q.front; forget() }), true
}

// Take acquires the lease on a name in rote.leases, which all workers share.
func Take(ctx context.Context, db *pgxpool.Pool, name string) (held context.Context, release func(), err error) {
	const term = 10 * time.Second
	holder := rand.Int64()
	statement := func(sql string) func(context.Context) (bool, error) {
		return func(ctx context.Context) (bool, error) { return pg.Changed(ctx, db, sql, name, holder, term) }
	}
	held, release, err = Lease{
		Term: term,
		Take: statement(`INSERT INTO rote.leases AS l VALUES ($1, $2, now() + $3)
			ON CONFLICT (name) DO UPDATE SET holder = $2, held_until = now() + $3 WHERE l.held_until < now()`),
		Renew: statement(`UPDATE rote.leases SET held_until = now() + $3 WHERE name = $1 AND holder = $2`),
		Release: func(ctx context.Context) {
			_, _ = db.Exec(ctx, `DELETE FROM rote.leases WHERE name = $1 AND holder = $2`, name, holder)
		},
	}.Acquire(ctx, [2]any{db, name}, nil)
	return held, release, pg.Wrap("take a lease", err)
}
