package extractor

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
)

// fields is what was learned about the leaves of a page or of a record.
type fields struct {
	ByName map[string]*field `json:"fields"`
	// MostAbsent is the most leaves that one sample had no value for.
	MostAbsent int `json:"most_absent,omitempty"`
	// Joined lists, as "a b", the leaves a whose text has begun or ended with that of b.
	Joined []string `json:"joined,omitempty"`
	// Varying lists the leaves that differ from page to page, and Filled those that most pages have.
	Varying []string `json:"lively,omitempty"`
	Filled  []string `json:"filled,omitempty"`
	// Profiles and Context are kept for the leaves of a page only.
	Profiles map[string]valueProfile `json:"kinds,omitempty"`
	Context  *contextGuard           `json:"around,omitempty"`
	// Paths stands in place of ByName and Context for JSON and XML.
	Paths *pathRecipe `json:"paths,omitempty"`
}

// read returns a result and a value for each leaf, and the first doubt. The results go into the empty buffer.
func (fs *fields) read(leaves []*leaf, s scope, buffer []result) (results []result, values []any, doubt *Doubt) {
	if fs.Paths != nil {
		return fs.Paths.read(leaves, s)
	}
	results, values = buffer, make([]any, len(leaves))
	absent := 0
	object := func(i int, reason string) {
		if doubt == nil {
			doubt = &Doubt{Field: leaves[i].name, Reason: reason}
		}
		if results[i].doubt == "" {
			results[i].doubt, results[i].novel = reason, true
		}
	}
	for i, l := range leaves {
		f := fs.ByName[l.name]
		got := f.read(l, s)
		if results = append(results, got); got.state == found {
			values[i] = f.withBreaks(got, f.Breaks)
		}
		if values[i] == nil {
			absent++
		}
		if got.doubt != "" {
			object(i, got.doubt)
		}
	}
	for i, l := range leaves {
		if results[i].layout >= 0 || doubt != nil {
			continue
		}
		isNew := func(used string) bool { return !slices.Contains(fs.ByName[l.name].Absent.Layouts, used) }
		if slices.ContainsFunc(layoutNames(leaves, results), isNew) {
			object(i, ":new_layout")
		}
	}
	for _, pair := range joined(values) {
		if !slices.Contains(fs.Joined, leaves[pair[0]].name+" "+leaves[pair[1]].name) {
			object(pair[0], message(":merged_text", leaves[pair[1]].name))
		}
	}
	if doubt == nil && (absent > fs.MostAbsent || absent == len(leaves)) {
		doubt = &Doubt{Reason: message(":many_absent", strconv.Itoa(absent), strconv.Itoa(len(leaves)))}
	}
	return results, values, doubt
}

// findsAll reports whether every field has a value or is taken to be absent, surely or not.
func findsAll(results []result) bool {
	return !slices.ContainsFunc(results, func(got result) bool { return got.state != found })
}

// joined returns, as pairs of indexes, the values whose text has another's at one end, set off by a mark, as when a
// name becomes "name | brand".
func joined(values []any) (pairs [][2]int) {
	for i, whole := range values {
		whole, _ := whole.(string)
		for j, part := range values {
			part, _ := part.(string)
			if len(part) < 3 || len(whole) < len(part)+3 {
				continue
			}
			after, starts := strings.CutPrefix(whole, part)
			before, ends := strings.CutSuffix(strings.TrimRight(whole, ")]"), part)
			if starts && strings.TrimLeft(after, " ") != strings.TrimLeft(after, " "+separators) ||
				ends && strings.TrimRight(before, " ") != strings.TrimRight(before, " "+separators) {
				pairs = append(pairs, [2]int{i, j})
			}
		}
	}
	return pairs
}

const separators = "-–—|·:,(["

func layoutNames(leaves []*leaf, results []result) (names []string) {
	for i, l := range leaves {
		if results[i].layout >= 0 {
			names = append(names, l.name+" "+strconv.Itoa(results[i].layout))
		}
	}
	return names
}

// locationsOf returns the locations of all of a leaf's layouts. fs may be nil.
func (fs *fields) locationsOf(l *leaf) (locations []*location) {
	if fs != nil && fs.ByName[l.name] != nil {
		for _, lay := range fs.ByName[l.name].Layouts {
			locations = append(locations, lay.Locations...)
		}
	}
	return locations
}

// field is what was learned about one leaf.
type field struct {
	// Layouts are the ways in which pages hold the field. An exception, such as a sale price, stands before the layout
	// that it overrides.
	Layouts []*layout `json:"layouts,omitempty"`
	// Absent says what the field is when no layout finds it.
	Absent *absence `json:"absent,omitempty"`
	// Breaks is how a text of several lines is given, as breakLines.
	Breaks string `json:"breaks,omitempty"`
}

// result is what replay reads for one field. With no doubt, value may be stored. With one, it is only a guess.
type result struct {
	match
	doubt string
	// novel is set if the doubt is about something new on the page.
	novel bool
	// conflict is set if two layouts read the page in two ways.
	conflict bool
	// layout is the one that gave the value, or -1 if the field is absent.
	layout int
	// inner is the evidence of a list's first record.
	inner []Evidence
}

// bitsPerLocation is how many of a location's selectors evidence can name.
const bitsPerLocation = 4

func (f *field) read(l *leaf, s scope) result {
	if f == nil {
		return result{doubt: ":not_learned"}
	}
	var first, sure result
	for i, lay := range f.Layouts {
		got := lay.read(l, s)
		got.layout = i
		switch isSure := got.state == found && got.doubt == ""; {
		case sure.state == found:
			// One page is proof enough that a site has a second way to write dates.
			rival := isSure && (!lay.Overridden || sure.value == nil) ||
				got.state == found && !got.novel && readsOtherwise(f.Layouts[sure.layout], lay, sure, got)
			if rival && !equal(got.value, sure.value) {
				sure.doubt, sure.conflict = message(":layouts_disagree", quote(sure.value), quote(got.value)), true
			}
		case isSure && (first.state == missing || equal(got.value, first.value) || first.state != found && !l.isChoice()):
			sure = got
		case got.state > first.state:
			first = got
		case isSure && first.state == found && readsOtherwise(f.Layouts[first.layout], lay, first, got):
			first.conflict = true
		}
	}
	switch {
	case sure.state == found && sure.value == nil && sure.doubt == "" && f.Absent != nil &&
		!f.Layouts[sure.layout].Locations[0].foundByLabel(sure.match, s):
		return f.Absent.read(l, s) // an "n/a" in one location does not rule out a value in another
	case sure.state == found:
		return sure
	case first.state != missing:
		return first
	case f.Absent == nil && len(f.Layouts) == 0:
		return result{doubt: ":no_location"}
	case f.Absent == nil:
		return result{doubt: ":not_found", novel: true}
	}
	return f.Absent.read(l, s)
}

// readsOtherwise reports whether two layouts parse one text in two styles, as with the day or the month first. Nothing
// on the page then says which one holds.
func readsOtherwise(a, b *layout, first, second result) bool {
	if a.Records != nil || b.Records != nil || first.text != second.text {
		return false
	}
	one, other := a.Locations[0].Parsers[0], b.Locations[0].Parsers[0]
	return one.Style != other.Style || (one.Scale == scaleCents) != (other.Scale == scaleCents)
}

// The ways to give a text that a page shows on several lines. Locators work on one line, and the breaks are put back at
// the end, in the way that most samples had them.
const (
	breakParagraphs = ""        // as the page has them, with an empty line between paragraphs
	breakLines      = "lines"   // with no empty line
	breakAsWritten  = "written" // the source's own too, which a style sheet shows
	breakNever      = "none"
)

// withBreaks returns what was found, with the breaks of the nodes that it came from.
func (f *field) withBreaks(got result, style string) any {
	if got.layout < 0 || style == breakNever || f.Layouts[got.layout].Records != nil ||
		f.Layouts[got.layout].Locations[0].Source != (textSource{}) {
		return got.value
	}
	switch value := got.value.(type) {
	case string:
		return restoreBreaks(value, got.nodes[0], style)
	case []any:
		if len(value) == len(got.nodes) {
			value = slices.Clone(value)
			for i, item := range value {
				if text, ok := item.(string); ok {
					value[i] = restoreBreaks(text, got.nodes[i], style)
				}
			}
			return value
		}
	}
	return got.value
}

func restoreBreaks(value string, n dom.Node, style string) string {
	if !strings.Contains(value, " ") {
		return value
	}
	page := n.Page().Root().First()
	inData := page.OK() && strings.HasPrefix(page.Tag(), "json")
	lines := n.Lines(style == breakAsWritten || inData)
	if !strings.Contains(lines, "\n") {
		return value
	}
	// A part of the text has as many bytes before it in both forms, white space aside.
	flat := dom.Squeeze(lines)
	at := strings.Index(flat, value)
	if at < 0 {
		return value
	}
	lines = strings.TrimSpace(lines[pastLetters(lines, flat[:at]):pastLetters(lines, flat[:at+len(value)])])
	if style == breakLines {
		return strings.ReplaceAll(lines, "\n\n", "\n")
	}
	return lines
}

// pastLetters returns where lines has had as many bytes besides white space as start has.
func pastLetters(lines, start string) (at int) {
	for left := len(start) - strings.Count(start, " "); left > 0; at++ {
		if c := lines[at]; c != ' ' && c != '\n' && c != '\t' {
			left--
		}
	}
	return at
}

// fitBreaks returns the style that gives the most observations to the letter.
func fitBreaks(l *leaf, f *field, all []observation) string {
	if l.isRecords() || isConverted(l.value) {
		return breakParagraphs
	}
	breakStyles := []string{breakParagraphs, breakLines, breakNever, breakAsWritten}
	votes := make([]int, len(breakStyles))
	for _, o := range all {
		got := f.read(l, o.scope)
		if o.retired || got.state != found || !equal(got.value, o.want) {
			continue
		}
		for i, style := range breakStyles {
			if value := f.withBreaks(got, style); slices.Equal(asList(value), asList(o.want)) {
				if votes[i]++; o.example {
					votes[i] += len(all)
				}
			}
		}
	}
	return breakStyles[slices.Index(votes, slices.Max(votes))]
}

// oneLine returns a value as locators read it.
func oneLine(value any) any {
	switch value := value.(type) {
	case string:
		return dom.Squeeze(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = oneLine(item)
		}
		return items
	}
	return value
}
