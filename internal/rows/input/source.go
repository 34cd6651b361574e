package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Source is a file of rows for a task.
type Source struct {
	Name string
	io.Reader
	// Encoding and Sheet are as in [Options].
	Encoding, Sheet string
	// Set holds names and values that are given to every row.
	Set [][2]string
	// KeepInvalid yields each bad row with its fault, for jobs.Options.SkipInvalid.
	// Otherwise the first few are reported together, and end the rows.
	KeepInvalid bool
	// HiddenRows is "skip" or "read", for the rows that a sheet hides or filters
	// out. If it is empty they are bad rows, unless the task only reads pages.
	HiddenRows string
	// Note, if set, is told how many rows were hidden.
	Note func(format string, args ...any)
}

// Rows yields the rows as they were given. Each has been checked against the task, with its date variables as of now.
func (s Source) Rows(t *task.Task, now time.Time) iter.Seq2[task.Row, error] {
	return t.Group(func(yield func(task.Row, error) bool) {
		addDates, err := task.DateAdder(now, t.Variables())
		if err != nil {
			yield(nil, err)
			return
		}
		var bad problems
		for row, err := range s.read(t) {
			if err != nil {
				yield(nil, errors.Join(append(bad.errors(s.Name), err)...))
				return
			}
			if err = cmp.Or(row.Err, row.suspicious); err == nil {
				row.Row = s.set(row.Row)
				err = t.CheckRow(addDates(row.Row))
			}
			if err != nil && !s.KeepInvalid {
				if bad.add(row.Line, err); len(bad) == maxReported {
					break
				}
			} else if bad == nil && !yield(row.Row, onLine(s.Name, row.Line, err)) {
				return
			}
		}
		if bad != nil {
			yield(nil, errors.Join(bad.errors(s.Name)...))
		}
	})
}

var errHidden = errors.New("the sheet hides or filters out this row; " +
	"pass --hidden-rows skip to leave such rows out, or --hidden-rows read to send them")

// read yields the file's rows, and skips or refuses hidden ones.
func (s Source) read(t *task.Task) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if !slices.Contains([]string{"", "skip", "read"}, s.HiddenRows) {
			yield(Row{}, fmt.Errorf("for hidden rows, choose skip or read, not %q", s.HiddenRows))
			return
		}
		isGiven := func(name string) bool {
			return task.IsDate(name) || slices.ContainsFunc(s.Set, func(pair [2]string) bool { return pair[0] == name })
		}
		options := Options{Encoding: s.Encoding, Sheet: s.Sheet, Columns: slices.DeleteFunc(t.Variables(), isGiven),
			addresses: slices.DeleteFunc(addressVariables(t), isGiven), packed: true}
		refuse := s.HiddenRows == "" && (len(t.Steps) > 0 || t.Goal != "") && !t.Repeatable
		var all, hidden int
		for row, err := range Read(s.Name, s.Reader, options) {
			if all++; row.hidden {
				if hidden++; s.HiddenRows == "skip" {
					continue
				} else if refuse {
					row.Err = errHidden
				}
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
		switch {
		case s.HiddenRows == "skip" && hidden == all:
			yield(Row{}, fmt.Errorf("%s: every row is hidden", s.Name))
		case hidden == 0 || s.Note == nil || refuse:
		case s.HiddenRows == "skip":
			s.Note("%s hides or filters out %d of its %d rows, which are left out.", s.Name, hidden, all)
		case s.HiddenRows == "":
			s.Note("%s hides or filters out %d of its %d rows, which are read too. "+
				"To leave them out, pass --hidden-rows skip.", s.Name, hidden, all)
		}
	}
}

// Given is Rows without a file: one row for each URL, or with none, one row that holds only Set.
func (s Source) Given(t *task.Task, now time.Time, urls []string) (iter.Seq2[task.Row, error], error) {
	addDates, err := task.DateAdder(now, t.Variables())
	if err != nil {
		return nil, err
	}
	var rows []task.Row
	for _, url := range urls {
		rows = append(rows, s.set(task.Row(nil).WithText("url", url)))
	}
	if len(urls) == 0 {
		rows = append(rows, s.set(task.Row("{}")))
	}
	for _, row := range rows {
		if err := t.CheckRow(addDates(row)); err != nil {
			return nil, err
		}
	}
	return t.Group(jobs.Rows(rows...)), nil
}

func (s Source) set(row task.Row) task.Row {
	for _, pair := range s.Set {
		row = row.WithText(pair[0], pair[1])
	}
	return row
}

const maxReported = 10

// problems are a file's bad rows. Rows with the same fault, as when a column is missing, count as one.
type problems []problem

type problem struct {
	err               error
	line, last, later int
}

func (p *problems) add(line int, err error) {
	for i := range *p {
		if known := &(*p)[i]; known.err.Error() == err.Error() {
			known.last, known.later = line, known.later+1
			return
		}
	}
	*p = append(*p, problem{err: err, line: line})
}

func (p problems) errors(file string) (all []error) {
	for _, one := range p {
		if one.later == 1 {
			one.err = fmt.Errorf("%w (also on line %d)", one.err, one.last)
		} else if one.later > 1 {
			one.err = fmt.Errorf("%w (also in %d more rows, up to line %d)", one.err, one.later, one.last)
		}
		all = append(all, onLine(file, one.line, one.err))
	}
	if len(p) == maxReported {
		all = append(all, errors.New("(stopped looking here)"))
	}
	return all
}

func onLine(file string, line int, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.BadInput, "%s:%d: %w", file, line, err)
}
