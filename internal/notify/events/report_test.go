package events

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const (
	item   = `{type: object, properties: {id: {}, price: {type: [number, "null"]}, tags: {type: array}}}`
	single = "schema: " + item + "\n"
	listed = "schema: {type: array, items: " + item + "}\n"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run stores a finished batch and returns what was told of it. Its pages are
// separated by " | ". Each is JSON, which a final ~ marks as incomplete, or an
// error code. Pages are on one host, unless they start with another's letter.
// In a crawl, the first page has led to the others, and one with "links" is a listing.
func run(t *testing.T, db *pgxpool.Pool, parsed *task.Task, pages string) string {
	t.Helper()
	var rows []map[string]string
	outcomes := strings.Split(pages, " | ")
	for i, page := range outcomes {
		host := "a"
		if strings.HasPrefix(page, "b ") {
			host, outcomes[i] = "b", page[2:]
		}
		rows = append(rows, map[string]string{"url": fmt.Sprintf("https://%s.example/%d", host, i), "parcel": fmt.Sprint("P", i)})
	}
	receipt, err := jobs.New(db).Enqueue(t.Context(), parsed, jobs.Rows(rows...), jobs.Options{})
	check(t, err)
	_, err = db.Exec(t.Context(), `UPDATE rote.jobs SET finished_at = now(), finish_order = id,
			state = CASE WHEN o ~ '^[[{]' THEN 'succeeded' WHEN o = 'in_doubt' THEN 'in_doubt' ELSE 'failed' END::rote.job_state,
			data = CASE WHEN o ~ '^[[{]' THEN rtrim(o, '~')::json END, error_code = CASE WHEN o !~ '^[[{]' THEN o END,
			incomplete = CASE WHEN o ~ '~$' THEN 'cut' END, hidden = o ~ '"links"',
			input = CASE WHEN $3 THEN '{}' ELSE input END, meta = CASE WHEN $3 AND n > 1 THEN '{"leads":true}'::json END
		FROM unnest($2::text[]) WITH ORDINALITY AS u(o, n) WHERE id = $1::bigint * 1000000000 + n`, receipt.Batch, outcomes, parsed.Crawl != nil)
	check(t, err)
	return toldOf(t, db, receipt.Batch)
}

func toldOf(t *testing.T, db *pgxpool.Pool, batch int64) string {
	t.Helper()
	ctx := t.Context()
	check(t, Due(ctx, db, 0))
	check(t, Due(ctx, db, 0)) // which must add nothing

	found, _ := db.Query(ctx, `SELECT type || coalesce(' ' || (payload->'data'->>'trouble'), '') FROM rote.outbox WHERE batch_id = $1 ORDER BY created_at`, batch)
	told, err := pgx.CollectRows(found, pgx.RowTo[string])
	check(t, err)
	var changes []string
	for c, err := range reports.Changes(ctx, db, batch) {
		check(t, err)
		changes = append(changes, strings.ReplaceAll(c.String(), "https://a.example", ""))
	}
	if i := slices.Index(told, "records.changed"); i >= 0 {
		told[i] = strings.Join(changes, "; ")
	} else if changes != nil {
		t.Errorf("no event told of %q", changes)
	}
	return strings.Join(strings.Fields(strings.Join(told, "; ")), " ")
}

func TestWhatIsTold(t *testing.T) {
	const a, b, c = `{"id":"a","price":1}`, `{"id":"b","price":2}`, `{"id":"c","price":3}`
	const crawl, links = single + "crawl: {match: /p/*, through: '*'}\nwatch:", `{"links":1} | `
	priced := func(price any) string { return fmt.Sprintf(`{"id":"a","price":%v}`, price) }
	for name, story := range map[string]struct {
		task string
		runs [][2]string // pages, and what is told
	}{
		"added, changed and removed": {listed + "watch: {key: id}", [][2]string{
			{"[" + a + "," + b + "]", ""},
			{"[" + priced(5) + "," + c + "]", `~ id="a" price: 1 → 5; + id="c" ` + c + `; - id="b" ` + b},
			{"[" + priced(5) + "," + c + "]", ""},
		}},
		"another order is no change": {listed + "watch:", [][2]string{
			{`[{"id":"a","price":1.50,"tags":[1,2]},` + b + "] | [" + c + "]", ""},
			{"[" + c + `] | [` + b + `,{"tags":[2,1],"price":1.5,"id":"a"}]`, ""},
		}},
		"a list that is blank once": {listed + "watch: {key: id}", [][2]string{
			{"[" + a + "]", ""}, {"[]", ""}, {"[" + a + "]", ""}, {"[]", ""}, {"[]", `- id="a" ` + a},
		}},
		"a page that is blank once": {single + "watch:", [][2]string{
			{a + " | " + b, ""}, {`{"id":"","price":null} | ` + b, ""}, {"no_record | " + b, ""}, {a + " | " + b, ""},
		}},
		"a page that is gone": {single + "watch:", [][2]string{
			{a, ""}, {"not_found", ""}, {"not_found", "- /0 the page is gone"}, {"not_found", ""}, {a, "+ /0 " + a},
		}},
		"partial runs remove nothing": {listed + "watch: {key: id}", [][2]string{
			{"[" + a + "," + b + "] | [" + c + "]", ""},
			{"[" + a + "] | page_timeout", ""},
			{"[" + priced(7) + "]~ | [" + c + "]", `~ id="a" price: 1 → 7`},
			{"[" + priced(7) + "] | [" + c + "]", `- id="b" ` + b},
		}},
		"a page that failed in the baseline": {single + "watch:", [][2]string{
			{a + " | page_timeout", ""}, {a + " | " + b + " | " + c, "+ /2 " + c},
		}},
		"a dead link": {crawl, [][2]string{
			{links + "not_found | " + a, ""},
			{links + "not_found | " + a + " | " + b, "+ /3 " + b},
			{links + "not_found | " + a, "- /3 " + b},
		}},
		"a dead link that is new": {crawl, [][2]string{
			{links + a + " | " + b, ""},
			{links + a + " | " + b + " | not_found", ""},
			{links + a + " | " + links + "not_found", "- /2 " + b},
		}},
		"a listing that is lost": {crawl, [][2]string{
			{links + links + a, ""}, {links + "not_found", ""}, {links + "not_found", ""}, {links + "not_found", ""},
			{links + links + a, ""},
		}},
		"a listing that failed in the baseline": {crawl, [][2]string{
			{links + "page_timeout | " + a, ""},
			{links + links + a + " | " + b + " | page_timeout", ""},
			{links + links + a + " | " + b + " | " + c, ""},
			{links + links + a + " | " + b + " | " + c + " | " + priced(9), "+ /5 " + priced(9)},
		}},
		"failing is told once": {single + "watch:", [][2]string{
			{a, ""}, {"blocked", `task.failing {"task":true,"code":"blocked"}`}, {"blocked", ""}, {a, `task.recovered {"task":true}`},
		}},
		"one host of several": {single + "watch:", [][2]string{
			{a + " | b " + b, ""},
			{a + " | b blocked", `task.failing {"hosts":["b.example"],"code":"blocked"}`},
			{a + " | b blocked", ""},
			{a + " | b " + b, `task.recovered {"hosts":["b.example"]}`},
		}},
		"a field goes empty": {single + "watch:", [][2]string{
			{a, ""}, {priced("null"), `task.failing {"fields":["price"]}`}, {priced("null"), ""}, {a, `task.recovered {"fields":["price"]}`},
		}},
		"the key goes empty": {listed + "watch: {key: id}", [][2]string{
			{"[" + a + "]", ""}, {`[{"price":1}]`, `task.failing {"fields":["id"]}`}, {`[{"price":1}]`, ""},
			{"[" + priced(2) + "]", `~ id="a" price: 1 → 2; task.recovered {"fields":["id"]}`},
		}},
		"small moves add up": {single + "watch: {thresholds: {price: {by_percent: 10, below: 100}}}", [][2]string{
			{priced(100), ""}, {priced(95), ""}, {priced(90), "~ /0 price: 100 → 90"}, {priced(120), ""},
		}},
		"only new, by keyword": {listed + "watch: {key: id, only_new: true, keywords: [A, C]}", [][2]string{
			{"[" + a + "]", ""}, {"[" + b + "]", ""}, {"[" + a + "," + c + "]", `+ id="c" ` + c},
		}},
		"rows that share a page": {single + "url: https://a.example/track\nsteps: [{fill: Number, value: '{{parcel}}'}]\nwatch:", [][2]string{
			{a + " | " + b, ""}, {priced(2) + " | " + b, `~ parcel="P0" price: 1 → 2`}, {priced(2) + " | " + priced(3), `~ parcel="P1" id: "b" → "a", price: 2 → 3`},
		}},
		"some fields only": {single + "watch: {fields: price}", [][2]string{{a, ""}, {`{"id":"z","price":1}`, ""}}},
		"a shared key loses nothing": {listed + "watch: {key: id}", [][2]string{
			{"[" + a + "," + priced(2) + "]", ""}, {"[" + priced(2) + "," + a + "]", ""},
		}},
		"without a watch": {single, [][2]string{{a + " | in_doubt", "job.in_doubt; batch.finished"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, _ := testenv.Database(t)
			parsed, err := task.Parse("t.yaml", []byte(story.task+"\nnotify: [{channel: ops}]"))
			check(t, err)
			for i, step := range story.runs {
				if got := run(t, db, parsed, step[0]); got != step[1] {
					t.Errorf("run %d told: %s\nwant: %s", i+1, got, step[1])
				}
			}
		})
	}
}

func TestAResultThatWasTakenBackIsNoBaseline(t *testing.T) {
	for name, c := range map[string]struct {
		task, page       string
		reread, failsNow bool
	}{
		"suspect":                 {task: single + "watch:", page: "%s"},
		"suspect, and then fails": {task: single + "watch:", page: "%s", failsNow: true},
		"corrected":               {task: single + "watch:", page: "%s", reread: true},
		"in a list with a key":    {task: listed + "watch: {key: id}", page: "[%s]"},
		"in a list without":       {task: listed + "watch:", page: "[%s]"},
		"corrected in a list":     {task: listed + "watch:", page: "[%s]", reread: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, _ := testenv.Database(t)
			ctx, q := t.Context(), queue.New(db)
			parsed, err := task.Parse("t.yaml", []byte(c.task+"\nrate: unlimited\nrender: never\nnotify: [{channel: ops}]"))
			check(t, err)
			page := func(id string, price int) string {
				return fmt.Sprintf(c.page, fmt.Sprintf(`{"id":%q,"price":%d}`, id, price))
			}
			want := func(got string, about ...string) {
				t.Helper()
				for id, path := range map[string]string{`"a"`: "/0", `"b"`: "/1"} {
					if (strings.Contains(got, id) || strings.Contains(got, path)) != slices.Contains(about, id) {
						t.Errorf("told %q, want changes of %v", got, about)
					}
				}
			}
			run(t, db, parsed, page("a", 999)+" | "+page("b", 1))
			check(t, q.MarkSuspect(ctx, pg.BatchSpan+1))
			if c.reread {
				_, err := q.Retry(ctx, 1, queue.Selection{Suspect: true})
				check(t, err)
				check(t, q.WorkBatch(ctx, 1, func(context.Context, *queue.Job) queue.Outcome {
					return queue.Outcome{Data: []byte(page("a", 1))}
				}, queue.Options{}))
				want(toldOf(t, db, 1))
				want(run(t, db, parsed, page("a", 2)+" | "+page("b", 1)), `"a"`)
				return
			}
			if c.failsNow {
				want(run(t, db, parsed, "page_timeout | "+page("b", 1)))
			}
			want(run(t, db, parsed, page("a", 1)+" | "+page("b", 2)), `"b"`)
			want(run(t, db, parsed, page("a", 2)+" | "+page("b", 2)), `"a"`)
		})
	}
}

func TestManyChangesArePagedAndTheEventIsCut(t *testing.T) {
	db, _ := testenv.Database(t)
	parsed, err := task.Parse("t.yaml", []byte(single+"watch:\nnotify: [{channel: ops}]"))
	check(t, err)
	const n = 1200
	run(t, db, parsed, strings.Repeat(`{"price":1} | `, n)+`{"price":1}`)
	if told := run(t, db, parsed, strings.Repeat(`{"price":2} | `, n)+`{"price":1}`); strings.Count(told, "1 → 2") != n {
		t.Errorf("%d changes", strings.Count(told, "1 → 2"))
	}
	var listed int
	var truncated bool
	check(t, db.QueryRow(t.Context(), `SELECT json_array_length(payload->'data'->'changes'), (payload->'data'->>'truncated')::bool FROM rote.outbox`).Scan(&listed, &truncated))
	if listed != eventChanges || !truncated {
		t.Errorf("the event lists %d, truncated %v", listed, truncated)
	}
}

func TestPausesAndApprovalsAreToldOnce(t *testing.T) {
	ctx := t.Context()
	db, _ := testenv.Database(t)
	parsed, err := task.Parse("t.yaml", []byte("{steps: [{click: Save, commit: true}], approve: true, notify: [{channel: ops}]}"))
	check(t, err)
	rows := jobs.Rows(map[string]string{"url": "https://a.example/1"}, map[string]string{"url": "https://a.example/2"})
	_, err = jobs.New(db).Enqueue(ctx, parsed, rows, jobs.Options{})
	check(t, err)
	for _, change := range []string{`rote.batches SET paused = 'the login failed'`, `rote.jobs SET state = 'waiting' WHERE url LIKE '%1'`} {
		_, err = db.Exec(ctx, `UPDATE `+change)
		check(t, err)
		check(t, Due(ctx, db, 0))
		check(t, Due(ctx, db, 0))
	}
	var told string
	check(t, db.QueryRow(ctx, `SELECT string_agg(type || ': ' || split_part(text, E'\n', 1), '; ' ORDER BY created_at) FROM rote.outbox`).Scan(&told))
	if want := "batch.paused: t: batch 1 is paused; job.needs_approval: t: job 1000000001 needs approval"; told != want {
		t.Errorf("told %s", told)
	}
}
