package schedules

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// Locked is a schedule that Tx has locked. Its times are the database's, so workers' clocks do not matter.
type Locked[S any] struct {
	Tx          pgx.Tx
	Name        string
	Task        []byte
	Spec        S
	Paused      bool
	NextAt, Now time.Time

	db *pgxpool.Pool
}

// Lock waits for a schedule, and calls f in the transaction that holds it.
func (s Store[S]) Lock(ctx context.Context, name string, f func(*Locked[S]) error) error {
	return notFound(name, s.lock(ctx, f, `name = $1 FOR NO KEY UPDATE`, name))
}

// LockDue is Lock for the schedule that has been due longest, of those that nobody holds. There may be none.
func (s Store[S]) LockDue(ctx context.Context, f func(*Locked[S]) error) (found bool, err error) {
	err = s.lock(ctx, f, `NOT paused AND next_at <= now() ORDER BY next_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return true, err
}

func (s Store[S]) lock(ctx context.Context, f func(*Locked[S]) error, where string, args ...any) error {
	return pgx.BeginTxFunc(ctx, s.DB, pg.Unattended, func(tx pgx.Tx) error {
		l := &Locked[S]{Tx: tx, db: s.DB}
		row := tx.QueryRow(ctx, `SELECT name, task, plan, paused, next_at, clock_timestamp()
			FROM rote.schedules WHERE `+where, args...)
		if err := row.Scan(&l.Name, &l.Task, &l.Spec, &l.Paused, &l.NextAt, &l.Now); err != nil {
			return err
		}
		return f(l)
	})
}

// RunNextAt sets the time of the next tick, and ends any pause.
func (l *Locked[S]) RunNextAt(ctx context.Context, at time.Time) error {
	_, err := l.Tx.Exec(ctx, `UPDATE rote.schedules SET paused = false, next_at = $2 WHERE name = $1`, l.Name, at)
	return err
}

// Runs reports whether there is a tick at the given time, and returns the oldest and newest unfinished batch, or zeros.
func (l *Locked[S]) Runs(ctx context.Context, at time.Time) (ticked bool, oldest, newest int64, err error) {
	err = l.Tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM rote.ticks WHERE schedule = $1 AND at = $2),
			coalesce(min(id), 0), coalesce(max(id), 0)
		FROM rote.batches JOIN rote.ticks ON batch_id = id WHERE schedule = $1 AND finished_at IS NULL`,
		l.Name, at).Scan(&ticked, &oldest, &newest)
	return ticked, oldest, newest, err
}

// AddTick records a tick. One with a batch goes when that is pruned, and others are kept for a week.
func (l *Locked[S]) AddTick(ctx context.Context, tick Tick) error {
	_, err := l.Tx.Exec(ctx, `
		WITH old AS (DELETE FROM rote.ticks WHERE schedule = $1 AND batch_id IS NULL AND at < now() - interval '7 days')
		INSERT INTO rote.ticks VALUES ($1, $2, nullif($3::bigint, 0), nullif($4, ''))`,
		l.Name, tick.At, tick.Batch, pg.Text(tick.Note))
	return err
}

// Rows reads the input rows on a second connection, since the transaction's
// is busy storing them as jobs. The lock keeps them from changing.
func (l *Locked[S]) Rows(ctx context.Context) iter.Seq2[task.Row, error] {
	return func(yield func(task.Row, error) bool) {
		rows, _ := l.db.Query(ctx, `SELECT input FROM rote.schedule_rows WHERE schedule = $1 ORDER BY n`, l.Name)
		defer rows.Close()
		for rows.Next() {
			if !yield(pgx.RowTo[[]byte](rows)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}
