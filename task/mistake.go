package task

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A path leads to a value in a task file, by keys (string) and indexes (int).
type path []any

func at(steps ...any) path { return steps }

func (p path) at(steps ...any) path { return slices.Concat(p, steps) }

func (p path) String() string {
	var b strings.Builder
	for _, step := range p {
		if i, ok := step.(int); ok {
			fmt.Fprintf(&b, "[%d]", i)
		} else {
			fmt.Fprintf(&b, ".%s", step)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// errorf returns a mistake at p, to which Parse adds the file and line.
func (p path) errorf(format string, args ...any) error {
	return &mistake{path: p, err: fmt.Errorf(format, args...)}
}

// onLine returns a mistake whose line is known, and whose path is not.
func onLine(line int, format string, args ...any) error {
	return &mistake{line: line, err: fmt.Errorf(format, args...)}
}

// within moves a mistake to its place under a key.
func within(key string, err error) error {
	if m, ok := errors.AsType[*mistake](err); ok {
		m.path = append(at(key), m.path...)
	}
	return err
}

// A mistake is an error at a known place in a task or a result.
type mistake struct {
	path path
	line int // zero leaves it to be found from the path
	err  error
}

func (m *mistake) Error() string {
	if len(m.path) == 0 {
		return m.err.Error()
	}
	return m.path.String() + ": " + m.err.Error()
}

func (m *mistake) Unwrap() error { return m.err }

// nearest returns the known word that is closest to word, and how many edits away.
func nearest(word string, known []string) (best string, edits int) {
	word = strings.ToLower(word[:min(len(word), maxNameBytes)])
	for i, k := range known {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(k)); i == 0 || d < edits {
			best, edits = k, d
		}
	}
	return best, edits
}

// suggest ends a message about an unknown word with the nearest known one.
func suggest(word string, known []string) string {
	best, edits := nearest(word, known)
	switch {
	case len(known) == 0:
		return ""
	case edits <= max(2, len(word)/3):
		return fmt.Sprintf("; did you mean %q?", best)
	}
	const most = 30
	return fmt.Sprintf("; the nearest is %q, of: %s", best, strings.Join(known[:min(len(known), most)], ", "))
}
