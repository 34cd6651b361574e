package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// runSources does the batches that come before the last of a chain. Unless they all finish, the error is errNotDone.
func (a *program) runSources(ctx context.Context, c *app.App, w *app.Worker, last int64, req *runRequest) error {
	lasting := context.WithoutCancel(ctx)
	var status jobs.Status
	err := w.RunSources(ctx, last, func(batch int64) error {
		stop := a.follow(lasting, c, batch, nil)
		err := w.RunBatch(ctx, batch, req.queue, jobs.Query{}, nil)
		if stop(); err == nil {
			status, err = c.Status(lasting, batch)
		}
		if err != nil {
			return err
		}
		a.summarize(lasting, c, status, digest{})
		if a.adviseOnModel(ctx, status); status.FinishedAt.IsZero() {
			return nil
		}
		return a.afterBatch(ctx, c, w, status, req)
	})
	switch {
	case err != nil && ctx.Err() == nil:
		a.say("Nothing is lost. To carry on: %s", resumeCommand(last, req.to))
		return err
	case status.Batch != 0 && (status.FinishedAt.IsZero() || ctx.Err() != nil):
		return a.leaveUnfinished(status, last, req)
	}
	return err
}

// dryRunChain reads for real what the tasks before the first that sends would read, and makes a dry run of that one.
func (a *program) dryRunChain(ctx context.Context, req *runRequest) error {
	reading, source, sender, err := app.SplitAtSender(req.task)
	switch {
	case err != nil:
		return err
	case sender == nil:
		return errors.New("--dry-run stops before a commit, and no task of this chain has one")
	case sender.Then != nil:
		defer a.say("%s was not tried, as its rows come from what %s sends.", sender.Then.Name, sender.Name)
	}
	if reading == nil {
		return a.dryRun(ctx, req)
	}
	return req.attend.withWorker(ctx, a, func(ctx context.Context, c *app.App, w *app.Worker) error {
		options := req.options
		options.IdempotencyKey, options.CarryOn, options.Attended = "", false, false
		receipt, err := a.enqueue(ctx, c, reading, req.task.WithDates(req.rows, time.Now()), options)
		if err != nil {
			return err
		}
		work := func(batch int64) error { return w.RunBatch(ctx, batch, req.queue, jobs.Query{}, nil) }
		if err = w.RunSources(ctx, receipt.Batch, work); err == nil {
			err = work(receipt.Batch)
		}
		status, unknown := c.Status(context.WithoutCancel(ctx), receipt.Batch)
		if err := errors.Join(err, unknown); err != nil {
			return err
		}
		if a.summarize(ctx, c, status, digest{}); status.FinishedAt.IsZero() {
			return errNotDone
		}
		rows, missing, err := c.RowsFrom(ctx, receipt.Batch, source)
		if err != nil {
			return err
		}
		all, err := datedRows(sender, rows, options.MaxHandedOn)
		if err == nil {
			err = a.rehearse(ctx, w, sender, all)
		}
		if err == nil && missing > 0 {
			return errSomeFailed
		}
		return err
	})
}

// datedRows collects a task's rows with their date variables: all, or unless most is 0, the first so many.
func datedRows(t *task.Task, rows app.RowSeq, most int) (all []task.Row, err error) {
	for row, err := range t.WithDates(rows, time.Now()) {
		if err != nil {
			return nil, err
		}
		if all = append(all, row); len(all) == most {
			break
		}
	}
	return all, nil
}

// warnIfKeyless says what follows from a task that enters records which have no name.
func (a *program) warnIfKeyless(t *task.Task) {
	for link := range t.Chain() {
		if next := link.Then; link.DecidesRows() && next.Sends() && next.Key == "" {
			a.say("%s has no `key`, so it knows a record again only by its values: one that has changed since "+
				"an earlier run is sent as new.", next.Name)
		}
	}
}

// writeChainStatus writes the summary of each batch of a chain.
func writeChainStatus(ctx context.Context, w io.Writer, c *app.App, batch int64) error {
	chain, err := c.ChainStatus(ctx, batch)
	for _, s := range chain {
		cost, err := c.Cost(ctx, s)
		if err != nil {
			return err
		}
		writeSummary(w, s, digest{}, cost)
	}
	return err
}

// describeLinks ends the first line of a summary with the batch's place in its chain.
func describeLinks(s jobs.Status) (text string) {
	switch s.Handover {
	case jobs.HandoverPending:
		text = fmt.Sprintf("; waits for its rows from batch %d", s.Source)
	case jobs.HandoverDone:
		text = fmt.Sprintf("; rows from batch %d", s.Source)
	case jobs.HandoverCanceled:
		text = fmt.Sprintf("; canceled, so it takes no more rows from batch %d", s.Source)
	}
	if s.Next != 0 {
		text += fmt.Sprintf("; results go to batch %d", s.Next)
	}
	return text
}
