package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A batch that is not paused is due when its source has finished, which is after any closing audit, and no
// search for wrong results is under way that may yet take some of the source's back.
const dueHandovers = `SELECT b.id, b.source_batch, b.total, coalesce(b.max_rows, 0)
	FROM rote.batches b JOIN rote.batches s ON s.id = b.source_batch
	WHERE b.handover = 'pending' AND b.paused IS NULL AND $1 IN (0::bigint, b.id) AND s.finished_at IS NOT NULL
		AND NOT EXISTS (SELECT FROM rote.bad_spans span, LATERAL (SELECT FROM rote.jobs j
			WHERE j.id BETWEEN s.id * 1000000000 AND s.id * 1000000000 + s.total AND rote.in_span(j, span) LIMIT 1) j
			WHERE NOT span.applied)
	ORDER BY b.id`

type dueHandover struct{ Batch, Source, Total, MaxRows int64 }

// HandOver gives a batch the results of its source as rows, if that is due. With batch 0, it does so for all that
// are due. Each batch gets all that is new in one transaction, so any number of processes may call it, and may die.
func (q *Queue) HandOver(ctx context.Context, batch int64) error {
	due, err := pg.Rows[dueHandover](ctx, q.db, dueHandovers, batch)
	errs := []error{err}
	for _, d := range due {
		t, err := q.Task(ctx, d.Source)
		if err == nil {
			err = q.transact(ctx, func(tx pgx.Tx) error { return handOver(ctx, tx, d, t) })
			if err != nil && ctx.Err() == nil && !pg.Outage(err) { // or every worker would try again for ever
				err = errors.Join(err, q.PauseBatch(ctx, d.Batch, fmt.Sprint("its rows could not be handed on: ", err)))
			}
		}
		errs = append(errs, pg.Wrap(fmt.Sprintf("hand batch %d on to batch %d", d.Source, d.Batch), err))
	}
	return errors.Join(errs...)
}

// sourcesAtOnce is how many results are held in memory, unless the next task groups them.
const sourcesAtOnce = 500

func handOver(ctx context.Context, tx pgx.Tx, d dueHandover, t *task.Task) error {
	if err := pg.Exec(ctx, tx, `SELECT rote.lock_batches($1)`, []int64{d.Source, d.Batch}); err != nil {
		return err
	}
	still, err := pg.Rows[dueHandover](ctx, tx, dueHandovers, d.Batch)
	if err != nil || len(still) == 0 {
		return err
	}
	total, err := pg.Value[int64](ctx, tx, `SELECT total FROM rote.batches WHERE id = $1`, d.Source)
	if err != nil {
		return err
	}
	to, err := newIntake(ctx, tx, still[0], t.Then)
	if err != nil {
		return err
	}
	base, grouped := d.Source*pg.BatchSpan, t.Then.GroupBy != ""
	var all []offer
	for from := base + 1; from <= base+total; from += sourcesAtOnce {
		sources, err := pg.Rows[source](ctx, tx, selectSources, pgx.QueryExecModeExec, from, from+sourcesAtOnce-1)
		for _, s := range sources {
			if grouped {
				all = append(all, s.offers(t)...)
			} else if err == nil {
				err = to.take(ctx, s, s.offers(t))
			}
		}
		if err == nil {
			err = to.flush(ctx)
		}
		if err != nil {
			return err
		}
	}
	if grouped {
		whole := source{ID: base}
		whole.Jobs, err = pg.Value[[]int64](ctx, tx, `SELECT (SELECT jobs FROM rote.handovers WHERE source_job = $1)`, base)
		if err == nil {
			err = to.take(ctx, whole, group(t.Then, all))
		}
		if err != nil {
			return err
		}
	}
	return to.finish(ctx)
}

// A source is a job of the earlier batch, whose outcome is new since it was last handed on.
type source struct {
	ID, FinishOrder         int64
	Suspect, Hidden         bool
	State                   jobs.State
	Source, URL, Incomplete string
	ErrorCode, ErrorMessage string
	Input, Data             []byte
	// Jobs are those that its earlier outcomes have become.
	Jobs []int64
}

const selectSources = `SELECT j.id, j.finish_order, j.suspect, j.hidden, j.state::text, coalesce(j.source, ''), j.url,
		coalesce(j.incomplete, ''), coalesce(j.error_code, ''), coalesce(j.error_message, ''), j.input, j.data, h.jobs
	FROM rote.jobs j LEFT JOIN LATERAL (SELECT * FROM rote.handovers WHERE source_job = j.id LIMIT 1) h ON true
	WHERE j.id BETWEEN $1 AND $2 AND (h.finish_order, h.suspect) IS DISTINCT FROM (j.finish_order, j.suspect)
	ORDER BY j.id`

// An offer is a row for the next task or, if it has a problem, a failed job that says why there is none.
type offer struct {
	row     task.Row
	problem error
}

func (s source) offers(t *task.Task) (offers []offer) {
	missing := func(format string, args ...any) []offer {
		return append(offers, offer{s.Input, fault.New(fault.NotHandedOn, "job %d of %s %s", s.ID, t.Name,
			fmt.Sprintf(format, args...))})
	}
	switch {
	case s.ErrorCode == string(fault.NotHandedOn):
		return []offer{{s.Input, fault.New(fault.NotHandedOn, "%s", s.ErrorMessage)}}
	case s.State == jobs.Failed:
		return missing("failed as %s: %s", s.ErrorCode, s.ErrorMessage)
	case s.State == jobs.InDoubt:
		return missing("is in doubt: %s", s.ErrorMessage)
	case s.State == jobs.Canceled:
		return missing("was canceled")
	case s.Suspect:
		return missing("is suspect; read the suspect results of batch %d again", s.ID/pg.BatchSpan)
	case s.Source == string(jobs.Skipped):
		return nil
	case s.Source == "duplicate" && len(s.Data) == 0 && t.HandsOnData():
		return missing("was sent before, and what it read then is not known")
	case s.Incomplete != "" && t.Sends() && t.HandsOnData(): // it may have left out the steps that read
		return missing("did not do all its steps: %s", s.Incomplete)
	}
	if !s.Hidden {
		rows, err := t.NextRows(s.Input, s.URL, s.Data)
		if err != nil {
			return missing("gives no rows: %v", err)
		}
		for row, err := range t.Then.WithDates(jobs.Rows(rows...), time.Now()) {
			offers = append(offers, offer{row, err})
		}
	}
	if s.Incomplete != "" {
		return missing("is incomplete, so rows may be missing: %s", s.Incomplete)
	}
	return offers
}

// group applies a task's group_by. While any result is missing, so may be a row of any group, and none is made.
func group(t *task.Task, offers []offer) (groups []offer) {
	for _, o := range offers {
		if o.problem != nil {
			f := fault.From(o.problem)
			groups = append(groups, offer{o.row, fault.New(f.Code, "%s (no group is made, as any may lack a row)",
				f.Message)})
		}
	}
	if groups != nil {
		return groups
	}
	rows := func(yield func(task.Row, error) bool) {
		for _, o := range offers {
			if !yield(o.row, nil) {
				return
			}
		}
	}
	for row, err := range t.Group(rows) {
		if err != nil {
			err = fault.New(fault.BadInput, "%w", err)
		}
		groups = append(groups, offer{row, err})
	}
	return groups
}
