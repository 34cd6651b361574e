package queue

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const form = "url: https://erp.example/new\nrate: unlimited\nsteps: [{act: 'Save {{name}}'}]\n"

// An office keeps the names that were sent to it. It turns down those in closed, and does not answer "Mute".
type office struct {
	*fixture

	mu     sync.Mutex
	got    map[string]int
	closed string
}

func newOffice(t *testing.T) *office {
	t.Helper()
	return &office{fixture: setup(t), got: map[string]int{}}
}

func (o *office) handle(ctx context.Context, j *Job) Outcome {
	name, _ := j.Input.Text("name")
	if err := j.Intend(ctx); err != nil {
		return Outcome{Err: err}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if name == o.closed {
		j.Retract()
		return Outcome{Err: fault.New(fault.Rejected, "closed")}
	}
	o.got[name]++
	return Outcome{Data: []byte(`{}`), InDoubt: name == "Mute"}
}

// sendTicket enqueues rows that are JSON, or else names.
func (o *office) sendTicket(file, source string, options jobs.Options, rows ...string) (jobs.Receipt, error) {
	t, err := task.Parse(file, []byte(source))
	if err != nil {
		return jobs.Receipt{}, err
	}
	return o.Enqueue(o.t.Context(), t, t.Group(func(yield func(task.Row, error) bool) {
		for _, row := range rows {
			if row[0] != '{' {
				row = fmt.Sprintf(`{"name":%q}`, row)
			}
			if !yield(task.Row(row), nil) {
				return
			}
		}
	}), options)
}

func (o *office) send(file, source string, options jobs.Options, rows ...string) (batch int64, results []jobs.Result) {
	o.t.Helper()
	receipt, err := o.sendTicket(file, source, options, rows...)
	o.must(err)
	return receipt.Batch, o.run(receipt.Batch, o.handle)
}

func (o *office) wantGot(want map[string]int) {
	o.t.Helper()
	if !maps.Equal(o.got, want) {
		o.t.Errorf("the site got %v, want %v", o.got, want)
	}
}

func TestRowsThatWereSentAreRefusedPassedOverOrSentAgain(t *testing.T) {
	o := newOffice(t)
	o.closed = "Birch"
	first, _ := o.send("add.yaml", form, jobs.Options{}, "Alder", "Alder", "Birch", "Mute")
	o.closed = ""
	rows := []string{"Cedar", "Mute", "Birch", "Alder", "Alder", "Alder"}
	_, err := o.sendTicket("add.yaml", form, jobs.Options{}, rows...)
	if refusal, ok := errors.AsType[*jobs.SentError](err); !ok || *refusal != (jobs.SentError{Rows: 6, Sent: 3, SentBy: first}) {
		t.Fatalf("the second file: %v", err)
	}
	if n := o.count(`SELECT count(*) FROM rote.batches`); n != 1 {
		t.Errorf("a refusal left %d batches", n)
	}
	_, results := o.send("add.yaml", form, jobs.Options{SkipSent: true}, rows...)
	o.expect(results, "succeeded", "failed duplicate", "succeeded", "succeeded", "succeeded", "succeeded")
	o.wantGot(map[string]int{"Alder": 3, "Birch": 1, "Cedar": 1, "Mute": 1})

	// The row that the first batch failed to send has been sent since.
	for _, batch := range []int64{first, results[0].Batch} {
		_, err = o.Retry(t.Context(), Target(batch), Selection{})
		o.must(err)
		o.run(batch, o.handle)
	}
	o.send("add.yaml", form, jobs.Options{Resend: true}, "Cedar")
	o.wantGot(map[string]int{"Alder": 3, "Birch": 1, "Cedar": 2, "Mute": 1})

	_, err = o.Resolve(t.Context(), Target(first), false)
	o.must(err)
	_, err = o.Prune(t.Context(), 0)
	o.must(err)
	if _, err = o.sendTicket("add.yaml", form, jobs.Options{}, rows...); !strings.Contains(fmt.Sprint(err), "already sent 5 of the 6 rows") {
		t.Errorf("after a prune: %v", err)
	}
}

func TestWhatCountsAsTheSameRow(t *testing.T) {
	o := newOffice(t)
	const dated = "url: https://erp.example/new\nsteps: [{act: 'Pay {{name}} {{fee}} on {{today}}'}]\n"
	const grouped = "url: https://erp.example/new\ngroup_by: name\nsteps: [{for_each: rows, steps: [{act: 'Add {{item.sku}}'}]}]\n"
	const row = `{"name":"Alder","fee":"12.50","note":"a","today":"1"}`
	o.send("pay.yaml", dated, jobs.Options{}, row, `{"name":"Birch","fee":"1,000","today":"1"}`)
	o.send("book.yaml", grouped, jobs.Options{}, `{"name":"A","sku":1}`, `{"name":"A","sku":2}`)
	o.send("a.yaml", form+"name: january", jobs.Options{}, "Alder")
	o.send("b.yaml", form+"name: erp.example", jobs.Options{}, "Birch")
	for _, c := range []struct {
		about, file, task, rows string
		same                    bool
	}{
		{"saved another way", "pay.yaml", dated, `{"Note":"a","FEE":12.5,"Name":" Alder ","empty":"","today":"1"}`, true},
		{"on another day", "pay.yaml", dated, strings.Replace(row, `"1"`, `"2"`, 1), true},
		{"with another note", "pay.yaml", dated, strings.Replace(row, `"a"`, `"done"`, 1), true},
		{"after a change to the task", "pay.yaml", strings.Replace(dated, "Pay", "Pay {{note}}", 1), row, true},
		{"from a renamed file", "pay-final.yaml", strings.Replace(dated, "'}", "', expect: Paid}", 1), row, true},
		{"in a group of another order", "book.yaml", grouped, `{"name":"A","sku":2}|{"name":"A","sku":1}`, true},
		{"by the same steps of an agent", "b.yaml", form + "name: erp.example", "Birch", true},
		{"with another value", "pay.yaml", dated, strings.Replace(row, "12.50", "125", 1), false},
		{"with a thousand for one", "pay.yaml", dated, `{"name":"Birch","fee":"1","today":"1"}`, false},
		{"to another site", "pay.yaml", strings.Replace(dated, "erp.", "test.", 1), row, false},
		{"by another task", "refund.yaml", strings.Replace(dated, "Pay", "Refund", 1), row, false},
		{"under another chosen name", "a.yaml", form + "name: february", "Alder", false},
		{"by other steps of an agent", "b.yaml", strings.Replace(form, "Save", "Delete", 1) + "name: erp.example", "Birch", false},
		{"in a group of other rows", "book.yaml", grouped, `{"name":"A","sku":1}|{"name":"A","sku":3}`, false},
		{"by a repeatable task", "pay.yaml", dated + "repeatable: true", row, false},
	} {
		_, err := o.sendTicket(c.file, c.task, jobs.Options{}, strings.Split(c.rows, "|")...)
		if _, full := errors.AsType[*jobs.SentError](err); full != c.same || !full && err != nil {
			t.Errorf("the row %s: %v", c.about, err)
		}
	}
}

func TestTheSameRequestCarriesOn(t *testing.T) {
	o := newOffice(t)
	var group errgroup.Group
	for day := range 6 {
		group.Go(func() error {
			_, err := o.sendTicket("add.yaml", strings.Replace(form, "Save", "{{today}}", 1), jobs.Options{Resend: true}, fmt.Sprintf(`{"name":"Alder","today":"%d"}`, day))
			return err
		})
	}
	o.must(group.Wait())
	if n := o.count(`SELECT count(*) FROM rote.batches`); n != 1 {
		t.Errorf("six of the same request made %d batches", n)
	}
	if _, err := o.sendTicket("add.yaml", form, jobs.Options{}, "Alder", "Birch"); !strings.Contains(fmt.Sprint(err), "1 of the 2 rows in batch") {
		t.Errorf("a row that waits in another batch: %v", err)
	}

	first := o.enqueue(reading, 3)
	if o.enqueue(reading, 3, jobs.Options{CarryOn: true}) != first || o.enqueue(reading, 4, jobs.Options{CarryOn: true}) == first {
		t.Error("pages carry on for the same rows, and only for those")
	}
	o.run(first, echo)
	if again := o.enqueue(reading, 3, jobs.Options{CarryOn: true}); again == first || o.enqueue(reading, 3) == again {
		t.Error("pages are read anew after a finished batch, and without CarryOn")
	}
}

func TestBatchesThatRaceSendEachRowOnce(t *testing.T) {
	o := newOffice(t)
	want := map[string]int{}
	var rows []string
	for n := range 30 {
		rows, want[fmt.Sprint("N", n)] = append(rows, fmt.Sprint("N", n)), 1
	}
	var group errgroup.Group
	for n := range 3 {
		receipt, err := o.sendTicket("add.yaml", form, jobs.Options{SkipSent: true}, rows[n:]...)
		o.must(err)
		defer func() {
			if s := o.status(receipt.Batch); s.Succeeded != s.Total {
				t.Errorf("not every row succeeded: %+v", s)
			}
		}()
		group.Go(func() error { return o.WorkBatch(t.Context(), receipt.Batch, o.handle, quick) })
	}
	o.must(group.Wait())
	o.wantGot(want)
}

func TestAKeyOutlastsNamesAndSpellings(t *testing.T) {
	o := newOffice(t)
	const keyed = form + "key: name\n"
	o.send("add.yaml", form, jobs.Options{}, "Oak")
	o.send("add.yaml", keyed, jobs.Options{}, "Alder Tools", "Straße", "ışık", "DE 123", "Ёлка")
	_, results := o.send("add-final.yaml", keyed, jobs.Options{Resend: true}, "Alder Tools", "alder\u00a0 TOOLS ", "STRASSE", "IŞIK", "ｄｅ123", "ёЛКА", "Cedar")
	const full = "failed duplicate"
	o.expect(results, "succeeded", full, full, full, full, full, "succeeded")
	_, results = o.send("add-final.yaml", strings.Replace(keyed, "Save", "Delete", 1), jobs.Options{}, "Alder Tools")
	o.expect(results, full)
	o.send("add.yaml", keyed, jobs.Options{}, "Oak", "Cedar")
	o.wantGot(map[string]int{"Oak": 1, "Alder Tools": 1, "Straße": 1, "ışık": 1, "DE 123": 1, "Ёлка": 1, "Cedar": 1})
}

func TestFormsWaitForAPersonAfterARestore(t *testing.T) {
	o := newOffice(t)
	// This is what loading a dump does to the table.
	_, err := o.db.Exec(t.Context(), `WITH dumped AS (DELETE FROM rote.origin RETURNING id) INSERT INTO rote.origin SELECT id FROM dumped`)
	o.must(err)
	batch, _ := o.send("add.yaml", form, jobs.Options{}, "Alder", "Birch", "Cedar")
	if s := o.status(batch); len(o.got) > 0 || s.Queued != 3 || !strings.Contains(s.PauseReason, "restored") {
		t.Fatalf("the site got %v, and the batch is %+v", o.got, s)
	}
	o.expect(o.run(o.enqueue(reading, 1), echo), "succeeded")

	warnings := make(chan string, 100)
	stop := o.work(o.redis(), Options{Lease: quick.Lease, Log: zerolog.New(lineWriter(warnings)).Level(zerolog.WarnLevel)}, o.handle)
	warning := <-warnings
	for strings.Contains(warning, "trying again") { // A slow answer from a server is warned of too.
		warning = <-warnings
	}
	if !strings.Contains(warning, fmt.Sprintf("batch %d is paused: the database was restored", batch)) {
		t.Errorf("the worker logged %s", warning)
	}
	stop()

	_, err = o.Resume(t.Context(), Target(batch))
	o.must(err)
	o.run(batch, o.handle)
	o.send("add.yaml", form, jobs.Options{}, "Held")
	for _, want := range []bool{true, false} {
		if restored, err := o.ConfirmRestore(t.Context()); restored != want || err != nil {
			t.Errorf("VouchForRestore = %v, %v", restored, err)
		}
	}
	o.send("add.yaml", form, jobs.Options{}, "Oak")
	o.wantGot(map[string]int{"Alder": 1, "Birch": 1, "Cedar": 1, "Oak": 1})
}

type lineWriter chan<- string

func (w lineWriter) Write(asynqQueue []byte) (int, error) {
	w <- string(asynqQueue)
	return len(asynqQueue), nil
}

func TestARowThatIsPassedOverIsAsIncompleteAsItsFirstResult(t *testing.T) {
	f := setup(t)
	const partly = "url: https://erp.example/{{n}}\nkey: n\nsteps: [{act: Save}, {read: Number, as: id}]"
	for range 2 {
		got := f.run(f.enqueue(partly, 1), func(context.Context, *Job) Outcome {
			return Outcome{Data: []byte(`{}`), Incomplete: "the rest was skipped"}
		})[0]
		if got.Incomplete != "the rest was skipped" {
			t.Errorf("got %+v", got)
		}
	}
}
