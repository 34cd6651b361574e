package extractor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	pinselector "github.com/rote/rote/internal/selector"
	"github.com/rote/rote/task"
)

// Pins reads the fields that a task has pinned. Nothing has to be learned to find them. Their recipe only remembers
// what stood around them on a site's first pages, and whether the HTML gives what the browser does. It is safe for
// concurrent use.
type Pins struct {
	root *pinned
	// values are the pins of single values and of lists of them.
	values []*pinned
	// whole is set if every field is pinned.
	whole bool
}

// pinned is one pin, compiled.
type pinned struct {
	*task.Pin
	query *pinselector.Query
	// name is the path to the field, as in Evidence.
	name string
	// shape is the field's, and value that of each item if it is a list, or else the same.
	shape, value *task.Shape
	fields       []*pinned
	meanings     map[string]any
	// byPosition is set if it counts its way to the element, and so would not notice rows that change places.
	byPosition bool
	// former is set if it is meant to read a price that no longer holds.
	former bool
}

type (
	pinMatch    = pinselector.Match
	pinDocument = pinselector.Document
)

// NewPins returns the Pins of a task that has some, and has been checked.
func NewPins(t *task.Task) (*Pins, error) {
	p := &Pins{whole: true}
	var err error
	p.root, err = p.compile(t.RootPin(), t.Shape(), "")
	return p, err
}

func (p *Pins) compile(pin *task.Pin, shape *task.Shape, name string) (*pinned, error) {
	query, err := pinselector.Compile(pinselector.Source{
		CSS: pin.CSS, XPath: pin.XPath, Attr: pin.Attr, JSON: pin.JSON, Regex: pin.Regex,
	})
	if err != nil {
		return nil, fmt.Errorf("the pin of %s: %w", name, err)
	}
	f := &pinned{Pin: pin, query: query, name: name, shape: shape, value: cmp.Or(shape.Item, shape)}
	f.byPosition = pin.Pick != "" || countsElements(pin.CSS, pin.XPath)
	f.former = hasAnyWord(shape.Name+" "+pin.CSS+" "+pin.XPath+" "+pin.JSON, formerWords, alsoFormerWords)
	for text, value := range pin.Values {
		decoder := json.NewDecoder(strings.NewReader(string(value)))
		decoder.UseNumber()
		var meaning any
		if err := decoder.Decode(&meaning); err != nil {
			return nil, fmt.Errorf("the pin of %s: %w", name, err)
		}
		put(&f.meanings, strings.ToLower(dom.Squeeze(text)), meaning)
	}
	p.whole = p.whole && len(pin.Fields) == len(f.value.Fields)
	if f.value.Kind != task.Object {
		p.values = append(p.values, f)
	} else if f.isList() {
		name += "[]"
	}
	for _, field := range f.value.Fields {
		if inner := pin.Fields[field.Name]; inner != nil {
			compiled, err := p.compile(inner, field, strings.TrimPrefix(name+"."+field.Name, "."))
			if err != nil {
				return nil, err
			}
			f.fields = append(f.fields, compiled)
		}
	}
	return f, nil
}

func (f *pinned) isList() bool { return f.shape.Kind == task.List }

func (f *pinned) allows(what string) bool {
	return slices.ContainsFunc(f.Allow, func(allowed string) bool { return sameWords(allowed, what) })
}
