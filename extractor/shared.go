package extractor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// sharedRecipe is what a task's sites have taught about sites in general. It keeps no samples, only a tally for each
// locator, so neither its size nor the cost of a lesson grows with the sites.
type sharedRecipe struct {
	// Lessons counts the pages that it has learned from.
	Lessons int `json:"lessons"`
	// Recent holds hashes of the latest sites and records. A second page of a site, or a mirror's copy, confirms nothing.
	Recent []uint32                   `json:"recent,omitempty"`
	Fields map[string][]sharedLocator `json:"fields,omitempty"`
}

// A convention is a way in which many sites may hold a value.
type convention struct {
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	// Item is the tag of a list's items, if Name is that of an element around them.
	Item string `json:"item,omitempty"`
	// As is the code of a conversion or, for byWords, the value that the words mean, as JSON.
	As string `json:"as,omitempty"`
}

// The kinds of convention.
const (
	byData        = "data"     // a path in JSON-LD, or a meta tag, says what to look for in the visible text
	byItemprop    = "itemprop" // a path in microdata
	byClassName   = "class"    // ".name" or "#name"
	byTerm        = "label"
	byHeading     = "heading"
	byNextHeading = "next_heading" // the section that follows that of a heading
	byHeadline    = "h1"
	byWords       = "words"  // what the page says about a boolean or an enum
	byAbsence     = "absent" // nothing is found, in markup that is known to have no value
)

// isSection reports whether it goes by a heading, under which a site may put anything.
func (c convention) isSection() bool { return c.Kind == byHeading || c.Kind == byNextHeading }

// sitesToTrust is the run of sites on which a locator or a sign must have been right. Data that the page bears out is
// two witnesses. Markup alone is one, and needs more, the more so the less it says about what it holds.
func sitesToTrust(kind string) int {
	switch kind {
	case byClassName, byTerm, byHeading, byNextHeading, byAbsence:
		return 4
	case byHeadline:
		return 8
	}
	return 3
}

// sitesToKnow is the run of sites on which a sign must have been harmless. It is longer where it is a matter of taste
// whether the names of sections are items. It is shorter where the value has been found twice, by the page's data and by
// a plug-in's markup, unless the sign is about its own text.
func sitesToKnow(sign string, twice bool) int {
	switch {
	case sign == ":sections":
		return 3
	case twice && !strings.HasPrefix(sign, ":alone") && sign != ":several_lines" && sign != ":runs_together":
		return 1
	}
	return 2
}

// A tally counts the sites on which something has led to the model's value, and to another.
type tally struct {
	Hits int `json:"hits,omitempty"`
	// Run counts the hits since the last miss.
	Run    int `json:"run,omitempty"`
	Misses int `json:"misses,omitempty"`
	// Last is the lesson that last counted.
	Last int `json:"last"`
}

// reaches reports whether there have been enough hits. One miss, which may be the model's slip, is outweighed by a dozen.
// Each further one doubles the run that must follow, so what is wrong now and then is soon trusted no more.
func (t tally) reaches(hits int) bool {
	const perMiss = 12
	return t.Hits >= hits+perMiss*t.Misses && t.Run >= hits<<min(max(t.Misses-1, 0), 20)
}

// A sharedLocator is a convention with its record.
type sharedLocator struct {
	convention
	tally
	// Overruled counts its wrong values that another locator would have stopped.
	Overruled int `json:"overruled,omitempty"`
	// Signs holds the record of each thing that has been out of the ordinary about its values.
	Signs map[string]tally `json:"signs,omitempty"`
	// Lines is set if the model keeps the breaks in its values.
	Lines bool `json:"lines,omitempty"`
}

func (loc *sharedLocator) trusted() bool { return loc.reaches(sitesToTrust(loc.Kind)) }

// risk estimates how often it is wrong where it sees nothing unfamiliar.
func (loc *sharedLocator) risk() float64 {
	wrong := loc.Misses + loc.Overruled
	return float64(wrong+1) / float64(loc.Hits+wrong+2)
}

// unfamiliar returns those signs that have yet to prove harmless.
func (loc *sharedLocator) unfamiliar(g sharedMatch) []string {
	return except(g.signs, func(sign string) bool { return loc.Signs[sign].reaches(sitesToKnow(sign, g.twice)) })
}

// String names the convention for people. Results are taken back by this name.
func (c convention) String() string {
	var words phrases
	words.add(c.Kind == byData, "the visible text that %s gives", c.Name)
	words.add(c.Kind == byItemprop, "microdata %s", c.Name)
	words.add(c.Kind == byClassName, "%s", c.Name)
	words.add(c.Kind == byTerm, "after the label %q", c.Name)
	words.add(c.Kind == byHeading, "under the heading %q", c.Name)
	words.add(c.Kind == byNextHeading, "in the section after %q", c.Name)
	words.add(c.Kind == byHeadline, "h1")
	words.add(c.Kind == byWords, "the words %q, meaning %s", c.Name, c.As)
	words.add(c.Kind == byAbsence, "absent, where nothing is found and nothing is new")
	if len(words) == 0 {
		return ""
	}
	words.add(c.Item != "", "%s", c.Item)
	words.add(c.As != "" && c.Kind != byWords, "→ as %s", c.As)
	return strings.Join(words, " ")
}

// Shareable reports whether one site can teach the task to another. It cannot if the task has a list of records or
// fields that take judgement, or chooses by value.
func (x *Extractor) Shareable() bool {
	return len(x.judged) == 0 && len(x.leaves) > 0 && !slices.ContainsFunc(x.leaves, func(l *leaf) bool {
		return l.isRecords() || l.intent.ranks || len(l.intent.limits) > 0 || l.isList() && l.intent.filters
	})
}

func (r *Recipe) shared() *sharedRecipe {
	if r == nil || r.r.Shared == nil {
		return &sharedRecipe{}
	}
	return r.r.Shared
}

// Lessons returns the number of pages that a shared recipe has learned from.
func (r *Recipe) Lessons() int { return r.shared().Lessons }

// clone returns a copy whose locators can be changed. Their Signs must still be copied first.
func (sh *sharedRecipe) clone() *sharedRecipe {
	next := &sharedRecipe{Lessons: sh.Lessons, Recent: slices.Clone(sh.Recent), Fields: map[string][]sharedLocator{}}
	for name, locators := range sh.Fields {
		next.Fields[name] = slices.Clone(locators)
	}
	return next
}

// Distrusting returns a shared recipe in which the trusted locators that gave some evidence have had a miss.
func (r *Recipe) Distrusting(wrong []Evidence) *Recipe {
	next := r.shared().clone()
	for _, e := range wrong {
		for i := range next.Fields[e.Field] {
			if loc := &next.Fields[e.Field][i]; loc.trusted() &&
				(loc.String() == e.Shared || slices.Contains(e.Seconded, loc.String())) {
				loc.Run, loc.Misses = 0, loc.Misses+1
			}
		}
	}
	return &Recipe{recipe{Format: recipeFormat, Shared: next}}
}

// describe lists the locators that have been right on more than one site, the best first.
func (sh *sharedRecipe) describe() (all []Layout) {
	for _, name := range slices.Sorted(maps.Keys(sh.Fields)) {
		locators := except(sh.Fields[name], func(loc sharedLocator) bool { return loc.Hits < 2 })
		slices.SortStableFunc(locators, func(a, b sharedLocator) int { return cmp.Compare(a.risk(), b.risk()) })
		if len(locators) == 0 {
			all = append(all, Layout{Part: "on any site", Field: name, Note: "is not learned"})
		}
		for _, loc := range locators {
			lay := Layout{Part: "on any site", Field: name, Hits: loc.Hits, Trusted: loc.trusted()}
			lay.Locators = []string{loc.String()}
			all = append(all, lay)
		}
	}
	return all
}

func (sh *sharedRecipe) validate() error {
	for name, locators := range sh.Fields {
		for _, loc := range locators {
			if loc.String() == "" {
				return fmt.Errorf("the field %q has a locator of the unknown kind %q", name, loc.Kind)
			}
			if loc.Misses < 0 || anyOf(maps.Values(loc.Signs), func(t tally) bool { return t.Misses < 0 }) {
				return errors.New("a count is negative")
			}
		}
	}
	return nil
}
