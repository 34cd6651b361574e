package actor

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

const maxEntries, maxNotes = 500, 120

// A Trace says what each step came to. Values stand in it as {{variables}}.
type Trace []*Entry

// An Entry is one run of one step.
type Entry struct {
	Step string `json:"step"`
	// Source is "model" or "replay" for an instruction.
	Source string `json:"source,omitempty"`
	// An instruction's four stages give its parts, the number of controls on the
	// page, the actions chosen, and a log of carrying them out.
	Split      []string `json:"split,omitempty"`
	Candidates int      `json:"candidates,omitempty"`
	Chosen     []string `json:"chosen,omitempty"`
	Log        []string `json:"log,omitempty"`
	Millis     int64    `json:"ms"`
}

func (t *Trace) begin(step string) *Entry {
	if len(*t) == maxEntries {
		*t = slices.Delete(*t, maxEntries/2, maxEntries/2+1) // the start and the end tell most
	}
	*t = append(*t, &Entry{Step: step})
	return t.last()
}

func (t *Trace) last() *Entry {
	if len(*t) == 0 {
		return &Entry{}
	}
	return (*t)[len(*t)-1]
}

func (a *Actor) note(format string, args ...any) {
	entry, line := a.Trace.last(), fmt.Sprintf(format, args...)
	if n := len(entry.Log); n < maxNotes && (n == 0 || entry.Log[n-1] != line) {
		entry.Log = append(entry.Log, line)
	}
}

// describeStep says what a step does, as its task file does.
func describeStep(s *task.Step) string {
	verb, target := s.Verb()
	switch {
	case s.Act != "":
		return s.Act
	case target != nil:
		return verb + " " + describeTarget(target)
	}
	return strings.TrimSpace(verb + " " + s.Press + s.Goto + s.Extract + s.ForEach)
}

func describeTarget(t *task.Target) string {
	words := []string{t.Role}
	if name := t.Name + t.Label + t.Text + t.CSS + t.XPath; name != "" {
		words = append(words, fmt.Sprintf("%q", name))
	}
	if t.In != "" {
		words = append(words, fmt.Sprintf("in %q", t.In))
	}
	if t.Nth != 0 {
		words = append(words, fmt.Sprintf("number %d", t.Nth))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// Dialogs answers a window's alerts, confirms and prompts by the task's rule,
// and keeps what they said. It is safe for concurrent use.
type Dialogs struct {
	mu     sync.Mutex
	accept bool
	// refuse holds the texts that make a dialog be dismissed, whatever the rule.
	refuse []string
	said   []string
}

// NewDialogs returns the rule of a task.
func NewDialogs(t *task.Task) *Dialogs { return &Dialogs{accept: t.Dialogs != "dismiss"} }

// Answer reports whether to accept a dialog.
func (d *Dialogs) Answer(message string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if message = dom.Squeeze(message); len(d.said) < maxNotes {
		d.said = append(d.said, message)
	}
	return d.accept && !slices.ContainsFunc(d.refuse, func(text string) bool { return count(message, text) > 0 })
}

// begin starts a step, for which no dialog has said anything yet.
func (d *Dialogs) begin(refuse []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refuse, d.said = refuse, nil
}

func (d *Dialogs) messages() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.said)
}
