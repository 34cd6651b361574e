package app

import (
	"cmp"
	"io"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/task"
)

// PreviewRows shows how a file would be read for a task, and what can be chosen about that.
// With no task, each row needs only a url.
func PreviewRows(t *task.Task, source input.Source) (input.Preview, error) {
	file, ok := source.Reader.(io.ReadSeeker)
	if !ok {
		return input.Preview{}, Malformed.errorf("the request needs a file of rows")
	}
	return source.Preview(cmp.Or(t, new(task.Task)), time.Now(), file)
}

// GoodRows leaves out the bad rows of a source that keeps them, for a schedule, which has no jobs to record them in.
func GoodRows(rows RowSeq) RowSeq {
	return func(yield func(task.Row, error) bool) {
		for row, err := range rows {
			if !fault.Is(err, fault.BadInput) && !yield(row, err) {
				return
			}
		}
	}
}
