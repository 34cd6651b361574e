// Package health tells orchestrators and Prometheus how a process of rote is doing.
package health

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/migrations"
)

// A Monitor holds one process's checks and metrics.
type Monitor struct {
	app      *app.App
	registry *prometheus.Registry
}

// New returns a monitor with the metrics of the Go runtime and of the process.
func New(a *app.App) *Monitor {
	m := &Monitor{a, prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Mount adds /healthz and /readyz, which need no token, and /metrics, which does.
func (m *Monitor) Mount(mux *http.ServeMux, gate auth.Gate) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", m.ready)
	mux.Handle("GET /metrics", gate.Guard(promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}),
		func(w http.ResponseWriter, _ *http.Request, err error) { problem.From(err).Write(w) }))
}

const checkTimeout = 3 * time.Second

// ready names what is missing, but not its address: anybody may ask.
func (m *Monitor) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	if _, err := migrations.Check(ctx, m.app.DB); err != nil {
		problem.Unavailable.New("Postgres is not answering, or a newer rote has migrated it").Write(w)
	} else if err := m.app.Redis.Ping(ctx).Err(); err != nil {
		problem.Unavailable.New("Redis is not answering").Write(w)
	} else {
		fmt.Fprintln(w, "ok")
	}
}

// WatchAttempts returns a handler that counts what handle does. Call it at most once.
func (m *Monitor) WatchAttempts(handle queue.Handler) queue.Handler {
	add := promauto.With(m.registry)
	attempts := add.NewCounterVec(prometheus.CounterOpts{
		Name: "rote_worker_attempts_total",
		Help: "Attempts that this worker has ended, by where the result came from and by error code.",
	}, []string{"source", "code"})
	seconds := add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rote_worker_attempt_seconds", Help: "How long attempts took, waits included.",
		Buckets: prometheus.ExponentialBuckets(0.005, 3, 11),
	}, []string{"engine"})
	running := add.NewGauge(prometheus.GaugeOpts{Name: "rote_worker_attempts_running", Help: "Attempts under way."})
	calls := add.NewCounter(prometheus.CounterOpts{Name: "rote_worker_model_calls_total", Help: "Calls to the model."})
	tokens := add.NewCounterVec(prometheus.CounterOpts{Name: "rote_worker_model_tokens_total",
		Help: "Tokens of those calls."}, []string{"kind"})
	prompt, completion := tokens.WithLabelValues("prompt"), tokens.WithLabelValues("completion")

	return func(ctx context.Context, job *queue.Job) queue.Outcome {
		began := time.Now()
		running.Inc()
		defer running.Dec()
		o := handle(ctx, job)
		code := "none"
		if o.Err != nil {
			code = string(fault.From(o.Err).Code)
		}
		attempts.WithLabelValues(cmp.Or(o.Source, "none"), code).Inc()
		seconds.WithLabelValues(cmp.Or(o.Engine, "none")).Observe(time.Since(began).Seconds())
		calls.Add(float64(o.ModelCalls))
		prompt.Add(float64(max(o.PromptTokens, 0)))
		completion.Add(float64(max(o.CompletionTokens, 0)))
		return o
	}
}

// WatchQueue adds the metrics of the whole system, which are read from Postgres
// at each scrape. They are gauges, since pruning lowers them. Call it at most once.
func (m *Monitor) WatchQueue() { m.registry.MustRegister(queueCollector{m}) }

type queueCollector struct{ *Monitor }

// Describe names no metric in advance, so each is declared where it is measured.
func (queueCollector) Describe(chan<- *prometheus.Desc) {}

func (c queueCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	err := c.collect(ctx, func(name, help string, value float64, with labels) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, with), prometheus.GaugeValue, value)
	})
	if err != nil {
		metrics <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}

type labels = prometheus.Labels

func (c queueCollector) collect(ctx context.Context, gauge func(name, help string, value float64, with labels)) error {
	queues, err := c.app.Queues(ctx)
	if err != nil {
		return err
	}
	for _, q := range queues {
		for state, n := range map[string]float64{
			"unfinished": q.Total - q.Succeeded - q.Failed - q.InDoubt - q.Canceled,
			"succeeded":  q.Succeeded - q.Suspect - q.Skipped, "skipped": q.Skipped,
			"suspect": q.Suspect, "failed": q.Failed, "in_doubt": q.InDoubt, "canceled": q.Canceled,
		} {
			gauge("rote_jobs", "Stored jobs. The state unfinished is all that are not final.", n,
				labels{"queue": q.Queue, "state": state})
		}
		in := labels{"queue": q.Queue}
		gauge("rote_jobs_replayed", "Stored jobs that were replayed.", q.Replayed, in)
		gauge("rote_jobs_suspect", "Stored results of a recipe that an audit or a correction has refuted.", q.Suspect, in)
		gauge("rote_model_calls", "Model calls of stored jobs.", q.ModelCalls, in)
		gauge("rote_model_tokens", "Tokens of those calls.", q.Tokens, in)
		gauge("rote_oldest_batch_seconds", "The age of the oldest batch that is neither finished nor paused.",
			q.OldestSeconds, in)
	}
	demands, err := c.app.Demand(ctx)
	if err != nil {
		return err
	}
	for _, q := range queues { // so that an autoscaler can tell none from no data
		if _, listed := demands[q.Queue]; !listed {
			demands[q.Queue] = views.Demand{}
		}
	}
	for name, d := range demands {
		for engine, n := range map[string]int64{"http": d.HTTP, "browser": d.Browser} {
			gauge("rote_jobs_runnable", "Jobs that could be in progress now, given enough workers.", float64(n),
				labels{"queue": name, "engine": engine})
		}
	}
	workers, err := c.app.Workers(ctx)
	if err != nil {
		return err
	}
	gauge("rote_workers", "Workers whose lease has not run out.", float64(len(workers)), nil)
	if hosts, err := c.app.Hosts(ctx); err == nil { // the rest is worth having while Redis is away
		gauge("rote_hosts_backing_off", "Hosts that workers are leaving alone.", float64(len(hosts)), nil)
	}
	concerns, err := c.app.Concerns(ctx)
	kinds := map[string]float64{}
	for _, kind := range views.ConcernKinds {
		kinds[kind] = 0 // so that an alert can tell none from no data
	}
	for _, concern := range concerns {
		kinds[concern.Kind]++
	}
	for kind, n := range kinds {
		gauge("rote_concerns", "Entries in the dashboard's list of what needs a person.", n, labels{"kind": kind})
	}
	return err
}
