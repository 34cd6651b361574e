package schedule

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/dates"
	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// due is a locked schedule. Its times are the database's, so workers' clocks do not matter.
type due struct {
	name    string
	task    []byte
	plan    Plan
	timing  *timing
	paused  bool
	at, now time.Time
}

func (s *Store) lock(ctx context.Context, where string, args []any, f func(pgx.Tx, *due) error) error {
	return pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		d := new(due)
		err := tx.QueryRow(ctx, `SELECT name, task, plan, paused, next_at, clock_timestamp() FROM rote.schedules WHERE `+where, args...).
			Scan(&d.name, &d.task, &d.plan, &d.paused, &d.at, &d.now)
		if err != nil {
			return err
		}
		if d.timing, err = d.plan.timing(); err != nil {
			return fmt.Errorf("schedule %s: %w", d.name, err)
		}
		return f(tx, d)
	})
}

func (s *Store) locked(ctx context.Context, name string, f func(pgx.Tx, *due) error) error {
	return named(name, s.lock(ctx, `name = $1 FOR NO KEY UPDATE`, []any{name}, f))
}

// FireDue fires every schedule that is due, and calls fired for each tick. A
// tick, its batch and the time of the next are stored together or not at all.
func (s *Store) FireDue(ctx context.Context, fired func(name string, tick Tick)) error {
	for {
		var name string
		var tick Tick
		err := s.lock(ctx, `NOT paused AND next_at <= now() ORDER BY next_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`, nil, func(tx pgx.Tx, d *due) (err error) {
			name = d.name
			tick, err = s.fire(ctx, tx, d)
			return err
		})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return fmt.Errorf("fire schedules: %w", err)
		}
		fired(name, tick)
	}
}

// fire makes one run stand for all the ticks that were missed.
func (s *Store) fire(ctx context.Context, tx pgx.Tx, d *due) (Tick, error) {
	at, missed := d.timing.catchUp(d.at, d.now)
	tick := Tick{At: at}
	if _, err := tx.Exec(ctx, `UPDATE rote.schedules SET next_at = $2 WHERE name = $1`, d.name, d.timing.next(at)); err != nil {
		return tick, err
	}
	var repeated bool
	var unfinished int64
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM rote.ticks WHERE schedule = $1 AND at = $2),
		(SELECT coalesce(min(id), 0) FROM rote.batches JOIN rote.ticks ON batch_id = id WHERE schedule = $1 AND finished_at IS NULL)`,
		d.name, at).Scan(&repeated, &unfinished)
	switch {
	case err != nil:
		return tick, err
	case repeated: // the schedule was replaced within its tick's second
		tick.Note = "already fired"
		return tick, nil
	case unfinished != 0 && !d.plan.Overlap:
		tick.Note = fmt.Sprintf("skipped: batch %d was not finished", unfinished)
	default:
		if missed > 0 {
			tick.Note = fmt.Sprintf("also stands for %d missed since %s", missed, d.at.In(d.timing.zone).Format(time.DateTime))
		}
		if tick.Batch, err = s.enqueue(ctx, tx, d, at); pg.Outage(err) || ctx.Err() != nil {
			return tick, errors.Join(err, ctx.Err())
		} else if err != nil { // it must not hold up the other schedules
			tick.Note = "failed: " + err.Error()
		}
	}
	return tick, record(ctx, tx, d.name, tick)
}

// RunNow starts a run at once, even of a paused schedule, and leaves its ticks
// as they are. While a run is unfinished it starts none, and returns that one.
func (s *Store) RunNow(ctx context.Context, name string) (batch int64, repeated bool, err error) {
	err = s.locked(ctx, name, func(tx pgx.Tx, d *due) error {
		err := tx.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM rote.batches JOIN rote.ticks ON batch_id = id
			WHERE schedule = $1 AND finished_at IS NULL`, name).Scan(&batch)
		if repeated = batch != 0; err != nil || repeated {
			return err
		}
		if batch, err = s.enqueue(ctx, tx, d, d.now); err != nil {
			return err
		}
		return record(ctx, tx, name, Tick{At: d.now, Batch: batch, Note: "run by hand"})
	})
	return batch, repeated, err
}

// A tick with a batch goes when that is pruned. Others are kept for a week.
func record(ctx context.Context, tx pgx.Tx, name string, tick Tick) error {
	_, err := tx.Exec(ctx, `WITH old AS (DELETE FROM rote.ticks WHERE schedule = $1 AND batch_id IS NULL AND at < now() - interval '7 days')
		INSERT INTO rote.ticks VALUES ($1, $2, nullif($3::bigint, 0), nullif($4, ''))`, name, tick.At, tick.Batch, pg.Text(tick.Note))
	return err
}

func (s *Store) enqueue(ctx context.Context, tx pgx.Tx, d *due, at time.Time) (int64, error) {
	t := new(task.Task)
	if err := json.Unmarshal(d.task, t); err != nil {
		return 0, err
	}
	at = at.In(d.timing.zone)
	exports := []string{}
	if d.plan.Out != "" {
		path, err := dates.Fill(d.plan.Out, at)
		if err != nil {
			return 0, err
		}
		exports = append(exports, string(notify.ToFile(path)))
	}
	if d.plan.Pipe != "" {
		exports = append(exports, string(notify.ToPipe(d.plan.Pipe)))
	}
	// Each run is new work: its rows are sent again, and its own key keeps it from being taken for an unfinished one.
	receipt, err := s.jobs.EnqueueTx(ctx, tx, t, dates.Rows(s.rows(ctx, d.name), t, at),
		jobs.Options{Queue: d.plan.Queue, Priority: d.plan.Priority, SkipInvalid: true, Resend: true, IdempotencyKey: "tick " + rand.Text()})
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec(ctx, `INSERT INTO rote.reports (batch_id, schedule, exports, format) VALUES ($1, $2, $3, $4)
		ON CONFLICT (batch_id) DO UPDATE SET schedule = $2, exports = $3, format = $4`, receipt.Batch, d.name, exports, d.plan.Format)
	return receipt.Batch, err
}

// rows reads on a second connection, since the transaction's is busy storing
// them. The schedule's lock keeps them from changing.
func (s *Store) rows(ctx context.Context, name string) iter.Seq2[task.Row, error] {
	return func(yield func(task.Row, error) bool) {
		rows, _ := s.db.Query(ctx, `SELECT input FROM rote.schedule_rows WHERE schedule = $1 ORDER BY n`, name)
		defer rows.Close()
		for rows.Next() {
			var row []byte
			if err := rows.Scan(&row); !yield(row, err) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
