// Package files keeps what jobs download, and their screenshots, where any machine can get them. They go when their
// batch is pruned.
//
// A job always stores its files in Postgres, so its outcome never waits for anything else. If there is a [Place], a
// [Store] moves them there afterwards. Each object is named by a file's row or listed as loose, from before it is
// written until after it is removed. A trigger lists those whose rows are deleted, and [Store.Sweep] removes them.
package files

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
)

// The kinds of file.
const (
	Download = "download"
	// A Screenshot is a PNG of the page on which a job failed or was held, or else the file called StepsName.
	Screenshot = "screenshot"
)

// StepsName is that of the HTML file which shows the page before each step of a job that failed.
const StepsName = "steps.html"

// A File belongs to a job's last attempt.
type File struct {
	ID, Job int64
	Kind    string
	// Name is what the site suggested, and is not safe as a path.
	Name string
	Size int64
	// Data is set only by [Store.Read].
	Data []byte
}

// An Attempt names one attempt at a job.
type Attempt struct {
	Batch, Job int64
	Number     int
}

// Stage stores an attempt's files, unseen until Publish. It can take long, so it is no
// part of the transaction that stores outcomes, which many jobs wait for.
func Stage(ctx context.Context, db pg.Sender, a Attempt, files []File) error {
	var batch pgx.Batch
	batch.Queue(`DELETE FROM rote.files WHERE batch_id = $1 AND job_id = $2 AND staged <= $3`, a.Batch, a.Job, a.Number)
	for _, f := range files {
		batch.Queue(`INSERT INTO rote.files (batch_id, job_id, staged, kind, name, data)
			VALUES ($1, $2, $3, $4, $5, coalesce($6, ''::bytea))`,
			a.Batch, a.Job, a.Number, f.Kind, pg.Text(f.Name), f.Data)
	}
	return db.SendBatch(ctx, &batch).Close()
}

// Publish makes the files that an attempt has staged the job's, in place of any others.
func Publish(ctx context.Context, tx pgx.Tx, a Attempt) error {
	return pg.Exec(ctx, tx, `WITH replaced AS (
			DELETE FROM rote.files WHERE batch_id = $1 AND job_id = $2 AND staged IS DISTINCT FROM $3)
		UPDATE rote.files SET staged = NULL WHERE batch_id = $1 AND job_id = $2 AND staged = $3`, a.Batch, a.Job, a.Number)
}

// List returns the files of a batch in input order, or those of one of its jobs if job is not 0.
func List(ctx context.Context, db *pgxpool.Pool, batch, job int64) ([]File, error) {
	return pg.Rows[File](ctx, db, `SELECT id, job_id, kind, name, coalesce(size, length(data)), NULL::bytea FROM rote.files
		WHERE batch_id = $1 AND job_id BETWEEN $2::bigint AND coalesce(nullif($2, 0), 9223372036854775807)
			AND staged IS NULL ORDER BY job_id, id`, batch, job)
}
