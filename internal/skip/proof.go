package skip

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// A proof is begun after so many pages with other sites' scripts, so that a short batch does not pay for one.
	pagesBefore = 10
	// It takes so many full loads to find the parties, and then so many pages on which both loads agree.
	surveys, agreements = 3, 5
	// Each field must have had a value on one of those, and is waited for during so many.
	maxAgreements = 20
	// After that, one page in compareEvery is loaded in both ways.
	compareEvery = 25
	// The parties' code is loaded again after renewAfter, and in each batch. Past twice that, nothing is left out.
	renewAfter = 30 * time.Second
	// It is given up after so many restarts, or so many doubts that outnumber the pages without one.
	maxRestarts, maxDoubts = 3, 10
	maxParties, maxNoted   = 16, 10_000
	// So it is after so many studied pages in a row, since each costs more than an ordinary load.
	maxStudied = 300
)

// A Step says how to load a page.
type Step int

const (
	// Full is an ordinary load. Tell [Proof.Saw] of it.
	Full Step = iota
	// Survey is a full load that is studied. Give it to [Proof.Observe].
	Survey
	// Compare is a Survey, and then a load by the plan that is studied too. Give both to [Proof.Compare].
	Compare
	// Omit is a load by the plan. Ask [Proof.Doubt] about it, and load the page in full if there is one.
	Omit
)

// A Plan names the parties to leave out. It never changes.
type Plan struct {
	Omission

	Parties []string
	// Proved is set once pages may be read by it.
	Proved  bool
	parties map[string]*party
}

// A Refutation says that pages may have been read wrongly, and why.
type Refutation struct {
	Reason string
	// Since is when the parties' code was last as it had been, if it has changed.
	Since time.Time
	// ForGood is set if the scripts have turned out to have a bearing on a page.
	ForGood bool
}

// With returns a refutation that covers both. Either may be nil.
func (r *Refutation) With(other *Refutation) *Refutation {
	if r == nil || other == nil {
		return cmp.Or(r, other)
	}
	both := *r
	if both.ForGood = r.ForGood || other.ForGood; r.Since.IsZero() || !other.Since.IsZero() && other.Since.Before(r.Since) {
		both.Since = other.Since
	}
	return &both
}

// A Proof is what one worker knows about the other sites' scripts on one site, for one task. The zero value knows
// nothing. It is safe for concurrent use.
type Proof struct {
	mu       sync.Mutex
	pages    int
	restarts int
	over     bool
	// studied counts the pages since the last one that was loaded by a plan alone.
	studied int
	// overdue is held against the batches up to overdueFor, should one of them turn out to be still running.
	overdue    *Refutation
	overdueFor int64
	evidence
}

// evidence is what a restart forgets.
type evidence struct {
	surveyed int
	parties  map[string]*party
	// accepted parties have been left out with success, and the groups in untried are next. plan has the first of those too.
	accepted []string
	untried  [][]string
	plan     *Plan
	agreed   int
	// harmless holds the errors that full loads have too, and the marks that were on pages on which both loads agreed.
	harmless map[string]bool
	missing  map[string]bool
	// found says of each field whether it had an element on a page on which both loads agreed.
	found map[string]bool

	batch             int64
	renewed, renewing time.Time
	lastOmitted       time.Time
	omitted, doubts   int
	// absences counts the full loads in a row that lacked one of the plan's parties.
	absences int
}

// Next says how to load the page at an address. closing asks for the proof to be repeated.
func (p *Proof) Next(address string, batch int64, closing bool, now time.Time) (Step, *Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	step, plan := p.next(address, batch, closing, now)
	switch step {
	case Full:
	case Omit:
		p.studied, p.lastOmitted = 0, now
	case Survey, Compare:
		if p.studied++; p.studied > maxStudied {
			p.end()
			return Full, nil
		}
	}
	return step, plan
}

func (p *Proof) next(address string, batch int64, closing bool, now time.Time) (Step, *Plan) {
	switch age := now.Sub(p.renewed); {
	case p.over || p.pages < pagesBefore:
		return Full, nil
	case p.plan == nil:
		return Survey, nil
	case !p.plan.Proved || closing:
		return Compare, p.plan
	case batch > p.batch || age > 2*renewAfter || age > renewAfter && now.Sub(p.renewing) > renewAfter:
		p.renewing = now
		return Survey, nil
	case len(p.strange(p.plan, addressMarks(address))) > 0:
		return Compare, p.plan
	}
	if p.omitted++; p.omitted%compareEvery == 0 {
		return Compare, p.plan
	}
	return Omit, p.plan
}

// Saw counts a page that was read in full, and has loaded another site's script.
func (p *Proof) Saw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pages++
}

// Observe takes in a full load that began at some time. A page that has no record must not be given.
func (p *Proof) Observe(full *Load, batch int64, began time.Time) *Refutation {
	now := partiesOf(full)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.over {
		return nil
	}
	if p.plan == nil {
		p.survey(now)
	}
	p.note(full.Errors)
	if p.plan == nil {
		return nil
	}
	whole := true
	for _, name := range p.plan.Parties {
		switch {
		case p.parties[name].same(now[name]):
		case !p.plan.Proved:
			p.drop(name)
			return nil
		case now[name] == nil:
			whole = false
		default:
			return p.changed(name, batch, began)
		}
	}
	if !whole {
		if p.absences++; p.absences >= surveys { // the site has dropped it
			p.restart()
		}
		return nil
	}
	if p.absences = 0; began.After(p.renewed) {
		p.renewed = began
	}
	p.batch = max(p.batch, batch)
	return nil
}

// changed starts over, since a party's code is no longer what was proved. If the earlier batches have long been still, it is
// taken to have changed after them, unless one of them goes on.
func (p *Proof) changed(name string, batch int64, now time.Time) *Refutation {
	refuted := &Refutation{Reason: "a script of " + name + " has changed", Since: p.renewed}
	if batch > p.batch && now.Sub(p.lastOmitted) > 2*renewAfter {
		p.overdue, p.overdueFor, refuted = refuted.With(p.overdue), max(p.overdueFor, p.batch), nil
	}
	p.restart()
	return refuted
}

// Overdue returns, once, a refutation that was held back because a batch seemed to have ended.
func (p *Proof) Overdue(batch int64) (refuted *Refutation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if batch <= p.overdueFor {
		refuted, p.overdue = p.overdue, nil
	}
	return refuted
}

func (p *Proof) survey(now map[string]*party) {
	if p.surveyed++; p.surveyed == 1 {
		p.parties, p.harmless, p.missing, p.found = now, map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	maps.DeleteFunc(p.parties, func(name string, known *party) bool { return !known.same(now[name]) })
	if p.surveyed < surveys && len(p.parties) > 0 {
		return
	}
	names := slices.Sorted(maps.Keys(p.parties))
	names = names[:min(len(names), maxParties)]
	for _, name := range names {
		p.parties[name].code = codeOf(p.parties[name].texts)
	}
	for _, known := range p.parties {
		known.texts = nil
	}
	p.untried = [][]string{names}
	p.replan()
}

func (p *Proof) note(harmless []string) {
	for _, text := range harmless {
		if p.harmless != nil && len(p.harmless) < maxNoted {
			p.harmless[text] = true
		}
	}
}

// replan makes the plan that is to be tried next, or ends the proof if no party is left.
func (p *Proof) replan() {
	p.untried = slices.DeleteFunc(p.untried, func(group []string) bool { return len(group) == 0 })
	plan := &Plan{Parties: slices.Clone(p.accepted), parties: p.parties}
	if len(p.untried) > 0 {
		plan.Parties = append(plan.Parties, p.untried[0]...)
	}
	slices.Sort(plan.Parties)
	for _, name := range plan.Parties {
		plan.Scripts = append(plan.Scripts, p.parties[name].scripts...)
	}
	if p.plan, p.agreed = plan, 0; len(plan.Parties) == 0 {
		p.end()
	}
	clear(p.missing)
	clear(p.found)
}

func (p *Proof) drop(name string) {
	without := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
	}
	p.accepted = without(p.accepted)
	for i, group := range p.untried {
		p.untried[i] = without(group)
	}
	p.replan()
}

func (p *Proof) restart() {
	p.evidence = evidence{}
	p.restarts++
	p.over = p.restarts > maxRestarts
}

func (p *Proof) end() { p.over, p.evidence = true, evidence{} }
