package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/rows/s3"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func enqueueCommand(a *program) *cobra.Command {
	var from sourceFlags
	cmd := &cobra.Command{
		Use:   "enqueue TASK [--url URL | --inputs FILE]",
		Short: "Queue a batch for workers, and print its id",
		Long: "Queue one job for each row, or none if any row is bad. The batch's id is all that goes to stdout.\n" +
			"For a chain, that is the id of its last batch.",
		Example: "  batch=$(rote enqueue products.yaml --inputs skus.csv)\n  rote results $batch --wait --out products.xlsx",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			s, err := from.open(ctx, a, args[0])
			if err != nil {
				return err
			}
			defer s.Close()
			return a.connect(ctx, func(c *app.App) error {
				receipt, err := a.enqueue(ctx, c, s.task, s.rows, from.options)
				if err != nil {
					return err
				}
				if !receipt.Repeated {
					queued := "Queued %s as batch %d."
					if s.task.Then != nil {
						queued = "Queued %s, in a chain that ends with batch %d."
					}
					a.say(queued, counted(receipt.Jobs-receipt.Invalid, "job"), receipt.Batch)
					a.warnIfNoWorker(ctx, c, from.options.Queue, receipt.Batch)
				}
				return a.printLine(receipt.Batch, nil)
			})
		},
	}
	from.mountBatch(cmd)
	return cmd
}

// warnIfUnmarked says what follows from a task that acts and marks no commit.
func (a *program) warnIfUnmarked(t *task.Task) {
	a.warnIfKeyless(t)
	unmarked := func(link *task.Task) bool { return link.Sends() && !link.MarksCommit() }
	if slices.ContainsFunc(slices.Collect(t.Chain()), unmarked) {
		a.say("No step is marked `commit`, so whatever an action sends that may change something counts as one: " +
			"a job that fails after it ends in doubt. Set `repeatable: true` if doing it twice would do no harm.")
	}
}

func (a *program) enqueue(ctx context.Context, c *app.App, t *task.Task, rows app.RowSeq, options jobs.Options,
) (jobs.Receipt, error) {
	receipt, err := c.Submit(ctx, t, rows, options)
	sent, refused := errors.AsType[*jobs.SentError](err)
	var several interface{ Unwrap() []error }
	switch {
	case fault.Is(err, fault.BadInput) && errors.As(err, &several) && !options.SkipInvalid:
		return receipt, errors.Join(err,
			errors.New("nothing was queued; correct the rows, or pass --skip-invalid to queue the good ones"))
	case refused:
		return receipt, errors.New(sent.Explain("--skip-sent", "--resend"))
	case err != nil:
		return receipt, err
	case receipt.Repeated && options.IdempotencyKey == "":
		a.say("Batch %d has the same task and rows and is not finished, so it carries on and nothing was added. "+
			"To start afresh: rote cancel %[1]d", receipt.Batch)
	case receipt.Repeated:
		a.say("The idempotency key names batch %d, so nothing was added.", receipt.Batch)
	case receipt.Invalid > 0:
		a.log.Warn().Msgf("%s recorded as failed", counted(receipt.Invalid, "bad row"))
	}
	const noticeable = 100
	if t.Rate == (task.Rate{}) && len(t.Hosts) == 0 && (receipt.Jobs > noticeable || t.Crawl != nil) {
		a.say("Each host is sent at most %d pages a second. To change that, set `rate` in the task.",
			time.Second/t.Rate.Interval())
	}
	a.warnIfUnmarked(t)
	return receipt, nil
}

// sourceFlags say where a task's rows come from, and how they are queued.
type sourceFlags struct {
	urls, set []string
	columns   []string
	// then names the files of the tasks that follow.
	then    []string
	file    input.Source
	options jobs.Options
}

func (f *sourceFlags) mount(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.urls, "url", nil, "a page to work on, in place of the task's own; can be repeated")
	flags.StringVarP(&f.file.Name, "inputs", "i", "",
		"a `FILE` of rows, s3://BUCKET/KEY or - for stdin: CSV, TSV, xlsx, JSON, JSON Lines, Parquet or a list of URLs, "+
			"also within gzip")
	flags.StringArrayVar(&f.set, "set", nil, "give every row a variable, as `NAME=VALUE`; can be repeated")
	flags.StringArrayVar(&f.then, "then", nil, "a further `TASK`, whose rows are the results of the one before; can be repeated")
	flags.StringVar(&f.file.Encoding, "encoding", "", "the encoding of an input file that is not UTF-8, such as windows-1252")
	flags.StringVar(&f.file.Sheet, "sheet", "", "the sheet of a workbook that holds the rows")
	flags.StringVar(&f.file.Separator, "separator", "", "comma, semicolon, tab or bar, if rote takes another for the file's")
	flags.StringArrayVar(&f.columns, "column", nil,
		"take a variable from a column of another name, as `VARIABLE=COLUMN`; can be repeated")
	flags.StringVar(&f.file.DateOrder, "date-order", "",
		"read dates such as 03/04/2026 in the `ORDER` dmy or mdy, and give them to the task as 2026-04-03")
	flags.StringVar(&f.file.HiddenRows, "hidden-rows", "",
		"skip or read the rows that a sheet hides or filters out; a task that sends forms needs one of the two")
	flags.StringVar(&f.options.Queue, "queue", "default", "the queue whose workers take the jobs")
	flags.StringVar(&f.options.Priority, "priority", "normal", "high, normal or low")
	cmd.MarkFlagsMutuallyExclusive("url", "inputs")
}

// mountBatch adds the flags that make sense for one batch only.
func (f *sourceFlags) mountBatch(cmd *cobra.Command) {
	f.mount(cmd)
	cmd.Flags().BoolVar(&f.options.SkipInvalid, "skip-invalid", false, "record bad rows as failed jobs, and queue the others")
	cmd.Flags().StringVar(&f.options.IdempotencyKey, "idempotency-key", "",
		"repeating a command with the same `KEY` gives the first batch again")
	cmd.Flags().BoolVar(&f.options.SkipSent, "skip-sent", false,
		"pass over rows that this task has already sent, and send the others")
	cmd.Flags().BoolVar(&f.options.Resend, "resend", false, "send rows again that this task has already sent")
	cmd.MarkFlagsMutuallyExclusive("skip-sent", "resend")
}

// A source is a task and its checked rows, which can be read once.
type source struct {
	task *task.Task
	rows app.RowSeq
	io.Closer
}

// open loads the task. Its rows lack their date variables.
func (f *sourceFlags) open(ctx context.Context, a *program, taskFile string) (*source, error) {
	t, err := task.Load(taskFile)
	if err != nil {
		return nil, err
	}
	for _, name := range f.then {
		next, err := task.Load(name)
		if err == nil {
			err = t.Append(next)
		}
		if err != nil {
			return nil, err
		}
	}
	file := f.file
	file.KeepInvalid, file.Note = f.options.SkipInvalid, a.say
	if file.HiddenRows == "" {
		file.Note = func(format string, args ...any) {
			a.say(format+" To leave them out, pass --hidden-rows skip.", args...)
		}
	}
	if file.Matches, err = input.ParseMatches(f.columns); err != nil {
		return nil, err
	}
	f.options.Aliases = input.Aliases(f.columns)
	for _, pair := range f.set {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--set takes NAME=VALUE, not %q", pair)
		}
		file.Set = append(file.Set, [2]string{name, value})
	}
	s := &source{task: t, Closer: io.NopCloser(nil)}
	switch file.Name {
	case "":
		if s.rows, err = app.Rows(t, file, nil, f.urls); err != nil && len(f.urls)+len(f.set) == 0 {
			err = errors.Join(err, errors.New("give the task its rows with --inputs FILE, --url URL or --set NAME=VALUE"))
		}
		return s, err
	case "-":
		file.Name, file.Reader = "stdin", a.stdin
	default:
		opened, err := a.openRows(ctx, file.Name)
		if err != nil {
			return nil, err
		}
		file.Reader, s.Closer = opened, opened
	}
	s.rows = file.Rows(t, time.Now())
	return s, nil
}

// openRows opens a file or an object.
func (a *program) openRows(ctx context.Context, name string) (io.ReadCloser, error) {
	if s3.IsAddress(name) {
		return s3.Open(ctx, a.settings, name)
	}
	return os.Open(name)
}
