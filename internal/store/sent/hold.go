package sent

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A Rival is another job that has sent a job's row, may have, or is about to.
type Rival struct {
	Job int64
	// State is "succeeded", "in_doubt" or "running".
	State string
	// Data is its result, and Incomplete what that lacks, unless it was pruned.
	Data       []byte
	Incomplete string
	// ByKey means that the rows share their key, and OtherValues that they differ otherwise.
	ByKey, OtherValues bool
	// OtherName is set if its task had both another name and other steps.
	OtherName string
	// OtherRecord is set for rows of a chain that agree only in what the task uses, and have no key to tell them apart.
	OtherRecord bool
}

// Hold gives an attempt the right to send its row, unless it returns a rival.
// Of two jobs that ask at once, one gets the right and the other waits for it.
func Hold(ctx context.Context, tx pgx.Tx, t *task.Task, job int64, attempt int, row task.Row) (*Rival, error) {
	marks, err := lockMarks(ctx, tx, job)
	if err == nil && len(marks) == 0 && t.Key != "" { // a job that a crawl has added
		var l *Ledger
		if l, err = Open(ctx, tx, t); err == nil {
			err = l.record(ctx, job, job)
		}
		if err == nil {
			marks, err = lockMarks(ctx, tx, job)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, m := range marks {
		digests := []digest{m.Digest}
		if m.Contents != nil {
			value, _ := row.Text(t.Key)
			digests = keySpellings(value)
		} else if m.Resend {
			continue
		}
		for _, d := range digests {
			if rival, err := findRival(ctx, tx, job, m, d); rival != nil && m.Chained {
				return compareRecords(ctx, tx, t, job, row, marks, rival)
			} else if rival != nil || err != nil {
				return rival, err
			}
		}
	}
	_, err = tx.Exec(ctx, `UPDATE rote.row_marks SET attempt = $2 WHERE job_id = $1`, job, attempt)
	return nil, err
}

// compareRecords looks closer at the rival of a row that was read from a site, and not written by a person. Such a row
// may change in fields that do not matter, such as an order's age, and two records may be alike in all that is entered.
func compareRecords(ctx context.Context, tx pgx.Tx, t *task.Task, job int64, row task.Row, stored []storedMark, rival *Rival,
) (*Rival, error) {
	url, err := pg.Value[string](ctx, tx, `SELECT url FROM rote.jobs WHERE id = $1`, job)
	if err != nil || t.Repeatable {
		return rival, err
	}
	marks := newMarker(t).marks(row, url)
	if t.Key != "" {
		same, err := pg.Value[bool](ctx, tx, `SELECT EXISTS (SELECT FROM rote.row_marks WHERE job_id = $1 AND digest = $2)`,
			rival.Job, marks[len(marks)-1].digest)
		rival.OtherValues = rival.OtherValues && !same
		return rival, err
	}
	for _, m := range stored {
		if m.Digest == marks[0].digest {
			if whole, err := findRival(ctx, tx, job, m, m.Digest); whole != nil || err != nil {
				return whole, err
			}
		}
	}
	rival.OtherRecord = true
	return rival, nil
}

type storedMark struct {
	Digest   digest
	Copy     int32
	TaskID   int32
	Contents []byte
	Resend   bool
	Chained  bool
}

// lockMarks returns a job's marks, the key's first. It locks them in the order of their digests, as every job does.
func lockMarks(ctx context.Context, tx pgx.Tx, job int64) (marks []storedMark, err error) {
	err = pg.Indexed(ctx, tx, func(row pgx.Rows) error {
		var m storedMark
		err := row.Scan(&m.Digest, &m.Copy, &m.TaskID, &m.Contents, &m.Resend, &m.Chained, nil)
		if marks = append(marks, m); m.Contents != nil {
			marks[0], marks[len(marks)-1] = m, marks[0]
		}
		return err
	}, `SELECT digest, copy, task_id, contents, (SELECT resend FROM rote.batches WHERE id = $2),
		(SELECT source_batch IS NOT NULL FROM rote.batches WHERE id = $2),
		pg_advisory_xact_lock($3, hashtext(digest::text))
		FROM rote.row_marks WHERE job_id = $1 ORDER BY digest`, job, job/pg.BatchSpan, lockMark)
	return marks, err
}

// findRival passes over jobs that have sent nothing. They ask again if they ever run.
func findRival(ctx context.Context, tx pgx.Tx, job int64, own storedMark, d digest) (rival *Rival, err error) {
	err = pg.Indexed(ctx, tx, func(row pgx.Rows) error {
		var contents []byte
		rival = &Rival{ByKey: own.Contents != nil}
		err := row.Scan(&rival.Job, &rival.State, &rival.Data, &rival.Incomplete, &contents, &rival.OtherName)
		rival.OtherValues = !bytes.Equal(contents, own.Contents)
		return err
	}, `SELECT m.job_id, coalesce(j.state::text, 'succeeded'), j.data, coalesce(j.incomplete, ''), m.contents,
			CASE WHEN other.name <> own.name AND other.steps <> own.steps THEN other.name ELSE '' END
		FROM rote.row_marks m JOIN rote.task_names other ON other.id = m.task_id
			JOIN rote.task_names own ON own.id = $4 LEFT JOIN rote.jobs j ON j.id = m.job_id
		WHERE m.digest = $1 AND m.copy = $2 AND m.job_id <> $3 AND other.lineage = own.lineage
			AND (j.id IS NULL OR j.state = 'running' AND j.attempt = m.attempt OR `+wasSent+`)
		ORDER BY m.job_id DESC LIMIT 1`, d, own.Copy, job, own.TaskID)
	return rival, err
}
