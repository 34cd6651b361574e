package views

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// This file reads what keeps work from being done: sites that are down, no worker, and models that failed their exam.

// A TroubledSite is a host on which jobs' last attempts found the site down, in error or unwilling.
type TroubledSite struct {
	Host     string    `json:"host"`
	Failed   int64     `json:"failed" doc:"Jobs, however many attempts each has had."`
	Retrying int64     `json:"retrying" doc:"Jobs that will be tried again."`
	Stale    int64     `json:"stale" doc:"Suspect results that could not be read again."`
	AtLeast  bool      `json:"at_least,omitempty" doc:"Set if there are more, since only the latest 5,000 jobs are counted."`
	Job      int64     `json:"job,string" doc:"The latest of them, whose error and time follow."`
	Code     string    `json:"code"`
	Message  string    `json:"message"`
	At       time.Time `json:"at"`
}

// Batch is that of the latest job.
func (s TroubledSite) Batch() int64 { return s.Job / pg.BatchSpan }

// siteTrouble is the condition of the index jobs_site_trouble.
const siteTrouble = `(error_code IN ('unreachable', 'page_timeout', 'robots_unreachable', 'bad_status', 'blocked')
	OR error_code = 'rate_limited' AND finished_at IS NOT NULL)`

// TroubledSites lists up to ten that had trouble in a span that ends now, most jobs first.
func (r Reader) TroubledSites(ctx context.Context, span time.Duration) ([]TroubledSite, error) {
	const mostJobs, mostSites = 5000, 10
	sites, places, n := []TroubledSite{}, map[string]int{}, 0
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var s TroubledSite
		var state jobs.State
		if err := row.Scan(&s.Job, &s.Host, (*string)(&state), &s.Code, &s.Message, &s.At); err != nil {
			return err
		}
		s.Host = task.Host(s.Host)
		at, known := places[s.Host]
		if n++; !known {
			at, places[s.Host], sites = len(sites), len(sites), append(sites, s)
		}
		switch state {
		case jobs.Failed, jobs.InDoubt:
			sites[at].Failed++
		case jobs.Succeeded:
			sites[at].Stale++
		default:
			sites[at].Retrying++
		}
		return nil
	}, `SELECT id, left(url, 300), state::text, error_code, left(error_message, 300), started_at FROM rote.jobs
		WHERE `+siteTrouble+` AND started_at > now() - $1::interval ORDER BY started_at DESC LIMIT $2`, span, mostJobs)
	slices.SortStableFunc(sites, func(a, b TroubledSite) int {
		return cmp.Compare(b.Failed+b.Retrying+b.Stale, a.Failed+a.Retrying+a.Stale)
	})
	for i := range sites {
		sites[i].AtLeast = n == mostJobs
	}
	return sites[:min(len(sites), mostSites)], pg.Wrap("look for sites that are down", err)
}

// unserved is true of a batch b that no live worker would take. A `rote run` takes all of its chain.
const unserved = `NOT EXISTS (SELECT FROM rote.workers
	WHERE lease_until > now() AND CASE WHEN batch_id IS NULL THEN b.queue = ANY (queues) AND NOT b.attended
		ELSE batch_id = ANY (b.chain || b.id) END)`

// A Stall is the work that waits for want of a worker.
type Stall struct {
	// Jobs, which are in Batches, could start if their Queues had a worker.
	Jobs    int64
	Queues  []string
	Batches []int64
	// Attended counts those of them that are kept for a `rote run` which has stopped. Their queues are not listed.
	Attended int64
	// NoWorker is set if none is running but for those of a single batch. Schedules then counts those that cannot fire.
	NoWorker  bool
	Schedules int64
}

// Stall looks at one batch, or at all if that is 0.
func (r Reader) Stall(ctx context.Context, batch int64) (s Stall, err error) {
	err = pg.Indexed(ctx, r.db, pg.Into(&s.Jobs, &s.Queues, &s.Batches, &s.Attended, &s.NoWorker, &s.Schedules), `
		WITH stalled AS MATERIALIZED (
			SELECT id, queue, attended, total - succeeded - failed - in_doubt - canceled
				- (SELECT count(*) FROM rote.jobs WHERE batch_id = b.id AND state = 'waiting')
				- (SELECT count(*) FROM rote.jobs WHERE batch_id = b.id AND state = 'paused') AS n
			FROM rote.batches b WHERE finished_at IS NULL AND paused IS NULL AND $1 IN (0::bigint, id) AND `+unserved+`)
		SELECT coalesce(sum(n), 0)::bigint, array_agg(DISTINCT queue) FILTER (WHERE NOT attended), array_agg(id),
			coalesce(sum(n) FILTER (WHERE attended), 0)::bigint,
			NOT EXISTS (SELECT FROM rote.workers WHERE lease_until > now() AND batch_id IS NULL),
			(SELECT count(*) FROM rote.schedules WHERE NOT paused)
		FROM stalled WHERE n > 0`, batch)
	if !s.NoWorker {
		s.Schedules = 0
	}
	return s, pg.Wrap("look for work that no worker takes", err)
}

// A Model is one that a live worker may ask, or that has taken the exam.
type Model struct {
	Name  string `json:"name" doc:"With its endpoint."`
	InUse bool   `json:"in_use"`
	Exams []Exam `json:"exams"`
}

// An Exam is how a model did in one subject.
type Exam struct {
	Subject string    `json:"subject"`
	Passed  bool      `json:"passed"`
	Mistake string    `json:"mistake,omitempty"`
	At      time.Time `json:"at"`
}

// Models lists those that workers report, and then those that were examined in the last day.
func (r Reader) Models(ctx context.Context, workers []Worker) ([]Model, error) {
	models, names := []Model{}, []string{}
	place := func(name string, inUse bool) int {
		if !slices.Contains(names, name) {
			models, names = append(models, Model{name, inUse, []Exam{}}), append(names, name)
		}
		return slices.Index(names, name)
	}
	for _, w := range workers {
		for _, name := range w.Report.Models {
			place(name, true)
		}
	}
	var name string
	var e Exam
	rows, _ := r.db.Query(ctx, `SELECT model, subject, prompts <> '', mistake, taken_at FROM rote.exams
		WHERE model = ANY ($1) OR taken_at > now() - interval '1 day' ORDER BY model, taken_at`, names)
	_, err := pgx.ForEachRow(rows, []any{&name, &e.Subject, &e.Passed, &e.Mistake, &e.At}, func() error {
		at := place(name, false)
		models[at].Exams = append(models[at].Exams, e)
		return nil
	})
	return models, pg.Wrap("read the models' exams", err)
}
