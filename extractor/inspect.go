package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// A Guess is what a recipe reads for one field of a page, sure or not.
type Guess struct {
	Field string
	// Value counts only if Found is set. It is then nil for a field that the page is taken to lack.
	Value any
	Found bool
	// Doubt says why the value could not be stored, if the fault lies with this field.
	Doubt string
	// Nodes are where a reader sees the value, or each record of a list.
	Nodes []dom.Node
}

// Inspect returns a guess for each field, for a person to look at.
func (x *Extractor) Inspect(r *Recipe, page *dom.Page, raw bool) []Guess {
	s := x.scopeOf(page)
	fs, results := x.nearest(r, s, raw)
	guesses := make([]Guess, len(x.leaves))
	for i, l := range x.leaves {
		got, g := results[i], &guesses[i]
		g.Field, g.Doubt = l.name, inWords(got.doubt)
		if g.Found = fs != nil && got.state == found && (got.doubt == "" || !isVoid(got.value)); !g.Found {
			continue
		}
		if g.Value = got.value; fs.Paths == nil {
			g.Value = fs.ByName[l.name].withBreaks(got, fs.ByName[l.name].Breaks)
		}
		g.Nodes = except(got.nodes, func(n dom.Node) bool { return !visible(n, s) })
		if len(g.Nodes) == 0 && !isVoid(g.Value) && !l.isList() && !page.IsData() {
			occurrences := except(occurrencesOf(l, l.value, g.Value, s), func(o occurrence) bool { return !visible(o.node, s) })
			if len(occurrences) > 0 {
				g.Nodes = []dom.Node{occurrences[0].node}
			}
		}
	}
	return guesses
}

// GroundCorrection is Ground for a person's values, which need not be all. It lists as unknown the fields that given
// has no key for, such as "name" or "offers[].price", and fills them with what the recipe guesses, so that the sample
// still looks like a record.
func (x *Extractor) GroundCorrection(r *Recipe, page *dom.Page, raw bool, shown string, given any) (Answer, []string) {
	var unknown []string
	guesses, filled := x.Inspect(r, page, raw), given
	for i, l := range x.leaves {
		list, _ := l.of(given).([]any)
		guessed, _ := guesses[i].Value.([]any)
		for _, column := range l.record {
			if len(list) == 0 || slices.ContainsFunc(list, column.isIn) {
				continue
			}
			unknown, list = append(unknown, l.name+"[]."+column.name), slices.Clone(list)
			for at := 0; len(guessed) == len(list) && at < len(list); at++ {
				list[at] = withValue(list[at], column.path, column.of(guessed[at]))
			}
			filled = withValue(filled, l.path, list)
		}
	}
	a := x.Ground(page, shown, filled, nil)
	for i, l := range x.leaves {
		if !l.isIn(given) {
			unknown, a.Data = append(unknown, l.name), withValue(a.Data, l.path, guesses[i].Value)
		}
	}
	return a, unknown
}

// isIn reports whether data says anything about the leaf, if only that it has no value.
func (l *leaf) isIn(data any) bool {
	for _, name := range l.path {
		record, isRecord := data.(map[string]any)
		if !isRecord {
			return true
		}
		if data, isRecord = record[name]; !isRecord {
			return false
		}
	}
	return true
}

// unknownColumns returns those of a sample's unknown fields that are in the leaf's records, by their names there.
func (l *leaf) unknownColumns(unknown []string) (columns []string) {
	for _, name := range unknown {
		if column, ok := strings.CutPrefix(name, l.name+"[]."); ok {
			columns = append(columns, column)
		}
	}
	return columns
}

// Repeats reports whether the recipe's guess at a sample's page goes against it in a field that people have corrected.
func (x *Extractor) Repeats(r *Recipe, s Sample, mistakes []Mistake) bool {
	raw := s.Rendered == nil
	_, results := x.nearest(r, x.scopeOf(s.page(raw)), raw)
	for i, l := range x.leaves {
		corrected := func(m Mistake) bool { return m.Field == l.name || strings.HasPrefix(m.Field, l.name+"[]") }
		if slices.ContainsFunc(mistakes, corrected) && !similar(results[i].value, l.of(s.Data)) {
			return true
		}
	}
	return false
}

// Uphold takes the model's data for a page that a person has corrected. In the fields that given has a key for, it puts
// what the recipe has learned to read there, whatever the model says.
func (x *Extractor) Uphold(r *Recipe, page *dom.Page, raw bool, data, given any) any {
	for i, g := range x.Inspect(r, page, raw) {
		l := x.leaves[i]
		if !g.Found || !l.isIn(given) {
			continue
		}
		list, _ := l.of(given).([]any)
		value := g.Value
		for _, column := range l.record {
			if len(list) > 0 && !slices.ContainsFunc(list, column.isIn) {
				value = withField(value, l.of(data), "[]."+column.name)
			}
		}
		data = withValue(data, l.path, value)
	}
	return data
}
