package skip

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// String lists the plan's parties.
func (plan *Plan) String() string { return strings.Join(plan.Parties, ", ") }

// Doubt says why a page that was loaded by a plan may have other values in full, or returns "". The page is nil if it could
// not be read.
func (p *Proof) Doubt(plan *Plan, omitted *Page) string {
	var marks []string
	doubt := "it could not be read"
	if omitted != nil {
		marks = marksOf(omitted.Tree)
		_, doubt = plan.reaches(omitted)
		mayFill := func(name string) bool { return plan.parties[name].mayFill() }
		if doubt == "" && omitted.Lacks != "" && slices.ContainsFunc(plan.Parties, mayFill) {
			doubt = "a script may fill in " + omitted.Lacks
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if plan != p.plan {
		return "the proof has ended"
	}
	if doubt == "" {
		doubt = p.lacks(omitted.Load)
	}
	if strange := p.strange(plan, marks); doubt == "" && len(strange) > 0 {
		doubt = "a script names " + strange[0][1:] + ", which is new on this page"
	}
	if doubt != "" {
		if p.doubts++; p.doubts >= maxDoubts && 2*p.doubts > p.omitted {
			p.end()
		}
	}
	return doubt
}

// Agreed takes in a page that was in doubt, and has turned out to have the same values in full.
func (p *Proof) Agreed(plan *Plan, omitted *Page) {
	marks := marksOf(omitted.Tree)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.note(p.strange(plan, marks))
}

// Compare takes in two loads of a page that have the same values, and says what speaks against the plan, if anything. A
// proved plan is refuted by what [Proof.Doubt] would not have seen on the pages that were read by it.
func (p *Proof) Compare(plan *Plan, full *Load, omitted *Page) (objection string, refuted *Refutation) {
	marks := marksOf(omitted.Tree)
	culprit, objection := plan.reaches(omitted)
	unwatched := func(name string) bool { return !slices.Contains(plan.Globals, name) }
	var unseen string
	if !runsAlike(full, omitted.Load) {
		unseen = "the page's own code runs in another way"
	} else if i := slices.IndexFunc(omitted.Missed, unwatched); i >= 0 {
		unseen = "the page looks for " + omitted.Missed[i]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if unseen != "" && p.isProved(plan) {
		return unseen, p.refute(plan, unseen)
	}
	if !p.follows(plan) {
		return "", nil
	}
	if objection = cmp.Or(objection, p.lacks(omitted.Load), unseen); objection != "" {
		p.object(culprit)
		return objection, nil
	}
	p.note(p.strange(plan, marks))
	p.agree(omitted)
	return "", nil
}

// Differed takes in a page that has other values by a plan than in full, or none. That refutes one which has been proved.
func (p *Proof) Differed(plan *Plan) *Refutation {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isProved(plan) {
		return p.refute(plan, "a page has other values")
	}
	if p.follows(plan) {
		p.object("")
	}
	return nil
}

// Unclear takes in a page whose loads could not be compared, as when it changes all the time. The plan is given up.
func (p *Proof) Unclear(plan *Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.follows(plan) {
		p.object("")
	}
}

func (p *Proof) isProved(plan *Plan) bool { return plan.Proved || p.follows(plan) && p.plan.Proved }

func (p *Proof) refute(plan *Plan, what string) *Refutation {
	p.end()
	return &Refutation{Reason: what + " without the scripts of " + plan.String(), ForGood: true}
}

// follows reports whether a plan that a job was given is still the one, though it may have been proved meanwhile.
func (p *Proof) follows(plan *Plan) bool {
	return p.plan != nil && slices.Equal(plan.Scripts, p.plan.Scripts)
}

// object gives up the present plan. Unless the party at fault is known, the next ones look for it by halves.
func (p *Proof) object(culprit string) {
	switch {
	case p.plan.Proved:
		p.restart()
	case culprit != "":
		p.drop(culprit)
	case len(p.untried) == 0:
		p.end() // it has agreed on other pages, so it has a bearing on some
	default:
		group := p.untried[0]
		if p.untried = p.untried[1:]; len(group) > 1 {
			p.untried = append(p.untried, group[:len(group)/2], group[len(group)/2:])
		}
		p.replan()
	}
}

func (p *Proof) agree(omitted *Page) {
	if len(p.untried) > 0 {
		if p.accepted, p.untried = p.plan.Parties, p.untried[1:]; len(p.untried) > 0 {
			p.replan()
			return
		}
	}
	for _, name := range omitted.Missing {
		p.missing[name] = true
	}
	for field, found := range omitted.Found {
		p.found[field] = p.found[field] || found
	}
	// Nothing is known of the ways to a field that no page has had.
	whole := !slices.Contains(slices.Collect(maps.Values(p.found)), false)
	switch p.agreed++; {
	case p.plan.Proved || p.agreed < agreements:
	case !whole && p.agreed >= maxAgreements:
		p.end()
	case whole:
		proved := *p.plan
		proved.Proved, proved.Globals = true, slices.Sorted(maps.Keys(p.missing))
		p.plan = &proved
	}
}

// reaches names a party that could get at a page's record, and says how.
func (plan *Plan) reaches(omitted *Page) (culprit, how string) {
	ways := reachOf(omitted)
	for _, name := range plan.Parties {
		if how := ways.by(plan.parties[name]); how != "" {
			return name, "a script of " + name + " " + how
		}
	}
	return "", ""
}

// lacks says how a page has shown that it needs what was left out, or returns "".
func (p *Proof) lacks(omitted *Load) string {
	if len(omitted.Missed) > 0 {
		return "the page looks for " + omitted.Missed[0]
	}
	if slices.ContainsFunc(omitted.Errors, func(text string) bool { return !p.harmless[text] }) {
		return "the page's scripts fail in a new way"
	}
	return ""
}

// strange returns the marks that the plan's code uses, and that are not known to be harmless.
func (p *Proof) strange(plan *Plan, marks []string) []string {
	return slices.DeleteFunc(marks, func(mark string) bool {
		uses := func(name string) bool { return plan.parties[name].code.uses(mark) }
		return p.harmless[mark] || !slices.ContainsFunc(plan.Parties, uses)
	})
}

// runsAlike reports whether each function of the scripts that remain has run without the others too. One that has not was
// called by them, or on their word.
func runsAlike(full, omitted *Load) bool {
	site := PartyOf(full.URL)
	for script, functions := range full.Ran {
		ran := map[string]bool{}
		for _, name := range omitted.Ran[script] {
			ran[name] = true
		}
		remains := len(ran) > 0 || PartyOf(script) == site
		if remains && slices.ContainsFunc(functions, func(name string) bool { return !ran[name] }) {
			return false
		}
	}
	return true
}
