package watch

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"
)

// Records that share a key are told apart by number, so that none is lost.
// Exact twins on several pages count once.
const numberRecords = `
CREATE TEMPORARY TABLE run_records ON COMMIT DROP AS
SELECT CASE WHEN n = 1 THEN key ELSE md5(key::text || n)::uuid END AS key, page, origin, digest, url, input, data, place
FROM (SELECT *, row_number() OVER (PARTITION BY key ORDER BY url, digest) AS n
      FROM (SELECT DISTINCT ON (key, digest) * FROM found_records ORDER BY key, digest, url) d) r;
CREATE UNIQUE INDEX ON run_records (key);
ANALYZE run_records, found_origins`

func (c *comparison) compareRecords(ctx context.Context, gonePages []id) error {
	if _, err := c.tx.Exec(ctx, numberRecords); err != nil {
		return err
	}
	if !c.outcome.Baseline {
		c.outcome.Partial = c.partial
		if err := c.findAddedAndChanged(ctx); err != nil {
			return err
		}
	}
	_, err := c.tx.Exec(ctx, `
		INSERT INTO rote.seen_records AS s (series_id, key, page, origin, digest, url, input, data)
		SELECT $1, key, page, origin, digest, url, input, data FROM run_records
		ON CONFLICT (series_id, key) DO UPDATE
		SET page = excluded.page, origin = excluded.origin, digest = excluded.digest, url = excluded.url,
			input = excluded.input, data = excluded.data, removed = false
		WHERE (s.page, s.origin, s.digest, s.removed) <> (excluded.page, excluded.origin, excluded.digest, false)`, c.series)
	if err != nil || c.outcome.Baseline {
		return err
	}
	if err := c.findGone(ctx, gonePages); err != nil || c.partial != "" {
		return err
	}
	return c.findRemoved(ctx)
}

func (c *comparison) findAddedAndChanged(ctx context.Context) error {
	var key, page, origin id
	var url string
	var input, data, old []byte
	var removed bool
	return c.each(ctx, []any{&key, &page, &origin, &url, &input, &data, &old, &removed}, func(updates *pgx.Batch) *Change {
		record := gjson.ParseBytes(data)
		if old == nil || removed {
			if old == nil && (c.unread[page] || c.unread[origin]) || !c.wants(Added, record, removed) {
				return nil
			}
			return new(c.change(Added, url, input, record))
		}
		fields, kept := c.differences(gjson.ParseBytes(old), record, c.health.Fields)
		if string(kept) != record.Raw {
			updates.Queue(`UPDATE run_records SET data = $2, digest = $3 WHERE key = $1`, key, []byte(kept), c.digest(gjson.ParseBytes(kept)))
		}
		if len(fields) == 0 || !c.wants(Changed, record, true) {
			return nil
		}
		change := c.change(Changed, url, input, record)
		change.Fields = fields
		return &change
	}, `SELECT r.key, r.page, r.origin, r.url, r.input, r.data, s.data, coalesce(s.removed, false)
		FROM run_records r LEFT JOIN rote.seen_records s ON s.series_id = %d AND s.key = r.key
		WHERE s.key IS NULL OR s.removed OR s.digest <> r.digest ORDER BY r.place`)
}

func (c *comparison) findGone(ctx context.Context, pages []id) error {
	rows, _ := c.tx.Query(ctx, `
		WITH gone AS (UPDATE rote.seen_records s SET removed = true FROM unnest($2::uuid[]) AS m(page)
			WHERE series_id = $1 AND s.page = m.page AND NOT removed RETURNING s.page, url, input)
		SELECT DISTINCT ON (url, page) url, input FROM gone ORDER BY url, page`, c.series, pages)
	changes, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (Change, error) {
		var url string
		var input []byte
		err := row.Scan(&url, &input)
		return c.change(Gone, url, input, gjson.Result{}), err
	})
	if err != nil {
		return err
	}
	return c.report(changes)
}

func (c *comparison) findRemoved(ctx context.Context) error {
	looked := `origin IN (SELECT origin FROM found_origins)`
	if c.everywhere {
		looked = `true`
	}
	var key id
	var url string
	var input, data []byte
	return c.each(ctx, []any{&key, &url, &input, &data}, func(updates *pgx.Batch) *Change {
		updates.Queue(`UPDATE rote.seen_records SET removed = true WHERE series_id = $1 AND key = $2`, c.series, key)
		if record := gjson.ParseBytes(data); c.wants(Removed, record, true) {
			return new(c.change(Removed, url, input, record))
		}
		return nil
	}, `SELECT key, url, input, data FROM rote.seen_records s
		WHERE series_id = %d AND NOT removed AND NOT EXISTS (SELECT FROM run_records r WHERE r.key = s.key) AND `+looked+` ORDER BY url, key`)
}

// each walks a query, whose %d is the series, through a cursor. It reports
// the changes that judge returns, and sends the updates that it queues.
func (c *comparison) each(ctx context.Context, into []any, judge func(updates *pgx.Batch) *Change, query string) error {
	// Exec and this mode prepare nothing: the tables are new each time, and the cursor's columns vary.
	if _, err := c.tx.Exec(ctx, `DECLARE records NO SCROLL CURSOR FOR `+fmt.Sprintf(query, c.series)); err != nil {
		return err
	}
	for {
		var changes []Change
		var updates pgx.Batch
		rows, _ := c.tx.Query(ctx, fmt.Sprint(`FETCH `, pageRows, ` FROM records`), pgx.QueryExecModeExec)
		fetched, err := pgx.ForEachRow(rows, into, func() error {
			if change := judge(&updates); change != nil {
				changes = append(changes, *change)
			}
			return nil
		})
		if err == nil && updates.Len() > 0 {
			err = c.tx.SendBatch(ctx, &updates).Close()
		}
		if err == nil {
			err = c.report(changes)
		}
		if err != nil {
			return err
		}
		if fetched.RowsAffected() < pageRows {
			_, err := c.tx.Exec(ctx, `CLOSE records`)
			return err
		}
	}
}

func (c *comparison) report(changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	for _, change := range changes {
		c.outcome.count(change.Kind)
	}
	return c.Changes(changes)
}
