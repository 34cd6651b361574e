package cache

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/task"
)

// Corrections returns what people have said through [Shelf.Correct], by URL.
func (s Shelf) Corrections(ctx context.Context, id int64) ([]task.Example, error) {
	rows, _ := s.db.Query(ctx, `SELECT url, data FROM rote.corrections WHERE recipe_id = $1 ORDER BY url`, id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[task.Example])
}

// Withdraw takes back the correction of a page, if there is one.
func (s Shelf) Withdraw(ctx context.Context, id int64, url string) error {
	err := s.db.QueryRow(ctx, `WITH withdrawn AS (DELETE FROM rote.corrections WHERE recipe_id = $1 AND url = $2)
		UPDATE rote.recipes SET revision = revision + 1 WHERE id = $1 RETURNING id`, id, url).Scan(&id)
	return notFound(err, id)
}
