package queue

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

func oldReading(_ context.Context, _ *Job) Outcome {
	return Outcome{Data: json.RawMessage(`{"n":"old"}`), Source: "replay", Recipe: 7, RecipeVersion: 1}
}

func failWith(code fault.Code) Handler {
	return func(context.Context, *Job) Outcome {
		return Outcome{Err: fault.New(code, "no").Retry(), Recipe: 7, RecipeVersion: 2}
	}
}

// wantOld checks that every way to read a batch gives n old results, all suspect.
func (f *fixture) wantOld(batch int64, n int) {
	f.t.Helper()
	for _, query := range []jobs.Query{{}, {InputOrder: true}, {Suspect: true}} {
		got := 0
		for r, err := range f.Results(f.t.Context(), batch, query) {
			if f.must(err); string(r.Data) == `{"n":"old"}` && r.Status == jobs.Suspect && r.Suspect && !r.FinishedAt.IsZero() {
				got++
			}
		}
		if got != n {
			f.t.Errorf("%+v gives %d old results, want %d", query, got, n)
		}
	}
	inView := f.count(`SELECT count(*) FROM rote.results WHERE status = 'suspect' AND suspect AND data->>'n' = 'old'`)
	if s := f.status(batch); inView != n || s.Suspect+s.Rereading != int64(n) {
		f.t.Errorf("the view has %d old results, and the status is %+v; want %d", inView, s, n)
	}
}

func TestASuspectResultStaysUntilAnotherReplacesIt(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 3)
	f.run(batch, oldReading)
	f.apply(f.span(true), SpanCounts{Flagged: 3})
	again := func(n int64) { f.changed(n)(f.Retry(t.Context(), Target(batch), Selection{Suspect: true})) }

	for _, code := range []fault.Code{fault.Unreachable, fault.NoRecord} {
		again(3)
		f.wantOld(batch, 3)
		want := "suspect " + string(code)
		f.expect(f.run(batch, func(ctx context.Context, j *Job) Outcome {
			f.wantOld(batch, 3)
			return failWith(code)(ctx, j)
		}), want, want, want)
		f.wantOld(batch, 3)
	}

	again(3)
	f.changed(3)(f.Cancel(t.Context(), Target(batch)))
	f.wantOld(batch, 3)

	again(3)
	f.expect(f.run(batch, func(ctx context.Context, j *Job) Outcome {
		if row(j) == 2 {
			return failWith(fault.NotFound)(ctx, j)
		}
		return echo(ctx, j)
	}), "succeeded", "suspect not_found", "succeeded")
	f.wantOld(batch, 1)
}

func TestWhatASpanTookBackGivesWayOnlyToAVerdictOnItsPage(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 2)
	f.work(f.redis(), quick, func(ctx context.Context, j *Job) Outcome {
		if !j.Afresh() {
			return oldReading(ctx, j)
		}
		return failWith([]fault.Code{fault.Unreachable, fault.Undecided}[row(j)-1])(ctx, j)
	})
	f.wait(batch)
	f.apply(f.span(false), SpanCounts{Queued: 2})
	f.expect(f.wait(batch), "suspect unreachable", "failed undecided")
	f.wantOld(batch, 1)
}

func TestAClosingAuditThatCannotBeDoneCostsNoResult(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, closingReplays)
	f.run(batch, func(ctx context.Context, j *Job) Outcome {
		if j.Closes {
			f.wantOld(batch, 0) // nothing speaks against it yet
			return failWith(fault.ModelUnavailable)(ctx, j)
		}
		return oldReading(ctx, j)
	})
	f.wantOld(batch, 1)
}

func TestAResultThatWaitsToCloseItsBatchIsTakenBackWithTheOthers(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 2)
	f.run(batch, oldReading)
	f.count(`SELECT 1 FROM rote.read_again(ARRAY[$1::bigint], true)`, batch*1_000_000_000+2)
	f.apply(f.span(true), SpanCounts{Queued: 1})
	f.wantOld(batch, 2)
}

func TestARetryKeepsTheFieldsThatWereSure(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 1)
	f.run(batch, func(context.Context, *Job) Outcome {
		return Outcome{Err: fault.New(fault.Undecided, "no"), Evidence: json.RawMessage(`{"partial":{"data":{"n":"1"}}}`)}
	})
	f.changed(1)(f.Retry(t.Context(), Target(batch), Selection{}))
	results := f.run(batch, failWith(fault.Unreachable))
	if f.expect(results, "failed unreachable"); results[0].Partial == nil {
		t.Error("the sure fields are gone")
	}
}
