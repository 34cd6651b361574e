package extractor

import (
	"cmp"
	"fmt"
	"slices"
)

// layout is the places that held a field on one group of samples, best first,
// or the way to find a list of records.
type layout struct {
	Places  []*place `json:"places,omitempty"`
	Records *records `json:"records,omitempty"`
	Hits    int      `json:"hits"`
	Trusted bool     `json:"trusted,omitempty"`
	// Overridden is set if an earlier layout is known to win where both are found.
	Overridden bool `json:"overridden,omitempty"`
	// Blind is set if it may be right only by the order in which the samples listed things.
	Blind bool `json:"blind,omitempty"`
	// Bounds are those of a list's items.
	Bounds *bounds `json:"bounds,omitempty"`
	Chosen chosen  `json:"chosen,omitempty"`
}

func (lay *layout) read(l *leaf, s scope) verdict {
	var got verdict
	if lay.Records != nil {
		got = lay.Records.read(l, s)
	} else {
		got = lay.readPlaces(l, s)
	}
	switch {
	case got.state != found || got.doubt != "":
	case lay.Blind:
		got.doubt = "the task chooses by value, and no figure on the page has told which to choose"
	case !lay.Trusted:
		got.doubt = fmt.Sprintf("its locators have been right on %d of the %d pages needed", lay.Hits, hitsToTrust)
	case got.value != nil:
		got.doubt = cmp.Or(lay.Bounds.objection(l, lay, got, s), lay.Chosen.objection(got.finding, s))
		got.strange = got.doubt != ""
	}
	return got
}

func (lay *layout) readPlaces(l *leaf, s scope) verdict {
	main := lay.Places[0]
	got := verdict{finding: main.look(l, s), strange: true}
	switch got.state {
	case missing:
		return lay.withoutMain(l, s)
	case unreadable:
		got.doubt = fmt.Sprintf("%s says %s, which gives no value", describe(got.nodes[0]), quote(got.text))
		return got
	case ambiguous:
		got.doubt = "its locators find several values"
		return got
	}
	why, kind := main.objection(l, got.finding, s)
	if kind != "" && !isMoney(got.text) && main.foundByLabel(got.finding, s) {
		// Its own label says more about a value than its neighbours do.
		ignored := []string{withinTrait, rivalTrait, crowdTrait}
		if !isConverted(l.value) {
			ignored = append(ignored, besideTrait, afterTrait)
		}
		why, kind = main.objection(l, got.finding, s, ignored...)
	}
	if kind != "" && main.Finders[0].kind() == byPosition && !l.isList() && !main.knowsKindOf(got.value) {
		// Counting has led to some other field, so a later layout may have this one.
		got.state, got.doubt = unreadable, why
		return got
	}
	// A second place with the same words vouches for a name. It does not for a
	// figure: a stale price is as likely to be repeated as a fresh one.
	excusable := kind != "" && isWording(got.value) && !slices.Contains(textTraits, kind)
	if excusable {
		if textWhy, textKind := main.objection(l, got.finding, s, placeTraits...); textKind != "" {
			why, excusable = textWhy, false
		}
	}
	return lay.crossCheck(l, s, got, why, excusable)
}

// crossCheck holds what the main place gave to the other places. why is the main
// place's own objection, which another may lift if it is excusable.
func (lay *layout) crossCheck(l *leaf, s scope, got verdict, why string, excusable bool) verdict {
	seen := false // by a reader, in another place
	for i, p := range lay.Places[1:] {
		if p.Frail && s.unaided && isWording(got.value) {
			continue
		}
		other := p.look(l, s)
		switch {
		case other.state != found:
			if l.isChoice() && !p.Witness && !p.Frail {
				why = "one of the texts that tell it is missing or new"
			}
		case p.Frail && isWording(got.value) && (isFragment(got.value, other.value) || isFragment(other.value, got.value)):
		case !same(other.value, got.value):
			if objection, _ := p.objection(l, other, s); objection == "" || !p.Witness {
				got.doubt = fmt.Sprintf("its locators disagree: %s or %s", quote(got.value), quote(other.value))
				return got
			}
		case p.Frail:
		default:
			got.agreed |= other.agreed << (bitsPerPlace * (i + 1))
			seen = seen || visible(other.nodes[0], s)
			if excusable && why != "" {
				if objection, _ := p.objection(l, other, s); objection == "" {
					why = ""
				}
			} else if why == "" && !visible(got.nodes[0], s) && visible(other.nodes[0], s) && !isWording(got.value) {
				why, _ = p.objection(l, other, s)
			}
		}
	}
	if why == "" && lay.Places[0].Shown && !seen {
		if value := unshown(got.finding, s); value != nil {
			why = fmt.Sprintf("the page's data says %s, which a reader does not see", quote(value))
		}
	}
	got.doubt, got.strange = why, why != ""
	return got
}

// withoutMain keeps a field from counting as absent while another place has it.
func (lay *layout) withoutMain(l *leaf, s scope) verdict {
	for _, p := range lay.Places[1:] {
		if other := p.look(l, s); other.state == found && other.value != nil && !p.Witness && !p.Frail {
			doubt := fmt.Sprintf("its main place is gone, though %s says %s", describe(other.nodes[0]), quote(other.text))
			return verdict{finding: finding{state: unreadable}, doubt: doubt, strange: true}
		}
	}
	return verdict{}
}

// isQuantity reports whether a field is one that pages often show a second value
// of, such as a former price or a rescheduled date, under the same label.
func isQuantity(l *leaf, text string) bool { return isConverted(l.value) || isMoney(text) }

func isWording(v any) bool {
	text, ok := v.(string)
	return ok && !isFigure(text) && !isAddress(text)
}
