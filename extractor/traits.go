package extractor

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// A trait is one fact about what surrounds a value. A locator is believed only
// where it has met every trait before: a site that changes what an element
// means nearly always changes something beside it too.
type trait struct{ kind, value string }

// The kinds of trait. Each reads as the start of a reason to doubt.
const (
	ownTrait      = "it has a new class"
	innerTrait    = "it holds a new element"
	besideTrait   = "a new element is beside it"
	withinTrait   = "it is inside a new element"
	labelTrait    = "it has a new label"
	columnTrait   = "it is in another column"
	afterTrait    = "new words follow it"
	formTrait     = "it is written in a new way"
	numbersTrait  = "its text has a new count of numbers"
	decimalsTrait = "it may be a thousand times as large"
	unitTrait     = "it has a new unit"
	typeTrait     = "it is a new kind of text"
	rivalTrait    = "the number of rival values near it is new"
	discountTrait = "a lower price is in a new place"
	asideTrait    = "it is among other things than the page's own"
	struckTrait   = "it is crossed out"
	wordTrait     = "it is a new value, with no mark at its end"
	joinTrait     = "an item may be several"
	skipTrait     = "a new element is among the records"
	gapTrait      = "the records are spaced in a new way"
	nearTrait     = "a new element is where it would be"
	peerTrait     = "a new label is where it would be"
	countTrait    = "the record has a new number of texts"
	signTrait     = "its label or name is there"
)

// familiar is the traits that a locator has met.
type familiar struct {
	// Traits lists the values met of each kind, sorted.
	Traits map[string][]string `json:"traits,omitempty"`
	// Varied lists the kinds that differ from page to page, and so tell nothing.
	Varied []string `json:"varied,omitempty"`
}

func (f *familiar) knows(t trait) bool {
	_, found := slices.BinarySearch(f.Traits[t.kind], t.value)
	return found || slices.Contains(f.Varied, t.kind)
}

// stranger returns the first trait that is new.
func (f *familiar) stranger(traits []trait) (trait, bool) {
	for _, t := range traits {
		if !f.knows(t) {
			return t, true
		}
	}
	return trait{}, false
}

func (t trait) String() string {
	if t.value == "" {
		return t.kind + " (none)"
	}
	return t.kind + " (" + shorten(t.value, 60) + ")"
}

// patience is how many samples may each bring a new value of a kind before the
// kind counts as varied. Kinds that are not listed never do.
var patience = map[string]int{
	labelTrait: 4, afterTrait: 3, formTrait: 4, columnTrait: 4,
	countTrait: 5, withinTrait: 5, innerTrait: 5, ownTrait: 7, besideTrait: 7, nearTrait: 7, discountTrait: 7, peerTrait: 7,
}

// familiarWith gathers the traits of each of a locator's hits.
func familiarWith(hits [][]trait) familiar {
	f := familiar{Traits: map[string][]string{}}
	seen, surprises := map[trait]bool{}, map[string]int{}
	for _, traits := range hits {
		surprised := map[string]bool{}
		for _, t := range traits {
			if !seen[t] {
				seen[t], surprised[t.kind] = true, true
				f.Traits[t.kind] = append(f.Traits[t.kind], t.value)
			}
		}
		for kind := range surprised {
			surprises[kind]++
		}
	}
	for kind, values := range f.Traits {
		slices.Sort(values)
		isText := kind == labelTrait || kind == afterTrait || kind == formTrait
		if n := surprises[kind]; patience[kind] > 0 && n >= patience[kind] || isText && n > 1 && n == len(hits) {
			f.vary(kind)
		}
	}
	return f
}

func (f *familiar) vary(kind string) {
	delete(f.Traits, kind)
	if at, found := slices.BinarySearch(f.Varied, kind); !found {
		f.Varied = slices.Insert(f.Varied, at, kind)
	}
}

// traitsOf returns the traits of a finding.
func traitsOf(l *leaf, p *place, got finding, s scope) []trait {
	traits := make([]trait, 0, 16)
	values, isList := got.value.([]any)
	if !isList {
		values = []any{got.value}
	}
	for i, n := range got.nodes {
		traits = appendElementTraits(traits, n, p.Source, s)
		if i == 0 || n.Parent() != got.nodes[i-1].Parent() {
			traits = appendBeside(traits, n, s, isQuantity(l, got.text))
			traits = appendWithin(traits, n, s)
		}
		if !l.isList() {
			break
		}
	}
	n := got.nodes[0]
	if n.Hidden() {
		traits = traits[:0] // the head is a bag of unrelated tags
	} else {
		traits = append(traits, trait{labelTrait, form(p.label(l, got, s))})
		traits = appendColumn(traits, n, s)
		if s.isPage() && p.Finders[0].kind() == byPosition {
			traits = appendTwinLabel(traits, n)
		}
	}
	r := &p.Readers[0]
	if r.Words != nil || r.As == asURL {
		return traits
	}
	for _, v := range values {
		traits = appendValueTraits(traits, v, r, isList, s)
	}
	if isFigure(got.text) || r.As == asNumber || r.As == asDate {
		traits = appendDiscounts(appendFigureTraits(traits, n, got.text, p, s), got, s, false)
	}
	if number, ok := got.value.(json.Number); ok && hasThreeDecimals(number, got.text) {
		traits = append(traits, trait{decimalsTrait, "three decimals"})
	}
	return traits
}

func appendElementTraits(traits []trait, n dom.Node, from source, s scope) []trait {
	if n.Struck() {
		traits = append(traits, trait{struckTrait, "struck"})
	}
	if n.IsText() {
		n = n.Parent()
		return appendClasses(traits, ownTrait, n)
	}
	traits = appendClasses(traits, ownTrait, n)
	if from.Attr == "src" || from.Attr == "href" {
		// The real address may have moved to where a script picks it up.
		for a := range n.Attrs() {
			if strings.HasPrefix(a.Name, "data-") && isAddress(a.Value) {
				traits = append(traits, trait{ownTrait, "@" + a.Name})
			}
		}
	}
	if from.Attr != "" || n.Size() <= 2 {
		return traits
	}
	text := n.Text()
	for inner := range n.All() {
		if inner == n || inner.IsText() || !inner.HasText() || !visible(inner, s) {
			continue
		}
		// In a short text, any element that sets a part of it off may mean something.
		if inner.Struck() || firstClass(inner) != "" || len(text) <= 2*maxLabelLen && inner.Text() != text {
			traits = append(traits, trait{innerTrait, signature(inner)})
		}
	}
	return traits
}

func appendClasses(traits []trait, kind string, n dom.Node) []trait {
	bare := true
	for class := range strings.FieldsSeq(n.Attr("class")) {
		traits, bare = append(traits, trait{kind, "." + form(class)}), false
	}
	if bare {
		return append(traits, trait{kind, n.Tag()})
	}
	return traits
}

// appendBeside adds the nearest neighbour on each side, at the first level that
// has any, and for a quantity the next nearest too. In data, where order means
// nothing, it adds the keys that are like the value's own.
func appendBeside(traits []trait, n dom.Node, s scope, quantity bool) []trait {
	if n.Page() != s.root.Page() {
		for other := range n.Parent().Children() {
			if other.Tag() != n.Tag() && similarKeys(other.Tag(), n.Tag()) {
				traits = append(traits, trait{besideTrait, other.Tag()})
			}
		}
		return traits
	}
	reach, top := 1, s.top(n)
	if quantity {
		reach = 2
	}
	for level, alone := 0, true; alone && level < maxClimb && n != top; level, n = level+1, n.Parent() {
		for _, next := range []func(dom.Node) dom.Node{dom.Node.Prev, dom.Node.Next} {
			for other, i := neighbour(n, next), 0; other.OK() && i < reach; other, i = neighbour(other, next), i+1 {
				if alone = false; !startsEntry(other) {
					traits = append(traits, trait{besideTrait, signature(other)})
				} else {
					break
				}
			}
		}
	}
	return traits
}

// startsEntry reports whether n is the label of a value, past which nothing is
// about any other.
func startsEntry(n dom.Node) bool {
	if n.Size() > 3 {
		return false
	}
	text := n.Text()
	return n.Tag() == "dt" || labelText(text) != text && isLabel(text)
}

// similarKeys is true for "price" and "salePrice".
func similarKeys(a, b string) bool {
	a, b = fold(a), fold(b)
	return strings.Contains(a, b) || strings.Contains(b, a) || len(a) > 4 && len(b) > 4 && a[len(a)-5:] == b[len(b)-5:]
}

// appendWithin adds the ancestors that say what they are. A bare wrapper does
// not. Within a record, where one class can mark an advert, every class counts.
func appendWithin(traits []trait, n dom.Node, s scope) []trait {
	for top := s.top(n); n != top; {
		n = n.Parent()
		switch tag := n.Tag(); {
		case n.Order() == 0 || tag == "body":
			return traits
		case !s.isPage() && firstClass(n) != "":
			traits = appendClasses(traits, withinTrait, n)
		case firstClass(n) != "" || tag == "aside" || tag == "nav" || tag == "footer" || tag == "header":
			traits = append(traits, trait{kindOfHolder(n), signature(n)})
		}
	}
	return traits
}

var asideWords = []string{"related", "similar", "recommend", "accessor", "sponsor", "upsell", "also", "recent"}

func kindOfHolder(n dom.Node) string {
	class := firstClass(n)
	if n.Tag() == "aside" || slices.ContainsFunc(asideWords, func(word string) bool { return strings.Contains(class, word) }) {
		return asideTrait
	}
	return withinTrait
}

// appendTwinLabel adds the label of a value that is one of a run, after a run of as many labels.
func appendTwinLabel(traits []trait, n dom.Node) []trait {
	for n.Parent().Order() > 0 && len(cellsOf(n.Parent())) <= 1 {
		n = n.Parent()
	}
	if row := n.Parent(); row.Order() > 0 && neighbour(row, dom.Node.Prev).OK() {
		if header, _ := (grid{headersIn(neighbour(row, dom.Node.Prev))}).headerOver(row, n); header != "" {
			return append(traits, trait{columnTrait, header})
		}
	}
	return traits
}

func appendColumn(traits []trait, n dom.Node, s scope) []trait {
	cell := n
	for level := 0; cell.Tag() != "td"; level, cell = level+1, cell.Parent() {
		if level == 3 || cell.Order() == 0 {
			return traits
		}
	}
	if t := s.tableOf(cell); t != nil {
		if _, column := t.Place(cell); column >= 0 && column < len(t.Headers()) {
			return append(traits, trait{columnTrait, form(t.Headers()[column])})
		}
	}
	return traits
}

func appendValueTraits(traits []trait, v any, r *reader, inList bool, s scope) []trait {
	text, ok := v.(string)
	if !ok || r.As == asDate || r.As == asTime {
		return traits
	}
	kind := textType(text)
	traits = append(traits, trait{typeTrait, kind})
	if r.Cut.weak() && !standsAlone(text, s) {
		traits = append(traits, trait{wordTrait, form(text)})
	}
	if inList && strings.ContainsAny(text, ",;|") {
		traits = append(traits, trait{joinTrait, "a separator"})
	}
	return traits
}

// standsAlone reports whether some text of the scope is just that one, which shows where it ends.
func standsAlone(text string, s scope) bool {
	for n := range s.root.FindText(text) {
		if n.Text() == text {
			return true
		}
	}
	return false
}

func textType(text string) string {
	switch {
	case isPlaceholder(text):
		return "a placeholder"
	case isMoney(text) && len(text) < maxLabelLen/2:
		return "money"
	case strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…"):
		return "cut short"
	case !strings.ContainsFunc(text, unicode.IsLetter), !strings.Contains(text, " ") && form(text) != text:
		return "a number or code"
	}
	return "words"
}

func appendFigureTraits(traits []trait, n dom.Node, text string, p *place, s scope) []trait {
	own, r := form(literal.ASCIIDigits(text)), &p.Readers[0]
	if r.As == asNumber || isMoney(text) {
		traits = append(traits, trait{formTrait, own}, trait{unitTrait, unitOf(own)})
		traits = append(traits, trait{numbersTrait, fewCounts[min(strings.Count(own, "#"), len(fewCounts)-1)]})
	}
	if !visible(n, s) {
		return traits
	}
	top := s.top(n)
	if from, after := beside(n, top, dom.Node.Next); after.OK() && after.IsText() && !from.Block() {
		traits = append(traits, trait{afterTrait, form(after.Text())})
	} else {
		traits = append(traits, trait{afterTrait, ""})
	}
	if r.As == asNumber || r.As == asDate || isMoney(text) {
		// Fewer rivals than before mislead only a locator that counts.
		count := min(rivals(n, top, own), len(fewCounts)-1)
		for ; count >= 0; count-- {
			if traits = append(traits, trait{rivalTrait, fewCounts[count]}); p.Finders[0].kind() == byPosition {
				break
			}
		}
	}
	return traits
}

// hasThreeDecimals reports whether the mark that was taken for a decimal one could
// be one between thousands.
func hasThreeDecimals(value json.Number, text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(string(value), "-"), ".")
	if len(whole) > 3 || len(fraction) > 3 {
		return false
	}
	fraction += "000"[len(fraction):]
	return strings.Contains(text, whole+"."+fraction) || strings.Contains(text, whole+","+fraction)
}

var fewCounts = []string{"0", "1", "2", "3", "4 or more"}

// unitOf returns the currency in a form, and a letter that scales its number.
func unitOf(form string) string {
	unit := strings.Map(func(r rune) rune {
		if literal.IsCurrency(r) || r == '%' {
			return r
		}
		return -1
	}, form)
	if numbers := literal.Numbers(strings.Replace(form, "#", "1", 1)); len(numbers) > 0 && numbers[0].Magnitude() > 0 {
		unit += " scaled"
	}
	return unit
}

// meet adds traits without counting them towards any kind being varied.
func (f *familiar) meet(traits []trait) {
	for _, t := range traits {
		if at, known := slices.BinarySearch(f.Traits[t.kind], t.value); !known && !slices.Contains(f.Varied, t.kind) {
			f.Traits[t.kind] = slices.Insert(f.Traits[t.kind], at, t.value)
		}
	}
}
