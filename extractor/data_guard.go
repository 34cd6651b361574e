package extractor

import (
	"maps"
	"slices"

	"github.com/rote/rote/dom"
)

// dataGuard remembers what stood in the objects that values were read from: their keys, and roughly what those held. A
// path still finds its value when a sale price appears beside it or its currency changes, so only this can notice.
type dataGuard struct {
	// Objects is by path, with [*] for an item and .* for an id.
	Objects map[string]*seenObject `json:"objects,omitempty"`
}

type seenObject struct {
	Members map[string]*seenMember `json:"members,omitempty"`
	// Surprises counts the samples that had something new here, and were read rightly all the same.
	Surprises int `json:"surprises,omitempty"`
	// Samples counts those that had the object.
	Samples int `json:"samples"`
	last    int // the sample that was counted last
}

type seenMember struct {
	// Classes is sorted.
	Classes []string `json:"classes,omitempty"`
	// Varies is set once it has had too many texts for a new one to mean anything.
	Varies bool `json:"varies,omitempty"`
	texts  int
}

// How much a member matters.
type concern int

const (
	// incidental members count until their object has had maxSurprises.
	incidental concern = iota
	// pertinent ones are named like a field or a word of the task, or tell the state of a record.
	pertinent
	// decisive ones can change what a value means. They count even where there is no model to ask.
	decisive
)

const (
	maxSurprises = 2
	maxObjects   = 400
	maxMembers   = 400
	// How far the guard looks into the objects beside a path, and how far while some field has never had a value.
	asideDepth    = 2
	unplacedDepth = 6
)

// maxTexts is, by concern, how many different texts a member may have before it counts as varying.
var maxTexts = [...]int{incidental: 1, pertinent: 6, decisive: 12}

// isNew reports whether the guard has not seen the like, and whether that is because it has never seen the member filled.
func (g *dataGuard) isNew(v sighting) (isNew, firstFilled bool) {
	if isBlankClass(v.class) {
		return false, false
	}
	o := g.Objects[v.object]
	if o == nil || o.Members[v.node.Tag()] == nil || len(o.Members[v.node.Tag()].Classes) == 0 {
		return true, true
	}
	m := o.Members[v.node.Tag()]
	if v.class[0] == '"' || v.class == classText {
		isText := func(class string) bool { return class[0] == '"' || class == classText }
		if m.Varies || !v.exact && o.Samples < hitsToTrust && slices.ContainsFunc(m.Classes, isText) {
			return false, false
		}
	}
	return !has(m.Classes, v.class), false
}

// counts reports whether something new is worth a question.
func (g *dataGuard) counts(v sighting, firstFilled bool, t *trail, noModel bool) bool {
	o := g.Objects[v.object]
	watchful := o != nil && o.Surprises < maxSurprises
	wasBlank := firstFilled && o != nil && o.Members[v.node.Tag()] != nil
	mayHold := v.class == classList && t.lacksList ||
		v.class != classObject && v.class != classList && v.node.Kind() != dom.Boolean && t.lacksValue
	switch {
	case v.concern == decisive:
		return !v.aside || o == nil || len(o.Members) < maxMembers
	case v.aside:
		return t.unplaced && !noModel && firstFilled && (wasBlank || watchful)
	case t.nothing && (v.concern == pertinent && v.exact || firstFilled && v.class != classZero):
		return true
	case firstFilled && t.lacking != nil && (mayHold && !noModel || v.concern == pertinent):
		return true // the field that has no value may have moved here
	case noModel:
		return false
	}
	return v.concern == pertinent || watchful || t.strict ||
		firstFilled && v.class == classNumber && t.marks[v.node.Parent()]&holdsFigure != 0
}

// doubt says what is new on a trail, or returns "".
func (g *dataGuard) doubt(t *trail, s scope, noModel bool) (why string) {
	(&survey{trail: t, visit: func(v sighting) bool {
		if isNew, firstFilled := g.isNew(v); isNew && g.counts(v, firstFilled, t, noModel) {
			why = message(":new_member", v.node.Path(), v.class)
		}
		return why == ""
	}}).object(s.root, "", 0)
	return why
}

// fitGuard learns from the pages and items that the fields read rightly. What stands on the others may be the very reason
// why they are not, so it stays new.
func (p *pathRecipe) fitGuard(leaves []*leaf, pages []dataObservation) {
	for i, o := range pages {
		r := &dataReader{scope: o.reader.scope, trail: &trail{}}
		results, _, _ := r.record(p.Fields, leaves, o.at)
		misread, ok := misreadItems(leaves, results, o)
		if !ok {
			continue
		}
		surprised := map[*seenObject]bool{}
		(&survey{trail: r.trail, visit: func(v sighting) bool {
			if !slices.ContainsFunc(misread, func(item dom.Node) bool { return item.Contains(v.node) }) {
				isNew, _ := p.Guard.isNew(v)
				if o := p.Guard.add(v, i+1, r.trail.unplaced); o != nil && isNew && o.Samples > hitsToTrust {
					surprised[o] = true
				}
			}
			return true
		}}).object(o.at.node, "", 0)
		for o := range maps.Keys(surprised) {
			o.Surprises++
		}
	}
}

// misreadItems returns the items that were read otherwise than wanted. It reports false if more than a few were, or any
// other value.
func misreadItems(leaves []*leaf, results []result, o dataObservation) (misread []dom.Node, ok bool) {
	for i, l := range leaves {
		got, want := results[i], l.of(o.want)
		if slices.Contains(o.unknown, l.name) || isBlank(got.value) && isBlank(want) || o.confirms(got.value, want) ||
			sameValue(got.value, want) {
			continue
		}
		list, _ := got.value.([]any)
		wanted, _ := want.([]any)
		if len(list) == 0 || len(got.nodes) != len(list) || len(list) < len(wanted) || len(list) > len(wanted) && !o.partial {
			return nil, false
		}
		for at, item := range wanted {
			if !similar(list[at], item) {
				misread = append(misread, got.nodes[at])
			}
		}
	}
	return misread, true
}

// add notes a sighting in the sample with that number, and returns its object, or nil if it is not worth keeping.
func (g *dataGuard) add(v sighting, sample int, unplaced bool) *seenObject {
	optional := v.aside && v.concern != decisive
	o, tag := g.Objects[v.object], v.node.Tag()
	if o == nil && optional && (!unplaced || len(g.Objects) >= maxObjects) {
		return nil
	} else if o == nil {
		o = put(&g.Objects, v.object, &seenObject{})
	}
	if o.last != sample {
		o.Samples, o.last = o.Samples+1, sample
	}
	m := o.Members[tag]
	if m == nil && v.aside && (len(o.Members) >= maxMembers || optional && !unplaced) {
		return o
	} else if m == nil {
		m = put(&o.Members, tag, &seenMember{})
	}
	if isBlankClass(v.class) {
		return o
	}
	if v.class[0] == '"' {
		m.texts++
	}
	if !has(m.Classes, v.class) && (!m.Varies || v.class[0] != '"') {
		m.Classes = union(m.Classes, v.class)
	}
	others := except(m.Classes, func(class string) bool { return class[0] == '"' })
	texts := len(m.Classes) - len(others)
	if texts > maxTexts[v.concern] || !v.exact && (texts >= hitsToTrust && texts == m.texts || v.class == classText) {
		m.Classes, m.Varies = union(others, classText), true
	}
	return o
}
