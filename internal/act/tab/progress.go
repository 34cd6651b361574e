package tab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const (
	defaultTimeout = 15 * time.Second
	maxEntries     = 500
	// MaxNotes limits each list of an Entry.
	MaxNotes = 120
)

// Progress is how far a job has come, and what it has gathered.
type Progress struct {
	Task *task.Task
	Row  task.Row
	// Login is set for a login's steps.
	Login bool

	// Step is the one under way, and Timeout how long each of its waits may take.
	Step    *task.Step
	Timeout time.Duration
	// AtEnd is set at the last step, or when only checks follow.
	AtEnd bool
	// Used holds the variables that the job has entered or picked by.
	Used map[string]bool

	// Kept holds what steps have read, by their names.
	Kept  task.Row
	Files []page.File
	// Pictures holds the screenshots and PDFs that steps have taken.
	Pictures []page.File
	// Skipped is the reason of the step that has skipped the rest of the row.
	Skipped string
	// Refused holds the site's words for each commit that it turned down, and that no other step has made good.
	Refused []string
	// Answer answers the question of a goal.
	Answer string
	Trace  Trace
	// Filled holds the names and values of the page's fields just before the last commit step.
	Filled [][2]string
}

// SetStep makes s the step under way.
func (p *Progress) SetStep(s *task.Step) {
	p.Step, p.Timeout = s, cmp.Or(time.Duration(s.Timeout), time.Duration(p.Task.StepTimeout), defaultTimeout)
}

// Keep stores what a step has read, for later steps and for the result.
func (p *Progress) Keep(name string, value any) error {
	encoded, err := json.Marshal(value)
	p.Row, p.Kept = p.Row.With(name, encoded), p.Kept.With(name, encoded)
	return err
}

// Fill is Row.Fill for texts that were learned. One with a variable that this row lacks matches nothing.
func (p *Progress) Fill(template string) string {
	if text, err := p.Row.Fill(template); err == nil {
		return text
	}
	return template
}

// Spell puts the row's values into a text for a person. A secret keeps its name.
func (p *Progress) Spell(text string) string {
	return variable.ReplaceAllStringFunc(text, func(template string) string { return fmt.Sprintf("%.80s", p.Fill(template)) })
}

var variable = regexp.MustCompile(`\{\{.*?\}\}`)

// IsSecret reports a variable whose value comes from the vault.
func (p *Progress) IsSecret(variable string) bool {
	return task.IsSecret(variable) || p.Login && variable == task.CodeVariable
}

// StepNumber returns a name such as "step 2" for the step under way.
func (p *Progress) StepNumber() string {
	number, _, _ := strings.Cut(p.Trace.Last().Step, " (")
	return number
}

// Note adds a line to the log of the step under way.
func (p *Progress) Note(format string, args ...any) {
	entry, line := p.Trace.Last(), fmt.Sprintf(format, args...)
	if n := len(entry.Log); n < MaxNotes && (n == 0 || entry.Log[n-1] != line) {
		entry.Log = append(entry.Log, line)
	}
}

// A Trace says what each step came to. Values stand in it as {{variables}}.
type Trace []*Entry

// An Entry is one run of one step.
type Entry struct {
	Step string `json:"step"`
	// Source is "model" or "replay" for an instruction.
	Source string `json:"source,omitempty"`
	// For an instruction: the parts that the model split it into, the number of
	// controls on the page, and the actions chosen. Log says how they were carried out.
	Split      []string `json:"split,omitempty"`
	Candidates int      `json:"candidates,omitempty"`
	Chosen     []string `json:"chosen,omitempty"`
	Log        []string `json:"log,omitempty"`
	Millis     int64    `json:"ms"`
}

// Begin adds the entry of a step.
func (t *Trace) Begin(step string) *Entry {
	if len(*t) == maxEntries {
		*t = slices.Delete(*t, maxEntries/2, maxEntries/2+1) // the start and the end tell most
	}
	*t = append(*t, &Entry{Step: step})
	return t.Last()
}

// Last returns the entry of the step under way.
func (t *Trace) Last() *Entry {
	if len(*t) == 0 {
		return &Entry{}
	}
	return (*t)[len(*t)-1]
}
