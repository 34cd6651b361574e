package extractor

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// dataGuard remembers what stood in the objects that values were read from: their keys, and roughly what those held. A
// path still finds its value when a sale price appears beside it or its currency changes, so only this can notice.
type dataGuard struct {
	// Objects is by path, with [*] for an item and .* for an id.
	Objects map[string]*seenObject `json:"objects,omitempty"`
}

type seenObject struct {
	Members map[string]*seenMember `json:"members,omitempty"`
	// Surprises counts the samples that had something new here, and were read rightly all the same.
	Surprises int `json:"surprises,omitempty"`
	// Samples counts those that had the object.
	Samples int `json:"samples"`
	last    int // the sample that was counted last
}

type seenMember struct {
	// Classes is sorted.
	Classes []string `json:"classes,omitempty"`
	// Varies is set once it has had too many texts for a new one to mean anything.
	Varies bool `json:"varies,omitempty"`
	texts  int
}

// How much a member matters.
type concern int

const (
	// incidental members count until their object has had maxSurprises.
	incidental concern = iota
	// pertinent ones are named like a field or a word of the task, or tell the state of a record.
	pertinent
	// decisive ones can change what a value means. They count even where there is no model to ask.
	decisive
)

const (
	maxSurprises = 2
	maxObjects   = 400
	maxMembers   = 400
	// How far the guard looks into the objects beside a path, and how far while some field has never had a value.
	asideDepth    = 2
	unplacedDepth = 6
)

// maxTexts is, by concern, how many different texts a member may have before it counts as varying.
var maxTexts = [...]int{incidental: 1, pertinent: 6, decisive: 12}

// Words of keys, in lower case.
var (
	unitWords = strings.Fields(`currency curr ccy währung waehrung devise moneda moeda valuta unit units uom einheit unité
		unidad per scale exponent decimals precision divisor multiplier denomination interval period timezone`)
	offerWords = strings.Fields(`sale discount discounted promo promotion promotions special deal offer reduced clearance
		markdown rebate coupon rabatt angebot aktion oferta soldes vat tax`)
	errorWords = strings.Fields(`error errors err fault exception failure failed success ok`)
	stateWords = strings.Fields(`status state code message warning warnings available availability stock sold active deleted
		removed expired valid stale partial truncated incomplete canceled cancelled`)
	idleWords = strings.Fields(`the and all for its each with from that this count total num number url uri has are get data
		list item items page`)
)

// keyWords splits a key such as "salePrice" or "sale_price" into its telling words.
func keyWords(key string) []string {
	return except(splitKey(key), func(word string) bool { return len(word) < 3 || slices.Contains(idleWords, word) })
}

func splitKey(key string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range key {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// What a trail notes about a node.
type marks uint8

const (
	onPath marks = 1 << iota
	// isSource is on a node that a value is read from, and holdsFigure on the parent of one that is a number.
	isSource
	holdsFigure
	// hasIDs is on an object whose keys a path does not name.
	hasIDs
	// isChosen is on the item of a list that a single value is read from.
	isChosen
)

// A trail is where the reading of one page went. Its methods do nothing on nil.
type trail struct {
	marks map[dom.Node]marks
	// keys are the names of the fields and of their sources, and figures those of numbers. lacking are those of the
	// fields that have no value here.
	keys, figures, lacking []string
	// limits holds, by item, the numbers that the task chooses items by.
	limits map[dom.Node]intent
	// unplaced is set if a field has never had a value, and nothing if none has one here. With strict, all that is new counts.
	unplaced, nothing, strict bool
	// lacksValue and lacksList say of which sorts the lacking fields are.
	lacksValue, lacksList bool
	noted                 map[*pathReading]bool
	words                 []string // of the task
}

func (t *trail) mark(n dom.Node, m marks) {
	if t != nil {
		put(&t.marks, n, t.marks[n]|m)
	}
}

func (t *trail) passed(parent dom.Node, s dataStep, children []dom.Node) {
	if t.mark(parent, onPath); s.Tag == "" {
		t.mark(parent, hasIDs)
	}
	for _, n := range children {
		t.mark(n, onPath)
	}
}

func (t *trail) read(l *leaf, reading *pathReading, nodes []dom.Node) {
	if t == nil {
		return
	}
	isFigure := l.value.Kind == task.Number || l.value.Kind == task.Integer || containsAny(l.folded, []string{"price", "amount", "cost"})
	for _, n := range nodes {
		if t.mark(n, isSource); isFigure && n.Order() > 0 {
			t.mark(n.Parent(), holdsFigure)
		}
		for _, s := range slices.Backward(reading.Path.Steps) {
			if s.Tag == dom.ItemTag || n.Page().Format() == dom.XML && n.First().OK() && n.First().IsAttr() {
				t.mark(n, isChosen)
			}
			n = n.Parent()
		}
	}
	if !t.noted[reading] {
		put(&t.noted, reading, true)
		words := slices.Concat(keyWords(l.name), keyWords(reading.Path.key()))
		if t.keys, t.words = union(t.keys, words...), union(t.words, l.intent.words...); isFigure {
			t.figures = union(t.figures, append(words, "")...)
		}
	}
}

func (t *trail) lacks(l *leaf, f *pathField) {
	if t == nil {
		return
	}
	t.lacksValue, t.lacksList = t.lacksValue || !l.isList(), t.lacksList || l.isList()
	t.unplaced, t.lacking = t.unplaced || len(f.Rules) == 0, appendNew(t.lacking, l.folded)
	for _, rule := range f.Rules {
		t.lacking = appendNew(t.lacking, fold(rule.Readings[0].Path.key()))
	}
}

func (t *trail) item(n dom.Node, list *leaf) {
	if t != nil && len(list.intent.limits) > 0 {
		put(&t.limits, n, list.intent)
	}
}

// A sighting is one member of an object, as the guard sees it.
type sighting struct {
	node          dom.Node
	object, class string
	concern       concern
	// aside is set if no path leads through its object. exact is set for a text or a number that stands for itself.
	aside, exact bool
}

// keyConcern is what a key alone says about its member.
type keyConcern struct {
	concern
	unit, state, lacking bool
}

func (t *trail) concernOf(key string) (c keyConcern) {
	words, folded := splitKey(key), fold(key)
	among := func(list []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
	}
	holds := func(list []string) bool {
		return slices.ContainsFunc(list, func(word string) bool { return len(word) >= 3 && strings.Contains(folded, word) })
	}
	c.unit, c.lacking = t.figures != nil && among(unitWords), folded != "" && slices.Contains(t.lacking, folded)
	c.state = len(words) <= 2 && (among(errorWords) || among(stateWords))
	switch {
	case c.unit, t.figures != nil && (among(offerWords) || holds(t.figures)), c.state && among(errorWords):
		c.concern = decisive
	case c.state || holds(t.keys) || among(t.words):
		c.concern = pertinent
	}
	return c
}

// survey visits the members of the objects on a trail and beside it, until visit returns false.
type survey struct {
	*trail
	visit    func(sighting) bool
	concerns map[string]keyConcern
}

func (s *survey) object(parent dom.Node, path string, aside int) bool {
	own := s.marks[parent]
	for n := range parent.Children() {
		tag, m := n.Tag(), s.marks[n]
		isMember := tag != dom.ItemTag && (own&hasIDs == 0 || tag == ".error")
		switch {
		case n.IsText():
			continue
		case isMember && m == 0 && isID(tag[1:]), !isMember && tag != dom.ItemTag:
			tag = ".*"
		case isMember && !s.visit(s.sight(n, path, aside > 0)):
			return false
		}
		depth := aside + 1
		if m&onPath != 0 {
			depth = 0
		}
		// The other items of a list that a path leads into are no part of the record.
		skip := depth > 0 && own&onPath != 0 && !isMember || depth > asideDepth && (!s.unplaced || depth > unplacedDepth)
		if inner := n.First(); !skip && inner.OK() && (!inner.IsText() || n.Size() > 2) && !s.object(n, path+tag, depth) {
			return false
		}
	}
	return true
}

func (s *survey) sight(n dom.Node, object string, aside bool) sighting {
	key, known := s.concerns[n.Tag()]
	if !known {
		key = put(&s.concerns, n.Tag(), s.concernOf(n.Key()))
	}
	v := sighting{node: n, object: object, class: classOf(n), concern: key.concern, aside: aside}
	own, around := s.marks[n], s.marks[n.Parent()]
	isNumber := v.class == classNumber || v.class == classZero || v.class == classNegative
	switch limits, limited := s.limits[n.Parent()]; {
	case limited && isNumber:
		value, _ := figureOf(n)
		v.class, v.concern = classNumber+" "+limits.sides(value), max(v.concern, pertinent)
	case own&isSource != 0 && !isBlankClass(v.class):
		v.class, v.concern = "of type "+n.Kind().String(), pertinent
	case own&onPath != 0:
		v.concern = incidental
	case isNumber && !aside && (key.unit || key.state && n.Parent().Order() == 0):
		v.class, v.exact = strconv.Quote(n.Value()), true
	case v.class[0] == '"' && s.figures != nil && !aside && literal.IsCurrencyCode(n.Value()):
		v.concern, v.exact = decisive, true
	case key.lacking:
		v.concern = decisive
	case around&isChosen != 0 && isLiteralClass(v.class), around&holdsFigure != 0 && n.IsAttr():
		v.concern = max(v.concern, pertinent)
	}
	if aside && !key.lacking && !key.unit && (v.concern == pertinent || key.state || v.class[0] == '"' || v.class == classText) {
		v.concern = incidental
	}
	if v.exact = v.exact || key.unit || key.state && s.nothing; !v.exact && v.class[0] == '"' && maskNumbers(v.class) != v.class {
		v.class = classText // a version, a date or a code is no state
	}
	return v
}

// isNew reports whether the guard has not seen the like, and whether that is because it has never seen the member filled.
func (g *dataGuard) isNew(v sighting) (isNew, firstFilled bool) {
	if isBlankClass(v.class) {
		return false, false
	}
	o := g.Objects[v.object]
	if o == nil || o.Members[v.node.Tag()] == nil || len(o.Members[v.node.Tag()].Classes) == 0 {
		return true, true
	}
	m := o.Members[v.node.Tag()]
	if v.class[0] == '"' || v.class == classText {
		isText := func(class string) bool { return class[0] == '"' || class == classText }
		if m.Varies || !v.exact && o.Samples < hitsToTrust && slices.ContainsFunc(m.Classes, isText) {
			return false, false
		}
	}
	return !has(m.Classes, v.class), false
}

// counts reports whether something new is worth a question.
func (g *dataGuard) counts(v sighting, firstFilled bool, t *trail, noModel bool) bool {
	o := g.Objects[v.object]
	watchful := o != nil && o.Surprises < maxSurprises
	wasBlank := firstFilled && o != nil && o.Members[v.node.Tag()] != nil
	mayHold := v.class == classList && t.lacksList ||
		v.class != classObject && v.class != classList && v.node.Kind() != dom.Boolean && t.lacksValue
	switch {
	case v.concern == decisive:
		return !v.aside || o == nil || len(o.Members) < maxMembers
	case v.aside:
		return t.unplaced && !noModel && firstFilled && (wasBlank || watchful)
	case t.nothing && (v.concern == pertinent && v.exact || firstFilled && v.class != classZero):
		return true
	case firstFilled && t.lacking != nil && (mayHold && !noModel || v.concern == pertinent):
		return true // the field that has no value may have moved here
	case noModel:
		return false
	}
	return v.concern == pertinent || watchful || t.strict ||
		firstFilled && v.class == classNumber && t.marks[v.node.Parent()]&holdsFigure != 0
}

// doubt says what is new on a trail, or returns "".
func (g *dataGuard) doubt(t *trail, s scope, noModel bool) (why string) {
	(&survey{trail: t, visit: func(v sighting) bool {
		if isNew, firstFilled := g.isNew(v); isNew && g.counts(v, firstFilled, t, noModel) {
			why = message(":new_member", v.node.Path(), v.class)
		}
		return why == ""
	}}).object(s.root, "", 0)
	return why
}

// fitGuard learns from the pages and items that the fields read rightly. What stands on the others may be the very reason
// why they are not, so it stays new.
func (p *pathRecipe) fitGuard(leaves []*leaf, pages []dataObservation) {
	for i, o := range pages {
		r := &dataReader{scope: o.reader.scope, trail: &trail{}}
		results, _, _ := r.record(p.Fields, leaves, o.at)
		misread, ok := misreadItems(leaves, results, o)
		if !ok {
			continue
		}
		surprised := map[*seenObject]bool{}
		(&survey{trail: r.trail, visit: func(v sighting) bool {
			if !slices.ContainsFunc(misread, func(item dom.Node) bool { return item.Contains(v.node) }) {
				isNew, _ := p.Guard.isNew(v)
				if o := p.Guard.add(v, i+1, r.trail.unplaced); o != nil && isNew && o.Samples > hitsToTrust {
					surprised[o] = true
				}
			}
			return true
		}}).object(o.at.node, "", 0)
		for o := range maps.Keys(surprised) {
			o.Surprises++
		}
	}
}

// misreadItems returns the items that were read otherwise than wanted. It reports false if more than a few were, or any
// other value.
func misreadItems(leaves []*leaf, results []result, o dataObservation) (misread []dom.Node, ok bool) {
	for i, l := range leaves {
		got, want := results[i], l.of(o.want)
		if slices.Contains(o.unknown, l.name) || isBlank(got.value) && isBlank(want) || o.confirms(got.value, want) ||
			sameValue(got.value, want) {
			continue
		}
		list, _ := got.value.([]any)
		wanted, _ := want.([]any)
		if len(list) == 0 || len(got.nodes) != len(list) || len(list) < len(wanted) || len(list) > len(wanted) && !o.partial {
			return nil, false
		}
		for at, item := range wanted {
			if !similar(list[at], item) {
				misread = append(misread, got.nodes[at])
			}
		}
	}
	return misread, true
}

// add notes a sighting in the sample with that number, and returns its object, or nil if it is not worth keeping.
func (g *dataGuard) add(v sighting, sample int, unplaced bool) *seenObject {
	optional := v.aside && v.concern != decisive
	o, tag := g.Objects[v.object], v.node.Tag()
	if o == nil && optional && (!unplaced || len(g.Objects) >= maxObjects) {
		return nil
	} else if o == nil {
		o = put(&g.Objects, v.object, &seenObject{})
	}
	if o.last != sample {
		o.Samples, o.last = o.Samples+1, sample
	}
	m := o.Members[tag]
	if m == nil && v.aside && (len(o.Members) >= maxMembers || optional && !unplaced) {
		return o
	} else if m == nil {
		m = put(&o.Members, tag, &seenMember{})
	}
	if isBlankClass(v.class) {
		return o
	}
	if v.class[0] == '"' {
		m.texts++
	}
	if !has(m.Classes, v.class) && (!m.Varies || v.class[0] != '"') {
		m.Classes = union(m.Classes, v.class)
	}
	others := except(m.Classes, func(class string) bool { return class[0] == '"' })
	texts := len(m.Classes) - len(others)
	if texts > maxTexts[v.concern] || !v.exact && (texts >= hitsToTrust && texts == m.texts || v.class == classText) {
		m.Classes, m.Varies = union(others, classText), true
	}
	return o
}
