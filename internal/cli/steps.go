package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/task"
)

func init() { register(groupInspect, stepsCommand) }

func stepsCommand(a *app) *cobra.Command {
	var forget bool
	cmd := &cobra.Command{
		Use:   "steps TASK",
		Short: "Print a task with what its goal or instructions came to",
		Long: "Print a task file in which the goal, or each instruction that has been learned, is replaced by\n" +
			"steps that need no model.",
		Example: "  rote steps add-supplier.yaml > add-supplier.steps.yaml",
		Args:    arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			t, err := task.Load(args[0])
			if err != nil {
				return err
			}
			store := learned.New(c.DB)
			if forget {
				n, err := store.Forget(ctx, t.Name)
				a.say("Forgot %s that %s had learned.", counted(n, "thing"), t.Name)
				return err
			}
			if err := spellOut(ctx, store, t); err != nil {
				return err
			}
			text, err := asYAML(t, func(n *yaml.Node) bool {
				return len(n.Content) > 0 && slices.Contains([]string{"role", "text", "css", "label"}, n.Content[0].Value)
			})
			if err == nil {
				_, err = fmt.Fprint(a.stdout, text)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&forget, "forget", false, "drop what the task's steps have learned, with what the site's answers mean, so that the next row asks again")
	return cmd
}

// spellOut puts the newest plan of each of a task's instructions in its place.
func spellOut(ctx context.Context, store *learned.Store, t *task.Task) error {
	if t.Goal != "" {
		t.Steps, t.Goal, t.MaxSteps, t.Vision = []task.Step{{Act: t.Goal}}, "", 0, false
	}
	learned := map[*task.Step][]task.Step{}
	for step, lesson := range actor.Lessons(t.Steps, false) {
		plan, err := store.Newest(ctx, t.Name, lesson)
		if err != nil {
			return err
		}
		// What has no plan, or one that a task file cannot say, stays an instruction.
		if plan != nil {
			if steps, err := plan.Steps(); err == nil && len(steps) > 0 {
				learned[step] = steps
			}
		}
	}
	if len(learned) == 0 {
		return errors.New("nothing has been learned for this task that steps could say; run it on one row first")
	}
	t.Steps = replaceSteps(t.Steps, learned)
	return nil
}

func replaceSteps(steps []task.Step, learned map[*task.Step][]task.Step) (out []task.Step) {
	for i, s := range steps {
		with := learned[&steps[i]]
		if with == nil {
			s.Steps = replaceSteps(s.Steps, learned)
			out = append(out, s)
			continue
		}
		with[0].Optional = s.Optional
		last := &with[len(with)-1]
		last.Commit, last.Expect, last.Reject, last.Timeout = s.Commit, cmp.Or(s.Expect, last.Expect), s.Reject, s.Timeout
		for j := range with {
			if verb, _ := with[j].Verb(); verb != "wait" {
				with[j].Repeatable = s.Repeatable
			}
			if with[j].Value != nil && with[j].Check == nil && with[j].Scroll == nil {
				with[j].Verify = s.Verify
			}
		}
		if last.Accept = s.Accept; s.If != nil {
			with = []task.Step{{If: s.If, Steps: with}}
		}
		out = append(out, with...)
	}
	return out
}
