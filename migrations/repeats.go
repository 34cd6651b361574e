package migrations

import (
	"context"
	"database/sql"
	"encoding/json"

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
	if err := tx.QueryRow(ctx, `SELECT task, total FROM rote.batches WHERE id = $1`, batch).Scan(&stored, &total); err != nil {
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
	if err := ledger.Record(ctx, batch, total); err != nil {
		return err
	}
	return pg.Exec(ctx, tx, `UPDATE rote.row_marks m SET attempt = j.attempt FROM rote.jobs j
		WHERE m.job_id BETWEEN $1 AND $2 AND j.id BETWEEN $1 AND $2 AND j.id = m.job_id AND j.attempt > 0`,
		pgx.QueryExecModeExec, batch*pg.BatchSpan, batch*pg.BatchSpan+total)
}
