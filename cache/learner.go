package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/pg"
)

const (
	// learnerTerm is how long a crashed or frozen learner holds up the others.
	learnerTerm = 10 * time.Second
	// keptVersions bounds a recipe's history.
	keptVersions = 100
)

// ErrLeaseLost means that a learner outlived its lease or its recipe. What it wanted to save has not been.
var ErrLeaseLost = errors.New("another job has taken over learning this recipe")

// A Learner has the lease that lets it change a recipe. Release it when done.
type Learner struct {
	// Known is the recipe, which nobody else changes meanwhile.
	*Known

	entry   *Entry
	token   int64
	held    context.Context
	release func()
}

// AcquireLearner waits until the caller may learn, or until the recipe is no longer the one that it has seen.
// In that case it returns nil, and the caller should try the current recipe first. The lease ends with ctx.
func (e *Entry) AcquireLearner(ctx context.Context, seen *Known) (*Learner, error) {
	return e.acquire(ctx, seen, seen.outdated)
}

// TryAcquireLearner is AcquireLearner without the wait.
func (e *Entry) TryAcquireLearner(ctx context.Context, seen *Known) (*Learner, error) {
	now := make(chan struct{})
	close(now)
	return e.acquire(ctx, seen, now)
}

func (e *Entry) acquire(ctx context.Context, seen *Known, giveUp <-chan struct{}) (*Learner, error) {
	token := rand.Int64()
	held, release, err := lease.Lease{
		Term: learnerTerm,
		Take: func(ctx context.Context) (bool, error) {
			if e.known.Load() != seen {
				return false, nil
			}
			taken, err := pg.Changed(ctx, e.db, `UPDATE rote.recipes SET learner = $3, learner_until = now() + $4
				WHERE id = $1 AND revision = $2 AND learner_until < now()`, seen.ID, seen.revision, token, learnerTerm)
			if err == nil && !taken {
				_, err = e.reload(ctx) // It closes seen.outdated if the other learner has saved.
			}
			return taken, err
		},
		Renew: func(ctx context.Context) (bool, error) {
			return pg.Changed(ctx, e.db, `UPDATE rote.recipes SET learner_until = now() + $3 WHERE id = $1 AND learner = $2`,
				seen.ID, token, learnerTerm)
		},
		Release: func(ctx context.Context) {
			_, _ = e.db.Exec(ctx, `UPDATE rote.recipes SET `+noLearner+` WHERE id = $1 AND learner = $2`, seen.ID, token)
		},
	}.Acquire(ctx, e, giveUp)
	if held == nil {
		return nil, pg.Wrap("take the lease to learn", err)
	}
	return &Learner{seen, e, token, held, release}, nil
}

const noLearner = `learner = NULL, learner_until = '-infinity'`

// Release lets the next job learn. It may be called on nil, and more than once.
func (l *Learner) Release() {
	if l != nil {
		l.release()
	}
}

// Save stores a new version that needs no new sample. span, if set, covers the results that it shows to be wrong.
func (l *Learner) Save(ctx context.Context, recipe *extractor.Recipe, reason string, span *Span) error {
	return l.save(ctx, recipe, reason, span, &pgx.Batch{})
}

// save stores a version, with its span if it has one, and runs the statements of also in the same transaction.
func (l *Learner) save(ctx context.Context, recipe *extractor.Recipe, reason string, span *Span, also *pgx.Batch) error {
	err := pgx.BeginTxFunc(ctx, l.entry.db, pg.Unattended, func(tx pgx.Tx) error {
		// The lock keeps the lease from passing to another learner before the commit.
		own, err := pg.Changed(ctx, tx, `SELECT FROM rote.recipes WHERE id = $1 AND learner = $2 FOR NO KEY UPDATE`,
			l.ID, l.token)
		if err != nil || !own || errors.Is(context.Cause(l.held), lease.ErrLost) {
			return cmp.Or(err, ErrLeaseLost)
		}
		return errors.Join(addVersion(ctx, tx, l.ID, recipe, reason, span), tx.SendBatch(ctx, also).Close())
	})
	if err != nil {
		return fmt.Errorf("save the recipe: %w", err)
	}
	known, err := l.entry.reload(ctx)
	if err == nil {
		l.Known = known
	}
	return err
}

// addVersion makes recipe the current version. span, if set, covers the results of the versions before it.
func addVersion(ctx context.Context, tx pgx.Tx, id int64, recipe *extractor.Recipe, reason string, span *Span) error {
	if span != nil {
		err := tx.QueryRow(ctx, `INSERT INTO rote.bad_spans (recipe_id, version, since, from_job, by_person, finder, locators)
			SELECT id, version, $2, $3, $4, nullif($5::bigint, 0), $6::text[]::jsonb[]
			FROM rote.recipes WHERE id = $1 RETURNING id`,
			id, span.Since, span.FromJob, span.ByPerson, span.Finder, span.locators()).Scan(&span.ID)
		if err != nil {
			return err
		}
	}
	return pg.Exec(ctx, tx, `WITH next AS (
			UPDATE rote.recipes SET version = version + 1, revision = revision + 1, updated_at = now()
			WHERE id = $1 RETURNING version
		), dropped AS (
			DELETE FROM rote.recipe_versions WHERE recipe_id = $1 AND version <= (SELECT version - $4 FROM next)
		)
		INSERT INTO rote.recipe_versions (recipe_id, version, reason, recipe) SELECT $1, version, $2, $3 FROM next`,
		id, reason, recipe, keptVersions)
}
