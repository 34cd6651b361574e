package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
)

func init() {
	register(groupControl, cancelCommand)
	register(groupControl, pauseCommand)
	register(groupControl, resumeBatchCommand)
	register(groupControl, retryCommand)
}

// steering makes the RunE of a command whose arguments are ids of batches or jobs.
func (a *app) steering(steer func(context.Context, *connection, queue.Target) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		targets := make([]queue.Target, len(args))
		for i, arg := range args {
			var err error
			if targets[i], err = queue.ParseTarget(arg); err != nil {
				return err
			}
		}
		return a.connect(cmd.Context(), func(c *connection) error {
			for _, target := range targets {
				if err := steer(queue.WithCaller(cmd.Context(), caller()), c, target); err != nil {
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

func cancelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel BATCH|JOB...",
		Short: "Cancel jobs that have not finished",
		Long: "Cancel jobs that have not finished. Running ones stop within about a second.\n" +
			"A job that has begun its commit step is left to finish, so that its outcome is known.",
		RunE: a.steering(func(ctx context.Context, c *connection, t queue.Target) error {
			n, err := c.queue.Cancel(ctx, t)
			if err != nil {
				return err
			}
			s, err := c.queue.Status(ctx, t.Batch())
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

func pauseCommand(a *app) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "pause BATCH|JOB...",
		Short: "Keep jobs from starting, until `rote resume`",
		Long:  "Keep jobs from starting, until `rote resume`. Jobs that are running finish.",
		RunE: a.steering(func(ctx context.Context, c *connection, t queue.Target) (err error) {
			paused := true
			if t.IsJob() {
				paused, err = c.queue.PauseJob(ctx, int64(t))
			} else {
				err = c.queue.PauseBatch(ctx, t.Batch(), cmp.Or(reason, "somebody ran `rote pause`"))
			}
			if err == nil && paused {
				a.say("Paused %v.", t)
			} else if err == nil {
				a.say("Left %v alone: only a queued job can be paused.", t)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why a batch is paused, for the status to show")
	return cmd
}

func resumeBatchCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "resume BATCH|JOB...",
		Short: "Let paused jobs start",
		Long:  "Let paused jobs start. A batch that reached max_model_calls may make that many again.",
		RunE: a.steering(func(ctx context.Context, c *connection, t queue.Target) error {
			resumed, err := c.queue.Resume(ctx, t)
			if err != nil {
				return err
			}
			if !resumed {
				a.say("Left %v alone: it is not paused.", t)
				return nil
			}
			a.say("Resumed %v.", t)
			return a.warnIfStuck(ctx, c, t.Batch())
		}),
	}
}

func retryCommand(a *app) *cobra.Command {
	var which queue.Selection
	cmd := &cobra.Command{
		Use:   "retry BATCH|JOB...",
		Short: "Queue failed jobs again",
		Long: "Queue failed jobs again, or with flags other finished ones. A job in doubt may already have\n" +
			"acted, so only --in-doubt retries it: look at the site first, or use `rote resolve`.",
		Example: "  rote retry 12\n  rote retry 12 --code unreachable,page_timeout\n  rote retry 12 --suspect",
		PreRunE: func(*cobra.Command, []string) error {
			for _, code := range which.Codes {
				if !slices.ContainsFunc(fault.Meanings(), func(m fault.Meaning) bool { return string(m.Code) == code }) {
					return fmt.Errorf("%q is not an error code; `rote status BATCH` shows those of a batch", code)
				}
			}
			return nil
		},
		RunE: a.steering(func(ctx context.Context, c *connection, t queue.Target) error {
			n, err := c.queue.Retry(ctx, t, which)
			switch {
			case err != nil:
				return err
			case n == 0:
				a.say("Nothing to retry in %v. Jobs that are in doubt, canceled or suspect need their flag, and a bad row must be enqueued anew.", t)
				return nil
			}
			a.say("Queued %s of batch %d again.", counted(n, "job"), t.Batch())
			return a.warnIfStuck(ctx, c, t.Batch())
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&which.Codes, "code", nil, "only jobs with one of these error `CODES`")
	flags.BoolVar(&which.Failed, "failed", false, "failed jobs; the default if no other kind is named")
	flags.BoolVar(&which.Canceled, "canceled", false, "canceled jobs")
	flags.BoolVar(&which.Suspect, "suspect", false, "results replayed by a recipe that then failed an audit")
	flags.BoolVar(&which.InDoubt, "in-doubt", false, "jobs in doubt, which may then act a second time")
	return cmd
}

// warnIfStuck says so if a batch's queued jobs will not start by themselves.
func (a *app) warnIfStuck(ctx context.Context, c *connection, batch int64) error {
	s, err := c.queue.Status(ctx, batch)
	if s.PauseReason != "" {
		a.log.Warn().Msgf("the batch is paused; go on with `rote resume %d`", batch)
	} else if s.Queued > 0 {
		a.warnIfNoWorker(ctx, c, s.Queue, batch)
	}
	return err
}
