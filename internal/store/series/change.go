package series

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/task"
)

// A Kind says what became of a record.
type Kind string

// The kinds of change.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
	// Gone is a page that had records, and has answered 404 or 410 in two runs in a row.
	Gone Kind = "gone"
)

// A Change is one record's, or for Gone, one page's.
type Change struct {
	Kind Kind   `json:"kind"`
	URL  string `json:"url"`
	// Input is the row of the job that read the record.
	Input task.Row `json:"input"`
	// Key holds the values of the task's key or, if rows share a URL, of its variables.
	Key map[string]json.RawMessage `json:"key,omitempty"`
	// Fields holds the values that changed.
	Fields map[string]Values `json:"fields,omitempty"`
	// Record is the record as it was last seen.
	Record json.RawMessage `json:"record,omitempty"`
}

// Values are a field's before and after.
type Values struct {
	Old json.RawMessage `json:"old"`
	New json.RawMessage `json:"new"`
}

// String is one line for people.
func (c Change) String() string {
	var key, fields []string
	for _, name := range slices.Sorted(maps.Keys(c.Key)) {
		key = append(key, fmt.Sprintf("%s=%.100s", name, c.Key[name]))
	}
	name := cmp.Or(strings.Join(key, " "), c.URL)
	switch c.Kind {
	case Added:
		return fmt.Sprintf("+ %s  %.300s", name, c.Record)
	case Removed:
		return fmt.Sprintf("- %s  %.300s", name, c.Record)
	case Gone:
		return "- " + name + "  the page is gone"
	default:
		for _, field := range slices.Sorted(maps.Keys(c.Fields)) {
			fields = append(fields, fmt.Sprintf("%s: %.150s → %.150s", field, c.Fields[field].Old, c.Fields[field].New))
		}
		return "~ " + name + "  " + strings.Join(fields, ", ")
	}
}

// A Summary is what comparing one run came to.
type Summary struct {
	Added   int64 `json:"added"`
	Removed int64 `json:"removed"`
	Changed int64 `json:"changed"`
	Gone    int64 `json:"gone"`
	// Baseline marks a first run, which reports nothing.
	Baseline bool `json:"baseline,omitempty"`
	// Partial says why removals were not looked for.
	Partial string `json:"partial,omitempty"`
	// Unread counts the jobs that gave no result, so that nothing is known of their changes. Failed is set if none gave one.
	Unread int64 `json:"unread,omitempty"`
	Failed bool  `json:"failed,omitempty"`
}

// Cover notes how many of the run's jobs gave a result, and how many did not. A nil Summary stays nil.
func (s *Summary) Cover(results, unread int64) {
	if s != nil {
		s.Unread, s.Failed = unread, unread > 0 && results == 0
	}
}

// After returns the summary of a run that is compared again, after a retry, with what the first comparison found.
func (s Summary) After(first Summary) Summary {
	s.Added, s.Removed = s.Added+first.Added, s.Removed+first.Removed
	s.Changed, s.Gone = s.Changed+first.Changed, s.Gone+first.Gone
	s.Baseline = (s.Baseline || first.Baseline) && s.Total() == 0
	return s
}

// Total counts the changes.
func (s Summary) Total() int64 { return s.Added + s.Removed + s.Changed + s.Gone }

func (s Summary) String() string {
	unread := ""
	if s.Unread > 0 {
		unread = fmt.Sprintf("; %d of its pages could not be read", s.Unread)
	}
	switch {
	case s.Failed && s.Total() == 0:
		return "the run failed: no page could be read, so nothing was compared"
	case s.Baseline:
		return "the baseline for later runs" + unread
	}
	var parts []string
	for i, n := range []int64{s.Added, s.Removed, s.Changed, s.Gone} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []Kind{Added, Removed, Changed, Gone}[i]))
		}
	}
	text := cmp.Or(strings.Join(parts, ", "), "no changes") + unread
	if s.Partial != "" {
		text += "; removals were not looked for, because " + s.Partial
	}
	return text
}

// Count adds one change.
func (s *Summary) Count(kind Kind) {
	*map[Kind]*int64{Added: &s.Added, Removed: &s.Removed, Changed: &s.Changed, Gone: &s.Gone}[kind]++
}
