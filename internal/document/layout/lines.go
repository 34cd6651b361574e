package layout

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/internal/document/block"
)

// A sheet is a page with its rules sorted.
type sheet struct {
	*Page
	number int
	// spaced is set if words are parted by space characters, so that a gap without one parts more than words.
	spaced bool
}

// A line is the cells that share a baseline, from left to right.
type line struct {
	page           *sheet
	cells          []*cell
	baseline, size float64
	// edge is where the lines of its column of text end.
	edge float64
}

// A cell is words that are read together.
type cell struct {
	words       []Word
	text        string
	left, right float64
	// first and last say when its words were drawn.
	first, last  int
	bold, figure bool
}

func newCell(words []Word) *cell {
	c := &cell{words: words, left: words[0].Left, first: words[0].order, bold: true}
	var text strings.Builder
	for i, w := range words {
		if i > 0 && apart(words[i-1], w) {
			text.WriteByte(' ')
		}
		text.WriteString(w.Text)
		c.right, c.first, c.last, c.bold = max(c.right, w.Right), min(c.first, w.order), max(c.last, w.order), c.bold && w.Bold
	}
	c.text = text.String()
	c.figure = block.IsFigure(c.text)
	return c
}

var startsWithDigit, endsInDigit = regexp.MustCompile(`^\d`), regexp.MustCompile(`\d$`)

// apart reports whether a space stands between two neighbours.
func apart(a, b Word) bool {
	// Raised or lowered digits after others would read as one number with them.
	shifted := !near(a.Baseline, b.Baseline, a.Size/8) && startsWithDigit.MatchString(b.Text) && endsInDigit.MatchString(a.Text)
	return shifted || b.Spaces > 0 && b.order == a.order+1 || max(b.Left-a.Right, a.Left-b.Right) > 0.12*min(a.Size, b.Size)
}

// linedUp reports whether two cells share their left edge, their right edge or their centre.
func (c *cell) linedUp(other *cell) bool {
	return near(c.left, other.left, 1.5) || near(c.right, other.right, 1.5) || near(c.left+c.right, other.left+other.right, 3)
}

func (l *line) left() float64  { return l.cells[0].left }
func (l *line) right() float64 { return l.cells[len(l.cells)-1].right }
func (l *line) bold() bool {
	return count(l.cells, func(c *cell) bool { return c.bold }) == len(l.cells)
}
func (l *line) figures() int { return count(l.cells, func(c *cell) bool { return c.figure }) }

func (l *line) text() string {
	texts := make([]string, len(l.cells))
	for i, c := range l.cells {
		texts[i] = c.text
	}
	return strings.Join(texts, " ")
}

// drawn returns when the line's first and last words were drawn.
func (l *line) drawn() (first, last int) {
	first = math.MaxInt
	for _, c := range l.cells {
		first, last = min(first, c.first), max(last, c.last)
	}
	return first, last
}

// interleaved reports whether a line's drawing began before that of one above it had ended, as in one row of a table.
func (l *line) interleaved(above *line) bool {
	first, _ := l.drawn()
	_, last := above.drawn()
	return l.page == above.page && first < last
}

// below returns how far l is below another line, in units of its size. It is false if l starts a new page or column.
func (l *line) below(above *line) (float64, bool) {
	return (l.baseline - above.baseline) / l.size, l.page == above.page && l.baseline > above.baseline
}

// with returns the line with only some of its cells. They take their own baseline and size back.
func (l *line) with(cells []*cell) *line {
	next, most := &line{page: l.page, cells: cells, edge: l.edge}, 0
	for _, c := range cells {
		for _, w := range c.words {
			if len(w.Text) > most {
				most, next.baseline, next.size = len(w.Text), w.Baseline, w.Size
			}
		}
	}
	return next
}

func byPlace(a, b Rule) int { return cmp.Compare(a.At, b.At) }

// between returns those of the sorted rules that lie between two places.
func between(rules []Rule, from, to float64) []Rule {
	start, _ := slices.BinarySearchFunc(rules, Rule{At: from}, byPlace)
	end, _ := slices.BinarySearchFunc(rules, Rule{At: to}, byPlace)
	return rules[start:max(start, end)]
}

// crossed reports whether one of the sorted rules lies between two places, and passes a point on the other axis.
func crossed(rules []Rule, from, to, at float64) bool {
	return slices.ContainsFunc(between(rules, from, to), func(r Rule) bool { return r.From <= at && at <= r.To })
}

func (r *reader) linesOf(page *Page, number int) (lines []*line) {
	s := &sheet{Page: page, number: number}
	words := s.withoutDrawing()
	s.spaced = 5*count(words, func(w Word) bool { return w.Spaces > 0 }) > len(words)
	slices.SortFunc(s.Across, byPlace)
	slices.SortFunc(s.Down, byPlace)
	slices.SortFunc(s.Dots, func(a, b Point) int { return cmp.Compare(a.Y, b.Y) })
	rows, edge := wordRows(words), 0.0
	gaps := make([][]gap, len(rows))
	for i, row := range rows {
		gaps[i], edge = s.gapsIn(row, !r.mono && isCode(row)), max(edge, row[len(row)-1].Right)
	}
	for i, row := range rows {
		var cells []*cell
		from := 0
		for _, g := range gaps[i] {
			if g.wide || g.confirmed(gaps, rows, i) {
				cells, from = append(cells, newCell(row[from:g.before])), g.before
			}
		}
		l := (&line{page: s, edge: edge}).with(append(cells, newCell(row[from:])))
		l.attachMarker(r.size)
		lines = append(lines, l)
	}
	return lines
}

var (
	dashes = regexp.MustCompile(`^[-=_─━]{5,}$`)
	leader = regexp.MustCompile(`^[.·…]+$`)
)

// withoutDrawing numbers the words, and leaves out those that only draw a line or lead the eye with dots.
func (s *sheet) withoutDrawing() (words []Word) {
	for i := 0; i < len(s.Words); i++ {
		w, end, dots := s.Words[i], i, 0
		for ; end < len(s.Words) && near(s.Words[end].Baseline, w.Baseline, 1) && leader.MatchString(s.Words[end].Text); end++ {
			dots += utf8.RuneCountInString(s.Words[end].Text)
		}
		switch w.order = i; {
		case dots > 4:
			i = end - 1
		case dashes.MatchString(w.Text):
			s.Across = append(s.Across, Rule{w.Baseline - w.Size/3, w.Left, w.Right})
		case w.Text != "" && w.Size > 0:
			words = append(words, w)
		}
	}
	return words
}

// wordRows sorts words into lines. Raised and lowered text stays in its line.
func wordRows(words []Word) (rows [][]Word) {
	slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(a.Baseline, b.Baseline) })
	for len(words) > 0 {
		anchor, n := words[0], 1
		for ; n < len(words); n++ {
			w := words[n]
			if w.Baseline-anchor.Baseline > min(0.45*max(anchor.Size, w.Size), 0.7*min(anchor.Size, w.Size)) {
				break
			}
			if w.Size > anchor.Size {
				anchor = w
			}
		}
		row := words[:n:n]
		slices.SortStableFunc(row, func(a, b Word) int { return cmp.Compare(a.Left, b.Left) })
		// Some programs make bold type by drawing a word twice.
		row = slices.CompactFunc(row, func(a, b Word) bool { return a.Text == b.Text && near(a.Left, b.Left, a.Size/10) })
		rows, words = append(rows, row), words[n:]
	}
	return rows
}

// isCode reports whether words are typed on one grid of equal letters, so that their gaps are only spaces.
func isCode(row []Word) bool {
	pitch := (row[0].Right - row[0].Left) / float64(utf8.RuneCountInString(row[0].Text))
	return !slices.ContainsFunc(row, func(w Word) bool {
		letters := (w.Left - row[0].Left) / pitch
		return !w.Mono || !near(letters, math.Round(letters), 0.15)
	})
}

// A gap may part two cells. Unless it is wide, that takes another like it in a line nearby.
type gap struct {
	before      int
	left, right float64
	wide        bool
}

func (s *sheet) gapsIn(row []Word, code bool) (gaps []gap) {
	for i := 1; i < len(row); i++ {
		a, b := row[i-1], row[i]
		size := min(a.Size, b.Size)
		width, g := (b.Left-a.Right)/size, gap{before: i, left: a.Right, right: b.Left}
		oneSpace := b.Spaces == 1 && b.order == a.order+1
		// A box around a word, as for code, is no taller than its line, and the wall of a cell has the space to itself.
		ruled := !oneSpace && width > 0.1 && crossed(s.Down, a.Right-0.5, b.Left+0.5, b.Baseline-size/3)
		switch {
		case ruled && (width > 0.5 || !a.Mono && !b.Mono), !code && width > 1.5 && (!oneSpace || width > 2.5),
			!code && s.spaced && b.Spaces == 0 && width > 0.75:
			g.wide = true
		case code, oneSpace && width < 1.5, width < 0.75 && (!s.spaced || b.Spaces > 0 && width < 0.5 || width < 0.15):
			continue
		}
		gaps = append(gaps, g)
	}
	return gaps
}

// confirmed reports whether a line close by, or two further off, have a gap in the same place.
func (g gap) confirmed(gaps [][]gap, rows [][]Word, at int) bool {
	const closeBy, furthest = 3, 40
	found := 0
	for i := max(0, at-furthest); i <= min(len(rows)-1, at+furthest); i++ {
		isClose := max(i-at, at-i) <= closeBy
		if i == at || !near(rows[i][0].Left, g.right, 0.3) && !slices.ContainsFunc(gaps[i], func(other gap) bool {
			return near(other.right, g.right, 0.3) || near(other.left, g.left, 0.3) ||
				isClose && other.wide && other.left <= g.right && g.left <= other.right && g.between(rows[i], rows[at])
		}) {
			continue
		}
		if found++; found == 2 || isClose {
			return true
		}
	}
	return false
}

// between reports whether the gap's row lines up with another on either side of it, as rows of one table do.
func (g gap) between(other, own []Word) bool {
	return slices.ContainsFunc(own[g.before:], func(w Word) bool {
		return slices.ContainsFunc(other, func(o Word) bool { return near(o.Right, w.Right, 0.3) || near(o.Left, w.Left, 0.3) })
	})
}

var (
	bullet   = regexp.MustCompile(`^[•◦▪▫■●○‣⁃∙·\x{f0b7}\x{f0a7}]$`)
	numbered = regexp.MustCompile(`^(\(?(\d{1,3}|[a-z]|[ivx]{1,4})[.)]|[-–*])$`)
	section  = regexp.MustCompile(`^(\d+|[A-Z])(\.\d+)*\.?$`)
)

// attachMarker keeps the bullet of an item, or the number of a heading, from being a column.
func (l *line) attachMarker(usual float64) {
	first := l.cells[0]
	byHeight := func(p Point, y float64) int { return cmp.Compare(p.Y, y) }
	at, _ := slices.BinarySearchFunc(l.page.Dots, l.baseline-0.7*l.size, byHeight)
	for _, dot := range l.page.Dots[at:] {
		if dot.Y > l.baseline {
			break
		}
		if dot.X < first.left-l.size/3 && dot.X > first.left-1.5*l.size {
			mark := Word{Text: "•", Left: dot.X - 1, Right: dot.X + 1, Baseline: l.baseline, Size: l.size, order: first.first}
			l.cells[0] = newCell(append([]Word{mark}, first.words...))
			return
		}
	}
	if len(l.cells) < 2 || l.cells[1].left-first.right > 3*l.size {
		return
	}
	isItem := numbered.MatchString(first.text) || section.MatchString(first.text) && (l.size > 1.1*usual || l.bold())
	if bullet.MatchString(first.text) || len(l.cells) == 2 && isItem && !l.cells[1].figure {
		l.cells = append([]*cell{newCell(slices.Concat(first.words, l.cells[1].words))}, l.cells[2:]...)
	}
}
