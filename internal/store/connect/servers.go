// Package connect connects a command to Postgres and Redis: those that the settings name, or else the private ones.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/embedded"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/migrations"
)

// Config says where the servers are.
type Config struct {
	// DatabaseURL, if empty, selects the private servers under Home.
	DatabaseURL, RedisURL, Home string
}

// Servers is a command's connections.
type Servers struct {
	// DB is migrated.
	DB *pgxpool.Pool

	redis   redis.UniversalClient
	private *embedded.Servers
}

// Open connects to Postgres and migrates it.
func Open(ctx context.Context, config Config) (*Servers, error) {
	s := &Servers{}
	if err := s.open(ctx, config); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// OpenRedis returns Servers that have no database.
func OpenRedis(address string) (*Servers, error) {
	client, err := redisClient(address)
	return &Servers{redis: client}, err
}

func (s *Servers) open(ctx context.Context, config Config) (err error) {
	if config.DatabaseURL == "" {
		if s.private, err = embedded.Open(ctx, config.Home); err != nil {
			return err
		}
		config.DatabaseURL, config.RedisURL = s.private.DatabaseURL, cmp.Or(config.RedisURL, s.private.RedisURL)
	}
	if s.redis, err = redisClient(config.RedisURL); err != nil {
		return err
	}
	if s.DB, err = pool(ctx, config.DatabaseURL); err != nil {
		return err
	}
	return migrations.Apply(ctx, s.DB)
}

// Redis returns the client once the server has answered. Only commands that work on jobs need it.
func (s *Servers) Redis(ctx context.Context) (redis.UniversalClient, error) {
	if s.redis == nil {
		return nil, errors.New("ROTE_DATABASE_URL is set, so ROTE_REDIS_URL must be too: " +
			"workers that share a database must share a Redis")
	}
	if err := retryWhileStarting(ctx, func() error { return s.redis.Ping(ctx).Err() }); err != nil {
		return nil, fmt.Errorf("cannot reach Redis; check ROTE_REDIS_URL: %w", err)
	}
	return s.redis, nil
}

// Close drops the connections, and stops the private servers if no other command uses them.
func (s *Servers) Close() (err error) {
	if s.redis != nil {
		err = s.redis.Close()
	}
	if s.DB != nil {
		s.DB.Close()
	}
	if s.private != nil {
		err = errors.Join(err, s.private.Close())
	}
	return err
}

func pool(ctx context.Context, address string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, fmt.Errorf("ROTE_DATABASE_URL: %w", err)
	}
	if !strings.Contains(address, "pool_max_conns") {
		config.MaxConns = 8
	}
	if !strings.Contains(address, "pool_max_conn_idle_time") {
		config.MaxConnIdleTime = time.Minute
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	migrations.Identify(conn)
	db, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	var pooled bool
	err = retryWhileStarting(ctx, func() (err error) { pooled, err = behindPooler(ctx, db); return err })
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("cannot reach Postgres; check ROTE_DATABASE_URL: %w", err)
	}
	if !pooled || strings.Contains(address, "default_query_exec_mode") {
		return db, nil
	}
	// A pooler may give each transaction another session, which lacks the statements prepared in the last.
	db.Close()
	config = config.Copy()
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return pgxpool.NewWithConfig(ctx, config)
}

// retryWhileStarting tries again while a server may be restarting: for a second if
// nothing listens, and for a minute if the server says that it is on its way.
func retryWhileStarting(ctx context.Context, try func() error) error {
	start := time.Now()
	return clock.Poll(ctx, 100*time.Millisecond, func() (bool, error) {
		err, waited := try(), time.Since(start)
		starting, refused := pg.HasCode(err, "57P03") || redis.IsLoadingError(err), errors.Is(err, syscall.ECONNREFUSED)
		if starting && waited < time.Minute || refused && waited < time.Second {
			return false, nil
		}
		return true, err
	})
}

// behindPooler tells a pooler such as PgBouncer by the process id that it makes up for its greeting.
func behindPooler(ctx context.Context, db *pgxpool.Pool) (bool, error) {
	conn, err := db.Acquire(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Release()
	var pid uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid)
	return pid != conn.Conn().PgConn().PID(), err
}

// redisClient reads redis://, rediss:// and unix:// addresses. One with a
// master_name parameter names Sentinels. No address gives no client.
func redisClient(address string) (redis.UniversalClient, error) {
	if address == "" {
		return nil, nil
	}
	logging.Disable() // Its errors reach the caller, who reports them once.
	u, err := url.Parse(address)
	if err != nil {
		// The whole error would quote the password.
		return nil, errors.New("ROTE_REDIS_URL is not a URL such as redis://:password@host:6379/0; " +
			"escape any special characters in the password")
	}
	if u.Query().Has("master_name") {
		options, err := redis.ParseFailoverURL(address)
		if err != nil {
			return nil, fmt.Errorf("ROTE_REDIS_URL: %w", err)
		}
		if options.TLSConfig != nil {
			// The master's name is not the first Sentinel's: check each server against its own address.
			options.TLSConfig.ServerName = ""
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		return redis.NewFailoverClient(options), nil
	}
	options, err := redis.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf("ROTE_REDIS_URL: %w", err)
	}
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	return redis.NewClient(options), nil
}
