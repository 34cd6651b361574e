package xhr

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// Limits of a list that comes in parts. Past one, the page is rendered.
const (
	maxParts = 500
	maxItems = 20_000
)

// parts joins the replies that hold the parts of one list.
type parts struct {
	// list is where each reply holds its part.
	list        source
	first, last any
	items       []any
	seen        map[string]bool
}

func newParts(first any) *parts {
	list, items := longestList(first, 0)
	return &parts{list, first, first, slices.Clip(items), map[string]bool{string(constant(items)): true}}
}

// longestList looks for lists outside other lists.
func longestList(v any, depth int) (at source, longest []any) {
	object, isObject := v.(map[string]any)
	if !isObject || depth >= maxDepth {
		longest, _ = v.([]any)
		return nil, longest
	}
	weight := 0
	for _, key := range slices.Sorted(maps.Keys(object)) {
		below, list := longestList(object[key], depth+1)
		// A list of records outweighs a longer one of tags.
		w := len(list)
		if len(list) > 0 {
			record, _ := list[0].(map[string]any)
			w *= 1 + len(record)
		}
		if w > weight {
			at, longest, weight = append(source{{Key: key}}, below...), list, w
		}
	}
	return at, longest
}

// add reports whether a reply holds a list in the same place, and whether that is a new part.
func (p *parts) add(reply any) (isList, isNew bool) {
	items, isList := p.list.in(reply).([]any)
	key := string(constant(items))
	if len(items) == 0 || p.seen[key] {
		return isList, false
	}
	p.items, p.last, p.seen[key] = append(p.items, items...), reply, true
	return true, true
}

// inputs adds what the request for the next part can be made of.
func (p *parts) inputs(in inputs) inputs {
	number := func(n int) json.Number { return json.Number(strconv.Itoa(n)) }
	in = maps.Clone(in)
	in[previousRoot], in[pagingRoot] = p.last, map[string]any{
		"parts": number(len(p.seen)), "part": number(len(p.seen) + 1),
		"items": number(len(p.items)), "item": number(len(p.items) + 1),
	}
	return in
}

// whole returns the first reply, with all items in its list.
func (p *parts) whole() any {
	if len(p.seen) == 1 {
		return p.first
	}
	var put func(v any, at source) any
	put = func(v any, at source) any {
		if len(at) == 0 {
			return p.items
		}
		object, _ := v.(map[string]any)
		object = maps.Clone(object)
		object[at[0].Key] = put(object[at[0].Key], at[1:])
		return object
	}
	return put(p.first, p.list)
}
