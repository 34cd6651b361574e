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

// load returns a call's reply, with all parts of its list. It is nil if the site says that there is nothing.
func (c *call) load(request Request, in inputs, page *Page, send Send) (any, error) {
	get := func(r Request) (any, error) {
		body, err := send(r, !c.Used && c.First.constant() && c.Next == nil)
		reply, ok := decode(body)
		if err == nil && !ok && len(body) > 0 {
			err = Doubt("the answer to " + r.String() + " is not JSON")
		}
		return reply, err
	}
	first, err := get(request)
	if err != nil || c.Next == nil {
		return first, err
	}
	// Seen once, a cursor that cannot be made looks like a constant.
	if c.Parts < 2 || !c.Next.from(previousRoot, pagingRoot) {
		return nil, Doubt("it is not plain how the page asks for the rest of its list")
	}
	list := newParts(first)
	for more := len(list.items) > 0; more; {
		request, ended, doubt := c.Next.request(list.inputs(in), page)
		if len(list.seen) > maxParts || len(list.items) > maxItems {
			doubt = "the list is too long"
		}
		if doubt != "" {
			return nil, Doubt(doubt)
		} else if ended {
			break
		}
		part, err := get(request)
		if err != nil {
			return nil, err
		} else if part == nil && c.Next.from(pagingRoot) { // a page past the last
			break
		}
		var isList bool
		if isList, more = list.add(part); !isList || !more && c.goesOn(list, part, request, in, page) {
			return nil, Doubt("the answer to " + request.String() + " holds no part of the list")
		}
	}
	return list.whole(), nil
}

// goesOn reports whether a reply that brought nothing new names another request than the one that it answers.
func (c *call) goesOn(list *parts, reply any, answered Request, in inputs, page *Page) bool {
	after := *list
	after.last = reply
	next, ended, doubt := c.Next.request(after.inputs(in), page)
	return !ended && (doubt != "" || next.URL+next.Body != answered.URL+answered.Body)
}
