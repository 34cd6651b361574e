package learned

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/store/pg"
)

// keptOutcomes is how many of a step's answers are held against a new one.
const keptOutcomes = 200

// Outcomes returns the answers to a step whose meaning is known, newest first.
func (b Book) Outcomes(ctx context.Context, step string) ([]outcome.Example, error) {
	rows, _ := b.db.Query(ctx, `SELECT answer, meaning, quote FROM rote.outcomes WHERE task = $1 AND site = $2 AND step = $3 ORDER BY id DESC LIMIT $4`,
		b.Task, b.Site, pg.Text(step), keptOutcomes)
	known, err := pgx.CollectRows(rows, pgx.RowToStructByPos[outcome.Example])
	if err != nil {
		return nil, fmt.Errorf("load the known outcomes: %w", err)
	}
	return known, nil
}

// KnowsSuccess reports whether any answer of the site is known to mean saved.
func (b Book) KnowsSuccess(ctx context.Context) (knows bool, err error) {
	err = b.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM rote.outcomes WHERE task = $1 AND site = $2 AND meaning = 'saved')`, b.Task, b.Site).Scan(&knows)
	return knows, err
}

// SaveOutcome keeps what the model has made of an answer to a step.
func (b Book) SaveOutcome(ctx context.Context, step string, e outcome.Example) error {
	_, err := b.db.Exec(ctx, `INSERT INTO rote.outcomes (task, site, step, answer, meaning, quote) VALUES ($1, $2, $3, $4, $5, $6)`,
		b.Task, b.Site, pg.Text(step), e.Answer, string(e.Meaning), pg.Text(e.Quote))
	return err
}
