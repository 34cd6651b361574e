package inspect

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/act/actor"
)

// A LearnedStep is what an instruction or a goal came to on one layout of a site.
type LearnedStep struct {
	ID          int64     `json:"id,string"`
	Task        string    `json:"task"`
	Site        string    `json:"site"`
	Instruction string    `json:"instruction"`
	Actions     []string  `json:"actions" doc:"They are for people, and their form may change."`
	CreatedAt   time.Time `json:"created_at"`
}

// Plans lists what steps have learned, newest first.
func (in *Inspector) Plans(ctx context.Context, c Cursor) (Page[LearnedStep], error) {
	rows, _ := in.db.Query(ctx, `SELECT id, task, site, instruction, plan, created_at FROM rote.plans
		WHERE $1::bigint = 0 OR id < $1 ORDER BY id DESC LIMIT $2`, c.From, c.Limit+1)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (s LearnedStep, err error) {
		var plan actor.Plan
		err = row.Scan(&s.ID, &s.Task, &s.Site, &s.Instruction, &plan, &s.CreatedAt)
		s.Actions = make([]string, len(plan.Actions))
		for i, action := range plan.Actions {
			s.Actions[i] = action.String()
		}
		return s, err
	})
	return paged(found, c, func(s LearnedStep) int64 { return s.ID }), err
}
