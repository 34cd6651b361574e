package migrations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3/database"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/pg"
)

// Identify names a connection after the schema that this program knows, so that the database refuses its writes once
// a later release has migrated it. A name of the user's own is left as it is.
func Identify(config *pgx.ConnConfig) {
	if name := config.RuntimeParams["application_name"]; name == "" || name == "rote" {
		config.RuntimeParams["application_name"] = fmt.Sprint("rote/", latest())
	}
}

// Watch returns an error that wraps [ErrNewerSchema] within a second of when a later release begins to migrate the
// database, or nil when ctx ends. It outlasts an outage.
func Watch(ctx context.Context, pool *pgxpool.Pool) error {
	for clock.Sleep(ctx, time.Second, nil) == nil {
		if _, err := Check(ctx, pool); errors.Is(err, ErrNewerSchema) {
			return err
		}
	}
	return nil
}

// withoutOlder calls migrate once no older rote can write, so that none ever stores by its own rules in a newer
// schema. The caller holds the migration lock.
//
// First comes a notice: a row for the latest version that is not applied. Every release takes that for a newer schema,
// so its workers drain, on tables that have not changed, and none starts. When the last has left, a fence goes up
// against all else: a worker that was frozen, a long enqueue, the dashboard of 0.1.0.
func withoutOlder(ctx context.Context, pool *pgxpool.Pool, migrate func() error) (err error) {
	stored, err := readVersions(ctx, pool)
	if err != nil {
		return err
	} else if stored.applied == 0 {
		return migrate()
	} else if behind, err := stored.behind(); !behind {
		return err
	}
	zerolog.Ctx(ctx).Info().Msgf("migrating the database from version %d to %d", stored.applied, latest())
	err = pg.Exec(ctx, pool, `INSERT INTO rote.migrations (version_id, is_applied) VALUES ($1, false)`, latest())
	defer func() { // If no step was taken, the older release can start again.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		err = errors.Join(err, pg.Exec(ctx, pool, `DELETE FROM rote.migrations WHERE NOT is_applied`))
	}()
	if err == nil {
		err = awaitWorkers(ctx, pool)
	}
	if err == nil {
		err = fence(ctx, pool)
	}
	if err == nil {
		err = migrate()
	}
	if err == nil {
		err = fence(ctx, pool) // for the new tables
	}
	return err
}

// awaitWorkers returns when each worker has left, or its lease has run out. One that renews it sees the notice.
func awaitWorkers(ctx context.Context, pool *pgxpool.Pool) error {
	log := zerolog.Ctx(ctx).Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})
	return clock.Poll(ctx, 50*time.Millisecond, func() (bool, error) {
		names, err := pg.Column[string](ctx, pool, `SELECT name FROM rote.workers WHERE lease_until > now() ORDER BY id`)
		if len(names) > 0 {
			log.Info().Str("workers", strings.Join(names, " ")).Msg("waiting for the workers of the older rote to stop")
		}
		return len(names) == 0, err
	})
}

// refuseOlder knows a program by the name that [Identify] gives. That of 0.1.0, whose schema is 5, is plain "rote".
// The error counts as an outage, so it fails no job.
const refuseOlder = `CREATE OR REPLACE FUNCTION rote.refuse_older() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE program text := current_setting('application_name');
BEGIN
    IF program <> 'rote/%d' AND program ~ '^rote(/\d{1,9})?$' THEN
        IF coalesce(substring(program FROM '\d+')::int, 5) < (SELECT max(version_id) FROM rote.migrations) THEN
            RAISE read_only_sql_transaction
                USING MESSAGE = 'the database was migrated by a newer rote, so this one may change nothing; upgrade rote',
                    DETAIL = format('The application_name %%L is that of an older release.', program);
        END IF;
    END IF;
    RETURN NULL;
END $$`

// fence makes the tables refuse older releases. It leaves out that of the workers, since a worker of 0.1.0 looks at
// the schema's version only when it has renewed its lease.
func fence(ctx context.Context, pool *pgxpool.Pool) error {
	if err := pg.Exec(ctx, pool, fmt.Sprintf(refuseOlder, latest())); err != nil {
		return err
	}
	tables, err := pg.Column[string](ctx, pool, `SELECT relname::text FROM pg_class c
		WHERE relnamespace = 'rote'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
			AND relname NOT IN ('workers', 'migrations', 'migration_lock')
			AND pg_has_role(relowner, 'USAGE')
			AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgname = 'refuse_older')
		ORDER BY relname <> 'batches', relname`)
	// Each waits for those who are writing its table. In one transaction, they could deadlock with them.
	for _, table := range tables {
		if err == nil {
			err = pg.Exec(ctx, pool, `CREATE TRIGGER refuse_older BEFORE INSERT OR UPDATE OR DELETE ON `+
				pgx.Identifier{"rote", table}.Sanitize()+` FOR EACH STATEMENT EXECUTE FUNCTION rote.refuse_older()`)
		}
	}
	return pg.Wrap("shut out older releases", err)
}

// appliedOnly hides the notice from goose, which would take it for a step that is done.
type appliedOnly struct{ database.Store }

func (s appliedOnly) ListMigrations(ctx context.Context, db database.DBTxConn) ([]*database.ListMigrationsResult, error) {
	all, err := s.Store.ListMigrations(ctx, db)
	return slices.DeleteFunc(all, func(m *database.ListMigrationsResult) bool { return !m.IsApplied }), err
}
