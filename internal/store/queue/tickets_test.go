package queue

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/jobs"
)

// slow takes long enough that no test's large batch can finish.
func slow(ctx context.Context, j *Job) Outcome {
	pause(ctx, 20*time.Millisecond, nil)
	return echo(ctx, j)
}

func TestOneJobDoesNotWaitBehindALargeBatch(t *testing.T) {
	f := setup(t)
	large := f.enqueue(reading, 20_000, jobs.Options{Priority: "high"})
	f.work(f.redis(), Options{Concurrency: 4}, slow)
	f.until("the large batch is under way", func() bool { return f.status(large).Succeeded > 0 })
	f.wait(f.enqueue(reading, 1, jobs.Options{Priority: "low"}))
	if s := f.status(large); s.Queued < 10_000 {
		t.Errorf("the job waited for %d others", s.Succeeded)
	}
}

func TestIdleJobsLeaveSlotsForOtherBatches(t *testing.T) {
	f := setup(t)
	stuck := f.enqueue(reading, 100)
	f.work(f.redis(), Options{Concurrency: 4}, func(ctx context.Context, j *Job) Outcome {
		if j.Batch == stuck {
			j.Idle(func() { <-ctx.Done() })
		}
		return Outcome{Err: ctx.Err()}
	})
	f.until("the first batch fills the worker", func() bool { return f.status(stuck).Running == 4 })
	if f.wait(f.enqueue(reading, 50)); f.status(stuck).Running != 4 {
		t.Errorf("the worker holds %d idle jobs", f.status(stuck).Running)
	}
}

func TestHighPriorityGetsMostTickets(t *testing.T) {
	f := setup(t)
	low, high := f.enqueue(reading, 2000, jobs.Options{Priority: "low"}), f.enqueue(reading, 2000, jobs.Options{Priority: "high"})
	f.work(f.redis(), Options{Concurrency: 8}, func(context.Context, *Job) Outcome { return Outcome{} })
	f.wait(high)
	// The times of the claims count, since a handler that is slow to start would let any number of others pass.
	lows := f.count(`SELECT count(*) FROM rote.jobs,
		(SELECT min(started_at) AS began, max(started_at) AS ended FROM rote.jobs WHERE batch_id = $1) high
		WHERE batch_id = $2 AND started_at BETWEEN high.began AND high.ended`, high, low)
	if lows > 600 {
		t.Errorf("%d jobs of low priority ran beside 2,000 of high", lows)
	}
}

func TestAWorkerTakesOnlyItsQueues(t *testing.T) {
	f := setup(t)
	plain, named := f.enqueue(reading, 1), f.enqueue(reading, 1, jobs.Options{Queue: "eu"})
	f.work(f.redis(), Options{Queues: []string{"eu", "us"}}, echo)
	if f.wait(named); f.status(plain).Queued != 1 {
		t.Errorf("status %+v", f.status(plain))
	}
}

func TestJobsThatTurnOutToNeedABrowserAreNotHoarded(t *testing.T) {
	f := setup(t)
	var open, most atomic.Int64
	f.run(f.enqueue("name: auto\nurl: https://shop.example/{{n}}\nrate: unlimited\nschema: {type: object, properties: {n: {type: string}}}", 300),
		func(ctx context.Context, j *Job) Outcome {
			if open.Add(1) > browserWindow {
				most.Add(1)
			}
			defer open.Add(-1)
			j.Idle(func() { slow(ctx, j) })
			return Outcome{Engine: "browser"}
		})
	if most.Load() > 0 {
		t.Errorf("%d jobs started with more than %d in hand", most.Load(), browserWindow)
	}
}

// A worker that is full takes no tickets, so they must not pile up, before or after Redis is wiped.
func TestTicketsDoNotPileUp(t *testing.T) {
	f := setup(t)
	rdb := f.redis()
	batch := f.enqueue(reading, 10)
	r := f.newRunner(echo, Options{})
	d := r.newDispatcher(r.http, rdb)
	for range 2 {
		f.must(d.dispatchQueue(t.Context(), "default"))
		f.must(d.sendTicket(t.Context(), batch, "rote:default:http:normal"))
		for range 3 {
			f.must(d.dispatchQueue(t.Context(), "default"))
		}
		if tickets, err := d.inspector.ListPendingTasks("rote:default:http:normal"); len(tickets) != 1 {
			t.Errorf("%d tickets: %v", len(tickets), err)
		}
		f.must(rdb.FlushAll(t.Context()).Err())
	}
}

func TestABatchOfManyHostsEarnsThousandsOfSlots(t *testing.T) {
	f := setup(t)
	const replayed, together = 2000, 2000
	var all sync.WaitGroup
	all.Add(together)
	f.run(f.enqueue(strings.Replace(reading, "shop.example/{{n}}", "shop{{n}}.example/", 1), replayed+together), func(ctx context.Context, j *Job) Outcome {
		if row(j) > replayed {
			all.Done()
			all.Wait()
		}
		return echo(ctx, j)
	})
}

func TestTheWindowIsSmallWhereJobsAreExpensive(t *testing.T) {
	replay, asked, rendered, putBack := Outcome{Engine: "http"}, Outcome{Engine: "http", ModelCalls: 1}, Outcome{Engine: "browser"}, Outcome{}
	for name, c := range map[string]struct {
		oneHost bool
		last    []Outcome
		want    int
	}{
		"replays":               {false, nil, 4032},
		"replays from one host": {true, nil, firstWindow},
		"an audit in a hundred": {false, append([]Outcome{asked}, slices.Repeat([]Outcome{replay}, 99)...), 4032},
		"the model":             {false, []Outcome{asked, replay}, firstWindow + 1},
		"the browser":           {false, []Outcome{rendered, putBack}, browserWindow},
	} {
		b := &batch{lane: newLane("http", 4096), oneHost: c.oneHost}
		for _, o := range slices.Concat(slices.Repeat([]Outcome{replay}, 5000), slices.Repeat(c.last, 500)) {
			b.adjustWindow(o)
		}
		if got := b.window(); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

func TestABatchOfHangingJobsLeavesSlotsForAnother(t *testing.T) {
	f := setup(t)
	stuck := f.enqueue(reading, 200)
	f.work(f.redis(), Options{Concurrency: 128, Grace: time.Millisecond}, func(ctx context.Context, j *Job) Outcome {
		if j.Batch == stuck {
			<-ctx.Done()
		}
		return Outcome{Err: ctx.Err()}
	})
	f.until("the first batch is under way", func() bool { return f.status(stuck).Running > 0 })
	if got := verdicts(f.wait(f.enqueue(reading, 1))); !slices.Equal(got, []string{"succeeded"}) {
		t.Errorf("got %q", got)
	}
}
