package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
)

// steering makes the RunE of a command whose arguments are ids of batches or jobs.
func (a *program) steering(steer func(context.Context, *app.App, queue.Target) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		targets, shown := make([]queue.Target, len(args)), make([]app.Shown, len(args))
		for i, arg := range args {
			var err error
			if targets[i], shown[i], err = shownTarget(arg); err != nil {
				return err
			}
		}
		return a.connect(cmd.Context(), func(c *app.App) error {
			do := func(ctx context.Context, t queue.Target) (int64, error) { return 0, steer(ctx, c, t) }
			for i, target := range targets {
				if _, err := shown[i].Steer(queue.WithCaller(cmd.Context(), caller()), target, do); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// caller names whoever runs the command, as user@host.
func caller() string {
	name := fmt.Sprint("uid ", os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname() // the user alone will do
	return strings.TrimSuffix(name+"@"+host, "@")
}

func cancelCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel BATCH|JOB...",
		Short: "Cancel jobs that have not finished",
		Long: "Cancel jobs that have not finished. Running ones stop within about a second.\n" +
			"A job that has begun its commit step is left to finish, so that its outcome is known.",
		RunE: a.steering(func(ctx context.Context, c *app.App, t queue.Target) error {
			n, err := c.Cancel(ctx, t)
			if err != nil {
				return err
			}
			s, err := c.Status(ctx, t.Batch())
			switch {
			case t.IsJob() && n == 0:
				a.say("Left %v alone: it has finished, or has begun its commit step.", t)
			case t.IsJob():
				a.say("Canceled %v.", t)
			case s.Running > 0:
				a.say("Canceled %s of %v. Left to finish a commit step: %s.", counted(n, "job"), t, counted(s.Running, "job"))
			default:
				a.say("Canceled %s of %v.", counted(n, "job"), t)
			}
			return err
		}),
	}
}

func pauseCommand(a *program) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "pause BATCH|JOB...",
		Short: "Keep jobs from starting, until `rote resume`",
		Long:  "Keep jobs from starting, until `rote resume`. Jobs that are running finish.",
		RunE: a.steering(func(ctx context.Context, c *app.App, t queue.Target) error {
			n, err := c.Pause(ctx, t, cmp.Or(reason, "somebody ran `rote pause`"))
			if n == 0 {
				return a.done(err, "Left %v alone: only a queued job can be paused.", t)
			}
			return a.done(err, "Paused %v.", t)
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why a batch is paused, for the status to show")
	return cmd
}

func resumeBatchCommand(a *program) *cobra.Command {
	var afterRestore bool
	cmd := &cobra.Command{
		Use:   "resume BATCH|JOB...",
		Short: "Let paused jobs start",
		Long:  "Let paused jobs start. A batch that reached max_model_calls may make that many again.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if afterRestore {
				if err := a.connected(a.resumeAfterRestore)(cmd, args); err != nil || len(args) == 0 {
					return err
				}
			}
			return a.steering(func(ctx context.Context, c *app.App, t queue.Target) error {
				if n, err := c.Resume(ctx, t); err != nil || n == 0 {
					return a.done(err, "Left %v alone: it is not paused.", t)
				}
				a.say("Resumed %v.", t)
				return a.warnIfStuck(ctx, c, t.Batch())
			})(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&afterRestore, "after-restore", false,
		"let new batches send forms again, though a restored database does not know what was sent since its backup")
	return cmd
}

func (a *program) resumeAfterRestore(ctx context.Context, c *app.App, _ []string) error {
	if restored, err := c.Queue.ConfirmRestore(ctx); !restored {
		return a.done(err, "No restore is holding forms back.")
	}
	a.say("New batches may send forms again. Batches and schedules that are paused stay so until you resume them.")
	return nil
}

func retryCommand(a *program) *cobra.Command {
	var which queue.Selection
	cmd := &cobra.Command{
		Use:   "retry BATCH|JOB...",
		Short: "Queue failed jobs again",
		Long: "Queue failed jobs again, or with flags other finished ones. A job in doubt may already have\n" +
			"acted, so only --in-doubt retries it: look at the site first, or use `rote resolve`.",
		Example: "  rote retry 12\n  rote retry 12 --code unreachable,page_timeout\n  rote retry 12 --suspect",
		PreRunE: func(*cobra.Command, []string) error {
			for _, code := range which.Codes {
				if app.Meaning(code).Code == "" {
					return fmt.Errorf("%q is not an error code; `rote status BATCH` shows those of a batch", code)
				}
			}
			return nil
		},
		RunE: a.steering(func(ctx context.Context, c *app.App, t queue.Target) error {
			n, err := c.Retry(ctx, t, which)
			if err != nil || n == 0 {
				return a.done(err, "Nothing to retry in %v. Jobs that are in doubt, canceled or suspect need their flag, "+
					"and a bad row must be enqueued anew.", t)
			}
			a.say("Queued %s of batch %d again.", counted(n, "job"), t.Batch())
			return a.warnIfStuck(ctx, c, t.Batch())
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&which.Codes, "code", nil, "only jobs with one of these error `CODES`")
	flags.BoolVar(&which.Failed, "failed", false, "failed jobs; the default if no other kind is named")
	flags.BoolVar(&which.Canceled, "canceled", false, "canceled jobs")
	flags.BoolVar(&which.Suspect, "suspect", false, "results whose recipe was later found wrong, or corrected")
	flags.BoolVar(&which.InDoubt, "in-doubt", false, "jobs in doubt, which may then act a second time")
	return cmd
}

// warnIfStuck says so if a batch's queued jobs will not start by themselves.
func (a *program) warnIfStuck(ctx context.Context, c *app.App, batch int64) error {
	s, err := c.Status(ctx, batch)
	if s.PauseReason != "" {
		a.log.Warn().Msgf("the batch is paused; go on with `rote resume %d`", batch)
	} else if s.Queued > 0 || s.Handover == jobs.HandoverPending {
		a.warnIfNoWorker(ctx, c, s.Queue, batch)
	}
	return err
}

func approveCommand(a *program) *cobra.Command {
	var list, log bool
	cmd := &cobra.Command{
		Use:   "approve BATCH|JOB...",
		Short: "Let jobs that wait before their commit go on",
		Long: "Let the jobs of a task with `approve: true` send their commit. Each fills in its form anew,\n" +
			"and waits again if its request has changed. Turn one down with `rote reject`.",
		Example: "  rote approve 7 --list\n  rote approve 7000000002",
		RunE: a.steering(func(ctx context.Context, c *app.App, t queue.Target) error {
			if list || log {
				return a.listApprovals(ctx, c, t, log)
			}
			n, err := c.Queue.Approve(ctx, t)
			if a.done(err, "Approved %s of %v.", counted(n, "job"), t) != nil || n == 0 {
				return err
			}
			return a.warnIfStuck(ctx, c, t.Batch())
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "show what each waiting job would send, and approve none")
	cmd.Flags().BoolVar(&log, "log", false, "show who approved or refused what, and when, and approve none")
	cmd.MarkFlagsMutuallyExclusive("list", "log")
	return cmd
}

func (a *program) listApprovals(ctx context.Context, c *app.App, t queue.Target, decided bool) error {
	approvals, err := c.Approvals(ctx, t, decided)
	for _, p := range approvals {
		if decided {
			p.Shown = fmt.Sprintf("%s by %s at %s: %s", p.Verdict, p.By, p.DecidedAt.Format(time.RFC3339), p.Shown)
		}
		if _, err := fmt.Fprintf(a.stdout, "%d  %s\n", p.Job, printable(p.Shown)); err != nil {
			return err
		}
	}
	return err
}

func resolveCommand(a *program) *cobra.Command {
	var done, notDone, look, once bool
	cmd := &cobra.Command{
		Use:   "resolve BATCH|JOB... (--done | --not-done | --look)",
		Short: "Settle jobs in doubt",
		Long: "Say what became of jobs whose commit was sent without its outcome being seen. Look at the site first:\n" +
			"a job that is not done fails, and can then be sent again with `rote retry`.\n" +
			"If the site gave an answer that rote did not know, later jobs with that answer are settled the same way,\n" +
			"and a batch that was paused for it goes on.",
		Example: "  rote resolve 7000000002 --done\n  rote resolve 7 --look",
		RunE: func(cmd *cobra.Command, args []string) error {
			if !done && !notDone && !look {
				return errors.New("say what the site shows, with --done or --not-done, " +
					"or have the task's `confirm` page checked with --look")
			}
			return a.steering(func(ctx context.Context, c *app.App, t queue.Target) error {
				if look {
					return c.WithWorker(ctx, func(w *app.Worker) error {
						n, err := w.ResolveDoubts(ctx, t)
						return a.done(err, "Of %v: %d done, %d not done, %d still in doubt.", t, n.Done, n.NotDone, n.Unknown)
					})
				}
				n, err := c.Resolve(ctx, t, done, once)
				if err != nil {
					return err
				}
				a.say("Resolved %s of %v.", counted(n, "job"), t)
				return a.warnIfStuck(ctx, c, t.Batch())
			})(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&done, "done", false, "it took effect: the job succeeds")
	cmd.Flags().BoolVar(&notDone, "not-done", false, "it did not take effect: the job fails")
	cmd.Flags().BoolVar(&look, "look", false, "go by the confirm page of the task")
	cmd.Flags().BoolVar(&once, "once", false, "learn nothing from it: the same answer may mean something else next time")
	cmd.MarkFlagsMutuallyExclusive("done", "not-done", "look")
	return cmd
}

func takenBack(done app.Corrected) string {
	return fmt.Sprintf("Queued %s again, and flagged %s as suspect.", counted(done.Queued, "job"),
		counted(done.Suspect, "result"))
}
