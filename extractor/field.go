package extractor

import (
	"fmt"
)

// field is what was learned about one leaf.
type field struct {
	// Layouts are the ways in which pages hold the field. An exception, such as a
	// sale price, stands before the layout that it overrides.
	Layouts []*layout `json:"layouts,omitempty"`
	// Absent says what the field is when no layout finds it.
	Absent *absence `json:"absent,omitempty"`
	// Breaks is how a text of several lines is given, as breakLines.
	Breaks string `json:"breaks,omitempty"`
}

// verdict is what replay makes of a field. With no doubt, value may be stored.
// With one, a value that was found is only a guess.
type verdict struct {
	finding
	doubt string
	// strange is set if the doubt is about something new on the page.
	strange bool
	// split is set if two layouts read the page in two ways.
	split bool
	// layout is the one that gave the value, or -1 if the field is absent.
	layout int
	// inner is the evidence of a list's first record.
	inner []Evidence
}

// bitsPerPlace is how many of a place's finders evidence can name.
const bitsPerPlace = 4

func (f *field) read(l *leaf, s scope) verdict {
	if f == nil {
		return verdict{doubt: "it has not been learned"}
	}
	var first, sure verdict
	for i, lay := range f.Layouts {
		got := lay.read(l, s)
		got.layout = i
		switch isSure := got.state == found && got.doubt == ""; {
		case sure.state == found:
			// One page is proof enough that a site has a second way to write dates.
			rival := isSure && (!lay.Overridden || sure.value == nil) || got.state == found && !got.strange && readsOtherwise(f.Layouts[sure.layout], lay, sure, got)
			if rival && !same(got.value, sure.value) {
				sure.doubt, sure.split = fmt.Sprintf("two layouts disagree: %s or %s", quote(sure.value), quote(got.value)), true
			}
		case isSure && (first.state == missing || same(got.value, first.value) || first.state != found && !l.isChoice()):
			sure = got
		case got.state > first.state:
			first = got
		case isSure && first.state == found && readsOtherwise(f.Layouts[first.layout], lay, first, got):
			first.split = true
		}
	}
	switch {
	case sure.state == found && sure.value == nil && sure.doubt == "" && f.Absent != nil && !f.Layouts[sure.layout].Places[0].foundByLabel(sure.finding, s):
		return f.Absent.read(l, s) // an "n/a" in one place does not rule out a value in another
	case sure.state == found:
		return sure
	case first.state != missing:
		return first
	case f.Absent == nil && len(f.Layouts) == 0:
		return verdict{doubt: "no place has been learned for it"}
	case f.Absent == nil:
		return verdict{doubt: "its locators find nothing", strange: true}
	}
	return f.Absent.read(l, s)
}

// readsOtherwise reports whether two layouts take one text in two styles, as with
// the day or the month first. Nothing on the page then says which one holds.
func readsOtherwise(a, b *layout, first, second verdict) bool {
	if a.Records != nil || b.Records != nil || first.text != second.text {
		return false
	}
	one, other := a.Places[0].Readers[0], b.Places[0].Readers[0]
	return one.Style != other.Style || (one.Scale == scaleCents) != (other.Scale == scaleCents)
}
