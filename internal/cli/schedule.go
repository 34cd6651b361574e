package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/rows/s3"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/task"
)

func scheduleCommand(a *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Run a task again and again",
		Long:  "Schedules live in the database, and any running `rote worker` fires them. Each tick makes one batch.",
	}
	simple := func(verb, short, done string, do func(*schedule.Scheduler, context.Context, string) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Args: arguments(1, 1),
			RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
				return a.done(do(c.Schedules, ctx, args[0]), "%s %s.", done, args[0])
			}),
		}
	}
	cmd.AddCommand(scheduleAddCommand(a), scheduleListCommand(a), scheduleRunCommand(a),
		simple("pause", "Start no more runs", "Paused", (*schedule.Scheduler).Pause),
		simple("resume", "Carry on from the next tick", "Resumed", (*schedule.Scheduler).Resume),
		simple("remove", "Delete a schedule and its baseline, and keep its batches", "Removed", (*schedule.Scheduler).Remove))
	return cmd
}

func scheduleAddCommand(a *program) *cobra.Command {
	var from sourceFlags
	var plan schedule.Spec
	var name string
	var replace bool
	cmd := &cobra.Command{
		Use:   "add TASK (--cron LINE | --every INTERVAL) [--url URL | --inputs FILE]",
		Short: "Add a schedule",
		Long:  "Store a copy of the task and its rows, to be run at each tick. An interval's first run is at once.",
		Example: "  rote schedule add prices.yaml --inputs skus.csv --cron '0 7 * * mon-fri' " +
			"--out 'prices-{{today}}.xlsx'\n" +
			"  rote schedule add jobs.yaml --every 30m",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			plan.Queue, plan.Priority = from.options.Queue, from.options.Priority
			plan.TimeZone = cmp.Or(plan.TimeZone, localZone())
			if err := a.placeOut(ctx, &plan); err != nil {
				return err
			}
			if err := plan.Check(); err != nil {
				return err
			}
			if err := spare(plan.Out, append(from.then, args[0], from.file.Name)...); err != nil {
				return err
			}
			s, err := from.open(ctx, a, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			name = cmp.Or(name, s.task.Name)
			return a.connect(ctx, func(c *app.App) error {
				first, err := c.AddSchedule(ctx, name, s.task, s.rows, plan, replace)
				if errors.Is(err, schedules.ErrExists) {
					return fmt.Errorf("%w; pass --replace, or another --name", err)
				} else if err != nil {
					return err
				}
				a.warnIfUnmarked(s.task)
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
	flags.StringVar(&plan.TimeZone, "time-zone", "",
		"the `ZONE` of the cron line and of date variables, such as Europe/Berlin (default: this machine's)")
	flags.BoolVar(&plan.Overlap, "overlap", false, "start a run even while the last is unfinished, rather than skip the tick")
	flags.StringVarP(&plan.Out, "out", "o", "",
		"a `FILE` or s3://BUCKET/KEY that a worker writes each run to; it may hold {{today}} or {{now}}")
	flags.StringVar(&plan.Pipe, "pipe", "", "feed each run to the command in the workers' ROTE_PIPE_`NAME`")
	flags.StringVar(&plan.Format, "format", "", output.Choices()+" (default: by the file's name)")
	flags.BoolVar(&replace, "replace", false, "replace a schedule of that name, keeping its history")
	return cmd
}

// placeOut makes the path of a schedule's file absolute. For an object, it checks that this machine could write it.
func (a *program) placeOut(ctx context.Context, plan *schedule.Spec) (err error) {
	if !s3.IsAddress(plan.Out) {
		if err = output.CheckPath(plan.Out); err == nil && plan.Out != "" {
			plan.Out, err = filepath.Abs(plan.Out)
		}
		return err
	}
	address, err := task.FillDates(plan.Out, time.Now())
	if err == nil {
		_, err = s3.Create(ctx, a.settings, address, "")
	}
	if errors.Is(err, s3.ErrNoCredentials) {
		a.log.Warn().Msgf("there are no credentials for S3 here, so %s was not checked; every worker needs some", plan.Out)
		return nil
	}
	return err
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

func inZone(at time.Time, plan schedule.Spec) string {
	if zone, err := time.LoadLocation(plan.TimeZone); err == nil {
		at = at.In(zone)
	}
	return at.Format("2006-01-02 15:04:05 MST")
}

func scheduleRunCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use: "run NAME", Short: "Queue a run now, and print its batch's id", Args: arguments(1, 1),
		Long: "Queue a run now, and print its batch's id. While a run is unfinished, print that one's and queue nothing.",
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			batch, repeated, err := c.Schedules.RunNow(ctx, args[0])
			if err != nil {
				return err
			}
			if repeated {
				a.say("Batch %d of this schedule is not finished, so no other run was queued.", batch)
			}
			if status, err := c.Status(ctx, batch); err == nil {
				a.warnIfNoWorker(ctx, c, status.Queue, batch)
			}
			return a.printLine(batch, nil)
		}),
	}
}

func scheduleListCommand(a *program) *cobra.Command {
	var list listing
	cmd := &cobra.Command{
		Use: "list [NAME]", Short: "List the schedules, or the latest ticks of one", Args: arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			all, err := c.Schedules.List(ctx)
			if err != nil {
				return err
			} else if len(args) == 0 {
				return a.listSchedules(ctx, c, all, list.asJSON)
			}
			ticks, err := c.Schedules.Ticks(ctx, args[0], int(list.limit))
			var plan schedule.Spec
			if i := slices.IndexFunc(all, func(s schedule.Schedule) bool { return s.Name == args[0] }); i >= 0 {
				plan = all[i].Plan
			}
			return writeList(a, ticks, err, list.asJSON, "", "TICK\tRUN\tNOTE",
				func(t schedules.Tick) []any { return []any{inZone(t.At, plan), describeRun(ctx, c, t.Batch), t.Note} })
		}),
	}
	list.mount(cmd, "", "ticks", 20)
	return cmd
}

func (a *program) listSchedules(ctx context.Context, c *app.App, all []schedule.Schedule, asJSON bool) error {
	queues := map[string]bool{}
	err := writeList(a, all, nil, asJSON, "There are no schedules. Add one with `rote schedule add`.",
		"NAME\tWHEN\tROWS\tNEXT\tLAST RUN", func(s schedule.Schedule) []any {
			next := "paused"
			if !s.Paused {
				next, queues[cmp.Or(s.Plan.Queue, "default")] = inZone(s.NextAt, s.Plan), true
			}
			return []any{s.Name, cmp.Or(s.Plan.Cron, "every "+s.Plan.Every), grouped(s.Rows), next,
				describeRun(ctx, c, s.LastBatch)}
		})
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		a.warnIfNoWorker(ctx, c, name, 0)
	}
	return err
}

func describeRun(ctx context.Context, c *app.App, batch int64) string {
	status, err := c.Status(ctx, batch)
	if err != nil {
		return "-"
	}
	text := fmt.Sprintf("batch %d, %s", batch, batchState(status))
	if status.Failed > 0 {
		text += ", " + grouped(status.Failed) + " failed"
	}
	if summary, _ := reports.Summary(ctx, c.DB, batch); summary != nil {
		summary.Partial = ""
		text += ", " + summary.String()
	}
	return text
}
