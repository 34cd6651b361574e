package extractor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// Layout is one way in which a recipe reads a field, spelled out for people.
type Layout struct {
	// Part says which form of a page it reads, as in "over plain HTTP".
	Part string `json:"part"`
	// Field is the path to the value, as in Evidence.
	Field string `json:"field"`
	// Hits counts the samples on which it was right. Only a Trusted one is replayed.
	Hits     int      `json:"hits"`
	Trusted  bool     `json:"trusted"`
	Locators []string `json:"locators,omitempty"`
	// Note stands in place of Locators, for a field that is absent or has not been learned.
	Note string `json:"note,omitempty"`
}

// Layouts lists the recipe's layouts by part, and then by field.
func (r *Recipe) Layouts() (all []Layout) {
	all = append(r.pinMemory().describe(), r.shared().describe()...)
	for part, title := &r.r, ""; part != nil; part, title = part.Imported, "imported, " {
		for _, f := range part.Families {
			all = f.Rendered.describe(all, title+"in the browser", "")
		}
		for _, f := range part.Families {
			all = f.Raw.describe(all, title+"over plain HTTP", "")
		}
	}
	return r.describeRequests(all)
}

// String writes the recipe for people, as a list of selectors by field.
func (r *Recipe) String() string {
	var out strings.Builder
	var title string
	for _, lay := range r.Layouts() {
		if lay.Part != title {
			title = lay.Part
			fmt.Fprintf(&out, "%s:\n", title)
		}
		if name := cmp.Or(lay.Field, "(the value)"); lay.Note != "" {
			fmt.Fprintf(&out, "  %s %s\n", name, lay.Note)
		} else {
			fmt.Fprintf(&out, "  %s (right %d×%s)\n", name, lay.Hits, map[bool]string{false: ", not trusted yet"}[lay.Trusted])
		}
		for _, locator := range lay.Locators {
			fmt.Fprintf(&out, "      %s\n", locator)
		}
	}
	empties := 0
	for f := range r.families() {
		empties += len(f.EmptyPages)
	}
	if empties > 0 {
		fmt.Fprintf(&out, "kinds of page that hold nothing: %d\n", empties)
	}
	return out.String()
}

// describe adds the layouts of the fields, which are those of list's records unless that is empty.
func (fs *fields) describe(all []Layout, part, list string) []Layout {
	if fs == nil {
		return all
	}
	if fs.Paths != nil {
		return fs.Paths.Fields.describe(all, part, "", "")
	}
	for _, name := range slices.Sorted(maps.Keys(fs.ByName)) {
		f, path := fs.ByName[name], strings.Trim(list+"."+name, ".")
		if len(f.Layouts) == 0 && f.Absent == nil {
			all = append(all, Layout{Part: part, Field: path, Note: "is not learned"})
		}
		for _, lay := range f.Layouts {
			locators := lay.locators(everyLocator)
			all = append(all, Layout{Part: part, Field: path, Hits: lay.Hits, Trusted: lay.Trusted, Locators: locators})
			if lay.Records != nil {
				all = lay.Records.describe(all, part, path+"[]")
			}
		}
		if f.Absent != nil {
			value := "null"
			if f.Absent.Value != nil {
				value = quote(f.Absent.Value)
			}
			note := "is " + value + " where it is not found and nothing is new"
			all = append(all, Layout{Part: part, Field: path, Trusted: true, Note: note})
		}
	}
	return all
}

const everyLocator = ^uint(0)

// locators describes the selectors whose bits are set, each with its parsers.
func (lay *layout) locators(bits uint) (lines []string) {
	if r := lay.Records; r != nil {
		for i, sel := range r.Selectors {
			if bits>>i&1 != 0 {
				lines = append(lines, fmt.Sprintf("a record %d up from each %s", r.Up, &sel))
			}
		}
	}
	for at, loc := range lay.Locations {
		parsers, how := except(loc.Parsers, func(p parser) bool { return p.String() == "" }), ""
		if loc.Source.Attr != "" {
			how = " @" + loc.Source.Attr
		}
		if len(parsers) > 0 {
			how += " → " + parsers[0].String()
		}
		if len(parsers) > 1 {
			how += fmt.Sprintf(" (and %d more ways)", len(parsers)-1)
		}
		for i, sel := range loc.Selectors {
			if bits == everyLocator || i < bitsPerLocation && bits>>(at*bitsPerLocation+i)&1 != 0 {
				lines = append(lines, sel.String()+how)
			}
		}
	}
	return lines
}

// Locators describes those that agreed on each value. The evidence must have come from this very recipe, with the same
// raw.
func (r *Recipe) Locators(evidence []Evidence, raw bool) [][]string {
	locators := make([][]string, len(evidence))
	if len(evidence) > 0 && evidence[0].Shared != "" {
		for i, e := range evidence {
			locators[i] = append([]string{e.Shared}, e.Seconded...)
		}
		return locators
	}
	describes := func(r *recipe) bool {
		if len(evidence) == 0 || evidence[0].Family >= len(r.Families) {
			return false
		}
		within := map[string]*fields{"": r.Families[evidence[0].Family].fieldsFor(raw)}
		if fs := within[""]; fs != nil && fs.Paths != nil {
			return fs.Paths.Fields.locators(evidence, locators)
		}
		for i, e := range evidence {
			list, name := e.split()
			fs := within[list]
			if fs == nil || fs.ByName[name] == nil || e.Layout >= len(fs.ByName[name].Layouts) {
				return false
			}
			if e.Layout >= 0 {
				lay := fs.ByName[name].Layouts[e.Layout]
				if locators[i] = lay.locators(e.Agreed); lay.Records != nil {
					within[e.Field+"[]"] = &lay.Records.fields
				}
			}
		}
		return true
	}
	for part := &cmp.Or(r, &Recipe{}).r; part != nil && !describes(part); {
		part = part.Imported
	}
	return locators
}

// Evidence says where a field's value came from.
type Evidence struct {
	// Field is the path to the value. A list of records has that of its first one.
	Field string `json:"field"`
	// Element is empty if the page has no value for the field.
	Element string `json:"element,omitempty"`
	// Text is what the element says, if that is not the value itself.
	Text string `json:"text,omitempty"`
	// Family, Layout and Agreed say which locators gave the value. See Recipe.Locators.
	Family int  `json:"family,omitempty"`
	Layout int  `json:"layout,omitempty"`
	Agreed uint `json:"agreed,omitempty"`
	// Pin is the selector of a field that the task pins. Such fields come last.
	Pin string `json:"pin,omitempty"`
	// Shared names the locator of a shared recipe that gave the value, and Seconded those that agreed.
	Shared   string   `json:"shared,omitempty"`
	Seconded []string `json:"seconded,omitempty"`
	// Unusual is set if that locator saw signs around the value, which it knew to be harmless.
	Unusual bool `json:"unusual,omitempty"`
}

// split returns the list that the field is in, as "offers[]" or "", and its name there.
func (e *Evidence) split() (list, name string) {
	if at := strings.LastIndex(e.Field, "[]"); at >= 0 {
		return e.Field[:at+len("[]")], strings.TrimPrefix(e.Field[at+len("[]"):], ".")
	}
	return "", e.Field
}

// UnmarshalJSON reads stored evidence, and puts a Text that is a code in words.
func (e *Evidence) UnmarshalJSON(data []byte) error {
	type stored Evidence
	err := json.Unmarshal(data, (*stored)(e))
	e.Text = inWords(e.Text)
	return err
}

const maxEvidenceText = 120

func appendEvidence(evidence []Evidence, l *leaf, got result) []Evidence {
	e := Evidence{Field: l.name, Layout: got.layout, Agreed: got.agreed}
	if len(got.nodes) > 0 {
		e.Element = describe(got.nodes[0])
		if text, ok := got.value.(string); !ok || text != got.text {
			e.Text = shorten(got.text, maxEvidenceText)
		}
	}
	evidence = append(evidence, e)
	for _, inner := range got.inner {
		inner.Field = strings.TrimSuffix(l.name+"[]."+inner.Field, ".")
		evidence = append(evidence, inner)
	}
	return evidence
}

// Evidence finds where a page holds the values that the model gave for it.
func (x *Extractor) Evidence(page *dom.Page, a Answer) []Evidence {
	s := pageScope(page)
	evidence := make([]Evidence, len(x.leaves))
	for i, l := range x.leaves {
		evidence[i] = Evidence{Field: l.name}
		want, shape := firstValue(l, l.of(a.Data))
		if want == nil {
			continue
		}
		if page.IsData() {
			evidence[i] = dataEvidence(l, shape, want, page)
			continue
		}
		occurrences := occurrencesOf(l, shape, want, s)
		if len(occurrences) == 0 && a.Quotes[l.name] != "" {
			occurrences = occurrencesOf(l, textShape, a.Quotes[l.name], s)
		}
		if len(occurrences) > 0 {
			occ := occurrences[0]
			got := match{nodes: []dom.Node{occ.node}, text: occ.source.text(occ.node), value: want}
			evidence[i] = appendEvidence(nil, l, result{match: got})[0]
		}
	}
	return evidence
}
