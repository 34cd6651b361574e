package sent_test

import (
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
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

func TestAJobIsARivalOnlyIfItMayHaveSentTheRow(t *testing.T) {
	db, _ := testenv.Database(t)
	ctx, row := t.Context(), task.Row(`{"name":"Norvik"}`)
	form := must(task.Parse("a.yaml", []byte("name: add\nurl: https://erp.example/new\nsteps: [{act: 'Type {{name}}'}]")))
	enqueue := func(key string) int64 {
		rows := jobs.Rows(map[string]string{"name": "Norvik"})
		return must(jobs.New(db).Enqueue(ctx, form, rows, jobs.Options{SkipSent: true, IdempotencyKey: key})).Batch*pg.BatchSpan + 1
	}
	first, second := enqueue("first"), enqueue("second")
	const (
		update = `UPDATE rote.jobs SET `
		ended  = update + `finished_at = now(), finish_order = 1, error_code = 'x', `
	)
	for change, want := range map[string]*sent.Rival{
		update + `state = 'queued'`:                                  nil,
		update + `state = 'running', worker_id = 1, attempt = 1`:     {Job: first, State: "running"},
		update + `state = 'running', worker_id = 1, attempt = 2`:     nil, // This attempt has yet to ask.
		ended + `state = 'failed'`:                                   nil,
		ended + `state = 'succeeded'`:                                nil, // It made no commit.
		ended + `state = 'succeeded', source = 'resolved'`:           {Job: first, State: "succeeded"},
		ended + `state = 'succeeded', intent_at = now(), data = '1'`: {Job: first, State: "succeeded", Data: []byte("1")},
		ended + `state = 'in_doubt'`:                                 {Job: first, State: "in_doubt"},
		`DELETE FROM rote.jobs`:                                      {Job: first, State: "succeeded"},
	} {
		func(tx pgx.Tx) {
			defer tx.Rollback(ctx)
			if rival := must(sent.Hold(ctx, tx, form, first, 1, row)); rival != nil {
				t.Fatalf("the first job has the rival %+v", rival)
			}
			must(tx.Exec(ctx, change+` WHERE id = $1`, first))
			if got := must(sent.Hold(ctx, tx, form, second, 1, row)); !reflect.DeepEqual(got, want) {
				t.Errorf("after %s: got %+v, want %+v", change, got, want)
			}
		}(must(db.Begin(ctx)))
	}
}
