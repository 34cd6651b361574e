package views

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/jobs"
)

// Pace returns a batch's jobs per second over about the last minute, and the schedule that made it, if any.
// removed says that the schedule is no more. It decodes into summary how the run differs from those before.
func (r Reader) Pace(ctx context.Context, s jobs.Status, summary any) (rate float64, schedule string, removed bool, err error) {
	err = r.db.QueryRow(ctx, `SELECT
		coalesce((SELECT greatest(sum(succeeded + failed), 0) / greatest(extract(epoch FROM now() - greatest(min(at), $2)), 1)
			FROM rote.throughput WHERE batch_id = $1 AND at > now() - interval '1 minute'), 0),
		coalesce((SELECT schedule FROM rote.reports WHERE batch_id = $1), ''),
		NOT EXISTS (SELECT FROM rote.batches b JOIN rote.ticks ON batch_id = ANY (b.chain || b.id) WHERE b.id = $1),
		(SELECT summary FROM rote.reports WHERE batch_id = $1)`, s.Batch, s.CreatedAt).Scan(&rate, &schedule, &removed, summary)
	return rate, schedule, removed && schedule != "", err
}

// A Failure is the failed jobs that share an error code.
type Failure struct {
	Code    string `json:"code"`
	Count   int64  `json:"count"`
	Meaning string `json:"meaning"`
	Remedy  string `json:"remedy"`
	Example string `json:"example" doc:"The message of one of the jobs."`
}

// Failures lists a batch's failed jobs by cause, most first. It leaves Meaning and Remedy to the caller.
func (r Reader) Failures(ctx context.Context, s jobs.Status) ([]Failure, error) {
	failures := []Failure{}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var f Failure
		err := row.Scan(&f.Code, &f.Example)
		f.Count = s.FailedByCode[f.Code]
		failures = append(failures, f)
		return err
	}, `SELECT code, coalesce((SELECT error_message FROM rote.jobs
			WHERE batch_id = $1 AND state = 'failed' AND error_code = code LIMIT 1), '')
		FROM unnest($2::text[]) AS code`, s.Batch, slices.Sorted(maps.Keys(s.FailedByCode)))
	slices.SortStableFunc(failures, func(x, y Failure) int { return cmp.Compare(y.Count, x.Count) })
	return failures, err
}

// A Use is what one job that succeeded spent on models.
type Use struct {
	URL                       string
	Replayed                  bool
	Calls, Prompt, Completion float64
	// Replays is how many pages its recipe has replayed, in any batch.
	Replays int64
}

// Uses reads those of a batch's first 20,000 jobs, or with onlyAsked the first 1,000 of them that called a model.
func (r Reader) Uses(ctx context.Context, batch int64, onlyAsked bool) ([]Use, error) {
	rows, _ := r.db.Query(ctx, `SELECT url, source IS NOT DISTINCT FROM 'replay', model_calls::float8,
			prompt_tokens::float8, completion_tokens::float8,
			coalesce((SELECT replays FROM rote.recipes WHERE id = j.recipe_id), 0)
		FROM rote.jobs j WHERE id BETWEEN $1 AND $1::bigint + 20000 AND state = 'succeeded' AND (model_calls > 0 OR NOT $2)
		ORDER BY id LIMIT CASE WHEN $2 THEN 1000 END`, batch*pg.BatchSpan, onlyAsked)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Use])
}

// An Approval is a commit that waits for a person, or on which one has decided.
type Approval struct {
	Job       int64      `json:"job,string"`
	Shown     string     `json:"shown" doc:"What the job would send."`
	Verdict   string     `json:"verdict,omitempty" enum:"approved,refused"`
	By        string     `json:"by,omitempty"`
	DecidedAt *time.Time `json:"decided_at,omitempty"`
}

// Waiting lists the jobs that wait for approval. The target is a job of the batch, or the batch itself.
func (r Reader) Waiting(ctx context.Context, batch, target int64) ([]Approval, error) {
	rows, _ := r.db.Query(ctx, `SELECT id AS job, coalesce((SELECT shown FROM rote.approvals a
			WHERE a.batch_id = $1 AND job_id = j.id ORDER BY a.id DESC LIMIT 1), error_message, '') AS shown
		FROM rote.jobs j WHERE batch_id = $1 AND state = 'waiting' AND $2 IN (id, batch_id) ORDER BY id`, batch, target)
	return pgx.CollectRows(rows, pgx.RowToStructByNameLax[Approval])
}

// HitRate counts the pages that a recipe read, among the latest 2,000 jobs of its task, and those that it replayed.
func (r Reader) HitRate(ctx context.Context, task string, recipe int64) (read, replayed int64, err error) {
	const recentJobs = 2000
	err = pg.Indexed(ctx, r.db, func(row pgx.Rows) error { return row.Scan(&read, &replayed) },
		`SELECT count(*), count(*) FILTER (WHERE source = 'replay') FROM (
			SELECT j.* FROM (SELECT id FROM rote.batches WHERE name = $1 ORDER BY id DESC) b, LATERAL (
				SELECT recipe_id, source FROM rote.jobs WHERE batch_id = b.id AND finish_order IS NOT NULL
					AND id > b.id * 1000000000 AND id < (b.id + 1) * 1000000000
				ORDER BY finish_order DESC LIMIT $3) j
			LIMIT $3) recent
		WHERE recipe_id = $2 AND source IS NOT NULL`, task, recipe, recentJobs)
	return read, replayed, err
}

// A LearnedStep is what an instruction or a goal came to on one layout of a site.
type LearnedStep struct {
	ID          int64     `json:"id,string"`
	Task        string    `json:"task"`
	Site        string    `json:"site"`
	Instruction string    `json:"instruction"`
	Actions     []string  `json:"actions" doc:"They are for people, and their form may change."`
	CreatedAt   time.Time `json:"created_at"`
	AsOf        string    `json:"as_of" doc:"Give it to DELETE /plans, which then spares a task that has learned more since."`
}

// Plans lists what steps have learned, newest first. describe words the actions of a stored plan.
func Plans[Plan any](ctx context.Context, r Reader, c Cursor, describe func(Plan) []string) (Page[LearnedStep], error) {
	rows, _ := r.db.Query(ctx, `SELECT id, task, site, instruction, plan, created_at,
			concat((SELECT max(id) FROM rote.plans), '.', (SELECT coalesce(max(id), 0) FROM rote.outcomes)) FROM rote.plans
		WHERE $1::bigint = 0 OR id < $1 ORDER BY id DESC LIMIT $2`, c.From, c.Limit+1)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s LearnedStep, err error) {
		var plan Plan
		err = row.Scan(&s.ID, &s.Task, &s.Site, &s.Instruction, &plan, &s.CreatedAt, &s.AsOf)
		s.Actions = describe(plan)
		return s, err
	})
	return Paged(found, c, func(s LearnedStep) int64 { return s.ID }), err
}

// A ScheduleState is the health of a schedule's runs, and why its last tick made no batch, if it made none.
type ScheduleState[Health any] struct {
	Health  Health
	Skipped string
}

// ScheduleStates reads one state for each name, in order. series holds the name of each one's series.
func ScheduleStates[Health any](ctx context.Context, r Reader, names, series []string) ([]ScheduleState[Health], error) {
	rows, _ := r.db.Query(ctx, `SELECT coalesce((SELECT health FROM rote.series WHERE name = s.series), '{}'),
		coalesce((SELECT CASE WHEN batch_id IS NULL THEN note END FROM rote.ticks
			WHERE schedule = s.name ORDER BY at DESC LIMIT 1), '')
		FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS s (name, series, n) ORDER BY n`, names, series)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ScheduleState[Health]])
}

// StoredChanges lists the records in which a batch differs from the runs before it.
func (r Reader) StoredChanges(ctx context.Context, batch int64, c Cursor) (Page[series.Change], error) {
	var last int64
	var count int
	rows, _ := r.db.Query(ctx, `SELECT n, change FROM rote.changes WHERE batch_id = $1 AND n > $2 ORDER BY n LIMIT $3`,
		batch, c.From, c.Limit+1)
	changes, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (one series.Change, err error) {
		if count++; count <= c.Limit { // the extra row only shows that there is a next page
			err = row.Scan(&last, &one)
		}
		return one, err
	})
	return Paged(changes, c, func(series.Change) int64 { return last }), err
}
