// Package layout finds the paragraphs and tables in words that are placed on pages, as those of a PDF are. It does no
// I/O.
//
// It puts words into lines and cells (lines.go), sets running headers and footers aside (margins.go), and reads columns
// of text one after the other (columns.go). Lines whose cells line up are a table (region.go, grid.go, rows.go), which
// may go on over the next page (join.go). The rest are headings, lists, code and paragraphs (prose.go).
package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/rote/rote/internal/document/block"
)

// A Page is measured in points, from its top left corner when its text is upright.
type Page struct {
	Width, Height float64
	// Words are in the order in which they are drawn, which is evidence of what belongs together.
	Words []Word
	// Across and Down are the drawn lines and the edges of boxes.
	Across, Down []Rule
	// Dots are the centres of small marks, which may be bullets.
	Dots []Point
	// Aside is text at another angle than the rest, such as a stamp.
	Aside []string
}

// A Point is a place on a page.
type Point struct{ X, Y float64 }

// A Rule is a horizontal or vertical line. At is its place on the one axis, and From and To are its ends on the other.
type Rule struct{ At, From, To float64 }

// A Word is text without a space, in one style.
type Word struct {
	Text, Link                  string
	Left, Right, Baseline, Size float64
	Bold, Mono                  bool
	// Spaces counts the space characters that are drawn just before it.
	Spaces int

	order int
}

// A part is a block or a table that may yet be continued.
type part struct {
	block block.Block
	table *table
	// first and last are the pages that it is on.
	first, last int
}

// A reader knows what is usual in one document.
type reader struct {
	size float64
	mono bool
	// headings are the sizes above the usual, largest first.
	headings []float64
	spelling spelling
}

// Blocks returns the content of pages in reading order.
func Blocks(pages []Page) []block.Block {
	r := newReader(pages)
	lines := make([][]*line, len(pages))
	for i := range pages {
		lines[i] = r.linesOf(&pages[i], i)
	}
	var body []*line
	var margins []part
	for i, page := range splitMargins(lines, r.size) {
		body = append(body, inColumns(page.body, 0)...)
		for _, l := range page.margin {
			margins = append(margins, part{block: r.marginBlock(l), first: i})
		}
		for _, text := range pages[i].Aside {
			if i == 0 || !slices.Contains(pages[i-1].Aside, text) {
				margins = append(margins, part{block: block.Plain("p", text), first: i})
			}
		}
	}
	// What is in a page's margins comes after everything that starts on it, so it cuts no table in two.
	parts := append(joinTables(r.parts(body, 0)), margins...)
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.first, b.first) })
	blocks := make([]block.Block, len(parts))
	for i, p := range parts {
		if blocks[i] = p.block; p.table != nil {
			blocks[i] = block.Table(p.table.rows, p.table.header)
		}
	}
	return blocks
}

func newReader(pages []Page) *reader {
	r := &reader{spelling: spellingOf(pages)}
	letters, mono, all := map[float64]int{}, 0, 0
	for _, page := range pages {
		for _, w := range page.Words {
			letters[rounded(w.Size)] += len(w.Text)
			if all += len(w.Text); w.Mono {
				mono += len(w.Text)
			}
		}
	}
	sizes := slices.Sorted(maps.Keys(letters))
	for _, size := range sizes {
		if letters[size] >= letters[r.size] {
			r.size = size
		}
	}
	for _, size := range slices.Backward(sizes) {
		if size >= 1.15*r.size {
			r.headings = append(r.headings, size)
		}
	}
	r.mono = 4*mono > 3*all
	return r
}

func rounded(size float64) float64 { return math.Round(2*size) / 2 }

// maxNesting bounds how often columns are looked for within columns.
const maxNesting = 4

// parts tells tables from the text between them.
func (r *reader) parts(lines []*line, depth int) (parts []part) {
	done := 0
	for i := 0; i < len(lines); i++ {
		if len(lines[i].cells) < 2 {
			continue
		}
		found, from := regionAt(lines, done, i)
		parts = append(parts, r.prose(lines[done:from])...)
		g, last := newGrid(found.lines), found.lines[len(found.lines)-1]
		if left, right := g.sideBySide(); left != nil && depth < maxNesting {
			parts = append(append(parts, r.parts(left, depth+1)...), r.parts(right, depth+1)...)
		} else {
			t, used := r.tableOf(g)
			if last = found.lines[used-1]; found.repeats && len(t.rows) > 1 {
				t.header = max(t.header, 1)
			}
			parts = append(parts, part{table: t, first: lines[from].page.number, last: last.page.number})
		}
		i = max(i, from+slices.Index(lines[from:], last))
		done = i + 1
	}
	return append(parts, r.prose(lines[done:])...)
}

func near(a, b, within float64) bool { return math.Abs(a-b) <= within }

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}
