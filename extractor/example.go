package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// Review takes an example whose page has been loaded again, with its values as
// Ground left them, and marks as unknown the fields that it can no longer teach.
// Such a value is gone, or may be there as what it was: yesterday's price can be
// today's crossed-out one. It reports false if nothing is left to teach.
func (x *Extractor) Review(r *Recipe, example Sample) (Sample, bool) {
	raw := example.Rendered == nil
	data, s, teaches := example.Data, x.scopeOf(example.page(raw)), false
	fs, guesses := x.nearest(r, s, raw)
	if fs != nil {
		if fs.Around.newFact(stakesOf(x.leaves, guesses).facts(x.leaves, guesses, notesAround(guesses, s, nil))) != "" {
			return example, false // its values may stand as they were, and mean something else
		}
		notice, _ := fs.notice(x.leaves, guesses, s)
		teaches = notice != ""
	}
	for i, got := range guesses {
		l := x.leaves[i]
		want, shape := firstValue(l, l.of(data))
		var stale bool
		switch {
		case appendInvented(nil, "", l.of(data)) != nil:
			stale = true
		case got.state == found && got.doubt == "" && got.layout >= 0:
			stale = !same(got.value, l.of(data))
		case want == nil:
			stale = got.value != nil
		case l.isChoice():
			stale = !stillSays(fs, l, want, s)
		default:
			grounds := groundsOf(l, shape, want, s)
			stale = len(grounds) == 0 || !isWording(want) &&
				(hasNewRival(fs, l, grounds[0], s) ||
					slices.ContainsFunc(grounds, func(g ground) bool { return looksFormer(g.node, s) }))
		}
		if stale {
			example.Unknown, example.Data = append(example.Unknown, l.name), with(example.Data, l.path, nil)
		}
		teaches = teaches || !stale && (got.doubt != "" || got.layout < 0)
	}
	return example, teaches && len(example.Unknown) < len(x.leaves)
}

// stillSays reports whether the page has words that are known to mean a choice's
// value, and none that mean another.
func stillSays(fs *fields, l *leaf, want any, s scope) bool {
	meanings := map[string]any{}
	if fs != nil && fs.ByName[l.name] != nil {
		for _, lay := range fs.ByName[l.name].Layouts {
			for _, p := range lay.Places {
				for words, value := range p.Readers[0].Words {
					meanings[fold(words)] = value
				}
			}
		}
	}
	says, denies := false, false
	visitWords(s, func(n dom.Node, from source) {
		text := from.text(n)
		value, known := meanings[fold(wordsKey(text))]
		says = says || known && same(value, want) || pointing(l, text, n, observation{scope: s, want: want}) == outright
		denies = denies || known && !same(value, want)
	})
	return says && !denies
}

// hasNewRival reports whether a figure that the recipe still finds has more
// rivals near it than it ever had.
func hasNewRival(fs *fields, l *leaf, g ground, s scope) bool {
	if fs == nil || fs.ByName[l.name] == nil {
		return false
	}
	for _, lay := range fs.ByName[l.name].Layouts {
		for _, p := range lay.Places {
			got := p.look(l, s)
			if got.state == missing || p.Frail {
				continue
			}
			got = finding{nodes: []dom.Node{g.node}, text: g.source.text(g.node)}
			if slices.ContainsFunc(traitsOf(l, p, got, s), func(t trait) bool { return t.kind == rivalTrait && !p.knows(t) }) {
				return true
			}
		}
	}
	return false
}

var formerWords = []string{"was", "old", "former", "previous", "before", "regular", "original", "list", "rrp", "msrp", "uvp", "statt", "compare", "strike", "strikethrough", "crossed"}

// looksFormer reports whether n is marked as a value that no longer holds.
func looksFormer(n dom.Node, s scope) bool {
	marks := strings.ToLower(labelOf(n, s) + " " + n.Attr("class") + " " + n.Parent().Attr("class") + " " + shorten(n.Text(), maxLabelLen))
	return n.Struck() || slices.ContainsFunc(strings.FieldsFunc(marks, notWordRune), func(word string) bool { return slices.Contains(formerWords, word) })
}
