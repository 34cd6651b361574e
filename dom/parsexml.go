package dom

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)

// ParseXML reads XML that was loaded from url, and has been decoded to UTF-8, into the tree that [ParseJSON] builds. An
// element is a member of its parent, under its name as written, prefix included. Its attributes are its first children,
// with [AttrPrefix]. It is a [String] if it has text of its own or no child element, and else an [Object].
//
// The entities of XML and HTML are decoded. Any that the document declares stay as they are written, so none is
// expanded or fetched.
func ParseXML(url, text string) (*Page, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	declaration := xmlDeclaration.FindString(text) // its encoding no longer holds, and the decoder refuses version 1.1
	decoder := xml.NewDecoder(strings.NewReader(text[len(declaration):]))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity // feeds are full of stray ampersands
	p := xmlParser{dataBuilder: newDataBuilder(url, XML)}
	p.setKind(Object)
	for {
		token, err := decoder.RawToken()
		switch {
		case err == nil:
			err = p.token(token)
		case !errors.Is(err, io.EOF):
			return nil, err
		case len(p.elements) > 0:
			return nil, fmt.Errorf("it breaks off inside <%.60s>", p.elements[len(p.elements)-1].name)
		case p.values == 0:
			return nil, errors.New("it has no element")
		default:
			return p.Page(), nil
		}
		if err != nil {
			line, _ := decoder.InputPos()
			return nil, fmt.Errorf("%w, on line %d", err, line)
		}
	}
}

type xmlParser struct {
	*dataBuilder
	elements []xmlElement // those that are open
}

type xmlElement struct {
	name                     string
	hasText, hasChild, isNil bool
}

func (p *xmlParser) token(token xml.Token) error {
	last := len(p.elements) - 1
	switch t := token.(type) {
	case xml.StartElement:
		if last >= 0 {
			p.elements[last].hasChild = true
		}
		return p.start(t)
	case xml.CharData:
		if last >= 0 {
			p.elements[last].hasText = p.elements[last].hasText || trimSpace(string(t)) != ""
			p.Text(string(t))
		}
	case xml.EndElement:
		if last < 0 || p.elements[last].name != qualified(t.Name) {
			return fmt.Errorf("</%.60s> closes no open element", qualified(t.Name))
		}
		if e := p.elements[last]; e.hasChild && !e.hasText {
			p.setKind(Object)
		} else if e.isNil && !e.hasText {
			p.setKind(Null)
		}
		p.elements = p.elements[:last]
		p.Close()
	}
	return nil
}

func (p *xmlParser) start(t xml.StartElement) error {
	e := xmlElement{name: qualified(t.Name)}
	if err := p.open(KeyPrefix+e.name, String); err != nil {
		return err
	}
	for _, a := range t.Attr {
		switch name := qualified(a.Name); {
		case name == "xmlns" || a.Name.Space == "xmlns":
		case a.Name.Space != "" && a.Name.Local == "nil":
			e.isNil = a.Value == "true" || a.Value == "1"
		default:
			if err := p.open(AttrPrefix+name, String); err != nil {
				return err
			}
			p.exactText(a.Value)
			p.Close()
		}
	}
	p.elements = append(p.elements, e)
	return nil
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
