package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func init() { register(groupWork, enqueueCommand) }

func enqueueCommand(a *app) *cobra.Command {
	var from sourceFlags
	cmd := &cobra.Command{
		Use:     "enqueue TASK [--url URL | --inputs FILE]",
		Short:   "Queue a batch for workers, and print its id",
		Long:    "Queue one job for each row, or none if any row is bad. The batch's id is all that goes to stdout.",
		Example: "  batch=$(rote enqueue products.yaml --inputs skus.csv)\n  rote results $batch --wait --out products.xlsx",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			s, err := from.open(a, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			return a.connect(ctx, func(c *connection) error {
				receipt, err := a.enqueue(ctx, c, s.task, s.dated(), from.options)
				if err != nil {
					return err
				}
				if !receipt.Repeated {
					a.say("Queued %s as batch %d.", counted(receipt.Jobs-receipt.Invalid, "job"), receipt.Batch)
					a.warnIfNoWorker(ctx, c, from.options.Queue, receipt.Batch)
				}
				_, err = fmt.Fprintln(a.stdout, receipt.Batch)
				return err
			})
		},
	}
	from.mountBatch(cmd)
	return cmd
}

// taskNotes each return what a user should know before a task runs, or "".
var taskNotes []func(*task.Task) string

func (a *app) sayNotes(t *task.Task) {
	for _, note := range taskNotes {
		if text := note(t); text != "" {
			a.say("%s", text)
		}
	}
}

func (a *app) enqueue(ctx context.Context, c *connection, t *task.Task, rows iter.Seq2[task.Row, error], options jobs.Options) (jobs.Receipt, error) {
	receipt, err := c.queue.Enqueue(ctx, t, rows, options)
	sent, refused := errors.AsType[*jobs.SentError](err)
	var several interface{ Unwrap() []error }
	switch {
	case fault.Is(err, fault.BadInput) && errors.As(err, &several) && !options.SkipInvalid:
		return receipt, errors.Join(err, errors.New("nothing was queued; correct the rows, or pass --skip-invalid to queue the good ones"))
	case refused:
		return receipt, errors.New(sent.Explain("--skip-sent", "--resend"))
	case err != nil:
		return receipt, err
	case receipt.Repeated && options.IdempotencyKey == "":
		a.say("Batch %d has the same task and rows and is not finished, so it carries on and nothing was added. To start afresh: rote cancel %[1]d", receipt.Batch)
	case receipt.Repeated:
		a.say("The idempotency key names batch %d, so nothing was added.", receipt.Batch)
	case receipt.Invalid > 0:
		a.log.Warn().Msgf("%s recorded as failed", counted(receipt.Invalid, "bad row"))
	}
	const noticeable = 100
	if t.Rate == (task.Rate{}) && len(t.Hosts) == 0 && (receipt.Jobs > noticeable || t.Crawl != nil) {
		a.say("Each host is sent at most %d pages a second. To change that, set `rate` in the task.", time.Second/t.Rate.Interval())
	}
	a.sayNotes(t)
	return receipt, nil
}
