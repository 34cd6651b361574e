package extractor

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/rote/rote/dom"
)

// pathRecipe is what has been learned about a site's data pages. Their keys say what each value is, so it needs none of
// the labels, positions and looks by which a value is recognised in HTML.
type pathRecipe struct {
	Fields pathFields `json:"fields"`
	Guard  dataGuard  `json:"guard"`
}

// pathFields holds the leaves of a page or of an item, by name.
type pathFields map[string]*pathField

// pathField is what was learned about one leaf.
type pathField struct {
	// Rules are tried in order. An exception, such as a sale price, stands before the rule that it overrides.
	Rules []*pathRule `json:"rules,omitempty"`
	// MayLack is set if enough samples had no value, and the rules account for all that had one.
	MayLack bool `json:"may_lack,omitempty"`
	// KeepsEmpty is set if an empty text is given as it is, and not as null.
	KeepsEmpty bool `json:"keeps_empty,omitempty"`
}

// pathRule holds the readings that the samples cannot tell apart. A page on which they differ raises a doubt.
type pathRule struct {
	Readings []*pathReading `json:"readings"`
	Hits     int            `json:"hits"`
	// Needs is how many hits it takes to be trusted.
	Needs int `json:"needs"`
	// Overridden is set if an earlier rule is known to win where both find a value.
	Overridden bool `json:"overridden,omitempty"`
	// Guessed is set for a choice that has never varied, and has no key that is named like it.
	Guessed bool `json:"guessed,omitempty"`
	// Ends lists how its path broke off on the samples that had no value.
	Ends []string `json:"ends,omitempty"`
	// Forms lists the unusual forms that its texts have had, and Largest is its largest number.
	Forms   []string `json:"forms,omitempty"`
	Largest float64  `json:"largest,omitempty"`
	// Disputed lists texts at which the model gave another value.
	Disputed []string `json:"disputed,omitempty"`
}

func (rule *pathRule) trusted() bool { return rule.Hits >= rule.Needs }

// pathReading is one hypothesis about where a value is.
type pathReading struct {
	Path   dataPath    `json:"path"`
	Reader valueReader `json:"reader,omitzero"`
	When   *condition  `json:"when,omitempty"`
	// Items is set if the path finds the items of a list, and holds their leaves. Keep leaves some items out.
	Items pathFields `json:"items,omitempty"`
	Keep  *selection `json:"keep,omitempty"`
}

// condition holds where the node at a path is of a class.
type condition struct {
	Path dataPath `json:"path"`
	Is   string   `json:"is"`
}

func (r *dataReader) classAt(p dataPath, at place) string {
	if nodes, _ := r.find(p, at); len(nodes) > 1 {
		return "several"
	} else if len(nodes) == 1 {
		return classOf(nodes[0])
	}
	return classAbsent
}

// read is fields.read for a data page.
func (p *pathRecipe) read(leaves []*leaf, s scope) (results []result, values []any, doubt *Doubt) {
	r := &dataReader{scope: s, trail: &trail{}}
	results, values, doubt = r.record(p.Fields, leaves, place{node: s.root})
	if doubt != nil {
		return results, values, doubt
	}
	r.trail.nothing = !slices.ContainsFunc(values, func(v any) bool { return !isBlank(v) })
	isPlacedList := func(l *leaf) bool { return l.isList() && len(p.Fields[l.name].Rules) > 0 }
	if r.trail.nothing && !slices.ContainsFunc(leaves, isPlacedList) {
		return results, values, &Doubt{Reason: message(":many_absent", strconv.Itoa(len(leaves)), strconv.Itoa(len(leaves)))}
	}
	if why := p.Guard.doubt(r.trail, s, s.noModel); why != "" {
		for i := range results {
			results[i].novel = true
		}
		doubt = &Doubt{Reason: why}
	}
	return results, values, doubt
}

func isBlank(v any) bool { return v == nil || v == "" }

// record reads the leaves of a page or an item, and returns the first doubt.
func (r *dataReader) record(fields pathFields, leaves []*leaf, at place) (results []result, values []any, doubt *Doubt) {
	results, values = make([]result, len(leaves)), make([]any, len(leaves))
	r.trail.mark(at.node, onPath)
	for i, l := range leaves {
		got := r.field(fields[l.name], l, at)
		if results[i] = got; got.state == found {
			values[i] = got.value
		}
		if got.doubt != "" && doubt == nil {
			doubt = &Doubt{Field: l.name, Reason: got.doubt}
		}
	}
	return results, values, doubt
}

func (r *dataReader) field(f *pathField, l *leaf, at place) result {
	if f == nil {
		return result{doubt: ":not_learned", layout: -1}
	}
	var first result
	for i, rule := range f.Rules {
		got := r.rule(rule, l, at)
		got.layout = i
		switch {
		case got.state == missing:
		case first.state == missing:
			first = got
		case got.state != found || first.state != found:
		case sameValue(got.value, first.value):
			if !f.Rules[first.layout].trusted() && got.doubt == "" {
				first = got
			}
		case !rule.Overridden && first.doubt == "":
			first.doubt, first.conflict = message(":layouts_disagree", quote(first.value), quote(got.value)), true
		}
	}
	if first.state != missing {
		return first
	}
	return r.absent(f, l, at)
}

// absent is the result for a field that no rule finds.
func (r *dataReader) absent(f *pathField, l *leaf, at place) result {
	got := result{match: match{state: found}, layout: -1}
	r.trail.lacks(l, f)
	if !f.MayLack && !slices.ContainsFunc(f.Rules, (*pathRule).trusted) {
		got.state, got.doubt = missing, ":no_location"
	}
	for _, rule := range f.Rules {
		if rule.Readings[0].When != nil {
			continue
		}
		end := r.endOf(rule.Readings[0], at)
		// These say for themselves that there is nothing. A model may know where else to look.
		plain := end == endEmptyList || r.noModel && (end == classNull || end == classEmpty)
		if !plain && !slices.Contains(rule.Ends, end) {
			return result{doubt: message(":path_ends", rule.Readings[0].Path.String()), novel: true, layout: -1}
		}
		if end == classEmpty && f.KeepsEmpty {
			got.value = ""
		}
	}
	return got
}

// endOf says how a reading came to find nothing.
func (r *dataReader) endOf(reading *pathReading, at place) string {
	nodes, end := r.find(reading.Path, at)
	if len(nodes) == 0 {
		return end
	}
	if nodes[0].Kind() != dom.String && classOf(nodes[0]) == classEmpty {
		return "empty " + nodes[0].Kind().String()
	}
	return classOf(nodes[0])
}

// largestGrowth is how many times larger than all before it a number may be. A change of unit is more.
const largestGrowth = 50

func (r *dataReader) rule(rule *pathRule, l *leaf, at place) result {
	main := rule.Readings[0]
	got := r.reading(main, l, at)
	got.agreed = 1
	trail := r.trail
	r.trail = nil // the guard goes by the first reading alone
	defer func() { r.trail = trail }()
	for i, reading := range rule.Readings[1:] {
		switch other := r.reading(reading, l, at); {
		case other.state == got.state && sameValue(other.value, got.value):
			got.agreed |= 1 << min(i+1, bitsPerLocation-1)
		case got.doubt == "":
			got.doubt = message(":paths_disagree", main.String(), quote(got.value), reading.String(), quote(other.value))
			got.state, got.novel = max(got.state, unreadable), true
		}
	}
	if got.state != found || got.doubt != "" {
		return got
	}
	if !rule.trusted() {
		got.doubt = message(":few_hits", strconv.Itoa(rule.Hits), strconv.Itoa(rule.Needs))
		return got
	}
	if trail != nil && rule.Guessed {
		trail.strict = true
	}
	if main.Items != nil || len(got.nodes) == 0 {
		return got
	}
	switch form := main.Reader.formOf(got.nodes[0]); {
	case slices.Contains(rule.Disputed, shorten(got.text, maxLiteral)):
		got.doubt = message(":disputed", quote(got.text))
	case form == formPlaceholder && r.noModel: // "NA" is also Namibia, and is given as the reply has it
	case form != "" && !slices.Contains(rule.Forms, form):
		got.doubt, got.novel = message(":new_form", got.nodes[0].Path(), quote(got.text), form), true
	case !r.noModel && sizeOf(got.value) > largestGrowth*rule.Largest:
		got.doubt, got.novel = message(":new_form", got.nodes[0].Path(), quote(got.text), "far larger"), true
	}
	return got
}

func sizeOf(value any) float64 {
	number, ok := value.(json.Number)
	if !ok {
		return 0
	}
	size, _ := number.Float64() // one that is out of range is infinite
	return min(math.Abs(size), math.MaxFloat64/largestGrowth)
}

func (r *dataReader) reading(reading *pathReading, l *leaf, at place) (got result) {
	if c := reading.When; c != nil && r.classAt(c.Path, at) != c.Is {
		return got
	}
	nodes, _ := r.find(reading.Path, at)
	v := &reading.Reader
	if reading.Items != nil {
		return r.list(reading, l, nodes)
	}
	r.trail.read(l, reading, nodes)
	switch v.As {
	case readNull:
		got.state, got.nodes = found, nodes
		return got
	case readWords:
		class := r.classAt(reading.Path, at)
		if got.nodes = nodes; len(nodes) > 0 {
			got.text = nodes[0].Value()
		}
		if got.value, got.state = v.Words[class], found; got.value == nil && isBlankClass(class) {
			got.state = missing
		} else if got.value == nil {
			got.state, got.doubt, got.novel = unreadable, ":choice_text", true
		}
		return got
	}
	for i, n := range nodes {
		if !v.takes(n) {
			continue
		}
		value, ok := v.read(n, r.scope)
		switch {
		case got.state == missing && ok:
			got.match = match{state: found, nodes: nodes[i : i+1], text: n.Value(), value: value}
		case got.state == missing:
			got.match = match{state: unreadable, nodes: nodes[i : i+1], text: n.Value()}
			got.doubt, got.novel = message(":unreadable", n.Path(), quote(got.text)), true
		case !sameValue(value, got.value):
			got.state, got.value, got.doubt, got.novel = ambiguous, nil, ":several_values", true
		}
	}
	return got
}

// list reads each item. One that holds nothing is left out, as it is from a model's answer.
func (r *dataReader) list(reading *pathReading, l *leaf, nodes []dom.Node) (got result) {
	items := itemsOf(nodes)
	if len(items) == 0 {
		return got
	}
	kept, why := reading.Keep.apply(items, l)
	got.state, got.doubt = found, why
	leaves := l.itemLeaves()
	var list []any
	for _, item := range kept {
		results, values, doubt := r.record(reading.Items, leaves, item)
		if doubt != nil {
			got.doubt = cmp.Or(got.doubt, message(":in_record", strconv.Itoa(item.index+1), doubt.message()))
		}
		r.trail.item(item.node, l)
		for i, inner := range results {
			if got.conflict = got.conflict || inner.conflict; list == nil && item == kept[0] && l.isRecords() {
				got.inner = appendEvidence(got.inner, leaves[i], inner)
			}
		}
		if value, _ := l.shape.Item.Assemble(values); !isVoid(value) {
			list, got.nodes = append(list, value), append(got.nodes, item.node)
		}
	}
	if got.text, got.novel = message(":records", strconv.Itoa(len(list))), got.doubt != ""; list != nil {
		got.value = list
	}
	return got
}

// itemsOf leaves out the nodes that are null or empty.
func itemsOf(nodes []dom.Node) (items []place) {
	for i, n := range nodes {
		if n.Size() > 1 {
			items = append(items, place{n, i})
		}
	}
	return items
}

// itemLeaves returns the leaves of one item of a list. A plain value is a leaf with no name.
func (l *leaf) itemLeaves() []*leaf {
	if l.isRecords() {
		return l.record
	}
	return []*leaf{{shape: l.value, value: l.value, folded: l.folded, intent: l.intent}}
}
