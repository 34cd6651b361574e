package extractor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// absence says what a field is on a page where nothing is found for it: null or,
// for a choice that no text tells, the value that it has always had. That holds
// only while nothing new is there that could be the field.
type absence struct {
	Value any `json:"value"`
	familiar
	// Labels are the field's own, and Peers the signatures of the elements that
	// hold them. Parents are those of the elements that hold the field.
	Labels  []string `json:"labels,omitempty"`
	Peers   []string `json:"peers,omitempty"`
	Parents []string `json:"parents,omitempty"`
	// Layouts are those of the other fields, as "name 0", on the samples. A page
	// that needs another has a design in which this field has not been looked for.
	Layouts []string `json:"layouts,omitempty"`
	// Money is set if the field is a sum of money.
	Money bool `json:"money,omitempty"`
	// Values are sorted hashes of the words that the field has been. They show it under a new label.
	Values []uint32 `json:"values,omitempty"`
	// Needs lists the texts that every page with this Value has had.
	Needs []string `json:"needs,omitempty"`
}

func (a *absence) read(l *leaf, s scope) verdict {
	got := verdict{finding: finding{state: found, value: a.Value}, layout: -1}
	if t, isNew := a.stranger(a.traits(l, s)); isNew {
		got.doubt = "its locators find nothing, and " + t.String()
	} else if len(a.Needs) > 0 {
		texts := shortTexts(s)
		if i := slices.IndexFunc(a.Needs, func(text string) bool { return !texts[text] }); i >= 0 {
			got.doubt = fmt.Sprintf("it has always been %s, but the words %s are gone", quote(a.Value), quote(a.Needs[i]))
		}
	}
	got.strange = got.doubt != ""
	return got
}

func (a *absence) traits(l *leaf, s scope) []trait {
	if !s.isPage() {
		return recordTraits(s)
	}
	var traits []trait
	unplaced := len(a.Labels)+len(a.Parents) == 0
	for n := range s.root.All() {
		switch {
		case n.Hidden() || n.Order() == 0:
		case n.IsText():
			traits = a.appendText(traits, l, n, unplaced)
		case a.Value != nil && unplaced && stateAttr(n) != "":
			traits = append(traits, trait{nearTrait, signature(n) + " " + form(source{Attr: stateAttr(n)}.text(n))})
		case a.Value != nil && unplaced && firstClass(n) != "" && n.HasText():
			traits = append(traits, trait{nearTrait, signature(n)})
		case slices.ContainsFunc(a.Parents, func(parent string) bool { return hasSignature(n, parent) }):
			for child := range n.Children() {
				if isContent(child) || child.Tag() == "img" {
					traits = append(traits, trait{nearTrait, signature(n) + " > " + signature(child)})
				}
			}
		}
	}
	return traits
}

func (a *absence) appendText(traits []trait, l *leaf, n dom.Node, unplaced bool) []trait {
	text, parent := n.Start(maxLabelLen), n.Parent()
	label, _, hasColon := strings.Cut(text, ":")
	if label = strings.TrimSpace(label); len(label) > maxLabelLen {
		return traits
	} else if len(text) > maxLabelLen {
		text = n.Text()
	}
	tag := parent.Tag()
	labels := tag == "th" || tag == "dt" || hasColon && labelText(text) == label
	mayName := len(l.path) > 0 && len(label) < maxLabelLen/2 && (labels || len(label) <= len(l.path[len(l.path)-1]))
	switch {
	case slices.Contains(a.Labels, label), mayName && l.namedIn(label):
		return append(traits, trait{signTrait, label + " in " + peerOf(n)})
	case tag == "th" && neighbour(parent, dom.Node.Next).OK() || tag == "dt" || unplaced && labels && tag != "th",
		slices.ContainsFunc(a.Peers, func(peer string) bool { return isPeer(n, peer) }):
		return append(traits, trait{peerTrait, form(label)})
	case len(a.Values) > 0 && has(a.Values, hash(text)):
		return append(traits, trait{signTrait, "one of its values after " + form(labelOf(n, pageScope(n.Page())))})
	case isMoney(text) && len(a.Labels) == 0 && (a.Money || unplaced && l.shape.Kind == task.Number):
		return append(traits, trait{nearTrait, "money in " + signature(parent)})
	case l.value != nil && l.namedIn(parent.Attr("class")):
		return append(traits, trait{signTrait, signature(parent)})
	}
	return traits
}

func hasSignature(n dom.Node, sig string) bool {
	return strings.HasPrefix(sig, n.Tag()) && signature(n) == sig
}

// peerOf describes where a label's text stands, so that its like can be found.
func peerOf(label dom.Node) string {
	holder := label.Parent()
	if holder.Order() == 0 {
		return ""
	}
	where := signature(holder.Parent()) + " > " + signature(holder)
	if holder.Tag() == "td" && holder.Prev().OK() {
		where += " after another"
	}
	if strings.Contains(label.Text(), ":") {
		where += ":"
	}
	return where
}

func isPeer(text dom.Node, peer string) bool {
	_, holder, _ := strings.Cut(peer, " > ")
	return strings.HasPrefix(holder, text.Parent().Tag()) && peerOf(text) == peer
}

// recordTraits describes all of a record, which is small.
func recordTraits(s scope) []trait {
	var traits []trait
	texts := 0
	for _, top := range s.tops() {
		for n := range top.All() {
			if n.IsText() && isContent(n) {
				texts++
			} else if !n.IsText() && (n.HasText() || n.Tag() == "img") {
				traits = append(traits, trait{nearTrait, signature(n)})
			}
		}
	}
	return append(traits, trait{countTrait, strconv.Itoa(texts)})
}

// shortTexts returns the texts that could tell a choice.
func shortTexts(s scope) map[string]bool {
	texts := map[string]bool{}
	for n := range s.texts() {
		if text := n.Text(); len(text) <= maxLabelLen {
			texts[wordsKey(text)] = true
		}
	}
	return texts
}
