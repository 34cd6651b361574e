package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func ok[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newApp(t *testing.T) *App {
	t.Helper()
	t.Parallel()
	db, _ := testenv.Database(t)
	rdb, _ := testenv.Redis(t)
	return New(db, rdb, settings.Settings{}, zerolog.Nop())
}

const (
	reading = "name: trees\nurl: https://trees.example/{{n}}\n" +
		"schema: {type: object, properties: {name: {type: string}, note: {type: [string, 'null']}}}\n"
	acting = "name: forms\nurl: https://erp.example/new\nsteps: [{click: Save}]\n"
)

func parsed(t *testing.T, text string) *task.Task {
	t.Helper()
	return ok(task.Parse("task", []byte(text)))(t)
}

func numbered(n int) RowSeq {
	var rows []map[string]string
	for i := range n {
		rows = append(rows, map[string]string{"n": strconv.Itoa(i + 1)})
	}
	return jobs.Rows(rows...)
}

// worked returns a finished batch of ten jobs that loaded no page. Rows 3 and 6 failed, and even rows have a note.
func worked(t *testing.T, a *App, suffix string) int64 {
	t.Helper()
	batch := ok(a.Submit(t.Context(), parsed(t, reading), numbered(10), jobs.Options{}))(t).Batch
	err := a.Queue.WorkBatch(t.Context(), batch, func(_ context.Context, j *queue.Job) queue.Outcome {
		n, _ := strconv.Atoi(strings.TrimPrefix(j.URL, "https://trees.example/"))
		data := fmt.Sprintf(`{"name":"Tree %d","note":%s}`, n, []string{`"even"`, "null"}[n%2])
		switch n {
		case 3, 6:
			return queue.Outcome{Err: fault.New(fault.NotFound, "no tree %d", n)}
		case 10:
			data = strings.Replace(data, "Tree 10", "Tree 10"+suffix, 1)
		}
		return queue.Outcome{Data: json.RawMessage(data), Source: "replay"}
	}, queue.Options{})
	return ok(batch, err)(t)
}

func wantRefusal(t *testing.T, what string, err error, want Reason) {
	t.Helper()
	if refused, is := errors.AsType[*RefusedError](err); !is || refused.Reason != want {
		t.Errorf("%s: %v, want a refusal of reason %d", what, err, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func TestARefusalSaysWhoseDoingItIs(t *testing.T) {
	a, ctx := newApp(t), t.Context()
	upload := `{"url": "https://erp.example", "steps": [{"upload": {"label": "Scan"}, "value": "a.pdf"}]}`
	wantRefusal(t, "no task", errOf(ParseTask(nil)), Malformed)
	wantRefusal(t, "a task with a mistake", errOf(ParseTask([]byte(`{"urll": 1}`))), BadTask)
	ok(ParseTask([]byte(upload)))(t)
	wantRefusal(t, "an upload from afar", errOf(ParseRemoteTask([]byte(upload))), BadTask)
	both := errOf(Rows(parsed(t, reading), input.Source{}, []json.RawMessage{[]byte("{}")}, []string{"https://a.example"}))
	wantRefusal(t, "rows and urls", both, Malformed)
	wantRefusal(t, "a trial that acts", errOf(a.Try(ctx, parsed(t, acting), "", "")), BadTask)
	wantRefusal(t, "no wish", errOf(a.Propose(ctx, "https://a.example", " ", "")), Malformed)
	wantRefusal(t, "no age", errOf(a.Prune(ctx, "", false)), Malformed)
	wantRefusal(t, "a bad age", errOf(a.Prune(ctx, "soon", false)), BadInput)
	wantRefusal(t, "no recipe", errOf(a.ImportRecipe(ctx, RecipeFile{})), BadInput)
	wantRefusal(t, "nothing learned", a.SpellOut(ctx, parsed(t, acting)), Conflict)
	never := errOf(a.AddSchedule(ctx, "trees", parsed(t, reading), numbered(1), schedule.Spec{Cron: "never"}, false))
	wantRefusal(t, "a bad cron line", never, BadInput)

	batch := ok(a.Submit(ctx, parsed(t, reading), numbered(1), jobs.Options{}))(t).Batch
	wantRefusal(t, "correcting a queued job", errOf(a.Correct(ctx, batch*pg.BatchSpan+1, []byte("{}"), false)), Conflict)
	wantRefusal(t, "the changes of an open batch", errOf(a.Watched(ctx, batch, nil)), Conflict)
}

func TestATrialGoesFirstAndStartsNothingElse(t *testing.T) {
	a := newApp(t)
	tried := ok(a.Try(t.Context(), parsed(t, reading+"watch: {}"), "https://trees.example/oak", "key"))(t)
	stored := ok(a.Task(t.Context(), tried.Batch))(t)
	job := ok(a.Story(t.Context(), tried.Batch*pg.BatchSpan+1))(t)
	if stored.Watch != nil || tried.Jobs != 1 || job.URL != "https://trees.example/oak" {
		t.Errorf("%+v reads %s, and watches %v", tried, job.URL, stored.Watch)
	}
	again := ok(a.Try(t.Context(), parsed(t, reading+"watch: {}"), "https://trees.example/oak", "key"))(t)
	if !again.Repeated || again.Batch != tried.Batch {
		t.Errorf("the same key gives %+v", again)
	}
}

func TestSteeringShowsInTheConcerns(t *testing.T) {
	a, ctx := newApp(t), t.Context()
	batch := queue.Target(ok(a.Submit(ctx, parsed(t, reading), numbered(3), jobs.Options{Queue: "slow"}))(t).Batch)
	want := func(changed, n int64, concerns string) {
		t.Helper()
		var got string
		for _, c := range ok(a.Concerns(ctx))(t) {
			got += fmt.Sprint(c.Kind, " ", c.Count, " ", c.Detail)
		}
		if changed != n || got != concerns {
			t.Errorf("changed %d, with the concerns %q; want %d and %q", changed, got, n, concerns)
		}
	}
	want(ok(a.Pause(ctx, batch, "lunch"))(t), 1, "paused 3 lunch")
	want(ok(a.Resume(ctx, batch))(t), 1, "no_worker 3 slow")
	want(ok(a.Resume(ctx, batch))(t), 0, "no_worker 3 slow")
	want(ok(a.Queue.Cancel(ctx, batch))(t), 3, "")
	want(ok(a.Retry(ctx, batch, queue.Selection{}))(t), 0, "")
	want(ok(a.Retry(ctx, batch, queue.Selection{Canceled: true}))(t), 3, "no_worker 3 slow")
	o := ok(a.Overview(ctx, ""))(t)
	// Redis counts as down if it takes a second to answer, as it may on a busy machine.
	for deadline := time.Now().Add(time.Minute); o.RedisDown && time.Now().Before(deadline); {
		o = ok(a.Overview(ctx, ""))(t)
	}
	if o.Backlog != 3 || o.RedisDown || ok(a.HasWorker(ctx, "slow", 0))(t) {
		t.Errorf("the backlog is %d, Redis is down: %v, or the queue has a worker", o.Backlog, o.RedisDown)
	}
}

func TestAFinishedBatchCanBeLookedAt(t *testing.T) {
	a, ctx := newApp(t), t.Context()
	batch := worked(t, a, "")

	b := ok(a.Batch(ctx, batch))(t)
	if len(b.Failures) != 1 || b.Failures[0].Count != 2 || b.Failures[0].Remedy == "" || b.Succeeded != 8 || b.Rate != 0 {
		t.Errorf("%+v", b)
	}
	if got := fmt.Sprint(ok(a.Fill(ctx, batch))(t)); got != "{8 false [{name 8} {note 4}]}" {
		t.Errorf("the fields are filled as %s", got)
	}
	s := ok(a.Story(ctx, batch*pg.BatchSpan+3))(t)
	if s.Row() != 3 || s.Remedy != b.Failures[0].Remedy || len(s.Attempts) != 1 || s.Attempts[0].Message != "no tree 3" {
		t.Errorf("%+v", s)
	}
	if _, err := a.Story(ctx, batch*pg.BatchSpan+11); !errors.Is(err, jobs.ErrNotFound) {
		t.Errorf("a job past the last: %v", err)
	}
	if got := ok(a.Overview(ctx, "1h"))(t).Activity.Counts; got != (views.Counts{Succeeded: 8, Failed: 2, Replayed: 8}) {
		t.Errorf("the activity is %+v", got)
	}
	if got := ok(a.Queues(ctx))(t); len(got) != 1 || got[0].Total != 10 || got[0].Failed != 2 {
		t.Errorf("the totals are %+v", got)
	}

	for filter, want := range map[views.Filter]string{
		{}:                                  "[1 2 3 4][5 6 7 8][9 10]",
		{Status: "failed"}:                  "[3 6]",
		{Code: "not_found", Text: "TREE 6"}: "[6]",
		{Source: "replay", Text: "even"}:    "[2 4 8 10]",
		{Status: "suspect"}:                 "[]",
	} {
		var got string
		for c := (views.Cursor{Limit: 4}); got == "" || c.From > 0; {
			page := ok(a.Jobs(ctx, batch, filter, c))(t)
			var rows []int64
			for _, j := range page.Items {
				rows = append(rows, j.Row())
			}
			got += fmt.Sprint(rows)
			c.From, _ = strconv.ParseInt(page.Next, 10, 64)
		}
		if got != want {
			t.Errorf("%+v gives the rows %s, want %s", filter, got, want)
		}
	}
}

func TestTwoBatchesCanBeCompared(t *testing.T) {
	a := newApp(t)
	var changes []series.Change
	summary := ok(a.Diff(t.Context(), worked(t, a, ""), worked(t, a, " (felled)"), nil, func(some []series.Change) error {
		changes = append(changes, some...)
		return nil
	}))(t)
	if summary.Total() != 1 || len(changes) != 1 || !strings.Contains(changes[0].String(), "Tree 10 (felled)") {
		t.Errorf("%v: %v", summary, changes)
	}
}

func TestAScheduleThatNobodyFiresIsAConcern(t *testing.T) {
	a, ctx := newApp(t), t.Context()
	for _, name := range []string{"late", "punctual"} {
		ok(a.AddSchedule(ctx, name, parsed(t, reading), numbered(2), schedule.Spec{Cron: "@yearly"}, false))(t)
	}
	ok(a.DB.Exec(ctx, `UPDATE rote.schedules SET next_at = now() - interval '1 hour' WHERE name = 'late'`))(t)
	if got := ok(a.Concerns(ctx))(t); len(got) != 1 || got[0].Schedule != "late" || !strings.Contains(got[0].Detail, "overdue") {
		t.Errorf("%+v", got)
	}
	batch, _, err := a.Schedules.RunNow(ctx, "punctual")
	runs := ok(a.History(ctx, "punctual"))(t).Runs
	if err != nil || len(runs) != 1 || runs[0].Batch != batch || runs[0].Total != 2 || runs[0].Finished {
		t.Errorf("%+v, %v", runs, err)
	}
	wantRefusal(t, "the last run, while the first is open", errOf(a.LastRun(ctx, "punctual")), Conflict)
	ok(a.Queue.Cancel(ctx, queue.Target(batch)))(t)
	if last := ok(a.LastRun(ctx, "punctual"))(t); last != batch {
		t.Errorf("the last run is batch %d, want %d", last, batch)
	}
}

func TestVersionsOfARecipeAreComparedByTheirLocators(t *testing.T) {
	before := []extractor.Layout{{Field: "name", Locators: []string{"h1", ".title"}}, {Field: "price", Locators: []string{"b"}}}
	after := []extractor.Layout{{Field: "name", Locators: []string{"h1", "#name"}, Trusted: true}, before[1]}
	want := "[{added  name #name} {removed  name .title} {trusted  name h1}]"
	if got := fmt.Sprint(compare(before, after)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
