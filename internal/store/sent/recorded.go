package sent

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// Find returns the newest job that has sent a row to url under the task's name, may have, or has yet to. It is 0 if
// there is none.
func Find(ctx context.Context, db pg.Sender, t *task.Task, row task.Row, url string) (job int64, err error) {
	var digests []digest
	for _, m := range newMarker(t).marks(row, url) {
		digests = append(digests, m.digest)
	}
	job, err = pg.Value[int64](ctx, db, `SELECT m.job_id FROM rote.row_marks m
			JOIN rote.task_names n ON n.id = m.task_id LEFT JOIN rote.jobs j ON j.id = m.job_id
		WHERE m.digest = ANY ($1::uuid[]) AND n.lineage IN (SELECT lineage FROM rote.task_names WHERE name = $2)
			AND (j.finished_at IS NULL OR `+wasSent+`)
		ORDER BY m.job_id DESC LIMIT 1`, digests, t.Name)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return job, pg.Wrap("look for the row among those that were sent", err)
}

// Mark makes a row known as that of a job, as it is sent to each of some addresses. It keeps the job's other marks.
func (l *Ledger) Mark(ctx context.Context, job int64, row task.Row, urls ...string) error {
	for _, url := range urls {
		for _, m := range l.marker.marks(row, url) {
			err := pg.Exec(ctx, l.tx, `INSERT INTO rote.row_marks (job_id, digest, task_id, contents) VALUES ($1, $2, $3, $4)
				ON CONFLICT (job_id, digest) DO UPDATE SET task_id = $3`, job, m.digest, l.taskID, m.contents)
			if err != nil {
				return pg.Wrap("mark the row", err)
			}
		}
	}
	return nil
}
