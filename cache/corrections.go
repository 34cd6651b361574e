package cache

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A Correction is the right values of one page, from a person.
type Correction struct {
	task.Example
	// Mistakes are the values that had been read wrongly.
	Mistakes []extractor.Mistake `json:"mistakes"`
}

// Correct records a correction in a new version, with the span of results that it puts in
// doubt, if any. The next job that uses the recipe loads the page and learns from it as from a
// task's example. A second correction of a page replaces the first's values, and adds to its mistakes.
func (s Shelf) Correct(ctx context.Context, id int64, c Correction, span *Span) error {
	return pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		recipe, err := takeOver(ctx, tx, id)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO rote.corrections AS c (recipe_id, url, data, mistakes) VALUES ($1, $2, $3, $4)
			ON CONFLICT (recipe_id, md5(url)) DO UPDATE SET data = excluded.data, mistakes = c.mistakes || excluded.mistakes`,
			id, c.URL, c.Data, append([]extractor.Mistake{}, c.Mistakes...))
		if err != nil {
			return err
		}
		return errors.Join(span.add(ctx, tx, id), addVersion(ctx, tx, id, cmp.Or(recipe, recipe.Emptied()), "a person corrected a page"))
	})
}

// takeOver locks a recipe for a person's change, and returns it. A learner is deposed, since
// it goes by the corrections as they were.
func takeOver(ctx context.Context, tx pgx.Tx, id int64) (recipe *extractor.Recipe, err error) {
	err = tx.QueryRow(ctx, `UPDATE rote.recipes SET revision = revision + 1, learner = NULL, learner_until = '-infinity' WHERE id = $1 RETURNING id`, id).Scan(&id)
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT v.recipe FROM rote.recipes r LEFT JOIN rote.recipe_versions v ON v.recipe_id = r.id AND v.version = r.version
			WHERE r.id = $1`, id).Scan(&recipe)
	}
	return recipe, notFound(err, id)
}

// Corrections returns a recipe's corrections, by URL.
func (s Shelf) Corrections(ctx context.Context, id int64) ([]Correction, error) {
	rows, _ := s.db.Query(ctx, `SELECT url, data, mistakes FROM rote.corrections WHERE recipe_id = $1 ORDER BY url`, id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Correction])
}

// Withdraw takes back the correction of a page, and reports whether there was one. If it has
// been learned from, the next job works the recipe out again from the other samples, and span
// holds the results that have been read since.
func (s Shelf) Withdraw(ctx context.Context, id int64, url string) (was bool, span *Span, err error) {
	err = pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		recipe, err := takeOver(ctx, tx, id)
		if err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `DELETE FROM rote.corrections WHERE recipe_id = $1 AND url = $2`, id, url)
		if was = tag.RowsAffected() > 0; err != nil || !was {
			return err
		}
		var taught *time.Time
		err = tx.QueryRow(ctx, `WITH dropped AS (DELETE FROM rote.samples WHERE recipe_id = $1 AND example_url = $2 RETURNING created_at)
			SELECT min(created_at) FROM dropped`, id, url).Scan(&taught)
		if err != nil || taught == nil {
			return err
		}
		// The model's answers have been overruled by it since.
		if _, err := tx.Exec(ctx, `DELETE FROM rote.samples WHERE recipe_id = $1 AND origin <> 'example' AND created_at >= $2`, id, taught); err != nil {
			return err
		}
		span = &Span{Since: *taught, ByPerson: true}
		return errors.Join(span.add(ctx, tx, id), addVersion(ctx, tx, id, recipe.Undone(), "a correction was withdrawn"))
	})
	return was, span, err
}
