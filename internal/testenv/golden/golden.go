// Package golden holds generated files to the code that they are generated from.
package golden

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Writing reports whether `make generate` is running the tests.
func Writing() bool { return os.Getenv("GENERATE") != "" }

// Hold fails the test unless the file holds text. Under `make generate`, it writes the file.
func Hold(t *testing.T, path, text string) {
	t.Helper()
	if Writing() {
		Write(t, path, text)
	}
	held, err := os.ReadFile(path)
	if err != nil || string(held) != text {
		t.Errorf("%s is out of date (%v); run `make generate`.\nIt has:\n%.2000s\nThe code has:\n%.2000s", path, err,
			strings.Join(Without(string(held), text), ""), strings.Join(Without(text, string(held)), ""))
	}
}

// Write writes a file that is to be committed.
func Write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil { //nolint:gosec // a source file
		t.Fatal(err)
	}
}

// Without returns the lines of text that other lacks.
func Without(text, other string) []string {
	known := slices.Collect(strings.Lines(other))
	return slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return slices.Contains(known, line) })
}
