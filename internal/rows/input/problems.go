package input

import (
	"errors"
	"fmt"

	"github.com/rote/rote/internal/fault"
)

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
