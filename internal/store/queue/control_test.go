package queue

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func job(batch, row int64) Target { return Target(batch*1e9 + row) }

func (f *fixture) changed(want int64) func(int64, error) {
	return func(got int64, err error) {
		f.t.Helper()
		if f.must(err); got != want {
			f.t.Errorf("%d jobs were changed, want %d", got, want)
		}
	}
}

func (f *fixture) expect(results []jobs.Result, want ...string) {
	f.t.Helper()
	if got := verdicts(results); !slices.Equal(got, want) {
		f.t.Errorf("results %q, want %q", got, want)
	}
}

func TestCancelStopsARunningJobButNotACommit(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(acting, 4)
	var begun sync.WaitGroup
	begun.Add(2)
	stopped, late := make(chan struct{}), make(chan error, 1)
	options := quick
	options.BrowserConcurrency = 2
	f.work(f.redis(), options, func(ctx context.Context, j *Job) Outcome {
		if row(j) == 1 {
			err := j.Intend(ctx)
			begun.Done()
			<-stopped
			return Outcome{Err: errors.Join(err, ctx.Err())}
		}
		begun.Done() // A third job, or a second attempt, would panic here.
		<-ctx.Done()
		late <- j.Intend(context.WithoutCancel(ctx))
		close(stopped)
		return Outcome{Data: []byte(`"too late"`)}
	})
	begun.Wait()
	f.changed(3)(f.Cancel(t.Context(), Target(batch)))
	f.expect(f.wait(batch), "succeeded", "canceled canceled", "canceled canceled", "canceled canceled")
	if <-late == nil {
		t.Error("a canceled job recorded an intent")
	}
}

func TestCancelCoversALargeBatch(t *testing.T) {
	f := setup(t)
	batch, next := f.enqueue(reading, 2*jobsPerChange+1), f.enqueue(reading, 1)
	f.changed(2*jobsPerChange + 1)(f.Cancel(t.Context(), Target(batch)))
	if s := f.status(batch); s.FinishedAt.IsZero() || s.PauseReason != "" || f.status(next).Queued != 1 {
		t.Errorf("status %+v", s)
	}
	for _, missing := range []Target{99, job(next, 2), job(next, 0), job(99, 1)} {
		if _, err := f.Cancel(t.Context(), missing); !errors.Is(err, jobs.ErrNotFound) {
			t.Errorf("%v: %v", missing, err)
		}
	}
}

func TestPauseAndResume(t *testing.T) {
	f := setup(t)
	ctx := t.Context()
	paused, partly := f.enqueue(reading, 3), f.enqueue(reading, 3)
	f.must(f.PauseBatch(ctx, paused, "lunch"))
	_, err := f.PauseJob(ctx, int64(job(partly, 2)))
	f.must(err)
	f.work(f.redis(), quick, echo)
	f.until("the others have run", func() bool { return f.status(partly).Succeeded == 2 })
	if a, b := f.status(paused), f.status(partly); a.Queued != 3 || a.PauseReason != "lunch" || b.Paused != 1 || !b.FinishedAt.IsZero() {
		t.Errorf("%+v\n%+v", a, b)
	}
	for _, batch := range []int64{paused, partly} {
		if was, err := f.Resume(ctx, Target(batch)); !was || err != nil {
			t.Errorf("Resume = %v, %v", was, err)
		}
		f.expect(f.wait(batch), "succeeded", "succeeded", "succeeded")
	}
}

func TestPauseHandsBackJobsThatWaitForTheirFirstPage(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 3)
	var waiting sync.WaitGroup
	waiting.Add(3)
	finish := make(chan struct{})
	f.work(f.redis(), quick, func(ctx context.Context, j *Job) Outcome {
		if row(j) == 1 {
			j.Visits++
		}
		j.Idle(func() { waiting.Done(); pause(ctx, time.Hour, finish) })
		return Outcome{Err: ctx.Err()}
	})
	waiting.Wait()
	f.must(f.PauseBatch(t.Context(), batch, "lunch"))
	f.until("two are back", func() bool { return f.status(batch).Queued == 2 })
	close(finish)
	f.until("the one under way has finished", func() bool { return f.status(batch).Succeeded == 1 })
}

func TestRetryTakesOnlyWhatIsAskedFor(t *testing.T) {
	f := setup(t)
	ctx, batch := t.Context(), f.enqueue(reading, 6)
	f.changed(1)(f.Cancel(ctx, job(batch, 6)))
	f.run(batch, func(ctx context.Context, j *Job) Outcome {
		switch row(j) {
		case 1, 2:
			return Outcome{Err: fault.New([]fault.Code{fault.Unreachable, fault.NoModel}[row(j)-1], "no")}
		case 3, 4:
			return Outcome{Err: errors.Join(j.Intend(ctx), fault.New(fault.Unreachable, "no reply"))}
		}
		return echo(ctx, j)
	})
	f.changed(0)(f.Retry(ctx, job(batch, 3), Selection{}))
	f.changed(1)(f.Retry(ctx, Target(batch), Selection{Codes: []string{"unreachable"}}))
	f.expect(f.run(batch, echo), "succeeded", "failed no_model", "in_doubt unreachable", "in_doubt unreachable", "succeeded", "canceled canceled")
	f.changed(1)(f.Retry(ctx, job(batch, 3), Selection{InDoubt: true}))
	f.changed(2)(f.Retry(ctx, Target(batch), Selection{Failed: true, Canceled: true}))
	f.run(batch, echo)
	if s := f.status(batch); s.Succeeded != 5 || s.InDoubt != 1 || s.Finished() != 6 {
		t.Errorf("status %+v", s)
	}
}

func TestApproveAndResolve(t *testing.T) {
	f := setup(t)
	ctx, batch := t.Context(), f.enqueue(acting, 2)
	f.work(f.redis(), quick, func(ctx context.Context, j *Job) Outcome {
		if !j.Approved {
			return Outcome{Await: "about to save", Meta: []byte(`"seen"`)}
		} else if string(j.Meta) != `"seen"` {
			return Outcome{}
		}
		return Outcome{Err: j.Intend(ctx), InDoubt: true}
	})
	f.until("both wait", func() bool { return f.status(batch).Waiting == 2 })
	f.changed(2)(f.Approve(ctx, Target(batch)))
	f.wait(batch)
	f.changed(1)(f.Resolve(ctx, job(batch, 1), true))
	f.changed(1)(f.Resolve(ctx, Target(batch), false))
	f.expect(f.wait(batch), "succeeded", "failed not_done")
}

func TestAKeyedRowIsSentOnce(t *testing.T) {
	f := setup(t)
	keyed, err := task.Parse("t.yaml", []byte(acting+"key: n"))
	f.must(err)
	var sent [5]atomic.Int64
	load := func(rejected bool, rows ...map[string]any) []jobs.Result {
		receipt, err := f.Enqueue(t.Context(), keyed, jobs.Rows(rows...), jobs.Options{})
		f.must(err)
		return f.run(receipt.Batch, func(ctx context.Context, j *Job) Outcome {
			n, _ := j.Input.Text("n")
			f.must(j.Intend(ctx))
			if n == "2" && rejected {
				j.Retract()
				return Outcome{Err: fault.New(fault.BadInput, "period closed")}
			}
			sent[n[0]-'0'].Add(1)
			return Outcome{Data: []byte(`{"receipt":1}`), InDoubt: n == "3"}
		})
	}
	type r = map[string]any
	f.expect(load(true, r{"n": 1}, r{"n": 1}, r{"n": 2}, r{"n": 3}, r{"n": 4, "sum": 5}),
		"succeeded", "succeeded", "failed bad_input", "in_doubt internal", "succeeded")
	again := load(false, r{"n": "1"}, r{"n": 2}, r{"n": 3}, r{"n": 4, "sum": 6})
	f.expect(again, "succeeded", "succeeded", "failed duplicate", "failed duplicate")
	if again[0].Source != "duplicate" || string(again[0].Data) != `{"receipt":1}` {
		t.Errorf("the repeated row: %+v", again[0])
	}

	// The keys outlive their jobs.
	_, err = f.Resolve(t.Context(), 1, true)
	f.must(err)
	if p, err := f.Prune(t.Context(), 0); err != nil || p != (Pruned{2, 9}) {
		t.Errorf("Prune = %+v, %v", p, err)
	}
	load(false, r{"n": 1}, r{"n": 2}, r{"n": 3}, r{"n": 4, "sum": 5})
	for n := 1; n <= 4; n++ {
		if sent[n].Load() != 1 {
			t.Errorf("row %d was sent %d times", n, sent[n].Load())
		}
	}
}
