package queue

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/migrations"
)

// ghost is a worker that claims and never renews its lease.
func (f *fixture) ghost(batch int64, handle Handler) *runner {
	f.t.Helper()
	r := f.newRunner(handle, quick)
	f.must(f.db.QueryRow(f.t.Context(), `INSERT INTO rote.workers (name, queues, lease_until) VALUES ('ghost', '{}', now() + interval '1 hour') RETURNING id`).Scan(&r.id))
	b, err := r.load(f.t.Context(), batch)
	f.must(err)
	_, _, err = r.claim(f.t.Context(), b)
	f.must(err)
	return r
}

func TestAWorkerThatLostItsLeaseChangesNothing(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(acting+"retries: 0", 2)
	var frozen sync.WaitGroup
	frozen.Add(2)
	thaw := make(chan struct{})
	var sentLate atomic.Bool
	ghost := f.ghost(batch, func(ctx context.Context, j *Job) Outcome {
		if row(j) == 1 {
			f.must(j.Intend(ctx))
		}
		frozen.Done()
		<-thaw
		if j.Intend(ctx) == nil {
			sentLate.Store(true)
		}
		return Outcome{Data: []byte(`"ghost"`)}
	})
	frozen.Wait()
	f.exec(`UPDATE rote.workers SET lease_until = now()`)
	// The ghost wakes while the second attempt is running.
	results := f.run(batch, func(ctx context.Context, j *Job) Outcome {
		close(thaw)
		ghost.attempts.Wait()
		ghost.commit(ctx, ghost.nextGroup())
		return echo(ctx, j)
	})
	f.expect(results, "in_doubt worker_lost", "succeeded")
	if string(results[1].Data) != `{"n":2}` || sentLate.Load() || f.count(`SELECT count(*) FROM rote.attempts WHERE worker = 'ghost'`) != 2 {
		t.Errorf("data %s; the ghost could commit: %v", results[1].Data, sentLate.Load())
	}
}

func TestAClaimWhoseAnswerWasLostIsHandedBack(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 3)
	ghost := f.ghost(batch, echo)
	ghost.attempts.Wait()
	ghost.dropStored(ghost.nextGroup()[:2])
	f.must(ghost.syncHeld(t.Context()))
	if s := f.status(batch); s.Queued != 2 || s.Running != 1 || f.count(`SELECT sum(crashes)::int FROM rote.jobs`) != 0 {
		t.Errorf("status %+v", s)
	}
}

func TestARepeatWaitsForItsFirstRowBeforeItIsIsolated(t *testing.T) {
	f := setup(t)
	onePage := strings.Replace(reading, "{{n}}", "same", 1)
	batch := f.enqueue(onePage, 2)
	f.exec(`UPDATE rote.jobs SET crashes = 2, run_at = CASE WHEN same_as IS NULL THEN now() + interval '1 hour' ELSE run_at END`)
	ghost := f.ghost(batch, echo)
	if ghost.attempts.Wait(); len(ghost.held) != 1 || len(ghost.isolated) != 0 {
		t.Fatalf("%d jobs were claimed, and %d hold the isolation that the first row needs", len(ghost.held), len(ghost.isolated))
	}

	batch = f.enqueue(onePage, 3)
	f.exec(`UPDATE rote.jobs SET crashes = 2 WHERE batch_id = $1`, batch)
	f.expect(f.run(batch, echo), "succeeded", "succeeded", "succeeded")
}

func TestAHandlerThatHangsIsGivenUp(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(acting+"retries: 0", 3)
	options := quick
	options.JobTimeout = 10 * time.Minute
	// A timeout short enough to wait for could end an attempt before it is where the test needs it.
	makeOverdue := func(j *Job) {
		j.runner.mu.Lock()
		defer j.runner.mu.Unlock()
		j.busySince = j.busySince.Add(-options.JobTimeout)
	}
	idle, wake, late := make(chan struct{}), make(chan struct{}), make(chan error)
	f.work(f.redis(), options, func(ctx context.Context, j *Job) Outcome {
		switch row(j) {
		case 1:
			<-idle
			makeOverdue(j)
			<-wake
			late <- j.Intend(context.WithoutCancel(ctx))
		case 2:
			_ = j.Intend(ctx)
			makeOverdue(j)
			<-wake
		case 3:
			j.Idle(func() { makeOverdue(j); close(idle); <-wake })
		}
		return Outcome{}
	})
	f.until("two are given up", func() bool { return f.status(batch).Finished() == 2 })
	close(wake)
	if <-late == nil {
		t.Error("a job that was given up could commit")
	}
	f.expect(f.wait(batch), "failed job_timeout", "in_doubt job_timeout", "succeeded")
}

func TestResultsWaitOutAFullDisk(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 20)
	// A sequence counts the refusals, since it outlives their transactions.
	f.exec(`CREATE SEQUENCE refusals;
		CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('refusals') <= 5 THEN RAISE disk_full; END IF; RETURN NULL; END $$;
		CREATE TRIGGER full_disk AFTER UPDATE OF data ON rote.jobs_0 EXECUTE FUNCTION full_disk()`)
	f.run(batch, echo)
	if s := f.status(batch); s.Succeeded != 20 || f.count(`SELECT max(attempt) FROM rote.jobs`) != 1 || f.count(`SELECT last_value FROM refusals`) <= 5 {
		t.Errorf("status %+v", s)
	}
}

func TestAWorkerStopsWhenTheSchemaMovesOn(t *testing.T) {
	f := setup(t)
	f.exec(`INSERT INTO rote.migrations (version_id, is_applied) VALUES (9999, true)`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := f.Work(ctx, f.redis(), echo, quick); !errors.Is(err, migrations.ErrNewerSchema) {
		t.Errorf("Work = %v", err)
	}
}

func TestATaskThatAWorkerCannotReadPausesItsBatch(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(reading, 1)
	f.exec(`UPDATE rote.batches SET task = '{"name": "a", "from_the_future": 1}'`)
	f.work(f.redis(), quick, echo)
	f.until("it is paused", func() bool { return f.status(batch).PauseReason != "" })
}

func TestAWorkerThatCannotRenewStopsOnlyTheJobsThatMayRunAgain(t *testing.T) {
	f := setup(t)
	batch := f.enqueue(acting+"retries: 0", 2)
	var started sync.WaitGroup
	started.Add(2)
	stopped := make(chan struct{})
	var stop sync.Once
	go func() {
		started.Wait()
		f.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
			CREATE TRIGGER refuse BEFORE UPDATE ON rote.workers EXECUTE FUNCTION refuse()`)
	}()
	options := quick
	options.BrowserConcurrency = 2
	f.work(f.redis(), options, func(ctx context.Context, j *Job) Outcome {
		switch {
		case row(j) == 1:
			f.must(j.Intend(ctx))
			started.Done()
			<-stopped
		case j.Attempt == 1:
			started.Done()
			<-ctx.Done()
			f.exec(`DROP TRIGGER refuse ON rote.workers`)
		default:
			stop.Do(func() { close(stopped) })
		}
		return Outcome{Err: ctx.Err()}
	})
	f.expect(f.wait(batch), "succeeded", "succeeded")
	if n := f.count(`SELECT attempt FROM rote.jobs WHERE intent_at IS NOT NULL`); n != 1 {
		t.Errorf("the job with an intent ran %d times", n)
	}
}

func TestIdleGoroutinesAreLetGo(t *testing.T) {
	r := New(nil).newRunner(nil, Options{})
	ended := make(chan bool)
	go func() { ended <- <-r.spare == nil }()
	for !t.Failed() {
		r.trimSpares()
		select {
		case told := <-ended:
			if !told {
				t.Error("it was given an attempt")
			}
			r.drain()
			r.trimSpares() // The channel is closed now.
			return
		case <-time.After(time.Millisecond):
		}
	}
}
