package dom

import (
	"encoding/json"
	"iter"
	"regexp"
	"strings"
)

// maxAssignments are tried in one script; each may be read to the script's end.
const maxAssignments = 64

// Embedded is JSON that a script element holds.
type Embedded struct {
	JSON string
	// Name is the script's id, or the variable that the JSON is assigned to. JSON-LD has none, and is Linked.
	Name   string
	Linked bool
}

// Embedded yields the JSON in the scripts at and below n. That of a script which holds only JSON has not been checked.
func (n Node) Embedded() iter.Seq[Embedded] {
	return func(yield func(Embedded) bool) {
		for script := range n.Find("script") {
			more := true
			switch kind := strings.ToLower(script.Attr("type")); {
			case strings.Contains(kind, "ld+json"):
				more = yield(Embedded{JSON: script.source(), Linked: true})
			case strings.Contains(kind, "json"):
				more = yield(Embedded{JSON: script.source(), Name: script.Attr("id")})
			case runs(script):
				more = assignments(script.source(), yield)
			}
			if !more {
				return
			}
		}
	}
}

var assignment = regexp.MustCompile(`([\w$]+)["']?\]?\s*=\s*$`)

func assignments(source string, yield func(Embedded) bool) (more bool) {
	for tries := 0; tries < maxAssignments; {
		at := strings.IndexAny(source, "{[")
		if at < 0 {
			break
		}
		before, rest := source[max(0, at-80):at], source[at:]
		source = rest[1:]
		if !strings.HasSuffix(trimSpace(before), "=") || !strings.Contains(rest[:min(len(rest), 40)], `"`) {
			continue
		}
		tries++
		var value json.RawMessage
		if name := assignment.FindStringSubmatch(before); name != nil &&
			json.NewDecoder(strings.NewReader(rest)).Decode(&value) == nil {
			if !yield(Embedded{JSON: rest[:len(value)], Name: name[1]}) {
				return false
			}
			source = rest[len(value):]
		}
	}
	return true
}
