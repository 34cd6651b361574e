package extractor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
)

// records finds a list of records by a value that each of them has: its key.
type records struct {
	Finders []finder `json:"finders"`
	Source  source   `json:"source,omitzero"`
	// Up is how far above its key a record's root is.
	Up int `json:"up"`
	// Spans is set if a record goes on in the siblings after its root.
	Spans bool `json:"spans,omitempty"`
	fields
	familiar
}

func (r *records) read(l *leaf, s scope) verdict {
	var got verdict
	var keys []dom.Node
	for i := range r.Finders {
		switch nodes := r.keys(&r.Finders[i], s); {
		case len(nodes) == 0:
		case keys == nil || slices.Equal(nodes, keys):
			keys, got.agreed = nodes, got.agreed|1<<i
		default:
			got.doubt = fmt.Sprintf("its locators disagree: %d records or %d", len(keys), len(nodes))
		}
	}
	if keys == nil {
		return got
	}
	scopes, ok := r.scopes(keys, s)
	if !ok {
		return verdict{finding: finding{state: ambiguous}, doubt: "its records are nested in a new way", strange: true}
	}
	got.state, got.nodes, got.text = found, make([]dom.Node, len(scopes)), fmt.Sprint(len(scopes), " records")
	if t, isNew := r.stranger(r.listTraits(scopes, len(scopes), s)); isNew && got.doubt == "" {
		got.doubt = t.String()
	}
	list := make([]any, len(scopes))
	var verdicts []verdict
	for i, record := range scopes {
		verdicts, got.nodes[i] = verdicts[:0], record.root
		values, doubt := r.fields.read(l.record, record, &verdicts)
		for at, inner := range verdicts {
			if got.split = got.split || inner.split; i == 0 {
				got.inner = appendEvidence(got.inner, l.record[at], inner)
			}
		}
		if doubt != nil && got.doubt == "" {
			got.doubt = fmt.Sprintf("in record %d, %s", i+1, doubt)
		}
		list[i], _ = assemble(l.shape.Item, values)
	}
	got.value, got.strange = list, got.doubt != ""
	return got
}

func (r *records) keys(f *finder, s scope) []dom.Node {
	return slices.DeleteFunc(slices.Clone(f.find(s)), func(n dom.Node) bool { return r.Source.text(n) == "" })
}

// scopes returns a scope for each key. It fails if two keys share a root.
func (r *records) scopes(keys []dom.Node, s scope) ([]scope, bool) {
	scopes := make([]scope, len(keys))
	for i, root := range keys {
		for range r.Up {
			if root = root.Parent(); root.Order() == 0 {
				return nil, false
			}
		}
		scopes[i] = scope{root: root, whole: !r.Spans, memo: s.memo}
		if i > 0 {
			if scopes[i-1].root.Contains(root) {
				return nil, false
			}
			scopes[i-1].next = root
		}
	}
	return scopes, true
}

// listTraits describes what stands among and around the records, so that one
// that the finders miss is noticed. It leaves out what is between the records
// past the first labelled, which nobody has vouched for.
func (r *records) listTraits(scopes []scope, labelled int, s scope) []trait {
	var traits []trait
	var holders []dom.Node
	for i, record := range scopes {
		holder := record.root.Parent()
		if i == 0 || scopes[i-1].root.Parent() != holder {
			holders = append(holders, holder)
			if i < labelled {
				traits = r.appendGap(traits, "before", record.root, dom.Node{}, dom.Node.Prev)
			}
		}
		if record.next.OK() && record.next.Parent() == holder {
			if i+1 < labelled {
				traits = r.appendGap(traits, "between", record.root, record.next, dom.Node.Next)
			}
		} else if i < labelled || i == len(scopes)-1 {
			traits = r.appendGap(traits, "after", record.root, dom.Node{}, dom.Node.Next)
		}
	}
	for _, holder := range holders {
		if holder.Order() == 0 || s.root.Page() == holder.Page() && !s.root.Contains(holder.Parent()) {
			continue
		}
		traits = appendWithin(traits, holder.First(), s)
		for _, next := range []func(dom.Node) dom.Node{dom.Node.Prev, dom.Node.Next} {
			if other := neighbour(holder, next); other.OK() && other.Page() == s.root.Page() && !holdsAny(other, holders) {
				traits = append(traits, trait{besideTrait, signature(other)})
			}
		}
	}
	return traits
}

func holdsAny(n dom.Node, sorted []dom.Node) bool {
	i, _ := slices.BinarySearchFunc(sorted, n, func(a, b dom.Node) int { return a.Order() - b.Order() })
	return i < len(sorted) && n.Contains(sorted[i])
}

// appendGap describes the siblings from a record up to end. Of those that have
// the record's own tag and no class to tell them apart, it gives the number too.
func (r *records) appendGap(traits []trait, where string, root, end dom.Node, next func(dom.Node) dom.Node) []trait {
	twins := 0
	for n := next(root); n.OK() && n != end; n = next(n) {
		if !n.HasText() || n.IsText() {
			continue
		}
		if only := r.Finders[0].Only; only != nil && only.With == "" && !only.passes(n) {
			continue
		}
		if n.Tag() != root.Tag() {
			traits = append(traits, trait{besideTrait, signature(n)})
			continue
		}
		traits = append(traits, trait{skipTrait, outline(n)})
		if only := r.Finders[0].Only; n.Attr("class") == root.Attr("class") && (only == nil || only.passes(n)) {
			twins++
		}
	}
	if twins == 0 {
		return traits
	}
	return append(traits, trait{gapTrait, strconv.Itoa(twins) + " " + where})
}

// outline is an element's classes and the kinds of its children.
func outline(n dom.Node) string {
	var inner []string
	for child := range n.Children() {
		if !child.IsText() && child.HasText() {
			inner = append(inner, signature(child))
		}
	}
	slices.Sort(inner)
	own := append([]string{n.Tag()}, strings.Fields(form(n.Attr("class")))...)
	return strings.Join(own, ".") + " {" + strings.Join(slices.Compact(inner), " ") + "}"
}
