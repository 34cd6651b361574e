// Package evidence has moved to views.
package evidence

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/views"
)

// Stored has moved.
//
//go:fix inline
type Stored = views.Evidence

// Explanation has moved.
//
//go:fix inline
type Explanation = views.Explanation[json.RawMessage]

// Explain has moved.
//
//go:fix inline
func Explain(ctx context.Context, db *pgxpool.Pool, job int64) (views.Explanation[json.RawMessage], error) {
	return views.Explain[json.RawMessage](ctx, views.New(db), job)
}
