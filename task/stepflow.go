package task

import (
	"cmp"
	"regexp"
	"slices"
)

const (
	defaultRounds, defaultMatches = 20, 1000
	maxLimit                      = 10_000
)

// Most returns the limit of a repeat or of a loop over matches.
func (s *Step) Most() int {
	if s.ForEachMatch != nil {
		return cmp.Or(s.Limit, defaultMatches)
	}
	return cmp.Or(s.Limit, defaultRounds)
}

// checkFlow reports a mistake in the keys that steer a step.
func (s *Step) checkFlow(p path, in stepScope) error {
	switch outcomes := len(s.FirstOf) > 0; {
	case len(s.Else) > 0 && in.outcome:
		return p.at("else").errorf("belongs beside `first_of`, not in one of its outcomes")
	case len(s.Else) > 0 && s.If == nil && !outcomes:
		return p.at("else").errorf("needs an `if` or a `first_of` in the same step")
	case len(s.Else) > 0 && s.If != nil && outcomes:
		return p.at("else").errorf("could belong to `if` or to `first_of`: put the step with `first_of` under `steps`")
	case len(s.Else) > 0 && s.Commit && outcomes:
		return p.at("else").errorf("cannot follow a commit whose outcome is unknown: name the outcome under `first_of`")
	case outcomes && s.Expect != nil:
		return p.at("expect").errorf("cannot stand beside `first_of`: make it one of the outcomes")
	case outcomes && s.Optional:
		return p.at("optional").errorf("cannot stand beside `first_of`: use `if` or `else`")
	case in.outcome && s.If == nil:
		return p.errorf("needs an `if`: the outcome to wait for")
	case s.Means != "" && !in.outcome:
		return p.at("means").errorf("belongs to one of the outcomes under `first_of`")
	case s.Limit < 0 || s.Limit > maxLimit:
		return p.at("limit").errorf("must be from 1 to %d", maxLimit)
	case in.login && s.Skip != "":
		return p.at("skip").errorf("a login has no row to skip")
	case s.ForEachMatch != nil && s.ForEachMatch.Nth != 0:
		return p.at("for_each_match", "nth").errorf("would leave one match: take it away")
	case s.Skip+s.Fail != "" && s.Expect != nil:
		return p.at("expect").errorf("would never be checked, as the row ends here")
	}
	for i := range s.FirstOf {
		if err := s.checkMeaning(p.at("first_of", i), &s.FirstOf[i]); err != nil {
			return err
		}
	}
	return cmp.Or(s.Until.check(p.at("until")), s.Next.check(p.at("next")), s.checkItems(p, in),
		s.If.checkPlainText(p.at("if")), s.Until.checkPlainText(p.at("until")))
}

// checkMeaning sees to it that no outcome of a commit is left to be guessed.
func (s *Step) checkMeaning(p path, outcome *Step) error {
	switch c := outcome.If; {
	case c == nil: // its own check says so
	case !slices.Contains([]string{"", MeansSaved, MeansRefused}, outcome.Means):
		return p.at("means").errorf("must be saved or refused, not %q", outcome.Means)
	case outcome.Means != "" && !s.Commit:
		return p.at("means").errorf("needs `commit: true` on the step that has the `first_of`")
	case !s.Commit:
	case !c.OnPage():
		return p.at("if").errorf("must look at the page, to tell what became of the commit")
	case outcome.Means == MeansRefused && *c != (Condition{Text: c.Text}):
		return p.at("if").errorf("must be only a text, as under `reject`: the words by which the site refuses")
	case outcome.Means == "" && !(&Acting{Steps: []Step{*outcome}}).MarksCommit():
		return p.errorf("needs `means: saved` or `means: refused`. If it is a question, mark the step that answers it `commit`")
	}
	return nil
}

// leavesOutcomeOpen reports a commit that does not say how its outcome shows.
func (s *Step) leavesOutcomeOpen() bool {
	return s.Commit && s.Expect == nil && len(s.FirstOf) == 0 && s.Download == nil
}

// checkItems reports an `of` that names no loop around the step, or two.
func (s *Step) checkItems(p path, in stepScope) error {
	if _, item := s.List(); s.ForEachMatch != nil && slices.Contains(in.items, item) {
		return p.at("for_each_match").errorf("a loop around this one has an item called %q: give this one another with `as`",
			item)
	}
	verb, target := s.Verb()
	if verb == "press" {
		verb = "on"
	}
	keys, targets := []string{verb, "to", "next"}, []*Target{target, s.To, s.Next}
	for key, c := range s.conditions() {
		keys, targets = append(keys, key), append(targets, c.Element())
	}
	for i, t := range targets {
		if t != nil && t.Of != "" && !slices.Contains(in.items, t.Of) {
			return p.at(keys[i], "of").errorf("no `for_each_match` around this step has an item called %q%s",
				t.Of, suggest(t.Of, in.items))
		}
	}
	return nil
}

var comparison = regexp.MustCompile(`[=!<>]=|[<>] *-?\d|\}\} *[<>] *\{\{`)

// checkPlainText reports a comparison that would be looked for as words on the page, and never be found.
func (c *Condition) checkPlainText(p path) error {
	if c != nil && comparison.MatchString(c.Text) && checkExpression(p, c.Text) == nil {
		return p.errorf("%q would be looked for on the page. To compare, write {test: %[1]q}", c.Text)
	}
	return nil
}
