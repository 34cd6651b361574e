package task

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/expression"
)

// Refining holds the keys that apply to a page's records once they have been read. Each is an expression over a
// record's fields, and over the row's {{variables}}. Neither the model nor the recipe sees them.
type Refining struct {
	// Compute adds fields, in order. One that has the name of a field of the schema replaces that field's value.
	Compute Formulas `json:"compute,omitempty"`
	// Filter keeps only the records for which all of these conditions hold.
	Filter []string `json:"filter,omitempty"`
	// Checks fail the job if one of them is false for a record that is kept.
	Checks []string `json:"check,omitempty"`

	rules *rules
}

// A Formula is a computed field.
type Formula struct{ Name, Expression string }

// Formulas are written as one object, whose keys keep their order.
type Formulas []Formula

// UnmarshalJSON reads {name: expression, …}.
func (f *Formulas) UnmarshalJSON(data []byte) error {
	all := gjson.ParseBytes(data)
	if *f = nil; all.Type == gjson.Null {
		return nil
	} else if !all.IsObject() {
		return errors.New("must be a set of `name: expression` pairs")
	}
	for name, source := range all.ForEach {
		if source.Type == gjson.JSON {
			return errors.New(name.Str + " must be an expression; put it in single quotes if it starts with a bracket")
		}
		*f = append(*f, Formula{name.Str, source.String()})
	}
	return nil
}

// MarshalJSON writes what UnmarshalJSON reads.
func (f Formulas) MarshalJSON() ([]byte, error) {
	all := Row("{}")
	for _, formula := range f {
		all = all.WithText(formula.Name, formula.Expression)
	}
	return json.RawMessage(all), nil
}

// Names in expressions that are no fields.
const (
	// inputPrefix sets a row's variable apart from a field of the same name.
	inputPrefix = "input."
	// valueName stands for a record that is no object.
	valueName = "value"
)

// rules are a task's Refining, compiled. Those that are about each record of a list are kept apart from the page's.
type rules struct {
	page, each level
	// list is the field that holds the records. It is recordsField if the schema itself is the list, and "" if there is none.
	list   string
	inputs []string
	// read is the shape of the data, and result that of what is stored.
	read, result *Shape
}

type level struct {
	compute       []rule
	filter, check []rule
	// fields is an object with the names that are known here, those that are computed among them.
	fields *Shape
}

type rule struct {
	*expression.Expression
	name string // of a computed field
}

// Refines reports whether the task filters, computes or checks.
func (r *Refining) Refines() bool { return len(r.Compute)+len(r.Filter)+len(r.Checks) > 0 }

// FiltersRecords reports whether a filter leaves out records of a list, and not only whole pages.
func (t *Task) FiltersRecords() bool { return t.rules != nil && len(t.rules.each.filter) > 0 }

// ResultShape is [Task.Shape] with the computed fields. Callers must not change it.
func (t *Task) ResultShape() *Shape {
	if t.rules != nil && t.Refines() {
		return t.rules.result
	}
	return t.Shape()
}

// variables lists what the expressions take from a row.
func (r *Refining) variables() (names []string) {
	sources := slices.Concat(r.Filter, r.Checks)
	for _, f := range r.Compute {
		sources = append(sources, f.Expression)
	}
	return Variables(strings.Join(sources, "\n"))
}

func (r *Refining) checkInputs(row Row) error {
	if r.rules == nil {
		return nil
	}
	for _, name := range r.rules.inputs {
		if _, err := row.need(name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Refining) compileRules(t *Task) error {
	if !r.Refines() {
		return nil // a task that is derived from another keeps that one's rules
	}
	if t.Shape() == nil {
		return at().errorf("`compute`, `filter` and `check` need a `schema`")
	}
	c := newRules(t.Shape())
	c.inputs = r.variables()
	for _, f := range r.Compute {
		if err := c.addFormula(f); err != nil {
			return at("compute", f.Name).errorf("%w", err)
		}
	}
	for i, source := range r.Filter {
		e, l, err := c.compile(source)
		if err != nil {
			return at("filter", i).errorf("%w", err)
		}
		l.filter = append(l.filter, rule{Expression: e})
	}
	for i, source := range r.Checks {
		e, l, err := c.compile(source)
		if err != nil {
			return at("check", i).errorf("%w", err)
		}
		l.check = append(l.check, rule{Expression: e})
	}
	r.rules = c
	return nil
}

func newRules(shape *Shape) *rules {
	c := &rules{read: shape, result: shape.clone()}
	c.page.fields, c.each.fields = c.result, &Shape{Kind: Object}
	var list *Shape
	switch {
	case shape.Kind == List:
		list, c.list = c.result, recordsField
		c.page.fields = holding(recordsField, list)
	case shape.Kind != Object:
		c.page.fields = holding(valueName, shape)
	default:
		lists := slices.DeleteFunc(slices.Clone(c.result.Fields), func(f *Shape) bool { return !f.listsObjects() })
		if len(lists) == 1 {
			list, c.list = lists[0], lists[0].Name
		}
	}
	if list.listsObjects() {
		c.each.fields = list.Item
	} else if list != nil {
		c.each.fields = holding(valueName, list.Item)
	}
	return c
}

func holding(name string, shape *Shape) *Shape {
	field := *shape
	field.Name = name
	return &Shape{Kind: Object, Fields: []*Shape{&field}}
}

func (s *Shape) listsObjects() bool { return s != nil && s.Kind == List && s.Item.Kind == Object }

func (s *Shape) clone() *Shape {
	if s == nil {
		return nil
	}
	c := *s
	c.Item, c.Fields = s.Item.clone(), slices.Clone(s.Fields)
	for i, field := range c.Fields {
		c.Fields[i] = field.clone()
	}
	return &c
}

// allNames lists the fields at every depth.
func (s *Shape) allNames() (names []string) {
	if s.Item != nil {
		return s.Item.allNames()
	}
	for _, field := range s.Fields {
		names = append(append(names, field.Name), field.allNames()...)
	}
	return names
}

// compile returns an expression with its level: that of the records if it needs one of their fields.
func (c *rules) compile(source string) (*expression.Expression, *level, error) {
	names := slices.Concat(c.page.fields.names(), c.each.fields.names())
	var marked strings.Builder
	for rest := source; rest != ""; {
		before, name, after := cutVariable(rest)
		if marked.WriteString(before); name != "" {
			marked.WriteString("{{" + inputPrefix + name + "}}")
			names = append(names, inputPrefix+name)
		}
		rest = after
	}
	e, err := expression.Compile(marked.String(), names)
	if err != nil {
		return nil, nil, err
	}
	known := c.result.allNames()
	for _, key := range e.Members() {
		if !slices.Contains(known, key) {
			return nil, nil, errors.New("the schema has no field " + key + suggest(key, known))
		}
	}
	if !slices.ContainsFunc(e.Names(), func(name string) bool {
		return c.page.fields.Field(name) == nil && c.each.fields.Field(name) != nil
	}) {
		return e, &c.page, nil
	}
	for _, r := range c.page.compute {
		if slices.Contains(e.Names(), r.name) && c.each.fields.Field(r.name) == nil {
			return nil, nil, errors.New(r.name + " is computed for the page after its records, so they cannot use it")
		}
	}
	return e, &c.each, nil
}

func (c *rules) addFormula(f Formula) error {
	e, l, err := c.compile(f.Expression)
	if err != nil {
		return err
	}
	record, _ := c.read.Records()
	if record != c.read { // a page that is only a list has no place for a field of its own
		l = &c.each
	}
	old := l.fields.Field(f.Name)
	switch {
	case strings.TrimSpace(f.Name) == "":
		return errors.New("needs a name")
	case record.Kind != Object:
		return errors.New("needs a schema whose records are objects")
	case old != nil && !slices.Contains(e.Names(), f.Name):
		return errors.New("is also read from the page: take it out of the schema, as a computed field adds itself")
	}
	field := Shape{Name: f.Name, Nullable: true, Required: true, Kind: map[expression.Type]Kind{
		expression.Number: Number, expression.Boolean: Boolean,
	}[e.Type(l.typeOf)]}
	switch {
	case old == nil:
		l.fields.Fields = append(l.fields.Fields, &field)
	case old.Kind != List && old.Kind != Object:
		*old = field
	}
	l.compute = append(l.compute, rule{e, f.Name})
	return nil
}

func (l *level) typeOf(path []string) expression.Type {
	shape := l.fields
	for _, name := range path {
		if shape = shape.Field(name); shape == nil {
			return expression.Other
		}
	}
	types := map[Kind]expression.Type{Number: expression.Number, Integer: expression.Number, Boolean: expression.Boolean}
	return types[shape.Kind]
}
