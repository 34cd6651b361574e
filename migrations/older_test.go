package migrations_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/migrations"
)

// A program is a connection under the name that some release gives it.
type program struct {
	*testing.T

	conn *pgx.Conn
}

func connectAs(t *testing.T, pool *pgxpool.Pool, name string) program {
	t.Helper()
	config := pool.Config().ConnConfig
	if config.RuntimeParams["application_name"] = name; name == "" {
		migrations.Identify(config)
	}
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return program{t, conn}
}

func (p program) may(statement string) {
	p.Helper()
	if _, err := p.conn.Exec(p.Context(), statement); err != nil {
		p.Fatalf("%s: %v", statement, err)
	}
}

func (p program) mayNot(statement string) {
	p.Helper()
	if _, err := p.conn.Exec(p.Context(), statement); !pg.Outage(err) || !strings.Contains(err.Error(), "upgrade rote") {
		p.Errorf("%s: got %v, want a refusal that says why", statement, err)
	}
}

// version reads the schema's version as 0.1.0 does, which stops if it is above 5.
func (p program) version() int {
	p.Helper()
	version, err := pg.Value[int](p.Context(), p.conn, `SELECT coalesce(max(version_id), 0) FROM rote.migrations`)
	if err != nil {
		p.Fatal(err)
	}
	return version
}

// migrateUnder starts a migration beside a live worker of 0.1.0, and returns once that would have noticed.
func (p program) migrateUnder(ctx context.Context, pool *pgxpool.Pool) <-chan error {
	p.Helper()
	p.may(`INSERT INTO rote.workers (name, queues, lease_until) VALUES ('old', '{}', now() + '1h'), ('dead', '{}', now());
		INSERT INTO rote.batches (name, task) VALUES ('lamps', '{}');
		INSERT INTO rote.jobs (id, batch_id, url, input, state, worker_id) VALUES (1000000001, 1, '', '{}', 'running', 1)`)
	done := make(chan error, 1)
	go func() { done <- migrations.Apply(ctx, pool) }()
	if err := clock.Poll(ctx, time.Millisecond, func() (bool, error) { return p.version() > 5 || len(done) > 0, nil }); err != nil {
		p.Fatal(err)
	}
	return done
}

const (
	storeResult = `UPDATE rote.jobs SET state = 'succeeded', worker_id = NULL, finished_at = now(), finish_order = 1`
	addBatch    = `INSERT INTO rote.batches (name, task) VALUES ('more', '{}')`
)

func TestAnOlderWorkerDrainsBeforeTheSchemaChangesAndCanWriteNothingAfter(t *testing.T) {
	t.Parallel()
	pool := versionOne(t)
	old := connectAs(t, pool, "rote")
	done := old.migrateUnder(t.Context(), pool)
	second := make(chan error, 1)
	go func() { second <- migrations.Apply(t.Context(), pool) }()
	old.may(`SELECT pg_sleep(0.3); DELETE FROM rote.row_keys;` + storeResult) // Migration 8 drops that table.
	if len(done)+len(second) > 0 {
		t.Fatal("a migration did not wait for the worker")
	}
	old.may(`DELETE FROM rote.workers WHERE name = 'old'`)
	if err := errors.Join(<-done, <-second); err != nil {
		t.Fatal(err)
	}
	if behind, err := migrations.Check(t.Context(), pool); behind || err != nil {
		t.Errorf("Check = %v, %v", behind, err)
	}
	for _, statement := range []string{storeResult, addBatch, `UPDATE rote.jobs SET intent_at = now()`,
		`UPDATE rote.batches SET paused = NULL`, `DELETE FROM rote.recipes`, `DELETE FROM rote.row_marks`} {
		old.mayNot(statement)
	}
	connectAs(t, pool, "rote/16").mayNot(addBatch)
	old.may(`UPDATE rote.workers SET lease_until = now()`) // A worker that wakes looks at the version only after this.
	for _, name := range []string{"", "psql", "rote/9999", "rote-exporter"} {
		connectAs(t, pool, name).may(addBatch)
	}
}

func TestAMigrationThatIsGivenUpEarlyLetsTheOlderReleaseGoOn(t *testing.T) {
	t.Parallel()
	pool := versionOne(t)
	old := connectAs(t, pool, "rote")
	ctx, giveUp := context.WithCancel(t.Context())
	done := old.migrateUnder(ctx, pool)
	giveUp()
	if err := <-done; !errors.Is(err, context.Canceled) || old.version() != 5 {
		t.Errorf("got %v, and version %d", err, old.version())
	}
	old.may(addBatch)
}

func TestAMigrationThatWasKilledAfterItsLastStepIsFinished(t *testing.T) {
	t.Parallel()
	pool := versionOne(t)
	if err := migrations.Apply(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	connectAs(t, pool, "psql").may(`DROP TRIGGER refuse_older ON rote.jobs;
		INSERT INTO rote.migrations (version_id, is_applied) SELECT max(version_id), false FROM rote.migrations`)
	if err := migrations.Apply(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	connectAs(t, pool, "rote").mayNot(storeResult)

	// A later release's notice does not keep this one from draining.
	connectAs(t, pool, "psql").may(`INSERT INTO rote.migrations (version_id, is_applied) VALUES (9999, false)`)
	if err := migrations.Watch(t.Context(), pool); !errors.Is(err, migrations.ErrNewerSchema) {
		t.Errorf("Watch = %v", err)
	}
	connectAs(t, pool, "").may(addBatch)
}
