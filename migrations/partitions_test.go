package migrations_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/migrations"
)

// storeVersionOne adds finished batches as 0.1 stored them: some that read pages, and then some that sent forms.
func storeVersionOne(t testing.TB, pool *pgxpool.Pool, reading, pages, acting, forms int) {
	t.Helper()
	_, err := pool.Exec(t.Context(), fmt.Sprintf(`
		INSERT INTO rote.batches (name, task) SELECT 'read', '{"name":"read"}' FROM generate_series(1, %d);
		INSERT INTO rote.batches (name, task, browser)
			SELECT 'add', '{"name":"add","url":"https://erp.example/","steps":[{"act":"Save {{n}}"}]}', true FROM generate_series(1, %d);
		INSERT INTO rote.jobs (id, batch_id, url, input, state, attempt, intent_at, finished_at, finish_order, data, evidence)
		SELECT b.id * 1000000000 + n, b.id, 'https://erp.example/' || n, json_build_object('n', b.id || '-' || n), 'succeeded', 1,
			CASE WHEN browser THEN now() END, now(), n, json_build_object('about', repeat('x', 150)), json_build_array(repeat('x', 250))
		FROM rote.batches b, generate_series(1, CASE WHEN browser THEN %d ELSE %d END) n`, reading, acting, forms, pages))
	if err != nil {
		t.Fatal(err)
	}
}

func TestAMigrationIsInPlaceAndCarriesOnAfterAKill(t *testing.T) {
	pool, ctx := versionOne(t), t.Context()
	value := func(sql string) string {
		t.Helper()
		text, err := pg.Value[string](ctx, pool, `SELECT coalesce((`+sql+`)::text, '')`)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	exec := func(sql string) {
		t.Helper()
		if err := pg.Exec(ctx, pool, sql); err != nil {
			t.Fatal(err)
		}
	}
	storeVersionOne(t, pool, 2, 50, 3, 20)
	exec(`CREATE VIEW mine AS SELECT id, data FROM rote.results`)
	file := value(`pg_relation_filenode('rote.jobs')`)

	// The server ends the session in the midst of a step, as it does when the process dies: once in each migration's last
	// statement, and once in each batch's marks.
	exec(`CREATE SEQUENCE steps;
		CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(1) WHERE nextval('steps') % 2 = 1; RETURN NULL; END $$;
		CREATE TRIGGER die AFTER INSERT ON rote.migrations FOR EACH ROW WHEN (NEW.is_applied) EXECUTE FUNCTION die();
		CREATE FUNCTION arm() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands() WHERE object_identity = 'rote.row_marks') THEN
				CREATE TRIGGER die AFTER INSERT ON rote.row_marks FOR EACH ROW
					WHEN (NEW.job_id % 1000000000 = 7 AND NEW.job_id > 4000000000) EXECUTE FUNCTION die();
			END IF; END $$;
		CREATE EVENT TRIGGER arm ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION arm()`)
	kills := 0
	for ; kills < 60; kills++ {
		attempt, stop := context.WithTimeout(ctx, time.Minute)
		err := migrations.Apply(attempt, pool)
		stop()
		if err == nil {
			break
		}
		exec(`UPDATE rote.migration_lock SET lease_expires_at = now()`)
	}
	if kills < 13 || kills == 60 {
		t.Fatalf("it was killed %d times", kills)
	}
	for sql, want := range map[string]string{
		`pg_relation_filenode('rote.jobs_0')`:                                 file,
		`SELECT count(*) FROM mine`:                                           "160",
		`SELECT count(DISTINCT job_id) FROM rote.row_marks WHERE attempt = 1`: "60",
		`SELECT count(*) FROM pg_indexes WHERE tablename = 'jobs_0'`:          value(`SELECT count(*) FROM pg_indexes WHERE tablename = 'jobs'`),
	} {
		if got := value(sql); got != want {
			t.Errorf("%s gives %s, want %s", sql, got, want)
		}
	}
	exec(`INSERT INTO rote.batches (name, task) VALUES ('new', '{}');
		INSERT INTO rote.jobs (id, batch_id, url, input, state, finished_at, finish_order) VALUES (6000000001, 6, '', '{}', 'succeeded', now(), 1)`)
	if got := value(`SELECT count(*) FROM mine`) + " " + value(`SELECT count(*) FROM rote.jobs_6`); got != "161 1" {
		t.Errorf("a user's view and the next partition hold %s jobs", got)
	}
}

// BenchmarkUpgrade migrates what 0.1 stored: a million pages, or a hundred thousand forms.
func BenchmarkUpgrade(b *testing.B) {
	for name, batches := range map[string][2]int{"pages=1000000": {10, 0}, "forms=100000": {0, 100}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				pool := versionOne(b)
				storeVersionOne(b, pool, batches[0], 100_000, batches[1], 1000)
				b.StartTimer()
				if err := migrations.Apply(b.Context(), pool); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
