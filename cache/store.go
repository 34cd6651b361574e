package cache

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// ErrNotFound means that there is no such recipe or version.
var ErrNotFound = errors.New("no such recipe")

// A Store lists recipes and applies people's changes to them. Workers see a change within a second.
type Store struct{ db *pgxpool.Pool }

// NewStore returns the recipes in a migrated database.
func NewStore(db *pgxpool.Pool) Store { return Store{db} }

// Summary says what a recipe is for, and how it has done.
type Summary struct {
	ID int64 `json:"id,string"`
	// Digest, with Site, says which tasks the recipe serves.
	Digest      string    `json:"digest"`
	Site        string    `json:"site"`
	Task        string    `json:"task"`
	Instruction string    `json:"instruction"`
	Version     int       `json:"version"`
	Samples     int       `json:"samples"`
	Replays     int64     `json:"replays"`
	Audits      int       `json:"audits"`
	Failed      int       `json:"failed_audits"`
	UpdatedAt   time.Time `json:"updated_at"`
}

const summaries = `SELECT id, encode(digest, 'hex'), site, task, instruction, version,
	(SELECT count(*) FROM rote.samples WHERE recipe_id = r.id), replays,
	(SELECT count(*) FROM rote.audits WHERE recipe_id = r.id),
	(SELECT count(*) FROM rote.audits WHERE recipe_id = r.id AND result <> 'passed'), updated_at
	FROM rote.recipes r `

// List returns up to limit recipes with an id below before, newest first. A
// before of 0 starts at the newest, and an empty task means any.
func (s Store) List(ctx context.Context, task string, before int64, limit int) ([]Summary, error) {
	return pg.Rows[Summary](ctx, s.db, summaries+`WHERE version > 0 AND $1 IN ('', task) AND ($2::bigint = 0 OR id < $2)
		ORDER BY id DESC LIMIT $3`, task, before, limit)
}

// Get returns one recipe's summary.
func (s Store) Get(ctx context.Context, id int64) (Summary, error) {
	rows, _ := s.db.Query(ctx, summaries+`WHERE id = $1`, id)
	summary, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Summary])
	return summary, notFound(err, id)
}

func notFound(err error, id int64) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("%w: %d", ErrNotFound, id)
	}
	return err
}

// Version is one state of a recipe. The latest hundred are kept.
type Version struct {
	Version   int       `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	Reason    string    `json:"reason"`
}

// Versions returns a recipe's history, newest first.
func (s Store) Versions(ctx context.Context, id int64) ([]Version, error) {
	return pg.Rows[Version](ctx, s.db, `SELECT version, created_at, reason FROM rote.recipe_versions
		WHERE recipe_id = $1 ORDER BY version DESC`, id)
}

// Recipe returns one version of a recipe.
func (s Store) Recipe(ctx context.Context, id int64, version int) (recipe *extractor.Recipe, err error) {
	err = s.db.QueryRow(ctx, `SELECT recipe FROM rote.recipe_versions WHERE recipe_id = $1 AND version = $2`, id, version).
		Scan(&recipe)
	return recipe, notFound(err, id)
}

// Audits returns a recipe's latest audits, newest first.
func (s Store) Audits(ctx context.Context, id int64, limit int) ([]Audit, error) {
	return pg.Rows[Audit](ctx, s.db, `SELECT version, job_id, at, result, differences, flagged FROM rote.audits
		WHERE recipe_id = $1 ORDER BY id DESC LIMIT $2`, id, limit)
}

// Forget deletes a recipe with its samples and corrections. Results stay.
func (s Store) Forget(ctx context.Context, id int64) error {
	return notFound(s.db.QueryRow(ctx, `DELETE FROM rote.recipes WHERE id = $1 RETURNING id`, id).Scan(&id), id)
}

// ForgetVersion is [Store.Forget], unless the recipe has another version by now. It reports whether it has forgotten it.
func (s Store) ForgetVersion(ctx context.Context, id int64, version int) (bool, error) {
	forgot, err := pg.Changed(ctx, s.db, `DELETE FROM rote.recipes WHERE id = $1 AND version = $2::bigint`, id, version)
	if err == nil && !forgot {
		_, err = s.Get(ctx, id)
	}
	return forgot, err
}

// Import makes a recipe that was learned elsewhere the current one for the
// summary's Digest and Site, in place of what was learned here. It returns its id.
func (s Store) Import(ctx context.Context, about Summary, recipe *extractor.Recipe) (id int64, err error) {
	digest, err := hex.DecodeString(about.Digest)
	if err != nil || len(digest) == 0 || about.Site == "" {
		return 0, errors.New(`a recipe to import needs its "digest" and "site"`)
	}
	err = pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `INSERT INTO rote.recipes AS r (digest, site, task, instruction) VALUES ($1, $2, $3, $4)
			ON CONFLICT (digest, site) DO UPDATE SET learner = NULL, audits_from = r.replays, next_audit = r.replays + $5
			RETURNING id`, digest, about.Site, about.Task, about.Instruction, firstAudit).Scan(&id)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `DELETE FROM rote.samples WHERE recipe_id = $1`, id)
		return errors.Join(err, addVersion(ctx, tx, id, recipe.Imported(), "imported", nil))
	})
	return id, err
}

// A Correction is the right values of one page, from a person.
type Correction struct {
	task.Example
	// Mistakes are the values that had been read wrongly.
	Mistakes []extractor.Mistake `json:"mistakes"`
	// AsOf changes when the page is corrected again. [Store.Correct] ignores it.
	AsOf string `json:"as_of" doc:"Give it when you withdraw the correction, so that a later one of the page stays."`
}

const correctionAsOf = `md5(data::text || mistakes::text)`

// Correct records a correction in a new version, with the span of results that it puts in
// doubt, if any. The next job that uses the recipe loads the page and learns from it as from a
// task's example. A second correction of a page replaces the first's values, and adds to its mistakes.
func (s Store) Correct(ctx context.Context, id int64, c Correction, span *Span) error {
	return pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		recipe, err := lockForEdit(ctx, tx, id)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO rote.corrections AS c (recipe_id, url, data, mistakes) VALUES ($1, $2, $3, $4)
			ON CONFLICT (recipe_id, md5(url)) DO UPDATE SET data = excluded.data, mistakes = c.mistakes || excluded.mistakes`,
			id, c.URL, c.Data, append([]extractor.Mistake{}, c.Mistakes...))
		if err != nil {
			return err
		}
		return addVersion(ctx, tx, id, cmp.Or(recipe, recipe.Emptied()), "a person corrected a page", span)
	})
}

// lockForEdit locks a recipe for a person's change, and returns it. Any learner loses its lease, since
// it works from the corrections as they were.
func lockForEdit(ctx context.Context, tx pgx.Tx, id int64) (recipe *extractor.Recipe, err error) {
	_, err = tx.Exec(ctx, `UPDATE rote.recipes SET revision = revision + 1, `+noLearner+` WHERE id = $1`, id)
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT v.recipe FROM rote.recipes r
			LEFT JOIN rote.recipe_versions v ON v.recipe_id = r.id AND v.version = r.version WHERE r.id = $1`, id).Scan(&recipe)
	}
	return recipe, notFound(err, id)
}

// Corrections returns a recipe's corrections, by URL.
func (s Store) Corrections(ctx context.Context, id int64) ([]Correction, error) {
	return pg.Rows[Correction](ctx, s.db, `SELECT url, data, mistakes, `+correctionAsOf+` FROM rote.corrections
		WHERE recipe_id = $1 ORDER BY url`, id)
}

// Withdraw takes back the correction of a page, and reports whether there was one. If it has been learned from, the
// next job works the recipe out again from the other samples, and span holds the results that have been read since.
// Unless asOf is empty, it leaves a correction that has another [Correction.AsOf].
func (s Store) Withdraw(ctx context.Context, id int64, url, asOf string) (was bool, span *Span, err error) {
	err = pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		recipe, err := lockForEdit(ctx, tx, id)
		if err != nil {
			return err
		}
		was, err = pg.Changed(ctx, tx, `DELETE FROM rote.corrections
			WHERE recipe_id = $1 AND url = $2 AND $3 IN ('', `+correctionAsOf+`)`, id, url, asOf)
		if err != nil || !was {
			return err
		}
		// Later samples go too, since the correction has overruled the model's answers in them.
		learnedAt, err := pg.Value[*time.Time](ctx, tx, `WITH first AS (
				SELECT min(created_at) AS at FROM rote.samples WHERE recipe_id = $1 AND example_url = $2
			), dropped AS (
				DELETE FROM rote.samples USING first
				WHERE recipe_id = $1 AND (example_url = $2 OR origin <> 'example' AND created_at >= first.at)
			) SELECT at FROM first`, id, url)
		if err != nil || learnedAt == nil {
			return err
		}
		span = &Span{Since: *learnedAt, ByPerson: true}
		return addVersion(ctx, tx, id, recipe.Invalidated(), "a correction was withdrawn", span)
	})
	return was, span, err
}
