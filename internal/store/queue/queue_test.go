package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

func TestRunGivesEachResultOnceAndLeavesOtherBatchesAlone(t *testing.T) {
	f := setup(t)
	other, batch := f.enqueue(reading, 3), f.enqueue(reading, 3000)
	seen := map[int64]bool{}
	f.must(f.Run(t.Context(), batch, echo, quick, jobs.Query{}, func(r jobs.Result) error {
		if seen[r.ID] || string(r.Data) != string(r.Input) || r.URL != fmt.Sprint("https://shop.example/", r.ID%1e9) || r.Task != "read" {
			t.Errorf("repeated or wrong: %+v", r)
		}
		seen[r.ID] = true
		return nil
	}))
	if s := f.status(batch); len(seen) != 3000 || s.Succeeded != 3000 || s.Replayed != 3000 || s.FinishedAt.IsZero() {
		t.Errorf("%d results, status %+v", len(seen), s)
	}
	if s := f.status(other); s.Queued != 3 {
		t.Errorf("the other batch: %+v", s)
	}
	if n := f.count(`SELECT (SELECT count(*) FROM rote.attempts) + (SELECT count(*) FROM rote.workers)`); n != 0 {
		t.Errorf("%d rows of attempts and workers are left by plain successes", n)
	}
}

func TestOutcomesDecideStates(t *testing.T) {
	passing := fault.New(fault.Unreachable, "down").Retry()
	intend := func(ctx context.Context, j *Job, o Outcome) Outcome {
		if err := j.Intend(ctx); err != nil {
			return Outcome{Err: err}
		}
		return o
	}
	cases := []struct {
		name     string
		handle   Handler
		want     string
		attempts int
	}{
		{"a final fault", func(context.Context, *Job) Outcome { return Outcome{Err: fault.New(fault.NoModel, "no\x00 key\xff")} }, "failed no_model", 1},
		{"a passing fault that stays", func(context.Context, *Job) Outcome { return Outcome{Err: passing} }, "failed unreachable", 4},
		{"a plain error", func(context.Context, *Job) Outcome { return Outcome{Err: errors.New("odd")} }, "failed internal", 4},
		{"a panic", func(context.Context, *Job) Outcome { panic("bug") }, "failed internal", 1},
		{"put back more often than it has retries", func(_ context.Context, j *Job) Outcome {
			if j.Attempt < 7 {
				return Outcome{Err: passing.After(time.Millisecond)}
			}
			return Outcome{}
		}, "succeeded", 7},
		{"data that is not JSON", func(context.Context, *Job) Outcome { return Outcome{Data: []byte("{")} }, "failed unstorable", 1},
		{"a passing fault after the intent", func(ctx context.Context, j *Job) Outcome { return intend(ctx, j, Outcome{Err: passing}) }, "in_doubt unreachable", 1},
		{"a panic after the intent", func(ctx context.Context, j *Job) Outcome { intend(ctx, j, Outcome{}); panic("bug") }, "in_doubt internal", 1},
		{"unstorable after the intent", func(ctx context.Context, j *Job) Outcome { return intend(ctx, j, Outcome{Data: []byte("{")}) }, "in_doubt unstorable", 1},
		{"a retracted intent", func(ctx context.Context, j *Job) Outcome {
			defer j.Retract()
			return intend(ctx, j, Outcome{Err: passing})
		}, "failed unreachable", 4},
		{"success after the intent", func(ctx context.Context, j *Job) Outcome { return intend(ctx, j, Outcome{}) }, "succeeded", 1},
	}
	f := setup(t)
	batch := f.enqueue(reading, len(cases))
	for i, r := range f.run(batch, func(ctx context.Context, j *Job) Outcome { return cases[row(j)-1].handle(ctx, j) }) {
		if c, attempts := cases[i], f.count(`SELECT attempt FROM rote.jobs WHERE id = $1`, r.ID); verdict(r) != c.want || attempts != c.attempts {
			t.Errorf("%s: %s after %d attempts, want %s after %d", c.name, verdict(r), attempts, c.want, c.attempts)
		}
	}
	want := map[string]int64{"no_model": 1, "unreachable": 2, "internal": 2, "unstorable": 1}
	if s := f.status(batch); !reflect.DeepEqual(s.FailedByCode, want) || s.InDoubt != 3 || s.Succeeded != 2 || s.Queued != 0 {
		t.Errorf("status %+v", s)
	}
}

func TestUsageIsSummedOverAttempts(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading+"retries: 1", 2)
	results := f.run(batch, func(context.Context, *Job) Outcome {
		return Outcome{Err: fault.New(fault.ModelUnavailable, "down").Retry(), ModelCalls: 2, PromptTokens: 100, CompletionTokens: 10}
	})
	if r, s := results[0], f.status(batch); r.ModelCalls != 4 || r.PromptTokens != 200 || s.ModelCalls != 8 || s.PromptTokens != 400 || s.CompletionTokens != 40 {
		t.Errorf("result %+v, status %+v", r, s)
	}
	if n := f.count(`SELECT sum(tokens)::int FROM rote.throughput`); n != 440 {
		t.Errorf("throughput counts %d tokens", n)
	}
	if n := f.count(`SELECT count(*) FROM rote.attempts`); n != 4 {
		t.Errorf("%d attempts were recorded", n)
	}
}

func TestNULIsDroppedAndKeyOrderKept(t *testing.T) {
	f := setup(t)
	results := f.run(f.enqueue(reading, 1), func(context.Context, *Job) Outcome {
		return Outcome{Data: []byte(`{"z":"a\u0000b","a":"\\u0000","m":"\\\u0000` + "\xff" + `"}`)}
	})
	if want := `{"z":"ab","a":"\\u0000","m":"\\` + "\uFFFD" + `"}`; string(results[0].Data) != want {
		t.Errorf("stored %s, want %s", results[0].Data, want)
	}
	if n := f.count(`SELECT count(*) FROM rote.results WHERE data->>'z' = 'ab' AND status = 'succeeded'`); n != 1 {
		t.Error("the view cannot read the result")
	}
}

func TestHundredsOfSlowJobsAreInFlight(t *testing.T) {
	f := setup(t)
	var all sync.WaitGroup
	all.Add(400)
	f.run(f.enqueue(reading, 400), func(context.Context, *Job) Outcome {
		all.Done()
		all.Wait()
		return Outcome{}
	})
}

func TestJobsStartInInputOrder(t *testing.T) {
	f := setup(t)
	var order []int64
	f.must(f.WorkBatch(t.Context(), f.enqueue(reading, 30), func(_ context.Context, j *Job) Outcome {
		order = append(order, row(j))
		return Outcome{}
	}, Options{Concurrency: 1}))
	if len(order) != 30 || !slices.IsSorted(order) {
		t.Errorf("order %v", order)
	}
}

func TestAnInterruptedRunIsCarriedOn(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 50)
	ctx, interrupt := context.WithCancel(t.Context())
	var printed int
	f.must(f.Run(ctx, batch, func(ctx context.Context, j *Job) Outcome {
		if row(j) <= 10 {
			return echo(ctx, j)
		}
		<-ctx.Done()
		return Outcome{Err: ctx.Err()}
	}, Options{Grace: 10 * time.Millisecond}, jobs.Query{}, func(jobs.Result) error {
		if printed++; printed == 10 {
			interrupt()
		}
		return nil
	}))
	if s := f.status(batch); s.Succeeded != 10 || s.Queued != 40 || f.count(`SELECT sum(retries + crashes)::int FROM rote.jobs`) != 0 {
		t.Fatalf("after the interrupt: %+v", s)
	}
	if results := f.run(batch, echo); len(results) != 50 || f.status(batch).Succeeded != 50 {
		t.Errorf("%d results after the second run", len(results))
	}
}

func TestAStoppingWorkerLetsACommitFinishAndBeginsNone(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(acting, 2)
	var ready sync.WaitGroup
	ready.Add(2)
	full := make(chan struct{})
	stop := f.work(f.redis(), Options{Grace: time.Hour}, func(ctx context.Context, j *Job) Outcome {
		if row(j) == 1 {
			err := j.Intend(ctx)
			ready.Done()
			j.Idle(func() { <-full })
			return Outcome{Err: errors.Join(err, ctx.Err())}
		}
		j.Idle(func() { ready.Done(); <-ctx.Done() })
		defer close(full)
		return Outcome{Err: j.Intend(context.WithoutCancel(ctx))}
	})
	ready.Wait()
	stop()
	if s := f.status(batch); s.Succeeded != 1 || s.Queued != 1 {
		t.Errorf("status %+v", s)
	}
}

func TestChildrenAreAddedWithTheirParent(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 1)
	results := f.run(batch, func(_ context.Context, j *Job) Outcome {
		var depth int
		_ = json.Unmarshal(j.Meta, &depth)
		if depth == 3 {
			return Outcome{}
		}
		child := Child{URL: "https://other.example/", Meta: fmt.Append(nil, depth+1)}
		return Outcome{Then: func(ctx context.Context, tx pgx.Tx) error {
			if err := AddChildren(ctx, tx, j.Batch, []Child{child, child}); err != nil || row(j) != 2 {
				return err
			}
			return errors.New("refused")
		}}
	})
	// The root has two children. One fails with its own undone, and the other has 2 and 4 descendants.
	if s := f.status(batch); len(results) != 9 || s.Total != 9 || s.Failed != 1 || f.count(`SELECT count(host) FROM rote.batches`) != 0 {
		t.Errorf("%v, status %+v", verdicts(results), s)
	}
}

func TestModelCallCapPausesTheBatch(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading+"max_model_calls: 5", 8)
	var calls atomic.Int64
	ask := func(ctx context.Context, j *Job) Outcome {
		if err := j.ReserveModelCall(ctx); err != nil {
			return Outcome{Err: err}
		}
		calls.Add(1)
		return Outcome{ModelCalls: 1}
	}
	f.run(batch, ask)
	if s := f.status(batch); calls.Load() != 5 || s.Queued != 3 || s.PauseReason == "" {
		t.Fatalf("%d calls, status %+v", calls.Load(), s)
	}
	_, err := f.Resume(t.Context(), Target(batch))
	f.must(err)
	if f.run(batch, ask); f.status(batch).Succeeded != 8 {
		t.Errorf("after resuming: %+v", f.status(batch))
	}
}

func TestTwoWorkersShareABatchAndRunNoJobTwice(t *testing.T) {
	f := setup(t)
	rdb := f.redis()
	for _, source := range []string{reading, acting} {
		batch := f.enqueue(source, 200)
		// Each worker waits for the other to get a job, which it cannot if one takes them all.
		var both sync.WaitGroup
		var runs atomic.Int64
		var stops []func()
		both.Add(2)
		for range 2 {
			arrive := sync.OnceFunc(both.Done)
			stops = append(stops, f.work(rdb, Options{Concurrency: 64}, func(ctx context.Context, j *Job) Outcome {
				arrive()
				j.Idle(both.Wait)
				runs.Add(1)
				return echo(ctx, j)
			}))
		}
		if results := f.wait(batch); len(results) != 200 || runs.Load() != 200 {
			t.Errorf("%d results of %d runs", len(results), runs.Load())
		}
		stops[0]()
		stops[1]()
	}
}

func TestAResultPastTheLimitFailsAlone(t *testing.T) {
	f := setup(t)
	got := verdicts(f.run(f.enqueue(reading, 2), func(ctx context.Context, j *Job) Outcome {
		if row(j) == 1 {
			return Outcome{Data: make([]byte, maxResult+1)}
		}
		return echo(ctx, j)
	}))
	if !slices.Equal(got, []string{"failed unstorable", "succeeded"}) {
		t.Errorf("got %q", got)
	}
}

// A large group stores its usual outcomes by a statement of their own, which must store and count the same.
func TestOutcomesAreStoredAlikeInAnyGroup(t *testing.T) {
	f := setup(t)
	kinds := []Outcome{
		{}, {Incomplete: "cut"}, {Hidden: true}, {Kept: "same"}, {Source: "model", ModelCalls: 2, PromptTokens: 3}, {Engine: "browser"},
		{Meta: []byte(`[1]`)}, {Trace: []byte(`[2]`)}, {Source: "skipped"}, {InDoubt: true}, {Err: fault.New(fault.NotFound, "gone")},
	}
	stored := func(slots int) (string, jobs.Status) {
		batch := f.enqueue(reading, 8*len(kinds))
		var together sync.WaitGroup
		together.Add(slots / 512 * 8 * len(kinds))
		f.must(f.WorkBatch(t.Context(), batch, func(_ context.Context, j *Job) Outcome {
			if slots > 1 {
				together.Done()
				together.Wait()
			}
			o := kinds[int(row(j))%len(kinds)]
			o.Data, o.Evidence, o.Recipe, o.RecipeVersion = []byte(j.Input), []byte(`{"fields":[]}`), 7, 2
			o.Source, o.Engine = cmp.Or(o.Source, "replay"), cmp.Or(o.Engine, "http")
			return o
		}, Options{Concurrency: slots}))
		rows, err := pg.Value[string](t.Context(), f.db, `SELECT jsonb_agg(to_jsonb(j) - '{id,batch_id,run_at,started_at,finished_at,finish_order}'::text[]
			|| jsonb_build_object('trace', (SELECT trace FROM rote.attempts WHERE job_id = j.id)) ORDER BY id)::text FROM rote.jobs j WHERE batch_id = $1`, batch)
		f.must(err)
		s := f.status(batch)
		s.Batch, s.CreatedAt, s.FinishedAt = 0, time.Time{}, time.Time{}
		return rows, s
	}
	singly, counted := stored(1)
	grouped, countedToo := stored(512)
	if singly != grouped || !reflect.DeepEqual(counted, countedToo) {
		t.Errorf("one at a time: %+v\n%s\ntogether: %+v\n%s", counted, singly, countedToo, grouped)
	}
	want := jobs.Status{Task: "read", Queue: "default", Priority: "normal", Total: 88, Succeeded: 64, Failed: 8, InDoubt: 8, Skipped: 8,
		FailedByCode: map[string]int64{"not_found": 8}, Hidden: 8, Replayed: 56, ModelCalls: 16, PromptTokens: 24}
	if !reflect.DeepEqual(counted, want) {
		t.Errorf("got %+v, want %+v", counted, want)
	}
}
