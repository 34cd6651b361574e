// Package testenv gives tests real, private servers. A server that cannot be started fails the test.
package testenv

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/rote/rote/internal/store/embedded"
	"github.com/rote/rote/migrations"
)

// Database returns a migrated database that only this test uses, and its URL.
func Database(t testing.TB) (*pgxpool.Pool, string) {
	t.Helper()
	return database(t, "migrated")
}

// EmptyDatabase is like [Database], but no migration has been applied.
func EmptyDatabase(t testing.TB) (*pgxpool.Pool, string) {
	t.Helper()
	return database(t, "template0")
}

var databases atomic.Int64

func database(t testing.TB, template string) (*pgxpool.Pool, string) {
	t.Helper()
	pool, url, err := copyDatabase(template)
	must(t, err)
	t.Cleanup(pool.Close)
	return pool, url
}

// NewDatabase is [Database] for a TestMain. It lasts as long as the process.
func NewDatabase() (*pgxpool.Pool, string, error) { return copyDatabase("migrated") }

func copyDatabase(template string) (*pgxpool.Pool, string, error) {
	server, err := sharedPostgres()
	if err != nil {
		return nil, "", err
	}
	name := fmt.Sprint("test", databases.Add(1))
	if err := administer(server, "CREATE DATABASE "+name+" TEMPLATE "+template); err != nil {
		return nil, "", err
	}
	url := server.URL(name)
	pool, err := pgxpool.New(context.Background(), url+"&pool_max_conns=12")
	return pool, url, err
}

// Redis returns a Redis that only this test uses, and its URL.
func Redis(t testing.TB) (*redis.Client, string) {
	t.Helper()
	server := RedisServer(t)
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: server.Socket, ContextTimeoutEnabled: true})
	t.Cleanup(func() { _ = client.Close() })
	return client, server.URL()
}

// RedisServer starts a Redis that the test may stop and start.
func RedisServer(t testing.TB) *embedded.Redis {
	t.Helper()
	dir, err := scratch()
	must(t, err)
	server := &embedded.Redis{Dir: dir, Socket: filepath.Join(dir, "redis")}
	must(t, server.Start(context.Background()))
	t.Cleanup(func() { must(t, server.Stop()); must(t, os.RemoveAll(dir)) })
	return server
}

// PostgresServer starts an empty Postgres that the test may crash and start.
func PostgresServer(t testing.TB) *embedded.Postgres {
	t.Helper()
	server, err := newPostgres()
	must(t, err)
	t.Cleanup(func() { must(t, server.Crash()); must(t, os.RemoveAll(filepath.Dir(server.Dir))) })
	return server
}

func newPostgres() (*embedded.Postgres, error) {
	dir, err := scratch()
	if err != nil {
		return nil, err
	}
	server := &embedded.Postgres{Dir: filepath.Join(dir, "postgres"), Sockets: filepath.Join(dir, "sockets"),
		Throwaway: true}
	return server, server.Start(context.Background())
}

var sharedPostgres = sync.OnceValues(func() (*embedded.Postgres, error) {
	server, err := newPostgres()
	if err != nil {
		return nil, err
	}
	if err := administer(server, "CREATE DATABASE migrated"); err != nil {
		return nil, err
	}
	pool, err := pgxpool.New(context.Background(), server.URL("migrated"))
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	return server, migrations.Apply(context.Background(), pool)
})

func administer(server *embedded.Postgres, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// sweep waits for the test binary to end, however it ends, and then stops the servers under $1 and removes the folder.
const sweep = `read -r _
for file in "$1"/*/redis.pid; do [ -f "$file" ] && kill -KILL "$(cat "$file")"; done
for file in "$1"/*/postgres/data/postmaster.pid; do
	[ -f "$file" ] && kill -QUIT "$(head -n 1 "$file")" && for _ in 1 2 3 4 5 6 7 8 9 10; do [ -f "$file" ] && sleep 1; done
done
rm -rf "$1"`

// lifeline is the sweeper's input, which the system closes when this process ends.
var lifeline io.WriteCloser //nolint:unused // held so that the collector does not close it

var root = sync.OnceValues(func() (string, error) {
	dir, err := embedded.SocketDir()
	if err != nil {
		return "", err
	}
	sweeper := exec.Command("sh", "-c", sweep, "sweep", dir)
	sweeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if lifeline, err = sweeper.StdinPipe(); err != nil {
		return "", err
	}
	return dir, sweeper.Start()
})

func scratch() (string, error) {
	parent, err := root()
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o711) //nolint:gosec // Postgres's user must pass through
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
