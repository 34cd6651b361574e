package xhr

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// A field holds the ways that have given one of a record's values on some sample, and the rules for choosing among them.
type field struct {
	Ways  []*way `json:"ways,omitempty"`
	Rules []rule `json:"rules,omitempty"`
}

// A way gives a value by a Reading, as a Constant, or From a source: as it stands there, or as a list of Items.
type way struct {
	Reading  *reading        `json:"reading,omitempty"`
	Constant json.RawMessage `json:"constant,omitempty"`
	From     source          `json:"from,omitempty"`
	Items    *model          `json:"items,omitempty"`
	// After is the start of the list, if the HTML holds that.
	After source `json:"after,omitempty"`
	// Longest is the most items that there have been. A script may show only so many.
	Longest int `json:"longest,omitempty"`
	// Lost is set if it reads the reply to a request that is no longer made.
	Lost bool `json:"lost,omitempty"`
}

func (w *way) id() string {
	return string(constant([]any{w.Reading, w.Constant, w.From, w.After, w.Items != nil}))
}

func (w *way) sources() (sources []source) {
	if w.Reading == nil {
		return []source{w.From}
	}
	for _, h := range w.Reading.Holes {
		sources = append(sources, h.From)
	}
	return sources
}

func (w *way) read(l leaf, v any, p *Page) (value any, doubt string) {
	switch {
	case w.Constant != nil:
		value, _ = decode(w.Constant)
	case w.Items != nil:
		return w.readItems(l, v, p)
	case w.Reading == nil:
		value = w.From.in(v)
	default:
		switch text, ok := w.Reading.text(v, p); {
		case !ok:
			return nil, w.Reading.String() + " is written in a new way"
		case text == "":
		case isNumeric(l.shape):
			value = json.Number(text)
		default:
			value = text
		}
	}
	return value, ""
}

func isNumeric(shape *task.Shape) bool {
	return shape.Kind == task.Number || shape.Kind == task.Integer
}

func (w *way) start(v any) (start []any) {
	if w.After != nil {
		start, _ = w.After.in(v).([]any)
	}
	return slices.Clip(start)
}

func (w *way) readItems(l leaf, v any, p *Page) (value any, doubt string) {
	items, _ := w.From.in(v).([]any)
	list := w.start(v)
	if w.After != nil && len(list) == 0 {
		return nil, "the start of the list is not found in the HTML"
	}
	if len(items) > w.Longest {
		return nil, fmt.Sprintf("%s has never had as many as %d items", w.From, len(items))
	}
	for i, item := range items {
		record, doubt := w.Items.read(l.shape.Item, item, surveyOf(item, p.Now), p, nil)
		if doubt != "" {
			return nil, fmt.Sprintf("in item %d, %s", i+1, doubt)
		}
		list = append(list, record)
	}
	if list == nil {
		return nil, ""
	}
	return list, ""
}

// fit adds the ways that make want of v, and returns the places of all that do.
func (f *field) fit(l leaf, v, want any, p *Page) (fits []int) {
	known := map[string]bool{}
	for _, w := range f.Ways {
		known[w.id()] = true
	}
	for _, w := range propose(l, v, want, p) {
		if id := w.id(); !known[id] && len(f.Ways) < 2*maxReadings {
			known[id], f.Ways = true, append(f.Ways, w)
		}
	}
	for i, w := range f.Ways {
		if w.Lost {
			continue
		} else if w.Items != nil {
			if w.fitItems(l, v, want, p) {
				fits = append(fits, i)
			}
		} else if got, doubt := w.read(l, v, p); doubt == "" && equal(got, want) {
			fits = append(fits, i)
		}
	}
	return fits
}

// fitItems learns from each item, and reports whether there are as many as the page shows, and all can be read.
func (w *way) fitItems(l leaf, v, want any, p *Page) bool {
	// Of a long list, the items past these teach only if they are not read rightly as it is.
	const taught = 40
	items, _ := w.From.in(v).([]any)
	records, _ := want.([]any)
	start := w.start(v)
	if len(start)+len(items) != len(records) || !equal(start, records[:len(start)]) {
		return false
	}
	w.Longest = max(w.Longest, len(items))
	for i, item := range items {
		seen, record := surveyOf(item, p.Now), records[len(start)+i]
		if i >= taught {
			if i%taught == 0 {
				if w.Items.conclude(l.shape.Item, false); !w.Items.viable() {
					return false
				}
			}
			if got, doubt := w.Items.read(l.shape.Item, item, seen, p, nil); doubt == "" && equal(got, record) {
				continue
			}
		}
		w.Items.learn(l.shape.Item, item, seen, record, p)
	}
	w.Items.conclude(l.shape.Item, false)
	return len(items) == 0 || w.Items.viable()
}

// propose returns the ways that may make want of v.
func propose(l leaf, v, want any, p *Page) (ways []*way) {
	// The most that a script may add to a text, such as a unit, and to an address.
	const ownText, ownAddress = 24, 200
	own := append(source{{Key: recordRoot}}, l.path...)
	if equal(want, nil) {
		return []*way{{Constant: constant(nil)}}
	} else if equal(own.in(v), want) {
		ways = append(ways, &way{From: own})
	}
	if list, isList := want.([]any); isList {
		return append(ways, proposeLists(own, v, list)...)
	}
	var readings []reading
	switch text := textOf(want); {
	case isNumeric(l.shape):
		readings = wholeReadings(literal.Canonical(text), forNumber, v, p)
	case l.shape.Kind == task.Text:
		if readings = wholeReadings(text, forText|forDate, v, p); readings != nil || l.shape.Enum != nil {
			break
		} else if isAddress(text) {
			readings = composedReadings(text, forPart, ownAddress, v, p)
		} else {
			readings = composedReadings(text, forPart, ownText, v, p)
		}
	}
	for _, r := range readings {
		ways = append(ways, &way{Reading: &r})
	}
	if len(ways) == 0 || l.shape.Kind == task.Boolean || l.shape.Enum != nil {
		ways = append(ways, &way{Constant: constant(want)})
	}
	return ways
}

func proposeLists(own source, v any, want []any) (ways []*way) {
	const most = 12
	start, _ := own.in(v).([]any)
	walk(v, nil, func(value any, t trail) {
		items, isList := value.([]any)
		if !isList || len(t) > 0 && t[0].Key == recordRoot || len(ways) >= most {
			return
		}
		var after source
		if len(items) > 0 && len(items) < len(want) && len(start)+len(items) == len(want) {
			after = own
		} else if len(items) != len(want) {
			return
		}
		for _, s := range t.sources() {
			ways = append(ways, &way{From: s, Items: &model{}, After: after})
		}
	})
	return ways
}

// used yields the ways that a rule has.
func (f *field) used() iter.Seq[*way] {
	return func(yield func(*way) bool) {
		for i, w := range f.Ways {
			if slices.ContainsFunc(f.Rules, func(r rule) bool { return r.uses(i) }) && !yield(w) {
				return
			}
		}
	}
}

// read returns the value that all rules give, by every way that they have for it.
func (f *field) read(l leaf, v any, condition func(string) string, p *Page) (value any, by *way, doubt string) {
	if f == nil || !slices.ContainsFunc(f.Rules, func(r rule) bool { return r.Proved }) {
		return nil, nil, "the replies have not been seen to give it often enough"
	}
	var tried []int
	for _, r := range f.Rules {
		kind := ""
		if r.On != "" {
			kind = condition(r.On)
		}
		if len(r.Cases[kind]) == 0 {
			return nil, nil, "it may depend on " + readable(r.On)
		}
		for _, i := range r.Cases[kind] {
			if slices.Contains(tried, i) {
				continue
			}
			got, doubt := f.Ways[i].read(l, v, p)
			if tried = append(tried, i); doubt != "" {
				return nil, nil, doubt
			} else if by == nil {
				value, by = got, f.Ways[i]
			} else if !equal(got, value) {
				return nil, nil, "two ways to read it disagree"
			}
		}
	}
	return value, by, ""
}
