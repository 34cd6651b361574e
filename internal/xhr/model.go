package xhr

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/task"
)

// maxKinds bounds the samples that a model keeps. Those that are alike count as one.
const maxKinds = 128

// A model makes a record of a value: the page's own of its inputs, or one of a list of an item in a reply.
type model struct {
	Fields map[string]*field `json:"fields"`
	Guard  guard             `json:"guard"`
	// Base holds the conditions of the first sample.
	Base    traits    `json:"base,omitempty"`
	Samples []*sample `json:"samples,omitempty"`
	// Compared are the keys whose order among their neighbours matters: those that are read.
	Compared []string `json:"compared,omitempty"`
	// NewKeys counts, by an object's path, the samples that brought it new keys. Dictionaries are those that no longer count.
	NewKeys      map[string]int `json:"new_keys,omitempty"`
	Dictionaries []string       `json:"dictionaries,omitempty"`
	// Guesses is set if a value is not in the replies, and has only been the same so far.
	Guesses bool `json:"guesses,omitempty"`
	// Labels is set if such a value is not null. Ranges then count.
	Labels bool   `json:"labels,omitempty"`
	Ranges ranges `json:"ranges,omitempty"`
}

// A sample is all that learning needs of the pages, or items, that were alike.
type sample struct {
	// Differs holds the conditions that are not as in the model's Base.
	Differs traits `json:"differs,omitempty"`
	// Fits holds, by field, the places among its Ways of those that gave its value.
	Fits  map[string][]int `json:"fits"`
	Count int              `json:"count"`
}

func (m *model) condition(s *sample, name string) string {
	if kind, differs := s.Differs[name]; differs {
		return kind
	}
	return m.Base[name]
}

// A leaf is a field of the schema that is no object.
type leaf struct {
	name  string
	path  source
	shape *task.Shape
}

func leavesOf(shape *task.Shape, path source) (leaves []leaf) {
	if shape.Kind != task.Object {
		return []leaf{{path.String(), path, shape}}
	}
	for _, f := range shape.Fields {
		leaves = append(leaves, leavesOf(f, append(slices.Clip(path), step{Key: f.Name}))...)
	}
	return leaves
}

// learn takes one more sample. Call conclude after the last.
func (m *model) learn(shape *task.Shape, v any, seen survey, want any, p *Page) {
	m.dropDictionaries(seen)
	m.noteNewKeys(seen)
	if m.Guard.add(seen); m.Fields == nil {
		m.Fields, m.Base = map[string]*field{}, seen.conditions()
	}
	s, conditions := &sample{Differs: traits{}, Fits: map[string][]int{}, Count: 1}, seen.conditions()
	for _, known := range []traits{conditions, m.Base} {
		for name := range known {
			if conditions[name] != m.Base[name] {
				s.Differs[name] = conditions[name]
			}
		}
	}
	for _, l := range leavesOf(shape, nil) {
		if m.Fields[l.name] == nil {
			m.Fields[l.name] = &field{}
		}
		s.Fits[l.name] = m.Fields[l.name].fit(l, v, l.path.in(want), p)
	}
	m.keep(s)
	var keys []string
	for _, f := range m.Fields {
		for _, w := range f.Ways {
			keys = appendLastKeys(keys, w.sources())
		}
	}
	m.Ranges = m.Ranges.with(seen, keys)
}

// keep adds a sample. Once there are many, it joins one that the same ways fit. What the two differ in has then made
// no difference, and is no longer a condition.
func (m *model) keep(s *sample) {
	var nearest *sample
	for _, old := range m.Samples {
		if !maps.EqualFunc(old.Fits, s.Fits, slices.Equal) {
			continue
		}
		if maps.Equal(old.Differs, s.Differs) {
			old.Count++
			return
		}
		if nearest == nil || distance(old, s) < distance(nearest, s) {
			nearest = old
		}
	}
	if nearest == nil || len(m.Samples) < maxKinds/2 {
		m.Samples = append(m.Samples, s)
		return
	}
	merged := traits{}
	for _, known := range []traits{nearest.Differs, s.Differs} {
		for name := range known {
			if merged[name] = m.condition(s, name); m.condition(nearest, name) != merged[name] {
				merged[name] = anyKind
			}
		}
	}
	nearest.Differs, nearest.Count = merged, nearest.Count+1
}

// anyKind is a condition in which the pages of one sample differed.
const anyKind = "*"

func distance(a, b *sample) (n int) {
	for name, kind := range a.Differs {
		if b.Differs[name] != kind {
			n++
		}
	}
	return n + max(len(b.Differs)-len(a.Differs), 0)
}

// conclude works out each field's rules. With blind, the page has inputs that the model is not given.
func (m *model) conclude(shape *task.Shape, blind bool) {
	m.Guesses, m.Labels = false, false
	var read []source
	for _, l := range leavesOf(shape, nil) {
		f := m.Fields[l.name]
		if f == nil {
			continue
		}
		for _, w := range f.Ways {
			if w.Items != nil {
				w.Items.conclude(l.shape.Item, blind)
			}
		}
		f.Rules = m.rulesFor(l.name, blind)
		for w := range f.used() {
			m.Guesses = m.Guesses || w.Constant != nil
			m.Labels = m.Labels || w.Constant != nil && string(w.Constant) != "null"
			read = append(read, w.sources()...)
		}
	}
	m.Compared = appendLastKeys(nil, read)
	m.findDictionaries(read)
}

// appendLastKeys adds the key that each source ends in, unless it is there.
func appendLastKeys(keys []string, sources []source) []string {
	for _, s := range sources {
		if len(s) > 0 && !slices.Contains(keys, s[len(s)-1].Key) {
			keys = append(keys, s[len(s)-1].Key)
		}
	}
	return keys
}

func (m *model) matters(trait string) bool {
	if before, second, isOrder := strings.Cut(trait, orderMark); isOrder {
		return slices.Contains(m.Compared, lastKey(before)) || slices.Contains(m.Compared, second)
	}
	return m.Guesses || !strings.HasSuffix(trait, sizeMark)
}

// viable reports whether each field has a rule, proved or not.
func (m *model) viable() bool {
	for _, f := range m.Fields {
		if len(f.Rules) == 0 {
			return false
		}
	}
	return len(m.Fields) > 0 && len(m.Samples) <= maxKinds
}

// read returns the record, or why it is unsure. note, unless nil, is told where each field came from.
func (m *model) read(shape *task.Shape, v any, seen survey, p *Page, note func(leaf, *way)) (record any, doubt string) {
	m.dropDictionaries(seen)
	if doubt = m.Guard.novelty(seen, m.matters); doubt == "" && m.Labels {
		doubt = m.Ranges.novelty(seen, m.Compared)
	}
	if doubt != "" {
		return nil, doubt
	}
	var values []any
	var conditions traits
	condition := func(name string) string {
		if conditions == nil {
			conditions = seen.conditions()
		}
		return conditions[name]
	}
	for _, l := range leavesOf(shape, nil) {
		value, by, doubt := m.Fields[l.name].read(l, v, condition, p)
		if doubt != "" {
			return nil, strings.TrimPrefix(l.name+": "+doubt, ": ")
		}
		if values = append(values, value); note != nil {
			note(l, by)
		}
	}
	record, _ = shape.Assemble(values)
	return record, ""
}

func constant(v any) json.RawMessage {
	text, _ := json.Marshal(v) // it came from JSON
	return text
}
