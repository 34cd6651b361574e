package queue

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

// JobURLs calls f with the URL of each job of a batch.
func JobURLs(ctx context.Context, tx pgx.Tx, batch int64, f func(url string)) error {
	var url string
	rows, _ := tx.Query(ctx, `SELECT url FROM rote.jobs WHERE id > $1 AND id < $2`, batch*pg.BatchSpan, (batch+1)*pg.BatchSpan)
	_, err := pgx.ForEachRow(rows, []any{&url}, func() error { f(url); return nil })
	return err
}

// InputKeys returns the keys of a batch's input rows, in the order in which they first appear.
func InputKeys(ctx context.Context, db *pgxpool.Pool, batch int64, limit int) ([]string, error) {
	rows, _ := db.Query(ctx, `SELECT name
		FROM rote.jobs, json_object_keys(replace(input::text, '\u0000', '\u0020')::json) WITH ORDINALITY AS k(name, place)
		WHERE id > $1 AND id < $2 GROUP BY name ORDER BY min(id), min(place) LIMIT $3`,
		batch*pg.BatchSpan, (batch+1)*pg.BatchSpan, limit)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// A StoredJob is a job as its row has it. Unlike results, these include the hidden jobs of a crawl.
type StoredJob struct {
	ID                         int64
	URL, ErrorCode, Incomplete string
	// State is "suspect" for a result that rests on a recipe which was found wrong.
	State             jobs.State
	Input, Data, Meta []byte
	Hidden            bool
}

// StoredJobs returns a batch's jobs for the n rows after the first skip.
func StoredJobs(ctx context.Context, tx pgx.Tx, batch, skip, n int64) ([]StoredJob, error) {
	rows, _ := tx.Query(ctx, `SELECT id, url, coalesce(error_code, ''), coalesce(incomplete, ''),
			CASE WHEN suspect THEN 'suspect' ELSE state::text END, input, data, meta, hidden
		FROM rote.jobs WHERE id > $1 AND id <= least($1::bigint + $2, $3) ORDER BY id`,
		batch*pg.BatchSpan+skip, n, (batch+1)*pg.BatchSpan)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[StoredJob])
}
