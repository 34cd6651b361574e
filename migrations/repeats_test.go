package migrations_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/migrations"
	"github.com/rote/rote/task"
)

func TestWhatVersionOneSentIsNotSentAgain(t *testing.T) {
	ctx := t.Context()
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	pool := versionOne(t)
	const steps = `"url":"https://erp.example/","steps":[{"act":"Save {{name}}"}]`
	check(pool.Exec(ctx, `
		INSERT INTO rote.batches (name, task, browser) VALUES ('keyed', '{"name":"keyed","key":"name",`+steps+`}', true),
			('plain', '{"name":"plain",`+steps+`}', true), ('plain', '{"name":"plain",`+steps+`}', true);
		INSERT INTO rote.jobs (id, batch_id, url, input) VALUES (3000000001, 3, 'https://erp.example/', '{"name":"Oak"}');
		INSERT INTO rote.jobs (id, batch_id, url, input, state, attempt, intent_at, finished_at, finish_order) VALUES
			(1000000001, 1, 'https://erp.example/', '{"name":"ÅSE McKay"}', 'succeeded', 1, now(), now(), 1),
			(2000000001, 2, 'https://erp.example/', '{"name":"Oak"}', 'succeeded', 1, now(), now(), 2),
			(2000000002, 2, 'https://erp.example/', '{"name":"($1,234.50)"}', 'succeeded', 1, now(), now(), 3),
			(2000000003, 2, 'https://erp.example/', '{"name":"$(7.50)"}', 'succeeded', 1, now(), now(), 4),
			(2000000006, 2, 'https://erp.example/', '{"name":"INV 1002"}', 'succeeded', 1, now(), now(), 7),
			(2000000004, 2, 'https://erp.example/', '{"name":"R$ 1,008.00"}', 'succeeded', 1, now(), now(), 5),
			(2000000005, 2, 'https://erp.example/', '{"name":"9.10 zł"}', 'succeeded', 1, now(), now(), 6);
		UPDATE rote.batches SET paused = 'the login erp has expired: run ' || chr(96) || 'rote login erp' || chr(96) WHERE id = 3;
		INSERT INTO rote.row_keys VALUES ('keyed', sha256(convert_to('ÅSE McKay', 'UTF8')), 1000000001, ''),
			('keyed', sha256('Pruned Ltd'), 99000000001, sha256('{"name":"Pruned Ltd"}'))`))
	check(nil, migrations.Apply(ctx, pool))

	q := queue.New(pool)
	enqueue := func(keys string, names ...string) (jobs.Receipt, error) {
		parsed, err := task.Parse("t.json", []byte("{"+keys+","+steps+"}"))
		check(nil, err)
		var rows []map[string]string
		for _, name := range names {
			rows = append(rows, map[string]string{"name": name})
		}
		return q.Enqueue(ctx, parsed, jobs.Rows(rows...), jobs.Options{})
	}
	for _, name := range []string{"Oak", "-1234.50", "-7.5", "1008", "9.1"} {
		_, err := enqueue(`"name":"plain"`, name)
		if _, refused := errors.AsType[*jobs.SentError](err); !refused {
			t.Errorf("%s, with no key: %v", name, err)
		}
	}
	if _, err := enqueue(`"name":"plain"`, "1002"); err != nil {
		t.Errorf("a number that was only part of a text: %v", err)
	}
	const warning = "it was queued before the upgrade, and batch 2 has some of the same rows"
	if queued, err := q.Status(ctx, 3); err != nil || !strings.HasPrefix(queued.PauseReason, warning) {
		t.Errorf("a repeat that was queued is %+v, %v", queued, err)
	}
	receipt, err := enqueue(`"name":"keyed","key":"name"`, "åse  mckay", "Pruned Ltd", "PRUNED LTD", "New")
	check(nil, err)
	var got []string
	check(nil, q.Run(ctx, receipt.Batch, func(context.Context, *queue.Job) queue.Outcome { return queue.Outcome{Source: "steps"} },
		queue.Options{}, jobs.Query{InputOrder: true}, func(r jobs.Result) error {
			got = append(got, string(r.Status)+"/"+r.Source)
			return nil
		}))
	if want := "[failed/ succeeded/duplicate failed/ succeeded/steps]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
