package dom

import (
	"encoding/json"
	"errors"
	"strings"
)

// storedPage is the format in which pages are kept. It must stay readable.
type storedPage struct {
	URL     string       `json:"url"`
	Base    string       `json:"base,omitempty"`
	Charset string       `json:"charset,omitempty"`
	Styles  []uint32     `json:"styles,omitempty"`
	Format  Format       `json:"format,omitempty"`
	Kind    Kind         `json:"kind,omitempty"` // of the root
	Nodes   []storedNode `json:"nodes"`
}

// storedNode is text, or an element that the next Size nodes are inside.
type storedNode struct {
	Text   string   `json:"t,omitempty"`
	Tag    string   `json:"e,omitempty"`
	Attrs  []string `json:"a,omitempty"` // name, value, name, value
	Size   int      `json:"n,omitempty"`
	Base   string   `json:"b,omitempty"`
	Indent string   `json:"i,omitempty"`
	Kind   Kind     `json:"k,omitempty"`
	Flags  string   `json:"f,omitempty"` // h: hidden, s: struck, b: block, w: after white space, n: after a line break
}

var storedFlags = []struct {
	letter string
	flag   flags
}{{"h", isHidden}, {"s", isStruck}, {"b", isBlock}, {"w", afterSpace}, {"n", afterBreak}}

// MarshalJSON writes all of the page but its handles.
func (p *Page) MarshalJSON() ([]byte, error) {
	stored := storedPage{URL: p.url, Base: p.bases[0], Styles: p.styles, Nodes: make([]storedNode, 0, len(p.nodes))}
	stored.Format, stored.Kind = p.format, p.Root().Kind()
	stored.Charset = p.charset
	for n := range p.Root().All() {
		if n.i == 0 {
			continue
		}
		s := storedNode{Indent: p.indents.of(n.i), Kind: n.Kind()}
		if n.IsText() {
			s.Text = p.decoded(n.raw())
		} else {
			s.Tag, s.Size, s.Base = n.Tag(), n.Size()-1, p.bases[n.i]
			for a := range n.Attrs() {
				s.Attrs = append(s.Attrs, a.Name, a.Value)
			}
		}
		for _, f := range storedFlags {
			if n.raw().flags&f.flag != 0 {
				s.Flags += f.letter
			}
		}
		stored.Nodes = append(stored.Nodes, s)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Page) UnmarshalJSON(data []byte) error {
	var stored storedPage
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	b := NewBuilder(stored.URL)
	if stored.Base != "" {
		b.Base(stored.Base)
	}
	b.setKind(stored.Kind)
	var ends []int // of the open elements
	for i, s := range stored.Nodes {
		for len(ends) > 0 && ends[len(ends)-1] < i {
			ends = ends[:len(ends)-1]
			b.Close()
		}
		if strings.Contains(s.Flags, "n") {
			b.Text("\n" + s.Indent)
		} else if strings.Contains(s.Flags, "w") {
			b.Text(" ")
		}
		if s.Tag == "" && stored.Format != "" {
			b.exactText(s.Text)
			continue
		} else if s.Tag == "" {
			b.Text(s.Text)
			continue
		}
		if len(s.Attrs)%2 != 0 {
			return errors.New("stored page: an attribute has no value")
		}
		var attrs []Attr
		for a := 0; a < len(s.Attrs); a += 2 {
			attrs = append(attrs, Attr{s.Attrs[a], s.Attrs[a+1]})
		}
		has := func(letter string) bool { return strings.Contains(s.Flags, letter) }
		b.Open(s.Tag, attrs, State{Hidden: has("h"), Struck: has("s"), Block: has("b")})
		if s.Kind != 0 {
			b.setKind(s.Kind)
		}
		if s.Base != "" {
			b.Base(s.Base)
		}
		ends = append(ends, i+s.Size)
	}
	built := b.Page()
	p.nodes, p.marks = built.nodes, built.marks
	p.url, p.src, p.merged, p.bases = built.url, built.src, built.merged, built.bases
	p.styles, p.indents, p.format = stored.Styles, built.indents, stored.Format
	p.charset = stored.Charset
	return nil
}
