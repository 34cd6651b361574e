package cache

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

// A Span is those of a recipe's results that cannot be trusted: what its versions up to
// now have read, from a time and a job on. It is stored with the version that ends it,
// and from then on the queue refuses such results, whichever worker brings them.
type Span struct {
	// ID is set once it is stored.
	ID      int64
	Since   time.Time
	FromJob int64
	// AskBefore is the first job that the next version fits, if earlier rows of its batch are of another kind.
	AskBefore int64
	// ByPerson takes in the model's own answers too.
	ByPerson bool
	// Finder is the job that is going to narrow the span down and apply it, if any.
	Finder int64
}

// add must come before the new version does. It does nothing for a nil Span.
func (s *Span) add(ctx context.Context, tx pgx.Tx, recipe int64) error {
	if s == nil {
		return nil
	}
	return tx.QueryRow(ctx, `INSERT INTO rote.bad_spans (recipe_id, version, since, from_job, by_person, finder)
		SELECT id, version, $2, $3, $4, nullif($5::bigint, 0) FROM rote.recipes WHERE id = $1 RETURNING id`,
		recipe, s.Since, s.FromJob, s.ByPerson, s.Finder).Scan(&s.ID)
}

// Narrow stores a span's later beginning.
func (e *Entry) Narrow(ctx context.Context, s *Span) error {
	_, err := e.db.Exec(ctx, `WITH span AS (
			UPDATE rote.bad_spans SET since = $2, from_job = $3, ask_before = nullif($4::bigint, 0) WHERE id = $1 RETURNING recipe_id
		) UPDATE rote.recipes SET revision = revision + 1 FROM span WHERE id = recipe_id`, s.ID, s.Since, s.FromJob, s.AskBefore)
	if err != nil {
		return fmt.Errorf("narrow the span of wrong results: %w", err)
	}
	_, err = e.reload(ctx)
	return err
}

// Excludes reports whether a job is a row from before those that the recipe fits. See Span.AskBefore.
func (k *Known) Excludes(job int64) bool {
	return slices.ContainsFunc(k.askBefore, func(first int64) bool { return job < first && job/pg.BatchSpan == first/pg.BatchSpan })
}

// Distrusts reports whether results of a version may have been found wrong.
func (k *Known) Distrusts(version int) bool { return version <= k.distrusted }
