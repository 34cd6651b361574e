// Package migrations holds rote's tables, which all live in the Postgres schema "rote".
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/rote/rote/internal/store/pg"
)

//go:embed *.sql
var files embed.FS

// ErrNewerSchema means that a later release of rote has migrated the database.
var ErrNewerSchema = errors.New("the database was migrated by a newer rote")

// Apply brings the database up to date. Any number of processes may call it
// at once. On a database that is up to date it only reads, in one query.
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
	var stored int64
	err = pool.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM rote.migrations`).Scan(&stored)
	if pg.HasCode(err, undefinedTable) {
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("read the schema's version: %w", err)
	}
	names, _ := fs.Glob(files, "*.sql") // The pattern is well formed.
	known, err := goose.NumericComponent(names[len(names)-1])
	if err == nil && stored > known {
		err = fmt.Errorf("%w: its schema is version %d, and this program knows up to %d; upgrade rote",
			ErrNewerSchema, stored, known)
	}
	return stored < known, err
}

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
	db := stdlib.OpenDB(*pool.Config().ConnConfig)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName("rote.migrations"), goose.WithLocker(locker), goose.WithDisableGlobalRegistry(true),
		goose.WithExcludeNames([]string{repeatsFile}), goose.WithGoMigrations(repeats(pool.Config().ConnConfig)))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

const (
	undefinedTable  = "42P01"
	duplicateSchema = "42P06"
	uniqueViolation = "23505"
)
