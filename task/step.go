package task

import "encoding/json"

// Acting holds the keys of a task that carries out steps.
type Acting struct {
	// Steps run in order, before the page is read.
	Steps []json.RawMessage `json:"steps,omitempty"`
}

// acts reports whether the task does anything besides reading a page.
func (a *Acting) acts() bool { return len(a.Steps) > 0 }

func (a *Acting) check(*Task) error { return nil }

func (a *Acting) checkRow(Row) error { return nil }
