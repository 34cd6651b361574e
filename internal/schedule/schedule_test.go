package schedule

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func TestFiring(t *testing.T) {
	ctx := t.Context()
	db, _ := testenv.Database(t)
	s := New(db)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	parsed, err := task.Parse("t.yaml", []byte("url: https://a.example/{{id}}?on={{today:%Y}}\nschema: {type: string}"))
	check(err)
	rows := jobs.Rows(map[string]int{"id": 1}, map[string]int{"id": 2})
	_, err = s.Add(ctx, "hourly", parsed, rows, Spec{Every: "1h"}, false)
	check(err)
	if _, err := s.Add(ctx, "hourly", parsed, rows, Spec{Every: "1h"}, false); !errors.Is(err, schedules.ErrExists) {
		t.Errorf("adding it again: %v", err)
	}
	// fire lets eight workers race, with the schedule due since the given time ago.
	fire := func(ago string) (fired []schedules.Tick) {
		_, err := db.Exec(ctx, `UPDATE rote.schedules SET next_at = now() - $1::interval`, ago)
		check(err)
		var mu sync.Mutex
		var workers sync.WaitGroup
		for range 8 {
			workers.Go(func() {
				if err := s.FireDue(ctx, func(_ string, tick schedules.Tick) { mu.Lock(); fired = append(fired, tick); mu.Unlock() }); err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
		return fired
	}

	first := fire("330 minutes")
	if len(first) != 1 || first[0].Batch == 0 || !strings.Contains(first[0].Note, "5 missed") {
		t.Fatalf("after an outage: %+v", first)
	}
	var urls string
	check(db.QueryRow(ctx, `SELECT string_agg(url, ' ' ORDER BY id) FROM rote.jobs`).Scan(&urls))
	if year := first[0].At.UTC().Format("2006"); urls != "https://a.example/1?on="+year+" https://a.example/2?on="+year {
		t.Errorf("jobs: %s", urls)
	}
	if got := fire("1 second"); len(got) != 1 || got[0].Batch != 0 || !strings.Contains(got[0].Note, "skipped") {
		t.Errorf("while a run is unfinished: %+v", got)
	}
	_, err = s.Add(ctx, "hourly", parsed, rows, Spec{Every: "1h", Overlap: true}, true)
	check(err)
	if got := fire("1 second"); len(got) != 1 || got[0].Batch == 0 {
		t.Errorf("with overlap: %+v", got)
	}
	check(s.Pause(ctx, "hourly"))
	if got := fire("90 minutes"); got != nil {
		t.Errorf("while paused: %+v", got)
	}
	check(s.Resume(ctx, "hourly"))
	check(s.FireDue(ctx, func(_ string, tick schedules.Tick) { t.Errorf("a tick of the pause was made up: %+v", tick) }))
	_, err = db.Exec(ctx, `UPDATE rote.batches SET finished_at = now()`)
	check(err)
	batch, _, err := s.RunNow(ctx, "hourly")
	check(err)
	if second, repeated, err := s.RunNow(ctx, "hourly"); second != batch || !repeated || err != nil {
		t.Errorf("a second run while batch %d waits: %d, %v, %v", batch, second, repeated, err)
	}
	if all, err := s.List(ctx); err != nil || all[0].LastBatch != batch || all[0].Rows != 2 || all[0].Paused {
		t.Errorf("list: %+v, %v", all, err)
	}
}

func TestEachTickOfAFormIsNewWork(t *testing.T) {
	ctx := t.Context()
	db, _ := testenv.Database(t)
	s, q := New(db), queue.New(db)
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	parsed, err := task.Parse("t.yaml", []byte("url: https://a.example/\nsteps: [{click: 'Clock in {{id}}'}]"))
	check(nil, err)
	check(s.Add(ctx, "clock", parsed, jobs.Rows(map[string]int{"id": 1}), Spec{Every: "1h", Overlap: true}, false))
	var batches []int64
	for _, ago := range []string{"2 minutes", "1 minute"} {
		check(db.Exec(ctx, `UPDATE rote.schedules SET next_at = now() - $1::interval`, ago))
		check(nil, s.FireDue(ctx, func(_ string, tick schedules.Tick) { batches = append(batches, tick.Batch) }))
	}
	sent := 0
	for _, batch := range batches {
		check(nil, q.WorkBatch(ctx, batch, func(ctx context.Context, j *queue.Job) queue.Outcome {
			sent++
			return queue.Outcome{Err: j.Intend(ctx)}
		}, queue.Options{}))
	}
	if sent != 2 {
		t.Errorf("two ticks made the batches %v, which sent %d forms", batches, sent)
	}
}

func TestEachTaskOfEachScheduledChainHasItsOwnBaseline(t *testing.T) {
	ctx := t.Context()
	db, _ := testenv.Database(t)
	s, q := New(db), queue.New(db)
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const page = "url: 'https://a.example/', rate: unlimited, render: never, schema: {type: string}, watch: {}"
	parsed, err := task.Parse("t.yaml", []byte("{name: first, "+page+", then: {name: last, "+page+"}}"))
	check(nil, err)
	add := func(name string) {
		check(s.Add(ctx, name, parsed, jobs.Rows(map[string]int{"id": 1}), Spec{Every: "1h"}, false))
	}
	run := func(name, want string) {
		t.Helper()
		last, _, err := s.RunNow(ctx, name)
		check(nil, err)
		chain, err := q.Chain(ctx, last)
		check(nil, err)
		for i, batch := range chain {
			check(nil, q.HandOver(ctx, 0))
			check(nil, q.WorkBatch(ctx, batch, func(context.Context, *queue.Job) queue.Outcome {
				return queue.Outcome{Data: fmt.Appendf(nil, `"%s %d"`, name, i)}
			}, queue.Options{}))
			check(nil, events.Due(ctx, db, batch))
			if got, err := reports.Summary(ctx, db, batch); err != nil || got.String() != want {
				t.Errorf("batch %d of %s: %v, %v; want %s", batch, name, got, err, want)
			}
		}
	}
	const baseline = "the baseline for later runs"
	add("north")
	add("south")
	run("north", baseline)
	run("south", baseline)
	run("north", "no changes")
	check(nil, s.Remove(ctx, "north"))
	add("north")
	run("north", baseline)
	run("south", "no changes")
}
