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

// absence says what a field is on a page where nothing is found for it: null or,
// for a choice that no text tells, the value that it has always had. That holds
// only while nothing new is there that could be the field.
type absence struct {
	Value any `json:"value"`
	familiar
	// Labels are the field's own, and Peers the signatures of the elements that
	// hold them. Parents are those of the elements that hold the field.
	Labels  []string `json:"labels,omitempty"`
	Peers   []string `json:"peers,omitempty"`
	Parents []string `json:"parents,omitempty"`
	// Layouts are those of the other fields, as "name 0", on the samples. A page
	// that needs another has a design in which this field has not been looked for.
	Layouts []string `json:"layouts,omitempty"`
	// Money is set if the field is a sum of money.
	Money bool `json:"money,omitempty"`
	// Values are sorted hashes of the words that the field has been. They show it under a new label.
	Values []uint32 `json:"values,omitempty"`
	// Needs lists the texts that every page with this Value has had.
	Needs []string `json:"needs,omitempty"`
}

func (a *absence) read(l *leaf, s scope) verdict {
	got := verdict{finding: finding{state: found, value: a.Value}, layout: -1}
	if t, isNew := a.stranger(a.traits(l, s)); isNew {
		got.doubt = "its locators find nothing, and " + t.String()
	} else if len(a.Needs) > 0 {
		texts := shortTexts(s)
		if i := slices.IndexFunc(a.Needs, func(text string) bool { return !texts[text] }); i >= 0 {
			got.doubt = fmt.Sprintf("it has always been %s, but the words %s are gone", quote(a.Value), quote(a.Needs[i]))
		}
	}
	got.strange = got.doubt != ""
	return got
}

func (a *absence) traits(l *leaf, s scope) []trait {
	if !s.isPage() {
		return recordTraits(s)
	}
	var traits []trait
	unplaced := len(a.Labels)+len(a.Parents) == 0
	for n := range s.root.All() {
		switch {
		case n.Hidden() || n.Order() == 0:
		case n.IsText():
			traits = a.appendText(traits, l, n, unplaced)
		case a.Value != nil && unplaced && stateAttr(n) != "":
			traits = append(traits, trait{nearTrait, signature(n) + " " + form(source{Attr: stateAttr(n)}.text(n))})
		case a.Value != nil && unplaced && firstClass(n) != "" && n.HasText():
			traits = append(traits, trait{nearTrait, signature(n)})
		case slices.ContainsFunc(a.Parents, func(parent string) bool { return hasSignature(n, parent) }):
			for child := range n.Children() {
				if isContent(child) || child.Tag() == "img" {
					traits = append(traits, trait{nearTrait, signature(n) + " > " + signature(child)})
				}
			}
		}
	}
	return traits
}

func (a *absence) appendText(traits []trait, l *leaf, n dom.Node, unplaced bool) []trait {
	text, parent := n.Text(), n.Parent()
	label, _, hasColon := strings.Cut(text, ":")
	if label = strings.TrimSpace(label); len(label) > maxLabelLen {
		return traits
	}
	tag := parent.Tag()
	labels := tag == "th" || tag == "dt" || hasColon && labelText(text) == label
	mayName := len(l.path) > 0 && len(label) < maxLabelLen/2 && (labels || len(label) <= len(l.path[len(l.path)-1]))
	switch {
	case slices.Contains(a.Labels, label), mayName && l.namedIn(label):
		return append(traits, trait{signTrait, label + " in " + peerOf(n)})
	case tag == "th" && neighbour(parent, dom.Node.Next).OK() || tag == "dt" || unplaced && labels && tag != "th",
		slices.ContainsFunc(a.Peers, func(peer string) bool { return isPeer(n, peer) }):
		return append(traits, trait{peerTrait, form(label)})
	case len(a.Values) > 0 && has(a.Values, hash(text)):
		return append(traits, trait{signTrait, "one of its values after " + form(labelOf(n, pageScope(n.Page())))})
	case isMoney(text) && len(a.Labels) == 0 && (a.Money || unplaced && l.shape.Kind == task.Number):
		return append(traits, trait{nearTrait, "money in " + signature(parent)})
	case l.value != nil && l.namedIn(parent.Attr("class")):
		return append(traits, trait{signTrait, signature(parent)})
	}
	return traits
}

func hasSignature(n dom.Node, sig string) bool {
	return strings.HasPrefix(sig, n.Tag()) && signature(n) == sig
}

// peerOf describes where a label's text stands, so that its like can be found.
func peerOf(label dom.Node) string {
	holder := label.Parent()
	if holder.Order() == 0 {
		return ""
	}
	where := signature(holder.Parent()) + " > " + signature(holder)
	if holder.Tag() == "td" && holder.Prev().OK() {
		where += " after another"
	}
	if strings.Contains(label.Text(), ":") {
		where += ":"
	}
	return where
}

func isPeer(text dom.Node, peer string) bool {
	_, holder, _ := strings.Cut(peer, " > ")
	return strings.HasPrefix(holder, text.Parent().Tag()) && peerOf(text) == peer
}

// recordTraits describes all of a record, which is small.
func recordTraits(s scope) []trait {
	var traits []trait
	texts := 0
	for _, top := range s.tops() {
		for n := range top.All() {
			if n.IsText() && isContent(n) {
				texts++
			} else if !n.IsText() && (n.HasText() || n.Tag() == "img") {
				traits = append(traits, trait{nearTrait, signature(n)})
			}
		}
	}
	return append(traits, trait{countTrait, strconv.Itoa(texts)})
}

// shortTexts returns the texts that could tell a choice.
func shortTexts(s scope) map[string]bool {
	texts := map[string]bool{}
	for n := range s.texts() {
		if text := n.Text(); len(text) <= maxLabelLen {
			texts[wordsKey(text)] = true
		}
	}
	return texts
}

// Samples that it takes to believe that a field which has never been found, or a
// choice which no text tells, will stay as it is. On a large page, more can
// change unnoticed.
const (
	samplesForNever         = hitsToTrust
	samplesForConstant      = hitsToTrust + 1
	samplesForLargeConstant = 4 * hitsToTrust
	largeScope              = 200 // nodes
)

// fitAbsence learns from the observations on which f's layouts find nothing.
func fitAbsence(l *leaf, f *field, all []observation) *absence {
	a := &absence{}
	var without, with, unexplained []observation
	for _, o := range all {
		switch got := f.read(l, o.scope); {
		case o.retired:
		case got.state == found && got.value != nil:
			with, a.Money = append(with, o), a.Money || isMoney(got.text)
			a.notePlace(l, f.Layouts[got.layout], got.finding, o.scope)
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
	without = slices.DeleteFunc(without, func(o observation) bool {
		if !same(o.want, a.Value) {
			unexplained = append(unexplained, o)
		}
		return !same(o.want, a.Value)
	})
	needed := 1
	if len(with) == 0 && !slices.ContainsFunc(without, func(o observation) bool { return o.example }) {
		needed = samplesForNever
	}
	// Unless a text's being there tells another value, its absence tells nothing.
	if a.Value != nil && (len(with) == 0 || len(unexplained) > 0 || slices.ContainsFunc(with, func(o observation) bool { return same(o.want, a.Value) })) {
		if needed, a.Needs = samplesForConstant, commonTexts(without); without[0].scope.root.Size() > largeScope {
			needed = samplesForLargeConstant * (1 + len(unexplained))
		}
	}
	if len(without) < needed {
		return nil
	}
	if a.familiar = familiarWith(a.traitsMet(l, without, with)); slices.Contains(a.Varied, peerTrait) {
		for _, o := range with {
			if isWording(o.want) {
				a.Values = union(a.Values, []uint32{hash(o.want.(string))})
			}
		}
		a.familiar = familiarWith(a.traitsMet(l, without, with))
	}
	if slices.ContainsFunc(unexplained, func(o observation) bool { return a.read(l, o.scope).doubt == "" }) {
		return nil // a page with a value looks just like those without
	}
	return a
}

// traitsMet returns the traits of pages without the field, and of those with it
// less the ones that come with the field itself.
func (a *absence) traitsMet(l *leaf, without, with []observation) [][]trait {
	var met [][]trait
	for _, o := range without {
		met = append(met, a.traits(l, o.scope))
	}
	count, others := map[trait]int{}, make([][]trait, len(with))
	for i, o := range with {
		others[i] = a.traits(l, o.scope)
		once := map[trait]bool{}
		for _, t := range others[i] {
			if !once[t] {
				once[t] = true
				count[t]++
			}
		}
	}
	var harmless []trait
	for _, traits := range others {
		harmless = append(harmless, slices.DeleteFunc(traits, func(t trait) bool {
			return t.kind == signTrait || t.kind == countTrait || t.kind == nearTrait && 2*count[t] > len(with)
		})...)
	}
	return append(met, harmless)
}

func (a *absence) notePlace(l *leaf, lay *layout, got finding, s scope) {
	n := got.nodes[0]
	if !s.isPage() || !visible(n, s) {
		return
	}
	add := func(list *[]string, value string) {
		if !slices.Contains(*list, value) {
			*list = append(*list, value)
		}
	}
	addLabel := func(label string) {
		add(&a.Labels, label)
		for text := range s.root.FindText(label) {
			if text.Order() < n.Order()+n.Size() && n.Order()-text.Order() < maxNth {
				add(&a.Peers, peerOf(text))
			}
		}
	}
	for _, f := range lay.finders() {
		if label := labelText(f.anchor()); label != "" && f.Skip == 0 {
			addLabel(label)
			return
		}
	}
	// A value that is found by counting may still have a label of its own.
	if len(lay.Places) > 0 && lay.Places[0].Finders[0].kind() == byPosition && !slices.Contains(lay.Places[0].Varied, labelTrait) {
		if label := lay.Places[0].label(l, got, s); label != "" {
			addLabel(label)
		}
	}
	for named := 0; named < 2 && n.Parent().Order() > 0; {
		if n = n.Parent(); firstClass(n) != "" || isLandmark(n.Tag()) || n.Tag() == "body" {
			add(&a.Parents, signature(n))
			named++
		}
	}
}

// finders returns those of the layout's main place.
func (lay *layout) finders() []finder {
	if lay.Records != nil {
		return lay.Records.Finders
	}
	return lay.Places[0].Finders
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
