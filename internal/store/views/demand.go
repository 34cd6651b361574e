package views

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// Demand is how many of a queue's jobs could be in progress at once, by what they need of a worker.
type Demand struct{ HTTP, Browser int64 }

const (
	// Of the jobs that are due, so many are looked at in all, and between the two bounds in each batch.
	demandSample, leastSample, mostSample = 10_000, 8, 1000
	// longestLoad is the most that a page is taken to need, when a host's rate is turned into loads at once.
	longestLoad = 10 * time.Second
)

const startable = `finished_at IS NULL AND paused IS NULL AND NOT attended AND handover IS DISTINCT FROM 'pending'`

// selectBacklogs gives, for each batch, its running jobs and the last few that are due. If there are more, it also
// looks at rows all over the batch, in steps of the golden ratio, which no order of hosts can fall in with.
// A task that may do without a browser counts as needing one while its latest results did.
const selectBacklogs = `
WITH running AS MATERIALIZED (
	SELECT coalesce(jsonb_object_agg(batch_id, jobs), '{}') AS of FROM (
		SELECT batch_id, jsonb_build_object('n', count(*), 'urls', (array_agg(url))[:$1]) AS jobs
		FROM rote.jobs WHERE state = 'running' GROUP BY batch_id) r)
SELECT b.queue, b.task, b.total, b.browser OR coalesce((SELECT bool_and(engine = 'browser') FROM (
		SELECT engine FROM rote.jobs WHERE batch_id = b.id AND finish_order IS NOT NULL
			AND id BETWEEN b.id * 1000000000 AND b.id * 1000000000 + b.total ORDER BY finish_order DESC LIMIT 8) latest), false),
	coalesce(running.of->b.id::text, '{}'), due.urls,
	CASE WHEN cardinality(due.urls) = $1 THEN ARRAY(
		SELECT j.url FROM generate_series(1, $1) i, LATERAL (SELECT url, state, run_at FROM rote.jobs
			WHERE id = b.id * 1000000000 + 1 + floor(i * 0.6180339887498949 % 1 * b.total)::bigint LIMIT 1) j
		WHERE j.state = 'running' OR j.state = 'queued' AND j.run_at <= now()) END
FROM running, rote.batches b, LATERAL (SELECT ARRAY(
	SELECT url FROM rote.jobs WHERE state = 'queued' AND batch_id = b.id AND run_at <= now()
		AND id BETWEEN b.id * 1000000000 AND b.id * 1000000000 + b.total
	ORDER BY run_at DESC, id DESC LIMIT $1) AS urls OFFSET 0) due
WHERE ` + startable

// selectChores lists the queues for which something is due that only a worker does: a schedule's tick, a hand-over, a
// report, a message, or a look at a confirm page. The last parts give the queues that will have work some day.
const selectChores = `
SELECT coalesce(plan->>'queue', 'default'), NOT paused AND next_at <= now() FROM rote.schedules
UNION SELECT b.queue, true FROM rote.batches b JOIN rote.batches s ON s.id = b.source_batch
	WHERE b.handover = 'pending' AND b.paused IS NULL AND s.finished_at IS NOT NULL
UNION SELECT queue, true FROM rote.reports JOIN rote.batches ON id = batch_id WHERE pending AND finished_at IS NOT NULL
UNION SELECT queue, true FROM rote.reports JOIN rote.batches ON id = batch_id WHERE doubted
UNION SELECT queue, true FROM rote.outbox o JOIN rote.batches b ON b.id = o.batch_id WHERE next_at <= now()
UNION SELECT queue, true FROM rote.batches b
	WHERE in_doubt > 0 AND replace(task::text, '\u0000', '\u0020')::json->'confirm' IS NOT NULL
		AND (SELECT true FROM rote.jobs WHERE batch_id = b.id AND state = 'in_doubt' AND error_code = 'worker_lost'
			AND id BETWEEN b.id * 1000000000 AND b.id * 1000000000 + b.total LIMIT 1)
UNION SELECT 'default', false`

// A backlog is what was seen of a batch's jobs that are running or due.
type backlog struct {
	queue   string
	task    []byte
	total   int64
	browser bool
	running struct {
		N    int
		URLs []string
	}
	due, spread []string
}

// size returns about how many they are, and the addresses of some that stand for all.
func (b backlog) size(sample int) (jobs float64, urls []string) {
	counted := float64(b.running.N + len(b.due))
	if estimate := float64(len(b.spread)) * float64(b.total) / float64(sample); estimate > counted {
		return estimate, b.spread
	}
	return counted, append(b.due, b.running.URLs...)
}

// A bottleneck is what a queue's jobs share, whatever their batches: a host, or a login that takes one at a time.
type bottleneck struct {
	queue, host, login string
	browser            bool
}

// A load is the jobs at a bottleneck, and how many of them it lets through at once.
type load struct{ jobs, limit float64 }

// Runnable returns the demand of each queue that has work or a schedule, and of the default one. It counts the jobs
// that are running or due, as far as their hosts' limits let them run at once. A resting host lets one.
// A chore that is due counts as one job, so that a fleet of no workers gets one. Large numbers are estimates.
func (r Reader) Runnable(ctx context.Context, resting map[string]bool) (map[string]Demand, error) {
	batches, err := pg.Value[int](ctx, r.db, `SELECT count(*) FROM rote.batches WHERE `+startable)
	if err != nil {
		return nil, pg.Wrap("count the open batches", err)
	}
	sample := min(max(demandSample/max(batches, 1), leastSample), mostSample)
	loads := map[bottleneck]load{}
	err = pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var b backlog
		err := row.Scan(&b.queue, &b.task, &b.total, &b.browser, &b.running, &b.due, &b.spread)
		b.addTo(loads, sample, resting)
		return err
	}, selectBacklogs, sample)
	if err != nil {
		return nil, pg.Wrap("read the jobs that are due", err)
	}
	demands := map[string]Demand{}
	for at, l := range loads {
		d, n := demands[at.queue], int64(max(math.Round(min(l.jobs, l.limit)), 1))
		if at.browser {
			d.Browser += n
		} else {
			d.HTTP += n
		}
		demands[at.queue] = d
	}
	err = pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var queue string
		var due bool
		err := row.Scan(&queue, &due)
		d := demands[queue]
		if due && d == (Demand{}) {
			d.HTTP = 1
		}
		demands[queue] = d
		return err
	}, selectChores)
	return demands, pg.Wrap("read the chores that are due", err)
}

func (b backlog) addTo(loads map[bottleneck]load, sample int, resting map[string]bool) {
	// Only these keys are read, since a whole task takes long to check. One that cannot be read has the default limits.
	var keys struct {
		task.Politeness
		Login struct {
			Name      string
			Exclusive bool
		}
	}
	_ = json.Unmarshal(b.task, &keys)
	t := &task.Task{Politeness: keys.Politeness}
	jobs, urls := b.size(sample)
	for _, url := range urls {
		at := bottleneck{queue: b.queue, host: task.Host(url), browser: b.browser}
		limit := loadsAtOnce(t.OptionsFor(at.host))
		if keys.Login.Exclusive {
			at.host, at.login, limit = "", keys.Login.Name, 1
		} else if resting[at.host] {
			limit = 1
		}
		// Batches on one host together keep to the most generous of their limits.
		l := loads[at]
		loads[at] = load{l.jobs + jobs/float64(len(urls)), max(l.limit, limit)}
	}
}

func loadsAtOnce(o task.HostOptions) float64 {
	limit := math.Inf(1)
	if o.Concurrency > 0 {
		limit = float64(o.Concurrency)
	}
	if interval := o.Rate.Interval(); interval > 0 {
		limit = min(limit, math.Ceil(float64(longestLoad)/float64(interval)))
	}
	return limit
}
