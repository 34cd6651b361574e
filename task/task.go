// Package task reads task files and input rows, checks them, and fills a row's
// values into a task. It does no network I/O.
package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rote/rote/internal/fault"
)

// Limits. Past one, a task or row is refused before any job is queued.
const (
	maxTaskBytes = 4 << 20
	maxNesting   = 64
	maxNameBytes = 200
	maxFields    = 2000
	maxURLBytes  = 32 << 10
	// MaxRowBytes is the size of the largest input row.
	MaxRowBytes = 1 << 20
)

// A Task says what to do with each input row. Get one from [Load] or [Parse], or fill one in and call [Task.Check]. A
// checked task that is left unchanged is safe for concurrent use.
type Task struct {
	// Name is what recipes and results are filed under.
	Name string `json:"name"`
	// URL is the page to open, with {{variables}}. Empty means the row's url.
	URL string `json:"url,omitempty"`
	// Extract says, in words, what to read from the page.
	Extract string `json:"extract,omitempty"`
	// Schema is the JSON Schema that every result fits.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Markdown asks for each page's main text, with its title, author, date and links. It takes no schema and no model.
	Markdown bool `json:"markdown,omitempty"`
	// Examples teach the task without a model.
	Examples []Example `json:"examples,omitempty"`
	// Pins say, by field, where a page holds a value. Those fields need neither a model nor examples.
	Pins map[string]*Pin `json:"pins,omitempty"`
	// Render says when pages are opened in a browser.
	Render Render `json:"render,omitempty"`
	// Scroll loads a lazy list to its end before the page is read.
	Scroll bool `json:"scroll,omitempty"`
	// Judge names top-level fields that take judgement. They cannot be
	// replayed, so each page costs a model call.
	Judge []string `json:"judge,omitempty"`
	// MaxModelCalls pauses a batch that has made this many. Zero means no cap.
	MaxModelCalls int `json:"max_model_calls,omitempty"`
	// StrongModel names a model for what the first one fails at, and for audits, in place of ROTE_STRONG_MODEL.
	StrongModel string `json:"strong_model,omitempty"`
	// Crawl leads from each row's page to others.
	Crawl *Crawl `json:"crawl,omitempty"`
	// Watch compares each run with the ones before.
	Watch *Watch `json:"watch,omitempty"`
	// Notify says who hears about a batch.
	Notify []Notice `json:"notify,omitempty"`
	// Then is the task whose rows are this one's results. In a task file, it may be the path of another.
	Then *Task `json:"then,omitempty"`

	Refining
	Request
	Politeness
	Acting

	compiled *schema
	// ofCrawl is set for one of the tasks by which a crawl reads its pages.
	ofCrawl bool
	// fileName is the name that the task took from its file, for want of its own.
	fileName string
	// origin is nil unless the task was parsed from a text, and handover unless another follows it.
	origin   *origin
	handover *handover
	checked  bool
}

// NamedAfterFile reports whether the task has no name of its own, so that renaming its file renames it.
func (t *Task) NamedAfterFile() bool { return t.Name == t.fileName }

// NeedsBrowser reports whether every job of the task opens a browser.
func (t *Task) NeedsBrowser() bool {
	return t.acts() || t.Render == RenderAlways || t.Scroll && t.Render != RenderNever
}

// An Example is a page with the values that it holds.
type Example struct {
	// URL is the page, and Data the values that it holds now.
	URL  string          `json:"url"`
	Data json.RawMessage `json:"data"`
}

// plain is a Task without its methods, for decoding.
type plain Task

// UnmarshalJSON reads and checks a stored task. An unknown key is an error, so
// an older worker never runs half of a newer task.
func (t *Task) UnmarshalJSON(data []byte) error {
	*t = Task{}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*plain)(t)); err != nil {
		return err
	}
	return t.Check()
}

// Check reports the task's first mistake and compiles its schema. Call it again after changing a field.
func (t *Task) Check() error {
	t.compiled, t.checked = nil, false
	switch {
	case strings.TrimSpace(t.Name) == "":
		return at("name").errorf("the task needs a name")
	case len(t.Name) > maxNameBytes || strings.ContainsFunc(t.Name, unicode.IsControl):
		return at("name").errorf("must be one line of at most %d bytes", maxNameBytes)
	case t.MaxModelCalls < 0:
		return at("max_model_calls").errorf("cannot be negative")
	}
	if err := checkURLTemplate(t.URL); err != nil {
		return at("url").errorf("%w", err)
	}
	if err := t.checkExtraction(); err != nil {
		return err
	}
	if err := t.compileRules(t); err != nil {
		return err
	}
	if err := t.checkRequest(); err != nil {
		return err
	}
	if err := t.Politeness.check(t); err != nil {
		return err
	}
	if err := t.Acting.check(t); err != nil {
		return err
	}
	err := cmp.Or(t.Crawl.check(t), t.Watch.check(t), checkNotices(t.Notify), t.checkChain())
	t.checked = err == nil
	return err
}

func (t *Task) checkExtraction() error {
	if t.Markdown {
		return t.checkMarkdown()
	}
	if len(t.Schema) == 0 {
		switch {
		case t.Extract != "":
			return at("extract").errorf("needs a `schema` that lists the fields to read")
		case len(t.Examples)+len(t.Judge)+len(t.Pins) > 0:
			return at().errorf("`examples`, `pins` and `judge` need a `schema`")
		case !t.acts():
			return at().errorf("the task does nothing: give it a `schema` to read, `markdown: true`, or `steps` to carry out")
		}
		return nil
	}
	var err error
	if t.compiled, err = compile(t.Schema); err != nil {
		return err
	}
	for i, name := range t.Judge {
		if names := t.compiled.shape.names(); !slices.Contains(names, name) {
			return at("judge", i).errorf("%q is not a top-level field of the schema%s", name, suggest(name, names))
		}
	}
	for i, example := range t.Examples {
		if err := t.checkExample(at("examples", i), example); err != nil {
			return err
		}
	}
	return t.checkPins()
}

func (t *Task) checkExample(p path, example Example) error {
	if _, err := cleanURL(example.URL); err != nil {
		return p.at("url").errorf("%w", err)
	}
	if len(example.Data) == 0 {
		return p.errorf("needs `data`: the values that the page holds")
	}
	data, err := jsonschema.UnmarshalJSON(bytes.NewReader(example.Data))
	if err != nil {
		return p.at("data").errorf("%w", err)
	}
	if err := t.compiled.shape.checkKeys(p.at("data"), data); err != nil {
		return err
	}
	if m, ok := errors.AsType[*mistake](t.Validate(data)); ok && len(t.Pins) == 0 { // else checkPins does
		return append(p.at("data"), m.path...).errorf("does not fit the schema: %w", m.err)
	}
	return nil
}

// CheckRow reports why the task could not run on a row, such as a variable that the row lacks.
func (t *Task) CheckRow(row Row) error {
	if t.Crawl != nil && t.Crawl.Each != nil {
		if _, err := t.EachURL(row, quote("example.com")); err != nil {
			return err
		}
	}
	if err := cmp.Or(t.checkInputs(row), t.checkHandover(row)); err != nil {
		return err
	}
	if _, err := t.PageURL(row); err != nil || !t.acts() {
		return err
	}
	return t.checkStepsFit(row)
}

// JobURL checks a row as it is queued, and returns the address that its job opens.
func (t *Task) JobURL(row Row) (string, error) {
	if len(row) == 0 || len(row) > MaxRowBytes || row[0] != '{' || !utf8.Valid(row) || !json.Valid(row) {
		return "", fault.New(fault.BadInput, "a row must be a JSON object in UTF-8, of at most %d MB", MaxRowBytes>>20)
	}
	if err := t.CheckRow(row); err != nil {
		return "", fault.New(fault.BadInput, "%w", err)
	}
	if t.Key != "" {
		if value, _ := row.Text(t.Key); strings.TrimSpace(value) == "" {
			return "", fault.New(fault.BadInput, "the row has no value for %q, which is the task's key", t.Key)
		}
	}
	return t.PageURL(row)
}

// Render says when a task's pages are opened in a browser.
type Render int

const (
	// RenderAuto learns in the browser, and replays over plain HTTP once that
	// has given the same values.
	RenderAuto Render = iota
	// RenderNever uses plain HTTP alone, so no script of the page runs.
	RenderNever
	// RenderAlways opens every page in the browser.
	RenderAlways
)

var renderNames = []string{"auto", "never", "always"}

// MarshalText returns the word used in task files.
func (r Render) MarshalText() ([]byte, error) {
	if r < 0 || int(r) >= len(renderNames) {
		return nil, fmt.Errorf("unknown render mode %d", int(r))
	}
	return []byte(renderNames[r]), nil
}

// UnmarshalText reads auto, never or always.
func (r *Render) UnmarshalText(text []byte) error {
	i := slices.Index(renderNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("must be auto, never or always, not %q", text)
	}
	*r = Render(i)
	return nil
}
