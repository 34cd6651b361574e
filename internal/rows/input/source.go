package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Source is a file of rows for a task.
type Source struct {
	Name string
	io.Reader
	// Encoding, Sheet and Separator are as in [Options].
	Encoding, Sheet, Separator string
	// Matches holds variables, each with the column of another name that it takes its values from.
	Matches [][2]string
	// DateOrder is "dmy" or "mdy" to give dates such as 03/04/2026 to the task as 2026-04-03.
	DateOrder string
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

	found *findings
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
			if err = s.check(t, &row, addDates); err != nil && !s.KeepInvalid {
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

// check gives a row the values of Set, and returns why the task could not run on it.
func (s Source) check(t *task.Task, row *Row, addDates func(task.Row) task.Row) error {
	if err := cmp.Or(row.Err, row.suspicious); err != nil {
		return err
	}
	row.Row = s.set(row.Row)
	dated := addDates(row.Row)
	if err := t.CheckRow(dated); err != nil || t.Key == "" || t.GroupBy != "" {
		return err
	}
	if key, _ := dated.Text(t.Key); strings.TrimSpace(key) == "" {
		return fmt.Errorf("the row has no value for %q, which is the task's key", t.Key)
	}
	return nil
}

// isGiven reports whether a variable needs no column.
func (s Source) isGiven(name string) bool {
	return task.IsDate(name) || slices.ContainsFunc(s.Set, func(pair [2]string) bool { return pair[0] == name })
}

// variables lists those that the file must give, with the task's key.
func (s Source) variables(t *task.Task) []string {
	names := t.ChainVariables()
	if t.Key != "" && !slices.Contains(names, t.Key) {
		names = append(names, t.Key)
	}
	return slices.DeleteFunc(names, s.isGiven)
}

// options has the reader look for the columns that the task's variables are matched with.
func (s Source) options(t *task.Task) (Options, error) {
	o := Options{Encoding: s.Encoding, Sheet: s.Sheet, Separator: s.Separator, found: s.found, packed: true}
	for _, name := range slices.DeleteFunc(t.ChainVariables(), s.isGiven) {
		column, matched := s.columnOf(name)
		if o.Columns = append(o.Columns, column); matched {
			o.matched = append(o.matched, column)
		}
	}
	for _, name := range slices.DeleteFunc(addressVariables(t), s.isGiven) {
		if column, matched := s.columnOf(name); matched {
			o.linked = append(o.linked, column)
		} else {
			o.addresses = append(o.addresses, name)
		}
	}
	switch {
	case !slices.Contains([]string{"", "skip", "read"}, s.HiddenRows):
		return o, fmt.Errorf("for hidden rows, choose skip or read, not %q", s.HiddenRows)
	case s.DateOrder != "" && dateLayouts[s.DateOrder] == "":
		return o, fmt.Errorf("the order of dates is dmy or mdy, not %q", s.DateOrder)
	}
	return o, nil
}

// shaper returns the function that gives a row its matched variables, and puts its dates in order.
func (s Source) shaper(t *task.Task) func(*Row) {
	variables, addresses := s.variables(t), addressVariables(t)
	return func(row *Row) {
		if row.Err != nil {
			return
		}
		row.own = row.Row
		if row.Row, row.Err = s.match(*row, addresses); row.Err == nil && s.DateOrder != "" {
			row.Row, row.Err = s.orderDates(row.Row, variables)
		}
	}
}

// read yields the file's rows, and skips or refuses hidden ones.
func (s Source) read(t *task.Task) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		options, err := s.options(t)
		if err != nil {
			yield(Row{}, err)
			return
		}
		refuse, shape := s.HiddenRows == "" && t.ChainSends(), s.shaper(t)
		var all, hidden int
		for row, err := range Read(s.Name, s.Reader, options) {
			if all++; row.hidden {
				if hidden++; s.HiddenRows == "skip" {
					continue
				} else if refuse {
					row.Err = errHidden
				}
			}
			if shape(&row); !yield(row, err) || err != nil {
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
			s.Note("%s hides or filters out %d of its %d rows, which are read too.", s.Name, hidden, all)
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
