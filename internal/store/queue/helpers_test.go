package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const (
	reading = "name: read\nurl: https://shop.example/{{n}}\nrate: unlimited\nrender: never\nschema: {type: object, properties: {n: {type: string}}}\n"
	acting  = "name: act\nurl: https://erp.example/{{n}}\nrate: unlimited\nsteps: [{act: Save}]\n"
)

// quick makes a worker retry at once. With a shorter lease, a stall of the machine would cancel the attempts in progress.
var quick = Options{Backoff: time.Millisecond, Lease: 8 * time.Second}

type fixture struct {
	*Queue

	t testing.TB
}

func setup(t testing.TB) *fixture {
	t.Helper()
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	db, _ := testenv.Database(t)
	return &fixture{New(db), t}
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) enqueue(source string, n int, options ...jobs.Options) int64 {
	f.t.Helper()
	t, err := task.Parse("task.yaml", []byte(source))
	f.must(err)
	receipt, err := f.Enqueue(f.t.Context(), t, func(yield func(task.Row, error) bool) {
		for i := 1; i <= n; i++ {
			if !yield(fmt.Appendf(nil, `{"n":%d}`, i), nil) {
				return
			}
		}
	}, append(options, jobs.Options{})[0])
	f.must(err)
	return receipt.Batch
}

func (f *fixture) run(batch int64, handle Handler) (results []jobs.Result) {
	f.t.Helper()
	f.must(f.Run(f.t.Context(), batch, handle, quick, jobs.Query{InputOrder: true}, func(r jobs.Result) error {
		results = append(results, r)
		return nil
	}))
	return results
}

// work starts a worker, and returns a function that stops it and waits.
func (f *fixture) work(rdb redis.UniversalClient, options Options, handle Handler) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := f.Work(ctx, rdb, handle, options); err != nil && ctx.Err() == nil {
			f.t.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) redis() *redis.Client {
	rdb, _ := testenv.Redis(f.t)
	return rdb
}

func (f *fixture) wait(batch int64) (results []jobs.Result) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Minute)
	defer cancel()
	for r, err := range f.Results(ctx, batch, jobs.Query{Wait: true, InputOrder: true}) {
		f.must(err)
		results = append(results, r)
	}
	return results
}

func (f *fixture) status(batch int64) jobs.Status {
	f.t.Helper()
	s, err := f.Status(f.t.Context(), batch)
	f.must(err)
	return s
}

func (f *fixture) exec(sql string, args ...any) {
	f.t.Helper()
	_, err := f.db.Exec(f.t.Context(), sql, args...)
	f.must(err)
}

func (f *fixture) count(sql string, args ...any) (n int) {
	f.t.Helper()
	f.must(f.db.QueryRow(f.t.Context(), sql, args...).Scan(&n))
	return n
}

// until waits for something that has no event to wait on, such as a row in Postgres.
func (f *fixture) until(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("gave up waiting until ", what)
		}
	}
}

func echo(_ context.Context, j *Job) Outcome {
	return Outcome{Data: json.RawMessage(j.Input), Source: "replay", Engine: "http"}
}

func row(j *Job) int64 { return j.ID % 1_000_000_000 }

func verdict(r jobs.Result) string {
	if r.Error != nil {
		return string(r.Status) + " " + r.Error.Code
	}
	return string(r.Status)
}

func verdicts(results []jobs.Result) (all []string) {
	for _, r := range results {
		all = append(all, verdict(r))
	}
	return all
}
