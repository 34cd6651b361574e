package views

import (
	"context"
	"encoding/json"
	"time"

	"github.com/rote/rote/internal/store/pg"
)

// A Decision is what a person said of a job that waited for approval, or was in doubt.
type Decision struct {
	Job     int64     `json:"job,string"`
	Task    string    `json:"task"`
	Verdict string    `json:"verdict" enum:"approved,refused,done,not_done"`
	By      string    `json:"by" doc:"The name of a token, or the user and host that ran a command."`
	At      time.Time `json:"decided_at"`
}

// Batch is that of the job.
func (d Decision) Batch() int64 { return d.Job / pg.BatchSpan }

// Row is the job's place in its batch, from 1.
func (d Decision) Row() int64 { return d.Job % pg.BatchSpan }

// Decisions lists the latest ones, newest first. The target is a job or a batch, or 0 for all.
func (r Reader) Decisions(ctx context.Context, target int64, limit int) ([]Decision, error) {
	where := `$1::bigint = 0`
	if target >= pg.BatchSpan {
		where = `batch_id = $1::bigint / 1000000000 AND job_id = $1`
	} else if target > 0 {
		where = `batch_id = $1`
	}
	latest := ` AND decided_at IS NOT NULL ORDER BY decided_at DESC LIMIT $2`
	all, err := pg.Rows[Decision](ctx, r.db, `SELECT job_id, name, verdict, decided_by, decided_at FROM (
			(SELECT batch_id, job_id, verdict, decided_by, decided_at FROM rote.approvals WHERE `+where+latest+`)
			UNION ALL (SELECT batch_id, job_id, CASE WHEN took_effect THEN 'done' ELSE 'not_done' END, decided_by, decided_at
				FROM rote.resolutions WHERE `+where+latest+`)
		) d JOIN rote.batches b ON b.id = batch_id ORDER BY decided_at DESC, job_id DESC LIMIT $2`, target, limit)
	return all, pg.Wrap("read the decisions", err)
}

// A PastTask is a task that has sent forms, as its latest batch had it.
type PastTask struct {
	Batch int64
	At    time.Time
	Task  json.RawMessage
}

// PastTasks lists the hundred that ran last, of those whose rows are remembered.
func (r Reader) PastTasks(ctx context.Context) ([]PastTask, error) {
	return pg.Rows[PastTask](ctx, r.db, `SELECT b.id, b.created_at, b.task FROM (SELECT DISTINCT name FROM rote.task_names) n,
		LATERAL (SELECT * FROM rote.batches WHERE name = n.name ORDER BY id DESC LIMIT 1) b ORDER BY b.id DESC LIMIT 100`)
}

// LatestBatch returns that of a task, or 0.
func (r Reader) LatestBatch(ctx context.Context, name string) (int64, error) {
	return pg.Value[int64](ctx, r.db, `SELECT coalesce(max(id), 0) FROM rote.batches WHERE name = $1`, name)
}
