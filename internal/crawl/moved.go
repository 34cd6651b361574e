package crawl

import (
	"context"

	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/task"
)

// Plan is Crawler.
//
//go:fix inline
type Plan = Crawler

// NewPlan is New.
//
//go:fix inline
func NewPlan(t *task.Task) (*Crawler, error) { return New(t) }

// LimitReached has moved.
//
//go:fix inline
func LimitReached(ctx context.Context, db crawls.Querier, batch int64) (string, error) {
	return crawls.LimitReached(ctx, db, batch)
}
