package actor

import (
	"iter"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/task"
)

//go:fix inline
type Lesson = StepKey

//go:fix inline
type Trace = tab.Trace

//go:fix inline
type Entry = tab.Entry

//go:fix inline
type Gate = commit.Gate

//go:fix inline
type Rules = commit.Rules

//go:fix inline
type Case = commit.Case

//go:fix inline
type Dialogs = commit.Dialogs

//go:fix inline
type Held = commit.Held

//go:fix inline
type Approval = commit.Approval

// ErrHeld is commit.ErrHeld. A variable cannot be inlined by go fix.
var ErrHeld = commit.ErrHeld

//go:fix inline
func NewGate(rules commit.Rules) *commit.Gate { return commit.NewGate(rules) }

//go:fix inline
func NewDialogs(t *task.Task, gate *commit.Gate) *commit.Dialogs { return commit.NewDialogs(t, gate) }

//go:fix inline
func RepeatableAdvice(step string) string { return commit.RepeatableAdvice(step) }

//go:fix inline
func Holds(c *task.Condition, page *dom.Page) bool { return find.Holds(c, page) }

//go:fix inline
func Lessons(steps []task.Step, login bool) iter.Seq2[*task.Step, StepKey] {
	return StepKeys(steps, login)
}
