package find

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
)

// marks names the trait that holds a record's links and hidden values. No column is called so.
const marks = "\x00"

// Traits are what a record shows, by the names of its parts.
type Traits map[string]string

// TraitsOf returns those of a record. They outlast its page.
func TraitsOf(r outline.Record) Traits {
	traits := Traits{marks: strings.Clone(r.Marks), "url": strings.Clone(r.URL)}
	for _, part := range r.Parts {
		traits[strings.Clone(part[0])] = strings.Clone(part[1])
	}
	return traits
}

// Same reports whether two records look alike in every way.
func (t Traits) Same(other Traits) bool { return maps.Equal(t, other) }

// Items knows the records of a list again by what they show, wherever they have moved. It never goes by position.
type Items struct {
	all []Traits
	// compared names the traits that together tell the items apart, and unique those that each do so alone.
	compared, unique []string
	// named lists all their parts, unless a key tells them apart.
	named []string
	// owners holds, for each unique trait, the item that has each value.
	owners map[string]map[string]int
}

// NewItems works out what tells records apart: the part called key or, without one, all that they show but their
// numbering. Names lists their parts in order.
func NewItems(all []Traits, names []string, key string) (*Items, error) {
	s := &Items{all: all, owners: map[string]map[string]int{}}
	if len(all) == 0 {
		return s, nil
	}
	if s.named = names; key != "" {
		s.named, names = nil, append(slices.Clone(names), "url")
		at := slices.IndexFunc(names, func(name string) bool { return outline.Fold(name) == outline.Fold(key) })
		if at < 0 {
			return nil, fault.New(fault.NoTarget, "the matches have no %q to be their `key`; they have %q", key, names)
		}
		s.compared = names[at : at+1]
	} else if s.compared = slices.DeleteFunc(slices.Clone(names), s.counts); s.twins() >= 0 {
		s.compared = append(s.compared, marks)
	}
	if at := s.twins(); at >= 0 {
		var shown []string
		for _, name := range names {
			shown = append(shown, all[at][name])
		}
		return nil, fault.New(fault.Ambiguous, "two of the matches cannot be told apart, so one might be done twice: %.200q. "+
			"Give the step a `key`: a column that differs in every row", strings.Join(shown, " "))
	}
	candidates := s.compared
	if key == "" && !slices.Contains(candidates, marks) {
		candidates = append(slices.Clone(candidates), marks)
	}
	for _, name := range candidates {
		owners := map[string]int{}
		for i, item := range all {
			owners[item[name]] = i
		}
		if _, blank := owners[""]; !blank && len(owners) == len(all) {
			s.unique, s.owners[name] = append(s.unique, name), owners
		}
	}
	return s, nil
}

// counts reports a part that goes up or down by one from each record to the next. It may be only the row's number.
func (s *Items) counts(name string) bool {
	previous := 0
	for i, item := range s.all {
		n, err := strconv.Atoi(strings.Trim(item[name], "#.) "))
		if err != nil || i > 0 && n != previous+1 && n != previous-1 {
			return false
		}
		previous = n
	}
	return len(s.all) > 1
}

// twins returns an item that agrees with an earlier one in all that is compared, or -1.
func (s *Items) twins() int {
	seen := map[string]bool{}
	for i, item := range s.all {
		var id string
		for _, name := range s.compared {
			id += fmt.Sprintf("%q", item[name])
		}
		if seen[id] {
			return i
		}
		seen[id] = true
	}
	return -1
}

// Find returns those of a page's records that are item i. A record that has changed, as a time such as "2 minutes ago"
// does, is still known by what is the item's alone.
func (s *Items) Find(i int, records []outline.Record) (found []outline.Record) {
	var changed []outline.Record
	for _, r := range records {
		traits := TraitsOf(r)
		if owner, known := s.owners[marks][traits[marks]]; known && owner != i {
			continue // it has another item's link, though by now it may show what this one did
		}
		if s.agree(s.all[i], traits) {
			found = append(found, r)
		} else if own, others := s.Resembles(i, r); own > 0 && 2*own >= len(s.unique) && !others {
			changed = append(changed, r)
		}
	}
	if len(found) == 0 {
		return changed
	}
	return found
}

// Resembles counts the traits in which a record has a value that only item i had, and reports one of another item.
func (s *Items) Resembles(i int, r outline.Record) (own int, others bool) {
	traits := TraitsOf(r)
	for _, name := range s.unique {
		if owner, known := s.owners[name][traits[name]]; known && owner == i {
			own++
		} else if known {
			others = true
		}
	}
	return own, others
}

// serial matches one word with a digit, and isoDate the one kind of it that is no record's number.
var serial, isoDate = regexp.MustCompile(`^#?[\pL_-]*\d[\pL\d_-]*$`), regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)

// Renumbered reports a record that has other links than item i, and differs in the first part that looks like its number.
// Among few items, a customer or a total is one's alone, though other rows of the table have it too.
func (s *Items) Renumbered(i int, r outline.Record) bool {
	traits, was := TraitsOf(r), s.all[i]
	at := slices.IndexFunc(s.named, func(name string) bool {
		rowNumber := len(was[name]) < len("100") && !slices.Contains(s.compared, name)
		return serial.MatchString(was[name]) && !isoDate.MatchString(was[name]) && !rowNumber
	})
	sameLinks := was[marks] != "" && traits[marks] == was[marks] || was["url"] != "" && traits["url"] == was["url"]
	return at >= 0 && traits[s.named[at]] != was[s.named[at]] && !sameLinks
}

// HasAny reports whether one of a page's records is an item, which shows the page to be the list.
func (s *Items) HasAny(records []outline.Record) bool {
	return slices.ContainsFunc(records, func(r outline.Record) bool {
		traits := TraitsOf(r)
		return slices.ContainsFunc(s.all, func(item Traits) bool { return s.agree(item, traits) })
	})
}

func (s *Items) agree(a, b Traits) bool {
	return !slices.ContainsFunc(s.compared, func(name string) bool { return a[name] != b[name] })
}
