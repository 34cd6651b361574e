package cache

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
)

// ErrNotFound means that there is no such recipe or version.
var ErrNotFound = errors.New("no such recipe")

// Shelf shows recipes to people, and changes them at their word. Workers see a
// change within a second.
type Shelf struct{ db *pgxpool.Pool }

// NewShelf returns the shelf of a migrated database.
func NewShelf(db *pgxpool.Pool) Shelf { return Shelf{db} }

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
func (s Shelf) List(ctx context.Context, task string, before int64, limit int) ([]Summary, error) {
	rows, _ := s.db.Query(ctx, summaries+`WHERE version > 0 AND $1 IN ('', task) AND ($2::bigint = 0 OR id < $2) ORDER BY id DESC LIMIT $3`, task, before, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Summary])
}

// Get returns one recipe's summary.
func (s Shelf) Get(ctx context.Context, id int64) (Summary, error) {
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
func (s Shelf) Versions(ctx context.Context, id int64) ([]Version, error) {
	rows, _ := s.db.Query(ctx, `SELECT version, created_at, reason FROM rote.recipe_versions WHERE recipe_id = $1 ORDER BY version DESC`, id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Version])
}

// Recipe returns one version of a recipe.
func (s Shelf) Recipe(ctx context.Context, id int64, version int) (recipe *extractor.Recipe, err error) {
	err = s.db.QueryRow(ctx, `SELECT recipe FROM rote.recipe_versions WHERE recipe_id = $1 AND version = $2`, id, version).Scan(&recipe)
	return recipe, notFound(err, id)
}

// Audits returns a recipe's latest audits, newest first.
func (s Shelf) Audits(ctx context.Context, id int64, limit int) ([]Audit, error) {
	rows, _ := s.db.Query(ctx, `SELECT version, job_id, at, result, differences, flagged FROM rote.audits WHERE recipe_id = $1 ORDER BY id DESC LIMIT $2`, id, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Audit])
}

// Forget deletes a recipe with its samples and corrections. Results stay.
func (s Shelf) Forget(ctx context.Context, id int64) error {
	return notFound(s.db.QueryRow(ctx, `DELETE FROM rote.recipes WHERE id = $1 RETURNING id`, id).Scan(&id), id)
}

// Import makes a recipe that was learned elsewhere the current one for the
// summary's Digest and Site, in place of what was learned here. It returns its id.
func (s Shelf) Import(ctx context.Context, about Summary, recipe *extractor.Recipe) (id int64, err error) {
	digest, err := hex.DecodeString(about.Digest)
	if err != nil || len(digest) == 0 || about.Site == "" {
		return 0, errors.New(`a recipe to import needs its "digest" and "site"`)
	}
	err = pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `INSERT INTO rote.recipes AS r (digest, site, task, instruction) VALUES ($1, $2, $3, $4)
			ON CONFLICT (digest, site) DO UPDATE SET learner = NULL, audits_from = r.replays, next_audit = r.replays + $5 RETURNING id`,
			digest, about.Site, about.Task, about.Instruction, firstAudit).Scan(&id)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `DELETE FROM rote.samples WHERE recipe_id = $1`, id)
		return errors.Join(err, addVersion(ctx, tx, id, recipe.Imported(), "imported"))
	})
	return id, err
}
