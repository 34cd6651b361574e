package migrations

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/task"
)

const repeatsFile = "0008_repeats.sql"

// repeats is in Go because SQL cannot work out a row's marks: how it folds letter case depends on the server's locale.
// It commits after each batch, and carries on from there if it is run again.
func repeats(config *pgx.ConnConfig) *goose.Migration {
	return goose.NewGoMigration(8, &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		if err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return createMarks(ctx, tx) }); err != nil {
			return err
		}
		batches, err := pg.Column[int64](ctx, conn, `SELECT id FROM rote.batches b WHERE browser AND NOT EXISTS (
			SELECT FROM rote.row_marks WHERE job_id > b.id * $1 AND job_id < (b.id + 1) * $1) ORDER BY id`, int64(pg.BatchSpan))
		for _, batch := range batches {
			if err == nil {
				err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return markRows(ctx, tx, batch) })
			}
		}
		return err
	}}, nil)
}

func createMarks(ctx context.Context, tx pgx.Tx) error {
	done, err := pg.Value[bool](ctx, tx, `SELECT to_regclass('rote.row_marks') IS NOT NULL`)
	if err != nil || done {
		return err
	}
	statements, err := files.ReadFile(repeatsFile)
	if err != nil {
		return err
	}
	return pg.Exec(ctx, tx, string(statements))
}

func markRows(ctx context.Context, tx pgx.Tx, batch int64) error {
	var stored []byte
	var total int64
	var open bool
	err := tx.QueryRow(ctx, `SELECT task, total, finished_at IS NULL AND NOT resend FROM rote.batches WHERE id = $1`, batch).
		Scan(&stored, &total, &open)
	if err != nil {
		return err
	}
	t := new(task.Task)
	_ = json.Unmarshal(stored, t) // A task that fails today's checks is still read: its rows were sent anyway.
	if !sent.Tracks(t) {
		return nil
	}
	ledger, err := sent.Open(ctx, tx, t)
	if err != nil {
		return err
	}
	if err := ledger.Record(ctx, batch, total, sent.Spellings{Also: unformatted}); err != nil {
		return err
	}
	if open && t.Key == "" {
		if err := holdRepeats(ctx, tx, ledger, batch); err != nil {
			return err
		}
	}
	return pg.Exec(ctx, tx, `UPDATE rote.row_marks m SET attempt = j.attempt FROM rote.jobs j
		WHERE m.job_id BETWEEN $1 AND $2 AND j.id BETWEEN $1 AND $2 AND j.id = m.job_id AND j.attempt > 0`,
		pgx.QueryExecModeExec, batch*pg.BatchSpan, batch*pg.BatchSpan+total)
}

// holdRepeats leaves it to a person whether a batch sends rows again. Version 0.1 would have, and this one would pass
// them over unasked.
func holdRepeats(ctx context.Context, tx pgx.Tx, ledger *sent.Ledger, batch int64) error {
	o, err := ledger.Overlap(ctx, batch)
	if err != nil || o.Sent+o.Pending == 0 {
		return err
	}
	reason := fmt.Sprintf("it was queued before the upgrade, and batch %d has some of the same rows; "+
		"resume it to send them again, or cancel it", max(o.SentBy, o.PendingIn))
	// This comes first, so that signing in again does not lift it with a pause for a login.
	return pg.Exec(ctx, tx, `UPDATE rote.batches SET resend = true, paused = concat_ws('; ', $2::text, paused) WHERE id = $1`,
		batch, reason)
}
