package migrations_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/migrations"
)

func TestTenWorkersMigrateTogether(t *testing.T) {
	pool, _ := testenv.EmptyDatabase(t)
	var group errgroup.Group
	for range 10 {
		group.Go(func() error { return migrations.Apply(t.Context(), pool) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	var repeated int
	if err := pool.QueryRow(t.Context(), `SELECT count(*) - count(DISTINCT version_id) FROM rote.migrations`).Scan(&repeated); err != nil || repeated != 0 {
		t.Errorf("%d migrations were applied twice: %v", repeated, err)
	}
	if behind, err := migrations.Check(t.Context(), pool); behind || err != nil {
		t.Errorf("Check = %v, %v after Apply", behind, err)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	pool, _ := testenv.Database(t)
	if _, err := pool.Exec(t.Context(), `INSERT INTO rote.migrations (version_id, is_applied) VALUES (9999, true)`); err != nil {
		t.Fatal(err)
	}
	if err := migrations.Apply(t.Context(), pool); !errors.Is(err, migrations.ErrNewerSchema) {
		t.Errorf("Apply = %v, want ErrNewerSchema", err)
	}
}

func TestStateRulesCannotBeSkipped(t *testing.T) {
	pool, _ := testenv.Database(t)
	if _, err := pool.Exec(t.Context(), `INSERT INTO rote.jobs (id, batch_id, url, input) VALUES (1, 0, '', '{}')`); err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string]string{
		"running with no worker":  `state = 'running'`,
		"final with no time":      `state = 'succeeded', finish_order = 1`,
		"failed with no reason":   `state = 'failed', finished_at = now(), finish_order = 1`,
		"queued after its intent": `intent_at = now()`,
		"suspect but unfinished":  `suspect = true`,
	} {
		if _, err := pool.Exec(t.Context(), `UPDATE rote.jobs SET `+change); err == nil || !strings.Contains(err.Error(), "job_state_rules") {
			t.Errorf("%s: got %v, want a broken rule", name, err)
		}
	}
}

// versionOne returns a database as version 0.1 left it.
func versionOne(t testing.TB) *pgxpool.Pool {
	t.Helper()
	pool, _ := testenv.EmptyDatabase(t)
	if _, err := pool.Exec(t.Context(), `CREATE SCHEMA rote`); err != nil {
		t.Fatal(err)
	}
	db := stdlib.OpenDB(*pool.Config().ConnConfig)
	defer db.Close()
	old, err := goose.NewProvider(goose.DialectPostgres, db, os.DirFS("."), goose.WithTableName("rote.migrations"))
	if err == nil {
		_, err = old.UpTo(t.Context(), 5)
	}
	if err != nil {
		t.Fatal(err)
	}
	return pool
}

func TestAnOldCorrectionStillSaysThatAPageLacksAField(t *testing.T) {
	pool := versionOne(t)
	_, err := pool.Exec(t.Context(), `INSERT INTO rote.recipes (digest, site, task, instruction) VALUES ('', 'shop', 'lamps', '');
		INSERT INTO rote.corrections VALUES (1, 'a', '{"name":"Arc"}', '[{"field":"brand"},{"field":"name"}]'),
			(1, 'b', '{"name":"Orb"}', '[{"field":"name"}]')`)
	if err == nil {
		err = migrations.Apply(t.Context(), pool)
	}
	var got string
	if err == nil {
		err = pool.QueryRow(t.Context(), `SELECT string_agg(data::text, ' ' ORDER BY url) FROM rote.corrections`).Scan(&got)
	}
	if want := `{"name": "Arc", "brand": null} {"name":"Orb"}`; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
