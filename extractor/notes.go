package extractor

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// note is a short block of text on a page that is no part of its record. Most are the
// page's frame. A new one may change what the record means: that prices are in another
// currency, or that this is not the product that was asked for.
type note struct {
	node dom.Node
	// slot is a hash of where it stands, and says one of its text if that is a sentence.
	slot, says uint32
	text       string
	where      int
	// marked is set if its markup calls it a notice.
	marked bool
	// large is set for a block that is too long for a note. Its slot is one for content.
	large bool
	// own is set if it is above the record and repeats one of its values.
	own bool
	// twin counts the blocks of its kind that came before it.
	twin uint32
}

// Where a note stands.
const (
	aboveRecord = iota
	byValue     // within noteReach blocks of one that holds a value
	further
)

const (
	noteReach   = 2
	maxNoteSize = 24 // nodes
	maxNoteText = 400
	// maxTwins is how many like blocks in a row have a slot of their own.
	maxTwins = 4
)

// noteTaker walks down to the nodes that hold a record's values, and looks at what it passes.
type noteTaker struct {
	values []dom.Node // in the page's order
	// items are the signatures of a list's records. Those that it leaves out are its own business.
	items []string
	// texts are those of the record's values that are words.
	texts []string
	known map[uint32]*slot
	notes []note
}

// notesAround returns the notes around a record that was read. Those in known slots have
// their text only if it could be news.
func notesAround(verdicts []verdict, s scope, known map[uint32]*slot) []note {
	t := noteTaker{values: valueNodes(verdicts, s), known: known, notes: make([]note, 0, 32)}
	for _, got := range verdicts {
		if text, ok := got.value.(string); ok && len(text) > len("the") && isWording(text) {
			t.texts = append(t.texts, text)
		}
		if got.inner != nil {
			t.items = append(t.items, signature(got.nodes[0]))
		}
	}
	t.walk(s.root)
	return t.notes
}

// valueNodes returns those that show a record, in the page's order. The page's heading is
// among them, since the values may all have come from the page's data.
func valueNodes(verdicts []verdict, s scope) (nodes []dom.Node) {
	for _, got := range verdicts {
		for _, n := range got.nodes {
			if visible(n, s) {
				nodes = append(nodes, n)
			}
		}
	}
	for heading := range s.root.Find("h1") {
		if heading.HasText() {
			nodes = append(nodes, heading)
			break
		}
	}
	slices.SortFunc(nodes, func(a, b dom.Node) int { return a.Order() - b.Order() })
	return nodes
}

func (t *noteTaker) walk(parent dom.Node) {
	among := siblings{parent: parent}
	passed, first := noteReach, len(t.notes) // blocks since the last that held a value, and the first note after that one
	for n := range parent.Children() {
		switch {
		case holdsAny(n, t.values):
			for i := max(first, len(t.notes)-noteReach); i < len(t.notes); i++ {
				t.notes[i].where = min(t.notes[i].where, byValue)
			}
			// What is on one line with a value is among its traits.
			if !isAmong(n, t.values) && (n.Size() > maxNoteSize || hasBlock(n)) {
				t.walk(n)
			}
			passed, first = 0, len(t.notes)
		case isControl(n) || isEntry(n) || !n.HasText() || t.items != nil && slices.Contains(t.items, signature(n)):
		default:
			where := further
			if passed++; len(t.values) == 0 || n.Order() < t.values[0].Order() {
				where = aboveRecord
			} else if passed <= noteReach {
				where = byValue
			}
			t.take(n, where, &among)
		}
	}
}

// siblings gives the blocks of one parent their slots.
type siblings struct {
	parent dom.Node
	name   string
	slots  []uint32
}

func (s *siblings) slotOf(n dom.Node) (slot, twin uint32) {
	if s.slots == nil {
		s.name, s.slots = signature(s.parent), make([]uint32, 0, 2*maxTwins)
	}
	slot = hash(s.name, ">", n.Tag(), ".", form(firstClass(n)))
	for _, other := range s.slots {
		if other == slot {
			twin++
		}
	}
	if twin < maxTwins-1 {
		s.slots = append(s.slots, slot)
	}
	return slot + twin, twin
}

// take notes a small block, or the small ones in a large one that is above the record or is marked.
func (t *noteTaker) take(n dom.Node, where int, among *siblings) {
	taken := note{node: n, where: where, large: n.Size() > maxNoteSize}
	if !taken.large && !hasProse(n) {
		return
	}
	if taken.marked = isMarkedAsNotice(n); taken.large && (where == aboveRecord || taken.marked) {
		inner := siblings{parent: n}
		for child := range n.Children() {
			if !isControl(child) && !isEntry(child) && child.HasText() {
				t.take(child, where, &inner)
			}
		}
	}
	if taken.slot, taken.twin = among.slotOf(n); !taken.large && t.known[taken.slot].heeds(taken) {
		taken.text = proseOf(n)
		// One that repeats a value, as a trail of links does, is about this page alone.
		taken.own = where == aboveRecord && slices.ContainsFunc(t.texts, func(value string) bool { return strings.Contains(taken.text, value) })
		if taken.marked || isSentence(taken.text) {
			taken.says = hash(appendForm(make([]byte, 0, maxNoteText), taken.text))
		}
	}
	t.notes = append(t.notes, taken)
}

// prose yields the texts of a block, less those of its links and controls.
func prose(block dom.Node) iter.Seq[dom.Node] {
	return func(yield func(dom.Node) bool) {
		end := 0
		for n := range block.All() {
			switch {
			case n.Order() < end || n.Hidden():
			case n.IsText() && !yield(n):
				return
			case isControl(n):
				end = n.Order() + n.Size()
			}
		}
	}
}

func hasProse(block dom.Node) bool {
	for n := range prose(block) {
		if hasWord(n.Start(0)) || hasWord(n.Text()) {
			return true
		}
	}
	return false
}

// proseOf returns the start of a block's prose.
func proseOf(block dom.Node) string {
	texts, size := make([]string, 0, maxNoteSize), 0
	for n := range prose(block) {
		texts = append(texts, n.Text())
		if size += len(texts[len(texts)-1]); size > maxNoteText {
			break
		}
	}
	return strings.Join(texts, " ")
}

// holdsList reports whether a list could go on in the note.
func (n note) holdsList() bool {
	for inner := range n.node.All() {
		if tag := inner.Tag(); tag == "li" || tag == "tr" || tag == "dd" {
			return true
		}
	}
	return isMoney(n.text)
}

func hasBlock(n dom.Node) bool {
	for inner := range n.All() {
		if inner != n && inner.Block() {
			return true
		}
	}
	return false
}

func isControl(n dom.Node) bool {
	switch n.Tag() {
	case "a", "nav", "button", "select", "label", "textarea":
		return true
	}
	return false
}

// isEntry reports whether n is a labelled value, which says nothing about any other.
func isEntry(n dom.Node) bool {
	switch n.Tag() {
	case "dt", "dd", "li":
		return true
	case "tr":
		return n.Size() <= maxNoteSize && n.First().OK() && n.First().Next().OK()
	}
	return false
}

var noticeWords = []string{"notice", "alert", "warning", "message", "error", "flash", "notification", "banner"}

func isMarkedAsNotice(n dom.Node) bool {
	if n.IsText() {
		return false
	}
	for a := range n.Attrs() {
		if a.Name == "role" && a.Value == "status" ||
			(a.Name == "class" || a.Name == "id" || a.Name == "role") && slices.ContainsFunc(noticeWords, func(word string) bool { return strings.Contains(a.Value, word) }) {
			return true
		}
	}
	return false
}

// isSentence reports whether text has three words, or as much in a script without spaces.
func isSentence(text string) bool {
	const unspaced = 15 // bytes
	return strings.Count(text, " ") >= 2 || len(text) >= unspaced && text[0] >= 0xE0
}

// currenciesIn returns the currencies that a text names by their codes.
func currenciesIn(text string) (codes []string) {
	for from, i := 0, 0; i <= len(text); i++ {
		if i < len(text) && (isASCIILetter(text[i]) || text[i] >= utf8.RuneSelf) {
			continue
		}
		if word := text[from:i]; len(word) == len("CAD") && literal.IsCurrencyCode(word) {
			codes = append(codes, word)
		}
		from = i + 1
	}
	return codes
}
