package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/migrations"
)

// A runner is one worker's state: its lease, the jobs it holds, and their outcomes until they are stored.
type runner struct {
	*Queue

	handle  Handler
	options Options
	log     zerolog.Logger
	// outages is log, limited to a line in ten seconds.
	outages   zerolog.Logger
	id        int64
	name      string
	onlyBatch *int64 // set for a worker that serves one batch
	stopping  atomic.Bool
	attempts  sync.WaitGroup
	// spare hands an attempt to a goroutine that has ended one, and whose stack has grown to fit.
	spare chan func()
	// isolated is held by a job that is suspected of crashing workers, until its outcome is stored.
	isolated chan struct{}
	// claiming is held for reading from a claim's statement until its jobs are in held.
	claiming sync.RWMutex
	// arrived and stored wake the committer and the feeder of a single batch.
	arrived, stored chan struct{}
	firstRows       singleflight.Group

	mu            sync.Mutex
	http, browser *lane
	batches       map[int64]*batch
	held          map[attemptID]*Job // from the claim until the outcome is stored
	pending       []*transition
	pendingBytes  int
}

type attemptID struct {
	job     int64
	attempt int
}

func (q *Queue) newRunner(handle Handler, options Options) *runner {
	options.fill()
	host, _ := os.Hostname() // The name is only for people.
	return &runner{
		Queue: q, handle: handle, options: options, log: options.Log,
		outages: options.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second}),
		name:    fmt.Sprintf("%s:%d", host, os.Getpid()), spare: make(chan func()),
		isolated: make(chan struct{}, 1), arrived: make(chan struct{}, 1), stored: make(chan struct{}, 1),
		http: newLane("http", options.Concurrency), browser: newLane("browser", options.BrowserConcurrency),
		batches: map[int64]*batch{}, held: map[attemptID]*Job{},
	}
}

// shutdownTimeout is how long a stopping worker waits, after the grace, for handlers and for Postgres.
const shutdownTimeout = 5 * time.Second

// run registers the worker, lets feed claim jobs until it returns, and drains.
func (r *runner) run(ctx context.Context, feed func(context.Context) error) error {
	registered := time.Now()
	err := r.db.QueryRow(ctx, `INSERT INTO rote.workers (name, queues, batch_id, lease_until)
		VALUES ($1, $2, $3, now() + $4::interval) RETURNING id`, r.name, r.options.Queues, r.onlyBatch, r.options.Lease).
		Scan(&r.id)
	if err != nil {
		return fmt.Errorf("register the worker: %w", err)
	}
	feeding, stopFeeding := context.WithCancelCause(ctx)
	defer stopFeeding(nil)
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	defer die()
	var upkeep sync.WaitGroup
	upkeep.Go(func() { r.keepLease(alive, registered) })
	upkeep.Go(func() {
		if err := migrations.Watch(feeding, r.db); err != nil {
			stopFeeding(err)
			r.log.Warn().Msg("a newer rote is migrating the database, so this worker stops")
		}
	})
	upkeep.Go(func() { r.reconcile(alive) })
	if r.onlyBatch == nil {
		upkeep.Go(func() { r.logPauses(alive) })
	}
	handled, committed := make(chan struct{}), make(chan struct{})
	go func() { defer close(committed); r.commitGroups(alive, handled) }()

	err = feed(feeding)
	if cause := context.Cause(feeding); errors.Is(cause, migrations.ErrNewerSchema) {
		err = cause
	}
	stopFeeding(nil)

	r.drain()
	close(handled)
	timer := time.AfterFunc(shutdownTimeout/2, die)
	defer timer.Stop()
	<-committed
	die()
	upkeep.Wait()
	r.deregister(context.WithoutCancel(ctx))
	return err
}

// drain waits for the attempts in progress. It cancels the idle ones first, and those with an intent last.
func (r *runner) drain() {
	r.mu.Lock()
	r.stopping.Store(true)
	close(r.spare)
	r.mu.Unlock()
	running, done := context.WithCancel(context.Background())
	go func() { r.attempts.Wait(); done() }()
	r.cancelJobs(func(j *Job) bool { return j.idle > 0 && !j.intended })
	pause(running, r.options.Grace/10, nil)
	r.cancelJobs(func(j *Job) bool { return !j.intended })
	pause(running, r.options.Grace-r.options.Grace/10, nil)
	r.cancelJobs(func(*Job) bool { return true })
	pause(running, shutdownTimeout/2, nil)
}

// cancelJobs ends the contexts of the attempts that match, which runs under r.mu.
func (r *runner) cancelJobs(match func(*Job) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.held {
		if match(j) {
			j.cancel()
		}
	}
}

// start begins an attempt at each job that was claimed.
func (r *runner) start(ctx context.Context, b *batch, claimed []*Job) {
	ctx, now := context.WithoutCancel(ctx), time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	b.oneHost = claimed[0].OneHost
	b.held += len(claimed)
	b.lane.held += len(claimed)
	b.lane.busy += len(claimed)
	for _, j := range claimed {
		var own context.Context
		own, j.cancel = context.WithCancel(ctx)
		j.busySince = now
		r.held[attemptID{j.ID, j.Attempt}] = j
		r.spawn(func() {
			outcome := r.attempt(own, j)
			r.end(j, outcome, own.Err() != nil)
		})
	}
}

func (r *runner) spawn(attempt func()) {
	r.attempts.Add(1)
	select {
	case r.spare <- attempt:
	default:
		go func() {
			for ; attempt != nil; attempt = <-r.spare {
				attempt()
				r.attempts.Done()
			}
		}()
	}
}

// trimSpares ends a few of the goroutines that wait for an attempt, or the worker would keep as many as it ever needed.
func (r *runner) trimSpares() {
	const atOnce = 32
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := 0; i < atOnce && !r.stopping.Load(); i++ {
		select {
		case r.spare <- nil:
		default:
			return
		}
	}
}

// end gives an attempt its outcome, unless it has one.
func (r *runner) end(j *Job, outcome Outcome, stopped bool) {
	r.mu.Lock()
	ended := j.ended
	j.ended = true
	r.mu.Unlock()
	if !ended {
		j.cancel()
		r.finish(j, r.nextState(j, j.unlessCanceled(outcome), stopped))
	}
}

// endOverdue gives up attempts that have gone on for too long, whether or not their handlers ever return.
func (r *runner) endOverdue() {
	var overdue []*Job
	r.mu.Lock()
	for _, j := range r.held {
		if j.idle == 0 && time.Since(j.busySince) > r.options.JobTimeout {
			overdue = append(overdue, j)
		}
	}
	r.mu.Unlock()
	for _, j := range overdue {
		r.end(j, Outcome{Err: fault.New(fault.JobTimeout, "the attempt was given up after %v", r.options.JobTimeout)}, false)
	}
}

func (r *runner) attempt(ctx context.Context, j *Job) (outcome Outcome) {
	defer func() {
		if p := recover(); p != nil {
			r.log.Error().Int64("job", j.ID).Str("stack", string(debug.Stack())).Msgf("panic: %v", p)
			outcome = Outcome{Err: fault.New(fault.Internal, "panic: %v", p)}
		}
	}()
	if err := r.awaitFirst(ctx, j); err != nil {
		return Outcome{Err: err}
	}
	if j.crashes >= crashesToSuspect {
		if err := r.isolate(ctx, j); err != nil {
			return Outcome{Err: err}
		}
	}
	if sent.Tracks(j.Task) {
		if verdict, err := r.holdRow(ctx, j); err != nil {
			return Outcome{Err: err}
		} else if verdict != nil {
			return *verdict
		}
	}
	return r.handle(ctx, j)
}

// A crash takes hundreds of innocent jobs with it. So a job that was present at two is suspected, and after that only
// crashes during its own attempt count, with no other suspect running on the same worker.
const (
	crashesToSuspect = 2
	crashesToFail    = 5
)

func (r *runner) isolate(ctx context.Context, j *Job) (err error) {
	if j.crashes >= crashesToFail {
		return fault.New(fault.WorkerLost, "workers died %d times while they ran this job", j.crashes)
	}
	j.Idle(func() {
		select {
		case r.isolated <- struct{}{}:
			r.mu.Lock()
			defer r.mu.Unlock()
			j.isolated = true
		case <-ctx.Done():
			err = ctx.Err()
		}
	})
	if err != nil {
		return err
	}
	// The crash is counted in advance, and cleared when the outcome is stored.
	return pg.Exec(ctx, r.db, `UPDATE rote.jobs SET crashes = crashes + 1
		WHERE id = $1 AND attempt = $2 AND worker_id = $3`, j.ID, j.Attempt, r.id)
}

// pause sleeps for d or until wake is ready, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	return clock.Sleep(ctx, d, wake) == nil
}

// logPauses warns once of each pause of a batch in the worker's queues, until
// ctx ends. Otherwise the worker would only seem to have nothing to do.
func (r *runner) logPauses(ctx context.Context) {
	logged := map[int64]string{}
	for pause(ctx, r.heartbeat(), nil) {
		var batch int64
		var reason string
		paused := map[int64]string{}
		rows, _ := r.db.Query(ctx, `SELECT id, paused FROM rote.batches
			WHERE finished_at IS NULL AND queue = ANY ($1) AND paused IS NOT NULL`, r.options.Queues)
		_, err := pgx.ForEachRow(rows, []any{&batch, &reason}, func() error {
			if paused[batch] = reason; logged[batch] != reason {
				r.log.Warn().Int64("batch", batch).Msgf("batch %d is paused: %s. To carry on: rote resume %[1]d", batch, reason)
			}
			return nil
		})
		if err == nil { // an outage is reported by the lease
			logged = paused
		}
	}
}
