package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

const (
	listing = "name: list\nurl: https://shop.example/{{n}}\nrate: unlimited\nrender: never\n" +
		"schema: {type: array, items: {type: object, properties: {id: {type: string}, sum: {type: number}, age: {type: number}}}}\n"
	thenEnter = listing + "then:\n  name: enter\n  url: https://erp.example/\n  rate: unlimited\n"
	byID      = thenEnter + "  steps: [{act: 'Enter {{id}} {{sum}}'}]\n"
)

// A chained is two batches, and what the second has sent.
type chained struct {
	*fixture

	first, last int64
	mu          sync.Mutex
	sent        []string
}

func (f *fixture) chain(source string, n int, options ...jobs.Options) *chained {
	f.t.Helper()
	last := f.enqueue(source, n, options...)
	return &chained{fixture: f, first: f.status(last).Source, last: last}
}

// read has each page give its data, or fail if it has none.
func (c *chained) read(pages ...string) {
	c.t.Helper()
	c.run(c.first, func(_ context.Context, j *Job) Outcome {
		if pages[row(j)-1] == "" {
			return Outcome{Err: fault.New(fault.NotFound, "gone")}
		}
		return Outcome{Data: []byte(pages[row(j)-1]), Source: "replay", Recipe: 7, RecipeVersion: j.Attempt}
	})
}

// enter hands over from three processes at once, runs the second batch, and checks what that has newly sent.
func (c *chained) enter(want string, verdicts ...string) {
	c.t.Helper()
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if err := c.HandOver(c.t.Context(), 0); err != nil {
				c.t.Error(err)
			}
		})
	}
	group.Wait()
	c.sent = nil
	results := c.run(c.last, func(ctx context.Context, j *Job) Outcome {
		c.mu.Lock()
		defer c.mu.Unlock()
		id, _ := j.Input.Text("id")
		sum, _ := j.Input.Text("sum")
		c.sent = append(c.sent, id+sum)
		return Outcome{Err: j.Intend(ctx)}
	})
	if slices.Sort(c.sent); strings.Join(c.sent, " ") != want {
		c.t.Errorf("sent %q, want %q", c.sent, want)
	}
	c.expect(results, verdicts...)
}

const ok, notHandedOn = "succeeded", "failed not_handed_on"

func TestAFailedRowIsReportedAndHandedOnOnceItIsRetried(t *testing.T) {
	c := setup(t).chain(byID, 3)
	c.enter("")
	c.read(`[{"id":"a"},{"id":"b"}]`, "", "")
	if s := c.status(c.last); !s.FinishedAt.IsZero() || s.Handover != jobs.HandoverPending || c.status(c.first).Next != c.last {
		t.Errorf("before the hand-over: %+v", s)
	}
	c.enter("a b", ok, ok, notHandedOn, notHandedOn)
	c.changed(2)(c.RetryChain(t.Context(), c.last, Selection{}))
	if !c.status(c.last).FinishedAt.IsZero() {
		t.Error("the last batch is finished while the first runs again")
	}
	c.read("", `[]`, `[{"id":"c"},{"id":"d"},{"id":"e"}]`)
	c.enter("c d e", ok, ok, ok, ok, ok)
	c.enter("", ok, ok, ok, ok, ok)
}

func TestAHandOverThatDiesLeavesNothing(t *testing.T) {
	c := setup(t).chain(byID, 2)
	c.read(`[{"id":"a"}]`, `[{"id":"b"}]`)
	_, err := c.db.Exec(t.Context(), `ALTER TABLE rote.row_marks ADD CONSTRAINT dies CHECK (false)`) // its last write
	if c.must(err); c.HandOver(t.Context(), 0) == nil || c.status(c.last).Total != 0 {
		t.Fatalf("got %+v", c.status(c.last))
	}
	_, err = c.db.Exec(t.Context(), `ALTER TABLE rote.row_marks DROP CONSTRAINT dies`)
	c.must(err)
	if reason := c.status(c.last).PauseReason; !strings.Contains(reason, "could not be handed on") {
		t.Errorf("the batch says %q", reason)
	}
	_, err = c.ResumeChain(t.Context(), c.last)
	c.must(err)
	c.enter("a b", ok, ok)
}

func TestAnIncompleteCorrectionIsNotEnteredASecondTime(t *testing.T) {
	c := setup(t).chain(byID, 1)
	c.read(`[{"id":"a","sum":1}]`)
	c.enter("a1", ok)
	c.must(c.MarkSuspect(t.Context(), c.first*1_000_000_000+1))
	c.changed(1)(c.RetryChain(t.Context(), c.last, Selection{Suspect: true}))
	c.run(c.first, func(context.Context, *Job) Outcome {
		return Outcome{Data: []byte(`[{"id":"a","sum":100}]`), Incomplete: "cut short"}
	})
	c.enter("", ok, notHandedOn, notHandedOn)
}

func TestWhatAFormDidNotReadIsNotHandedOnAsBlank(t *testing.T) {
	c := setup(t).chain("name: book\nurl: https://a.example/{{n}}\nsteps: [{act: Save}, {read: Number, as: id}]\n"+
		"then: {name: enter, url: 'https://erp.example/', steps: [{act: 'Enter {{id}}'}]}", 4)
	c.run(c.first, func(_ context.Context, j *Job) Outcome {
		return []Outcome{
			{Data: []byte(`{"id":"a"}`)}, {Source: "duplicate"}, {Source: "skipped", Incomplete: "not needed"},
			{Data: []byte(`{}`), Incomplete: "the rest was skipped after a commit"},
		}[row(j)-1]
	})
	c.enter("a", ok, notHandedOn, notHandedOn)
}

func TestAScheduleSendsAgainOnlyTheRowsThatItWasGiven(t *testing.T) {
	f := setup(t)
	reads := strings.Replace(reading, "{n: ", "{other: ", 1)
	looks := func(step string) string {
		return strings.Replace(acting, "{act: Save}", step, 1) + "repeatable: true\n"
	}
	for name, c := range map[string]struct {
		first, value string
		resent       int
	}{
		"column":  {reads, "n", 1},
		"page":    {reads, "page_url", 0},
		"filter":  {reads + "filter: other == 'delivered'\n", "n", 0},
		"check":   {reads + "check: other == 'delivered'\n", "n", 0},
		"steps":   {looks("{click: Track}"), "n", 1},
		"skip":    {looks("{if: On its way, skip: not yet}"), "n", 0},
		"failure": {looks("{if: Delivered, click: Details, else: [{fail: not yet}]}"), "n", 0},
	} {
		last := f.enqueue(c.first+"then: {name: "+name+"-task, url: 'https://erp.example/', steps: [{act: 'Enter {{"+c.value+"}}'}]}",
			1, jobs.Options{Recurring: true})
		if n := f.count(`SELECT count(*) FROM rote.batches WHERE id = $1 AND resend`, last); n != c.resent {
			t.Errorf("%s: %d batches send again", name, n)
		}
	}
}

func TestResultsThatMayBeTakenBackAreNotEntered(t *testing.T) {
	c := setup(t).chain(byID, 1)
	c.read(`[{"id":"a"},{"id":"wrong"}]`)
	span := c.span(false)
	c.enter("") // the span has yet to be applied
	c.apply(span, SpanCounts{Flagged: 1})
	c.enter("", notHandedOn)
	c.changed(1)(c.RetryChain(t.Context(), c.last, Selection{Suspect: true}))
	c.read(`[{"id":"a"},{"id":"still wrong"}]`)
	c.must(c.HandOver(t.Context(), 0))
	c.must(c.MarkSuspect(t.Context(), c.first*1_000_000_000+1)) // after its rows were queued
	c.enter("", notHandedOn)
	c.changed(1)(c.RetryChain(t.Context(), c.last, Selection{Suspect: true}))
	c.read(`[{"id":"a"},{"id":"b","sum":1}]`)
	c.enter("a b1", ok, ok)

	c.must(c.MarkSuspect(t.Context(), c.first*1_000_000_000+1)) // after they were sent
	c.changed(1)(c.RetryChain(t.Context(), c.last, Selection{Suspect: true}))
	c.read(`[{"id":"a"},{"id":"b","sum":2}]`)
	c.enter("", ok, ok, notHandedOn)
}

func TestNothingIsHandedOnBeforeTheClosingAudit(t *testing.T) {
	c := setup(t).chain(byID, closingReplays)
	audited := false
	c.run(c.first, func(ctx context.Context, j *Job) Outcome {
		if j.Closes {
			audited = c.HandOver(ctx, 0) == nil && c.status(c.last).Total == 0
		}
		return Outcome{Data: fmt.Appendf(nil, `[{"id":"%d"}]`, row(j)), Source: "replay", Recipe: 7, RecipeVersion: 1}
	})
	if c.must(c.HandOver(t.Context(), 0)); !audited || c.status(c.last).Queued != closingReplays {
		t.Errorf("audited first: %v; then %+v", audited, c.status(c.last))
	}
}

func TestARecordThatALaterRunReadsAgainIsNotEnteredAgain(t *testing.T) {
	const duplicate = "failed duplicate"
	for name, c := range map[string]struct {
		task, first, second string
		verdicts            []string
	}{
		"by its values": {byID, "a1 b1", "b2 c1", []string{ok, ok, ok}},
		"by its key":    {byID + "  key: id\n", "a1 b1", "c1", []string{ok, duplicate, ok}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			today := f.chain(c.task, 1, jobs.Options{Recurring: true})
			today.read(`[{"id":"a","sum":1},{"id":"b","sum":1}]`)
			today.enter(c.first, ok, ok)
			next := f.chain(c.task, 1, jobs.Options{Recurring: true})
			next.read(`[{"id":"a","sum":1},{"id":"b","sum":2},{"id":"c","sum":1}]`)
			next.enter(c.second, c.verdicts...)

			// Without a key, nothing says whether this is the same record, grown older.
			later, want := f.chain(c.task, 1), duplicate
			if later.read(`[{"id":"a","sum":1,"age":2}]`); name == "by its key" {
				want = ok
			}
			later.enter("", want)
		})
	}
}

func TestNoGroupIsMadeWhileAPageIsMissing(t *testing.T) {
	c := setup(t).chain(thenEnter+"  group_by: id\n  steps: [{for_each: rows, steps: [{act: 'Add {{item.sum}}'}]}]", 2)
	c.read(`[{"id":"a","sum":1},{"id":"b","sum":2}]`, "")
	c.enter("", notHandedOn)
	c.changed(1)(c.RetryChain(t.Context(), c.first, Selection{}))
	c.read("", `[{"id":"b","sum":3}]`)
	c.enter("a1 b2", ok, ok)
	if n := c.count(`SELECT sum(json_array_length(input->'rows')) FROM rote.jobs WHERE batch_id = $1`, c.last); n != 3 {
		t.Errorf("the groups have %d rows", n)
	}
}

func TestCommandsApplyToTheWholeChain(t *testing.T) {
	c, ctx := setup(t).chain(byID, 2, jobs.Options{MaxHandedOn: 2}), t.Context()
	if again := c.enqueue(byID, 2, jobs.Options{MaxHandedOn: 2}); again != c.last {
		t.Errorf("the same request made batch %d", again)
	}
	if c.must(c.PauseChain(ctx, c.last, "lunch")); c.status(c.first).PauseReason != "lunch" {
		t.Error("the first batch is not paused")
	}
	if _, err := c.ResumeChain(ctx, c.first); err != nil || c.status(c.last).PauseReason+c.status(c.first).PauseReason != "" {
		t.Errorf("still paused: %v", err)
	}
	c.read(`[{"id":"a"},{"id":"b"},{"id":"c"}]`, "")
	if p, err := c.Prunable(ctx, 0); err != nil || p.Batches != 0 {
		t.Errorf("results that were not handed on can be pruned: %v", err)
	}
	c.changed(0)(c.CancelChain(ctx, c.first))
	c.changed(1)(c.RetryChain(ctx, c.first, Selection{}))
	c.read("", `[]`)
	if c.enter(""); c.status(c.last).FinishedAt.IsZero() {
		t.Error("a canceled chain does not finish")
	}
	c.changed(1)(c.RetryChain(ctx, c.first, Selection{Canceled: true}))
	c.enter("a b", ok, ok)
	if p, err := c.Prune(ctx, 0); err != nil || p.Batches != 2 {
		t.Errorf("pruned %+v: %v", p, err)
	}
}

func TestSkippedRowsAreCountedApart(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(acting, 3)
	f.run(batch, func(_ context.Context, j *Job) Outcome {
		return []Outcome{{}, {Source: "skipped", Incomplete: "why not"}}[row(j)%2]
	})
	inView := f.count(`SELECT count(*) FROM rote.results WHERE status = 'skipped'`)
	if s := f.status(batch); s.Succeeded != 1 || s.Skipped != 2 || s.Queued != 0 || s.Finished() != 3 || inView != 2 {
		t.Errorf("the view has %d, and the status is %+v", inView, s)
	}
}
