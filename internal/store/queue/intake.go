package queue

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/task"
)

// An intake makes jobs of what is handed to a batch, within the transaction that has the batch locked.
type intake struct {
	dueHandover

	tx   pgx.Tx
	task *task.Task
	// total counts the batch's jobs with those that are added, and runnable those that have a row to run.
	total, runnable int64
	// free holds jobs that have done nothing and whose rows no longer hold. They are given new rows before any job is added.
	free []int64
	// replaced holds all that were ever free.
	replaced []int64
	// hosts holds the first two that the new rows lead to.
	hosts []string

	// Not yet written.
	added, reused jobValues
	sources       *pgx.Batch
}

// jobValues are jobs by column. One with a code has failed, and has no URL.
type jobValues struct {
	ids                   []int64
	urls, codes, messages []string
	inputs                [][]byte
}

func (v jobValues) args() []any { return []any{v.ids, v.urls, v.inputs, v.codes, v.messages} }

func newIntake(ctx context.Context, tx pgx.Tx, d dueHandover, t *task.Task) (in *intake, err error) {
	in = &intake{dueHandover: d, tx: tx, task: t, total: d.Total, sources: &pgx.Batch{}}
	if d.MaxRows > 0 {
		in.runnable, err = pg.Value[int64](ctx, tx, `SELECT count(*) FROM rote.jobs
			WHERE id BETWEEN $1 AND $1 + $2 AND url <> ''`, d.Batch*pg.BatchSpan, d.Total)
	}
	return in, err
}

// take brings the jobs that came from a source into line with what it offers now. A row that is offered again keeps its
// job. If a job has used a row that no longer holds, the other rows fail: one of them may be the same record, corrected.
func (in *intake) take(ctx context.Context, s source, offers []offer) error {
	held, offers, stale, err := in.match(ctx, s.Jobs, offers)
	if err != nil {
		return err
	}
	if stale != 0 && len(offers) == 0 {
		offers = []offer{{row: s.Input}}
	}
	for _, o := range offers {
		if stale != 0 && o.problem == nil {
			o.problem = fault.New(fault.NotHandedOn, "batch %d has read this again, with other values than job %d "+
				"has already used; put it right by hand", in.Source, stale)
		}
		if id := in.add(o); id != 0 {
			held = append(held, id)
		}
		// Postgres ends a transaction that it has not heard from for a while.
		if len(in.added.ids)+len(in.reused.ids) >= jobsPerChange {
			if err := in.flush(ctx); err != nil {
				return err
			}
		}
	}
	in.sources.Queue(`INSERT INTO rote.handovers VALUES ($1, $2, $3, $4, coalesce($5::bigint[], '{}'))
		ON CONFLICT (source_job) DO UPDATE SET finish_order = $3, suspect = $4, jobs = excluded.jobs`,
		s.ID, in.Batch, s.FinishOrder, s.Suspect, held)
	return nil
}

// match returns the earlier jobs that stay, the offers that have none, and a job that has used a row which is not offered.
func (in *intake) match(ctx context.Context, earlier []int64, offers []offer) (held []int64, rest []offer, stale int64, _ error) {
	if len(earlier) == 0 {
		return nil, offers, 0, nil
	}
	type job struct {
		ID            int64
		Row           string
		Failure, Used bool
	}
	found, err := pg.Rows[job](ctx, in.tx, `SELECT id, input::text, url = '',
			state IN ('running', 'succeeded', 'in_doubt', 'canceled')
		FROM rote.jobs WHERE id = ANY ($1) ORDER BY 4 DESC, id FOR NO KEY UPDATE`, earlier)
	unmatched := map[string]int{}
	for _, o := range offers {
		if o.problem == nil {
			unmatched[string(o.row)]++
		}
	}
	for _, j := range found {
		switch {
		case !j.Failure && unmatched[j.Row] > 0:
			unmatched[j.Row]--
			held = append(held, j.ID)
		case j.Used:
			held, stale = append(held, j.ID), j.ID
		default:
			if in.free, in.replaced = append(in.free, j.ID), append(in.replaced, j.ID); !j.Failure {
				in.runnable--
			}
		}
	}
	for _, o := range offers {
		if o.problem != nil {
			rest = append(rest, o)
		} else if unmatched[string(o.row)] > 0 {
			unmatched[string(o.row)]--
			rest = append(rest, o)
		}
	}
	return held, rest, stale, err
}

// add returns the job that an offer becomes, or 0 if the batch is a sample that has enough.
func (in *intake) add(o offer) (id int64) {
	var url, code, message string
	if o.problem == nil {
		if in.MaxRows > 0 && in.runnable >= in.MaxRows {
			return 0
		}
		url, o.problem = in.task.JobURL(o.row)
	}
	if o.problem == nil {
		in.runnable++
		if host := pg.Text(task.Host(url)); len(in.hosts) < 2 && !slices.Contains(in.hosts, host) {
			in.hosts = append(in.hosts, host)
		}
	} else {
		f := fault.From(o.problem)
		url, code, message = "", string(f.Code), pg.Text(f.Message[:min(len(f.Message), maxMessage)])
	}
	to := &in.added
	if len(in.free) > 0 {
		to, id, in.free = &in.reused, in.free[0], in.free[1:]
	} else {
		in.total++
		id = in.Batch*pg.BatchSpan + in.total
	}
	input, _ := o.row.MarshalJSON() // It never fails.
	to.ids, to.urls, to.inputs = append(to.ids, id), append(to.urls, pg.Text(url)), append(to.inputs, input)
	to.codes, to.messages = append(to.codes, code), append(to.messages, message)
	return id
}

const (
	newJobs = `(SELECT id, url, input::json, nullif(code, '') AS code, nullif(message, '') AS message,
			CASE WHEN code = '' THEN 'queued' ELSE 'failed' END::rote.job_state AS state,
			CASE WHEN code <> '' THEN now() END AS finished_at,
			CASE WHEN code <> '' THEN nextval('rote.finish_order') END AS finish_order
		FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[]) AS v(id, url, input, code, message)) n`
	// setUnused clears what the attempts at a job's earlier row have left.
	setUnused = `retries = 0, crashes = 0, approved = false, closes = false, meta = NULL, evidence = NULL, incomplete = NULL,
		source = NULL, engine = NULL, recipe_id = NULL, recipe_version = NULL, kept = NULL,
		data = NULL, earlier = NULL, earlier_at = NULL`
)

func (in *intake) flush(ctx context.Context) error {
	b := in.sources
	if len(in.added.ids) > 0 {
		b.Queue(`INSERT INTO rote.jobs (id, url, input, error_code, error_message, state, finished_at, finish_order, batch_id)
			SELECT *, id / 1000000000 FROM `+newJobs, in.added.args()...)
	}
	if len(in.reused.ids) > 0 {
		b.Queue(`UPDATE rote.jobs j SET url = n.url, input = n.input, error_code = n.code, error_message = n.message,
			state = n.state, finished_at = n.finished_at, finish_order = n.finish_order, run_at = now(), `+setUnused+`
			FROM `+newJobs+` WHERE j.id = n.id`, in.reused.args()...)
	}
	in.added, in.reused, in.sources = jobValues{}, jobValues{}, &pgx.Batch{}
	return in.tx.SendBatch(ctx, b).Close()
}

// finish lets the batch run. Jobs cannot be removed, so those that are still free succeed with no result.
func (in *intake) finish(ctx context.Context) error {
	in.sources.Queue(`UPDATE rote.jobs SET state = 'succeeded', hidden = true, url = '', error_code = NULL,
		error_message = NULL, `+setUnused+`, `+setFinished+` WHERE id = ANY ($1)`, in.free)
	in.sources.Queue(`UPDATE rote.batches SET handover = 'done', finished_at = `+settled+`,
			host = CASE WHEN $2::text[] IS NULL THEN host WHEN cardinality($2) = 1 AND ($3 OR host = $2[1]) THEN $2[1] END
		WHERE id = $1`, in.Batch, in.hosts, in.Total == 0)
	// A batch whose last job ended while it waited has had no closing audit.
	in.sources.Queue(reviewJobs, reviewArgs([]int64{in.Batch}, nil)...)
	if err := in.flush(ctx); err != nil || !sent.Tracks(in.task) {
		return err
	}
	ledger, err := sent.Open(ctx, in.tx, in.task)
	if err != nil {
		return err
	}
	return ledger.Amend(ctx, in.Batch, in.Total, in.total, in.replaced)
}
