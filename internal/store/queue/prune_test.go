package queue

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// smallPartitions makes a partition too full at about two thousand jobs.
func (f *fixture) smallPartitions() {
	f.exec(`CREATE OR REPLACE FUNCTION rote.partition_bytes() RETURNS bigint LANGUAGE sql AS 'SELECT 200000::bigint'`)
}

// finished stores a batch whose jobs have all succeeded, some days ago, each with an attempt.
func (f *fixture) finished(n, days int) int64 {
	batch := f.enqueue(reading, n)
	f.exec(`WITH done AS (UPDATE rote.jobs SET state = 'succeeded', data = input, `+setFinished+` WHERE batch_id = $1 RETURNING id)
		INSERT INTO rote.attempts (job_id, attempt, worker, started_at, state) SELECT id, 1, '', now(), 'succeeded' FROM done`, batch)
	f.exec(`UPDATE rote.batches SET finished_at = now() - $2 * interval '1 day' WHERE id = $1`, batch, days)
	return batch
}

func (f *fixture) pruneDays(days int, want Pruned) {
	f.t.Helper()
	if p, err := f.Prune(f.t.Context(), time.Duration(days)*24*time.Hour); err != nil || p != want {
		f.t.Fatalf("Prune = %+v, %v, want %+v", p, err, want)
	}
	f.noStrays()
}

func (f *fixture) noStrays() {
	f.t.Helper()
	if n := f.count(`SELECT count(*) FROM (SELECT id FROM rote.jobs UNION ALL SELECT job_id FROM rote.attempts
		UNION ALL SELECT batch_id * 1000000000 FROM rote.pruned) j WHERE id / 1000000000 NOT IN (SELECT id FROM rote.batches)`); n > 0 {
		f.t.Errorf("%d rows of pruned batches are left", n)
	}
	if n := f.count(`SELECT (SELECT coalesce(sum(total), 0) FROM rote.batches) - count(*) FROM rote.jobs`); n != 0 {
		f.t.Errorf("%d jobs of the other batches are missing", n)
	}
}

func (f *fixture) partitions() int { return f.count(`SELECT count(*) FROM rote.partitions`) }

func (f *fixture) diskBytes() int {
	return f.count(`SELECT sum(pg_total_relation_size(relid))::bigint FROM (
		SELECT * FROM pg_partition_tree('rote.jobs') UNION ALL SELECT * FROM pg_partition_tree('rote.attempts')) t`)
}

func TestRetentionKeepsWhatIsRecentOpenOrInDoubt(t *testing.T) {
	f := setup(t)
	old, doubtful, recent := f.enqueue(reading, 3), f.enqueue(reading, 1), f.enqueue(reading, 1)
	f.enqueue(reading, 1, jobs.Options{Queue: "elsewhere"})
	f.run(old, func(context.Context, *Job) Outcome { return Outcome{Trace: []byte(`[]`)} })
	f.run(doubtful, func(context.Context, *Job) Outcome { return Outcome{InDoubt: true} })
	f.run(recent, echo)
	_, err := f.db.Exec(t.Context(), `UPDATE rote.batches SET created_at = now() - interval '2 days', finished_at = finished_at - interval '2 days' WHERE id <> $1`, recent)
	f.must(err)
	if p, err := f.Prunable(t.Context(), 24*time.Hour); err != nil || p != (Pruned{1, 3}) {
		t.Errorf("Prunable = %+v, %v", p, err)
	}
	f.work(f.redis(), Options{Retention: 24 * time.Hour}, echo)
	f.until("the old batch is gone", func() bool { return f.count(`SELECT count(*) FROM rote.jobs`) == 3 })
	if batches, attempts := f.count(`SELECT count(*) FROM rote.batches`), f.count(`SELECT count(*) FROM rote.attempts`); batches != 3 || attempts != 1 {
		t.Errorf("%d batches and %d attempts are left", batches, attempts)
	}
}

func TestAReportOrAMessageThatIsDueKeepsItsBatch(t *testing.T) {
	f := setup(t)
	reported, told := f.finished(1, 2), f.finished(2, 2)
	f.exec(`INSERT INTO rote.reports (batch_id) VALUES ($1)`, reported)
	f.exec(`INSERT INTO rote.outbox (batch_id, occurrence, target, type, payload, text) VALUES ($1, '', '', '', '{}', '')`, told)
	f.pruneDays(1, Pruned{})
	f.exec(`UPDATE rote.reports SET pending = false, doubted = true; UPDATE rote.outbox SET next_at = NULL`)
	f.pruneDays(1, Pruned{1, 2})
	f.exec(`UPDATE rote.reports SET doubted = false`)
	f.pruneDays(1, Pruned{1, 1})
}

func TestAnOldDoubtThatIsResolvedCanStillBeRetried(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 1)
	f.run(batch, func(context.Context, *Job) Outcome { return Outcome{InDoubt: true} })
	f.exec(`UPDATE rote.batches SET finished_at = now() - interval '9 days'`)
	_, err := f.Resolve(t.Context(), Target(batch), false)
	f.must(err)
	f.pruneDays(1, Pruned{})
	f.exec(`UPDATE rote.resolutions SET decided_at = now() - interval '2 days'`)
	f.pruneDays(1, Pruned{1, 1})
}

func TestAChainIsPrunedWholeOrNotAtAll(t *testing.T) {
	f := setup(t)
	chain := []int64{f.finished(3, 2), f.finished(1, 2), f.finished(2, 2)}
	chain = []int64{chain[0], chain[2]}
	f.exec(`UPDATE rote.batches SET chain = $1 WHERE id = ANY ($1)`, chain)
	for _, busy := range chain {
		retry, err := f.db.Begin(t.Context())
		f.must(err)
		f.must(pg.Exec(t.Context(), retry, `SELECT rote.lock_batches($1)`, []int64{busy}))
		_, err = f.Prune(t.Context(), time.Hour)
		f.must(errors.Join(err, retry.Rollback(t.Context())))
		if n := f.count(`SELECT count(*) FROM rote.batches`); n != 2 {
			t.Errorf("%d batches are left while batch %d is locked", n, busy)
		}
	}
	f.exec(removeBatches, time.Hour, 0, 1)
	if n := f.count(`SELECT count(*) FROM rote.batches`); n != 0 {
		t.Errorf("a short step has left %d batches", n)
	}
}

func TestResultsThatArePrunedWhileTheyAreReadEndInAnError(t *testing.T) {
	f := setup(t)
	var last error
	pruned := Pruned{1, 100}
	for _, last = range f.Results(t.Context(), f.finished(100, 2), jobs.Query{}) {
		if pruned.Batches > 0 {
			f.pruneDays(1, pruned)
			pruned = Pruned{}
		}
	}
	if !errors.Is(last, jobs.ErrNotFound) {
		t.Errorf("the results ended with %v", last)
	}
}

func TestABatchWhosePartitionIsGoneGetsAnotherNumber(t *testing.T) {
	f := setup(t)
	f.exec(`SELECT rote.make_room(8); SELECT rote.drop_partition(0); SELECT setval('rote.batches_id_seq', 3)`)
	f.expect(f.run(f.enqueue(reading, 1), echo), "succeeded")
}

func TestOldPartitionsAreDroppedWithTheirSpace(t *testing.T) {
	f := setup(t)
	f.smallPartitions()
	empty := f.diskBytes()
	for days := 5; days > 0; days-- {
		f.finished(3000, days)
	}
	all, full := f.partitions(), f.diskBytes()
	if all < 5 {
		t.Fatalf("five large batches are in %d partitions", all)
	}
	f.exec(`CREATE VIEW mine AS SELECT * FROM rote.results`)
	f.pruneDays(3, Pruned{3, 9000})
	if left, size := f.partitions(), f.diskBytes(); left != all-3 || size > full/2 {
		t.Errorf("%d of %d partitions and %d of %d bytes are left", left, all, size, full)
	}
	if n := f.count(`SELECT count(*) FROM mine`); n != 6000 {
		t.Errorf("a user's view has %d results", n)
	}
	f.finished(jobsPerDelete+1, 1)
	f.pruneDays(0, Pruned{3, jobsPerDelete + 6001})
	if left, size := f.partitions(), f.diskBytes(); left != 1 || size > empty {
		t.Errorf("%d partitions and %d bytes are left, after %d at first", left, size, empty)
	}
	f.expect(f.run(f.enqueue(reading, 1), echo), "succeeded")
}

func TestAJobInDoubtKeepsOnlyItsOwnBatchAndSpace(t *testing.T) {
	f := setup(t)
	f.finished(2, 9)
	doubtful := f.enqueue(reading, 1)
	f.run(doubtful, func(context.Context, *Job) Outcome { return Outcome{InDoubt: true} })
	f.finished(jobsPerDelete+5000, 9)
	f.finished(3, 9)
	f.finished(4, 0)
	full := f.diskBytes()
	f.pruneDays(1, Pruned{3, jobsPerDelete + 5005})
	f.until("the space is back", func() bool { // a prune gives way to autovacuum, and the next one tries again
		f.pruneDays(1, Pruned{})
		return f.diskBytes() <= full/10
	})
	f.expect(f.wait(doubtful), "in_doubt internal")
}

func TestAPruneFinishesWhatAnotherLeftAndWaitsForNoBackup(t *testing.T) {
	f := setup(t)
	f.smallPartitions()
	f.finished(3000, 2)
	f.finished(1, 0)
	f.exec(removeBatches, time.Hour, 0, jobsPerDelete)

	backup, err := f.db.Begin(t.Context())
	f.must(err)
	defer backup.Rollback(t.Context())
	f.must(pg.Exec(t.Context(), backup, `LOCK TABLE rote.jobs IN ACCESS SHARE MODE`))
	for range 70 { // nor does an enqueue that adds a partition
		f.enqueue(reading, 1)
	}
	all := f.partitions()
	f.pruneDays(1, Pruned{})
	f.must(backup.Commit(t.Context()))
	f.pruneDays(1, Pruned{})
	if left := f.partitions(); all < 3 || left != all-1 {
		t.Errorf("%d of %d partitions are left", left, all)
	}
}

func TestAnotherRoleCanUseNewPartitions(t *testing.T) {
	f := setup(t)
	f.exec(`GRANT INSERT ON rote.jobs TO pg_monitor`)
	f.exec(`SELECT rote.make_room(8)`)
	const allowed = `SELECT has_table_privilege('pg_monitor', 'rote.jobs_8', $1)::int`
	if f.count(allowed, "INSERT") != 1 || f.count(allowed, "DELETE") != 0 {
		t.Error("the partition has other grants than rote.jobs")
	}
}

func TestAViewThatNamesAPartitionKeepsNoJob(t *testing.T) {
	f := setup(t)
	f.finished(10, 2)
	f.exec(`CREATE VIEW mine AS SELECT id FROM rote.jobs_0; SELECT rote.make_room(8)`)
	f.pruneDays(1, Pruned{1, 10})
}

func TestBatchesRunWhilePartitionsComeAndGo(t *testing.T) {
	f := setup(t)
	f.exec(`CREATE OR REPLACE FUNCTION rote.partition_bytes() RETURNS bigint LANGUAGE sql AS 'SELECT 40000::bigint'`)
	stop := f.work(f.redis(), quick, echo)
	parsed, err := task.Parse("task.yaml", []byte(reading))
	f.must(err)
	var rows []map[string]int
	for n := range 200 {
		rows = append(rows, map[string]int{"n": n})
	}
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			ctx := t.Context()
			for range 6 {
				receipt, err := f.Enqueue(ctx, parsed, jobs.Rows(rows...), jobs.Options{})
				if err != nil {
					return err
				}
				right := 0
				for r, err := range f.Results(ctx, receipt.Batch, jobs.Query{Wait: true}) {
					if err == nil && string(r.Data) == string(r.Input) {
						right++
					}
				}
				s, err := f.Status(ctx, receipt.Batch)
				if err != nil || right != len(rows) || s.Succeeded != s.Total || s.Replayed != s.Total {
					return fmt.Errorf("%d results are right, and the status is %+v: %w", right, s, err)
				}
				err = pg.Exec(ctx, f.db, `UPDATE rote.batches SET finished_at = '2001-01-01' WHERE id = $1`, receipt.Batch)
				if err == nil {
					_, err = f.Prune(ctx, time.Hour)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	f.must(group.Wait())
	stop()
	f.pruneDays(1, Pruned{})
	if newest, left := f.count(`SELECT first_batch FROM rote.partitions WHERE newest`), f.partitions(); newest < 16 || left != 1 {
		t.Errorf("%d partitions are left, and the newest begins at batch %d", left, newest)
	}
}
