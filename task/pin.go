package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/selector"
)

// A Pin says where a page holds a field, which then needs no model. Its selectors apply in the order below, each to
// what the one before has found. In a task file, a plain string is a JSON path if it starts with $, an XPath if it
// starts with / or ./, and else CSS.
type Pin struct {
	// CSS or XPath finds elements. With neither, the pin starts from the page, or from its record.
	CSS   string `json:"css,omitempty"`
	XPath string `json:"xpath,omitempty"`
	// Attr takes an attribute in place of the text.
	Attr string `json:"attr,omitempty"`
	// JSON is a JSON path, into a JSON page or the data in a page's scripts.
	JSON string `json:"json,omitempty"`
	// Regex cuts the value out of a text: its first group, or all of the match.
	Regex string `json:"regex,omitempty"`
	// Fields holds the pins of an object, or of each record of a list. They search within what this pin finds.
	Fields map[string]*Pin `json:"fields,omitempty"`
	// Pick is first or last. Without it, matches that differ fail the job.
	Pick string `json:"pick,omitempty"`
	// Exists makes a boolean of whether anything matches.
	Exists bool `json:"exists,omitempty"`
	// Values maps what the page says to the value, in any letter case. A # stands for a number, and "*" for any other text.
	Values map[string]json.RawMessage `json:"values,omitempty"`
	// Decimal is the decimal mark of a number, and DateOrder is dmy, mdy or ymd.
	Decimal   string `json:"decimal,omitempty"`
	DateOrder string `json:"date_order,omitempty"`
	// Allow lists the changes that do not fail the job, as its error names them.
	Allow []string `json:"allow,omitempty"`
}

var looksLikeXPath = regexp.MustCompile(`^([a-z-]*\()*(/|\.\.?/|@|\.\.?$|(following|preceding|ancestor|parent)[a-z-]*::)`)

// UnmarshalJSON reads either form.
func (p *Pin) UnmarshalJSON(data []byte) error {
	type fields Pin
	var word string
	err := wordOrFields(data, &word, (*fields)(p))
	switch word = strings.TrimSpace(word); {
	case strings.HasPrefix(word, "$"):
		p.JSON = word
	case looksLikeXPath.MatchString(word):
		p.XPath = word
	case word != "":
		p.CSS = word
	}
	return err
}

func (p *Pin) source() selector.Source {
	return selector.Source{CSS: p.CSS, XPath: p.XPath, Attr: p.Attr, JSON: p.JSON, Regex: p.Regex}
}

// RootPin returns the pin for all of a page's data, or nil if the task has none. If the schema is no object, that is
// the one that the task names "records" for a list, or "value".
func (t *Task) RootPin() *Pin {
	switch shape := t.Shape(); {
	case len(t.Pins) == 0 || shape == nil:
		return nil
	case shape.Kind == Object:
		return &Pin{Fields: t.Pins}
	default:
		return t.Pins[shape.rootName()]
	}
}

func (s *Shape) rootName() string {
	if s.Kind == List {
		return recordsField
	}
	return valueName
}

func (t *Task) checkPins() error {
	if len(t.Pins) == 0 {
		return nil
	}
	shape := t.Shape()
	if shape.Kind != Object {
		shape = holding(shape.rootName(), shape)
		for name := range t.Pins {
			if shape.Field(name) == nil {
				return at("pins", name).errorf("the schema is no object, so write {%s: {css: …, fields: {…}}}",
					shape.Fields[0].Name)
			}
		}
	}
	for _, name := range t.Judge {
		if _, ok := t.Pins[name]; ok {
			return at("pins", name).errorf("is under `judge` too")
		}
	}
	if err := checkFieldPins(at("pins"), t.Pins, shape, nil); err != nil {
		return err
	}
	rest, err := t.Unpinned()
	if rest == nil && err == nil && len(t.Examples) > 0 && t.Crawl == nil {
		return at("examples").errorf("teach nothing, since every field is pinned")
	}
	return err
}

// checkFieldPins checks the pins of an object. outer is the nearest pin around them that selects anything.
func checkFieldPins(p path, pins map[string]*Pin, object *Shape, outer *Pin) error {
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		field := object.Field(name)
		switch {
		case field == nil:
			return p.at(name).errorf("not a field of the schema%s", suggest(name, object.names()))
		case pins[name] == nil:
			return p.at(name).errorf("is empty; in YAML, a selector that starts with # needs quotes")
		}
		if err := pins[name].check(p.at(name), field, outer); err != nil {
			return err
		}
	}
	return nil
}

var closingTag = regexp.MustCompile(`<\\?/[a-z]`)

func (p *Pin) check(where path, shape *Shape, outer *Pin) error {
	if _, err := selector.Compile(p.source()); err != nil {
		syntax, _ := errors.AsType[*selector.SyntaxError](err)
		return where.at(syntax.Key).errorf("%w", err)
	}
	value, selects, inMarkup := shape, p.source() != selector.Source{}, p.CSS+p.XPath+p.Attr != ""
	if shape.Kind == List {
		value = shape.Item
	}
	switch {
	case !selects && outer == nil && shape.Kind != Object:
		return where.errorf("needs one of css, xpath, json and regex")
	case p.Attr != "" && p.CSS+p.XPath == "" && outer == nil:
		return where.at("attr").errorf("needs css or xpath, to find the element")
	case inMarkup && outer != nil && outer.JSON+outer.Regex+outer.Attr != "":
		return where.errorf("its record is no element, so it takes json or regex; a JSON path starts with $")
	case !inMarkup && p.JSON == "" && outer == nil && closingTag.MatchString(p.Regex):
		return where.at("regex").errorf("is matched against the page's text, which has no tags; find the element with css")
	case value.Kind == List:
		return where.errorf("a list of lists cannot be pinned; make the inner list a field of a record")
	case p.Pick != "" && (shape.Kind == List || p.Pick != "first" && p.Pick != "last"):
		return where.at("pick").errorf("must be first or last, and is not for a list")
	case value.Kind == Object && len(p.Fields) == 0:
		return where.errorf("needs `fields`, with a pin for each of its own")
	case value.Kind != Object && len(p.Fields) > 0:
		return where.at("fields").errorf("is for an object, or a list of them")
	}
	if selects {
		outer = p
	}
	if err := p.checkConversion(where, shape, value); err != nil {
		return err
	}
	return checkFieldPins(where.at("fields"), p.Fields, value, outer)
}

func (p *Pin) checkConversion(where path, shape, value *Shape) error {
	switch {
	case p.Exists && shape.Kind != Boolean:
		return where.at("exists").errorf("is for a field of type boolean")
	case p.Decimal != "" && (p.Decimal != "." && p.Decimal != "," || value.Kind != Number && value.Kind != Integer):
		return where.at("decimal").errorf(`must be "." or ",", and is for a number`)
	case p.DateOrder != "" && (!slices.Contains(literal.Orders, p.DateOrder) || !strings.HasPrefix(value.Format, "date")):
		return where.at("date_order").errorf("must be dmy, mdy or ymd, and is for a field with `format: date` or `date-time`")
	}
	for _, text := range slices.Sorted(maps.Keys(p.Values)) {
		v, err := jsonschema.UnmarshalJSON(bytes.NewReader(p.Values[text]))
		_, isText := v.(string)
		fits := typeOf(v) == typeNames[value.Kind] && (isText || value.Kind != Text) ||
			typeOf(v) == "integer" && value.Kind == Number
		if err != nil || v != nil && !fits {
			return where.at("values", text).errorf("must be of the field's type, %s, or null", typeNames[value.Kind])
		}
	}
	return nil
}

// Unpinned returns the task that reads the fields which have no pin, or nil if there are none.
func (t *Task) Unpinned() (*Task, error) {
	pin := t.RootPin()
	if pin == nil {
		return t, nil
	}
	shape := t.Shape().without(pin)
	if shape == nil {
		return nil, nil
	}
	rest := *t
	rest.Then = nil
	rest.Pins, rest.Crawl, rest.Watch, rest.Notify, rest.Examples = nil, nil, nil, nil, nil
	rest.Refining, rest.Schema = Refining{rules: t.rules}, shape.schema()
	for _, example := range t.Examples {
		if data, err := jsonschema.UnmarshalJSON(bytes.NewReader(example.Data)); err == nil {
			example.Data, _ = encode(shape.only(data)) // it came from JSON
		}
		rest.Examples = append(rest.Examples, example)
	}
	rest.ofCrawl = t.ofCrawl || t.Crawl != nil
	if err := rest.Check(); err != nil {
		return nil, err
	}
	rest.Shape().describeAs(shape)
	return &rest, nil
}

// without returns the part of a shape that a pin leaves, or nil.
func (s *Shape) without(pin *Pin) *Shape {
	rest := *s
	switch {
	case pin == nil:
		return s
	case s.Kind == List:
		rest.Item = s.Item.without(pin)
	case s.Kind == Object:
		rest.Fields = nil
		for _, field := range s.Fields {
			if left := field.without(pin.Fields[field.Name]); left != nil {
				rest.Fields = append(rest.Fields, left)
			}
		}
	}
	if rest.Item == nil && rest.Fields == nil {
		return nil
	}
	return &rest
}

// only removes from data the keys that the shape lacks.
func (s *Shape) only(data any) any {
	if list, ok := data.([]any); ok && s.Kind == List {
		for _, item := range list {
			s.Item.only(item)
		}
	}
	if record, ok := data.(map[string]any); ok && s.Kind == Object {
		for name, value := range record {
			if field := s.Field(name); field == nil {
				delete(record, name)
			} else {
				field.only(value)
			}
		}
	}
	return data
}
