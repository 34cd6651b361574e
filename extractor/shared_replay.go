package extractor

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// A sharedMatch is what a convention finds on a page.
type sharedMatch struct {
	// found is set if it finds anything at all.
	found bool
	value any
	nodes []dom.Node
	// flaw, if set, is why the value is never to be used.
	flaw string
	// dispute, if set, says which other locator finds something else.
	dispute string
	// signs are what is out of the ordinary. Each must be familiar to the locator.
	signs []string
	// twice is set if both the page's data and a trusted class lead to the value.
	twice bool
	// outside holds the words of elements that are like a list's items, and must belong to another field.
	outside []string
}

// maxValueSigns is how much may be unusual about a value that is still of use.
const maxValueSigns = maxLocatorSigns / 2

func (g *sharedMatch) usable() bool { return g.found && g.flaw == "" }

func (g *sharedMatch) sign(code string, args ...string) {
	const maxSign = 160
	if len(g.signs) <= maxValueSigns {
		g.signs = appendNew(g.signs, shorten(message(code, args...), maxSign))
	}
}

func (g *sharedMatch) spoil(code string, args ...string) {
	g.flaw = cmp.Or(g.flaw, message(code, args...))
}

// sight applies a convention other than byAbsence.
func (s *Surface) sight(l *leaf, c convention) (g sharedMatch) {
	if g, ok := s.sighted[sightKey{l, c}]; ok {
		return g
	}
	switch {
	case (c.Kind == byWords) != l.isChoice() || c.Kind == byAbsence:
	case c.Kind == byWords:
		g = s.sightChoice(l, c)
	case c.Kind == byData && l.isList():
		g = s.sightClaimedList(c)
	case c.Kind == byData:
		g = s.sightClaimed(l, c)
	case l.isList():
		g = s.sightMarkedList(c)
	default:
		g = s.sightMarked(l, c)
	}
	if len(g.signs) > maxValueSigns {
		g.spoil(":unlike_others")
	}
	g.signs = slices.Clip(g.signs)
	return put(&s.sighted, sightKey{l, c}, g)
}

type sightKey struct {
	leaf *leaf
	convention
}

// ReplayShared reads a page of a site that is not known, with a recipe that [Extractor.LearnShared] has made. Each
// value is the page's visible text. The caller still has to validate the data against the task's schema.
func (x *Extractor) ReplayShared(r *Recipe, s *Surface) (Reading, *Doubt) {
	sh := r.shared()
	chosen, values, evidence := make([]sharedMatch, len(x.leaves)), make([]any, len(x.leaves)), make([]Evidence, len(x.leaves))
	var nodes []dom.Node
	for i, l := range x.leaves {
		var why string
		if chosen[i], evidence[i], why = s.choose(l, sh.Fields[l.name]); why != "" {
			return Reading{}, &Doubt{Field: l.name, Reason: why}
		}
		values[i], nodes = chosen[i].value, append(nodes, chosen[i].nodes...)
	}
	if len(nodes) == 0 {
		return Reading{}, &Doubt{Reason: ":nothing_shared"}
	}
	for i, l := range x.leaves {
		why := s.leftOut(chosen[i], values)
		if values[i] == nil {
			evidence[i].Shared, why = s.vouchForAbsence(l, sh.Fields[l.name], nodes)
		}
		if why != "" {
			return Reading{}, &Doubt{Field: l.name, Reason: why}
		}
	}
	if notice := s.noticeNear(nodes); notice.OK() {
		return Reading{}, &Doubt{Reason: message(":new_notice", describe(notice), quote(notice.Text()))}
	}
	data, _ := x.shape.Assemble(values)
	return Reading{Data: data, Evidence: evidence}, nil
}

// MayComeToShare reports whether a page that is in doubt lacks only evidence from other sites: each field has a
// locator that finds it without a flaw.
func (x *Extractor) MayComeToShare(r *Recipe, s *Surface) bool {
	sound := func(g sharedMatch) bool { return g.found && g.flaw == "" }
	return !slices.ContainsFunc(x.leaves, func(l *leaf) bool {
		return !slices.ContainsFunc(s.sightAll(l, r.shared().Fields[l.name]), sound)
	})
}

// choose returns a field's value if a trusted locator finds it with nothing unfamiliar, and no credible one finds
// another. If no locator finds anything, it returns no value and no doubt.
func (s *Surface) choose(l *leaf, locators []sharedLocator) (_ sharedMatch, e Evidence, why string) {
	all, best, nearest := s.sightAll(l, locators), -1, -1
	for i, g := range all {
		loc := &locators[i]
		if g.found && (nearest < 0 || loc.risk() < locators[nearest].risk()) {
			nearest = i
		}
		if g.found && loc.objection(g) == "" && g.dispute == "" && (best < 0 || loc.risk() < locators[best].risk()) {
			best = i
		}
	}
	if best < 0 && nearest >= 0 {
		why = cmp.Or(locators[nearest].objection(all[nearest]), all[nearest].dispute)
	}
	if best < 0 {
		return sharedMatch{}, Evidence{Field: l.name}, why
	}
	got := all[best]
	if text, ok := got.value.(string); ok && locators[best].Lines && text == got.nodes[0].Text() {
		got.value = got.nodes[0].Lines(false)
	}
	e = appendEvidence(nil, l, result{match: match{nodes: got.nodes, text: got.nodes[0].Text(), value: all[best].value}})[0]
	e.Shared, e.Unusual = locators[best].String(), len(got.signs) > 0
	for i, g := range all {
		if i != best && g.usable() && locators[i].trusted() && equal(g.value, got.value) {
			e.Seconded = append(e.Seconded, locators[i].String())
		}
	}
	return got, e, ""
}

// objection says why the locator may not give what it has found, or returns "".
func (loc *sharedLocator) objection(g sharedMatch) string {
	switch unfamiliar := loc.unfamiliar(g); {
	case !loc.trusted():
		return message(":few_sites", loc.String())
	case g.flaw != "":
		return message(":shared_but", loc.String(), g.flaw)
	case len(unfamiliar) > 0:
		return message(":shared_but", loc.String(), unfamiliar[0])
	}
	return ""
}

// leftOut says if an element that is like a list's items is not among the record's values.
func (s *Surface) leftOut(g sharedMatch, values []any) string {
	if len(g.outside) == 0 {
		return ""
	}
	known := map[string]bool{}
	for _, value := range values {
		for _, item := range asList(value) {
			if text, ok := item.(string); ok {
				known[strings.TrimLeftFunc(fold(text), unicode.IsDigit)] = true
			}
		}
	}
	for _, words := range g.outside {
		if !known[strings.TrimLeftFunc(words, unicode.IsDigit)] { // an item may be numbered
			return message(":like_outside", quote(words))
		}
	}
	return ""
}

// noticeNear returns a sentence that is marked as a notice, such as "This offer has ended", and stands among the record's
// values or near them.
func (s *Surface) noticeNear(values []dom.Node) dom.Node {
	const near = 300 // letters
	if s.headline.OK() {
		values = append(slices.Clip(values), s.headline)
	}
	slices.SortFunc(values, inPageOrder)
	content := commonAncestor(values)
	for content.Order() > 0 && content.Tag() != "main" {
		content = content.Parent()
	}
	for _, n := range s.notices {
		isNear := func(value dom.Node) bool {
			at := s.starts[n.Order()]
			return s.starts[value.Order()]-near <= at && at <= s.starts[value.Order()+value.Size()]+near
		}
		if (content.Contains(n) || n.Attr("role") == "alert") && slices.ContainsFunc(values, isNear) &&
			!holdsAny(n, values) && !s.isAside(n) && !isAboutForm(n, values) {
			return n
		}
	}
	return dom.Node{}
}

// isAboutForm reports whether a notice is in a form, or by a box for an email address, and apart from the record.
func isAboutForm(notice dom.Node, values []dom.Node) bool {
	box := notice
	for range 3 {
		if box.Order() > 0 && !holdsAny(box.Parent(), values) {
			box = box.Parent()
		}
	}
	for n := notice; n.Order() > 0 && !holdsAny(n, values); n = n.Parent() {
		if n.Tag() == "form" {
			return true
		}
	}
	return anyOf(box.Find("input"), func(input dom.Node) bool {
		return strings.Contains(strings.ToLower(input.Attr("type")+input.Attr("name")), "email")
	})
}
