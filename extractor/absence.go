package extractor

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// absence is the rule for a field that no locator finds on a page: it is null or, for a boolean or an enum that no text
// signals, the value that it has always had. The rule holds only while the page has nothing new that could be the
// field.
type absence struct {
	Value any `json:"value"`
	guard
	// Labels are the field's own labels, and Peers the markup around them, as peerOf gives it. Parents are those of the
	// elements that hold the field.
	Labels  []string `json:"labels,omitempty"`
	Peers   []string `json:"peers,omitempty"`
	Parents []string `json:"parents,omitempty"`
	// Layouts are those of the other fields, as "name 0", on the samples. A page that needs another has a design in
	// which this field has not been looked for.
	Layouts []string `json:"layouts,omitempty"`
	// Money is set if the field is a sum of money.
	Money bool `json:"money,omitempty"`
	// Values are sorted hashes of the words that the field has been. They show it under a new label.
	Values []uint32 `json:"values,omitempty"`
	// Needs lists the texts that every page with this Value has had.
	Needs []string `json:"needs,omitempty"`
}

func (a *absence) read(l *leaf, s scope) result {
	got := result{match: match{state: found, value: a.Value}, layout: -1}
	if f, isNew := a.firstNew(a.features(l, s)); isNew {
		got.doubt = message(":absent_but", f.message())
	} else if len(a.Needs) > 0 {
		texts := shortTexts(s)
		if i := slices.IndexFunc(a.Needs, func(text string) bool { return !texts[text] }); i >= 0 {
			got.doubt = message(":constant_gone", quote(a.Value), quote(a.Needs[i]))
		}
	}
	got.novel = got.doubt != ""
	return got
}

func (a *absence) features(l *leaf, s scope) (features []feature) {
	if !s.isPage() {
		return recordFeatures(s)
	}
	unplaced := len(a.Labels)+len(a.Parents) == 0
	for n := range s.root.All() {
		isOwnSignature := func(sig string) bool { return hasSignature(n, sig) }
		switch {
		case n.Hidden() || n.Order() == 0:
		case n.IsText():
			features = a.appendText(features, l, n, unplaced)
		case a.Value != nil && unplaced && stateAttr(n) != "":
			state := textSource{Attr: stateAttr(n)}.text(n)
			features = append(features, feature{nearFeature, signature(n) + " " + maskNumbers(state)})
		case a.Value != nil && unplaced && n.FirstClass() != "" && n.HasText():
			features = append(features, feature{nearFeature, signature(n)})
		case slices.ContainsFunc(a.Parents, isOwnSignature):
			for child := range n.Children() {
				if isContent(child) || child.Tag() == "img" {
					features = append(features, feature{nearFeature, signature(n) + " > " + signature(child)})
				}
			}
		}
	}
	return features
}

func (a *absence) appendText(features []feature, l *leaf, n dom.Node, unplaced bool) []feature {
	text, parent := n.Start(maxLabelLen), n.Parent()
	label, _, hasColon := strings.Cut(text, ":")
	if label = strings.TrimSpace(label); len(label) > maxLabelLen {
		return features
	} else if len(text) > maxLabelLen {
		text = n.Text()
	}
	tag := parent.Tag()
	labels := tag == "th" || tag == "dt" || hasColon && labelText(text) == label
	isOwnPeer := func(peer string) bool {
		_, holder, _ := strings.Cut(peer, " > ")
		return strings.HasPrefix(holder, tag) && peerOf(n) == peer
	}
	mayName := len(l.path) > 0 && len(label) < maxLabelLen/2 && (labels || len(label) <= len(l.path[len(l.path)-1]))
	switch {
	case slices.Contains(a.Labels, label), mayName && l.namedIn(label):
		return append(features, feature{signFeature, message(":label_in", label, peerOf(n))})
	case tag == "th" && neighbour(parent, dom.Node.Next).OK() || tag == "dt" || unplaced && labels && tag != "th",
		slices.ContainsFunc(a.Peers, isOwnPeer):
		return append(features, feature{peerFeature, maskNumbers(label)})
	case len(a.Values) > 0 && has(a.Values, dom.Hash(text)):
		return append(features, feature{signFeature, message(":value_after", maskNumbers(labelOf(n, pageScope(n.Page()))))})
	case isMoney(text) && len(a.Labels) == 0 && (a.Money || unplaced && l.shape.Kind == task.Number):
		return append(features, feature{nearFeature, message(":money_in", signature(parent))})
	case l.value != nil && l.namedIn(parent.Attr("class")):
		return append(features, feature{signFeature, signature(parent)})
	}
	return features
}

// peerOf describes the markup around a label, so that other labels in the same markup can be found.
func peerOf(label dom.Node) string {
	holder := label.Parent()
	if holder.Order() == 0 {
		return ""
	}
	where, colon := signature(holder.Parent())+" > "+signature(holder), ""
	if strings.Contains(label.Text(), ":") {
		colon = ":"
	}
	if holder.Tag() == "td" && holder.Prev().OK() {
		return message(":later_cell", where, colon)
	}
	return where + colon
}

// recordFeatures describes all of a record, which is small.
func recordFeatures(s scope) (features []feature) {
	texts := 0
	for _, top := range s.tops() {
		for n := range top.All() {
			if n.IsText() && isContent(n) {
				texts++
			} else if !n.IsText() && (n.HasText() || n.Tag() == "img") {
				features = append(features, feature{nearFeature, signature(n)})
			}
		}
	}
	return append(features, feature{textsFeature, strconv.Itoa(texts)})
}

// shortTexts returns the texts that could signal a boolean or an enum.
func shortTexts(s scope) map[string]bool {
	texts := map[string]bool{}
	for n := range s.texts() {
		if text := n.Text(); len(text) <= maxLabelLen {
			texts[wordsKey(text)] = true
		}
	}
	return texts
}

// Samples that it takes to believe that a field which has never been found, or a choice which no text tells, will stay
// as it is. On a large page, more can change unnoticed.
const (
	samplesForNever         = hitsToTrust
	samplesForConstant      = hitsToTrust + 1
	samplesForLargeConstant = 4 * hitsToTrust
	largeScope              = 200 // nodes
)

// fitAbsence learns from the observations on which f's layouts find nothing.
func fitAbsence(l *leaf, f *field, all []observation) *absence {
	a := &absence{}
	// unconfirmed are those with a value whose locators may fit that page alone.
	var without, with, unexplained, unconfirmed []observation
	for _, o := range all {
		switch got := f.read(l, o.scope); {
		case o.retired:
		case got.state == found && got.value != nil:
			with, a.Money = append(with, o), a.Money || isMoney(got.text)
			a.addLocation(l, f.Layouts[got.layout], got.match, o.scope)
			if f.Layouts[got.layout].Hits == 1 && !l.isChoice() && visible(got.nodes[0], o.scope) {
				unconfirmed = append(unconfirmed, o)
			}
		case got.state != missing && (got.state != found || o.want != nil):
		case o.want == nil || l.isChoice():
			without = append(without, o)
		default:
			unexplained = append(unexplained, o)
		}
	}
	if len(without) == 0 {
		return nil
	}
	a.Value = commonest(without)
	hasValue := func(o observation) bool { return equal(o.want, a.Value) }
	unexplained = append(unexplained, except(without, hasValue)...)
	without = slices.DeleteFunc(without, func(o observation) bool { return !hasValue(o) })
	needed := 1
	if len(with) == 0 && !slices.ContainsFunc(without, func(o observation) bool { return o.example }) {
		needed = samplesForNever
	}
	// A missing text signals this value only if that text, where it is there, signals another.
	if a.Value != nil && (len(with) == 0 || len(unexplained) > 0 || slices.ContainsFunc(with, hasValue)) {
		if needed, a.Needs = samplesForConstant, commonTexts(without); without[0].scope.root.Size() > largeScope {
			needed = samplesForLargeConstant * (1 + len(unexplained))
		}
	}
	if len(without) < needed {
		return nil
	}
	if a.guard = newGuard(a.featuresSeen(l, without, with)); a.varies(peerFeature) {
		for _, o := range with {
			if isWords(o.want) {
				a.Values = union(a.Values, dom.Hash(o.want.(string)))
			}
		}
		a.guard = newGuard(a.featuresSeen(l, without, with))
	}
	looksAbsent := func(o observation) bool { return a.read(l, o.scope).doubt == "" }
	if slices.ContainsFunc(slices.Concat(unexplained, unconfirmed), looksAbsent) {
		return nil // a page with a value looks just like those without
	}
	return a
}

// featuresSeen returns the features of pages without the field, and of those with it less the ones that come with the
// field itself.
func (a *absence) featuresSeen(l *leaf, without, with []observation) (learned [][]feature) {
	for _, o := range without {
		learned = append(learned, a.features(l, o.scope))
	}
	var others []feature
	pages := map[feature][]int{}
	for i, o := range with {
		for _, f := range a.features(l, o.scope) {
			others, pages[f] = append(others, f), appendNew(pages[f], i)
		}
	}
	return append(learned, slices.DeleteFunc(others, func(f feature) bool {
		return f.kind == signFeature || f.kind == textsFeature || f.kind == nearFeature && 2*len(pages[f]) > len(with)
	}))
}

func (a *absence) addLocation(l *leaf, lay *layout, got match, s scope) {
	n := got.nodes[0]
	if !s.isPage() || !visible(n, s) {
		return
	}
	addLabel := func(label string) {
		a.Labels = appendNew(a.Labels, label)
		for text := range s.root.FindText(label) {
			if text.Order() < n.Order()+n.Size() && n.Order()-text.Order() < maxNth {
				a.Peers = appendNew(a.Peers, peerOf(text))
			}
		}
	}
	for _, sel := range lay.selectors() {
		if label := labelText(sel.anchor()); label != "" && sel.Skip == 0 {
			addLabel(label)
			return
		}
	}
	// A value that is found by position may still have a label of its own.
	if len(lay.Locations) > 0 && lay.Locations[0].Selectors[0].positional() && !lay.Locations[0].varies(labelFeature) {
		if label := lay.Locations[0].label(l, got, s); label != "" {
			addLabel(label)
		}
	}
	for named := 0; named < 2 && n.Parent().Order() > 0; {
		if n = n.Parent(); n.FirstClass() != "" || isLandmark(n.Tag()) || n.Tag() == "body" {
			a.Parents = appendNew(a.Parents, signature(n))
			named++
		}
	}
}

func commonTexts(all []observation) []string {
	common := shortTexts(all[0].scope)
	for _, o := range all[1:] {
		texts := shortTexts(o.scope)
		maps.DeleteFunc(common, func(text string, _ bool) bool { return !texts[text] })
	}
	return slices.Sorted(maps.Keys(common))
}

func commonest(all []observation) (value any) {
	counts, most := map[string]int{}, 0
	for _, o := range all {
		key := fmt.Sprint(o.want)
		if counts[key]++; counts[key] > most {
			value, most = o.want, counts[key]
		}
	}
	return value
}
