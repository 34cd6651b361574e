package migrations_test

import (
	"errors"
	"strings"
	"testing"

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
