package cli

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/dates"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// sourceFlags say where a task's rows come from, and how they are queued.
type sourceFlags struct {
	urls, set []string
	file      input.Source
	options   jobs.Options
}

func (f *sourceFlags) mount(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.urls, "url", nil, "a page to work on, in place of the task's own; can be repeated")
	flags.StringVarP(&f.file.Name, "inputs", "i", "", "a `FILE` of rows, or - for stdin: CSV, TSV, xlsx, JSON, JSON Lines or a list of URLs")
	flags.StringArrayVar(&f.set, "set", nil, "give every row a variable, as `NAME=VALUE`; can be repeated")
	flags.StringVar(&f.file.Encoding, "encoding", "", "the encoding of an input file that is not UTF-8, such as windows-1252")
	flags.StringVar(&f.file.Sheet, "sheet", "", "the sheet of a workbook that holds the rows")
	flags.StringVar(&f.file.HiddenRows, "hidden-rows", "", "skip or read the rows that a sheet hides or filters out; a task that sends forms needs one of the two")
	flags.StringVar(&f.options.Queue, "queue", "default", "the queue whose workers take the jobs")
	flags.StringVar(&f.options.Priority, "priority", "normal", "high, normal or low")
	cmd.MarkFlagsMutuallyExclusive("url", "inputs")
}

// mountBatch adds the flags that make sense for one batch only.
func (f *sourceFlags) mountBatch(cmd *cobra.Command) {
	f.mount(cmd)
	cmd.Flags().BoolVar(&f.options.SkipInvalid, "skip-invalid", false, "record bad rows as failed jobs, and queue the others")
	cmd.Flags().StringVar(&f.options.IdempotencyKey, "idempotency-key", "", "repeating a command with the same `KEY` gives the first batch again")
	cmd.Flags().BoolVar(&f.options.SkipSent, "skip-sent", false, "pass over rows that this task has already sent, and send the others")
	cmd.Flags().BoolVar(&f.options.Resend, "resend", false, "send rows again that this task has already sent")
	cmd.MarkFlagsMutuallyExclusive("skip-sent", "resend")
}

// A source is a task and its checked rows, which can be read once.
type source struct {
	task *task.Task
	rows iter.Seq2[task.Row, error]
	io.Closer
}

// open loads the task. Its rows lack their date variables.
func (f *sourceFlags) open(a *app, taskFile string) (*source, error) {
	t, err := task.Load(taskFile)
	if err != nil {
		return nil, err
	}
	file := f.file
	file.KeepInvalid, file.Note = f.options.SkipInvalid, a.say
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
		if len(f.urls) > 0 && !slices.Contains(t.Variables(), "url") {
			t.URL = ""
		}
		if s.rows, err = file.Given(t, time.Now(), f.urls); err != nil && len(f.urls)+len(f.set) == 0 {
			err = errors.Join(err, errors.New("give the task its rows with --inputs FILE, --url URL or --set NAME=VALUE"))
		}
		return s, err
	case "-":
		file.Name, file.Reader = "stdin", a.stdin
	default:
		opened, err := os.Open(file.Name)
		if err != nil {
			return nil, err
		}
		file.Reader, s.Closer = opened, opened
	}
	s.rows = file.Rows(t, time.Now())
	return s, nil
}

// dated returns the rows for a batch that starts now.
func (s *source) dated() iter.Seq2[task.Row, error] { return dates.Rows(s.rows, s.task, time.Now()) }
