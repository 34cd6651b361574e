package queue

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A Child is a job that another adds to its own batch.
type Child struct {
	Input task.Row
	URL   string
	// Meta comes back as [Job.Meta].
	Meta json.RawMessage
}

// AddChildren adds jobs to a batch. Call it from [Outcome.Then], so that they
// exist if and only if their parent's outcome does, and the batch is never
// seen as finished in between.
func AddChildren(ctx context.Context, tx pgx.Tx, batch int64, children []Child) error {
	if len(children) == 0 {
		return nil
	}
	var urls, hosts []string
	var inputs, metas [][]byte
	for _, c := range children {
		input, _ := c.Input.MarshalJSON() // It never fails.
		urls, hosts = append(urls, pg.Text(c.URL)), append(hosts, pg.Text(task.Host(c.URL)))
		inputs, metas = append(inputs, input), append(metas, cleanJSON(c.Meta))
	}
	_, err := tx.Exec(ctx, `
		WITH b AS (UPDATE rote.batches SET host = CASE WHEN host = ALL ($5::text[]) THEN host END WHERE id = $1 RETURNING id, total)
		INSERT INTO rote.jobs (id, batch_id, url, input, meta)
		SELECT b.id * 1000000000 + b.total + n, b.id, url, input::json, meta::json
		FROM b, unnest($2::text[], $3::text[], $4::text[]) WITH ORDINALITY AS c(url, input, meta, n)`, batch, urls, inputs, metas, hosts)
	if err != nil {
		return fmt.Errorf("add jobs to batch %d: %w", batch, err)
	}
	return nil
}
