package extractor

import (
	"strings"

	"github.com/rote/rote/dom"
)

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
}

const maxEvidenceText = 120

func appendEvidence(evidence []Evidence, l *leaf, got verdict) []Evidence {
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
		grounds := groundsOf(l, shape, want, s)
		if len(grounds) == 0 && a.Quotes[l.name] != "" {
			grounds = groundsOf(l, textShape, a.Quotes[l.name], s)
		}
		if len(grounds) > 0 {
			g := grounds[0]
			got := finding{nodes: []dom.Node{g.node}, text: g.source.text(g.node), value: want}
			evidence[i] = appendEvidence(nil, l, verdict{finding: got})[0]
		}
	}
	return evidence
}
