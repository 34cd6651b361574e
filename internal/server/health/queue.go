package health

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rote/rote/internal/app/inspect"
)

// WatchQueue adds the metrics of the whole system, which are read from Postgres
// at each scrape. They are gauges, since pruning lowers them. Call it at most once.
func (m *Monitor) WatchQueue() { m.registry.MustRegister(queueCollector{m}) }

type queueCollector struct{ *Monitor }

var (
	jobsDesc     = prometheus.NewDesc("rote_jobs", "Stored jobs. The state unfinished is all that are not final.", []string{"queue", "state"}, nil)
	replayedDesc = prometheus.NewDesc("rote_jobs_replayed", "Stored jobs that were replayed.", []string{"queue"}, nil)
	suspectDesc  = prometheus.NewDesc("rote_jobs_suspect", "Stored results that were replayed by a recipe that then failed an audit.", []string{"queue"}, nil)
	callsDesc    = prometheus.NewDesc("rote_model_calls", "Model calls of stored jobs.", []string{"queue"}, nil)
	tokensDesc   = prometheus.NewDesc("rote_model_tokens", "Tokens of those calls.", []string{"queue"}, nil)
	ageDesc      = prometheus.NewDesc("rote_oldest_batch_seconds", "The age of the oldest batch that is neither finished nor paused.", []string{"queue"}, nil)
	workersDesc  = prometheus.NewDesc("rote_workers", "Workers whose lease has not run out.", nil, nil)
	hostsDesc    = prometheus.NewDesc("rote_hosts_backing_off", "Hosts that workers are leaving alone.", nil, nil)
	concernsDesc = prometheus.NewDesc("rote_concerns", "Entries in the dashboard's list of what needs a person.", []string{"kind"}, nil)
)

func (queueCollector) Describe(descs chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{jobsDesc, replayedDesc, suspectDesc, callsDesc, tokensDesc, ageDesc, workersDesc, hostsDesc, concernsDesc} {
		descs <- d
	}
}

func (c queueCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := c.collect(ctx, func(d *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	})
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(jobsDesc, err)
	}
}

func (c queueCollector) collect(ctx context.Context, gauge func(*prometheus.Desc, float64, ...string)) error {
	var queue string
	var total, succeeded, failed, inDoubt, canceled, replayed, suspect, calls, tokens, age float64
	rows, _ := c.db.Query(ctx, `SELECT queue, sum(total), sum(succeeded), sum(failed), sum(in_doubt), sum(canceled), sum(replayed), sum(suspect),
		sum(model_calls), sum(prompt_tokens + completion_tokens),
		coalesce(extract(epoch FROM now() - min(created_at) FILTER (WHERE finished_at IS NULL AND paused IS NULL)), 0)
		FROM rote.batches GROUP BY queue`)
	_, err := pgx.ForEachRow(rows, []any{&queue, &total, &succeeded, &failed, &inDoubt, &canceled, &replayed, &suspect, &calls, &tokens, &age}, func() error {
		for state, n := range map[string]float64{
			"unfinished": total - succeeded - failed - inDoubt - canceled, "succeeded": succeeded - suspect, "suspect": suspect, "failed": failed, "in_doubt": inDoubt, "canceled": canceled,
		} {
			gauge(jobsDesc, n, queue, state)
		}
		for desc, n := range map[*prometheus.Desc]float64{replayedDesc: replayed, suspectDesc: suspect, callsDesc: calls, tokensDesc: tokens, ageDesc: age} {
			gauge(desc, n, queue)
		}
		return nil
	})
	if err != nil {
		return err
	}
	in := inspect.New(c.db, c.redis)
	workers, err := in.Workers(ctx)
	if err != nil {
		return err
	}
	gauge(workersDesc, float64(len(workers)))
	if hosts, err := in.Hosts(ctx); err == nil { // the rest is worth having while Redis is away
		gauge(hostsDesc, float64(len(hosts)))
	}
	concerns, err := in.Concerns(ctx)
	kinds := map[string]float64{}
	for _, kind := range inspect.ConcernKinds {
		kinds[kind] = 0 // so that an alert can tell none from no data
	}
	for _, concern := range concerns {
		kinds[concern.Kind]++
	}
	for kind, n := range kinds {
		gauge(concernsDesc, n, kind)
	}
	return err
}
