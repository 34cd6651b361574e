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
	// Kinds and Around are kept for the leaves of a page only.
	Kinds  map[string]kinds `json:"kinds,omitempty"`
	Around *surroundings    `json:"around,omitempty"`
}

// read returns a value for each leaf, and the first doubt. It adds each leaf's verdict
// to verdicts unless that is nil.
func (fs *fields) read(leaves []*leaf, s scope, verdicts *[]verdict) ([]any, *Doubt) {
	values, layouts, absent := make([]any, len(leaves)), make([]int, len(leaves)), 0
	var doubt *Doubt
	object := func(i int, reason string) {
		if doubt == nil {
			doubt = &Doubt{Field: leaves[i].name, Reason: reason}
		}
		if verdicts != nil && (*verdicts)[i].doubt == "" {
			(*verdicts)[i].doubt, (*verdicts)[i].strange = reason, true
		}
	}
	for i, l := range leaves {
		f := fs.ByName[l.name]
		got := f.read(l, s)
		if layouts[i] = got.layout; got.state == found {
			values[i] = f.withBreaks(got, f.Breaks)
		}
		if values[i] == nil {
			absent++
		}
		if verdicts != nil {
			*verdicts = append(*verdicts, got)
		}
		if got.doubt != "" {
			object(i, got.doubt)
		}
	}
	for i, l := range leaves {
		if layouts[i] >= 0 || doubt != nil {
			continue
		}
		if slices.ContainsFunc(layoutNames(leaves, layouts), func(used string) bool { return !slices.Contains(fs.ByName[l.name].Absent.Layouts, used) }) {
			object(i, "its locators find nothing, and it has not been looked for in this layout")
		}
	}
	for _, pair := range joined(leaves, values) {
		if !slices.Contains(fs.Joined, pair.key()) {
			object(slices.Index(leaves, pair[0]), "its text has taken in that of "+pair[1].name)
		}
	}
	if doubt == nil && (absent > fs.MostAbsent || absent == len(leaves)) {
		doubt = &Doubt{Reason: fmt.Sprintf("%d of its %d fields are absent", absent, len(leaves))}
	}
	return values, doubt
}

// findsAll reports whether every field has a value or is taken to be absent, surely or not.
func findsAll(verdicts []verdict) bool {
	return !slices.ContainsFunc(verdicts, func(got verdict) bool { return got.state != found })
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
