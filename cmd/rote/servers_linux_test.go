package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/rote/rote/internal/store/embedded"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/migrations"
)

// A cluster is a load on servers that the benchmark runs itself, so that it can look into them and crash them.
type cluster struct {
	*load

	postgres    *embedded.Postgres
	redisServer *embedded.Redis
	db          *pgxpool.Pool
	redis       *redis.Client
}

// newCluster starts a Postgres that flushes its commits, as a real one does.
func newCluster(b *testing.B, binary string, env ...string) *cluster {
	c := &cluster{postgres: testenv.PostgresServer(b), redisServer: testenv.RedisServer(b)}
	url := c.postgres.URL("postgres")
	c.load = newLoad(b, binary, append(env, "ROTE_DATABASE_URL="+url, "ROTE_REDIS_URL="+c.redisServer.URL())...)
	c.check(c.postgres.Stop())
	c.postgres.Throwaway = false
	c.check(c.postgres.Start(b.Context()))
	var err error
	c.db, err = pgxpool.New(b.Context(), url)
	c.check(err)
	b.Cleanup(c.db.Close)
	c.check(migrations.Apply(b.Context(), c.db))
	c.redis = redis.NewClient(&redis.Options{Network: "unix", Addr: c.redisServer.Socket})
	b.Cleanup(func() { _ = c.redis.Close() })
	return c
}

// number returns the one value of a query.
func (c *cluster) number(query string) float64 {
	c.Helper()
	n, err := pg.Value[float64](c.Context(), c.db, query)
	c.check(err)
	return n
}

func (c *cluster) postmaster() pid {
	text, err := os.ReadFile(filepath.Join(c.postgres.Dir, "data", "postmaster.pid"))
	c.check(err)
	first, _, _ := strings.Cut(string(text), "\n")
	n, err := strconv.Atoi(first)
	c.check(err)
	return pid(n)
}

// wrongKettle holds for a row of rote.results whose data is not what its page shows.
const wrongKettle = `(data->>'name' IS DISTINCT FROM 'Kettle K' || substring(url FROM '\d+$')
	OR data->>'price' IS DISTINCT FROM substring(url FROM '\d+$') || '.5')`
