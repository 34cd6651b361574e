// Package exams owns rote.exams, which holds how each model did in rote's exam.
package exams

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/pg"
)

// A Key names one model's exam in one subject. A new edition of the exam is taken anew.
type Key struct {
	Model, Subject string
	Edition        int
}

// A Grade is the result of an exam.
type Grade struct {
	// Prompts is the kind of prompt with which the model passed, or empty if it failed.
	Prompts string
	// Mistake is the one that it failed on.
	Mistake string
}

// Load returns a grade, or nil if that exam has not been taken.
func Load(ctx context.Context, db *pgxpool.Pool, k Key) (*Grade, error) {
	var g Grade
	err := db.QueryRow(ctx, `SELECT prompts, mistake FROM rote.exams WHERE (model, subject, edition) = ($1, $2, $3)`,
		pg.Text(k.Model), k.Subject, k.Edition).Scan(&g.Prompts, &g.Mistake)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil //nolint:nilnil // not taken
	} else if err != nil {
		return nil, fmt.Errorf("load the model's grade: %w", err)
	}
	return &g, nil
}

// Save stores a grade in place of any earlier one.
func Save(ctx context.Context, db *pgxpool.Pool, k Key, g Grade) error {
	_, err := db.Exec(ctx, `INSERT INTO rote.exams (model, subject, edition, prompts, mistake) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (model, subject) DO UPDATE SET edition = $3, prompts = $4, mistake = $5, taken_at = now()`,
		pg.Text(k.Model), k.Subject, k.Edition, g.Prompts, pg.Text(g.Mistake))
	if err != nil {
		return fmt.Errorf("store the model's grade: %w", err)
	}
	return nil
}

// Lock waits until no other worker gives the exam.
func Lock(ctx context.Context, db *pgxpool.Pool, k Key) (unlock func(), err error) {
	_, unlock, err = lease.Take(ctx, db, pg.Text("exam "+k.Subject+" "+k.Model))
	return unlock, err
}
