// Package migrations holds rote's tables, which all live in the Postgres schema "rote".
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
	"github.com/pressly/goose/v3/lock"

	"github.com/rote/rote/internal/store/pg"
)

//go:embed *.sql
var files embed.FS

// ErrNewerSchema means that a later release of rote has migrated the database, or has begun to.
var ErrNewerSchema = errors.New("the database was migrated by a newer rote")

// Apply brings the database up to date. Any number of processes may call it
// at once. On a database that is up to date it only reads, in one query. On
// any other, it first has the workers of the older release stop, and waits for them.
func Apply(ctx context.Context, pool *pgxpool.Pool) error {
	behind, err := Check(ctx, pool)
	if err != nil || !behind {
		return err
	}
	return pg.Wrap("migrate the database", up(ctx, pool))
}

// Check reports whether Apply has work to do. The error wraps [ErrNewerSchema]
// if this program is too old to use the database.
func Check(ctx context.Context, pool *pgxpool.Pool) (behind bool, err error) {
	stored, err := readVersions(ctx, pool)
	if err != nil {
		return false, err
	}
	return stored.behind()
}

// versions are the last step that a database has taken, and the one that a migration under way is heading for, or 0.
type versions struct{ applied, announced int64 }

func readVersions(ctx context.Context, pool *pgxpool.Pool) (v versions, err error) {
	err = pool.QueryRow(ctx, `SELECT coalesce(max(version_id) FILTER (WHERE is_applied), 0),
		coalesce(max(version_id) FILTER (WHERE NOT is_applied), 0) FROM rote.migrations`).Scan(&v.applied, &v.announced)
	if pg.HasCode(err, pg.UndefinedTable) {
		return v, nil
	}
	return v, pg.Wrap("read the schema's version", err)
}

func (v versions) behind() (bool, error) {
	if stored := max(v.applied, v.announced); stored > latest() {
		return false, fmt.Errorf("%w: its schema is version %d, and this program knows up to %d; upgrade rote",
			ErrNewerSchema, stored, latest())
	}
	return v.applied < latest() || v.announced > 0, nil
}

// latest is the version of the last migration.
var latest = sync.OnceValue(func() int64 {
	names, _ := fs.Glob(files, "*.sql")                       // The pattern is well formed,
	version, _ := goose.NumericComponent(names[len(names)-1]) // and so are the names.
	return version
})

func up(ctx context.Context, pool *pgxpool.Pool) error {
	// IF NOT EXISTS does not cover a schema that another process is creating.
	_, err := pool.Exec(ctx, `CREATE SCHEMA IF NOT EXISTS rote`)
	if err != nil && !pg.HasCode(err, uniqueViolation, duplicateSchema) {
		return err
	}
	// A lock in a table, unlike a session's, works through PgBouncer.
	locker, err := lock.NewPostgresTableLocker(lock.WithTableName("rote.migration_lock"),
		lock.WithTableLeaseDuration(15*time.Second), lock.WithTableHeartbeatInterval(3*time.Second),
		lock.WithTableLockTimeout(100*time.Millisecond, 6000))
	if err != nil {
		return err
	}
	// Connections of its own, because goose needs two and the pool may allow one.
	config := pool.Config().ConnConfig
	Identify(config)
	db := stdlib.OpenDB(*config)
	defer db.Close()
	store, err := database.NewStore(goose.DialectPostgres, "rote.migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectCustom, db, files,
		goose.WithStore(appliedOnly{store}), goose.WithDisableGlobalRegistry(true),
		goose.WithExcludeNames([]string{repeatsFile}), goose.WithGoMigrations(repeats(config)))
	if err != nil {
		return err
	}
	if err := locker.Lock(ctx, db); err != nil {
		return err
	}
	err = withoutOlder(ctx, pool, func() error { _, err := provider.Up(ctx); return err })
	return errors.Join(err, locker.Unlock(ctx, db))
}

const (
	duplicateSchema = "42P06"
	uniqueViolation = "23505"
)
