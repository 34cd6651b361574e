package extractor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// isData reports whether the family is the one for a site's JSON and XML.
func (f *family) isData() bool { return f.Raw != nil && f.Raw.Paths != nil }

func (f *pathField) trusted() bool {
	return f.MayLack || slices.ContainsFunc(f.Rules, (*pathRule).trusted)
}

func (fields pathFields) trusted() bool {
	return !anyOf(maps.Values(fields), func(f *pathField) bool { return !f.trusted() })
}

// progress counts the rules that are trusted, and the most that one field has which are not.
func (fields pathFields) progress() (trusted, pending int) {
	for _, f := range fields {
		waiting := len(except(f.Rules, (*pathRule).trusted))
		trusted, pending = trusted+len(f.Rules)-waiting, max(pending, waiting)
	}
	return trusted, pending
}

// validate refuses what replay could not run.
func (p *pathRecipe) validate() error {
	for _, o := range p.Guard.Objects {
		isEmpty := func(m *seenMember) bool { return m == nil || slices.Contains(m.Classes, "") }
		if o == nil || anyOf(maps.Values(o.Members), isEmpty) {
			return errors.New("a guard is empty")
		}
	}
	return p.Fields.validate()
}

func (fields pathFields) validate() error {
	for name, f := range fields {
		if f == nil || slices.ContainsFunc(f.Rules, func(r *pathRule) bool { return r == nil || len(r.Readings) == 0 }) {
			return fmt.Errorf("the field %q is empty", name)
		}
		for _, rule := range f.Rules {
			for _, reading := range rule.Readings {
				if err := reading.validate(); err != nil {
					return fmt.Errorf("the field %q: %w", name, err)
				}
			}
		}
	}
	return nil
}

func (r *pathReading) validate() error {
	if r == nil {
		return errors.New("a reading is empty")
	}
	v := r.Reader
	if _, known := readerNames[v.As]; !known || v.As == readParsed && v.Parser == nil || max(v.Shift, -v.Shift) > 20 {
		return fmt.Errorf("%q is no way to read a value", v.As)
	}
	if p := v.Parser; p != nil && (p.As == asDate || p.As == asTime) &&
		(len(p.Style) != len("dmy") || styleNames[p.Style] == "") {
		return fmt.Errorf("%q is no order for a date", p.Style)
	}
	if r.Path.Up < 0 || r.When != nil && r.When.Path.Up < 0 {
		return errors.New("a path climbs less than no levels")
	}
	return r.Items.validate()
}

func (r *pathReading) String() string { return r.below("") }

// below describes the reading for people, with the path of the items that it starts from.
func (r *pathReading) below(items string) string {
	under := func(p dataPath) string {
		switch path := p.String(); {
		case items == "":
			return path
		case path == "$":
			return items
		case p.Up > 0:
			return items + "/" + path
		case strings.HasPrefix(path, "["):
			return items + path
		default:
			return items + "." + path
		}
	}
	words := phrases{under(r.Path)}
	words.add(r.Keep != nil, "(%s)", r.Keep)
	words.add(r.Reader.String() != "", "→ %s", &r.Reader)
	if r.When != nil {
		words.add(true, "if %s is %s", under(r.When.Path), r.When.Is)
	}
	return strings.Join(words, " ")
}

// itemsPath is the path of the items that the reading finds.
func (r *pathReading) itemsPath(items string) string {
	path := (&pathReading{Path: r.Path}).below(items)
	if steps := r.Path.Steps; len(steps) > 0 && steps[len(steps)-1].Tag != dom.ItemTag && steps[len(steps)-1].Tag != "" {
		path += dom.ItemTag
	}
	return path
}

// locators describes the first few readings. One that differs from an earlier one only in its reader is left out.
func (rule *pathRule) locators(items string) (lines []string) {
	var paths []string
	for _, r := range rule.Readings {
		line, path := r.below(items), (&pathReading{Path: r.Path, When: r.When, Keep: r.Keep}).String()
		if value := r.Items[""]; value != nil && len(value.Rules) > 0 && value.Rules[0].Readings[0].Items == nil {
			line = value.Rules[0].Readings[0].below(r.itemsPath(items))
		}
		if !slices.Contains(paths, path) && len(lines) < maxLocations {
			lines, paths = append(lines, line), append(paths, path)
		}
	}
	return lines
}

// describe is fields.describe. items is the path of the list's items on the page.
func (fields pathFields) describe(all []Layout, part, list, items string) []Layout {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f, path := fields[name], strings.Trim(list+"."+name, ".")
		if len(f.Rules) == 0 && f.MayLack {
			all = append(all, Layout{Part: part, Field: path, Trusted: true, Note: "is null while nothing is new"})
		} else if len(f.Rules) == 0 {
			all = append(all, Layout{Part: part, Field: path, Note: "is not learned"})
		}
		for _, rule := range f.Rules {
			locators := rule.locators(items)
			all = append(all, Layout{Part: part, Field: path, Hits: rule.Hits, Trusted: rule.trusted(), Locators: locators})
			if r := rule.Readings[0]; r.Items != nil && r.Items[""] == nil {
				all = r.Items.describe(all, part, path+"[]", r.itemsPath(items))
			}
		}
	}
	return all
}

// locators is Recipe.Locators. It reports false if the evidence is not of these fields.
func (fields pathFields) locators(evidence []Evidence, locators [][]string) bool {
	within, paths := map[string]pathFields{"": fields}, map[string]string{}
	for i, e := range evidence {
		list, name := e.split()
		f := within[list][name]
		if f == nil || e.Layout >= len(f.Rules) {
			return false
		}
		if e.Layout >= 0 {
			rule := f.Rules[e.Layout]
			locators[i] = rule.locators(paths[list])
			within[e.Field+"[]"], paths[e.Field+"[]"] = rule.Readings[0].Items, rule.Readings[0].itemsPath(paths[list])
		}
	}
	return true
}
