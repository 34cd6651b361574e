package extractor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

const (
	// pinBaseline is how many of a field's first pages show what is usual around it.
	pinBaseline = 8
	// manySigns of one kind, on those pages, tell that it is free text.
	manySigns = 4
	maxSigns  = 16
)

// pinMemory is what a recipe knows of a site's pinned fields. It never changes once made.
type pinMemory struct {
	Fields map[string]pinGuard `json:"fields,omitempty"`
	// Proofs counts the pages whose HTML gave what the browser did, up to hitsToTrust.
	Proofs int `json:"proofs,omitempty"`
}

// pinGuard holds what was seen around one field on its first pages.
type pinGuard struct {
	// Pin is for people.
	Pin string `json:"pin"`
	// Pages are the hashes of those pages' addresses, Values counts the field's values on them, and Batch was the first's.
	Pages  []uint32 `json:"pages,omitempty"`
	Values int      `json:"values,omitempty"`
	Batch  int64    `json:"batch,omitempty"`
	// Signs holds the sorted words of each kind of pinSign.
	Signs map[string][]string `json:"signs,omitempty"`
	// Styles are the decimal marks, or the orders of a date, that its values have had.
	Styles []string `json:"styles,omitempty"`
}

func (r *Recipe) pinMemory() *pinMemory {
	if r == nil || r.r.Pins == nil {
		return &pinMemory{}
	}
	return r.r.Pins
}

func (m *pinMemory) guardOf(f *pinned) pinGuard { return m.Fields[f.name] }

func (g pinGuard) knows(sign pinSign) bool {
	known := g.Signs[sign.kind]
	return has(known, sign.words) || sign.kind != classSign && sign.kind != lowerSign &&
		slices.ContainsFunc(known, func(words string) bool { return sameWords(words, sign.words) })
}

func (g pinGuard) varies(kind string) bool {
	n := len(g.Signs[kind])
	switch kind {
	case currencySign:
		return n > 1
	case besideSign:
		return n >= manySigns || n > 1 && 3*n > g.Values
	case labelSign, unitSign:
		return n >= manySigns
	}
	return n >= maxSigns
}

// A pinSighting is what a page has to add to a field's guard.
type pinSighting struct {
	signs  []pinSign
	values int // zero unless the page is one of the field's first
}

// checkForChange holds what surrounds each value against what did before.
func (r *PinReading) checkForChange() {
	page := dom.Hash(r.scope.root.Page().URL())
	for _, f := range r.pins.values {
		g, seen := r.memory.guardOf(f), &pinSighting{}
		if len(g.Pages) < pinBaseline && !has(g.Pages, page) && (g.Batch == r.batch || len(g.Pages) < hitsToTrust) {
			seen.values = len(r.hits[f])
		}
		for i, h := range r.hits[f] {
			if how := h.struck(); how != "" && !f.former && !f.allows(allowStruck) {
				r.changed(h, "is "+how, allowStruck)
			}
			first := i == 0 || !f.isList() || r.hits[f][i-1].Node.Parent() != h.Node.Parent()
			for _, sign := range r.signsOf(h, first) {
				if !g.knows(sign) && r.judge(g, h, sign, seen.values > 0) {
					seen.signs = append(seen.signs, sign)
				}
			}
		}
		styles := union(g.Styles, r.styles[f.name]...)
		if len(g.Styles) == 1 && len(styles) > 1 && f.DateOrder == "" && strings.HasPrefix(f.value.Format, asDate) {
			r.fail(PinChanged, f, 0, "day and month seem to have changed places, so dates that could be read in both ways may "+
				"have been misread. Add `date_order` to the pin, and read those again")
		}
		if seen.values+len(seen.signs) > 0 || len(styles) > len(g.Styles) {
			put(&r.seen, f, seen)
		}
	}
	for _, h := range r.absent {
		r.checkAbsence(h)
	}
}

// blankets allow every sign of a kind.
var blankets = map[string]string{currencySign: allowMoney, lowerSign: allowLower, hiddenSign: allowHidden}

// judge fails the reading over a new sign, or else reports whether that is to be remembered.
func (r *PinReading) judge(g pinGuard, h pinHit, sign pinSign, baseline bool) (remember bool) {
	f, firstPage := h.field, len(g.Pages) == 0
	name := strings.Join(wordsOf(f.shape.Name), " ")
	switch {
	case sign.kind == classSign:
		r.newClass = r.newClass || !g.varies(classSign)
		return !g.varies(classSign)
	case f.allows(cmp.Or(blankets[sign.kind], allowLabels)) || f.allows(sign.words):
		return false
	case sign.kind == lowerSign && sign.grave: // a sale price is one on the first page too
	case firstPage && sign.kind == labelSign && f.byPosition && !strings.Contains(sign.words, name) &&
		r.stillHas(h, []string{name}):
		r.changed(h, fmt.Sprintf("has the label %s, though the page also has the label %q", quote(sign.shown), name), sign.words)
		return false
	case firstPage || sign.kind == lowerSign && sign.shown == "":
		return baseline
	case g.varies(sign.kind) && (!sign.grave || sign.kind == currencySign || sign.kind == unitSign):
		return false
	case !baseline || sign.grave || sign.kind == lowerSign:
	case sign.kind == besideSign && (!f.byPosition || len(g.Pages) < hitsToTrust && !r.stillHas(h, g.Signs[besideSign])):
		return true
	case g.Batch == r.batch && !f.byPosition && !r.stillHas(h, g.Signs[sign.kind]):
		return true
	}
	before := "none"
	if known := g.Signs[sign.kind]; len(known) > 0 {
		before = quote(strings.Join(known, ", "))
	}
	r.changed(h, map[string]string{
		labelSign:    fmt.Sprintf("has the label %s, where earlier pages had %s", quote(sign.shown), before),
		besideSign:   fmt.Sprintf("stands beside %s, which is new", quote(sign.shown)),
		unitSign:     fmt.Sprintf("has new words with its number, where earlier pages had %s", before),
		currencySign: fmt.Sprintf("is in %s, where earlier pages had %s", sign.words, before),
		lowerSign:    fmt.Sprintf("has a lower price beside it: %s in %s", quote(sign.shown), sign.words),
		hiddenSign:   "a reader does not see, unlike those of earlier pages",
	}[sign.kind], sign.words)
	return false
}

func (r *PinReading) changed(h pinHit, what, allow string) {
	r.fail(PinChanged, h.field, h.record,
		"%s gives %s, which %s. Mend the pin or, if the value is right, add `allow: [%q]` to it",
		h.field.query, quote(h.text), what, allow)
}

// labelIn returns a visible text in a record or page that is one of the labels and stands before a value, or no node.
func labelIn(in dom.Node, labels []string) dom.Node {
	if len(labels) == 0 {
		return dom.Node{}
	}
	for n := range in.Find(dom.TextTag) {
		if n.Hidden() || n.Parent().Tag() == "a" {
			continue
		}
		if text := n.Start(maxLabelLen); len(text) <= maxLabelLen && has(labels, strings.ToLower(labelText(maskNumbers(text)))) {
			if _, value := beside(n, in, dom.Node.Next); value.OK() {
				return n
			}
		}
	}
	return dom.Node{}
}

// stillHas reports whether a value's earlier label is elsewhere on the page, so that the pin has landed on another.
func (r *PinReading) stillHas(h pinHit, labels []string) bool { return labelIn(h.in, labels).OK() }

// checkAbsence fails a field that has no match though its label is there with a value, as after a redesign.
func (r *PinReading) checkAbsence(h pinHit) {
	f := h.field
	label := labelIn(h.in, r.memory.guardOf(f).Signs[labelSign])
	if !label.OK() || f.allows(allowEmpty) {
		return
	}
	from, value := beside(label, h.in, dom.Node.Next)
	isLabel := from.Tag() == "th" || from.Tag() == "dt" || from.Tag() == "td" || labelText(label.Text()) != label.Text()
	text := value.Text()
	if isLabel && value.Tag() != "th" && value.Tag() != "tr" && !startsEntry(value) && !isPlaceholder(text) {
		r.fail(PinChanged, f, h.record, "%s matches nothing, though its label %s is there, with %s. "+
			"Mend the pin or, if the field is rightly empty, add `allow: [%s]` to it",
			f.query, quote(label.Text()), quote(text), allowEmpty)
	}
}

// Teaches reports whether the page has anything to add to the recipe that it was read with.
func (r *PinReading) Teaches() bool { return r.Fault == 0 && len(r.seen) > 0 }

// Learn returns the recipe, which must be the one that the page was read with, after what the page teaches.
func (r *PinReading) Learn(earlier *Recipe) *Recipe {
	next, memory := withPins(earlier)
	for f, seen := range r.seen {
		g := memory.guardOf(f)
		g.Pin, g.Signs, g.Styles = f.query.String(), maps.Clone(g.Signs), union(g.Styles, r.styles[f.name]...)
		if seen.values > 0 {
			if len(g.Pages) == 0 {
				g.Batch = r.batch
			}
			g.Pages, g.Values = union(g.Pages, dom.Hash(r.scope.root.Page().URL())), g.Values+seen.values
		}
		for _, sign := range seen.signs {
			if !g.knows(sign) && len(g.Signs[sign.kind]) < maxSigns {
				put(&g.Signs, sign.kind, union(g.Signs[sign.kind], sign.words))
			}
		}
		put(&memory.Fields, f.name, g)
	}
	return next
}

// withPins returns a copy of a recipe, and its memory, for the caller to change.
func withPins(earlier *Recipe) (*Recipe, *pinMemory) {
	next, memory := &Recipe{recipe{Format: recipeFormat}}, *earlier.pinMemory()
	if earlier != nil {
		next.r = earlier.r
	}
	memory.Fields, next.r.Pins = maps.Clone(memory.Fields), &memory
	return next, &memory
}

func (m *pinMemory) describe() (all []Layout) {
	for _, name := range slices.Sorted(maps.Keys(m.Fields)) {
		g := m.Fields[name]
		lay := Layout{Part: "pinned", Field: name, Hits: len(g.Pages), Trusted: true, Locators: []string{g.Pin}}
		for _, kind := range slices.Sorted(maps.Keys(g.Signs)) {
			if kind != classSign {
				lay.Locators = append(lay.Locators, fmt.Sprintf("seen with %s %q", kind, g.Signs[kind]))
			}
		}
		all = append(all, lay)
	}
	return all
}
