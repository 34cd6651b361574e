package extractor

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// dataContent is what grounding needs to know about a data page beyond its words.
type dataContent struct {
	// texts holds each value as it is written, by its squeezed form.
	texts    map[string]string
	hasEmpty bool
}

// withData makes pc go by the values of a data page, whose numbers have no locale and whose texts are exact.
func (pc *pageContent) withData() {
	root := pc.page.Root()
	pc.data = sync.OnceValue(func() (d dataContent) {
		d.texts = map[string]string{}
		for n := range root.All() {
			if text := n.Value(); !n.IsText() && n.Kind() == dom.String && dom.Squeeze(text) == "" {
				d.hasEmpty = true
			} else if _, known := d.texts[dom.Squeeze(text)]; !known && text != "" {
				d.texts[dom.Squeeze(text)] = storable(text)
			}
		}
		return d
	})
	pc.numbers = sync.OnceValue(func() map[string]bool {
		numbers := map[string]bool{}
		for n := range root.Find(dom.TextTag) {
			text := n.Value()
			if n.Parent().Kind() == dom.String {
				maps.Copy(numbers, numbersIn(literal.ASCIIDigits(text)))
			}
			if isJSONNumber(text) {
				number := literal.Canonical(strings.TrimPrefix(text, "-"))
				if numbers[number] = true; !strings.ContainsAny(number, ".eE") {
					numbers[literal.Shift(number, -2)] = true // cents
				}
			}
		}
		return numbers
	})
	pc.texts = append(pc.texts, sync.OnceValue(func() normalText {
		var plain []string
		for n := range root.Find(dom.TextTag) {
			plain = append(plain, withoutMarkup(n.Value()))
		}
		return normalize(strings.Join(plain, " "))
	}))
}

func takesEmptyText(shape *task.Shape) bool {
	return shape.Kind == task.Text && shape.Format == "" && shape.Enum == nil && shape.MinLength == 0 && shape.Pattern == ""
}

func (l *leaf) takesEmptyText() bool { return !l.isList() && takesEmptyText(l.shape) }

// groundData returns a text as a data page writes it, if the page holds it whole or in parts.
func (pc *pageContent) groundData(shape *task.Shape, value string) (_ any, held bool) {
	if pc.data == nil {
		return nil, false
	}
	root, squeezed := pc.page.Root(), dom.Squeeze(value)
	if squeezed == "" {
		return "", pc.data().hasEmpty && shape.Name != "" && takesEmptyText(shape)
	}
	if exact, ok := pc.data().texts[squeezed]; ok && isLinkShape(shape) {
		return absolute(root, exact), true
	} else if ok {
		return exact, true
	}
	return value, anyOf(root.All(), func(n dom.Node) bool {
		if n.IsText() {
			return isAddress(value) && !strings.ContainsAny(n.Value(), " \n") && absolute(n, n.Value()) == value
		}
		return n.Kind() == dom.Object && len(readersFor(shape, value, n, true, pageScope(pc.page))) > 0
	})
}

// dataEvidence is Extractor.Evidence for one leaf.
func dataEvidence(l *leaf, shape *task.Shape, want any, page *dom.Page) Evidence {
	single, r := &leaf{name: l.name, shape: shape, value: shape, folded: l.folded}, &dataReader{scope: pageScope(page)}
	for _, loosely := range []bool{false, true} {
		if all := dataOccurrences(single, want, place{node: page.Root()}, r, loosely); len(all) > 0 {
			got := match{nodes: []dom.Node{all[0].node}, text: all[0].node.Value(), value: want}
			return appendEvidence(nil, l, result{match: got})[0]
		}
	}
	return Evidence{Field: l.name}
}

// startOfList is a page's list as one that may go on.
func startOfList(page *dom.Page, data any) dataObservation {
	s := pageScope(page)
	s.noModel = true
	return dataObservation{at: place{node: page.Root()}, reader: &dataReader{scope: s}, want: data,
		confidence: confidence{partial: true, example: true}}
}

// dataItems returns the shortest run of like items that a leaf's list in data is the start of. One that
// picks items counts only if there is no other, since the first items are alike in many ways by chance.
func dataItems(page *dom.Page, l *leaf, data any) (run []dom.Node) {
	o := startOfList(page, l.of(data))
	p := &pathPool{leaf: l, all: []dataObservation{o}}
	p.proposeLists(o)
	fewest := 0
	for _, c := range p.candidates {
		nodes, _ := o.reader.find(c.Path, o.at)
		nodes = except(nodes, func(n dom.Node) bool { return n.Size() == 1 })
		// Members of an object are items only if they are all of one kind.
		mixed := slices.ContainsFunc(nodes, func(n dom.Node) bool { return n.Kind() != nodes[0].Kind() })
		picks := c.Path.count(func(s dataStep) bool { return s.Pick != pick{} })
		if c.Keep == nil && c.hits.Any() && !mixed &&
			(run == nil || picks < fewest || picks == fewest && len(nodes) < len(run)) {
			run, fewest = nodes, picks
		}
	}
	return run
}

// completeData reads all of a list by what its first items in data teach.
func completeData(page *dom.Page, l *leaf, data any) (list []any, ok bool) {
	o := startOfList(page, data)
	p := &pathRecipe{Fields: fitPathFields([]*leaf{l}, []dataObservation{o})}
	// The guard may learn only from the items that were given.
	start := &dataReader{scope: o.reader.scope, trail: &trail{}}
	got := start.field(p.Fields[l.name], l, o.at)
	given := len(asList(l.of(data)))
	if got.doubt != "" || len(got.nodes) <= given {
		return nil, false
	}
	(&survey{trail: start.trail, visit: func(v sighting) bool {
		if order := v.node.Order(); order < got.nodes[given].Order() || !got.nodes[given].Parent().Contains(v.node) {
			p.Guard.add(v, 1, start.trail.unplaced)
		}
		return true
	}}).object(page.Root(), "", 0)
	list, _ = got.value.([]any)
	// Any long list has items with a key more, which matters only if the task chooses among them.
	return list, p.Guard.doubt(start.trail, o.reader.scope, !l.intent.filters) == ""
}

// reviewData is Extractor.Review. An example teaches again where a key has been renamed or moved, and nothing else is new
// that could change what its values mean.
func (x *Extractor) reviewData(fs *fields, guesses []result, example Sample) (Sample, bool) {
	page, data, teaches := example.dataPage(), example.Data, false
	r := &dataReader{scope: pageScope(page), trail: &trail{}}
	for i, l := range x.leaves {
		got, want := guesses[i], l.of(data)
		stale := hasInvented(want) || got.state == found && got.doubt == "" &&
			!(confidence{partial: true}).confirms(got.value, want)
		if number, isNumber := want.(json.Number); isNumber && !stale && got.state != found {
			all := dataOccurrences(l, number, place{node: page.Root()}, r, false)
			stale = len(all) == 0 || slices.ContainsFunc(all, func(occ dataOccurrence) bool {
				isSuperseded := func(word string) bool { return slices.Contains(supersededWords, word) }
				return slices.ContainsFunc(splitKey(occ.node.Path()), isSuperseded)
			})
		}
		if stale {
			example.Unknown, example.Data = append(example.Unknown, l.name), withValue(example.Data, l.path, nil)
		}
		teaches = teaches || !stale && got.doubt != ""
	}
	if fs != nil && fs.Paths != nil && teaches {
		again := x.fitPaths([]Sample{example}).Paths
		r.record(again.Fields, x.leaves, place{node: page.Root()})
		(&survey{trail: r.trail, visit: func(v sighting) bool {
			isNew, _ := fs.Paths.Guard.isNew(v)
			teaches = !isNew || v.concern != decisive || fs.Paths.Guard.knowsElsewhere(v)
			return teaches
		}}).object(page.Root(), "", 0)
	}
	return example, teaches && len(example.Unknown) < len(x.leaves)
}

// knowsElsewhere reports whether some object has had the member with this class, as one that was renamed has.
func (g *dataGuard) knowsElsewhere(v sighting) bool {
	return anyOf(maps.Values(g.Objects), func(o *seenObject) bool {
		m := o.Members[v.node.Tag()]
		return m != nil && has(m.Classes, v.class)
	})
}
