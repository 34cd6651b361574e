package views

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
)

// points is how many steps a span is cut into.
const points = 60

// Spans name the lengths of time that an [Activity] can cover. A step of each
// is a whole number of the ten seconds in which throughput is kept.
var Spans = []string{"10m", "1h", "6h", "24h", "7d"}

// ParseSpan reads one of Spans. Empty text is the shortest.
func ParseSpan(text string) (time.Duration, error) {
	span, ok := map[string]time.Duration{
		"": 10 * time.Minute, "10m": 10 * time.Minute, "1h": time.Hour, "6h": 6 * time.Hour, "24h": 24 * time.Hour,
		"7d": 7 * 24 * time.Hour,
	}[text]
	if !ok {
		return 0, fault.New(fault.BadInput, "the span must be one of %v, not %q", Spans, text)
	}
	return span, nil
}

// Counts are what was finished and spent in some time.
type Counts struct {
	Succeeded  int64 `json:"succeeded"`
	Failed     int64 `json:"failed" doc:"Or in doubt."`
	Replayed   int64 `json:"replayed"`
	ModelCalls int64 `json:"model_calls"`
	Tokens     int64 `json:"tokens"`
}

func (c *Counts) add(d Counts) {
	*c = Counts{c.Succeeded + d.Succeeded, c.Failed + d.Failed, c.Replayed + d.Replayed, c.ModelCalls + d.ModelCalls,
		c.Tokens + d.Tokens}
}

// A Point is one step of an Activity.
type Point struct {
	At time.Time `json:"at" doc:"When the step began."`
	Counts
	Backlog int64 `json:"backlog" doc:"At the step's end, worked back from the present. Retries and crawls make the past look a little high."`
}

// Activity is the work of a span that ends now.
type Activity struct {
	Counts
	TokensSaved int64   `json:"tokens_saved" doc:"An estimate: the replays, times the tokens of an average model call."`
	StepSeconds int64   `json:"step_seconds"`
	Points      []Point `json:"points" doc:"Oldest first. The last is still under way."`
}

// Activity reads the work of one of the [Spans].
func (r Reader) Activity(ctx context.Context, span time.Duration) (Activity, error) {
	step := span / points
	a := Activity{StepSeconds: int64(step.Seconds()), Points: make([]Point, points)}
	var start time.Time
	var tokensPerCall float64
	err := r.db.QueryRow(ctx, `SELECT to_timestamp((floor(extract(epoch FROM now()) / $1::bigint) + 1 - $2::int) * $1),
		coalesce(sum(tokens) / nullif(sum(model_calls), 0), 0) FROM `+storedTotals, a.StepSeconds, points).
		Scan(&start, &tokensPerCall)
	if err != nil {
		return a, fmt.Errorf("read the activity: %w", err)
	}
	for i := range a.Points {
		a.Points[i].At = start.Add(time.Duration(i) * step).UTC()
	}

	// Each batch comes with its steps, newest first, so its backlog can be worked backwards.
	rows, _ := r.db.Query(ctx, `
		WITH t AS (
			SELECT batch_id, least(floor(date_part('epoch', at - $1) / $2)::int, $3 - 1) AS step,
				sum(succeeded)::bigint AS succeeded, sum(failed)::bigint AS failed,
				sum(canceled)::bigint AS canceled, sum(replayed)::bigint AS replayed,
				sum(model_calls)::bigint AS model_calls, sum(tokens)::bigint AS tokens, sum(unsound)::bigint AS unsound
			FROM rote.throughput WHERE at >= $1 GROUP BY 1, 2)
		SELECT b.id, b.created_at, b.total, b.total - b.succeeded - b.failed - b.in_doubt - b.canceled,
			b.succeeded - b.suspect - b.skipped, b.failed + b.in_doubt,
			coalesce(step, 0), coalesce(t.succeeded, 0), coalesce(t.failed, 0), coalesce(t.canceled, 0),
			coalesce(t.replayed, 0), coalesce(t.model_calls, 0), coalesce(tokens, 0), coalesce(unsound, 0)
		FROM rote.batches b LEFT JOIN t ON t.batch_id = b.id
		WHERE b.id = ANY (ARRAY(SELECT id FROM rote.batches WHERE finished_at IS NULL UNION SELECT batch_id FROM t))
		ORDER BY b.id, step DESC`, start, step.Seconds(), points)
	var (
		batch, last, total, open, canceled, unsound, backlog int64
		created, lastCreated                                 time.Time
		at, next                                             int
		c, now, left                                         Counts
	)
	fillDownTo := func(first int) {
		for ; next >= first && a.Points[next].At.Add(step).After(lastCreated); next-- {
			a.Points[next].Backlog += backlog
		}
	}
	_, err = pgx.ForEachRow(rows, []any{&batch, &created, &total, &open, &now.Succeeded, &now.Failed, &at,
		&c.Succeeded, &c.Failed, &canceled, &c.Replayed, &c.ModelCalls, &c.Tokens, &unsound}, func() error {
		if batch != last {
			fillDownTo(0)
			last, lastCreated, backlog, next, left = batch, created, open, points-1, now
		}
		fillDownTo(at)
		backlog = min(total, backlog+max(c.Succeeded+c.Failed+canceled, 0))
		// Throughput holds a job only where it last finished. The bounds are for rows from before it did so.
		c.Succeeded, c.Failed = min(max(c.Succeeded-unsound, 0), left.Succeeded), min(max(c.Failed, 0), left.Failed)
		left.Succeeded, left.Failed = left.Succeeded-c.Succeeded, left.Failed-c.Failed
		c.Replayed = min(max(c.Replayed, 0), c.Succeeded)
		a.Points[at].add(c)
		a.add(c)
		return nil
	})
	if err != nil {
		return a, fmt.Errorf("read the activity: %w", err)
	}
	fillDownTo(0)
	a.TokensSaved = int64(float64(a.Replayed) * tokensPerCall)
	return a, nil
}

// A Concern is something that waits for a person.
type Concern struct {
	Kind     string `json:"kind" enum:"in_doubt,approval,suspect,audit,schedule,paused,no_worker"`
	Count    int64  `json:"count" doc:"The jobs, or for audit the audits, that are affected."`
	Task     string `json:"task,omitempty"`
	Batch    int64  `json:"batch,string,omitempty"`
	Recipe   int64  `json:"recipe,string,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	Detail   string `json:"detail,omitempty" doc:"A reason, or for no_worker the queue."`
	AsOf     string `json:"as_of,omitempty" doc:"For suspect, the batch's as_of. Give it to a retry."`
}

// ConcernKinds are the values of [Concern.Kind].
var ConcernKinds = []string{"in_doubt", "approval", "suspect", "audit", "schedule", "paused", "no_worker"}

// concernsOfAKind is how many of each kind are listed, newest first.
const concernsOfAKind = 20

const selectConcerns = `
WITH open AS (SELECT *, total - succeeded - failed - in_doubt - canceled AS unfinished FROM rote.batches
	WHERE finished_at IS NULL),
waiting AS MATERIALIZED (SELECT id, name,
	(SELECT count(*) FROM rote.jobs WHERE batch_id = open.id AND state = 'waiting') AS n FROM open)
SELECT kind, n, name, batch, recipe, '', detail, '' FROM (
	(SELECT 1 AS rank, 'in_doubt' AS kind, in_doubt AS n, name, id AS batch, 0::bigint AS recipe, '' AS detail
		FROM rote.batches WHERE in_doubt > 0 ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 2, 'approval', n, name, id, 0, '' FROM waiting WHERE n > 0 ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 3, 'suspect', suspect, name, id, 0, '' FROM rote.batches WHERE suspect > 0 ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 4, 'audit', count(*), r.task, 0, r.id, (array_agg(differences ORDER BY a.id DESC))[1]
		FROM rote.audits a JOIN rote.recipes r ON r.id = a.recipe_id
		WHERE result <> 'passed' AND at > now() - interval '1 day' GROUP BY r.id ORDER BY r.id DESC LIMIT $1)
	UNION ALL (SELECT 5, 'paused', unfinished, name, id, 0, paused FROM open WHERE paused IS NOT NULL
		ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 6, 'no_worker', sum(unfinished - n)::bigint, '', 0, 0, queue FROM open b JOIN waiting USING (id)
		WHERE paused IS NULL AND unfinished > n AND ` + unserved + `
		GROUP BY queue LIMIT $1)
) c ORDER BY rank, batch DESC, recipe DESC, detail`

// StoredConcerns lists what needs a person, but for schedules. A failed audit stays on the list for a day.
func (r Reader) StoredConcerns(ctx context.Context) ([]Concern, error) {
	rows, _ := r.db.Query(ctx, selectConcerns, concernsOfAKind)
	concerns, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Concern])
	if err != nil {
		return nil, fmt.Errorf("read what needs a person: %w", err)
	}
	return concerns, nil
}

// A Worker is a process whose lease has not run out.
type Worker struct {
	Name      string    `json:"name"`
	Queues    []string  `json:"queues"`
	Batch     int64     `json:"batch,string,omitempty" doc:"The only batch that it takes, if it is a rote run."`
	StartedAt time.Time `json:"started_at"`
	Running   int       `json:"running" doc:"Jobs that it holds."`
	Report    Report    `json:"report"`
}

// A Report is what a worker says of itself with each heartbeat.
type Report struct {
	Browsers int `json:"browsers" doc:"Chromium processes."`
	Tabs     int `json:"tabs" doc:"Tabs that jobs are using."`
	MaxTabs  int `json:"max_tabs"`
	// Models are named as in [Model].
	Models []string `json:"models,omitempty" doc:"Those that it may ask, weakest first."`
}

// Workers lists the live workers, oldest first.
func (r Reader) Workers(ctx context.Context) ([]Worker, error) {
	rows, _ := r.db.Query(ctx, `SELECT name, queues, coalesce(batch_id, 0), started_at, running, coalesce(report, $1)
		FROM rote.workers WHERE lease_until > now() ORDER BY id`, json.RawMessage("{}"))
	workers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Worker])
	if err != nil {
		return nil, fmt.Errorf("read the workers: %w", err)
	}
	return workers, nil
}

// HasWorker reports whether a live worker would take a batch's jobs, or a new batch's if batch is 0.
func (r Reader) HasWorker(ctx context.Context, queue string, batch int64) (served bool, err error) {
	err = r.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM rote.workers
		WHERE lease_until > now() AND (batch_id IS NULL AND $1 = ANY (queues)
			OR batch_id IN (SELECT unnest(chain || id) FROM rote.batches WHERE id = $2)))`, queue, batch).Scan(&served)
	return served, err
}

// Server returns the version of Postgres, whether its commits outlive a crash, and whether it refuses writes.
func (r Reader) Server(ctx context.Context) (version string, durable, readOnly bool, err error) {
	err = r.db.QueryRow(ctx, `SELECT split_part(current_setting('server_version'), ' ', 1),
		current_setting('fsync')::bool AND current_setting('synchronous_commit') <> 'off',
		current_setting('transaction_read_only')::bool`).Scan(&version, &durable, &readOnly)
	return version, durable, readOnly, err
}
