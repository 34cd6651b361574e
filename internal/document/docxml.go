package document

import (
	"context"
	"encoding/xml"
	"errors"
	"io"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/ooxml"
)

// Limits of the XML of a docx, for all its parts together.
const (
	maxElements = 2_000_000
	maxNesting  = 256
)

// An element holds what matters of one in WordprocessingML. Its methods may be called on nil, which has nothing.
type element struct {
	name string
	// value is its val attribute, its text, or the one other attribute that is used.
	value, id string
	children  []*element
}

func (e *element) child(names ...string) *element {
	for _, name := range names {
		var found *element
		for _, c := range e.all() {
			if c.name == name {
				found = c
				break
			}
		}
		e = found
	}
	return e
}

func (e *element) all() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

func (e *element) val() string {
	if e == nil {
		return ""
	}
	return e.value
}

// on reads a property that is true if it is there and does not say otherwise.
func (e *element) on() bool {
	return e != nil && e.value != "0" && e.value != "false" && e.value != "off"
}

// attributes names, for the elements that have them, the attributes that are kept as their value and their id.
var attributes = map[string][2]string{
	"style": {"", "styleId"}, "num": {"", "numId"}, "abstractNum": {"", "abstractNumId"}, "lvl": {"", "ilvl"},
	"hyperlink": {"anchor", "id"}, "footnote": {"type", "id"}, "endnote": {"type", "id"}, "fldChar": {"fldCharType", ""},
	"footnoteReference": {"", "id"}, "endnoteReference": {"", "id"},
	"fldSimple": {"instr", ""}, "lvlOverride": {"", "ilvl"}, "sym": {"char", "font"},
}

// parse reads a part, and counts its elements. The result holds the part's root element.
func (d *docx) parse(ctx context.Context, name string) (*element, error) {
	part, err := d.archive.Part(name)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	open := []*element{{}}
	for decoder := xml.NewDecoder(part); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(open[0].children) > 0 {
			return open[0].children[0], nil
		} else if err != nil {
			return nil, fault.New(fault.DocumentDamaged, "the file is damaged: %s: %w", name, err)
		}
		switch top := open[len(open)-1]; t := token.(type) {
		case xml.StartElement:
			e := &element{name: t.Name.Local, value: ooxml.Attr(t, "val")}
			if kept, ok := attributes[e.name]; ok {
				e.value, e.id = ooxml.Attr(t, kept[0]), ooxml.Attr(t, kept[1])
			}
			top.children, open = append(top.children, e), append(open, e)
			if d.elements++; d.elements > maxElements || len(open) > maxNesting {
				return nil, fault.New(fault.DocumentTooLarge,
					"the file's XML has more than %d elements, or nests deeper than %d",
					maxElements, maxNesting)
			} else if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if top.name == "t" || top.name == "instrText" {
				top.children = append(top.children, &element{value: string(t)})
				d.elements++
			}
		}
	}
}

// text returns what stands in a t or an instrText element.
func (e *element) text() string {
	var text []byte
	for _, piece := range e.children {
		text = append(text, piece.value...)
	}
	return string(text)
}
