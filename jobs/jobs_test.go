package jobs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var products = must(task.Parse("products.yaml", []byte(`
name: products
url: https://shop.example/p/{{sku}}
schema: {type: object, properties: {name: {type: string}}}`)))

// lines gives rows as a file's reader does, and then ends with err, if there is one.
func lines(err error, texts ...string) iter.Seq2[task.Row, error] {
	return func(yield func(task.Row, error) bool) {
		for _, text := range texts {
			if !yield(task.ParseRow([]byte(text))) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func TestEnqueueIsAllOrNothing(t *testing.T) {
	t.Parallel()
	db, _ := testenv.Database(t)
	client, good := jobs.New(db), slices.Repeat([]string{`{"sku":"K1"}`}, 5000)
	_, err := client.Enqueue(t.Context(), products, lines(nil, append(good, `{"name":"no sku"}`)...), jobs.Options{})
	if bad, ok := errors.AsType[*jobs.RowError](err); !ok || bad.Row != 5001 || !strings.Contains(err.Error(), "sku") {
		t.Errorf("a bad last row: %v", err)
	}
	if _, err := client.Enqueue(t.Context(), products, lines(io.ErrUnexpectedEOF, good...), jobs.Options{SkipInvalid: true}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that breaks off: %v", err)
	}
	for _, options := range []jobs.Options{{Queue: "a b"}, {Priority: "urgent"}, {IdempotencyKey: "\x00"}} {
		if _, err := client.Enqueue(t.Context(), products, lines(nil, good[0]), options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
	keyed := must(task.Parse("t.yaml", []byte("{name: a, url: 'https://erp.example/', key: vat, steps: [{act: Save}]}")))
	if _, err := client.Enqueue(t.Context(), keyed, lines(nil, `{"vat":" "}`), jobs.Options{}); err == nil {
		t.Error("a row with no key was accepted")
	}
	var left int
	if err := db.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM rote.jobs) + (SELECT count(*) FROM rote.batches)`).Scan(&left); err != nil || left != 0 {
		t.Errorf("%d rows are left: %v", left, err)
	}
}

func TestSkipInvalidStoresBadRowsAsFailed(t *testing.T) {
	t.Parallel()
	db, _ := testenv.Database(t)
	client := jobs.New(db)
	receipt := must(client.Enqueue(t.Context(), products, lines(nil, `{"z":"<\u0000>","a":1.50}`, `{"sku":"K1"}`, `{oops`), jobs.Options{SkipInvalid: true}))
	var got []string
	for r, err := range client.Results(t.Context(), receipt.Batch, jobs.Query{}) {
		got = append(got, fmt.Sprintf("%d %s %s %s", must(r, err).ID, r.Input, r.Status, r.Error.Code))
	}
	want := []string{`1000000001 {"z":"<\u0000>","a":1.50} failed bad_input`, `1000000003 {} failed bad_input`}
	if s := must(client.Status(t.Context(), receipt.Batch)); !slices.Equal(got, want) || receipt.Invalid != 2 || s.Queued != 1 || s.FailedByCode["bad_input"] != 2 {
		t.Errorf("results %q, receipt %+v, status %+v", got, receipt, s)
	}
}

func TestABatchWithNothingToDoIsFinished(t *testing.T) {
	t.Parallel()
	db, _ := testenv.Database(t)
	client := jobs.New(db)
	for n := range 2 {
		batch := must(client.Enqueue(t.Context(), products, lines(nil, slices.Repeat([]string{`{}`}, n)...), jobs.Options{SkipInvalid: true})).Batch
		if must(client.Status(t.Context(), batch)).FinishedAt.IsZero() {
			t.Errorf("a batch of %d bad rows is not finished", n)
		}
	}
	for _, err := range client.Results(t.Context(), 3, jobs.Query{Wait: true}) {
		if _, errStatus := client.Status(t.Context(), 3); !errors.Is(err, jobs.ErrNotFound) || !errors.Is(errStatus, jobs.ErrNotFound) {
			t.Errorf("a batch that is not there: %v, %v", err, errStatus)
		}
	}
}

func TestAnIdempotencyKeyMakesOneBatch(t *testing.T) {
	t.Parallel()
	db, _ := testenv.Database(t)
	client, options := jobs.New(db), jobs.Options{IdempotencyKey: "monday"}
	receipts := make([]jobs.Receipt, 6)
	var group errgroup.Group
	for i := range receipts {
		group.Go(func() (err error) {
			receipts[i], err = client.Enqueue(t.Context(), products, lines(nil, `{"sku":"K1"}`, `{"sku":"K2"}`), options)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	batches, firsts := must(client.Batches(t.Context(), 0, 10)), 0
	for _, r := range receipts {
		if !r.Repeated {
			firsts++
		}
		if r.Batch != batches[0].Batch || r.Jobs != 2 {
			t.Errorf("receipt %+v", r)
		}
	}
	if len(batches) != 1 || firsts != 1 {
		t.Errorf("%d batches, %d of them new", len(batches), firsts)
	}
	if _, err := client.Enqueue(t.Context(), products, lines(nil, `{"sku":"K1"}`), options); !errors.Is(err, jobs.ErrKeyReused) {
		t.Errorf("other rows under the same key: %v", err)
	}
}

func TestEnqueueTxFollowsItsTransaction(t *testing.T) {
	t.Parallel()
	db, _ := testenv.Database(t)
	client, ctx := jobs.New(db), t.Context()
	for _, commit := range []bool{false, true} {
		tx := must(db.Begin(ctx))
		if _, err := client.EnqueueTx(ctx, tx, products, lines(nil, `{}`), jobs.Options{}); err == nil {
			t.Error("a bad row was accepted")
		}
		must(client.EnqueueTx(ctx, tx, products, lines(nil, `{"sku":"K1"}`), jobs.Options{}))
		before, end := len(must(client.Batches(ctx, 0, 10))), tx.Rollback
		if commit {
			end = tx.Commit
		}
		if err := end(ctx); err != nil || before != 0 || (len(must(client.Batches(ctx, 0, 10))) == 1) != commit {
			t.Errorf("commit %v: %d batches before the end, %v", commit, before, err)
		}
	}
}

func TestAResultLine(t *testing.T) {
	t.Parallel()
	db, _ := testenv.Database(t)
	client := jobs.New(db)
	must(client.Enqueue(t.Context(), products, lines(nil, `{"sku":"K1"}`), jobs.Options{}))
	must(db.Exec(t.Context(), `UPDATE rote.jobs SET state = 'succeeded', finish_order = 1, finished_at = '2026-12-25 10:30+01',
		data = '{"price":24.50,"name":"Kettle"}', source = 'replay', engine = 'http'`))
	want := `[{"id":"1000000001","batch":"1","task":"products","input":{"sku":"K1"},"url":"https://shop.example/p/K1","status":"succeeded",` +
		`"data":{"price":24.50,"name":"Kettle"},"source":"replay","engine":"http","model_calls":0,"finished_at":"2026-12-25T09:30:00Z"}]`
	var results []jobs.Result
	for r, err := range client.Results(t.Context(), 1, jobs.Query{Wait: true}) {
		results = append(results, must(r, err))
	}
	if got := string(must(json.Marshal(results))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	// Other programs rely on the view's columns.
	var columns []string
	rows := must(db.Query(t.Context(), `SELECT * FROM rote.results`))
	defer rows.Close()
	for _, field := range rows.FieldDescriptions() {
		columns = append(columns, field.Name)
	}
	if got := strings.Join(columns, " "); !strings.HasPrefix(got, "id batch task input url status data error_code error_message source engine "+
		"model_calls prompt_tokens completion_tokens incomplete suspect finished_at") {
		t.Errorf("the view has the columns %s", got)
	}
}

func TestProducersLinkNoWorkerLibraries(t *testing.T) {
	t.Parallel()
	deps := string(must(exec.Command("go", "list", "-deps", ".").Output()))
	for _, library := range []string{"chromedp", "openai", "asynq", "go-redis"} {
		if strings.Contains(deps, library) || !strings.Contains(deps, "pgx") {
			t.Errorf("the package depends on %s", library)
		}
	}
}
