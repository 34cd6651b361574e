package xhr

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// samplesToTrust is how many samples a rule, or a request, must have fitted before it is used.
const samplesToTrust = 3

// A rule says which of a field's ways to use: always the same, or by a condition, such as whether there is a sale price.
type rule struct {
	// On is the condition, or "".
	On string `json:"on,omitempty"`
	// Cases holds, for each kind of the condition, the ways that fitted all of its samples. A kind with none is a doubt.
	Cases map[string][]int `json:"cases"`
	// Proved is set if chance is no likely reason that it fits.
	Proved bool `json:"proved,omitempty"`
}

func (r rule) uses(way int) bool {
	for _, ways := range r.Cases {
		if slices.Contains(ways, way) {
			return true
		}
	}
	return false
}

// rulesFor returns the rule with no condition, if there is one, and otherwise every rule that one condition makes.
func (m *model) rulesFor(name string, blind bool) (rules []rule) {
	if r, ok := m.split(name, "", blind, 1); ok {
		return []rule{r}
	}
	varying := map[string]bool{}
	for _, s := range m.Samples {
		for condition := range s.Differs {
			varying[condition] = true
		}
	}
	for _, condition := range slices.Sorted(maps.Keys(varying)) {
		if r, ok := m.split(name, condition, blind, len(varying)); ok && condition != "" {
			rules = append(rules, r)
		}
	}
	// A kind of page that no way fits is rendered. But that explains nothing where another condition does.
	if slices.ContainsFunc(rules, rule.whole) {
		rules = slices.DeleteFunc(rules, func(r rule) bool { return !r.whole() })
	}
	// A condition that sets nearly every sample apart fits anything, so it gives way to one that is proved.
	if slices.ContainsFunc(rules, func(r rule) bool { return r.Proved }) {
		rules = slices.DeleteFunc(rules, func(r rule) bool { return len(r.Cases) > maxValues/2 && !r.Proved })
	}
	return rules
}

func (r rule) whole() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(r.Cases)), func(ways []int) bool { return ways == nil })
}

// split sorts the samples by a condition, one of so many that vary. It fails if the samples of one kind share no way,
// though each has some.
func (m *model) split(name, on string, blind bool, tried int) (r rule, ok bool) {
	f := m.Fields[name]
	r = rule{On: on, Cases: map[string][]int{}}
	counts, outcomes, total := map[string]int{}, map[string]int{}, 0
	for _, s := range m.Samples {
		kind, fits := m.condition(s, on), slices.Clone(s.Fits[name])
		if on == "" {
			kind = ""
		}
		if blind {
			fits = slices.DeleteFunc(fits, func(i int) bool { return f.Ways[i].Constant != nil })
		}
		if earlier := r.Cases[kind]; counts[kind] > 0 && len(earlier)+len(fits) > 0 {
			if fits = slices.DeleteFunc(fits, func(i int) bool { return !slices.Contains(earlier, i) }); len(fits) == 0 {
				return r, false
			}
		}
		if kind == anyKind {
			return r, false
		}
		r.Cases[kind], counts[kind], total = append([]int(nil), fits...), counts[kind]+s.Count, total+s.Count
	}
	related := false
	for kind, ways := range r.Cases {
		if outcomes[string(constant(ways))] += counts[kind]; ways == nil {
			continue
		}
		ok, related = true, related || slices.ContainsFunc(ways, func(i int) bool { return f.Ways[i].reads(on) })
		if counts[kind] < samplesToTrust-1 {
			r.Cases[kind] = []int{} // not nil: more samples will do
		}
	}
	r.Proved = total >= samplesToTrust && (on == "" || related || oddsAgainst(counts, outcomes, total) >= 20*float64(tried))
	return r, ok
}

// reads reports whether a condition is about a value that the way reads, or about what holds it.
func (w *way) reads(condition string) bool {
	path, other, isOrder := strings.Cut(condition, orderMark)
	return !strings.HasSuffix(condition, " value") && slices.ContainsFunc(w.sources(), func(s source) bool {
		own := ""
		for _, next := range s {
			if own += "\x1f" + next.Key; own == path || isOrder && own == path[:strings.LastIndexByte(path, 0x1f)+1]+other {
				return true
			}
		}
		return false
	})
}

// oddsAgainst estimates the odds against a condition's sorting the samples by outcome, if the two were unrelated.
// Each kind's first sample is free. Each further one must have the outcome of the first.
func oddsAgainst(kinds, outcomes map[string]int, total int) float64 {
	ways, _ := math.Lgamma(float64(total) + 1)
	for _, count := range outcomes {
		alike, _ := math.Lgamma(float64(count) + 1)
		ways -= alike
	}
	return math.Exp(ways) / math.Pow(float64(len(outcomes)), float64(max(len(kinds)-len(outcomes), 0)))
}
