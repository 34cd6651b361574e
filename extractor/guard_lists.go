package extractor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/rote/rote/dom"
)

// listGuard is what the items of a list have had in common. "Every product" and "the products under $100" give the same
// values until a product costs more, so an item outside the known ranges raises a doubt.
type listGuard struct {
	// Up is how far above a plain value its item starts.
	Up int `json:"up,omitempty"`
	// Strict is set if the task may choose by value. Otherwise only sums of money count, and only those far outside
	// their range.
	Strict  bool                   `json:"strict,omitempty"`
	Figures map[string]*valueRange `json:"figures,omitempty"`
	// Texts holds, by slot, the hash of a text that every item has had.
	Texts constantTexts `json:"texts,omitempty"`
}

// valueRange is what one figure has been in the items that were kept.
type valueRange struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Unbounded is set once the range has grown too often to be a limit.
	Unbounded bool `json:"free,omitempty"`
	// Sides lists how it has stood to the numbers in the task's words.
	Sides []string `json:"sides,omitempty"`
	// Rising and Falling are set while every list has been in its order, with the items that were left out at the end.
	Rising  bool `json:"rising,omitempty"`
	Falling bool `json:"falling,omitempty"`

	grown, pairs int
}

// How many samples may each widen a range before it stops counting.
const (
	looseWidenings  = 2
	strictWidenings = 8
)

// itemsForConstant is how many items must share a text before a different one raises a doubt.
const itemsForConstant = 8

// listItems is a list's items on one page.
type listItems struct{ kept, left []dom.Node }

func (lg *listGuard) itemsOf(lay *layout, got result, s scope) (items listItems) {
	up := lg.Up
	if lay.Records != nil {
		items.kept, up = got.nodes, lay.Records.Up
	} else {
		for _, n := range got.nodes {
			items.kept = append(items.kept, ancestor(n, up))
		}
	}
	if all := lay.selectors()[0]; all.Filter != nil && all.Filter.Top > 0 {
		top := all.Filter.Top
		all.Filter = nil
		keys := all.find(s)
		for _, key := range keys[min(top, len(keys)):] {
			items.left = append(items.left, ancestor(key, up))
		}
	}
	return items
}

// fitListGuard learns from the observations that a list's layout explains.
func fitListGuard(l *leaf, lay *layout, cov *cover, all []observation) *listGuard {
	only := lay.selectors()[0].Filter
	strict := l.intent.filters || cov.leavesOut || only != nil && only.Top > 0
	lg := &listGuard{Up: -1, Strict: strict, Figures: map[string]*valueRange{}, Texts: constantTexts{}}
	lists := map[uint]result{}
	for i := range cov.hits.EachSet() {
		if got := lay.read(l, all[i].scope); got.state == found && !all[i].retired {
			if up := levelsApart(got.nodes); up >= 0 && (lg.Up < 0 || up < lg.Up) {
				lg.Up = up
			}
			lists[i] = got
		}
	}
	lg.Up = max(lg.Up, 0)
	counts, total := map[string]int{}, 0
	for _, i := range slices.Sorted(maps.Keys(lists)) {
		items := lg.itemsOf(lay, lists[i], all[i].scope)
		items.kept = items.kept[:min(len(items.kept), len(all[i].want.([]any)))] // no sample covers the rest
		lg.widen(l, items, cov.leavesOut, only)
		for _, item := range items.kept {
			total++
			eachText(item, func(slot, text string) {
				if maskNumbers(text) == text {
					lg.Texts.add(counts, slot, text)
				}
			})
		}
	}
	maps.DeleteFunc(lg.Texts, func(slot string, _ uint32) bool {
		return counts[slot] < max(total, itemsForConstant) || len(lists) < 2
	})
	for _, r := range lg.Figures {
		// Figures that are all the same, or too few, are in every order.
		if !lg.Strict || r.pairs == 0 {
			r.Rising, r.Falling = false, false
		}
	}
	return lg
}

func (lg *listGuard) widen(l *leaf, items listItems, leavesOut bool, only *itemFilter) {
	limit := looseWidenings
	if lg.Strict {
		limit = strictWidenings
	}
	for slot, run := range lg.seriesOf(items) {
		if len(run.kept) == 0 {
			continue
		}
		low, high := slices.Min(run.kept), slices.Max(run.kept)
		r := lg.Figures[slot]
		if r == nil {
			unbounded := lg.Strict && !l.intent.filters && !leavesOut
			r = put(&lg.Figures, slot, &valueRange{Low: low, High: high, Rising: true, Falling: true, Unbounded: unbounded})
		}
		if lg.outside(r, low) || lg.outside(r, high) {
			r.grown++
		}
		r.Low, r.High = min(r.Low, low), max(r.High, high)
		r.Unbounded = r.Unbounded || r.grown >= limit && !leavesOut && only.slot() != slot
		r.Rising, r.Falling = r.Rising && run.inOrder(1), r.Falling && run.inOrder(-1)
		if low != high || len(run.left) > 0 {
			r.pairs++
		}
		for _, value := range run.kept {
			if sides := l.intent.sides(value); sides != "" {
				r.Sides = appendNew(r.Sides, sides)
			}
		}
	}
}

// series is the values of one figure down a list, in the items that were kept and in those left out.
type series struct{ kept, left []float64 }

func (s series) with(value float64, kept bool) series {
	if kept {
		s.kept = append(s.kept, value)
	} else {
		s.left = append(s.left, value)
	}
	return s
}

func (lg *listGuard) seriesOf(items listItems) map[string]series {
	runs := map[string]series{}
	for i, item := range slices.Concat(items.kept, items.left) {
		for _, f := range lg.figuresIn(item) {
			runs[f.slot] = runs[f.slot].with(f.value, i < len(items.kept))
		}
	}
	return runs
}

func (lg *listGuard) figuresIn(item dom.Node) (figures []figure) {
	if lg.Strict {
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
func (s series) inOrder(sign float64) bool {
	precedesEnd := func(value float64) bool { return sign*value < sign*s.kept[len(s.kept)-1] }
	return slices.IsSortedFunc(s.kept, func(a, b float64) int { return cmp.Compare(sign*a, sign*b) }) &&
		(len(s.kept) == 0 || !slices.ContainsFunc(s.left, precedesEnd))
}

func (lg *listGuard) outside(r *valueRange, value float64) bool {
	margin := 0.0
	if !lg.Strict {
		margin = max(r.High-r.Low, r.High/2)
	}
	return value < r.Low-margin || value > r.High+margin
}

// ordered reports whether the list has always been in the order of some figure.
func (lg *listGuard) ordered() bool {
	return lg != nil && anyOf(maps.Values(lg.Figures), func(r *valueRange) bool { return r.Rising || r.Falling })
}

// doubt returns why a list that was found may not be the one that is wanted, or "".
func (lg *listGuard) doubt(l *leaf, lay *layout, got result, s scope) (why string) {
	if lg == nil || s.noModel && !lg.Strict || len(lg.Figures)+len(lg.Texts) == 0 {
		return ""
	}
	items := lg.itemsOf(lay, got, s)
	runs, number := lg.seriesOf(items), func(value float64) string { return fmt.Sprintf("%.10g", value) }
	for _, slot := range slices.Sorted(maps.Keys(lg.Figures)) {
		r, run := lg.Figures[slot], runs[slot]
		for _, value := range run.kept {
			if !r.Unbounded && lg.outside(r, value) || r.Sides != nil && !slices.Contains(r.Sides, l.intent.sides(value)) {
				return message(":out_of_range", number(value), number(r.Low), number(r.High))
			}
		}
		if r.Rising && !run.inOrder(1) || r.Falling && !run.inOrder(-1) {
			return ":out_of_order"
		}
	}
	if slot := lay.selectors()[0].Filter.slot(); slot != "" && len(runs[slot].kept) < len(items.kept) {
		return ":no_figure"
	}
	for _, item := range items.kept {
		if len(lg.Texts) == 0 || s.noModel || why != "" {
			break
		}
		eachText(item, func(slot, text string) {
			if lg.Texts.differs(slot, text) {
				why = message(":item_text", quote(text))
			}
		})
	}
	return why
}

// constantTexts holds, by slot, the hash of a text that every item of some kind has had. "The cheapest" and "the
// cheapest in stock" give the same values until the cheapest says "Sold out", so another text there raises a doubt.
type constantTexts map[string]uint32

// add counts one more item that has a text in a slot, unless an earlier one had another text there.
func (c constantTexts) add(counts map[string]int, slot, text string) {
	if sum := dom.Hash(text); counts[slot] == 0 || c[slot] == sum {
		c[slot] = sum
		counts[slot]++
	}
}

func (c constantTexts) differs(slot, text string) bool {
	sum, ok := c[slot]
	return ok && sum != dom.Hash(text)
}

// eachItemText visits the texts without figures of the item around a value, and of the item before that.
func eachItemText(got match, s scope, visit func(slot, text string)) {
	item := likeItemOf(got.nodes[0], s)
	for _, where := range []string{"own", "before"} {
		if !item.OK() {
			return
		}
		eachText(item, func(slot, text string) {
			if maskNumbers(text) == text && text != got.text {
				visit(where+" "+slot, text)
			}
		})
		item = neighbour(item, dom.Node.Prev)
	}
}

// fitItemTexts learns the constant texts of the item that a value is taken from. It returns nil unless the layout goes
// by position or by rank, for a task that may choose among items.
func fitItemTexts(l *leaf, lay *layout, cov *cover, all []observation) constantTexts {
	if !lay.selectors()[0].positional() || !l.intent.filters && !cov.leavesOut {
		return nil
	}
	texts, counts, pages := constantTexts{}, map[string]int{}, 0
	for i := range cov.hits.EachSet() {
		if got := lay.Locations[0].read(l, all[i].scope); got.state == found && !all[i].retired {
			pages++
			eachItemText(got, all[i].scope, func(slot, text string) { texts.add(counts, slot, text) })
		}
	}
	maps.DeleteFunc(texts, func(slot string, _ uint32) bool { return counts[slot] < max(pages, 2) })
	return texts
}

func (c constantTexts) doubt(got match, s scope) (why string) {
	if len(c) > 0 {
		eachItemText(got, s, func(slot, text string) {
			if c.differs(slot, text) {
				why = message(":chosen_text", quote(text))
			}
		})
	}
	return why
}

// nearLevels is how far above a list its page is searched for more of it.
const nearLevels = 3

// appendListSpread adds the signs that a list of plain values has too few items or too many: how far apart they are,
// what stands among them, and similar elements nearby that it leaves out.
func appendListSpread(features []feature, items []dom.Node) []feature {
	first, last := items[0], items[len(items)-1]
	holder := first.Parent()
	// Items may be closer together than before, so each level up to this one is a feature.
	for up := 1; !holder.Contains(last) && holder.Order() > 0; up++ {
		features, holder = append(features, feature{spreadFeature, message(":levels_up", strconv.Itoa(up))}), holder.Parent()
	}
	next := 0
	for n := range holder.Find(dom.TextTag) {
		for next < len(items) && n.Order() >= items[next].Order()+items[next].Size() {
			next++
		}
		if next > 0 && next < len(items) && !items[next].Contains(n) && isContent(n) && n.Page() == holder.Page() {
			features = append(features, feature{amongFeature, signature(n.Parent())})
		}
	}
	if first.IsText() || first.Hidden() {
		return features
	}
	// A second group may be under another key, or have a class of its own.
	own, parent, class := signature(first), first.Parent().Tag(), first.Parent().FirstClass()
	isLike := func(n dom.Node) bool {
		sameTag := n.Parent().Tag() == parent
		if class == "" && !sameTag || !hasSignature(n, own) {
			return false
		}
		return n.Parent().FirstClass() == class || sameTag && n.FirstClass() != ""
	}
	for n := range ancestor(holder, nearLevels).Find(first.Tag()) {
		if isLike(n) && n.HasText() && !holdsAny(n, items) {
			features = append(features, feature{outsideFeature, signature(ancestor(n, 2)) + " > " + signature(n.Parent())})
		}
	}
	return features
}
