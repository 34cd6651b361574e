package cache

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/task"
)

//go:fix inline
type Shelf = Store

//go:fix inline
type Lesson = Update

// ErrDeposed is ErrLeaseLost. Replace it by hand: a variable cannot be inlined.
var ErrDeposed = ErrLeaseLost

//go:fix inline
func NewShelf(db *pgxpool.Pool) Store { return NewStore(db) }

//go:fix inline
func (e *Entry) Lead(ctx context.Context, seen *Known) (*Learner, error) {
	return e.AcquireLearner(ctx, seen)
}

//go:fix inline
func (e *Entry) TryLead(ctx context.Context, seen *Known) (*Learner, error) {
	return e.TryAcquireLearner(ctx, seen)
}

//go:fix inline
func (k *Known) Taught(example task.Example) bool { return k.HasLearned(example) }

//go:fix inline
func (k *Known) Distrusts(version int) bool { return k.MayBeWrong(version) }

//go:fix inline
func (e *Entry) VouchedAt(ctx context.Context, k *Known) (time.Time, error) {
	return e.LastPassedAudit(ctx, k)
}

//go:fix inline
func (e *Entry) Replayed(ctx context.Context, k *Known) (bool, error) { return e.CountReplay(ctx, k) }

//go:fix inline
func (e *Entry) Postpone(ctx context.Context, k *Known) error { return e.PostponeAudit(ctx, k) }

//go:fix inline
func (e *Entry) Record(ctx context.Context, k *Known, a Audit) error { return e.RecordAudit(ctx, k, a) }

//go:fix inline
func (e *Entry) Sampled(ctx context.Context, k *Known, n int) ([]string, error) {
	return e.SampleURLs(ctx, k, n)
}

//go:fix inline
func (e *Entry) Retired(ctx context.Context, k *Known, n int) ([]string, error) {
	return e.RetiredURLs(ctx, k, n)
}
