package learned

import (
	"context"

	"github.com/rote/rote/internal/act/actor"
)

// Newest is NewestPlan.
//
//go:fix inline
func (s *Store) Newest(ctx context.Context, task string, step actor.StepKey) (*actor.Plan, error) {
	return NewestPlan[actor.Plan](ctx, s, Key{Task: task, Instruction: step.Instruction, Place: step.Place})
}
