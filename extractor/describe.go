package extractor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// String writes the recipe for people, as a list of selectors by field.
func (r *Recipe) String() string {
	var out strings.Builder
	for part, title := &r.r, ""; part != nil; part, title = part.Imported, "imported, " {
		for _, raw := range []bool{false, true} {
			if fs := part.fieldsFor(raw); fs != nil {
				fmt.Fprintf(&out, "%s%s:\n", title, map[bool]string{false: "in the browser", true: "over plain HTTP"}[raw])
				fs.describe(&out, "  ")
			}
		}
		if len(part.Blanks) > 0 {
			fmt.Fprintf(&out, "%skinds of page that hold nothing: %d\n", title, len(part.Blanks))
		}
	}
	return out.String()
}

func (fs *fields) describe(out *strings.Builder, indent string) {
	for _, name := range slices.Sorted(maps.Keys(fs.ByName)) {
		f := fs.ByName[name]
		if name == "" {
			name = "(the value)"
		}
		if len(f.Layouts) == 0 && f.Absent == nil {
			fmt.Fprintf(out, "%s%s: not learned\n", indent, name)
		}
		for _, lay := range f.Layouts {
			fmt.Fprintf(out, "%s%s (right %d×%s)\n", indent, name, lay.Hits, map[bool]string{false: ", not trusted yet"}[lay.Trusted])
			for _, locator := range lay.locators(^uint(0)) {
				fmt.Fprintf(out, "%s    %s\n", indent, locator)
			}
			if lay.Records != nil {
				lay.Records.describe(out, indent+"    ")
			}
		}
		if f.Absent != nil {
			value := "null"
			if f.Absent.Value != nil {
				value = quote(f.Absent.Value)
			}
			fmt.Fprintf(out, "%s%s is %s where it is not found and nothing is new\n", indent, name, value)
		}
	}
}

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
			if bits>>(at*bitsPerPlace+i)&1 != 0 {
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
	r.any(func(r *recipe) bool {
		within := map[string]*fields{"": r.fieldsFor(raw)}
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
	})
	return locators
}
