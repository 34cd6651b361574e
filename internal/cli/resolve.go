package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker"
)

func init() {
	register(groupControl, approveCommand)
	register(groupControl, resolveCommand)
}

func approveCommand(a *app) *cobra.Command {
	var list, log bool
	cmd := &cobra.Command{
		Use:     "approve BATCH|JOB...",
		Short:   "Let jobs that wait before their commit go on",
		Long:    "Let the jobs of a task with `approve: true` send their commit. Each fills in its form anew,\nand waits again if its request has changed. Turn one down with `rote cancel`.",
		Example: "  rote approve 7 --list\n  rote approve 7000000002",
		RunE: a.steering(func(ctx context.Context, c *connection, t queue.Target) error {
			if list {
				return a.listWaiting(ctx, c, t)
			} else if log {
				return a.listVerdicts(ctx, c, t)
			}
			n, err := c.queue.Approve(ctx, t)
			if err == nil {
				a.say("Approved %s of %v.", counted(n, "job"), t)
			}
			if n > 0 {
				return a.warnIfStuck(ctx, c, t.Batch())
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "show what each waiting job would send, and approve none")
	cmd.Flags().BoolVar(&log, "log", false, "show who approved or refused what, and when, and approve none")
	cmd.MarkFlagsMutuallyExclusive("list", "log")
	return cmd
}

func (a *app) listWaiting(ctx context.Context, c *connection, t queue.Target) error {
	var id int64
	var what string
	rows, _ := c.DB.Query(ctx, `SELECT id, coalesce((SELECT shown FROM rote.approvals a WHERE a.batch_id = $1 AND job_id = j.id ORDER BY a.id DESC LIMIT 1), error_message, '') FROM rote.jobs j
		WHERE batch_id = $1 AND state = 'waiting' AND $2 IN (id, batch_id) ORDER BY id`, t.Batch(), int64(t))
	_, err := pgx.ForEachRow(rows, []any{&id, &what}, func() error {
		_, err := fmt.Fprintf(a.stdout, "%d  %s\n", id, printable(what))
		return err
	})
	return err
}

func (a *app) listVerdicts(ctx context.Context, c *connection, t queue.Target) error {
	approvals, err := c.queue.Approvals(ctx, t)
	for _, p := range approvals {
		if p.DecidedAt != nil && err == nil {
			_, err = fmt.Fprintf(a.stdout, "%d  %s by %s at %s: %s\n", p.Job, p.Verdict, printable(p.By), p.DecidedAt.Format(time.RFC3339), printable(p.Shown))
		}
	}
	return err
}

func resolveCommand(a *app) *cobra.Command {
	var done, notDone, look, once bool
	cmd := &cobra.Command{
		Use:   "resolve BATCH|JOB... (--done | --not-done | --look)",
		Short: "Settle jobs in doubt",
		Long: "Say what became of jobs whose commit was sent without its outcome being seen. Look at the site first:\n" +
			"a job that is not done fails, and can then be sent again with `rote retry`.\n" +
			"If the site gave an answer that rote did not know, later jobs with that answer are settled the same way,\nand a batch that was paused for it goes on.",
		Example: "  rote resolve 7000000002 --done\n  rote resolve 7 --look",
		RunE: func(cmd *cobra.Command, args []string) error {
			if !done && !notDone && !look {
				return errors.New("say what the site shows, with --done or --not-done, or have the task's `confirm` page checked with --look")
			}
			return a.steering(func(ctx context.Context, c *connection, t queue.Target) error {
				if look {
					return a.withOwnWorker(ctx, func(_ *connection, w *worker.Worker) error {
						counts, err := w.LookInto(ctx, t)
						if err == nil {
							a.say("Of %v: %d done, %d not done, %d still in doubt.", t, counts.Done, counts.NotDone, counts.Unknown)
						}
						return err
					})
				}
				resolve := c.queue.Resolve
				if once {
					resolve = c.queue.ResolveOnce
				}
				n, err := resolve(ctx, t, done)
				if err == nil {
					a.say("Resolved %s of %v.", counted(n, "job"), t)
					err = a.warnIfStuck(ctx, c, t.Batch())
				}
				return err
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
