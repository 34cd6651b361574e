package extractor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	for part, title := &r.r, ""; part != nil; part, title = part.Imported, "imported, " {
		for _, f := range part.Families {
			all = f.Rendered.describe(all, title+"in the browser", "")
		}
		for _, f := range part.Families {
			all = f.Raw.describe(all, title+"over plain HTTP", "")
		}
	}
	return all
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
	blanks := 0
	for f := range r.families() {
		blanks += len(f.Blanks)
	}
	if blanks > 0 {
		fmt.Fprintf(&out, "kinds of page that hold nothing: %d\n", blanks)
	}
	return out.String()
}

// describe adds the layouts of the fields, which are those of list's records unless that is empty.
func (fs *fields) describe(all []Layout, part, list string) []Layout {
	if fs == nil {
		return all
	}
	for _, name := range slices.Sorted(maps.Keys(fs.ByName)) {
		f, path := fs.ByName[name], strings.Trim(list+"."+name, ".")
		if len(f.Layouts) == 0 && f.Absent == nil {
			all = append(all, Layout{Part: part, Field: path, Note: "is not learned"})
		}
		for _, lay := range f.Layouts {
			all = append(all, Layout{Part: part, Field: path, Hits: lay.Hits, Trusted: lay.Trusted, Locators: lay.locators(everyLocator)})
			if lay.Records != nil {
				all = lay.Records.describe(all, part, path+"[]")
			}
		}
		if f.Absent != nil {
			value := "null"
			if f.Absent.Value != nil {
				value = quote(f.Absent.Value)
			}
			all = append(all, Layout{Part: part, Field: path, Trusted: true, Note: "is " + value + " where it is not found and nothing is new"})
		}
	}
	return all
}

const everyLocator = ^uint(0)

// locators describes the finders whose bits are set, each with its readers.
func (lay *layout) locators(bits uint) []string {
	var lines []string
	if r := lay.Records; r != nil {
		for i, f := range r.Finders {
			if bits>>i&1 != 0 {
				lines = append(lines, fmt.Sprintf("a record %d up from each %s", r.Up, &f))
			}
		}
	}
	for at, p := range lay.Places {
		var readers []string
		for _, r := range p.Readers {
			if how := r.String(); how != "" {
				readers = append(readers, how)
			}
		}
		how := ""
		if p.Source.Attr != "" {
			how = " @" + p.Source.Attr
		}
		if len(readers) > 0 {
			how += " → " + readers[0]
		}
		if len(readers) > 1 {
			how += fmt.Sprintf(" (and %d more ways)", len(readers)-1)
		}
		for i, f := range p.Finders {
			if bits == everyLocator || i < bitsPerPlace && bits>>(at*bitsPerPlace+i)&1 != 0 {
				lines = append(lines, f.String()+how)
			}
		}
	}
	return lines
}

// Locators describes those that agreed on each value. The evidence must have come
// from this very recipe, with the same raw.
func (r *Recipe) Locators(evidence []Evidence, raw bool) [][]string {
	locators := make([][]string, len(evidence))
	describes := func(r *recipe) bool {
		if len(evidence) == 0 || evidence[0].Family >= len(r.Families) {
			return false
		}
		within := map[string]*fields{"": r.Families[evidence[0].Family].fieldsFor(raw)}
		for i, e := range evidence {
			list, name := "", e.Field
			if at := strings.LastIndex(e.Field, "[]"); at >= 0 {
				list, name = e.Field[:at+len("[]")], strings.TrimPrefix(e.Field[at+len("[]"):], ".")
			}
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
	if r != nil {
		for part := &r.r; part != nil && !describes(part); {
			part = part.Imported
		}
	}
	return locators
}
