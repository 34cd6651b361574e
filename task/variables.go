package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/fault"
)

// cutVariable splits text around its first {{variable}}. Name is empty if
// there is none.
func cutVariable(text string) (before, name, after string) {
	for from := 0; ; {
		end := strings.Index(text[from:], "}}")
		if end < 0 {
			return text, "", ""
		}
		end += from
		if start := strings.LastIndex(text[from:end], "{{"); start >= 0 {
			if name = strings.TrimSpace(text[from+start+2 : end]); name != "" {
				return text[:from+start], name, text[end+2:]
			}
		}
		from = end + 2
	}
}

// Variables lists the names of the {{variables}} in text, once each.
func Variables(text string) []string {
	var names []string
	for _, name, rest := cutVariable(text); name != ""; _, name, rest = cutVariable(rest) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Variables lists the names of the {{variables}} that the task's URL and steps take from a row.
func (t *Task) Variables() []string {
	names := Variables(cmp.Or(t.URL, "{{url}}"))
	for _, name := range t.columns() {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Fill replaces each {{variable}} in text with the row's value. Values stay
// text: a variable within one is not filled.
func (r Row) Fill(text string) (string, error) {
	return r.fill(text, func(_, _, value, _ string) (string, error) { return value, nil })
}

// fill passes each value through escape, with the result so far and the
// template that is still to come.
func (r Row) fill(text string, escape func(done, name, value, rest string) (string, error)) (string, error) {
	var done string
	for {
		before, name, after := cutVariable(text)
		if done += before; name == "" {
			return done, nil
		}
		value, ok := r.Text(name)
		if !ok {
			return "", fault.New(fault.BadInput, "the row has no %q%s", name, suggest(name, r.Names()))
		}
		value, err := escape(done, name, value, after)
		if err != nil {
			return "", err
		}
		done, text = done+value, after
	}
}
