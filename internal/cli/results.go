package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/jobs"
)

func init() { register(groupInspect, resultsCommand) }

func resultsCommand(a *app) *cobra.Command {
	var to sinkFlags
	var query jobs.Query
	var only []string
	cmd := &cobra.Command{
		Use:     "results [BATCH]",
		Short:   "Print or save a batch's results",
		Long:    "Print one result for each finished job of a batch, by default the newest.",
		Example: "  rote results 7 --wait | jq .data\n  rote results 7 --input-order --out products.xlsx\n  rote results 7 --status failed --out failures.csv",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, word := range only {
				if !slices.Contains([]jobs.State{jobs.Succeeded, jobs.Suspect, jobs.Failed, jobs.InDoubt, jobs.Canceled}, jobs.State(word)) {
					return fmt.Errorf("--status takes succeeded, suspect, failed, in_doubt or canceled, not %q", word)
				}
			}
			s, err := to.open(a)
			if err != nil {
				return err
			}
			defer s.close()
			query.InputOrder, query.Whole, s.only = to.inputOrder, s.file != nil, only
			return a.connect(cmd.Context(), func(c *connection) error {
				batch, err := c.batch(cmd.Context(), args)
				if err != nil {
					return err
				}
				return a.writeResults(cmd.Context(), c, batch, query, s)
			})
		},
	}
	to.mount(cmd)
	cmd.Flags().BoolVar(&query.Wait, "wait", false, "go on until every job has finished")
	cmd.Flags().StringSliceVar(&only, "status", nil, "only results of this `STATUS`: succeeded, suspect, failed, in_doubt or canceled; can be repeated")
	cmd.Flags().BoolVar(&query.Suspect, "suspect", false, "only results whose recipe was later found wrong, or corrected")
	return cmd
}

func (a *app) writeResults(ctx context.Context, c *connection, batch int64, query jobs.Query, s *sink) error {
	// Without --wait, the summary is of the moment before the results were read.
	status, err := c.queue.Status(ctx, batch)
	if err != nil {
		return err
	}
	if err := s.start(ctx, c, batch); err != nil {
		return err
	}
	stop := func() {}
	if query.Wait && status.FinishedAt.IsZero() {
		stop = a.follow(ctx, c, batch, s)
		defer time.AfterFunc(3*time.Second, func() { a.warnIfNoWorker(ctx, c, status.Queue, batch) }).Stop()
	}
	for result, failed := range c.queue.Results(ctx, batch, query) {
		if err = failed; err == nil {
			err = s.add(result)
		}
		if err != nil {
			break
		}
	}
	stop()
	if err != nil {
		s.flush()
		return err
	}
	if err := s.finish(true); err != nil {
		return err
	}
	if query.Wait {
		if status, err = c.queue.Status(ctx, batch); err != nil {
			return err
		}
	}
	a.summarize(status, s.digest)
	a.warnOfCrawlLimit(ctx, c, batch)
	if status.FinishedAt.IsZero() {
		a.log.Warn().Msgf("%s not finished, so these results are not all; pass --wait for the rest", counted(status.Total-status.Finished(), "job"))
	}
	return a.verdictOn(status, s)
}
