package extractor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rote/rote/dom"
)

// bounds is what the items of a list have had in common. "Every product" and "the
// products under $100" read the same pages alike until a dearer one comes, so an
// item that is outside them is asked about.
type bounds struct {
	// Up is how far above a plain value its item starts.
	Up int `json:"up,omitempty"`
	// Strict is set if the task may choose by value. Otherwise only sums of money
	// count, and only those far outside their range.
	Strict  bool               `json:"strict,omitempty"`
	Figures map[string]*extent `json:"figures,omitempty"`
	// Texts holds, by slot, the hash of a text that every item has had.
	Texts map[string]uint32 `json:"texts,omitempty"`
}

// extent is what one figure has been in the items that were kept.
type extent struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Free is set once the range has grown too often to be a limit.
	Free bool `json:"free,omitempty"`
	// Sides lists how it has stood to the numbers in the task's words.
	Sides []string `json:"sides,omitempty"`
	// Rising and Falling are set while every list has been in its order, with the
	// items that were left out at the end.
	Rising  bool `json:"rising,omitempty"`
	Falling bool `json:"falling,omitempty"`

	grown, pairs int
}

// How many samples may each widen a range before it stops counting.
const (
	loosePatience  = 2
	strictPatience = 8
)

// itemsForConstant is how many items must share a text before another one is news.
const itemsForConstant = 8

// listing is a list's items on one page.
type listing struct{ kept, left []dom.Node }

func (b *bounds) listingOf(lay *layout, got verdict, s scope) (items listing) {
	up := b.Up
	if lay.Records != nil {
		items.kept, up = got.nodes, lay.Records.Up
	} else {
		for _, n := range got.nodes {
			items.kept = append(items.kept, ancestor(n, up))
		}
	}
	if all := lay.finders()[0]; all.Only != nil && all.Only.Top > 0 {
		top := all.Only.Top
		all.Only = nil
		for i, key := range all.find(s) {
			if i >= top {
				items.left = append(items.left, ancestor(key, up))
			}
		}
	}
	return items
}

// fitBounds learns from the observations that a list's layout explains.
func fitBounds(l *leaf, lay *layout, g *group, all []observation) *bounds {
	only := lay.finders()[0].Only
	b := &bounds{Up: -1, Strict: l.wish.filters || g.leavesOut || only != nil && only.Top > 0, Figures: map[string]*extent{}}
	lists := map[uint]verdict{}
	for i := range g.hits.EachSet() {
		if got := lay.read(l, all[i].scope); got.state == found && !all[i].retired {
			if up := levelsApart(got.nodes); up >= 0 && (b.Up < 0 || up < b.Up) {
				b.Up = up
			}
			lists[i] = got
		}
	}
	b.Up = max(b.Up, 0)
	texts, counts, total := map[string]uint32{}, map[string]int{}, 0
	for _, i := range slices.Sorted(maps.Keys(lists)) {
		items := b.listingOf(lay, lists[i], all[i].scope)
		items.kept = items.kept[:min(len(items.kept), len(all[i].want.([]any)))] // nobody has vouched for the rest
		b.widen(l, items, g.leavesOut, only)
		for _, item := range items.kept {
			total++
			eachText(item, func(slot, text string) {
				if sum := hash(form(text)); form(text) == text && (counts[slot] == 0 || texts[slot] == sum) {
					texts[slot] = sum
					counts[slot]++
				}
			})
		}
	}
	maps.DeleteFunc(texts, func(slot string, _ uint32) bool { return counts[slot] < max(total, itemsForConstant) || len(lists) < 2 })
	b.Texts = texts
	for _, e := range b.Figures {
		// Figures that are all the same, or too few, are in every order.
		if !b.Strict || e.pairs == 0 {
			e.Rising, e.Falling = false, false
		}
	}
	return b
}

func (b *bounds) widen(l *leaf, items listing, leavesOut bool, only *sieve) {
	patience := loosePatience
	if b.Strict {
		patience = strictPatience
	}
	for slot, run := range b.runsOf(items) {
		if len(run.kept) == 0 {
			continue
		}
		low, high := slices.Min(run.kept), slices.Max(run.kept)
		e := b.Figures[slot]
		if e == nil {
			e = &extent{Low: low, High: high, Rising: true, Falling: true, Free: b.Strict && !l.wish.filters && !leavesOut}
			b.Figures[slot] = e
		}
		if b.outside(e, low) || b.outside(e, high) {
			e.grown++
		}
		e.Low, e.High = min(e.Low, low), max(e.High, high)
		e.Free = e.Free || e.grown >= patience && !leavesOut && only.slot() != slot
		e.Rising, e.Falling = e.Rising && run.inOrder(1), e.Falling && run.inOrder(-1)
		if low != high || len(run.left) > 0 {
			e.pairs++
		}
		for _, value := range run.kept {
			if sides := l.wish.sides(value); sides != "" && !slices.Contains(e.Sides, sides) {
				e.Sides = append(e.Sides, sides)
			}
		}
	}
}

// series is one figure down a list.
type series struct{ kept, left []float64 }

func (r series) with(value float64, kept bool) series {
	if kept {
		r.kept = append(r.kept, value)
	} else {
		r.left = append(r.left, value)
	}
	return r
}

func (b *bounds) runsOf(items listing) map[string]series {
	runs := map[string]series{}
	for i, item := range slices.Concat(items.kept, items.left) {
		for _, f := range b.figuresIn(item) {
			runs[f.slot] = runs[f.slot].with(f.value, i < len(items.kept))
		}
	}
	return runs
}

func (b *bounds) figuresIn(item dom.Node) (figures []figure) {
	if b.Strict {
		return figuresIn(item)
	}
	eachText(item, func(slot, text string) {
		if isMoney(text) {
			figures = append(figures, figure{slot: slot, value: amount(text)})
		}
	})
	return figures
}

// inOrder reports whether the kept figures rise, for a sign of 1, and none that was left out comes before their end.
func (r series) inOrder(sign float64) bool {
	for i := 1; i < len(r.kept); i++ {
		if sign*r.kept[i] < sign*r.kept[i-1] {
			return false
		}
	}
	return len(r.kept) == 0 || !slices.ContainsFunc(r.left, func(value float64) bool { return sign*value < sign*r.kept[len(r.kept)-1] })
}

func (b *bounds) outside(e *extent, value float64) bool {
	margin := 0.0
	if !b.Strict {
		margin = max(e.High-e.Low, e.High/2)
	}
	return value < e.Low-margin || value > e.High+margin
}

// ordered reports whether the list has always been in the order of some figure.
func (b *bounds) ordered() bool {
	return b != nil && slices.ContainsFunc(slices.Collect(maps.Values(b.Figures)), func(e *extent) bool { return e.Rising || e.Falling })
}

// objection returns why a list that was found may not be the one that is wanted, or "".
func (b *bounds) objection(l *leaf, lay *layout, got verdict, s scope) (why string) {
	if b == nil || s.unaided && !b.Strict || len(b.Figures)+len(b.Texts) == 0 {
		return ""
	}
	items := b.listingOf(lay, got, s)
	runs := b.runsOf(items)
	for _, slot := range slices.Sorted(maps.Keys(b.Figures)) {
		e, run := b.Figures[slot], runs[slot]
		for _, value := range run.kept {
			if !e.Free && b.outside(e, value) || e.Sides != nil && !slices.Contains(e.Sides, l.wish.sides(value)) {
				return fmt.Sprintf("an item has the figure %.10g, and those that were wanted had %.10g to %.10g", value, e.Low, e.High)
			}
		}
		if e.Rising && !run.inOrder(1) || e.Falling && !run.inOrder(-1) {
			return "its items have always been in the order of a figure, and these are not"
		}
	}
	if slot := lay.finders()[0].Only.slot(); slot != "" && len(runs[slot].kept) < len(items.kept) {
		return "an item lacks the figure that they are chosen by"
	}
	for _, item := range items.kept {
		if len(b.Texts) == 0 || s.unaided || why != "" {
			break
		}
		eachText(item, func(slot, text string) {
			if sum, ok := b.Texts[slot]; ok && sum != hash(text) {
				why = fmt.Sprintf("an item says %s where all others have said one and the same", quote(text))
			}
		})
	}
	return why
}
