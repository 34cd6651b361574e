package series

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

// A run's records are held in temporary tables, so that a run of any size fits in memory. The methods of this
// file are called in the order in which they stand.

// ChunkRows is how many jobs or records are in memory at a time.
const ChunkRows = 500

// A Record is one record of a run, or one that the series has seen.
type Record struct {
	// Key identifies the record. The others are hashes of its page, its input row and its watched values.
	Key, Page, Origin, Digest ID
	URL                       string
	Input, Data               []byte
	// Place counts the records of a run, and is the order of their changes.
	Place int64
	// Old is the data that the series holds under Key, or nil. Removed is set if that record was removed.
	Old     []byte
	Removed bool
	// Distrusted is set if what the series holds came from a result that has been taken back.
	Distrusted bool
}

// BeginRun starts a run with no records.
func (s *Series) BeginRun(ctx context.Context) error {
	return pg.Exec(ctx, s.tx, `DROP TABLE IF EXISTS pg_temp.found_records, pg_temp.found_origins, pg_temp.run_records;
		CREATE TEMPORARY TABLE found_records
			(key uuid, page uuid, origin uuid, digest uuid, url text, input json, data json, place bigint) ON COMMIT DROP;
		CREATE TEMPORARY TABLE found_origins (origin uuid) ON COMMIT DROP`)
}

// AddToRun adds records, and the input rows that were looked at to find them.
func (s *Series) AddToRun(ctx context.Context, records []Record, origins []ID) error {
	columns := []string{"key", "page", "origin", "digest", "url", "input", "data", "place"}
	rows := pgx.CopyFromSlice(len(records), func(i int) ([]any, error) {
		r := records[i]
		return []any{r.Key, r.Page, r.Origin, r.Digest, r.URL, r.Input, r.Data, r.Place}, nil
	})
	_, err := s.tx.CopyFrom(ctx, pgx.Identifier{"found_records"}, columns, rows)
	if err == nil {
		_, err = s.tx.CopyFrom(ctx, pgx.Identifier{"found_origins"}, []string{"origin"},
			pgx.CopyFromSlice(len(origins), func(i int) ([]any, error) { return []any{origins[i]}, nil }))
	}
	return err
}

// IndexRun makes the run's keys unique. Records that share a key are told apart
// by number, so that none is lost. Exact copies on several pages count once.
func (s *Series) IndexRun(ctx context.Context) error {
	return pg.Exec(ctx, s.tx, `CREATE TEMPORARY TABLE run_records ON COMMIT DROP AS
		SELECT CASE WHEN n = 1 THEN key ELSE md5(key::text || n)::uuid END AS key, page, origin, digest, url, input, data, place
		FROM (SELECT *, row_number() OVER (PARTITION BY key ORDER BY url, digest) AS n
			FROM (SELECT DISTINCT ON (key, digest) * FROM found_records ORDER BY key, digest, url) d) r;
		CREATE UNIQUE INDEX ON run_records (key);
		ANALYZE run_records, found_origins`)
}

// EachDifferent gives f the run's records that are new, are back or have another digest, a chunk at a time.
// The records that f returns replace the Data and Digest of those with their keys.
func (s *Series) EachDifferent(ctx context.Context, f func([]Record) (edited []Record, err error)) error {
	return s.each(ctx, func(records []Record, updates *pgx.Batch) error {
		edited, err := f(records)
		for _, r := range edited {
			updates.Queue(`UPDATE run_records SET data = $2, digest = $3 WHERE key = $1`, r.Key, r.Data, r.Digest)
		}
		return err
	}, `SELECT r.key, r.page, r.origin, r.url, r.input, r.data, s.data AS old, coalesce(s.removed, false) AS removed,
			coalesce(s.digest = `+noDigest+`, false) AS distrusted
		FROM run_records r LEFT JOIN rote.seen_records s ON s.series_id = %d AND s.key = r.key
		WHERE s.key IS NULL OR s.removed OR s.digest <> r.digest ORDER BY r.place`)
}

// StoreRun makes the run's records those that the series has seen.
func (s *Series) StoreRun(ctx context.Context) error {
	return pg.Exec(ctx, s.tx, `INSERT INTO rote.seen_records AS s (series_id, key, page, origin, digest, url, input, data)
		SELECT $1, key, page, origin, digest, url, input, data FROM run_records
		ON CONFLICT (series_id, key) DO UPDATE
		SET page = excluded.page, origin = excluded.origin, digest = excluded.digest, url = excluded.url,
			input = excluded.input, data = excluded.data, removed = false
		WHERE (s.page, s.origin, s.digest, s.removed) <> (excluded.page, excluded.origin, excluded.digest, false)`, s.id)
}

// RemovePages marks the pages' records as removed, and returns the URL and Input of each page that had any.
func (s *Series) RemovePages(ctx context.Context, pages []ID) ([]Record, error) {
	rows, _ := s.tx.Query(ctx, `
		WITH gone AS (UPDATE rote.seen_records s SET removed = true FROM unnest($2::uuid[]) AS m(page)
			WHERE series_id = $1 AND s.page = m.page AND NOT removed RETURNING s.page, url, input)
		SELECT DISTINCT ON (url, page) url, input FROM gone ORDER BY url, page`, s.id, pages)
	return pgx.CollectRows(rows, pgx.RowToStructByNameLax[Record])
}

// RemoveMissing marks the records that the run lacks as removed, and gives them to f a chunk at a time.
// Without allRows, it spares those of input rows that the run does not have.
func (s *Series) RemoveMissing(ctx context.Context, allRows bool, f func([]Record) error) error {
	lookedAt := `origin IN (SELECT origin FROM found_origins)`
	if allRows {
		lookedAt = `true`
	}
	return s.each(ctx, func(records []Record, updates *pgx.Batch) error {
		for _, r := range records {
			updates.Queue(`UPDATE rote.seen_records SET removed = true WHERE series_id = $1 AND key = $2`, s.id, r.Key)
		}
		return f(records)
	}, `SELECT key, url, input, data, digest = `+noDigest+` AS distrusted
		FROM rote.seen_records s WHERE series_id = %d AND NOT removed
		AND NOT EXISTS (SELECT FROM run_records r WHERE r.key = s.key) AND `+lookedAt+` ORDER BY url, key`)
}

// each walks a query, whose %d is the series, through a cursor. It sends the updates that f queues for each chunk.
func (s *Series) each(ctx context.Context, f func([]Record, *pgx.Batch) error, query string) error {
	// Exec and this mode prepare nothing: the tables are new each time, and the cursor's columns vary.
	err := pg.Exec(ctx, s.tx, `DECLARE records NO SCROLL CURSOR FOR `+fmt.Sprintf(query, s.id))
	for more := true; more && err == nil; {
		var records []Record
		var updates pgx.Batch
		rows, _ := s.tx.Query(ctx, fmt.Sprint(`FETCH `, ChunkRows, ` FROM records`), pgx.QueryExecModeExec)
		if records, err = pgx.CollectRows(rows, pgx.RowToStructByNameLax[Record]); err == nil {
			err = f(records, &updates)
		}
		if more = len(records) == ChunkRows; err == nil && updates.Len() > 0 {
			err = s.tx.SendBatch(ctx, &updates).Close()
		}
	}
	if err != nil {
		return err
	}
	return pg.Exec(ctx, s.tx, `CLOSE records`)
}
