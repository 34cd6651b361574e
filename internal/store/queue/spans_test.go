package queue

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/rote/rote/jobs"
)

// span distrusts all that recipe 7 has read up to version 1.
func (f *fixture) span(byPerson bool) int64 {
	f.t.Helper()
	return int64(f.count(`INSERT INTO rote.bad_spans (recipe_id, version, since, from_job, by_person) VALUES (7, 1, '-infinity', 0, $1) RETURNING id`, byPerson))
}

func (f *fixture) apply(span int64, want SpanCounts) {
	f.t.Helper()
	got, err := f.ApplySpan(f.t.Context(), span)
	if f.must(err); got != want {
		f.t.Errorf("the span took in %+v, want %+v", got, want)
	}
}

func TestAFinishedBatchsResultsInASpanAreSuspectUntilReadAgain(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 4)
	f.run(batch, func(_ context.Context, j *Job) Outcome {
		return []Outcome{
			{Source: "replay", Recipe: 7, RecipeVersion: 1}, {Source: "model", Recipe: 7, RecipeVersion: 1},
			{Source: "replay", Recipe: 8, RecipeVersion: 1}, {Source: "replay", Recipe: 7, RecipeVersion: 2},
		}[row(j)-1]
	})
	f.apply(f.span(false), SpanCounts{Flagged: 1})
	f.expect(f.wait(batch), "suspect", "succeeded", "succeeded", "succeeded")
	f.apply(f.span(true), SpanCounts{Flagged: 1})
	f.expect(f.wait(batch), "suspect", "suspect", "succeeded", "succeeded")
	if n := f.count(`SELECT count(*) FROM rote.results WHERE status = 'succeeded'`); n != 2 || f.status(batch).Succeeded != 2 {
		t.Errorf("the view has %d that succeeded, and the status is %+v", n, f.status(batch))
	}
	f.changed(2)(f.Retry(t.Context(), Target(batch), Selection{Suspect: true}))
	f.expect(f.run(batch, func(context.Context, *Job) Outcome { return Outcome{} }), "succeeded", "succeeded", "succeeded", "succeeded")
}

func TestAStandingWorkerReadsAFinishedBatchAgainByItself(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 3)
	f.work(f.redis(), quick, byAttempt)
	f.wait(batch)
	f.apply(f.span(false), SpanCounts{Queued: 3})
	f.expect(f.wait(batch), "succeeded", "succeeded", "succeeded")
}

func TestNoBatchOfAScheduledChainIsReadAgain(t *testing.T) {
	c := setup(t).chain(byID, 1)
	c.exec(`INSERT INTO rote.schedules (name, task, plan, next_at) VALUES ('daily', '{}', '{}', 'infinity')`)
	c.exec(`INSERT INTO rote.ticks VALUES ('daily', now(), $1)`, c.last)
	c.work(c.redis(), quick, byAttempt)
	c.wait(c.first)
	c.apply(c.span(false), SpanCounts{Flagged: 1})
}

// byAttempt reads with a later version each time.
func byAttempt(_ context.Context, j *Job) Outcome {
	return Outcome{Source: "replay", Recipe: 7, RecipeVersion: j.Attempt}
}

func TestAResultThatAWorkerHeldIsRefusedAsItIsStored(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 20)
	var read sync.WaitGroup
	read.Add(20)
	distrust := sync.OnceFunc(func() { read.Wait(); f.apply(f.span(false), SpanCounts{}) })
	f.run(batch, func(ctx context.Context, j *Job) Outcome {
		if j.Attempt == 1 {
			j.Idle(func() { read.Done(); distrust() })
		}
		return byAttempt(ctx, j)
	})
	if n := f.count(`SELECT count(*) FROM rote.jobs WHERE state = 'succeeded' AND NOT suspect AND recipe_version = 2`); n != 20 {
		t.Errorf("%d of 20 were read again", n)
	}
}

func TestASpanThatNobodyAppliedKeepsItsBatchFromFinishing(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 5)
	f.run(batch, func(ctx context.Context, j *Job) Outcome {
		if row(j) == 5 {
			j.Idle(func() { f.until("the others are stored", func() bool { return f.status(batch).Succeeded == 4 }) })
			f.span(false)
			return Outcome{}
		}
		return byAttempt(ctx, j)
	})
	if n := f.count(`SELECT count(*) FROM rote.jobs WHERE recipe_version = 2`); n != 4 {
		t.Errorf("%d of 4 were read again", n)
	}
}

func TestASpanSendsNoFormAgain(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(acting, 1)
	f.span(false)
	f.expect(f.run(batch, func(ctx context.Context, j *Job) Outcome {
		return Outcome{Err: j.Intend(ctx), Source: "replay", Recipe: 7, RecipeVersion: j.Attempt}
	}), "suspect")
	f.changed(0)(f.Retry(t.Context(), Target(batch), Selection{Suspect: true}))
}

func TestABatchWithEnoughReplaysClosesWithAnAudit(t *testing.T) {
	f := setup(t)
	for _, c := range []struct {
		rows, recipes int64
		closing       []int64
	}{{99, 1, nil}, {100, 1, []int64{100}}, {200, 2, []int64{199, 200}}, {121, 3, []int64{121}}} {
		var mu sync.Mutex
		var closing []int64
		var early bool
		batch, results := f.enqueue(reading, int(c.rows)), int64(0)
		f.must(f.Run(t.Context(), batch, func(_ context.Context, j *Job) Outcome {
			if j.Closes {
				mu.Lock()
				defer mu.Unlock()
				closing = append(closing, row(j))
			}
			return Outcome{Source: "replay", Recipe: 1 + row(j)%c.recipes}
		}, quick, jobs.Query{}, func(jobs.Result) error {
			results++
			early = early || results == 1 && f.status(batch).FinishedAt.IsZero()
			return nil
		}))
		if slices.Sort(closing); !slices.Equal(closing, c.closing) || results != c.rows || early {
			t.Errorf("%d rows of %d recipes closed with the rows %v and gave %d results, unchecked: %t", c.rows, c.recipes, closing, results, early)
		}
	}
}

func TestAStreamGivesNoReplayThatMayYetBeTakenBack(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 3)
	tickets := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{})}
	f.work(f.redis(), quick, func(ctx context.Context, j *Job) Outcome {
		j.Idle(func() {
			select {
			case <-tickets[row(j)-1]:
			case <-ctx.Done():
			}
		})
		if row(j) == 2 {
			return byAttempt(ctx, j)
		}
		return Outcome{Source: "model"}
	})
	for i := range 2 {
		close(tickets[i])
		f.until("a row is stored", func() bool { return f.status(batch).Succeeded == int64(i+1) })
	}
	var given int
	for _, err := range f.Results(t.Context(), batch, jobs.Query{Wait: true}) {
		f.must(err)
		if given++; given == 1 {
			f.apply(f.span(false), SpanCounts{Queued: 1})
			close(tickets[2])
		}
	}
	if given != 3 {
		t.Errorf("the stream gave %d results for 3 jobs", given)
	}
}
