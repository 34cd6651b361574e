package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/jobs"
)

func init() { register(groupInspect, statusCommand) }

func statusCommand(a *app) *cobra.Command {
	var asJSON bool
	var limit uint16
	cmd := &cobra.Command{
		Use:   "status [BATCH]",
		Short: "Show how a batch stands, or list the newest batches",
		Args:  arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			if len(args) == 0 {
				batches, err := c.queue.Batches(ctx, 0, int(limit))
				if err != nil {
					return err
				}
				return a.listBatches(batches, asJSON)
			}
			batch, err := c.batch(ctx, args)
			if err != nil {
				return err
			}
			status, err := c.queue.Status(ctx, batch)
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(a.stdout, status)
			}
			writeSummary(a.stdout, status, digest{})
			a.warnOfCrawlLimit(ctx, c, batch)
			if status.Queued > 0 && status.PauseReason == "" {
				a.warnIfNoWorker(ctx, c, status.Queue, batch)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each batch")
	cmd.Flags().Uint16Var(&limit, "limit", 20, "how many batches to list")
	return cmd
}

func (a *app) listBatches(batches []jobs.Status, asJSON bool) error {
	if asJSON {
		return writeJSON(a.stdout, batches...)
	}
	if len(batches) == 0 {
		a.say("There are no batches yet. Start one with `rote run`, or try `rote demo`.")
		return nil
	}
	table := newTable(a.stdout)
	fmt.Fprintln(table, "BATCH\tTASK\tSTATE\tJOBS\tSUCCEEDED\tFAILED\tIN DOUBT\tMODEL CALLS\tCREATED")
	for _, s := range batches {
		succeeded := grouped(s.Succeeded)
		if s.Suspect > 0 {
			succeeded += " (+" + grouped(s.Suspect) + " suspect)"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", s.Batch, s.Task, batchState(s), grouped(s.Total), succeeded,
			grouped(s.Failed), grouped(s.InDoubt), grouped(s.ModelCalls), s.CreatedAt.Local().Format(time.DateTime))
	}
	return table.Flush()
}

// newTable lines up tab-separated columns when it is flushed.
func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// writeJSON writes one line for each value.
func writeJSON[T any](w io.Writer, values ...T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}
