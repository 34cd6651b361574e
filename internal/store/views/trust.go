package views

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
)

// This file reads what a batch's results rest on: elements, recipes, audits and spans.

// Elements returns, for each of some jobs, the element that held each field.
func (r Reader) Elements(ctx context.Context, ids []int64) (map[int64]map[string]string, error) {
	all := map[int64]map[string]string{}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var job int64
		var fields []extractor.Evidence
		err := row.Scan(&job, &fields)
		all[job] = map[string]string{}
		for _, f := range fields {
			all[job][f.Field] = f.Element
		}
		return err
	}, `SELECT id, evidence->'fields' FROM rote.jobs WHERE id = ANY ($1)`, ids)
	return all, pg.Wrap("read where values came from", err)
}

// Audits are those of a batch's pages.
type Audits struct {
	Passed int64         `json:"passed"`
	Failed int64         `json:"failed"`
	Latest []AuditedPage `json:"latest" doc:"Up to ten, those that failed first, and then the newest."`
}

// An AuditedPage is one audit.
type AuditedPage struct {
	Job         int64     `json:"job,string"`
	URL         string    `json:"url"`
	At          time.Time `json:"at"`
	Result      string    `json:"result" enum:"passed,exception,retired" doc:"An exception was misread, while other pages were read rightly."`
	Differences string    `json:"differences,omitempty"`
	Flagged     int64     `json:"flagged,omitempty" doc:"The results that were then read again, or became suspect."`
}

// Audits reads those of a batch. A recipe that is forgotten takes its audits with it.
func (r Reader) Audits(ctx context.Context, batch int64) (Audits, error) {
	a := Audits{Latest: []AuditedPage{}}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var p AuditedPage
		err := row.Scan(&p.Job, &p.URL, &p.At, &p.Result, &p.Differences, &p.Flagged, &a.Passed, &a.Failed)
		a.Latest = append(a.Latest, p)
		return err
	}, `SELECT job_id, coalesce((SELECT url FROM rote.jobs WHERE id = job_id), ''), at, result, differences, flagged,
			passed, failed
		FROM (SELECT *, count(*) FILTER (WHERE result = 'passed') OVER () AS passed,
				count(*) FILTER (WHERE result <> 'passed') OVER () AS failed
			FROM rote.audits WHERE job_id > $1 AND job_id < $2 ORDER BY result = 'passed', at DESC LIMIT 10) a`,
		batch*pg.BatchSpan, (batch+1)*pg.BatchSpan)
	return a, pg.Wrap(fmt.Sprint("read the audits of batch ", batch), err)
}

// A UsedRecipe is one that has read some of a batch's results.
type UsedRecipe struct {
	ID        int64      `json:"id,string"`
	Site      string     `json:"site,omitempty" doc:"It is 'any site' for a recipe that a task's sites share."`
	Forgotten bool       `json:"forgotten,omitempty"`
	PassedAt  *time.Time `json:"passed_at,omitempty" doc:"When it last passed an audit, in any batch."`
}

// UsedRecipes reads some recipes, in the order given.
func (r Reader) UsedRecipes(ctx context.Context, ids []int64) ([]UsedRecipe, error) {
	return pg.Rows[UsedRecipe](ctx, r.db, `SELECT used.id, coalesce(r.site, ''), r.id IS NULL,
			(SELECT at FROM rote.audits WHERE recipe_id = r.id AND result = 'passed' ORDER BY id DESC LIMIT 1)
		FROM unnest($1::bigint[]) WITH ORDINALITY AS used (id, n) LEFT JOIN rote.recipes r USING (id) ORDER BY n`, ids)
}

// A TakeBack is a time at which a recipe's results lost their trust.
type TakeBack struct {
	At       time.Time `json:"at"`
	Recipe   int64     `json:"recipe,string"`
	ByPerson bool      `json:"by_person" doc:"A correction or an example caused it, and not an audit."`
	Reason   string    `json:"reason,omitempty"`
	FromRow  int64     `json:"from_row,omitempty" doc:"The batch's earlier rows were found right."`
}

// TakeBacks lists the latest spans of some recipes that reach into a batch.
func (r Reader) TakeBacks(ctx context.Context, batch int64, recipes []int64) ([]TakeBack, error) {
	return pg.Rows[TakeBack](ctx, r.db, `SELECT s.created_at, s.recipe_id, s.by_person,
			coalesce((SELECT reason FROM rote.recipe_versions WHERE recipe_id = s.recipe_id AND version = s.version + 1), ''),
			greatest(s.from_job - b.id * $3, 0)
		FROM rote.bad_spans s, rote.batches b
		WHERE b.id = $1 AND s.recipe_id = ANY ($2) AND s.created_at >= b.created_at AND s.from_job <= b.id * $3 + b.total
			AND s.since <= coalesce(b.finished_at, now()) ORDER BY s.id DESC LIMIT 5`, batch, recipes, int64(pg.BatchSpan))
}

// Gone reports which of some jobs or batches have been pruned.
func (r Reader) Gone(ctx context.Context, ids []int64) (map[int64]bool, error) {
	found, err := pg.Column[int64](ctx, r.db, `SELECT target FROM unnest($1::bigint[]) AS target WHERE NOT EXISTS (
		SELECT FROM rote.batches WHERE id = CASE WHEN target < $2 THEN target ELSE target / $2 END)`, ids, int64(pg.BatchSpan))
	gone := map[int64]bool{}
	for _, id := range found {
		gone[id] = true
	}
	return gone, pg.Wrap("look for what has been pruned", err)
}

// A Download is a file that a job has saved.
type Download struct {
	Job int64 `json:"job,string"`
	File
}

// Downloads lists a batch's first few, in input order.
func (r Reader) Downloads(ctx context.Context, batch int64, limit int) ([]Download, error) {
	all := []Download{}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var d Download
		err := row.Scan(&d.Job, &d.ID, &d.Kind, &d.Name, &d.Size)
		all = append(all, d)
		return err
	}, `SELECT job_id, id, kind, name, coalesce(size, length(data)) FROM rote.files
		WHERE batch_id = $1 AND kind = 'download' AND staged IS NULL ORDER BY job_id, id LIMIT $2`, batch, limit)
	return all, pg.Wrap(fmt.Sprint("list the files of batch ", batch), err)
}
