package cache

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/pg"
	"github.com/rote/rote/task"
)

// A Correction is the right values of one page, from a person.
type Correction struct {
	task.Example
	// Mistakes are the values that had been read wrongly.
	Mistakes []extractor.Mistake `json:"mistakes"`
}

// Correct records a correction, and returns the recipe's version before it. The next
// job that uses the recipe loads the page and learns from it as from a task's example.
// A second correction of a page replaces the first's values, and adds to its mistakes.
func (s Shelf) Correct(ctx context.Context, id int64, c Correction) (version int, err error) {
	err = s.db.QueryRow(ctx, `WITH recipe AS (UPDATE rote.recipes SET revision = revision + 1 WHERE id = $1 RETURNING id, version),
		kept AS (INSERT INTO rote.corrections AS c (recipe_id, url, data, mistakes) SELECT id, $2, $3, $4 FROM recipe
			ON CONFLICT (recipe_id, md5(url)) DO UPDATE SET data = excluded.data, mistakes = c.mistakes || excluded.mistakes)
		SELECT version FROM recipe`, id, c.URL, c.Data, append([]extractor.Mistake{}, c.Mistakes...)).Scan(&version)
	return version, notFound(err, id)
}

// Corrections returns a recipe's corrections, by URL.
func (s Shelf) Corrections(ctx context.Context, id int64) ([]Correction, error) {
	rows, _ := s.db.Query(ctx, `SELECT url, data, mistakes FROM rote.corrections WHERE recipe_id = $1 ORDER BY url`, id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Correction])
}

// Withdraw takes back the correction of a page, and reports whether there was one.
// If it has been learned from, the recipe is emptied, and the next job works it
// out again from the other samples.
func (s Shelf) Withdraw(ctx context.Context, id int64, url string) (was bool, err error) {
	err = pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		// A learner is deposed, since it may hold the correction's sample.
		err := tx.QueryRow(ctx, `WITH withdrawn AS (DELETE FROM rote.corrections WHERE recipe_id = $1 AND url = $2 RETURNING 1)
			UPDATE rote.recipes SET revision = revision + 1, learner = NULL, learner_until = '-infinity' WHERE id = $1
			RETURNING EXISTS (SELECT FROM withdrawn)`, id, url).Scan(&was)
		if err != nil || !was {
			return notFound(err, id)
		}
		tag, err := tx.Exec(ctx, `DELETE FROM rote.samples WHERE recipe_id = $1 AND example_url = $2`, id, url)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		var empty extractor.Recipe
		if err := json.Unmarshal([]byte(`{"format": 1}`), &empty); err != nil {
			return err
		}
		return addVersion(ctx, tx, id, &empty, "a correction was withdrawn")
	})
	return was, err
}
