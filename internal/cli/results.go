package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/rows/s3"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func resultsCommand(a *program) *cobra.Command {
	var to sinkFlags
	var query jobs.Query
	var only []string
	var dir string
	cmd := &cobra.Command{
		Use:   "results [BATCH]",
		Short: "Print or save a batch's results",
		Long:  "Print one result for each finished job of a batch, by default the newest.",
		Example: "  rote results 7 --wait | jq .data\n  rote results 7 --input-order --out products.xlsx\n" +
			"  rote results 7 --status failed --out failures.csv",
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, word := range only {
				final := []jobs.State{jobs.Succeeded, jobs.Suspect, jobs.Skipped, jobs.Failed, jobs.InDoubt, jobs.Canceled}
				if !slices.Contains(final, jobs.State(word)) {
					return fmt.Errorf("--status takes succeeded, suspect, skipped, failed, in_doubt or canceled, not %q", word)
				}
			}
			if err := output.CheckPath(dir); err != nil {
				return err
			}
			s, err := to.open(cmd.Context(), a)
			if err != nil {
				return err
			}
			defer s.close()
			query.InputOrder, query.Whole, s.only = to.inputOrder, s.file != nil, only
			return a.connect(cmd.Context(), func(c *app.App) error {
				batch, err := batchArg(cmd.Context(), c, args)
				if err != nil {
					return err
				}
				verdict := a.writeResults(cmd.Context(), c, batch, query, s)
				if _, judged := errors.AsType[exitError](verdict); verdict != nil && !judged {
					return verdict
				}
				return cmp.Or(a.saveFiles(cmd.Context(), c, queue.Target(batch), dir), verdict)
			})
		},
	}
	to.mount(cmd)
	cmd.Flags().StringVar(&dir, "files", "", filesUsage)
	cmd.Flags().BoolVar(&query.Wait, "wait", false, "go on until every job has finished")
	cmd.Flags().StringSliceVar(&only, "status", nil,
		"only results of this `STATUS`: succeeded, suspect, skipped, failed, in_doubt or canceled; can be repeated")
	cmd.Flags().BoolVar(&query.Suspect, "suspect", false, "only results whose recipe was later found wrong, or corrected")
	return cmd
}

func (a *program) writeResults(ctx context.Context, c *app.App, batch int64, query jobs.Query, s *sink) error {
	// Without --wait, the summary is of the moment before the results were read.
	status, err := c.Status(ctx, batch)
	if err != nil {
		return err
	}
	waits := query.Wait && status.FinishedAt.IsZero()
	if waits {
		defer time.AfterFunc(3*time.Second, func() { a.warnIfNoWorker(ctx, c, status.Queue, batch) }).Stop()
		if err := c.AwaitRows(ctx, batch); err != nil { // a table's columns go by the rows
			return err
		}
	}
	if err := s.start(ctx, c, batch); err != nil {
		return err
	}
	stop := func() {}
	if waits {
		stop = a.follow(ctx, c, batch, s)
	}
	for result, failed := range c.Results(ctx, batch, query) {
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
		if status, err = c.Status(ctx, batch); err != nil {
			return err
		}
	}
	a.summarize(ctx, c, status, s.digest)
	a.warnOfCrawlLimit(ctx, c, batch)
	if status.Handover == jobs.HandoverPending {
		a.log.Warn().Msgf("batch %d has yet to hand on its results, so these are not all; pass --wait for the rest",
			status.Source)
	} else if status.FinishedAt.IsZero() {
		a.log.Warn().Msgf("%s not finished, so these results are not all; pass --wait for the rest",
			counted(status.Total-status.Finished(), "job"))
	}
	return a.verdictOn(status, s)
}

const filesUsage = "save the jobs' downloads and screenshots under `DIR`, in a folder for each job"

var unsafeInName = regexp.MustCompile(`[/\\:\x00-\x1f\x7f]|^\.`)

// saveFiles writes the downloads and screenshots of a batch or a job under dir, unless that is empty.
func (a *program) saveFiles(ctx context.Context, c *app.App, of queue.Target, dir string) error {
	if dir == "" {
		return nil
	}
	var job int64
	if of.IsJob() {
		job = int64(of)
	}
	list, err := files.List(ctx, c.DB, of.Batch(), job)
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	var unread []error
	for _, listed := range list {
		f, err := c.Files.Read(ctx, listed.ID)
		if files.Unreadable(err) != nil && !errors.Is(err, files.ErrAway) { // the others may be whole
			unread = append(unread, fmt.Errorf("%q of job %d: %w", listed.Name, listed.Job, err))
			continue
		} else if err != nil {
			return err
		}
		folder := filepath.Join(dir, strconv.FormatInt(f.Job, 10))
		name := cmp.Or(unsafeInName.ReplaceAllString(f.Name, "_"), "download")
		path := filepath.Join(folder, name)
		for n := 2; taken[path]; n++ {
			path = filepath.Join(folder,
				fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, filepath.Ext(name)), n, filepath.Ext(name)))
		}
		taken[path] = true
		if err := cmp.Or(os.MkdirAll(folder, 0o750), os.WriteFile(path, f.Data, 0o600)); err != nil {
			return err
		}
	}
	a.say("Saved %s under %s.", counted(int64(len(taken)), "file"), dir)
	if len(unread) > 0 {
		return fmt.Errorf("%s could not be read:\n%w", counted(int64(len(unread)), "file"),
			errors.Join(unread[:min(len(unread), 5)]...))
	}
	return nil
}

// sinkFlags say where results go.
type sinkFlags struct {
	out, format string
	inputOrder  bool
}

func (f *sinkFlags) mount(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.out, "out", "o", "",
		"write results to a `FILE` or s3://BUCKET/KEY, whose name sets the format and may hold {{today}}")
	cmd.Flags().StringVar(&f.format, "format", "", output.Choices()+" (default: the first); add .gz to compress text")
	cmd.Flags().BoolVar(&f.inputOrder, "input-order", false, "write results in the order of their rows, not as they finish")
}

// spare keeps results from replacing a file that they are made from.
func spare(out string, sources ...string) error {
	target, _ := os.Stat(out) // nil is the same as no file
	for _, name := range sources {
		if source, _ := os.Stat(name); os.SameFile(source, target) || s3.IsAddress(out) && name == out {
			return fmt.Errorf("--out would replace %s; name another file", name)
		}
	}
	return nil
}

// A sink takes a batch's results, and keeps what the summary quotes from them.
type sink struct {
	out    io.Writer
	file   *output.File // nil for stdout
	path   string
	format output.Format
	// only, unless empty, holds the states whose results are written.
	only []string

	mu     sync.Mutex
	writer *output.BatchWriter
	digest digest
}

// open fails on a bad format or path, so call it before any work is done.
func (f *sinkFlags) open(ctx context.Context, a *program) (s *sink, err error) {
	s = &sink{out: a.stdout, digest: digest{examples: map[string]string{}}}
	if f.out != "-" {
		if s.path, err = task.FillDates(f.out, time.Now()); err != nil {
			return nil, err
		}
	}
	if s.format, err = output.Choose(f.format, s.path); err != nil {
		return nil, err
	}
	if s.path != "" {
		s.file, err = output.Open(ctx, a.settings, s.path, s.format)
		s.out = s.file
	} else if s.onTerminal() && s.format.Info().Binary {
		err = fmt.Errorf("%s is not for a terminal, and needs --out FILE", s.format)
	}
	return s, err
}

func (s *sink) onTerminal() bool {
	_, ok := s.out.(terminalWriter)
	return ok
}

func (s *sink) start(ctx context.Context, c *app.App, batch int64) (err error) {
	s.writer, err = output.NewBatchWriter(ctx, c.DB, batch, s.out, s.format)
	return err
}

func (s *sink) add(result jobs.Result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.digest.add(result); len(s.only) > 0 && !slices.Contains(s.only, string(result.Status)) {
		return nil
	}
	if err := s.writer.Add(result); err != nil || !s.onTerminal() {
		return err
	}
	return s.writer.Flush()
}

// flush lets a reader of stdout keep up. An error comes back from the next add.
func (s *sink) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		_ = s.writer.Flush()
	}
}

// finish ends the output. A file is kept only if it is whole.
func (s *sink) finish(whole bool) error {
	if s.file != nil && !whole {
		return nil
	}
	if err := s.writer.Finish(); err != nil || s.file == nil {
		return err
	}
	return s.file.Commit()
}

func (s *sink) close() {
	if s.writer != nil {
		_ = s.writer.Close()
	}
	if s.file != nil {
		_ = s.file.Close()
	}
}
