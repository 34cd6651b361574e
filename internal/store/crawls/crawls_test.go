package crawls

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func TestPagesAreQueuedOnceAndWithinLimits(t *testing.T) {
	ctx := t.Context()
	db, _ := testenv.Database(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	parsed, err := task.Parse("t.yaml", []byte("schema: {type: string}"))
	check(err)
	const site = "https://a.example/"
	receipt, err := jobs.New(db).Enqueue(ctx, parsed, jobs.Rows(map[string]string{"url": site + "s"}), jobs.Options{})
	check(err)
	job := &queue.Job{ID: receipt.Batch*pg.BatchSpan + 1, Batch: receipt.Batch}
	identify := func(url string) PageID { return PageID{url[len(url)-1]} }

	// Each letter is a page, and s is the input row's.
	for _, step := range []struct{ links, tooDeep, want, limit string }{
		{"sba", "", "sba", ""},
		{"a", "c", "sba", "max_depth"},
		{"c", "a", "sbac", ""}, // a shorter way led to c
		{"bd", "", "sbacd", ""},
		{"e", "", "sbacd", "max_pages"},
	} {
		found := Found{Job: job, MaxPages: 4, Identify: identify}
		for page := range strings.SplitSeq(step.links, "") {
			found.Links = append(found.Links, Link{Page: identify(page), URL: site + page, Meta: struct{}{}})
		}
		if step.tooDeep != "" {
			found.TooDeep = []PageID{identify(step.tooDeep)}
		}
		var got string
		check(pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return found.Store(ctx, tx) }))
		check(db.QueryRow(ctx, `SELECT string_agg(right(url, 1), '' ORDER BY id) FROM rote.jobs`).Scan(&got))
		if limit, err := LimitReached(ctx, db, job.Batch); got != step.want || limit != step.limit || err != nil {
			t.Errorf("%+v: the jobs are %s, and the limit %q, %v", step, got, limit, err)
		}
	}

	_, err = db.Exec(ctx, `UPDATE rote.crawls SET is_full = false`)
	check(err)
	for _, step := range []struct{ cut, limit string }{{"a", ""}, {"z", "max_empty"}} { // a was queued by another way
		check(pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return Found{Job: job, Cut: []PageID{identify(step.cut)}}.Store(ctx, tx) }))
		if limit, err := LimitReached(ctx, db, job.Batch); limit != step.limit || err != nil {
			t.Errorf("with %s cut, the limit is %q, %v", step.cut, limit, err)
		}
	}

	other := &queue.Job{ID: job.ID + 1, Batch: job.Batch}
	for i, c := range []struct {
		job  *queue.Job
		page string
		want bool
	}{{job, "x", true}, {job, "x", true}, {other, "x", false}, {job, "a", false}} {
		if mine, err := Claim(ctx, db, c.job, identify(c.page)); mine != c.want || err != nil {
			t.Errorf("claim %d: %t, %v", i+1, mine, err)
		}
	}
}
