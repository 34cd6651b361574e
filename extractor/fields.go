package extractor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// fields is what was learned about the leaves of a page or of a record.
type fields struct {
	ByName map[string]*field `json:"fields"`
	// MostAbsent is the most leaves that one sample had no value for.
	MostAbsent int `json:"most_absent,omitempty"`
	// Joined lists, as "a b", the leaves a whose text has begun or ended with that of b.
	Joined []string `json:"joined,omitempty"`
	// Lively lists the leaves that differ from page to page, and Filled those
	// that most pages have.
	Lively []string `json:"lively,omitempty"`
	Filled []string `json:"filled,omitempty"`
}

// read returns a value for each leaf, and the first doubt. It adds to evidence
// unless that is nil.
func (fs *fields) read(leaves []*leaf, s scope, evidence *[]Evidence) ([]any, *Doubt) {
	values, absent := make([]any, len(leaves)), 0
	var doubt *Doubt
	layouts := make([]int, len(leaves))
	for i, l := range leaves {
		got := fs.ByName[l.name].read(l, s)
		layouts[i] = got.layout
		if values[i] = got.value; got.state != found {
			values[i] = nil
		}
		if values[i] == nil {
			absent++
		}
		if got.doubt != "" && doubt == nil {
			doubt = &Doubt{Field: l.name, Reason: got.doubt}
		}
		if evidence != nil && doubt == nil {
			*evidence = appendEvidence(*evidence, l, got)
		}
	}
	for i, l := range leaves {
		if layouts[i] >= 0 || doubt != nil {
			continue
		}
		for _, used := range layoutNames(leaves, layouts) {
			if !slices.Contains(fs.ByName[l.name].Absent.Layouts, used) {
				doubt = &Doubt{Field: l.name, Reason: "its locators find nothing, and it has not been looked for in this layout"}
			}
		}
	}
	for _, pair := range joined(leaves, values) {
		if doubt == nil && !slices.Contains(fs.Joined, pair.key()) {
			doubt = &Doubt{Field: pair[0].name, Reason: "its text has taken in that of " + pair[1].name}
		}
	}
	if doubt == nil && (absent > fs.MostAbsent || absent == len(leaves)) {
		doubt = &Doubt{Reason: fmt.Sprintf("%d of its %d fields are absent", absent, len(leaves))}
	}
	return values, doubt
}

type leafPair [2]*leaf

func (p leafPair) key() string { return p[0].name + " " + p[1].name }

// joined returns the leaves whose text has another's at one end, set off by a
// mark, as when a name becomes "name | brand".
func joined(leaves []*leaf, values []any) (pairs []leafPair) {
	for i, whole := range values {
		whole, _ := whole.(string)
		for j, part := range values {
			part, _ := part.(string)
			if len(part) < 3 || len(whole) < len(part)+3 {
				continue
			}
			after, starts := strings.CutPrefix(whole, part)
			before, ends := strings.CutSuffix(strings.TrimRight(whole, ")]"), part)
			if starts && startsWithMark(after) || ends && strings.TrimRight(before, " ") != strings.TrimRight(before, " "+separators) {
				pairs = append(pairs, leafPair{leaves[i], leaves[j]})
			}
		}
	}
	return pairs
}

const separators = "-–—|·:,(["

func startsWithMark(text string) bool {
	return strings.TrimLeft(text, " ") != strings.TrimLeft(text, " "+separators)
}

func layoutNames(leaves []*leaf, layouts []int) (names []string) {
	for i, l := range leaves {
		if layouts[i] >= 0 {
			names = append(names, l.name+" "+strconv.Itoa(layouts[i]))
		}
	}
	return names
}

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
