package extractor

import "slices"

// A trait is one fact about what surrounds a value. A locator is believed only
// where it has met every trait before: a site that changes what an element
// means nearly always changes something beside it too.
type trait struct{ kind, value string }

// The kinds of trait. Each reads as the start of a reason to doubt.
const (
	ownTrait      = "it has a new class"
	scriptTrait   = "it has a new attribute that a script may fill it from"
	zeroTrait     = "it may stand in for a number"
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
	choiceTrait   = "it has not been this before"
	joinTrait     = "an item may be several"
	skipTrait     = "a new element is among the records"
	gapTrait      = "the records are spaced in a new way"
	nearTrait     = "a new element is where it would be"
	peerTrait     = "a new label is where it would be"
	countTrait    = "the record has a new number of texts"
	signTrait     = "its label or name is there"
	crowdTrait    = "there are more like it"
	nestingTrait  = "it is nested in a new way"
	spreadTrait   = "its items are further apart"
	outsideTrait  = "the page has more like its items"
	amongTrait    = "something new stands among its items"
	cutTrait      = "what is cut away from it has a new shape"
	marksTrait    = "its text has a new count of the mark that it is cut at"
	codeTrait     = "it is a code of a new shape"
	itemTrait     = "an item has a new shape"
	wordingTrait  = "its words have a new shape"
	partingTrait  = "a new mark sets a part of it off"
	linesTrait    = "it has several lines"
	optionTrait   = "one of those that it is chosen from is written in a new way"
	unrankedTrait = "one of those that it is chosen from has no figure"
)

var (
	// textTraits are about the value itself, so a second place with the same words cannot vouch for it.
	textTraits = []string{struckTrait, wordTrait, typeTrait, codeTrait, itemTrait, wordingTrait, partingTrait, joinTrait, spreadTrait, outsideTrait, amongTrait}
	// placeTraits are those that it can.
	placeTraits = []string{
		ownTrait, scriptTrait, innerTrait, besideTrait, withinTrait, labelTrait, columnTrait, afterTrait, asideTrait, crowdTrait, nestingTrait, linesTrait, cutTrait, marksTrait,
	}
	// mildTraits are worth a question, but not a page. See Extractor.Unaided.
	mildTraits = []string{marksTrait, wordingTrait, partingTrait, linesTrait}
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
	wordingTrait: 3, partingTrait: 2, itemTrait: 5, optionTrait: 5, nestingTrait: 6, cutTrait: 6, codeTrait: 8, marksTrait: 5, outsideTrait: 10, amongTrait: 7,
}

// familiarWith gathers the traits of each of a locator's hits. The steady kinds never count as varied.
func familiarWith(hits [][]trait, steady ...string) familiar {
	f := familiar{Traits: map[string][]string{}}
	seen, surprises := map[trait]bool{}, map[string]int{}
	for i, traits := range hits {
		surprised := map[string]bool{}
		for _, t := range traits {
			if !seen[t] {
				seen[t], surprised[t.kind] = true, true
				f.Traits[t.kind] = append(f.Traits[t.kind], t.value)
			}
		}
		for kind := range surprised {
			// Words that differ among the first samples are free text.
			if surprises[kind]++; kind == wordingTrait && (surprises[kind] > 1 && i < hitsToTrust || seen[trait{kind, runningText}]) {
				surprises[kind] = patience[kind]
			}
		}
	}
	for kind, values := range f.Traits {
		if slices.Sort(values); slices.Contains(steady, kind) {
			continue
		}
		isText := kind == labelTrait || kind == afterTrait || kind == formTrait || kind == wordingTrait || kind == cutTrait && len(hits) >= hitsToTrust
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

// meet adds traits without counting them towards any kind being varied.
func (f *familiar) meet(traits []trait) {
	for _, t := range traits {
		if at, known := slices.BinarySearch(f.Traits[t.kind], t.value); !known && !slices.Contains(f.Varied, t.kind) {
			f.Traits[t.kind] = slices.Insert(f.Traits[t.kind], at, t.value)
		}
	}
}

// forget makes the traits of one kind among those given new again.
func (f *familiar) forget(traits []trait, kind string) {
	for _, t := range traits {
		if at, known := slices.BinarySearch(f.Traits[kind], t.value); known && t.kind == kind {
			f.Traits[kind] = slices.Delete(f.Traits[kind], at, at+1)
		}
	}
}
