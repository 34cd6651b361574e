package layout

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/internal/document/block"
)

// prose returns lines of one cell each as headings, code, lists, and groups of paragraphs.
func (r *reader) prose(lines []*line) (parts []part) {
	if len(lines) == 0 {
		return nil
	}
	for _, group := range cut(lines, r.startsGroup) {
		p := part{first: group[0].page.number, last: group[len(group)-1].page.number}
		var blocks []block.Block
		switch level := slices.Index(r.headings, rounded(group[0].size)); {
		case r.isCode(group[0]):
			blocks = append(blocks, code(group))
		case level >= 0 && len(group) <= 3:
			for _, lines := range cut(group, func(above []*line, l *line) bool { return !wraps(above, l) }) {
				blocks = append(blocks, r.paragraph("h"+strconv.Itoa(min(level+1, 4)), lines))
			}
		default:
			blocks = r.paragraphs(group)
		}
		for _, p.block = range blocks {
			if n := len(parts) - 1; n >= 0 && p.block.Tag == "ul" && parts[n].block.Tag == "ul" {
				parts[n].block.Children = append(parts[n].block.Children, p.block.Children...)
			} else {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

func (r *reader) isCode(l *line) bool {
	return !r.mono && !slices.ContainsFunc(l.cells[0].words, func(w Word) bool { return !w.Mono })
}

// startsGroup reports whether space, or another kind of type, sets a line off from those above it.
func (r *reader) startsGroup(above []*line, l *line) bool {
	last := above[len(above)-1]
	distance, samePlace := l.below(last)
	switch {
	case r.isCode(above[0]):
		return !r.isCode(l) || samePlace && distance > 3
	case !near(l.size, last.size, 0.1*l.size), r.isCode(l) && !wraps(above, l):
		return true
	case !samePlace:
		return !startsSmall(l.cells[0].text) || !wraps(above, l)
	case len(above) > 1:
		if usual, ok := last.below(above[len(above)-2]); ok {
			return distance > 1.2*usual
		}
	}
	return distance > 1.75
}

var label = regexp.MustCompile(`^\p{Lu}[\p{L} .#/]{0,24}:( |$)`)

// wraps reports whether a line goes on where the one above ran out of room.
func wraps(above []*line, l *line) bool {
	last := above[len(above)-1]
	before, c := last.cells[0], l.cells[0]
	first := c.words[0].Text
	if bullet.MatchString(first) || numbered.MatchString(first) && !startsSmall(before.words[len(before.words)-1].Text) ||
		label.MatchString(c.text) || before.bold != c.bold && !startsSmall(c.text) {
		return false
	}
	if startsSmall(c.text) && len(before.words) > 3 && before.right > last.edge-(last.edge-before.left)/3 {
		return true
	}
	indented := l.page == last.page && l.baseline > last.baseline && len(above) > 1 && c.left > before.left+l.size/2
	long := before.right-before.left > 16*last.size && utf8.RuneCountInString(before.text) > 15
	return long && !indented && wouldNotFit(before, c, last.edge-last.size)
}

// paragraphs keeps those that stand close together, such as the lines of an address, in one block.
func (r *reader) paragraphs(group []*line) (blocks []block.Block) {
	for _, lines := range cut(group, func(above []*line, l *line) bool {
		hangs := bullet.MatchString(above[0].cells[0].words[0].Text) && len(above[0].cells[0].words) > 1 &&
			near(l.left(), above[0].cells[0].words[1].Left, 1)
		return !hangs && !wraps(above, l)
	}) {
		holder, tag := "div", "p"
		if words := lines[0].cells[0].words; len(words) > 1 && bullet.MatchString(words[0].Text) {
			holder, tag = "ul", "li"
			lines[0] = lines[0].with([]*cell{newCell(words[1:])})
		}
		if len(blocks) == 0 || blocks[len(blocks)-1].Tag != holder {
			blocks = append(blocks, block.Block{Tag: holder})
		}
		last := &blocks[len(blocks)-1]
		last.Children = append(last.Children, r.paragraph(tag, lines))
	}
	return blocks
}

func (r *reader) paragraph(tag string, lines []*line) block.Block {
	b := block.Block{Tag: tag}
	for _, l := range lines {
		b.Spans = r.extend(b.Spans, l.cells[0])
	}
	return b
}

// code keeps the indentation and the spaces of lines.
func code(lines []*line) block.Block {
	const widest = 200
	margin := math.Inf(1)
	for _, l := range lines {
		margin = min(margin, l.left())
	}
	var text strings.Builder
	for i, l := range lines {
		if i > 0 {
			if text.WriteByte('\n'); l.page == lines[i-1].page && l.baseline-lines[i-1].baseline > 1.9*l.size {
				text.WriteByte('\n')
			}
		}
		at := margin
		for _, w := range l.cells[0].words {
			letter := max((w.Right-w.Left)/float64(utf8.RuneCountInString(w.Text)), 1)
			text.WriteString(strings.Repeat(" ", max(0, min(int(math.Round((w.Left-at)/letter)), widest))) + w.Text)
			at = w.Right
		}
	}
	return block.Plain("pre", text.String())
}
