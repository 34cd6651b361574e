package actor

import (
	"fmt"
	"slices"
	"strings"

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
	if t.Column != "" {
		words = append(words, fmt.Sprintf("under %q", t.Column))
	}
	if t.Nth != 0 {
		words = append(words, fmt.Sprintf("number %d", t.Nth))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}
