package crawl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
)

const defaultMaxPages = 100_000

// store queues the links that the batch has not seen, as far as its limits
// allow. It must run in the transaction of the page's own outcome, which holds
// the batch's lock.
func (v *visit) store(ctx context.Context, tx pgx.Tx) error {
	batch := v.job.Batch
	var added int
	var first bool
	err := tx.QueryRow(ctx, `INSERT INTO rote.crawls (batch_id) VALUES ($1) ON CONFLICT (batch_id) DO UPDATE SET batch_id = $1
		RETURNING added, xmax = 0`, batch).Scan(&added, &first)
	if err != nil {
		return err
	}
	const insert = `INSERT INTO rote.crawled (batch_id, page) SELECT $1, unnest($2::uuid[]) ON CONFLICT DO NOTHING`
	if first {
		starts, err := startPages(ctx, tx, batch)
		if err == nil {
			_, err = tx.Exec(ctx, insert, batch, starts)
		}
		if err != nil {
			return err
		}
	}
	ids := make([]pageID, len(v.links))
	for i, l := range v.links {
		ids[i] = l.id
	}
	var fresh []int
	err = pg.Indexed(ctx, tx, func(row pgx.Rows) error {
		fresh = append(fresh, 0)
		return row.Scan(&fresh[len(fresh)-1])
	}, `SELECT n - 1 FROM unnest($2::uuid[]) WITH ORDINALITY AS l(page, n)
		WHERE (SELECT true FROM rote.crawled c WHERE c.batch_id = $1 AND c.page = l.page) IS NULL ORDER BY n`, batch, ids)
	if err != nil {
		return err
	}

	room := max(0, cmp.Or(v.MaxPages, defaultMaxPages)-added)
	var children []queue.Child
	var queued []pageID
	for _, i := range fresh[:min(room, len(fresh))] {
		meta, err := json.Marshal(v.links[i].place)
		if err != nil {
			return err
		}
		queued, children = append(queued, v.links[i].id), append(children, queue.Child{Input: v.job.Input, URL: v.links[i].url, Meta: meta})
	}
	var writes pgx.Batch
	writes.Queue(insert, batch, queued)
	writes.Queue(`INSERT INTO rote.too_deep SELECT $1, unnest($2::uuid[]) ON CONFLICT DO NOTHING`, batch, v.tooDeep)
	writes.Queue(`UPDATE rote.crawls SET added = added + $2, is_full = is_full OR $3 WHERE batch_id = $1`, batch, len(children), len(fresh) > room)
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return err
	}
	return queue.AddChildren(ctx, tx, batch, children)
}

// startPages returns the pages of a batch's rows, before any link was added.
func startPages(ctx context.Context, tx pgx.Tx, batch int64) (ids []pageID, err error) {
	var address string
	rows, _ := tx.Query(ctx, `SELECT url FROM rote.jobs WHERE id > $1 AND id < $2`, batch*pg.BatchSpan, (batch+1)*pg.BatchSpan)
	_, err = pgx.ForEachRow(rows, []any{&address}, func() error {
		if u := parse(address); u != nil {
			ids = append(ids, identify(u))
		}
		return nil
	})
	return ids, err
}

// claim reports whether this job is the one to read a page that it was redirected to.
func (v *visit) claim(ctx context.Context, page pageID) (mine bool, err error) {
	err = v.db.QueryRow(ctx, `INSERT INTO rote.crawled VALUES ($1, $2, $3) ON CONFLICT (batch_id, page) DO UPDATE SET page = $2
		RETURNING job_id IS NOT DISTINCT FROM $3`, v.job.Batch, page, v.job.ID).Scan(&mine)
	return mine, err
}

// A Querier is a pool or a transaction.
type Querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// LimitReached names the limit that kept pages out of a batch, if any did.
func LimitReached(ctx context.Context, db Querier, batch int64) (string, error) {
	var full, deep bool
	err := db.QueryRow(ctx, `SELECT is_full, EXISTS (SELECT FROM rote.too_deep d WHERE d.batch_id = $1
		AND NOT EXISTS (SELECT FROM rote.crawled c WHERE c.batch_id = $1 AND c.page = d.page)) FROM rote.crawls WHERE batch_id = $1`, batch).Scan(&full, &deep)
	switch {
	case full:
		return "max_pages", nil
	case deep:
		return "max_depth", nil
	case err != nil && !errors.Is(err, pgx.ErrNoRows):
		return "", fmt.Errorf("read the crawl of batch %d: %w", batch, err)
	}
	return "", nil
}
