package layout

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/rote/rote/internal/document/block"
)

// A splitPage has its running headers and footers apart. margin holds only those that the pages before it lack.
type splitPage struct{ body, margin []*line }

const (
	// marginShare is how much of a page's height each margin can take.
	marginShare = 0.15
	// marginLines is how many lines each can hold.
	marginLines = 5
)

var (
	number     = regexp.MustCompile(`\d+`)
	pageNumber = regexp.MustCompile(`(?i)^[-–— ]*((page|p\.|seite|página|pagina|side|sida|strona|стр\.?) ?)?` +
		`(\d{1,4}|[ivx]{1,5})( ?(/|of|von|de|di|sur|van|av|из) ?\d{1,4})?[-–— ]*$`)
)

func splitMargins(pages [][]*line, size float64) []splitPage {
	split := make([]splitPage, len(pages))
	for i, lines := range pages {
		m := margins{pages, size}
		top := m.depth(lines)
		fromBelow := slices.Clone(lines[top:])
		slices.Reverse(fromBelow)
		bottom := len(lines) - m.depth(fromBelow)
		for n, l := range lines {
			switch {
			case n >= top && n < bottom:
				split[i].body = append(split[i].body, l)
			case pageNumber.MatchString(l.text()), m.twin(l, -1), m.twin(l, -2):
			case i == 0 && n < top: // a letterhead, as it would be on a document of one page
				split[i].body = append(split[i].body, l)
			default:
				split[i].margin = append(split[i].margin, l)
			}
		}
	}
	return split
}

type margins struct {
	pages [][]*line
	size  float64
}

// depth returns how many lines, counted from one edge of a page, are its margin. They are repeated on the pages around
// it, and stand clear of the rest.
func (m margins) depth(lines []*line) (depth int) {
	for n, l := range lines[:min(len(lines), marginLines)] {
		inMargin := l.baseline < marginShare*l.page.Height || l.baseline > (1-marginShare)*l.page.Height
		repeated := m.twin(l, -1) || m.twin(l, 1) || m.twin(l, -2) || m.twin(l, 2)
		if !inMargin || !m.numbers(l) && (!repeated || heads(l, lines[n+1:])) {
			break
		}
		if n+1 == len(lines) {
			if len(m.pages) > 1 && n == 0 && m.numbers(l) {
				return 1
			}
			break
		}
		next := lines[n+1]
		isClear := !near(next.baseline, l.baseline, 1.7*min(l.size, next.size)) && !sameTable(l, next)
		if isClear || m.numbers(l) || len(l.cells) <= 3 && l.size < 0.9*next.size && l.size < 0.9*m.size {
			depth = n + 1
		}
	}
	return depth
}

// numbers reports whether a line gives its page's number. A number alone could be a value, unless it is about right.
func (m margins) numbers(l *line) bool {
	return len(l.cells) <= 3 && slices.ContainsFunc(l.cells, func(c *cell) bool {
		n, err := strconv.Atoi(number.FindString(c.text))
		return pageNumber.MatchString(c.text) && (err != nil && len(l.cells) == 1 || n == l.page.number+1 &&
			(len(l.cells) == 1 || c.text != strconv.Itoa(n)))
	})
}

// heads reports whether a line is the header of a table that follows it.
func heads(l *line, rest []*line) bool {
	const reach = 12
	return len(l.cells) > 2 && l.figures() == 0 && slices.ContainsFunc(rest[:min(len(rest), reach)], func(row *line) bool {
		return row.baseline > l.baseline && l.size > 0.9*row.size && 3*shared(l, row) > 2*len(l.cells)
	})
}

// shared counts the cells of a line that stand over or under one of another.
func shared(a, b *line) int {
	return count(a.cells, func(c *cell) bool {
		return slices.ContainsFunc(b.cells, func(other *cell) bool { return c.left < other.right && other.left < c.right })
	})
}

// sameTable reports whether two neighbouring lines look like rows of one table.
func sameTable(a, b *line) bool {
	return len(a.cells) > 1 && near(a.baseline, b.baseline, 3.5*a.size) &&
		(len(b.cells) > 1 && shared(a, b) > 1 || len(a.cells) > 3)
}

// twin reports whether a page that is some way on has the line in the same place, but for the page's number.
func (m margins) twin(l *line, away int) bool {
	at := l.page.number + away
	if at < 0 || at >= len(m.pages) {
		return false
	}
	text := l.text()
	return slices.ContainsFunc(m.pages[at], func(other *line) bool {
		if !near(other.baseline, l.baseline, 2) {
			return false
		}
		theirs := other.text()
		if theirs == text || l.size > 1.1*m.size || number.ReplaceAllString(theirs, "0") != number.ReplaceAllString(text, "0") {
			return theirs == text
		}
		const frontMatter = 40 // pages that a book may leave out of its count
		own, changed := number.FindAllString(text, -1), 0
		for i, digits := range number.FindAllString(theirs, -1) {
			a, _ := strconv.Atoi(own[i]) // too many digits give no page's number
			if b, _ := strconv.Atoi(digits); digits != own[i] {
				if changed++; b-a != away || a > l.page.number+1+frontMatter {
					return false
				}
			}
		}
		return changed == 1
	})
}

func (r *reader) marginBlock(l *line) block.Block {
	b := block.Block{Tag: "footer"}
	if l.baseline < l.page.Height/2 {
		b.Tag = "header"
	}
	for _, c := range l.cells {
		b.Children = append(b.Children, block.Block{Tag: "p", Spans: r.extend(nil, c)})
	}
	return b
}
