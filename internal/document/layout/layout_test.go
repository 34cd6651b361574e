package layout

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rote/rote/internal/document/block"
)

const size, letter, leading = 10, 5, 12

// write draws a line of text, in which each letter is equally wide.
func (p *Page) write(x, y float64, text string) {
	text, bold := strings.CutPrefix(text, "*")
	for i, word := range strings.Fields(text) {
		right := x + float64(letter*len([]rune(word)))
		p.Words = append(p.Words, Word{Text: word, Left: x, Right: right, Baseline: y, Size: size, Bold: bold, Spaces: min(i, 1)})
		x = right + 3
	}
}

func width(text string) float64 {
	text = strings.TrimPrefix(text, "*")
	return float64(letter*len([]rune(text)) - (letter-3)*strings.Count(text, " "))
}

// page takes lines such as "60 100 Some text".
func page(lines ...string) Page {
	p := Page{Width: 595, Height: 842}
	for _, line := range lines {
		var x, y float64
		fields := strings.SplitN(line, " ", 3)
		if _, err := fmt.Sscan(line, &x, &y); err != nil {
			panic(err)
		}
		p.write(x, y, fields[2])
	}
	return p
}

// outline writes a line for each paragraph and each row.
func outline(blocks []block.Block) (lines []string) {
	for _, b := range blocks {
		switch b.Tag {
		case "tr":
			cells := make([]string, len(b.Children))
			for i, cell := range b.Children {
				cells[i] = cell.Text()
			}
			lines = append(lines, strings.Join(cells, "|"))
		case "p":
			lines = append(lines, b.Text())
		case "div", "ul", "tbody":
			lines = append(lines, outline(b.Children)...)
		default:
			lines = append(append(lines, "<"+b.Tag+">"+block.Block{Spans: b.Spans}.Text()), outline(b.Children)...)
		}
	}
	return lines
}

func TestWhatPagesHold(t *testing.T) {
	column := func(x int, words string) (lines []string) {
		for i := range 6 {
			lines = append(lines, fmt.Sprint(x, " ", 100+leading*i, " ", words, " in a line that fills its column ", i))
		}
		return lines
	}
	run := func(words string) string {
		var lines []string
		for i := range 6 {
			lines = append(lines, fmt.Sprint(words, " in a line that fills its column ", i))
		}
		return strings.Join(lines, " ")
	}
	for name, c := range map[string]struct {
		pages []Page
		want  string
	}{
		"labels and values": {
			[]Page{page("60 100 Customer:", "140 100 Fjellby Ull", "60 114 Date:", "140 114 4 March 2027")},
			"<table>; Customer:|Fjellby Ull; Date:|4 March 2027",
		},
		"all labels drawn before their values": {
			[]Page{page("60 100 Customer:", "60 114 Date:", "140 100 Fjellby Ull", "140 114 4 March 2027")},
			"<table>; Customer:|Fjellby Ull; Date:|4 March 2027",
		},
		"an address beside labels": {
			[]Page{page("60 100 Fjellby Ull", "60 114 Storgata 12", "60 128 Oslo", "350 100 Date:", "420 100 4 March", "350 114 Order:", "420 114 PO-1")},
			"Fjellby Ull; Storgata 12; Oslo; <table>; Date:|4 March; Order:|PO-1",
		},
		"short lines stay apart": {
			[]Page{page("60 100 Invoice number: R-7001 of this year", "60 112 Date: 4 March 2027")},
			"Invoice number: R-7001 of this year; Date: 4 March 2027",
		},
		"two columns of text": {
			[]Page{page(append(column(60, "first words"), column(310, "later words")...)...)},
			run("first words") + " " + run("later words"),
		},
		"a list": {
			[]Page{page("60 100 •", "80 100 One", "60 114 •", "80 114 Two")},
			"<li>One; <li>Two",
		},
		"dots that lead to a value": {
			[]Page{page("60 100 Net .......... 10.00", "60 114 Tax .......... 12.00")},
			"<table>; Net|10.00; Tax|12.00",
		},
		"totals below records": {
			[]Page{page("60 100 *Item", "200 100 *Count", "300 100 *Amount", "60 114 Kettle", "200 114 2", "300 114 49.00",
				"60 128 Tax advice", "300 128 10.00", "60 142 Total", "300 142 59.00")},
			"<table>; <thead>; Item|Count|Amount; Kettle|2|49.00; Tax advice||10.00; <tfoot>; Total||59.00",
		},
		"sums that are carried over": {
			[]Page{
				page("60 700 *Item", "200 700 *Count", "300 700 *Amount", "60 714 Kettle", "200 714 2", "300 714 49.00", "60 728 Carried forward", "300 728 49.00"),
				page("60 40 Statement (continued)", "60 100 *Item", "200 100 *Count", "300 100 *Amount", "60 114 Brought forward", "300 114 49.00", "60 128 Stove", "200 128 1", "300 128 80.00"),
			},
			"<table>; <thead>; Item|Count|Amount; Kettle|2|49.00; Stove|1|80.00",
		},
		"a new heading starts a new table": {
			[]Page{
				page("60 60 Invoice 1001", "60 100 *Item", "200 100 *Amount", "60 114 Kettle", "200 114 49.00"),
				page("60 60 Invoice 1002", "60 100 *Item", "200 100 *Amount", "60 114 Stove", "200 114 80.00"),
			},
			"Invoice 1001; <table>; <thead>; Item|Amount; Kettle|49.00; Invoice 1002; <table>; <thead>; Item|Amount; Stove|80.00",
		},
		"equal rows at the top of two pages are kept": {
			[]Page{
				page("60 60 Fee", "200 60 1.00", "60 80 Rent", "200 80 9.00", "60 760 Tea", "200 760 2.00"),
				page("60 60 Fee", "200 60 1.00", "60 80 Coal", "200 80 3.00"),
			},
			"<table>; Fee|1.00; Rent|9.00; <table>; Tea|2.00; Fee|1.00; Coal|3.00",
		},
	} {
		got := strings.Join(outline(Blocks(c.pages)), "; ")
		if strings.ReplaceAll(got, "<table>; ", "") != strings.ReplaceAll(c.want, "<table>; ", "") ||
			strings.Contains(got, "<table>") != strings.Contains(c.want, "<table>") {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

// A printer sets a table as programs do: cell by cell, over as many pages as it takes.
type printer struct {
	*rand.Rand
	pages  []Page
	y      float64
	widths []float64
	right  []bool
	// align is 0 for cells at the top of their row, 0.5 in the middle and 1 at the bottom.
	align, padding float64
	ruled          bool
}

func wrap(text string, room float64) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if n := len(lines) - 1; n >= 0 && width(lines[n]+" "+word) <= room {
			lines[n] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func (p *printer) newPage() {
	p.pages, p.y = append(p.pages, page("50 30 Acme price list", "50 815 Acme Ltd, 1 High Street", fmt.Sprint("500 815 Page ", len(p.pages)+1))), 70
}

// row reports false, and draws nothing, if the page has no room.
func (p *printer) row(cells []string, style string) bool {
	wrapped, tallest := make([][]string, len(cells)), 0
	for i, cell := range cells {
		wrapped[i] = wrap(cell, p.widths[i]-10)
		tallest = max(tallest, len(wrapped[i]))
	}
	height := float64(tallest*leading) + 2*p.padding
	if p.y+height > 780 {
		return false
	}
	on, x := &p.pages[len(p.pages)-1], 50.0
	for i, lines := range wrapped {
		for n, line := range lines {
			left := x + 5
			if p.right[i] {
				left = x + p.widths[i] - 5 - width(line)
			}
			on.write(left, p.y+p.padding+9+leading*(float64(n)+p.align*float64(tallest-len(lines))), style+line)
		}
		x += p.widths[i]
	}
	if p.y += height; p.ruled {
		on.Across = append(on.Across, Rule{p.y - height, 50, x}, Rule{p.y, 50, x})
	}
	return true
}

func (p *printer) words(choices ...int) string {
	known := strings.Fields("cedar birch Maple kettle with lid and 2 handles for outdoor use in Norway steel")
	text := []string{"Large", "Small", "Spare"}[p.IntN(3)]
	for range choices[p.IntN(len(choices))] {
		text += " " + known[p.IntN(len(known))]
	}
	return text
}

// table returns the rows that it has drawn, with the header first.
func (p *printer) table() (rows []string) {
	type kind struct {
		name  string
		width float64
		right bool
		value func() string
	}
	sometimes := func(value func() string) func() string {
		return func() string { return []string{"", value(), value()}[p.IntN(3)] }
	}
	amount := func() string { return fmt.Sprintf("%.2f", p.Float64()*float64(p.IntN(3000))) }
	var header []string
	var kinds []kind
	for i, k := range []kind{
		{"Code", 50, false, func() string { return fmt.Sprint("K", 1000+len(rows)) }},
		{"Description", 150, false, func() string { return p.words(1, 2, 3, 9, 16) }},
		{"Maker", 75, false, sometimes(func() string { return p.words(0, 0, 2) })},
		{"Discount", 55, true, sometimes(amount)},
		{"Unit price", []float64{48, 65}[p.IntN(2)], true, amount},
		{"Note", 100, false, sometimes(func() string { return p.words(0, 1, 7) })},
	} {
		if i == 1 || i == 4 || p.IntN(3) > 0 {
			kinds, header = append(kinds, k), append(header, k.name)
			p.widths, p.right = append(p.widths, k.width), append(p.right, k.right)
		}
	}
	style, repeats := []string{"*", "*", ""}[p.IntN(3)], p.IntN(3) > 0
	p.newPage()
	p.y = 150
	p.row(header, style)
	for rows = []string{strings.Join(header, "|")}; len(rows) < 60; {
		cells := make([]string, len(kinds))
		for i, k := range kinds {
			cells[i] = k.value()
		}
		if !p.row(cells, "") {
			if p.newPage(); repeats {
				p.row(header, style)
			}
			p.row(cells, "")
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

func TestTablesOverSeveralPagesComeBackAsTheyWereSet(t *testing.T) {
	const tables = 150
	wrong := 0
	for seed := range uint64(tables) {
		p := &printer{Rand: rand.New(rand.NewPCG(seed, 1))}
		p.align, p.padding, p.ruled = float64(p.IntN(3))/2, float64(p.IntN(3)*3), p.IntN(2) == 0
		want := append([]string{"Acme price list", "<table>", "<thead>"}, p.table()...)
		want = append(want, "<footer>", "Acme Ltd, 1 High Street", "Page 1")
		got := outline(Blocks(p.pages))
		for i := range want {
			if i >= len(got) || got[i] != want[i] {
				wrong++
				t.Logf("seed %d, aligned %v, padded %v, ruled %v, line %d:\n got %q\nwant %q", seed, p.align, p.padding, p.ruled, i,
					got[max(0, min(i, len(got))-1):min(i+3, len(got))], want[max(0, i-1):min(i+2, len(want))])
				break
			}
		}
	}
	if t.Logf("%d of %d wrong", wrong, tables); wrong > tables/50 {
		t.Fail()
	}
}

// FuzzBlocks places words anywhere, and checks that none that differs from the rest is lost.
func FuzzBlocks(f *testing.F) {
	f.Add([]byte("\x10\x10\x01\x40\x10\x02\x10\x14\x03\x40\x14\x04\x10\x18\x85\x40\x18\x06"))
	f.Add([]byte("\x10\xf0\x01\x40\xf0\x02\x80\xf0\x03\x10\x04\xc1\x40\x04\x02\x80\x08\x41\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		pages := []Page{page()}
		var texts []string
		for i := 0; i+2 < len(data) && i < 900; i += 3 {
			x, y, kind := 2*float64(data[i]), 3*float64(data[i+1]), data[i+2]
			if kind&0xc0 == 0xc0 {
				pages = append(pages, page())
			}
			p := &pages[len(pages)-1]
			text := fmt.Sprint("w", string(rune('a'+i/3%26)), string(rune('a'+i/78)), strings.Repeat("7", int(kind&3)), "q")
			p.Words = append(p.Words, Word{
				Text: text, Left: x, Right: x + float64(kind&0x1c)*4, Baseline: y, Size: float64(8 + kind&0x20>>2), Bold: kind&0x80 != 0,
			})
			if texts = append(texts, text); kind&0x40 != 0 {
				p.Across, p.Down = append(p.Across, Rule{y + 3, 0, 600}), append(p.Down, Rule{x - 2, 0, 800})
			}
		}
		all := block.Block{Children: Blocks(pages)}.Text()
		for _, text := range texts {
			if !strings.Contains(all, text) {
				t.Fatalf("%s is not in %s", text, all)
			}
		}
	})
}

func TestAHeadingBetweenTwoTablesIsNoFiller(t *testing.T) {
	for text, want := range map[string]bool{"2025": false, "Junior Suite": false, "12": true, "Prix (suite)": true} {
		if got := isFiller(part{block: block.Plain("h2", text)}, nil); got != want {
			t.Errorf("%q: filler is %t", text, got)
		}
	}
}
