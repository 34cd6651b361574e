package extractor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// neverSeenGuard holds what pages have said while some field has had no value on any. Such a field has no location to
// watch, so "always null" is believed only of pages that say nothing new, until so many have said something new that it
// stops counting.
type neverSeenGuard struct {
	// Sentences and Labels are sorted hashes, or nil once they have stopped counting.
	Sentences []uint32 `json:"sentences,omitempty"`
	Labels    []uint32 `json:"labels,omitempty"`
	// Signs are what could be such a field: a word like its name, or a number of a new length.
	Signs []string `json:"signs,omitempty"`

	newSentences, newLabels int
}

// How many samples may each bring new ones before they stop counting.
const (
	newSentenceLimit = 12
	newLabelLimit    = 30
)

// stemLength is how much of a field's name a word must share, as "designed" does with "designer".
const stemLength = 5

// neverSeen returns the leaves that no sample has had a value for.
func (fs *fields) neverSeen(leaves []*leaf) (never []*leaf) {
	for _, l := range leaves {
		if f := fs.ByName[l.name]; f != nil && len(f.Layouts) == 0 && (f.Absent == nil || f.Absent.Value == nil) {
			never = append(never, l)
		}
	}
	return never
}

// otherTexts are a page's texts besides its record's values and its links.
type otherTexts struct{ sentences, labels, signs []string }

func otherTextsOf(never []*leaf, results []result, s scope) (said otherTexts) {
	values, end := valueNodes(results, s), 0
	for n := range s.root.All() {
		switch {
		case n.Order() < end || n.Hidden():
		case isControl(n) || isAmong(n, values):
			end = n.Order() + n.Size()
		case n.IsText():
			said.add(never, n)
		}
	}
	return said
}

func (said *otherTexts) add(never []*leaf, n dom.Node) {
	text := n.Text()
	if tag := n.Parent().Tag(); (tag == "th" || tag == "dt" || labelText(text) != text) && isLabel(text) {
		said.labels = append(said.labels, maskNumbers(text))
	} else {
		said.sentences = slices.AppendSeq(said.sentences, strings.SplitSeq(strings.TrimSuffix(maskNumbers(text), "."), ". "))
	}
	for _, l := range never {
		if len(l.folded) >= stemLength && strings.Contains(strings.ToLower(text), l.folded[:stemLength]) {
			said.signs = append(said.signs, message(":like_name", l.name, signature(n.Parent())))
		}
		if l.isList() || !isConverted(l.value) {
			continue
		}
		for _, number := range literal.Numbers(text) {
			digits := strconv.Itoa(min(number.To-number.From, stemLength))
			said.signs = append(said.signs, message(":digits", digits, signature(n.Parent())))
		}
	}
}

// add returns what is known with one more sample, or nil if every field has been seen.
func (g *neverSeenGuard) add(never []*leaf, results []result, s scope) *neverSeenGuard {
	if never == nil {
		return nil
	}
	g = cmp.Or(g, &neverSeenGuard{})
	said := otherTextsOf(never, results, s)
	g.Sentences = widened(g.Sentences, said.sentences, &g.newSentences, newSentenceLimit)
	g.Labels = widened(g.Labels, said.labels, &g.newLabels, newLabelLimit)
	g.Signs = union(g.Signs, said.signs...)
	return g
}

// widened adds texts to those known. It returns nil once that has been needed too often.
func widened(known []uint32, texts []string, surprises *int, limit int) []uint32 {
	sums := []uint32{0} // so that none known is not nil
	for _, text := range texts {
		sums = append(sums, dom.Hash(text))
	}
	if !subset(sums, known) {
		*surprises++
	}
	if *surprises >= limit {
		return nil
	}
	return union(known, sums...)
}

func (g *neverSeenGuard) doubt(never []*leaf, results []result, s scope) string {
	if g == nil || never == nil {
		return ""
	}
	said := otherTextsOf(never, results, s)
	news := slices.DeleteFunc(said.signs, func(sign string) bool { return slices.Contains(g.Signs, sign) })
	if g.Labels != nil {
		news = append(news, slices.DeleteFunc(said.labels, func(label string) bool { return has(g.Labels, dom.Hash(label)) })...)
	}
	if g.Sentences != nil && !s.noModel {
		news = append(news, slices.DeleteFunc(said.sentences, func(text string) bool {
			return has(g.Sentences, dom.Hash(text))
		})...)
	}
	if len(news) == 0 {
		return ""
	}
	return message(":never_seen", never[0].name, shorten(inWords(news[0]), maxEvidenceText))
}
