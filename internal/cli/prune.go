package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/settings"
)

func init() { register(groupSetup, pruneCommand) }

func pruneCommand(a *app) *cobra.Command {
	var olderThan string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove old batches and their results",
		Long: "Remove the batches that finished longer ago than AGE, with their jobs, results and files.\n" +
			"Batches with a job in doubt are kept, and so are recipes and the keys of rows that were sent.",
		Example: "  rote prune --older-than 30d --dry-run",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			age := settings.Retention.Get(a.settings)
			if olderThan != "" {
				if age, err = settings.ParseAge(olderThan); err != nil {
					return fmt.Errorf("--older-than %w", err)
				}
			} else if age == 0 {
				return errors.New("say how old a batch must be, as in --older-than 30d, or set ROTE_RETENTION")
			}
			return a.connect(cmd.Context(), func(c *connection) error {
				prune, verb := c.queue.Prune, "Removed"
				if dryRun {
					prune, verb = c.queue.Prunable, "Would remove"
				}
				p, err := prune(cmd.Context(), age)
				if err == nil || p.Batches > 0 {
					a.say("%s %s of %s.", verb, counted(p.Jobs, "job"), countedBatches(p.Batches))
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "an `AGE` such as 12h or 30d (default ROTE_RETENTION)")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only count")
	return cmd
}

func countedBatches(n int64) string {
	if n == 1 {
		return "1 batch"
	}
	return grouped(n) + " batches"
}
