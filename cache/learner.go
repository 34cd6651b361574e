package cache

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
)

const (
	// learnerLease is how long a crashed or frozen learner holds up the others.
	learnerLease = 10 * time.Second
	learnerPoll  = 50 * time.Millisecond
	// keptVersions bounds a recipe's history.
	keptVersions = 100
)

// ErrDeposed means that a learner outlived its lease or its recipe. What it
// wanted to save has not been.
var ErrDeposed = errors.New("another job has taken over learning this recipe")

// Learner is the right to change a recipe. Release it when done.
type Learner struct {
	// Known is the recipe, which nobody else changes meanwhile.
	*Known

	entry *Entry
	token int64
	stop  context.CancelFunc
}

// Lead waits until the caller may learn, or until the recipe is no longer the one
// that it has seen. Then it returns no Learner, and the caller should try the
// current recipe first.
func (e *Entry) Lead(ctx context.Context, seen *Known) (*Learner, error) {
	select {
	case e.turn <- struct{}{}:
	case <-seen.outdated:
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		l, current, err := e.take(ctx, seen)
		if l != nil {
			return l, nil
		}
		if err == nil && current {
			select {
			case <-time.After(learnerPoll):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		<-e.turn
		return nil, err
	}
}

// TryLead is Lead without the wait.
func (e *Entry) TryLead(ctx context.Context, seen *Known) (*Learner, error) {
	select {
	case e.turn <- struct{}{}:
	default:
		return nil, nil
	}
	l, _, err := e.take(ctx, seen)
	if l == nil {
		<-e.turn
	}
	return l, err
}

// take tries for the lease once, and reports whether seen is still current.
func (e *Entry) take(ctx context.Context, seen *Known) (l *Learner, current bool, err error) {
	if e.known.Load() != seen {
		return nil, false, nil
	}
	token := rand.Int64()
	tag, err := e.db.Exec(ctx, `UPDATE rote.recipes SET learner = $3, learner_until = now() + $4
		WHERE id = $1 AND revision = $2 AND learner_until < now()`, seen.ID, seen.revision, token, learnerLease)
	if err != nil {
		return nil, false, fmt.Errorf("take the turn to learn: %w", err)
	}
	if tag.RowsAffected() == 0 {
		now, err := e.reload(ctx)
		return nil, now == seen, err
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	l = &Learner{Known: seen, entry: e, token: token, stop: stop}
	go l.renew(renewing, seen.ID)
	return l, true, nil
}

func (l *Learner) renew(ctx context.Context, id int64) {
	for tick := time.Tick(learnerLease / 4); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			// If this fails for long, the lease ends and Save says so.
			_, _ = l.entry.db.Exec(ctx, `UPDATE rote.recipes SET learner_until = now() + $3 WHERE id = $1 AND learner = $2`, id, l.token, learnerLease)
		}
	}
}

// Release lets the next job learn. It may be called on nil, and more than once.
func (l *Learner) Release() {
	if l == nil || l.stop == nil {
		return
	}
	l.stop()
	l.stop = nil
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	// If this fails, the lease runs out by itself.
	_, _ = l.entry.db.Exec(ctx, `UPDATE rote.recipes SET learner = NULL, learner_until = '-infinity' WHERE id = $1 AND learner = $2`, l.ID, l.token)
	<-l.entry.turn
}

// Save stores a new version that needs no new sample.
func (l *Learner) Save(ctx context.Context, recipe *extractor.Recipe, reason string) error {
	return l.save(ctx, recipe, reason, nil, func(pgx.Tx) error { return nil })
}

func (l *Learner) save(ctx context.Context, recipe *extractor.Recipe, reason string, span *Span, also func(pgx.Tx) error) error {
	err := pgx.BeginTxFunc(ctx, l.entry.db, pg.Unattended, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `SELECT FROM rote.recipes WHERE id = $1 AND learner = $2 FOR NO KEY UPDATE`, l.ID, l.token)
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return ErrDeposed
		}
		if err := span.add(ctx, tx, l.ID); err != nil {
			return err
		}
		return errors.Join(addVersion(ctx, tx, l.ID, recipe, reason), also(tx))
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

func addVersion(ctx context.Context, tx pgx.Tx, id int64, recipe *extractor.Recipe, reason string) error {
	_, err := tx.Exec(ctx, `WITH next AS (
			UPDATE rote.recipes SET version = version + 1, revision = revision + 1, updated_at = now() WHERE id = $1 RETURNING version
		), dropped AS (
			DELETE FROM rote.recipe_versions WHERE recipe_id = $1 AND version <= (SELECT version - $4 FROM next)
		)
		INSERT INTO rote.recipe_versions (recipe_id, version, reason, recipe) SELECT $1, version, $2, $3 FROM next`, id, reason, recipe, keptVersions)
	return err
}
