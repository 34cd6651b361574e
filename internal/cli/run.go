package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func init() { register(groupWork, runCommand) }

// A runPlan is one batch that this process is to work on.
type runPlan struct {
	// task and rows make a new batch, unless resume names one.
	task    *task.Task
	rows    iter.Seq2[task.Row, error]
	options jobs.Options
	resume  int64

	to    sinkFlags
	queue queue.Options
	// instead, if set, runs in place of the batch.
	instead func(context.Context) error
	// after, if set, runs when the batch has finished and its summary is out.
	after func(context.Context, *connection, jobs.Status) error
}

// runFlags each add flags to `rote run`, and return what those do to the plan
// for a new batch. A file appends to it from its init.
var runFlags []func(*app, *cobra.Command) func(*runPlan) error

func runCommand(a *app) *cobra.Command {
	var from sourceFlags
	var plan runPlan
	var changes []func(*runPlan) error
	cmd := &cobra.Command{
		Use:   "run TASK [--url URL | --inputs FILE] [--out FILE]",
		Short: "Queue a batch, work on it here, and print its results",
		Long: "Queue one job for each row, work on them in this process, and print one result for each.\n" +
			"Ctrl-C loses nothing: the same command carries on, and so does --resume. The exit status is 0 if\n" +
			"every job succeeded, 1 if some did not, and 2 if the batch was not queued or not finished.",
		Example: "  rote run products.yaml --url https://shop.example/p/K1\n  rote run products.yaml --inputs skus.xlsx --out products.csv",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case plan.resume != 0 && len(args) > 0:
				return errors.New("--resume takes no task: the batch keeps its own")
			case plan.resume != 0:
				return a.run(cmd.Context(), &plan)
			case len(args) == 0:
				return arguments(1, 1)(cmd, args)
			}
			if err := spare(plan.to.out, args[0], from.file.Name); err != nil {
				return err
			}
			s, err := from.open(a, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			plan.task, plan.rows, plan.options = s.task, s.dated(), from.options
			plan.options.CarryOn = true
			for _, change := range changes {
				if err := change(&plan); err != nil {
					return err
				}
			}
			if plan.instead != nil {
				return plan.instead(cmd.Context())
			}
			return a.run(cmd.Context(), &plan)
		},
	}
	from.mountBatch(cmd)
	plan.to.mount(cmd)
	mountConcurrency(cmd, &plan.queue)
	cmd.Flags().Int64Var(&plan.resume, "resume", 0, "carry on with a `BATCH`, and print all its results")
	for _, name := range []string{"url", "inputs", "set"} {
		cmd.MarkFlagsMutuallyExclusive("resume", name)
	}
	for _, add := range runFlags {
		changes = append(changes, add(a, cmd))
	}
	return cmd
}

// run carries out a plan. Its error is the command's.
func (a *app) run(ctx context.Context, plan *runPlan) error {
	s, err := plan.to.open(a)
	if err != nil {
		return err
	}
	defer s.close()
	return a.connect(ctx, func(c *connection) error {
		return a.withWorker(ctx, c, func(w *worker.Worker) error {
			plan.queue.Report = w.Report
			batch := plan.resume
			if batch == 0 {
				receipt, err := a.enqueue(ctx, c, plan.task, plan.rows, plan.options)
				if err != nil {
					return err
				}
				batch = receipt.Batch
			} else if _, err := c.queue.Status(ctx, batch); err != nil {
				return err
			}
			return a.runBatch(ctx, c, batch, w.Handle, plan, s)
		})
	})
}

func (a *app) runBatch(ctx context.Context, c *connection, batch int64, handle queue.Handler, plan *runPlan, s *sink) error {
	lasting := context.WithoutCancel(ctx)
	sender, err := notify.NewSender(c.DB, a.settings, a.log)
	if err != nil {
		return err
	}
	if err := s.start(lasting, c, batch); err != nil {
		return err
	}
	if !a.console.prose {
		a.log.Info().Int64("batch", batch).Msg("started")
	}
	defer context.AfterFunc(ctx, func() { a.say("Stopping. Press Ctrl-C again to leave at once.") })()
	stopChores, stop := a.startChores(ctx, c, sender, batch), a.follow(lasting, c, batch, s)
	defer stopChores()
	err = c.queue.Run(ctx, batch, handle, a.withSettings(plan.queue), jobs.Query{InputOrder: plan.to.inputOrder, Whole: s.file != nil}, s.add)
	stop()
	var status jobs.Status
	if err == nil {
		status, err = c.queue.Status(lasting, batch)
	}
	finished := err == nil && !status.FinishedAt.IsZero()
	if err = errors.Join(err, s.finish(finished)); err != nil {
		a.say("Nothing is lost. To carry on: %s", resumeCommand(batch, plan.to))
		return err
	}
	a.summarize(status, s.digest)
	switch {
	case !finished && status.PauseReason != "":
		a.say("The batch is paused: %s. To carry on: rote resume %d && %s", status.PauseReason, batch, resumeCommand(batch, plan.to))
		return errNotDone
	case !finished:
		a.say("Nothing is lost. To carry on: %s", resumeCommand(batch, plan.to))
		return errNotDone
	case s.path != "":
		a.say("Wrote %s.", s.path)
	}
	if status.Failed > 0 && a.console.prose {
		a.say("To run the failed jobs again: rote retry %d && %s", batch, resumeCommand(batch, plan.to))
	}
	a.warnOfCrawlLimit(ctx, c, batch)
	stopChores()
	if err := a.finishChores(ctx, c, sender, batch); err != nil {
		return err
	}
	if plan.after != nil {
		if err := plan.after(ctx, c, status); err != nil {
			return err
		}
	}
	return a.verdictOn(status, s)
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func resumeCommand(batch int64, to sinkFlags) string {
	command := fmt.Sprint("rote run --resume ", batch)
	if out := to.out; out != "" {
		if !plainWord.MatchString(out) {
			out = "'" + strings.ReplaceAll(out, "'", `'\''`) + "'"
		}
		command += " --out " + out
	}
	if to.format != "" {
		command += " --format " + to.format
	}
	if to.inputOrder {
		command += " --input-order"
	}
	return command
}
