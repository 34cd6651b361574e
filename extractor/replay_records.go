package extractor

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
)

// recordList finds a list of records by a value that each of them has: its key.
type recordList struct {
	Selectors []selector `json:"finders"`
	Source    textSource `json:"source,omitzero"`
	// Up is how far above its key a record's root is.
	Up int `json:"up"`
	// Spans is set if a record goes on in the siblings after its root.
	Spans bool `json:"spans,omitempty"`
	fields
	guard
}

func (r *recordList) read(l *leaf, s scope) result {
	var got result
	var keys []dom.Node
	for i := range r.Selectors {
		switch nodes := except(r.Selectors[i].find(s), func(n dom.Node) bool { return r.Source.text(n) == "" }); {
		case len(nodes) == 0:
		case keys == nil || slices.Equal(nodes, keys):
			keys, got.agreed = nodes, got.agreed|1<<i
		default:
			got.doubt = message(":counts_disagree", strconv.Itoa(len(keys)), strconv.Itoa(len(nodes)))
		}
	}
	if keys == nil {
		return got
	}
	scopes, ok := r.scopes(keys, s)
	if !ok {
		return result{match: match{state: ambiguous}, doubt: ":records_nested", novel: true}
	}
	got.state, got.nodes, got.text = found, make([]dom.Node, len(scopes)), message(":records", strconv.Itoa(len(scopes)))
	if f, isNew := r.firstNew(r.listFeatures(scopes, len(scopes), s)); isNew && got.doubt == "" {
		got.doubt = f.message()
	}
	list := make([]any, len(scopes))
	var buffer []result
	for i, record := range scopes {
		results, values, doubt := r.fields.read(l.record, record, buffer)
		buffer, got.nodes[i] = results[:0], record.root
		for at, inner := range results {
			if got.conflict = got.conflict || inner.conflict; i == 0 {
				got.inner = appendEvidence(got.inner, l.record[at], inner)
			}
		}
		if doubt != nil && got.doubt == "" {
			got.doubt = message(":in_record", strconv.Itoa(i+1), doubt.message())
		}
		list[i], _ = l.shape.Item.Assemble(values)
	}
	got.value, got.novel = list, got.doubt != ""
	return got
}

// scopes returns a scope for each key. It fails if two keys share a root.
func (r *recordList) scopes(keys []dom.Node, s scope) ([]scope, bool) {
	scopes := make([]scope, len(keys))
	for i, key := range keys {
		root := ancestor(key, r.Up)
		if r.Up > 0 && root.Order() == 0 || i > 0 && scopes[i-1].root.Contains(root) {
			return nil, false
		}
		scopes[i] = scope{root: root, whole: !r.Spans, cache: s.cache}
		if i > 0 {
			scopes[i-1].next = root
		}
	}
	return scopes, true
}

// listFeatures describes what stands among and around the records, so that one that the selectors miss is noticed. It
// leaves out what is between the records past the first labelled ones, which no sample covers.
func (r *recordList) listFeatures(scopes []scope, labelled int, s scope) (features []feature) {
	var holders []dom.Node
	for i, record := range scopes {
		holder := record.root.Parent()
		if i == 0 || scopes[i-1].root.Parent() != holder {
			holders = append(holders, holder)
			if i < labelled {
				features = r.appendGap(features, ":gap_before", record, dom.Node{}, dom.Node.Prev)
			}
		}
		if record.next.OK() && record.next.Parent() == holder {
			if i+1 < labelled {
				features = r.appendGap(features, ":gap_between", record, record.next, dom.Node.Next)
			}
		} else if i < labelled || i == len(scopes)-1 {
			features = r.appendGap(features, ":gap_after", record, dom.Node{}, dom.Node.Next)
		}
	}
	for _, holder := range holders {
		if holder.Order() == 0 || s.root.Page() == holder.Page() && !s.root.Contains(holder.Parent()) {
			continue
		}
		features = appendWithin(features, holder.First(), s)
		for _, next := range bothWays {
			if other := neighbour(holder, next); other.OK() && other.Page() == s.root.Page() && !holdsAny(other, holders) {
				features = append(features, feature{besideFeature, signature(other)})
			}
		}
	}
	return features
}

// appendGap describes the siblings from a record up to end. Of those that have the record's own tag and no class to
// tell them apart, it gives the number too.
func (r *recordList) appendGap(features []feature, where string, s scope, end dom.Node, next direction) []feature {
	root, only, repeats := s.root, r.Selectors[0].Filter, 0
	for n := next(root); n.OK() && n != end; n = next(n) {
		if !n.HasText() || n.IsText() || only != nil && only.With == "" && !only.passes(n, s) {
			continue
		}
		if n.Tag() != root.Tag() {
			features = append(features, feature{besideFeature, signature(n)})
			continue
		}
		features = append(features, feature{skippedFeature, outline(n)})
		if n.Attr("class") == root.Attr("class") && (only == nil || only.passes(n, s)) {
			repeats++
		}
	}
	if repeats == 0 {
		return features
	}
	return append(features, feature{gapFeature, message(where, strconv.Itoa(repeats))})
}

// outline is an element's classes and the kinds of its children.
func outline(n dom.Node) string {
	var inner []string
	for child := range n.Children() {
		if !child.IsText() && child.HasText() {
			inner = append(inner, signature(child))
		}
	}
	own := append([]string{n.Tag()}, strings.Fields(maskNumbers(n.Attr("class")))...)
	return strings.Join(own, ".") + " {" + strings.Join(union(inner), " ") + "}"
}
