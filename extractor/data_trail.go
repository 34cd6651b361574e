package extractor

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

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
	// unplaced is set if a field has no trusted rule, and nothing if none has one here. With strict, all that is new counts.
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
	isFigure := l.value.Kind == task.Number || l.value.Kind == task.Integer ||
		containsAny(l.folded, []string{"price", "amount", "cost"})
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
	t.unplaced, t.lacking = t.unplaced || !slices.ContainsFunc(f.Rules, (*pathRule).trusted), appendNew(t.lacking, l.folded)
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
	if aside && !key.lacking && !key.unit &&
		(v.concern == pertinent || key.state || v.class[0] == '"' || v.class == classText) {
		v.concern = incidental
	}
	v.exact = v.exact || key.unit || key.state && s.nothing
	if !v.exact && v.class[0] == '"' && maskNumbers(v.class) != v.class {
		v.class = classText // a version, a date or a code is no state
	}
	return v
}
