package extractor

import (
	"cmp"
	"slices"
	"strings"
)

// sightAll applies each of a field's locators, and weighs what each finds against what the others do.
func (s *Surface) sightAll(l *leaf, locators []sharedLocator) []sharedMatch {
	all := make([]sharedMatch, len(locators))
	var found []candidacy
	for i := range locators {
		if all[i] = s.sight(l, locators[i].convention); all[i].found {
			found = append(found, candidacy{&locators[i], &all[i]})
		}
	}
	slices.SortStableFunc(found, func(a, b candidacy) int { return cmp.Compare(a.loc.risk(), b.loc.risk()) })
	for _, c := range found {
		if c.got.usable() {
			s.weigh(c, found)
		}
	}
	return all
}

// A candidacy is a locator with what it has found.
type candidacy struct {
	loc *sharedLocator
	got *sharedMatch
}

// weigh notes what supports c's value, and what disputes it. found has the best locator first.
func (s *Surface) weigh(c candidacy, found []candidacy) {
	// A value is as good as the best locator that finds it, and the page's data answers only to other data.
	agreeing := except(found, func(other candidacy) bool { return !other.got.usable() || !equal(other.got.value, c.got.value) })
	best, data := agreeing[0].loc, &sharedLocator{}
	if at := slices.IndexFunc(agreeing, func(a candidacy) bool { return a.loc.Kind == byData && a.loc.Hits > 0 }); at >= 0 {
		data = agreeing[at].loc
		c.got.twice = !s.microdata[data.Name] &&
			slices.ContainsFunc(agreeing, func(a candidacy) bool { return a.loc.Kind == byClassName && a.loc.trusted() })
		if slices.Contains(agreeing[at].got.signs, ":sections") {
			c.got.sign(":sections")
		}
	}
	if data.Hits == 0 && (c.loc.isSection() || c.loc.Kind == byHeadline) || best.Overruled*2*hitsPerMiss > best.Hits {
		// What is harmless where another locator vouches for a value need not be so without.
		signs := []string{":alone"}
		for _, sign := range c.got.signs {
			signs = append(signs, message(":alone_and", sign))
		}
		c.got.signs = signs
	}
	if other := s.introducesOther(c.loc, *c.got); other.OK() {
		c.got.dispute = message(":shared_but", c.loc.String(), message(":named_rival", describe(other), quote(other.Text())))
	}
	for _, other := range found {
		against := best
		if other.loc.Kind == byData {
			against = data
		}
		if c.got.dispute == "" && other.loc.disputes(*other.got, against, *c.got) {
			c.got.dispute = message(":disputed_by", c.loc.String(), quote(c.got.value), other.loc.String())
		}
	}
}

// disputes reports whether what a locator finds puts another's value in doubt. It does if it has the longer record, even
// with nothing that could be used, such as data that is out of date. Many locators go with a field only on some sites,
// so one with a shorter record must be sure of itself, and nearly as good or else spotless markup.
func (loc *sharedLocator) disputes(own sharedMatch, other *sharedLocator, theirs sharedMatch) bool {
	const fewSites = 2
	nearlyAsGood := loc.risk() <= 2*other.risk()
	switch {
	case loc.Hits < fewSites || equal(own.value, theirs.value):
		return false
	case similar(own.value, theirs.value):
		return own.usable() && nearlyAsGood // the page spells it in two ways
	case own.flaw != "" && isTitleOf(own.value, theirs.value):
		return false
	case loc.Hits >= other.Hits && nearlyAsGood:
		return true
	}
	return own.usable() && len(own.outside) == 0 && len(loc.unfamiliar(own)) == 0 &&
		(nearlyAsGood || loc.Kind != byData && loc.Misses+loc.Overruled == 0 && loc.trusted())
}

// isTitleOf reports whether a text is a value and then the name of a site, as in "Kettle | Shop".
func isTitleOf(text, value any) bool {
	whole, _ := text.(string)
	part, _ := value.(string)
	rest, ok := strings.CutPrefix(whole, part+" ")
	return ok && part != "" && strings.IndexAny(rest, lineDividers+"-") == 0
}
