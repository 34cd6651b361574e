package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/schedule"
)

func scheduleListCommand(a *app) *cobra.Command {
	var asJSON bool
	var limit uint16
	cmd := &cobra.Command{
		Use: "list [NAME]", Short: "List the schedules, or the latest ticks of one", Args: arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			store := schedule.New(c.DB)
			all, err := store.List(ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 0 && asJSON:
				return writeJSON(a.stdout, all...)
			case len(args) == 0:
				return a.listSchedules(ctx, c, all)
			}
			ticks, err := store.Ticks(ctx, args[0], int(limit))
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(a.stdout, ticks...)
			}
			var plan schedule.Plan
			if i := slices.IndexFunc(all, func(s schedule.Schedule) bool { return s.Name == args[0] }); i >= 0 {
				plan = all[i].Plan
			}
			table := newTable(a.stdout)
			fmt.Fprintln(table, "TICK\tRUN\tNOTE")
			for _, tick := range ticks {
				fmt.Fprintf(table, "%s\t%s\t%s\n", inZone(tick.At, plan), describeRun(ctx, c, tick.Batch), printable(tick.Note))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each")
	cmd.Flags().Uint16Var(&limit, "limit", 20, "how many ticks to list")
	return cmd
}

func (a *app) listSchedules(ctx context.Context, c *connection, all []schedule.Schedule) error {
	if len(all) == 0 {
		a.say("There are no schedules. Add one with `rote schedule add`.")
		return nil
	}
	table := newTable(a.stdout)
	fmt.Fprintln(table, "NAME\tWHEN\tROWS\tNEXT\tLAST RUN")
	var queues []string
	for _, s := range all {
		next := "paused"
		if !s.Paused {
			next, queues = inZone(s.NextAt, s.Plan), append(queues, cmp.Or(s.Plan.Queue, "default"))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.Name, cmp.Or(s.Plan.Cron, "every "+s.Plan.Every), grouped(s.Rows), next, describeRun(ctx, c, s.LastBatch))
	}
	err := table.Flush()
	slices.Sort(queues)
	for _, name := range slices.Compact(queues) {
		a.warnIfNoWorker(ctx, c, name, 0)
	}
	return err
}

func describeRun(ctx context.Context, c *connection, batch int64) string {
	status, err := c.queue.Status(ctx, batch)
	if err != nil {
		return "-"
	}
	text := fmt.Sprintf("batch %d, %s", batch, batchState(status))
	if status.Failed > 0 {
		text += ", " + grouped(status.Failed) + " failed"
	}
	if summary, _ := events.Summary(ctx, c.DB, batch); summary != nil {
		summary.Partial = ""
		text += ", " + summary.String()
	}
	return text
}
