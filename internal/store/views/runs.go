package views

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/internal/store/series"
)

// A Run is one tick of a schedule. If it made no batch, its note says why.
type Run struct {
	schedules.Tick
	Standing  string          `json:"standing,omitempty" enum:"running,paused,no_worker,failed,partial,suspect,succeeded" doc:"A run has failed if it gave no result, and is partial if some of its jobs gave none."`
	Total     int64           `json:"total"`
	Succeeded int64           `json:"succeeded"`
	Suspect   int64           `json:"suspect"`
	Failed    int64           `json:"failed" doc:"Or in doubt."`
	Finished  bool            `json:"finished"`
	Changes   *series.Summary `json:"changes,omitempty"`
}

// selectRuns reads ticks t, which the caller goes on to choose.
const selectRuns = `SELECT t.at, coalesce(t.batch_id, 0), coalesce(note, ''), coalesce(total, 0),
		coalesce(succeeded - suspect - skipped, 0), coalesce(suspect, 0), coalesce(failed + in_doubt, 0), finished_at IS NOT NULL,
		summary, coalesce(total - failed - in_doubt - canceled - hidden, 0), coalesce(failed + in_doubt + canceled, 0),
		CASE WHEN b.id IS NULL OR finished_at IS NOT NULL THEN '' WHEN b.paused IS NOT NULL THEN 'paused'
			WHEN ` + unserved + ` THEN 'no_worker' ELSE 'running' END
	FROM rote.ticks t LEFT JOIN rote.batches b ON b.id = t.batch_id LEFT JOIN rote.reports r ON r.batch_id = t.batch_id `

// scan reads selectRuns, and then any further columns into more.
func (r *Run) scan(row pgx.Row, more ...any) error {
	var results, unread int64
	err := row.Scan(append([]any{&r.At, &r.Batch, &r.Note, &r.Total, &r.Succeeded, &r.Suspect, &r.Failed, &r.Finished,
		&r.Changes, &results, &unread, &r.Standing}, more...)...)
	switch {
	case !r.Finished:
		r.Changes = nil // they are of before a retry
	case unread > 0 && results == 0:
		r.Standing = "failed"
	case r.Suspect > 0:
		r.Standing = "suspect"
	case unread > 0:
		r.Standing = "partial"
	default:
		r.Standing = "succeeded"
	}
	r.Changes.Cover(results, unread)
	return err
}

// Runs lists a schedule's latest fifty ticks, newest first.
func (r Reader) Runs(ctx context.Context, schedule string) ([]Run, error) {
	rows, _ := r.db.Query(ctx, selectRuns+`WHERE t.schedule = $1 ORDER BY at DESC LIMIT 50`, schedule)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (run Run, err error) {
		err = run.scan(row)
		return run, err
	})
}

// LastRuns returns the latest finished run of each schedule that has one, by its name.
func (r Reader) LastRuns(ctx context.Context) (map[string]*Run, error) {
	runs := map[string]*Run{}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var name string
		run := new(Run)
		err := run.scan(row, &name)
		runs[name] = run
		return err
	}, `SELECT run.*, s.name FROM rote.schedules s,
		LATERAL (`+selectRuns+`WHERE t.schedule = s.name AND finished_at IS NOT NULL ORDER BY at DESC LIMIT 1) run`)
	return runs, pg.Wrap("read the schedules' last runs", err)
}

// A KnownAnswer is what a site has answered to a commit, and what that was judged to mean.
type KnownAnswer struct {
	ID        int64     `json:"id,string"`
	Task      string    `json:"task"`
	Site      string    `json:"site"`
	Step      string    `json:"step"`
	Said      []string  `json:"said" doc:"The new texts on the page, notices first."`
	Meaning   string    `json:"meaning" enum:"saved,refused"`
	Quote     string    `json:"quote,omitempty" doc:"The words that the model went by. There are none if a person judged."`
	CreatedAt time.Time `json:"created_at"`
}

// KnownAnswers lists the outcomes that steps have learned, newest first. said words a stored answer.
func KnownAnswers[Answer any](ctx context.Context, r Reader, c Cursor, said func(Answer) []string) (Page[KnownAnswer], error) {
	rows, _ := r.db.Query(ctx, `SELECT id, task, site, step, answer, meaning, quote, created_at FROM rote.outcomes
		WHERE $1::bigint = 0 OR id < $1 ORDER BY id DESC LIMIT $2`, c.From, c.Limit+1)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (k KnownAnswer, err error) {
		var answer Answer
		err = row.Scan(&k.ID, &k.Task, &k.Site, &k.Step, &answer, &k.Meaning, &k.Quote, &k.CreatedAt)
		k.Said = append([]string{}, said(answer)...)
		return k, err
	})
	return Paged(found, c, func(k KnownAnswer) int64 { return k.ID }), err
}
