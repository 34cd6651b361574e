package notify

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/outbox"
)

// Messages has moved.
//
//go:fix inline
func Messages(ctx context.Context, db *pgxpool.Pool, batch int64, limit int) ([]outbox.Message, error) {
	return outbox.Messages(ctx, db, batch, limit)
}

// Message has moved.
//
//go:fix inline
type Message = outbox.Message

// Retry has moved.
//
//go:fix inline
func Retry(ctx context.Context, db *pgxpool.Pool) (int64, error) { return outbox.Retry(ctx, db) }

// Secret has moved.
//
//go:fix inline
func Secret(ctx context.Context, db *pgxpool.Pool, rotate bool) (string, error) {
	return outbox.Secret(ctx, db, rotate)
}
