package inspect

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// A Concern is something that waits for a person.
type Concern struct {
	Kind     string `json:"kind" enum:"in_doubt,approval,suspect,audit,schedule,paused,no_worker"`
	Count    int64  `json:"count" doc:"The jobs, or for audit the audits, that are affected."`
	Task     string `json:"task,omitempty"`
	Batch    int64  `json:"batch,string,omitempty"`
	Recipe   int64  `json:"recipe,string,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	Detail   string `json:"detail,omitempty" doc:"A reason, or for no_worker the queue."`
}

// ConcernKinds are the values of [Concern.Kind].
var ConcernKinds = []string{"in_doubt", "approval", "suspect", "audit", "schedule", "paused", "no_worker"}

// concernsOfAKind is how many of each kind are listed, newest first.
const concernsOfAKind = 20

const selectConcerns = `
WITH open AS (SELECT *, total - succeeded - failed - in_doubt - canceled AS unfinished FROM rote.batches WHERE finished_at IS NULL),
waiting AS MATERIALIZED (SELECT id, name, (SELECT count(*) FROM rote.jobs WHERE batch_id = open.id AND state = 'waiting') AS n FROM open)
SELECT kind, n, name, batch, recipe, '', detail FROM (
	(SELECT 1 AS rank, 'in_doubt' AS kind, in_doubt AS n, name, id AS batch, 0::bigint AS recipe, '' AS detail FROM rote.batches WHERE in_doubt > 0 ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 2, 'approval', n, name, id, 0, '' FROM waiting WHERE n > 0 ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 3, 'suspect', suspect, name, id, 0, '' FROM rote.batches WHERE suspect > 0 ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 4, 'audit', count(*), r.task, 0, r.id, (array_agg(differences ORDER BY a.id DESC))[1]
		FROM rote.audits a JOIN rote.recipes r ON r.id = a.recipe_id
		WHERE result <> 'passed' AND at > now() - interval '1 day' GROUP BY r.id ORDER BY r.id DESC LIMIT $1)
	UNION ALL (SELECT 5, 'paused', unfinished, name, id, 0, paused FROM open WHERE paused IS NOT NULL ORDER BY id DESC LIMIT $1)
	UNION ALL (SELECT 6, 'no_worker', sum(unfinished - n)::bigint, '', 0, 0, queue FROM open JOIN waiting USING (id)
		WHERE paused IS NULL AND unfinished > n AND NOT EXISTS (
			SELECT FROM rote.workers WHERE lease_until > now() AND coalesce(batch_id = open.id, queue = ANY (queues)))
		GROUP BY queue LIMIT $1)
) c ORDER BY rank, batch DESC, recipe DESC, detail`

// Concerns lists what needs a person. A failed audit stays on the list for a day.
func (in *Inspector) Concerns(ctx context.Context) ([]Concern, error) {
	rows, _ := in.db.Query(ctx, selectConcerns, concernsOfAKind)
	concerns, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Concern])
	if err != nil {
		return nil, fmt.Errorf("read what needs a person: %w", err)
	}
	schedules, err := in.Schedules(ctx)
	for _, s := range schedules {
		if s.Trouble != "" && !s.Paused {
			concerns = append(concerns, Concern{Kind: "schedule", Schedule: s.Name, Batch: s.LastBatch, Detail: s.Trouble})
		}
	}
	return concerns, err
}
