package queue

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
)

// unknownPause begins the reason for a pause that resolving the batch's jobs ends.
const unknownPause = "a person must say what the site's answer means"

// An UnknownOutcome is a site's answer to a step of a task, which nobody has judged.
type UnknownOutcome struct {
	Site, Step string
	Answer     json.RawMessage
	// Said is the answer in words.
	Said string
	// Patience is how many jobs in doubt may have such an answer before their batch is paused.
	Patience int
}

// NoteUnknown keeps the answer that is leaving a job in doubt, so that resolving the job teaches
// its meaning. It pauses a batch that has more to send and has run out of patience.
func (q *Queue) NoteUnknown(ctx context.Context, j *Job, u UnknownOutcome) error {
	reason := fmt.Sprintf("%s. It answered job %d with %s. Look at the site, then run `rote resolve %[2]d --done` or `--not-done`", unknownPause, j.ID, u.Said)
	_, err := q.db.Exec(ctx, `WITH noted AS (
			INSERT INTO rote.unknown_outcomes VALUES ($1, $2, $3, $4, $5, $6, $7::text::json)
			ON CONFLICT (job_id) DO UPDATE SET attempt = $2, site = $5, step = $6, answer = excluded.answer
		)
		UPDATE rote.batches SET paused = coalesce(paused, $8) WHERE id = $3 AND total > succeeded + failed + in_doubt + canceled + 1
			AND $9 <= 1 + (SELECT count(*) FROM rote.unknown_outcomes WHERE batch_id = $3 AND job_id <> $1)`,
		j.ID, j.Attempt, j.Batch, j.Task.Name, u.Site, pg.Text(u.Step), string(cleanJSON(u.Answer)), pg.Text(reason), u.Patience)
	return err
}

// Resolve settles the target's jobs in doubt on a person's word, and returns how many. Those that took
// effect succeed, with the source "resolved". The others fail, and can be retried. An unknown answer
// that left one in doubt is from now on known to mean the same.
func (q *Queue) Resolve(ctx context.Context, t Target, tookEffect bool) (int64, error) {
	return q.resolve(ctx, t, tookEffect, true)
}

// ResolveOnce is Resolve for a verdict that says nothing of other jobs with the same answer.
func (q *Queue) ResolveOnce(ctx context.Context, t Target, tookEffect bool) (int64, error) {
	return q.resolve(ctx, t, tookEffect, false)
}

func (q *Queue) resolve(ctx context.Context, t Target, tookEffect, teach bool) (int64, error) {
	set, meaning := `state = 'succeeded', source = 'resolved', error_code = NULL, error_message = NULL, `, "saved"
	if !tookEffect {
		meaning = "refused"
		set = `state = 'failed', intent_at = NULL, error_code = '` + string(fault.NotDone) + `', error_message = 'the job was in doubt, and was resolved as not done', `
	}
	n, err := q.changeThen(ctx, t, set+setFinished, `state = 'in_doubt'`, `INSERT INTO rote.outcomes (task, site, step, answer, meaning)
		SELECT task, site, step, answer, $4 FROM rote.unknown_outcomes u JOIN changed c ON c.id = u.job_id AND c.attempt = u.attempt WHERE $5`, meaning, teach)
	if err != nil || n == 0 {
		return n, err
	}
	_, err = q.db.Exec(ctx, `WITH settled AS (
			DELETE FROM rote.unknown_outcomes u USING rote.jobs j WHERE u.batch_id = $1 AND j.id = u.job_id AND j.state NOT IN ('in_doubt', 'running')
		)
		UPDATE rote.batches SET paused = NULL WHERE id = $1 AND starts_with(paused, $2)`, t.Batch(), unknownPause)
	return n, err
}

// Progress reports why a batch is paused, or "", and whether any of its jobs has succeeded.
func (q *Queue) Progress(ctx context.Context, batch int64) (paused string, succeeded bool, err error) {
	err = q.db.QueryRow(ctx, `SELECT coalesce(paused, ''), succeeded > 0 FROM rote.batches WHERE id = $1`, batch).Scan(&paused, &succeeded)
	return paused, succeeded, err
}
