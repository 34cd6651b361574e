package input

import (
	"errors"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/rote/rote/internal/dates"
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
}

// Rows yields the rows as they were given. Each has been checked against the
// task, with its date variables as of now.
func (s Source) Rows(t *task.Task, now time.Time) iter.Seq2[task.Row, error] {
	return t.Group(func(yield func(task.Row, error) bool) {
		values, err := dates.At(now, t.Variables())
		if err != nil {
			yield(nil, err)
			return
		}
		var bad problems
		columns := slices.DeleteFunc(t.Variables(), func(name string) bool {
			return dates.Is(name) || slices.ContainsFunc(s.Set, func(pair [2]string) bool { return pair[0] == name })
		})
		for row, err := range Read(s.Name, s.Reader, Options{Columns: columns, Encoding: s.Encoding, Sheet: s.Sheet}) {
			if err != nil {
				yield(nil, errors.Join(append(bad.errors(s.Name), err)...))
				return
			}
			if err = row.Err; err == nil {
				row.Row = s.set(row.Row)
				err = t.CheckRow(values.Add(row.Row))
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

// Given is Rows without a file: one row for each URL, or with none, one row
// that holds only Set.
func (s Source) Given(t *task.Task, now time.Time, urls []string) (iter.Seq2[task.Row, error], error) {
	values, err := dates.At(now, t.Variables())
	if err != nil {
		return nil, err
	}
	var rows []task.Row
	for _, url := range urls {
		rows = append(rows, s.set(withText(nil, "url", url)))
	}
	if len(urls) == 0 {
		rows = append(rows, s.set(task.Row("{}")))
	}
	for _, row := range rows {
		if err := t.CheckRow(values.Add(row)); err != nil {
			return nil, err
		}
	}
	return t.Group(jobs.Rows(rows...)), nil
}

func (s Source) set(row task.Row) task.Row {
	for _, pair := range s.Set {
		row = withText(row, pair[0], pair[1])
	}
	return row
}

func withText(row task.Row, name, text string) task.Row {
	one, _ := task.NewRow(map[string]string{"": text}) // arguments are far below a row's limit
	value, _ := one.Value("")
	return row.With(name, value)
}
