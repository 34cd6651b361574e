package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A runRequest is one batch that this process is to work on.
type runRequest struct {
	// task and rows make a new batch, unless resume names one.
	task    *task.Task
	rows    app.RowSeq
	options jobs.Options
	resume  int64

	to     sinkFlags
	queue  queue.Options
	attend attendFlags
	// files, if set, is the folder in which to save the jobs' files.
	files string
	// after, if set, runs when the batch, or the first of a chain, has finished and its summary is out.
	after func(context.Context, *app.App, jobs.Status) error
}

func runCommand(a *program) *cobra.Command {
	var from sourceFlags
	var req runRequest
	var dryRun bool
	var sampleSize uint32
	cmd := &cobra.Command{
		Use:   "run TASK [--url URL | --inputs FILE] [--out FILE]",
		Short: "Queue a batch, work on it here, and print its results",
		Long: "Queue one job for each row, work on them in this process, and print one result for each.\n" +
			"Ctrl-C loses nothing: the same command carries on, and so does --resume. The exit status is 0 if\n" +
			"every job succeeded, 1 if some did not, and 2 if the batch was not queued or not finished.",
		Example: "  rote run products.yaml --url https://shop.example/p/K1\n" +
			"  rote run products.yaml --inputs skus.xlsx --out products.csv",
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.attend.step || req.attend.show && !cmd.Flags().Changed("browser-concurrency") {
				req.queue.BrowserConcurrency = 1
			}
			req.queue.Attended = req.attend.any()
			switch {
			case req.resume != 0 && len(args) > 0:
				return errors.New("--resume takes no task: the batch keeps its own")
			case req.resume != 0:
				return a.run(cmd.Context(), &req)
			case len(args) == 0:
				return arguments(1, 1)(cmd, args)
			}
			if err := spare(req.to.out, append(from.then, args[0], from.file.Name)...); err != nil {
				return err
			}
			s, err := from.open(cmd.Context(), a, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			req.task, req.rows, req.options = s.task, s.rows, from.options
			req.options.CarryOn, req.options.Attended = true, req.attend.any()
			if err := req.attend.check(s.task, from.file.Name); err != nil {
				return err
			}
			if sampleSize > 0 {
				if err := a.runSample(&req, int(sampleSize)); err != nil {
					return err
				}
			}
			if dryRun && req.task.Then != nil {
				return a.dryRunChain(cmd.Context(), &req)
			} else if dryRun {
				return a.dryRun(cmd.Context(), &req)
			}
			return a.run(cmd.Context(), &req)
		},
	}
	from.mountBatch(cmd)
	req.to.mount(cmd)
	req.attend.mount(cmd)
	mountConcurrency(cmd, &req.queue)
	cmd.Flags().Int64Var(&req.resume, "resume", 0, "carry on with a `BATCH`, and print all its results")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false,
		"run each row up to its first commit, show what would be sent, and queue nothing")
	cmd.Flags().Uint32Var(&sampleSize, "sample", 0,
		"run only `N` rows, picked at random, and forecast the model's use for all of them")
	cmd.Flags().StringVar(&req.files, "files", "", filesUsage)
	for _, name := range []string{"url", "inputs", "set", "dry-run", "then"} {
		cmd.MarkFlagsMutuallyExclusive("resume", name)
	}
	return cmd
}

// run carries out a request. Its error is the command's.
func (a *program) run(ctx context.Context, req *runRequest) error {
	if err := output.CheckPath(req.files); err != nil {
		return err
	}
	s, err := req.to.open(ctx, a)
	if err != nil {
		return err
	}
	defer s.close()
	return req.attend.withWorker(ctx, a, func(ctx context.Context, c *app.App, w *app.Worker) error {
		batch := req.resume
		if batch == 0 {
			receipt, err := a.enqueue(ctx, c, req.task, req.rows, req.options)
			if err != nil {
				return err
			}
			batch = receipt.Batch
		}
		chain, err := c.Chain(ctx, batch)
		if err != nil {
			return err
		}
		batch = chain[len(chain)-1]
		if err := c.Queue.Attend(ctx, batch, req.attend.any()); err != nil {
			return err
		}
		defer context.AfterFunc(ctx, func() { a.say("Stopping. Press Ctrl-C again to leave at once.") })()
		if err := a.runSources(ctx, c, w, batch, req); err != nil {
			return err
		}
		return a.runBatch(ctx, c, w, batch, req, s)
	})
}

func (a *program) runBatch(ctx context.Context, c *app.App, w *app.Worker, batch int64, req *runRequest, s *sink) error {
	lasting := context.WithoutCancel(ctx)
	if err := s.start(lasting, c, batch); err != nil {
		return err
	}
	if !a.console.prose {
		a.log.Info().Int64("batch", batch).Msg("started")
	}
	stop := a.follow(lasting, c, batch, s)
	err := w.RunBatch(ctx, batch, req.queue, jobs.Query{InputOrder: req.to.inputOrder, Whole: s.file != nil}, s.add)
	stop()
	var status jobs.Status
	if err == nil {
		status, err = c.Status(lasting, batch)
	}
	finished := err == nil && !status.FinishedAt.IsZero()
	if err = errors.Join(err, s.finish(finished)); err != nil {
		a.say("Nothing is lost. To carry on: %s", resumeCommand(batch, req.to))
		return err
	}
	a.summarize(lasting, c, status, s.digest)
	a.adviseOnModel(ctx, status)
	if !finished {
		return a.leaveUnfinished(status, batch, req)
	}
	if status.Attended { // what is retried later is for any worker
		if err := c.Queue.Attend(lasting, batch, false); err != nil {
			return err
		}
	}
	if s.path != "" {
		a.say("Wrote %s.", s.path)
	}
	if status.Failed > 0 && a.console.prose {
		a.say("To run the failed jobs again: rote retry %d && %s", batch, resumeCommand(batch, req.to))
	}
	if err := a.afterBatch(ctx, c, w, status, req); err != nil {
		return err
	}
	return a.verdictOn(status, s)
}

// leaveUnfinished says how to carry on with a batch. last is that batch, or the last of its chain.
func (a *program) leaveUnfinished(status jobs.Status, last int64, req *runRequest) error {
	if status.PauseReason != "" {
		a.say("The batch is paused: %s. To carry on: rote resume %d && %s", pauseText(status.PauseReason), status.Batch,
			resumeCommand(last, req.to))
	} else {
		a.say("Nothing is lost. To carry on: %s", resumeCommand(last, req.to))
	}
	return errNotDone
}

// afterBatch does what follows from a batch that has finished.
func (a *program) afterBatch(ctx context.Context, c *app.App, w *app.Worker, status jobs.Status, req *runRequest) error {
	batch := status.Batch
	a.warnOfCrawlLimit(ctx, c, batch)
	changes, err := w.FinishBatch(ctx, batch)
	if changes != nil && changes.Total() > 0 {
		a.say("Watch: %s. See `rote diff %d`.", changes, batch)
	} else if changes != nil {
		a.say("Watch: %s.", changes)
	}
	if err != nil {
		return err
	}
	if err := a.saveFiles(ctx, c, queue.Target(batch), req.files); err != nil || req.after == nil || status.Source != 0 {
		return err
	}
	return req.after(ctx, c, status)
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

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
