package task

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
)

// A Row is one job's input: a JSON object, kept as it was given.
type Row []byte

// ParseRow checks that data is one JSON object, and returns a compact copy.
func ParseRow(data []byte) (Row, error) {
	if len(data) > MaxRowBytes {
		return nil, fault.New(fault.BadInput, "a row can hold at most %d MB", MaxRowBytes>>20)
	}
	compact := bytes.NewBuffer(make([]byte, 0, len(data)))
	switch err := json.Compact(compact, data); {
	case err != nil:
		return nil, fault.New(fault.BadInput, "not valid JSON: %w", err)
	case compact.Bytes()[0] != '{':
		return nil, fault.New(fault.BadInput, `a row must be a JSON object, such as {"url": "https://example.com"}`)
	case !utf8.Valid(data):
		return nil, fault.New(fault.BadInput, "the row is not UTF-8")
	}
	return compact.Bytes(), nil
}

// NewRow makes a row from a map or a struct.
func NewRow(values any) (Row, error) {
	data, err := encode(values)
	if err != nil {
		return nil, err
	}
	return ParseRow(data)
}

// encode is json.Marshal, with <, > and & left as they are.
func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

func quote(s string) []byte {
	quoted, _ := encode(s) // a string always encodes
	return quoted
}

// MarshalJSON returns the row as it was given. The zero Row is {}.
func (r Row) MarshalJSON() ([]byte, error) {
	if len(r) == 0 {
		return []byte("{}"), nil
	}
	return r, nil
}

// UnmarshalJSON is [ParseRow].
func (r *Row) UnmarshalJSON(data []byte) (err error) {
	*r, err = ParseRow(data)
	return err
}

// Names lists the row's keys in order.
func (r Row) Names() (names []string) {
	for key := range gjson.ParseBytes(r).ForEach {
		names = append(names, key.Str)
	}
	return names
}

// Value returns the JSON under name. Without that exact key, one key that differs only in letter case, spaces, dashes
// or underscores will do, and after that a dotted name reaches into objects and lists.
func (r Row) Value(name string) (json.RawMessage, bool) {
	v := lookup(gjson.ParseBytes(r), name)
	return json.RawMessage(v.Raw), v.Exists()
}

// AsWritten ends the name of the column that keeps a value as its file had it, where rote has written it in another way.
// A row that was sent is known again by that spelling.
const AsWritten = "_as_written"

// Text returns the value under name, found as by [Row.Value], as text. A number keeps its digits, and null is empty.
func (r Row) Text(name string) (string, bool) {
	v := lookup(gjson.ParseBytes(r), name)
	if v.Type == gjson.String || v.Type == gjson.Null {
		return v.Str, v.Exists()
	}
	return v.Raw, true
}

// need is [Row.Text] for a name that the row must have.
func (r Row) need(name string) (string, error) {
	if text, ok := r.Text(name); ok {
		return text, nil
	}
	return "", fault.New(fault.BadInput, "the row has no %q%s", name, suggest(name, r.Names()))
}

// Items returns the list under name. A spreadsheet's cell may hold one as JSON, and an empty cell is an empty list.
func (r Row) Items(name string) (items []json.RawMessage, err error) {
	text, err := r.need(name)
	if text != "" && json.Unmarshal([]byte(text), &items) != nil {
		return nil, fault.New(fault.BadInput, "%q is not a list", name)
	}
	return items, err
}

// With returns a copy of the row in which name holds the given JSON.
func (r Row) With(name string, value json.RawMessage) Row {
	out := append(make(Row, 0, len(r)+len(name)+len(value)+6), '{')
	for key, old := range gjson.ParseBytes(r).ForEach {
		if key.Str != name {
			out = append(append(append(append(out, key.Raw...), ':'), old.Raw...), ',')
		}
	}
	return slices.Concat[[]byte](out, quote(name), []byte(":"), value, []byte("}"))
}

// WithText is [Row.With] for a string.
func (r Row) WithText(name, text string) Row { return r.With(name, quote(text)) }

func lookup(in gjson.Result, name string) gjson.Result {
	if in.IsArray() {
		head, rest, nested := strings.Cut(name, ".")
		if nested {
			return lookup(in.Get(gjson.Escape(head)), rest)
		}
		return in.Get(gjson.Escape(head))
	}
	if !in.IsObject() {
		return gjson.Result{}
	}
	for key, value := range in.ForEach {
		if key.Str == name {
			return value
		}
	}
	var alike []gjson.Result
	folded := fold(name)
	for key, value := range in.ForEach {
		if fold(key.Str) == folded {
			alike = append(alike, value)
		}
	}
	if len(alike) == 1 {
		return alike[0]
	}
	if head, rest, nested := strings.Cut(name, "."); nested {
		return lookup(lookup(in, head), rest)
	}
	return gjson.Result{}
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
