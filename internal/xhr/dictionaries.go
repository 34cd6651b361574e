package xhr

import (
	"maps"
	"slices"
	"strings"
)

// samplesWithNewKeys is how many samples must each bring an object new keys before it is taken for a dictionary, such as
// a package's dependencies. Its keys are data then, and what is in it stops counting, unless a value is read from it.
const samplesWithNewKeys = 3

// noteNewKeys counts the objects that have a key for the first time. Call it before the guard has taken the survey in.
func (m *model) noteNewKeys(seen survey) {
	grown := map[string]bool{}
	for name := range seen.traits {
		at := strings.LastIndexByte(name, 0x1f)
		if at > 0 && m.Guard.Traits[name] == nil && m.Guard.Traits[name[:at]] != nil && !strings.Contains(name[at:], orderMark) &&
			!strings.HasPrefix(name, "\x1f"+addressRoot+"\x1f") && !strings.HasPrefix(name, "\x1f"+recordRoot+"\x1f") {
			grown[name[:at]] = true
		}
	}
	if m.NewKeys == nil {
		m.NewKeys = map[string]int{}
	}
	for path := range grown {
		m.NewKeys[path]++
	}
}

// findDictionaries sets Dictionaries, given the sources that are read, and has the guard forget what no longer counts.
func (m *model) findDictionaries(read []source) {
	holders := map[string]bool{}
	for _, s := range read {
		path := ""
		for _, next := range s {
			if holders[path] = true; next.Pick == "" {
				path += "\x1f" + next.Key
			} else {
				path += "[]"
			}
		}
		// A name that has been shown as it is on a few pages, such as a brand, is content too.
		if v := m.Guard.Values[path]; v != nil && v.Free && len(v.Hashes) >= samplesToTrust && m.Guard.isPlainText(path) {
			*v = values{Varied: true}
		}
		holders[path] = true
	}
	m.Dictionaries = slices.DeleteFunc(slices.Sorted(maps.Keys(m.NewKeys)), func(path string) bool {
		// A value that has only been constant, such as whether there is a pool, may hang on any key.
		return m.Guesses || m.NewKeys[path] < samplesWithNewKeys || holders[path] || m.choosesBy(path)
	})
	maps.DeleteFunc(m.Guard.Traits, func(name string, _ []string) bool { return m.inDictionary(name) })
	maps.DeleteFunc(m.Guard.Values, func(name string, _ *values) bool { return m.inDictionary(name) })
}

// choosesBy reports whether a rule's condition is about something at a path or below it.
func (m *model) choosesBy(path string) bool {
	for _, f := range m.Fields {
		if slices.ContainsFunc(f.Rules, func(r rule) bool { return strings.HasPrefix(r.On, path) }) {
			return true
		}
	}
	return false
}

func (m *model) inDictionary(name string) bool {
	return slices.ContainsFunc(m.Dictionaries, func(path string) bool {
		return len(name) > len(path) && name[len(path)] == 0x1f && strings.HasPrefix(name, path)
	})
}

// dropDictionaries takes what is in them out of a survey.
func (m *model) dropDictionaries(seen survey) {
	maps.DeleteFunc(seen.traits, func(name, _ string) bool { return m.inDictionary(name) })
	maps.DeleteFunc(seen.values, func(name string, _ []string) bool { return m.inDictionary(name) })
}
