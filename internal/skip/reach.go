package skip

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// A reach holds the ways by which a script could get at a page's record.
type reach struct {
	// names are terms that find the record's elements, or that call the page's code.
	names []string
	// objects are the page's own, which a script could change if it knew one of the fields.
	objects, fields []string
	// inside are the scripts that stand in the record, and so need no name to find it.
	inside []string
	// hears is set if the page takes messages from frames.
	hears bool
}

func reachOf(p *Page) reach {
	r := reach{names: []string{rewrites}, hears: slices.Contains(p.Events, "message")}
	around := p.Tree.Root()
	for i, element := range p.Elements {
		if i == 0 {
			around = element.Parent()
		}
		for !around.Contains(element) && around.Order() > 0 {
			around = around.Parent()
		}
		for n := element; n.Order() > 0 && !isOutermost(n); n = n.Parent() {
			r.addElement(n)
		}
	}
	for n := range around.All() {
		if n.Tag() == "script" && !isOutermost(n.Parent()) {
			r.inside = append(r.inside, n.Resolve(n.Attr("src")))
		} else if !n.IsText() && n.Order() > 0 && !isOutermost(n) && n.Tag() != "script" {
			r.addNames(n)
		}
	}
	const shortest = 3 // all minified code has the shorter names
	for _, name := range p.Functions {
		if len(name) >= shortest {
			r.names = append(r.names, asWord+name)
		}
	}
	for _, name := range p.Events {
		if name != "message" {
			r.names = append(r.names, asString+name)
		}
	}
	r.objects, r.fields = signed(asWord, p.Objects), signed(asWord, p.Fields)
	return r
}

func isOutermost(n dom.Node) bool { return slices.Contains([]string{"html", "head", "body"}, n.Tag()) }

func signed(sign string, names []string) (terms []string) {
	for _, name := range names {
		terms = append(terms, sign+name)
	}
	return terms
}

// addElement takes in one that holds a value. Its classes count wherever they stand as a string.
func (r *reach) addElement(n dom.Node) {
	if r.addNames(n); n.Tag() != "script" { // every script that loads another searches for that tag
		r.names = append(r.names, asTag+n.Tag())
	}
	r.addClasses(n)
}

func (r *reach) addClasses(n dom.Node) {
	for class := range strings.FieldsSeq(n.Attr("class")) {
		if r.names = append(r.names, asString+class); strings.Contains(class, "-") { // no variable has such a name
			r.names = append(r.names, asWord+class)
		}
	}
}

func (r *reach) addNames(n dom.Node) {
	for a := range n.Attrs() {
		switch {
		case a.Name == "class":
			r.names = append(r.names, signed(".", strings.Fields(a.Value))...)
		case a.Name == "id" && a.Value != "":
			r.names = append(r.names, "#"+a.Value, asString+a.Value)
		case a.Name == "itemprop" || strings.HasPrefix(a.Name, "data-"):
			r.names = append(r.names, "["+a.Name, asString+a.Name)
		}
	}
	if strings.Contains(n.Tag(), "-") {
		r.names = append(r.names, asString+n.Tag())
	}
}

// by says how a party could get at the record, or returns "".
func (r reach) by(p *party) string {
	if name := p.code.first(r.names); name == rewrites {
		return "goes through the page's text"
	} else if name != "" {
		return "names " + name
	}
	if p.code.uses(roams) {
		return "can find elements that it does not name"
	}
	if object, field := p.code.first(r.objects), p.code.first(r.fields); object != "" && field != "" {
		return "names " + object + " and " + field
	}
	if slices.ContainsFunc(p.scripts, func(script string) bool { return slices.Contains(r.inside, script) }) {
		return "stands in the record"
	}
	if p.code.uses(linksStyles) && !p.styled {
		return "may load a style sheet that has not been seen"
	}
	if r.hears && p.opens {
		return "opens a frame that the page may hear from"
	}
	return ""
}

// addressMarks are the terms by which a script could single out the page at an address.
func addressMarks(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	return marksIn(u.Path+" "+u.RawQuery+" "+u.Fragment, 1)
}

// marksIn returns the words of a text, and the parts of those that hold a digit, as an id in a slug does.
func marksIn(text string, shortest int) (terms []string) {
	for _, whole := range word.FindAllString(text, -1) {
		if len(whole) >= shortest {
			terms = append(terms, asWord+whole)
		}
		for part := range strings.SplitSeq(whole, "-") {
			if part != whole && len(part) >= max(shortest, 3) && hasDigit(part) {
				terms = append(terms, asWord+part)
			}
		}
	}
	return terms
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// marksOf returns all terms by which a script could single out a page: those of its address and markup, and the numbers
// and codes in its text.
func marksOf(tree *dom.Page) []string {
	const shortestCode = 4
	var markup reach
	marks := addressMarks(tree.URL())
	for n := range tree.Root().All() {
		if n.IsText() {
			codes := slices.DeleteFunc(marksIn(n.Text(), shortestCode), func(term string) bool { return !hasDigit(term) })
			marks = append(marks, codes...)
		} else if n.Order() > 0 {
			markup.addNames(n)
			markup.addClasses(n)
			for a := range n.Attrs() {
				isData := a.Name == "value" || a.Name == "content" || strings.HasPrefix(a.Name, "data-")
				if isData && !strings.Contains(a.Value, " ") {
					marks = append(marks, marksIn(a.Value, 1)...)
				}
			}
		}
	}
	return append(marks, markup.names...)
}
