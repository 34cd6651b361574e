// Package health tells orchestrators and Prometheus how a process of rote is doing.
package health

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"

	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/migrations"
)

// A Monitor holds one process's checks and metrics.
type Monitor struct {
	db       *pgxpool.Pool
	redis    redis.UniversalClient
	registry *prometheus.Registry
}

// New returns a monitor with the metrics of the Go runtime and of the process.
func New(db *pgxpool.Pool, rdb redis.UniversalClient) *Monitor {
	m := &Monitor{db, rdb, prometheus.NewRegistry()}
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

const patience = 3 * time.Second

// ready names what is missing, but not its address: anybody may ask.
func (m *Monitor) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	if _, err := migrations.Check(ctx, m.db); err != nil {
		problem.Unavailable.New("Postgres is not answering, or a newer rote has migrated it").Write(w)
	} else if err := m.redis.Ping(ctx).Err(); err != nil {
		problem.Unavailable.New("Redis is not answering").Write(w)
	} else {
		fmt.Fprintln(w, "ok")
	}
}
