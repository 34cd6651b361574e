// Package app holds what a user can do. The commands, the HTTP API, the web pages and MCP each read their input, make
// a call here, and word what comes back. It knows nothing of flags or HTTP.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/tokens"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/migrations"
)

// An App is rote's use cases on one database. It is safe for concurrent use.
// What takes only one call to a store is done through that store, which is a field.
type App struct {
	// Client reads a batch's status, task and results.
	*jobs.Client
	// Reader lists jobs, workers and the like.
	views.Reader

	Queue     *queue.Queue
	Files     *files.Store
	Recipes   cache.Store
	Plans     *learned.Store
	Schedules *schedule.Scheduler
	Vault     *vault.Vault
	Tokens    tokens.Store

	DB *pgxpool.Pool
	// Redis is nil after [Open], until [App.ConnectRedis].
	Redis redis.UniversalClient
	Log   zerolog.Logger

	settings  settings.Settings
	servers   *connect.Servers
	observing sync.Mutex
	teaching  teaching
}

// New returns the app of a migrated database and the workers' Redis.
func New(db *pgxpool.Pool, rdb redis.UniversalClient, s settings.Settings, log zerolog.Logger) *App {
	return &App{
		Client: jobs.New(db), Reader: views.New(db), Recipes: cache.NewStore(db), Plans: learned.New(db),
		Schedules: schedule.New(db), Vault: vault.New(db, s), Tokens: tokens.New(db), Files: files.New(db, FilePlace(s)),
		DB: db, Redis: rdb, Log: log, Queue: queue.New(db), settings: s,
	}
}

// Open runs f with the servers that the settings name, or the private ones.
func Open(ctx context.Context, s settings.Settings, log zerolog.Logger, f func(*App) error) (err error) {
	config := connect.Config{DatabaseURL: settings.DatabaseURL.Get(s), RedisURL: settings.RedisURL.Get(s)}
	if config.Home, err = s.HomeDir(); err != nil && config.DatabaseURL == "" {
		return err
	}
	servers, err := connect.Open(log.WithContext(ctx), config)
	if err != nil {
		return err
	}
	defer func() {
		if err := servers.Close(); err != nil {
			log.Warn().Err(err).Msg("could not let go of the servers")
		}
	}()
	a := New(servers.DB, nil, s, log)
	a.servers = servers
	defer a.StopTeaching()
	return f(a)
}

// ConnectRedis sets Redis, which most commands do without. Its first call must come before the app is shared.
func (a *App) ConnectRedis(ctx context.Context) (err error) {
	if a.Redis == nil {
		a.Redis, err = a.servers.Redis(ctx)
	}
	return err
}

// WhileCurrent runs f until a newer rote begins to migrate the database. Then f's context ends, and the error says why.
func (a *App) WhileCurrent(ctx context.Context, f func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	outdated := make(chan error, 1)
	go func() {
		outdated <- migrations.Watch(ctx, a.DB)
		stop()
	}()
	err := f(ctx)
	stop()
	return cmp.Or(<-outdated, err)
}

// A Reason is why a request was refused.
type Reason int

// A request is Malformed if it lacks a part, or has two that exclude each other.
// It is in Conflict if what it names is in the wrong state.
const (
	Malformed Reason = iota
	BadTask
	BadInput
	Conflict
)

// A RefusedError is the caller's doing, so its words are fit to show.
type RefusedError struct {
	Reason Reason
	Err    error
}

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

func (r Reason) errorf(format string, args ...any) error {
	return &RefusedError{r, fmt.Errorf(format, args...)}
}

// blameInput marks a store's error as the caller's doing, unless it came from the database.
func blameInput(err error) error {
	var refusal interface{ SQLState() string }
	if err == nil || errors.As(err, &refusal) || pg.Outage(err) {
		return err
	}
	return BadInput.errorf("%w", err)
}

// Meaning says what an error code means and what to do about it. It is empty for an unknown code.
func Meaning(code string) fault.Meaning {
	for _, m := range fault.Meanings() {
		if string(m.Code) == code {
			return m
		}
	}
	return fault.Meaning{}
}
