package extractor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// unseen is what pages have said while some field has had no value on any. Such a field has no
// place to watch, so "always null" is believed only of pages that say nothing new, until
// so many have said something new that this is no news.
type unseen struct {
	// Sentences and Labels are sorted hashes, or nil once they have stopped counting.
	Sentences []uint32 `json:"sentences,omitempty"`
	Labels    []uint32 `json:"labels,omitempty"`
	// Signs are what could be such a field: a word like its name, or a number of a new length.
	Signs []string `json:"signs,omitempty"`

	newSentences, newLabels int
}

// How many samples may each bring new ones before they stop counting.
const (
	unseenSentencePatience = 12
	unseenLabelPatience    = 30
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

// sayings are a page's texts besides its record's values and its links.
type sayings struct{ sentences, labels, signs []string }

func sayingsOf(never []*leaf, verdicts []verdict, s scope) (said sayings) {
	values, end := valueNodes(verdicts, s), 0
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

func isAmong(n dom.Node, sorted []dom.Node) bool {
	_, found := slices.BinarySearchFunc(sorted, n, func(a, b dom.Node) int { return a.Order() - b.Order() })
	return found
}

func (said *sayings) add(never []*leaf, n dom.Node) {
	text := n.Text()
	if tag := n.Parent().Tag(); (tag == "th" || tag == "dt" || labelText(text) != text) && isLabel(text) {
		said.labels = append(said.labels, form(text))
	} else {
		said.sentences = slices.AppendSeq(said.sentences, strings.SplitSeq(strings.TrimSuffix(form(text), "."), ". "))
	}
	for _, l := range never {
		if len(l.folded) >= stemLength && strings.Contains(strings.ToLower(text), l.folded[:stemLength]) {
			said.signs = append(said.signs, fmt.Sprintf("a word like %q in %s", l.name, signature(n.Parent())))
		}
		if l.isList() || !isConverted(l.value) {
			continue
		}
		for _, number := range literal.Numbers(text) {
			said.signs = append(said.signs, "a number of "+strconv.Itoa(min(number.To-number.From, stemLength))+" places in "+signature(n.Parent()))
		}
	}
}

// meet returns what is known with one more sample, or nil if every field has been seen.
func (u *unseen) meet(never []*leaf, verdicts []verdict, s scope) *unseen {
	if never == nil {
		return nil
	}
	if u == nil {
		u = &unseen{}
	}
	said := sayingsOf(never, verdicts, s)
	u.Sentences = widened(u.Sentences, said.sentences, &u.newSentences, unseenSentencePatience)
	u.Labels = widened(u.Labels, said.labels, &u.newLabels, unseenLabelPatience)
	u.Signs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.Signs, said.signs))))
	return u
}

// widened adds texts to those known. It returns nil once that has been needed too often.
func widened(known []uint32, texts []string, surprises *int, patience int) []uint32 {
	sums := []uint32{0} // so that none known is not nil
	for _, text := range texts {
		sums = append(sums, hash(text))
	}
	if !subset(sums, known) {
		*surprises++
	}
	if *surprises >= patience {
		return nil
	}
	return union(known, sums)
}

func (u *unseen) objection(never []*leaf, verdicts []verdict, s scope) string {
	if u == nil || never == nil {
		return ""
	}
	said := sayingsOf(never, verdicts, s)
	news := slices.DeleteFunc(said.signs, func(sign string) bool { return slices.Contains(u.Signs, sign) })
	if u.Labels != nil {
		news = append(news, slices.DeleteFunc(said.labels, func(label string) bool { return has(u.Labels, hash(label)) })...)
	}
	if u.Sentences != nil && !s.unaided {
		news = append(news, slices.DeleteFunc(said.sentences, func(text string) bool { return has(u.Sentences, hash(text)) })...)
	}
	if len(news) == 0 {
		return ""
	}
	return fmt.Sprintf("%s has never had a value, and the page has something new: %s", never[0].name, shorten(news[0], maxEvidenceText))
}
