// Package crawls stores which pages each crawl has seen, and which limits it
// has reached. It owns the tables crawls, crawled and too_deep.
package crawls

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
)

// A PageID is a hash of a page's address, stored as a uuid.
type PageID = [16]byte

// A Link is a page to queue. Meta is stored with its job, as JSON.
type Link struct {
	Page PageID
	URL  string
	Meta any
}

// Found is what one job of a crawl links to.
type Found struct {
	Job   *queue.Job
	Links []Link
	// TooDeep holds the pages that were left out because of max_depth.
	TooDeep []PageID
	// Cut holds those that were left out because of max_empty.
	Cut []PageID
	// MaxPages limits the pages that all jobs together add to the batch.
	MaxPages int
	// Identify gives the id of an input row's page.
	Identify func(url string) PageID
}

// Store queues the links that the batch has not seen, up to MaxPages. It must
// run in the transaction of the job's own outcome, which holds the batch's lock.
func (f Found) Store(ctx context.Context, tx pgx.Tx) error {
	batch := f.Job.Batch
	var added int
	var first bool
	err := tx.QueryRow(ctx, `INSERT INTO rote.crawls (batch_id) VALUES ($1)
		ON CONFLICT (batch_id) DO UPDATE SET batch_id = $1 RETURNING added, xmax = 0`, batch).Scan(&added, &first)
	const markSeen = `INSERT INTO rote.crawled (batch_id, page) SELECT $1, unnest($2::uuid[]) ON CONFLICT DO NOTHING`
	if err == nil && first { // no link has been added, so the batch's jobs are its input rows
		var starts []PageID
		if err = queue.JobURLs(ctx, tx, batch, func(url string) { starts = append(starts, f.Identify(url)) }); err == nil {
			_, err = tx.Exec(ctx, markSeen, batch, starts)
		}
	}
	if err != nil {
		return err
	}
	var pages, queued []PageID
	for _, link := range f.Links {
		pages = append(pages, link.Page)
	}
	var children []queue.Child
	var full bool
	err = pg.Indexed(ctx, tx, func(row pgx.Rows) error {
		var i int
		if err := row.Scan(&i); err != nil {
			return err
		}
		if full = added+len(children) >= f.MaxPages; full {
			return nil
		}
		meta, err := json.Marshal(f.Links[i].Meta)
		queued = append(queued, pages[i])
		children = append(children, queue.Child{Input: f.Job.Input, URL: f.Links[i].URL, Meta: meta})
		return err
	}, `SELECT n - 1 FROM unnest($2::uuid[]) WITH ORDINALITY AS l(page, n)
		WHERE (SELECT true FROM rote.crawled c WHERE c.batch_id = $1 AND c.page = l.page) IS NULL ORDER BY n`, batch, pages)
	if err != nil {
		return err
	}
	var writes pgx.Batch
	writes.Queue(markSeen, batch, queued)
	writes.Queue(`INSERT INTO rote.too_deep SELECT $1, unnest($2::uuid[]) ON CONFLICT DO NOTHING`, batch, f.TooDeep)
	if len(f.Cut) > 0 {
		writes.Queue(`INSERT INTO rote.too_deep SELECT $1, unnest($2::uuid[]), 'max_empty' ON CONFLICT DO NOTHING`, batch, f.Cut)
	}
	writes.Queue(`UPDATE rote.crawls SET added = added + $2, is_full = is_full OR $3 WHERE batch_id = $1`,
		batch, len(children), full)
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return err
	}
	return queue.AddChildren(ctx, tx, batch, children)
}

// Claim reports whether the job is the one to read a page that it was redirected to. The id may also be that
// of a content, which only the first job to come with it is to store.
func Claim(ctx context.Context, db pg.Sender, job *queue.Job, page PageID) (mine bool, err error) {
	return pg.Value[bool](ctx, db, `INSERT INTO rote.crawled VALUES ($1, $2, $3) ON CONFLICT (batch_id, page)
		DO UPDATE SET page = $2 RETURNING job_id IS NOT DISTINCT FROM $3`, job.Batch, page, job.ID)
}

// LimitReached returns "max_pages", "max_depth" or "max_empty" if that limit kept pages out of a batch, or else "".
func LimitReached(ctx context.Context, db pg.Sender, batch int64) (limit string, err error) {
	err = db.QueryRow(ctx, `SELECT CASE
		WHEN (SELECT is_full FROM rote.crawls WHERE batch_id = $1) THEN 'max_pages'
		ELSE (SELECT coalesce(min(d.kept_out_by), '') FROM rote.too_deep d WHERE d.batch_id = $1
			AND NOT EXISTS (SELECT FROM rote.crawled c WHERE c.batch_id = $1 AND c.page = d.page)) END`, batch).Scan(&limit)
	return limit, pg.Wrap(fmt.Sprint("read the crawl of batch ", batch), err)
}
