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
func repeats(config *pgx.ConnConfig) *goose.Migration {
	return goose.NewGoMigration(8, &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			// goose notes the version only after this commit, and the process may have died in between.
			var done bool
			err := tx.QueryRow(ctx, `SELECT to_regclass('rote.row_marks') IS NOT NULL`).Scan(&done)
			if err != nil || done {
				return err
			}
			statements, err := files.ReadFile(repeatsFile)
			if err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, string(statements)); err != nil {
				return err
			}
			return markStoredRows(ctx, tx)
		})
	}}, nil)
}

func markStoredRows(ctx context.Context, tx pgx.Tx) error {
	batches, err := pg.Column[int64](ctx, tx, `SELECT id FROM rote.batches WHERE browser ORDER BY id`)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		var stored []byte
		var total int64
		err := tx.QueryRow(ctx, `SELECT task, total FROM rote.batches WHERE id = $1`, batch).Scan(&stored, &total)
		if err != nil {
			return err
		}
		t := new(task.Task)
		_ = json.Unmarshal(stored, t) // A task that fails today's checks is still read: its rows were sent anyway.
		if !sent.Tracks(t) {
			continue
		}
		ledger, err := sent.Open(ctx, tx, t)
		if err == nil {
			err = ledger.Record(ctx, batch, total)
		}
		if err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `UPDATE rote.row_marks m SET attempt = j.attempt FROM rote.jobs j
		WHERE j.id = m.job_id AND j.attempt > 0`)
	return err
}
