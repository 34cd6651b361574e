package events

import (
	"context"
	"iter"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/series"
)

// Summary has moved.
//
//go:fix inline
func Summary(ctx context.Context, db *pgxpool.Pool, batch int64) (*series.Summary, error) {
	return reports.Summary(ctx, db, batch)
}

// LastChange has moved.
//
//go:fix inline
func LastChange(ctx context.Context, db *pgxpool.Pool, schedule string) (int64, time.Time, error) {
	return reports.LastChange(ctx, db, schedule)
}

// Changes has moved.
//
//go:fix inline
func Changes(ctx context.Context, db *pgxpool.Pool, batch int64) iter.Seq2[series.Change, error] {
	return reports.Changes(ctx, db, batch)
}
