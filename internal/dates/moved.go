// Package dates has moved into package task.
package dates

import (
	"iter"
	"time"

	"github.com/rote/rote/task"
)

// Is has moved. Where it is passed as a value, replace it by hand.
//
//go:fix inline
func Is(name string) bool { return task.IsDate(name) }

// Rows has moved.
//
//go:fix inline
func Rows(rows iter.Seq2[task.Row, error], t *task.Task, now time.Time) iter.Seq2[task.Row, error] {
	return t.WithDates(rows, now)
}

// Fill has moved.
//
//go:fix inline
func Fill(text string, now time.Time) (string, error) { return task.FillDates(text, now) }
