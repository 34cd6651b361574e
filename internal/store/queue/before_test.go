package queue

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func TestATallyTellsRowsThatWereHeldBackOrWhoseKeysClash(t *testing.T) {
	const keyed = form + "key: name\n"
	o := newOffice(t)
	o.send("add.yaml", keyed, jobs.Options{}, "Alder", "Birch")
	held, err := o.sendTicket("add.yaml", keyed, jobs.Options{}, "Cedar", "Damson", "Elm")
	o.must(err)
	for _, row := range []int64{1, 2} {
		o.count(`WITH held AS (UPDATE rote.jobs SET state = 'waiting' WHERE id = $1 RETURNING batch_id, id)
			INSERT INTO rote.approvals (batch_id, job_id, shown, request) SELECT *, '', '{}' FROM held RETURNING 1`,
			held.Batch*1_000_000_000+row)
	}
	_, err = o.Reject(t.Context(), Target(held.Batch*1_000_000_000+1))
	o.must(err)
	parsed, err := task.Parse("add.yaml", []byte(keyed))
	o.must(err)
	got, err := sent.Before(t.Context(), o.db, parsed, func(yield func(task.Row, error) bool) {
		for _, name := range []string{`"Alder"`, `"Birch","town":"Ely"`, `"Cedar"`, `"Damson"`, `"Elm"`, `"Fir"`, `"FIR"`} {
			yield(task.Row(`{"name":`+name+`}`), nil)
		}
	}, sent.Spellings{})
	o.must(err)
	if got.Rows != 7 || got.Sent != 1 || got.Clashing != 2 || got.Unapproved != 2 || got.Pending != 1 {
		t.Errorf("the tally is %+v", got)
	}
}

func TestLiftingAPauseLeavesJobsThatWerePausedOneByOne(t *testing.T) {
	o := newOffice(t)
	r, err := o.sendTicket("add.yaml", form, jobs.Options{}, "Alder", "Birch")
	o.must(err)
	_, err = o.PauseJob(t.Context(), r.Batch*1_000_000_000+1)
	o.must(err)
	o.must(o.PauseBatch(t.Context(), r.Batch, "the login failed"))
	for _, reason := range []string{"another reason", "the login failed"} {
		if lifted, err := o.LiftPause(t.Context(), r.Batch, reason); err != nil || lifted != (reason == "the login failed") {
			t.Errorf("%s: lifted is %t, %v", reason, lifted, err)
		}
	}
	if n := o.count(`SELECT count(*) FROM rote.jobs WHERE state = 'paused'`); n != 1 {
		t.Errorf("%d jobs are paused", n)
	}
}

func TestOneEarlierJobAnswersForOneRow(t *testing.T) {
	const june, july = `{"name":"Ada","month":"June"}`, `{"name":"Ada","month":"July"}`
	o := newOffice(t)
	o.send("add.yaml", form, jobs.Options{}, june)
	parsed, err := task.Parse("add.yaml", []byte(form))
	o.must(err)
	tally, err := sent.Before(t.Context(), o.db, parsed, func(yield func(task.Row, error) bool) {
		_ = yield(task.Row(july), nil) && yield(task.Row(june), nil)
	}, sent.Spellings{})
	if o.must(err); tally.Sent != 1 {
		t.Errorf("the tally is %+v", tally)
	}
	for range 2 {
		o.send("add.yaml", form, jobs.Options{SkipSent: true}, july, june)
		o.wantGot(map[string]int{"Ada": 2})
	}
}

func TestARowIsKnownAfterAColumnIsMatchedWithANewVariable(t *testing.T) {
	o := newOffice(t)
	o.send("add.yaml", form, jobs.Options{}, `{"name":"Ada","Phone number":"12"}`)
	o.send("add.yaml", strings.Replace(form, "{{name}}", "{{name}} {{phone}}", 1),
		jobs.Options{SkipSent: true, Aliases: []string{"phone"}}, `{"name":"Ada","Phone number":"12","phone":"12"}`)
	o.wantGot(map[string]int{"Ada": 1})
}
