package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/schedule"
)

func init() { register(groupWork, scheduleCommand) }

func scheduleCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Run a task again and again",
		Long:  "Schedules live in the database, and any running `rote worker` fires them. Each tick makes one batch.",
	}
	simple := func(verb, short, done string, do func(*schedule.Store, context.Context, string) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Args: arguments(1, 1),
			RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
				if err := do(schedule.New(c.DB), ctx, args[0]); err != nil {
					return err
				}
				a.say("%s %s.", done, args[0])
				return nil
			}),
		}
	}
	cmd.AddCommand(scheduleAddCommand(a), scheduleListCommand(a), scheduleRunCommand(a),
		simple("pause", "Start no more runs", "Paused", (*schedule.Store).Pause),
		simple("resume", "Carry on from the next tick", "Resumed", (*schedule.Store).Resume),
		simple("remove", "Delete a schedule and its baseline, and keep its batches", "Removed", (*schedule.Store).Remove))
	return cmd
}

func scheduleAddCommand(a *app) *cobra.Command {
	var from sourceFlags
	var plan schedule.Plan
	var name string
	var replace bool
	cmd := &cobra.Command{
		Use:   "add TASK (--cron LINE | --every INTERVAL) [--url URL | --inputs FILE]",
		Short: "Add a schedule",
		Long:  "Store a copy of the task and its rows, to be run at each tick. An interval's first run is at once.",
		Example: "  rote schedule add prices.yaml --inputs skus.csv --cron '0 7 * * mon-fri' --out 'prices-{{today}}.xlsx'\n" +
			"  rote schedule add jobs.yaml --every 30m",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			plan.Queue, plan.Priority, plan.TimeZone = from.options.Queue, from.options.Priority, cmp.Or(plan.TimeZone, localZone())
			if err := output.CheckPath(plan.Out); err != nil {
				return err
			}
			if plan.Out != "" && !filepath.IsAbs(plan.Out) {
				dir, err := os.Getwd()
				if err != nil {
					return err
				}
				plan.Out = filepath.Join(dir, plan.Out)
			}
			if err := plan.Check(); err != nil {
				return err
			}
			if err := spare(plan.Out, args[0], from.file.Name); err != nil {
				return err
			}
			s, err := from.open(a, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			name = cmp.Or(name, s.task.Name)
			return a.connect(ctx, func(c *connection) error {
				first, err := schedule.New(c.DB).Add(ctx, name, s.task, s.rows, plan, replace)
				if errors.Is(err, schedule.ErrExists) {
					return fmt.Errorf("%w; pass --replace, or another --name", err)
				} else if err != nil {
					return err
				}
				a.sayNotes(s.task)
				a.say("Scheduled %s. Its first run is at %s.", name, inZone(first, plan))
				a.warnIfNoWorker(ctx, c, plan.Queue, 0)
				return nil
			})
		},
	}
	from.mount(cmd)
	flags := cmd.Flags()
	flags.StringVar(&name, "name", "", "the schedule's name (default: the task's)")
	flags.StringVar(&plan.Cron, "cron", "", "a cron `LINE`, such as '0 7 * * *' or @daily")
	flags.StringVar(&plan.Every, "every", "", "an `INTERVAL`, such as 30s, 15m, 6h or 7d")
	flags.StringVar(&plan.TimeZone, "time-zone", "", "the `ZONE` of the cron line and of date variables, such as Europe/Berlin (default: this machine's)")
	flags.BoolVar(&plan.Overlap, "overlap", false, "start a run even while the last is unfinished, rather than skip the tick")
	flags.StringVarP(&plan.Out, "out", "o", "", "a `FILE` that a worker writes each run to; it may hold {{today}} or {{now}}")
	flags.StringVar(&plan.Pipe, "pipe", "", "feed each run to the command in the workers' ROTE_PIPE_`NAME`")
	flags.StringVar(&plan.Format, "format", "", "jsonl, json, csv, tsv or xlsx (default: by the file's name)")
	flags.BoolVar(&replace, "replace", false, "replace a schedule of that name, keeping its history")
	return cmd
}

// localZone names this machine's time zone, since workers may be in others.
func localZone() string {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if name == "" || filepath.IsAbs(name) {
		link, _ := os.Readlink(cmp.Or(name, "/etc/localtime"))
		_, name, _ = strings.Cut(link, "zoneinfo/")
	}
	return cmp.Or(strings.TrimPrefix(name, "Etc/UTC"), "UTC")
}

func inZone(at time.Time, plan schedule.Plan) string {
	if zone, err := time.LoadLocation(plan.TimeZone); err == nil {
		at = at.In(zone)
	}
	return at.Format("2006-01-02 15:04:05 MST")
}

func scheduleRunCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "run NAME", Short: "Queue a run now, and print its batch's id", Args: arguments(1, 1),
		Long: "Queue a run now, and print its batch's id. While a run is unfinished, print that one's and queue nothing.",
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			batch, repeated, err := schedule.New(c.DB).RunNow(ctx, args[0])
			if err != nil {
				return err
			}
			if repeated {
				a.say("Batch %d of this schedule is not finished, so no other run was queued.", batch)
			}
			if status, err := c.queue.Status(ctx, batch); err == nil {
				a.warnIfNoWorker(ctx, c, status.Queue, batch)
			}
			_, err = fmt.Fprintln(a.stdout, batch)
			return err
		}),
	}
}
