package health

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
)

// WatchAttempts returns a handler that counts what handle does. Call it at most once.
func (m *Monitor) WatchAttempts(handle queue.Handler) queue.Handler {
	add := promauto.With(m.registry)
	attempts := add.NewCounterVec(prometheus.CounterOpts{
		Name: "rote_worker_attempts_total", Help: "Attempts that this worker has ended, by where the result came from and by error code.",
	}, []string{"source", "code"})
	seconds := add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rote_worker_attempt_seconds", Help: "How long attempts took, waits included.", Buckets: prometheus.ExponentialBuckets(0.005, 3, 11),
	}, []string{"engine"})
	running := add.NewGauge(prometheus.GaugeOpts{Name: "rote_worker_attempts_running", Help: "Attempts under way."})
	calls := add.NewCounter(prometheus.CounterOpts{Name: "rote_worker_model_calls_total", Help: "Calls to the model."})
	tokens := add.NewCounterVec(prometheus.CounterOpts{Name: "rote_worker_model_tokens_total", Help: "Tokens of those calls."}, []string{"kind"})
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
