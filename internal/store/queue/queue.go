// Package queue hands jobs to workers and stores what becomes of them.
//
// Postgres is the truth. A worker claims jobs under a lease that it renews, and every write names the worker and the
// attempt, so a worker that has lost a job can change nothing. Redis, through asynq, only decides which batch is served
// next, and everything in it can be rebuilt from Postgres.
package queue

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/jobs"
	"github.com/rote/rote/migrations"
)

// A Queue is the producers' client with the workers' and operators' side added.
type Queue struct {
	*jobs.Client

	db *pgxpool.Pool
}

// New returns the queue in a migrated database.
func New(db *pgxpool.Pool) *Queue { return &Queue{Client: jobs.New(db), db: db} }

// Options set up a worker. Zero values are the defaults.
type Options struct {
	Log zerolog.Logger
	// Queues are the named queues that [Queue.Work] takes from. The default is "default".
	Queues []string
	// Concurrency limits the jobs in progress that may not need a browser. The default is 4,096,
	// or fewer if the process may not open that many connections.
	Concurrency int
	// BrowserConcurrency limits those that do. The default is twice the cores, from 4 to 16.
	BrowserConcurrency int
	// Grace is how long a stopping worker waits for jobs that have begun a
	// commit step. Other jobs get a tenth of it. The default is 20 s.
	Grace time.Duration
	// JobTimeout is how long an attempt may go on between waits in [Job.Idle]. The default is an hour.
	JobTimeout time.Duration
	// Retention makes [Queue.Work] prune batches that finished this long ago. Zero keeps all.
	Retention time.Duration
	// Report returns the worker's status, which is stored as JSON with each heartbeat.
	Report func() any
	// Lease is how long after its last heartbeat a worker's jobs are taken back. The default is 12 s.
	Lease time.Duration
	// Backoff is the wait before a first retry. Each later one is three times the last. The default is 1 s.
	Backoff time.Duration
	// Attended lets [Queue.WorkBatch] take a batch that is kept from other workers. See [Queue.Attend].
	Attended bool
}

func (o *Options) fill() {
	if len(o.Queues) == 0 {
		o.Queues = []string{"default"}
	}
	o.Concurrency = cmp.Or(max(o.Concurrency, 0), defaultConcurrency())
	o.BrowserConcurrency = cmp.Or(max(o.BrowserConcurrency, 0), min(max(2*runtime.GOMAXPROCS(0), 4), 16))
	o.Grace = cmp.Or(o.Grace, 20*time.Second)
	o.JobTimeout = cmp.Or(o.JobTimeout, time.Hour)
	o.Lease = cmp.Or(o.Lease, 12*time.Second)
	o.Backoff = cmp.Or(o.Backoff, time.Second)
}

// defaultConcurrency lets a worker that waits 200 ms for each page still use
// all its processors. Most of its files are left for idle connections and the browser.
func defaultConcurrency() int {
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files)
	return int(max(min(files.Cur/3, 4096), 1))
}

// Work takes jobs from every batch of its queues until ctx ends, and then drains. It outlasts any outage of Postgres or
// Redis. Once started, it fails only if a newer rote has migrated the database.
func (q *Queue) Work(ctx context.Context, rdb redis.UniversalClient, handle Handler, options Options) error {
	r := q.newRunner(handle, options)
	return r.run(ctx, func(ctx context.Context) error { return r.serveQueues(ctx, rdb) })
}

// WorkBatch takes the jobs of one batch alone, beside any other workers. It returns when the batch is finished or
// paused, or when ctx ends and it has drained; the batch's status says which.
func (q *Queue) WorkBatch(ctx context.Context, batch int64, handle Handler, options Options) error {
	r := q.newRunner(handle, options)
	r.onlyBatch = &batch
	return r.run(ctx, func(ctx context.Context) error { return r.serveBatch(ctx, batch) })
}

// Run is [Queue.WorkBatch] with the batch's results passed to each as they are stored, including those of an earlier
// run. When ctx ends, each still gets all that were stored. An error from each stops the work.
func (q *Queue) Run(ctx context.Context, batch int64, handle Handler, options Options,
	query jobs.Query, each func(jobs.Result) error) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	worked := make(chan struct{})
	var errWork, errRead error
	go func() {
		defer close(worked)
		errWork = q.WorkBatch(working, batch, handle, options)
	}()

	query.Wait, query.Stop = true, worked
	for result, err := range q.Results(context.WithoutCancel(ctx), batch, query) {
		if errRead = err; err == nil {
			errRead = each(result)
		}
		if errRead != nil {
			break
		}
	}
	stop()
	<-worked
	if errors.Is(errWork, context.Canceled) {
		errWork = nil
	} else if errors.Is(errWork, migrations.ErrNewerSchema) {
		return errWork // It is why the last results may not have been read.
	}
	return cmp.Or(errRead, errWork)
}
