package xhr

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// maxDepth is how far into a value sources and guards look.
	maxDepth = 24
	// maxSources bounds the ways to name one place.
	maxSources = 48
	// maxLabel is the longest text by which an item of a list is picked.
	maxLabel = 40
)

// A source is a way to a value among a page's inputs. Values are those of encoding/json, with numbers as json.Number.
type source []step

// A step takes a key of an object, unless it has a Pick.
type step struct {
	Key  string `json:"key,omitempty"`
	Pick string `json:"pick,omitempty"`
	// At is the place that pickAt takes. A negative one counts from the end.
	At int `json:"at,omitempty"`
	// By is what the other picks compare in each item, and Is the text that pickWhere looks for.
	By source `json:"by,omitempty"`
	Is string `json:"is,omitempty"`
}

// The picks. Recipes store them.
const (
	pickAt       = "at"
	pickWhere    = "where"
	pickLeast    = "least"
	pickGreatest = "greatest"
	pickAddress  = "address" // the parts of a text that is an address
)

// in returns nil if there is no such value.
func (s source) in(v any) any {
	for _, next := range s {
		v = next.in(v)
	}
	return v
}

func (s step) in(v any) any {
	list, _ := v.([]any)
	switch s.Pick {
	case "":
		object, _ := v.(map[string]any)
		return object[s.Key]
	case pickAddress:
		if text, _ := v.(string); isAddress(text) {
			return addressParts(text)
		}
	case pickAt:
		if -len(list) <= s.At && s.At < len(list) {
			return list[(s.At+len(list))%len(list)]
		}
	default:
		if at := s.index(list); at >= 0 {
			return list[at]
		}
	}
	return nil
}

// index returns the item that a pick by value takes, or -1.
func (s step) index(list []any) int {
	best, record := -1, 0.0
	for i, item := range list {
		if s.Pick == pickWhere {
			if textOf(s.By.in(item)) != s.Is {
				continue
			} else if best >= 0 {
				return -1
			}
			best = i
		} else if n, ok := figureOf(s.By.in(item)); ok && (best < 0 || n != record && n < record == (s.Pick == pickLeast)) {
			best, record = i, n
		}
	}
	return best
}

func (s source) String() string {
	var out strings.Builder
	for _, next := range s {
		switch next.Pick {
		case "":
			out.WriteString("." + next.Key)
		case pickAt:
			fmt.Fprintf(&out, "[%d]", next.At)
		case pickWhere:
			fmt.Fprintf(&out, "[%s=%q]", next.By, next.Is)
		case pickLeast, pickGreatest:
			fmt.Fprintf(&out, "[%s]", strings.TrimSpace(next.Pick+" "+next.By.String()))
		}
	}
	return strings.TrimPrefix(out.String(), ".")
}

// A trail is the way that a walk has taken to a value.
type trail []hop

// A hop is a step, or for a list the place that was taken in it.
type hop struct {
	step
	list []any
}

// walk visits v and all that is in it, in a fixed order. A trail is valid only during the visit.
func walk(v any, t trail, visit func(v any, t trail)) {
	if visit(v, t); len(t) >= maxDepth {
		return
	}
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			walk(v[key], append(t, hop{step: step{Key: key}}), visit)
		}
	case []any:
		for i, item := range v {
			walk(item, append(t, hop{step{Pick: pickAt, At: i}, v}), visit)
		}
	case string:
		if isAddress(v) && !slices.ContainsFunc(t, func(h hop) bool { return h.Pick == pickAddress || h.Key == addressRoot }) {
			walk(addressParts(v), append(t, hop{step: step{Pick: pickAddress}}), visit)
		}
	}
}

// sources returns the ways to name the trail's end. The first offer may also be the last, the cheapest and the
// selected one, and only other pages can tell which of those a script takes.
func (t trail) sources() []source {
	all := []source{nil}
	for i, h := range t {
		steps := []step{h.step}
		if h.list != nil {
			steps = h.picks(t[i+1:])
		}
		var longer []source
		for _, next := range steps {
			for _, s := range all {
				longer = append(longer, append(slices.Clip(s), next))
			}
		}
		all = longer[:min(len(longer), maxSources)]
	}
	return all
}

func (h hop) picks(rest trail) []step {
	steps := []step{h.step, {Pick: pickAt, At: h.At - len(h.list)}}
	var own source
	for _, next := range rest {
		own = append(own, next.step)
	}
	item, compared := h.list[h.At], []source{own}
	object, _ := item.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if len(own) != 1 || own[0].Key != key {
			compared = append(compared, source{{Key: key}})
		}
	}
	for i, by := range compared {
		var picks []step
		if _, isFigure := figureOf(by.in(item)); isFigure {
			picks = []step{{Pick: pickLeast, By: by}, {Pick: pickGreatest, By: by}}
		} else if text := textOf(by.in(item)); i > 0 && text != "" && len(text) <= maxLabel && Masked(text) == text {
			picks = []step{{Pick: pickWhere, By: by, Is: text}}
		}
		steps = append(steps, slices.DeleteFunc(picks, func(s step) bool { return s.index(h.list) != h.At })...)
	}
	return steps
}

// textOf returns a single value as a script would write it, and "" for any other.
func textOf(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case json.Number:
		return string(v)
	case bool:
		return fmt.Sprint(v)
	}
	return ""
}

// figureOf returns a number, or a text that is one, to compare it with others.
func figureOf(v any) (float64, bool) {
	text := textOf(v)
	if !plainNumber.MatchString(text) {
		return 0, false
	}
	n, err := json.Number(text).Float64()
	return n, err == nil
}
