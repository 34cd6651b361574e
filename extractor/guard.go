package extractor

import (
	"cmp"
	"slices"
)

// A feature is one fact about a value or what surrounds it. A locator is believed only where it has seen every feature
// before: a site that changes what an element means nearly always changes something beside it too.
type feature struct {
	kind  *featureKind
	value string // text from the page, or a message
}

type featureKind struct {
	code string // recipes store it, so it must not change
	// limit is how many samples may each bring a new value before the kind counts as varied. With 0 it never does.
	limit int
	class featureClass
}

// featureClass says when a new feature may be overlooked.
type featureClass uint8

const (
	ofValue  featureClass = 1 << iota // about the value itself, so a second location with the same words cannot excuse it
	ofMarkup                          // about the markup around it, so a second location can
	farOff                            // overlooked if the value stands under its own label
	adjacent                          // likewise, unless the value is a number or a date
	minor                             // worth a model call but not a failed page; see Extractor.WithoutModel
	freeText                          // counts as varied at once if every sample brought a new value
)

var featureKinds []*featureKind

func newFeatureKind(code string, limit int, class featureClass, sentence string) *featureKind {
	sentences[":feature_"+code] = sentence
	featureKinds = append(featureKinds, &featureKind{code, limit, class})
	return featureKinds[len(featureKinds)-1]
}

// The kinds of feature. Each sentence is the reason to doubt a page on which the feature is new.
var (
	classFeature      = newFeatureKind("class", 7, ofMarkup, "it has a new class")
	scriptFeature     = newFeatureKind("script", 0, ofMarkup, "it has a new attribute that a script may fill it from")
	zeroFeature       = newFeatureKind("zero", 0, 0, "it may stand in for a number")
	innerFeature      = newFeatureKind("inner", 5, ofMarkup, "it holds a new element")
	besideFeature     = newFeatureKind("beside", 7, ofMarkup|adjacent, "a new element is beside it")
	withinFeature     = newFeatureKind("within", 5, ofMarkup|farOff, "it is inside a new element")
	labelFeature      = newFeatureKind("label", 4, ofMarkup|freeText, "it has a new label")
	columnFeature     = newFeatureKind("column", 4, ofMarkup, "it is in another column")
	afterFeature      = newFeatureKind("after", 3, ofMarkup|freeText|adjacent, "new words follow it")
	formatFeature     = newFeatureKind("format", 4, freeText, "it is written in a new way")
	numbersFeature    = newFeatureKind("numbers", 0, 0, "its text has a new count of numbers")
	decimalsFeature   = newFeatureKind("decimals", 0, 0, "it may be a thousand times as large")
	unitFeature       = newFeatureKind("unit", 0, 0, "it has a new unit")
	typeFeature       = newFeatureKind("type", 0, ofValue, "it is a new kind of text")
	lookalikesFeature = newFeatureKind("lookalikes", 0, farOff, "the number of rival values near it is new")
	discountFeature   = newFeatureKind("discount", 7, 0, "a lower price is in a new place")
	asideFeature      = newFeatureKind("aside", 0, ofMarkup, "it is among other things than the page's own")
	struckFeature     = newFeatureKind("struck", 0, ofValue, "it is crossed out")
	openEndFeature    = newFeatureKind("open_end", 0, ofValue, "it is a new value, with no mark at its end")
	choiceFeature     = newFeatureKind("choice", 0, 0, "it has not been this before")
	joinedFeature     = newFeatureKind("joined", 0, ofValue, "an item may be several")
	skippedFeature    = newFeatureKind("skipped", 0, 0, "a new element is among the records")
	gapFeature        = newFeatureKind("gap", 0, 0, "the records are spaced in a new way")
	nearFeature       = newFeatureKind("near", 7, 0, "a new element is where it would be")
	peerFeature       = newFeatureKind("peer", 7, 0, "a new label is where it would be")
	textsFeature      = newFeatureKind("texts", 5, 0, "the record has a new number of texts")
	signFeature       = newFeatureKind("sign", 0, 0, "its label or name is there")
	matchesFeature    = newFeatureKind("matches", 0, ofMarkup|farOff, "there are more like it")
	nestingFeature    = newFeatureKind("nesting", 6, ofMarkup, "it is nested in a new way")
	spreadFeature     = newFeatureKind("spread", 0, ofValue, "its items are further apart")
	outsideFeature    = newFeatureKind("outside", 10, ofValue, "the page has more like its items")
	amongFeature      = newFeatureKind("among", 7, ofValue, "something new stands among its items")
	cutFeature        = newFeatureKind("cut", 6, ofMarkup, "what is cut away from it has a new shape")
	delimitersFeature = newFeatureKind("delimiters", 5, ofMarkup|minor, "its text has a new count of the mark that it is cut at")
	codeFeature       = newFeatureKind("code", 8, ofValue, "it is a code of a new shape")
	itemFeature       = newFeatureKind("item", 5, ofValue, "an item has a new shape")
	wordingFeature    = newFeatureKind("wording", 3, ofValue|minor|freeText, "its words have a new shape")
	separatorFeature  = newFeatureKind("separator", 2, ofValue|minor, "a new mark sets a part of it off")
	linesFeature      = newFeatureKind("lines", 0, ofMarkup|minor, "it has several lines")
	optionFeature     = newFeatureKind("option", 5, 0, "one of those that it is chosen from is written in a new way")
	unrankedFeature   = newFeatureKind("unranked", 0, 0, "one of those that it is chosen from has no figure")
)

// guard holds the features that a locator has seen on the samples. Any other raises a doubt.
type guard struct {
	// Features lists the values met of each kind, sorted.
	Features map[string][]string `json:"traits,omitempty"`
	// Varied lists the kinds that differ from page to page, and so tell nothing.
	Varied []string `json:"varied,omitempty"`
}

func (g *guard) knows(f feature) bool {
	return has(g.Features[f.kind.code], f.value) || g.varies(f.kind)
}

func (g *guard) varies(kind *featureKind) bool { return slices.Contains(g.Varied, kind.code) }

// firstNew returns the first feature that is new.
func (g *guard) firstNew(features []feature) (feature, bool) {
	for _, f := range features {
		if !g.knows(f) {
			return f, true
		}
	}
	return feature{}, false
}

func (f feature) message() string {
	return message(":new_feature", ":feature_"+f.kind.code, cmp.Or(shorten(inWords(f.value), 60), "none"))
}

// newGuard builds a guard from the features of each of a locator's hits. The steady kinds never count as varied.
func newGuard(hits [][]feature, steady ...*featureKind) guard {
	g, surprises := guard{Features: map[string][]string{}}, map[*featureKind]int{}
	for i, features := range hits {
		surprised := map[*featureKind]bool{}
		for _, f := range features {
			if !g.knows(f) {
				surprised[f.kind] = true
				g.add(f)
			}
		}
		for kind := range surprised {
			surprises[kind]++
			// Words that differ among the first samples are free text.
			if kind == wordingFeature && (surprises[kind] > 1 && i < hitsToTrust || g.knows(feature{kind, proseShape})) {
				surprises[kind] = kind.limit
			}
		}
	}
	for kind, n := range surprises {
		isText := kind.class&freeText != 0 || kind == cutFeature && len(hits) >= hitsToTrust
		if (kind.limit > 0 && n >= kind.limit || isText && n > 1 && n == len(hits)) && !slices.Contains(steady, kind) {
			g.vary(kind)
		}
	}
	return g
}

func (g *guard) vary(kinds ...*featureKind) {
	for _, kind := range kinds {
		delete(g.Features, kind.code)
		g.Varied = union(g.Varied, kind.code)
	}
}

// add adds features without counting them towards any kind being varied.
func (g *guard) add(features ...feature) {
	for _, f := range features {
		if at, known := slices.BinarySearch(g.Features[f.kind.code], f.value); !known && !g.varies(f.kind) {
			g.Features[f.kind.code] = slices.Insert(g.Features[f.kind.code], at, f.value)
		}
	}
}

// forget removes those of the features that are of one kind, so that they are new again.
func (g *guard) forget(features []feature, kind *featureKind) {
	for _, f := range features {
		if at, known := slices.BinarySearch(g.Features[kind.code], f.value); known && f.kind == kind {
			g.Features[kind.code] = slices.Delete(g.Features[kind.code], at, at+1)
		}
	}
}
