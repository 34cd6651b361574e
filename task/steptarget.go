package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Target picks one element, by all the fields that are set. Each may hold
// {{variables}}. In a task file, a plain string is its Text.
type Target struct {
	// Role and Name are as a screen reader announces them, and as `rote observe` lists them.
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`
	// Label is the name of a form field, and Text that of anything.
	Label string `json:"label,omitempty"`
	Text  string `json:"text,omitempty"`
	// CSS and XPath are selectors, for an element that has no name.
	CSS   string `json:"css,omitempty"`
	XPath string `json:"xpath,omitempty"`
	// In is a text in the element's row, or the name of its section, form or dialog.
	In string `json:"in,omitempty"`
	// Column is the header of the table's column in which In must stand.
	Column string `json:"column,omitempty"`
	// Cell is the header or the number of the table's column in which the element stands. Alone, it picks the cell.
	Cell string `json:"cell,omitempty"`
	// Of names the item of a loop over matches. The element is in that item or, with no other key, is the match itself.
	Of string `json:"of,omitempty"`
	// Nth picks one of several matches, counting from 1, or from the end if negative.
	Nth int `json:"nth,omitempty"`
}

// UnmarshalJSON reads a target or its text.
func (t *Target) UnmarshalJSON(data []byte) error {
	type fields Target
	return wordOrFields(data, &t.Text, (*fields)(t))
}

// A Condition holds if all the fields that are set do. In a task file, a plain string is its Text.
type Condition struct {
	// Text is somewhere on the page, and URL is part of its address.
	Text string `json:"text,omitempty"`
	URL  string `json:"url,omitempty"`
	// Role, Name, Label, CSS, XPath, In, Column, Cell and Of describe a visible element, as in the target of a step.
	Role   string `json:"role,omitempty"`
	Name   string `json:"name,omitempty"`
	Label  string `json:"label,omitempty"`
	CSS    string `json:"css,omitempty"`
	XPath  string `json:"xpath,omitempty"`
	In     string `json:"in,omitempty"`
	Column string `json:"column,omitempty"`
	Cell   string `json:"cell,omitempty"`
	Of     string `json:"of,omitempty"`
	// Test is an expression over the variables, such as amount > 100.
	Test string `json:"test,omitempty"`
	// Value, with its variables filled, equals Is. Without Is, it says yes.
	Value string  `json:"value,omitempty"`
	Is    *string `json:"is,omitempty"`
	// Not turns the whole condition round.
	Not bool `json:"not,omitempty"`
}

// UnmarshalJSON reads a condition or its text.
func (c *Condition) UnmarshalJSON(data []byte) error {
	type fields Condition
	return wordOrFields(data, &c.Text, (*fields)(c))
}

// Element returns the element that the condition asks for, or nil.
func (c *Condition) Element() *Target {
	t := Target{Role: c.Role, Name: c.Name, Label: c.Label, CSS: c.CSS, XPath: c.XPath, In: c.In, Column: c.Column}
	t.Cell, t.Of = c.Cell, c.Of
	if t == (Target{}) {
		return nil
	}
	return &t
}

// OnPage reports whether the condition asks about the page, and not only about variables.
func (c *Condition) OnPage() bool { return c.Text+c.URL != "" || c.Element() != nil }

// A Wait is a pause, such as 2s, or else a condition to wait for.
type Wait struct {
	Condition

	Pause Duration `json:"-"`
}

// UnmarshalJSON reads either form.
func (w *Wait) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		return w.Condition.UnmarshalJSON(data)
	}
	return w.Pause.UnmarshalText(bytes.Trim(data, `"`))
}

// MarshalJSON writes the form that was read.
func (w Wait) MarshalJSON() ([]byte, error) {
	if w.Pause > 0 {
		return json.Marshal(w.Pause)
	}
	return json.Marshal(w.Condition)
}

// A Duration is written as 500ms, 30s or 2m. A bare number is in seconds.
type Duration time.Duration

// UnmarshalText reads a duration of at most an hour.
func (d *Duration) UnmarshalText(text []byte) error {
	written := strings.ReplaceAll(string(text), " ", "")
	if _, err := strconv.ParseFloat(written, 64); err == nil {
		written += "s"
	}
	parsed, err := time.ParseDuration(written)
	if err != nil || parsed <= 0 || parsed > time.Hour {
		return fmt.Errorf("must be a time such as 500ms, 30s or 2m, of at most an hour; not %q", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// wordOrFields decodes an object into fields, and a single value into word.
func wordOrFields(data []byte, word *string, fields any) error {
	switch {
	case bytes.HasPrefix(data, []byte("{")):
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		return decoder.Decode(fields)
	case bytes.HasPrefix(data, []byte("[")):
		return errors.New("must be one text or a set of `key: value` pairs, not a list")
	case bytes.HasPrefix(data, []byte(`"`)):
		return json.Unmarshal(data, word)
	}
	*word = string(data)
	return nil
}
