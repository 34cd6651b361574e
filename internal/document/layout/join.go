package layout

import (
	"regexp"
	"slices"

	"github.com/rote/rote/internal/document/block"
)

var (
	continued = regexp.MustCompile(`(?i)^.{0,80}\b(continued|cont\.|cont'd|fortsetzung|continuación|segue|vervolg)` +
		`(\W.{0,40})?$|^(.{0,80}[(–-] ?)?suite\W*$`)
	year    = regexp.MustCompile(`^(19|20)\d\d$`)
	carried = regexp.MustCompile(`(?i)^((balance|total|subtotal) )?((carried|brought) (forward|over)|[bc]/f|übertrag|` +
		`à reporter|report|suma y sigue|riporto)\W*$`)
)

// joinTables makes one table of those that repeat a header from page to page. What a page repeats of the one before it,
// between the two, is left out.
func joinTables(parts []part) (joined []part) {
	const mostBetween = 8
	for _, p := range parts {
		at := -1
		for i := len(joined) - 1; p.table != nil && i >= max(0, len(joined)-1-mostBetween); i-- {
			if before := joined[i]; before.table != nil && before.last == p.first-1 && before.table.headerIn(p.table) > 0 {
				at = i
				break
			}
		}
		if at < 0 || slices.ContainsFunc(joined[at+1:], func(between part) bool { return !isFiller(between, joined[:at]) }) {
			joined = append(joined, p)
			continue
		}
		joined = joined[:at+1]
		joined[at].table.add(p.table)
		joined[at].last = p.last
	}
	for _, p := range joined {
		if p.table != nil && p.last > p.first {
			p.table.dropCarried()
		}
	}
	return joined
}

func (p part) text() string {
	b := p.block
	if p.table != nil {
		b.Children = slices.Concat(p.table.rows...)
	}
	return b.Text()
}

// isFiller reports whether a part only says that the table goes on, or repeats one from just before the table.
func isFiller(p part, earlier []part) bool {
	const reach = 12
	text := p.text()
	return continued.MatchString(text) || pageNumber.MatchString(text) && !year.MatchString(text) ||
		p.table != nil && len(p.table.rows) == 1 && isCarried(p.table.rows[0]) ||
		slices.ContainsFunc(earlier[max(0, len(earlier)-reach):], func(other part) bool { return other.text() == text })
}

// headerIn returns how many rows of the table's header another starts with.
func (t *table) headerIn(next *table) (n int) {
	for n < min(max(t.header, 1), len(next.rows)) &&
		slices.EqualFunc(t.rows[n], next.rows[n], func(a, b block.Block) bool { return a.Text() == b.Text() }) {
		n++
	}
	if t.header == 0 && !t.rows[0].Names() {
		return 0
	}
	return n
}

func (t *table) add(next *table) {
	n := t.headerIn(next)
	rows, last := next.rows[n:], t.rows[len(t.rows)-1]
	if t.header = max(t.header, n); next.cut && len(rows) > 0 && len(t.rows) > t.header && len(rows[0]) == len(last) {
		for i, rest := range rows[0] {
			if len(rest.Spans) > 0 {
				last[i].Spans = append(append(last[i].Spans, block.Span{Text: " "}), rest.Spans...)
			}
		}
		rows = rows[1:]
	}
	t.rows = append(t.rows, rows...)
}

func isCarried(row block.Row) bool {
	texts := row.Texts()
	return len(texts) > 1 && carried.MatchString(texts[0])
}

// dropCarried leaves out the sums that end one page and start the next.
func (t *table) dropCarried() {
	var kept []block.Row
	for i := 0; i < len(t.rows); i++ {
		if i >= t.header && i+1 < len(t.rows) && isCarried(t.rows[i]) && isCarried(t.rows[i+1]) &&
			slices.Equal(t.rows[i].Texts()[1:], t.rows[i+1].Texts()[1:]) {
			i++
		} else {
			kept = append(kept, t.rows[i])
		}
	}
	t.rows = kept
}
