package views_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const (
	reads    = "name: read\nschema: {type: object, properties: {name: {type: string}}}\n"
	noLimits = reads + "rate: unlimited\n"
	acts     = "name: act\nsteps: [{act: Save}]\n"
)

// enqueueOn stores a batch of n pages, whose hosts' numbers come from host.
func enqueueOn(t *testing.T, db *pgxpool.Pool, queue, source string, n int, host func(row int) int) int64 {
	t.Helper()
	parsed, err := task.Parse("task.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	receipt, err := jobs.New(db).Enqueue(t.Context(), parsed, func(yield func(task.Row, error) bool) {
		for i := range n {
			if !yield(fmt.Appendf(nil, `{"url":"https://h%d.example/%s/%d"}`, host(i), queue, i), nil) {
				return
			}
		}
	}, jobs.Options{Queue: queue})
	if err != nil {
		t.Fatal(err)
	}
	return receipt.Batch
}

func oneHost(int) int { return 0 }

func TestDemandIsWhatMoreWorkersCouldStart(t *testing.T) {
	t.Parallel()
	const (
		inBatch  = ` WHERE id = $1`
		ofBatch  = ` WHERE batch_id = $1`
		finished = `UPDATE rote.jobs SET state = 'succeeded', finished_at = now(), finish_order = id`
	)
	db, _ := testenv.Database(t)
	cases := map[string]struct {
		task, change  string
		rows, hosts   int
		http, browser int64
	}{
		"unlimited":   {noLimits, "", 300, 1, 300, 0},
		"default":     {reads, "", 300, 1, 8, 0},
		"hosts":       {reads, "", 300, 5, 40, 0},
		"slow":        {reads + "rate: 2/m", "", 300, 3, 3, 0},
		"concurrency": {noLimits + "concurrency: 20", "", 300, 1, 20, 0},
		"by-host":     {reads + "hosts: {h1.example: {rate: unlimited}}", "", 300, 2, 158, 0},
		"resting":     {noLimits, `UPDATE rote.jobs SET url = 'https://resting.example/'` + ofBatch, 30, 1, 1, 0},
		"forms":       {acts, "", 30, 1, 0, 8},
		"exclusive":   {acts + "login: {name: erp, check: {text: Sign out}, exclusive: true}", "", 30, 3, 0, 1},
		"rendered":    {noLimits, finished + `, engine = 'browser'` + ofBatch + ` AND id % 100 <= 10`, 30, 1, 0, 20},
		"replayed":    {noLimits, finished + `, engine = 'http'` + ofBatch + ` AND id % 100 <= 10`, 30, 1, 20, 0},
		"running":     {noLimits, `UPDATE rote.jobs SET state = 'running', worker_id = 1` + ofBatch, 30, 1, 30, 0},
		"finished":    {noLimits, finished + ofBatch, 30, 1, 0, 0},
		"paused":      {noLimits, `UPDATE rote.batches SET paused = 'why'` + inBatch, 30, 1, 0, 0},
		"attended":    {noLimits, `UPDATE rote.batches SET attended = true` + inBatch, 30, 1, 0, 0},
		"not-due":     {noLimits, `UPDATE rote.jobs SET run_at = now() + '1h'` + ofBatch + ` AND id % 100 > 4`, 30, 1, 4, 0},
		"approval":    {acts, `UPDATE rote.jobs SET state = 'waiting'` + ofBatch, 30, 1, 0, 0},
		"pending":     {noLimits, `UPDATE rote.batches SET handover = 'pending', source_batch = id` + inBatch, 30, 1, 0, 0},
		"report":      {noLimits + "watch: {}", finished + ofBatch, 30, 1, 1, 0},
		"message": {noLimits, `WITH m AS (INSERT INTO rote.outbox (batch_id, occurrence, target, type, payload, text)
			VALUES ($1, '', '', '', '{}', '')) ` + finished + ofBatch, 30, 1, 1, 0},
		"confirm": {acts, `WITH b AS (UPDATE rote.batches SET task = '{"confirm": {}}'` + inBatch + `)
			UPDATE rote.jobs SET state = 'in_doubt', error_code = 'worker_lost', finished_at = now(), finish_order = id` +
			ofBatch, 30, 1, 1, 0},
		"in-doubt": {acts, `UPDATE rote.jobs SET state = 'in_doubt', error_code = 'worker_lost', finished_at = now(),
			finish_order = id` + ofBatch, 30, 1, 0, 0},
	}
	for queue, c := range cases {
		batch := enqueueOn(t, db, "q-"+queue, c.task, c.rows, func(row int) int { return row % c.hosts })
		if c.change != "" {
			if _, err := db.Exec(t.Context(), c.change, batch); err != nil {
				t.Fatal(queue, ": ", err)
			}
		}
	}
	enqueueOn(t, db, "shared", reads, 30, oneHost)
	enqueueOn(t, db, "shared", reads+"concurrency: 10", 30, oneHost)
	source, next := enqueueOn(t, db, "source", reads, 1, oneHost), enqueueOn(t, db, "next", reads, 30, oneHost)
	_, err := db.Exec(t.Context(), fmt.Sprintf(finished+` WHERE batch_id = %d;
		UPDATE rote.batches SET handover = 'pending', source_batch = %[1]d WHERE id = %d;
		INSERT INTO rote.schedules VALUES ('a', '{}', '{"queue": "tick"}', false, now()),
			('b', '{}', '{"queue": "later"}', false, now() + '1h'), ('c', '{}', '{"queue": "off"}', true, now())`, source, next))
	if err != nil {
		t.Fatal(err)
	}
	got, err := views.New(db).Runnable(t.Context(), map[string]bool{"resting.example": true})
	if err != nil {
		t.Fatal(err)
	}
	for queue, c := range cases {
		if want := (views.Demand{HTTP: c.http, Browser: c.browser}); got["q-"+queue] != want {
			t.Errorf("%s: got %+v, want %+v", queue, got["q-"+queue], want)
		}
	}
	for queue, want := range map[string]int64{"shared": 10, "next": 1, "tick": 1, "later": 0, "off": 0, "default": 0} {
		if d, listed := got[queue]; !listed || d != (views.Demand{HTTP: want}) {
			t.Errorf("%s: got %+v, %v; want %d", queue, d, listed, want)
		}
	}
}

func TestALargeBacklogIsEstimatedWhateverItsOrder(t *testing.T) {
	t.Parallel()
	const rows, hosts = 10_000, 50
	db, _ := testenv.Database(t)
	enqueueOn(t, db, "sorted", reads, rows, func(row int) int { return row * hosts / rows })
	enqueueOn(t, db, "mixed", reads, rows, func(row int) int { return row % hosts })
	half := enqueueOn(t, db, "half", noLimits, rows, oneHost)
	_, err := db.Exec(t.Context(), `UPDATE rote.jobs SET run_at = now() + '1h' WHERE batch_id = $1 AND id % 2 = 0`, half)
	if err != nil {
		t.Fatal(err)
	}
	got, err := views.New(db).Runnable(t.Context(), nil)
	if err != nil || got["sorted"].HTTP != 8*hosts || got["mixed"].HTTP != 8*hosts ||
		got["half"].HTTP < rows*45/100 || got["half"].HTTP > rows*55/100 {
		t.Errorf("got %+v, %v", got, err)
	}
}
