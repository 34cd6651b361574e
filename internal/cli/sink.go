package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/dates"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/jobs"
)

// sinkFlags say where results go.
type sinkFlags struct {
	out, format string
	inputOrder  bool
}

func (f *sinkFlags) mount(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.out, "out", "o", "", "write results to a `FILE`, whose name sets the format and may hold {{today}}")
	cmd.Flags().StringVar(&f.format, "format", "", "jsonl (the default), json, csv, tsv or xlsx")
	cmd.Flags().BoolVar(&f.inputOrder, "input-order", false, "write results in the order of their rows, not as they finish")
}

// spare keeps results from replacing a file that they are made from.
func spare(out string, sources ...string) error {
	target, _ := os.Stat(out) // nil is the same as no file
	for _, name := range sources {
		if source, _ := os.Stat(name); os.SameFile(source, target) {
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
func (f *sinkFlags) open(a *app) (s *sink, err error) {
	s = &sink{out: a.stdout}
	if f.out != "-" {
		if s.path, err = dates.Fill(f.out, time.Now()); err != nil {
			return nil, err
		}
	}
	if s.format, err = output.Choose(f.format, s.path); err != nil {
		return nil, err
	}
	if s.path != "" {
		s.file, err = output.Create(s.path, s.format)
		s.out = s.file
	} else if s.onTerminal() && s.format == output.XLSX {
		err = errors.New("a workbook needs --out FILE")
	}
	return s, err
}

func (s *sink) onTerminal() bool {
	_, ok := s.out.(terminalWriter)
	return ok
}

func (s *sink) start(ctx context.Context, c *connection, batch int64) (err error) {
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
