package extractor

import (
	"fmt"

	"github.com/rote/rote/dom"
)

// Reading is what a recipe read from a page.
type Reading struct {
	// Data is nil if the page is of a kind that holds no record.
	Data any
	// Why is then that of the sample which was of the same kind.
	Why      string
	Evidence []Evidence
}

// Evidence says where a field's value came from.
type Evidence struct {
	// Field is the path to the value. A list of records has that of its first one.
	Field string `json:"field"`
	// Element is empty if the page has no value for the field.
	Element string `json:"element,omitempty"`
	// Text is what the element says, if that is not the value itself.
	Text string `json:"text,omitempty"`
	// Layout and Agreed say which locators gave the value. See Recipe.Locators.
	Layout int  `json:"layout,omitempty"`
	Agreed uint `json:"agreed,omitempty"`
}

const maxEvidenceText = 120

// Doubt is why a page was not replayed.
type Doubt struct {
	Field  string // empty if the doubt is about the whole page
	Reason string
}

func (d *Doubt) String() string {
	if d.Field == "" {
		return d.Reason
	}
	return d.Field + ": " + d.Reason
}

// Replay reads a page with a recipe, or says why it will not. raw is set for a
// page that was parsed from its HTML, and not for one from the browser. The
// caller still has to validate the data against the task's schema.
func (x *Extractor) Replay(r *Recipe, page *dom.Page, raw bool) (Reading, *Doubt) {
	if r == nil {
		return Reading{}, &Doubt{Reason: "nothing has been learned about this site yet"}
	}
	var first *Doubt
	for part := &r.r; part != nil; part = part.Imported {
		reading, doubt := x.replay(part, page, raw)
		if doubt == nil {
			return reading, nil
		}
		if first == nil || r.r.Rendered == nil && r.r.Raw == nil {
			first = doubt
		}
	}
	return Reading{}, first
}

func (x *Extractor) replay(r *recipe, page *dom.Page, raw bool) (Reading, *Doubt) {
	s := pageScope(page)
	reading, doubt := x.readFields(r, s, raw)
	// A page that has every field is no blank, and need not be portrayed.
	if doubt != nil || x.Lacks(reading.Data) || len(x.leaves) == 1 {
		if b := r.blankFor(s, raw); b != nil && b.Empty {
			data, _ := assemble(x.shape, make([]any, len(x.leaves)))
			return Reading{Data: data}, nil
		} else if b != nil {
			return Reading{Why: b.Why}, nil
		}
	}
	return reading, doubt
}

func (x *Extractor) readFields(r *recipe, s scope, raw bool) (Reading, *Doubt) {
	fs := r.fieldsFor(raw)
	if fs == nil {
		return Reading{}, &Doubt{Reason: "no page with a record has been learned from yet"}
	}
	if raw && r.Rendered != nil && r.unproved(s.root.Page()) {
		return Reading{}, &Doubt{Reason: "the page has a script that is not known to leave its values alone"}
	}
	evidence := make([]Evidence, 0, len(x.leaves))
	values, doubt := fs.read(x.leaves, s, &evidence)
	if doubt != nil {
		return Reading{}, doubt
	}
	data, _ := assemble(x.shape, values)
	return Reading{Data: data, Evidence: evidence}, nil
}

func (r *recipe) fieldsFor(raw bool) *fields {
	if raw {
		return r.Raw
	}
	return r.Rendered
}

// Differences describes each field in which two records differ by more than
// the case, spacing and punctuation of words.
func (x *Extractor) Differences(a, b any) []string {
	var differences []string
	for _, l := range x.leaves {
		if first, second := l.of(a), l.of(b); !alike(first, second) {
			differences = append(differences, describeDifference(l.name, first, second))
		}
	}
	return differences
}

func describeDifference(name string, a, b any) string {
	first, _ := a.([]any)
	second, _ := b.([]any)
	if len(first) != len(second) {
		return fmt.Sprintf("%s: %d items, not %d", name, len(second), len(first))
	}
	for i := range first {
		if !alike(first[i], second[i]) {
			return describeDifference(fmt.Sprintf("%s[%d]", name, i), first[i], second[i])
		}
	}
	return fmt.Sprintf("%s: %s, not %s", name, quote(b), quote(a))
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
