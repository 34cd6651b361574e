package extractor

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// block is a short block of text on a page that is no part of its record. Most are boilerplate. A new one may change
// what the record means: that prices are in another currency, or that this is not the product that was asked for.
type block struct {
	node dom.Node
	// slot is a hash of where it stands. sentence is one of its text if that is a sentence, and otherwise 0.
	slot, sentence uint32
	text           string
	where          int
	// isNotice is set if its markup calls it a notice.
	isNotice bool
	// large is set for a block that is too long for a notice. Its slot counts as varied.
	large bool
	// repeatsValue is set if it is above the record and repeats one of its values.
	repeatsValue bool
	// repeat counts the blocks of its kind that came before it.
	repeat uint32
}

// Where a block stands.
const (
	aboveRecord = iota
	nearValue   // within nearBlocks blocks of one that holds a value
	further
)

const (
	nearBlocks   = 2
	maxBlockSize = 24 // nodes
	maxBlockText = 400
	// maxRepeats is how many similar blocks in a row have a slot of their own.
	maxRepeats = 4
)

// blockCollector walks down to the nodes that hold a record's values, and looks at what it passes.
type blockCollector struct {
	values []dom.Node // in the page's order
	// items are the signatures of a list's records. The list's own guard covers those that it leaves out.
	items []string
	// texts are those of the record's values that are words.
	texts  []string
	known  map[uint32]*blockSlot
	blocks []block
}

// blocksAround returns the blocks around a record that was read. Those in known slots have their text filled in only if
// a new one would matter.
func blocksAround(results []result, s scope, known map[uint32]*blockSlot) []block {
	c := blockCollector{values: valueNodes(results, s), known: known, blocks: make([]block, 0, 32)}
	for _, got := range results {
		if text, ok := got.value.(string); ok && len(text) > len("the") && isWords(text) {
			c.texts = append(c.texts, text)
		}
		if got.inner != nil {
			c.items = append(c.items, signature(got.nodes[0]))
		}
	}
	c.walk(s.root)
	return c.blocks
}

// valueNodes returns those that show a record, in the page's order. The page's heading is among them, since the values
// may all have come from the page's data.
func valueNodes(results []result, s scope) (nodes []dom.Node) {
	for _, got := range results {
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
	slices.SortFunc(nodes, inPageOrder)
	return nodes
}

func (c *blockCollector) walk(parent dom.Node) {
	among := siblings{parent: parent}
	passed, first := nearBlocks, len(c.blocks) // blocks since the last that held a value, and the first block after that one
	for n := range parent.Children() {
		switch {
		case holdsAny(n, c.values):
			for i := max(first, len(c.blocks)-nearBlocks); i < len(c.blocks); i++ {
				c.blocks[i].where = min(c.blocks[i].where, nearValue)
			}
			// What is on one line with a value is among its features.
			if !isAmong(n, c.values) && (n.Size() > maxBlockSize || hasBlock(n)) {
				c.walk(n)
			}
			passed, first = 0, len(c.blocks)
		case isControl(n) || isEntry(n) || !n.HasText() || c.items != nil && slices.Contains(c.items, signature(n)):
		default:
			where := further
			if passed++; len(c.values) == 0 || n.Order() < c.values[0].Order() {
				where = aboveRecord
			} else if passed <= nearBlocks {
				where = nearValue
			}
			c.collect(n, where, &among)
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
		s.name, s.slots = signature(s.parent), make([]uint32, 0, 2*maxRepeats)
	}
	slot = dom.Hash(s.name, ">", n.Tag(), ".", maskNumbers(n.FirstClass()))
	if twin = uint32(count(s.slots, slot)); twin < maxRepeats-1 {
		s.slots = append(s.slots, slot)
	}
	return slot + twin, twin
}

// collect adds a small block, or the small ones in a large one that is above the record or is marked as a notice.
func (c *blockCollector) collect(n dom.Node, where int, among *siblings) {
	taken := block{node: n, where: where, large: n.Size() > maxBlockSize}
	hasWords := func(text dom.Node) bool { return hasWord(text.Start(0)) || hasWord(text.Text()) }
	if !taken.large && !anyOf(prose(n), hasWords) {
		return
	}
	if taken.isNotice = isMarkedAsNotice(n); taken.large && (where == aboveRecord || taken.isNotice) {
		inner := siblings{parent: n}
		for child := range n.Children() {
			if !isControl(child) && !isEntry(child) && child.HasText() {
				c.collect(child, where, &inner)
			}
		}
	}
	if taken.slot, taken.repeat = among.slotOf(n); !taken.large && c.known[taken.slot].watches(taken) {
		taken.text = proseOf(n)
		// One that repeats a value, as a trail of links does, is about this page alone.
		taken.repeatsValue = where == aboveRecord && containsAny(taken.text, c.texts)
		if taken.isNotice || isSentence(taken.text) {
			taken.sentence = dom.Hash(appendMasked(make([]byte, 0, maxBlockText), taken.text))
		}
	}
	c.blocks = append(c.blocks, taken)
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

// proseOf returns the start of a block's prose.
func proseOf(block dom.Node) string {
	texts, size := make([]string, 0, maxBlockSize), 0
	for n := range prose(block) {
		texts = append(texts, n.Text())
		if size += len(texts[len(texts)-1]); size > maxBlockText {
			break
		}
	}
	return strings.Join(texts, " ")
}

// holdsList reports whether a list could go on in the block.
func (b block) holdsList() bool {
	isItem := func(inner dom.Node) bool { return inner.Tag() == "li" || inner.Tag() == "tr" || inner.Tag() == "dd" }
	return anyOf(b.node.All(), isItem) || isMoney(b.text)
}

func hasBlock(n dom.Node) bool {
	return anyOf(n.All(), func(inner dom.Node) bool { return inner != n && inner.Block() })
}

func isControl(n dom.Node) bool {
	tag := n.Tag()
	return tag == "a" || tag == "nav" || tag == "button" || tag == "select" || tag == "label" || tag == "textarea"
}

// isEntry reports whether n is a labelled value, which says nothing about any other.
func isEntry(n dom.Node) bool {
	tag := n.Tag()
	return tag == "dt" || tag == "dd" || tag == "li" ||
		tag == "tr" && n.Size() <= maxBlockSize && n.First().OK() && n.First().Next().OK()
}

var noticeWords = newWordList("notice", "alert", "warning", "message", "error", "flash", "notification", "banner")

func isMarkedAsNotice(n dom.Node) bool {
	return anyOf(n.Attrs(), func(a dom.Attr) bool {
		names := a.Name == "class" || a.Name == "id" || a.Name == "role"
		return a.Name == "role" && a.Value == "status" || names && noticeWords.in(a.Value)
	})
}

// isSentence reports whether text has three words, or as much in a script without spaces.
func isSentence(text string) bool {
	const unspaced = 15 // bytes
	return strings.Count(text, " ") >= 2 || len(text) >= unspaced && text[0] >= 0xE0
}

// currenciesIn returns the currencies that a text names by their codes.
func currenciesIn(text string) (codes []string) {
	for from, i := 0, 0; i <= len(text); i++ {
		if i < len(text) && (dom.IsLetter(text[i]) || text[i] >= utf8.RuneSelf) {
			continue
		}
		if word := text[from:i]; len(word) == len("CAD") && literal.IsCurrencyCode(word) {
			codes = append(codes, word)
		}
		from = i + 1
	}
	return codes
}
