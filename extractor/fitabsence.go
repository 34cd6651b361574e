package extractor

import (
	"fmt"
	"maps"
	"slices"
)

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
	// unconfirmed are those with a value whose locators may fit that page alone.
	var without, with, unexplained, unconfirmed []observation
	for _, o := range all {
		switch got := f.read(l, o.scope); {
		case o.retired:
		case got.state == found && got.value != nil:
			with, a.Money = append(with, o), a.Money || isMoney(got.text)
			if a.notePlace(l, f.Layouts[got.layout], got.finding, o.scope); f.Layouts[got.layout].Hits == 1 && !l.isChoice() && visible(got.nodes[0], o.scope) {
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
	if slices.ContainsFunc(slices.Concat(unexplained, unconfirmed), func(o observation) bool { return a.read(l, o.scope).doubt == "" }) {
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
