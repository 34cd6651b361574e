package input

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/currency"

	"github.com/rote/rote/task"
)

// headRecords are the first records of a table, among which a header is looked for.
type headRecords []record

func (h *headRecords) add(r record) (more bool) {
	const most = 50
	*h = append(*h, r)
	return len(*h) < most
}

// sameName reports whether a row's lookup of name would find the header cell.
func sameName(cell, name string) bool {
	if len(cell) > 4*len(name)+16 {
		return false
	}
	_, ok := task.Row(nil).With(clean(cell), []byte("0")).Value(name)
	return ok
}

// A layout is a guess at which record is a table's header.
type layout struct {
	header  record
	matches int // of the task's columns
	regular int // records as wide as the header
	// body is the first records under the header.
	body []record
	// addresses are the columns that could be the url, if the task wants one and the header names none.
	addresses []int
}

// fit is how much of what the task needs the table has.
func (l layout) fit() int { return l.matches + min(1, len(l.addresses)) }

func (l layout) width() int { return l.header.filled() }

func (l layout) better(other layout) bool {
	return cmp.Or(cmp.Compare(l.matches, other.matches), cmp.Compare(l.fit(), other.fit()),
		cmp.Compare(l.regular, other.regular), cmp.Compare(l.width(), other.width())) > 0
}

// findLayout picks the record that names most of the task's columns. If none names any, it picks the first that is not
// much narrower than the rest, as a title would be.
func findLayout(head []record, options Options) (best layout) {
	widths := make([]int, len(head))
	for i, r := range head {
		l := layout{header: r}
		for _, name := range options.Columns {
			if slices.ContainsFunc(r.cells, func(cell string) bool { return sameName(cell, name) }) {
				l.matches++
			}
		}
		if widths[i] = r.filled(); l.matches > 0 && l.better(best) {
			best = l
		}
	}
	if best.matches == 0 && len(head) > 0 {
		usual := slices.Sorted(slices.Values(widths))[len(widths)/2]
		best.header = head[slices.IndexFunc(widths, func(w int) bool { return w >= usual || w > 1 && 2*w > usual })]
	}
	best.body = slices.DeleteFunc(slices.Clone(head), func(r record) bool { return r.line <= best.header.line })
	isURLName := func(name string) bool { return sameName(name, "url") }
	if slices.ContainsFunc(options.addresses, isURLName) && !slices.ContainsFunc(best.header.cells, isURLName) &&
		!isURL(best.header.cells...) {
		best.addresses = addressColumns(best.body)
	}
	for _, r := range head {
		if len(r.cells) == len(best.header.cells) && len(r.cells) > 1 {
			best.regular++
		}
	}
	return best
}

var (
	// A figure is a number, an amount, a date or a time.
	figure    = regexp.MustCompile(`^[\pP\pS\pZ\s]*\p{Nd}[\p{Nd}\pP\pS\pZ\s]*$`)
	bracketed = regexp.MustCompile(`^[(\[<{（［【].*[)\]>}）］】]$`)
	// A gap stands for a value that a row of data lacks.
	gap  = regexp.MustCompile(`(?i)^([\pP\s]*|n[./]?\s?[adv]\.?|k\.\s?a\.|tb[acd]|null|none|nan|unknown)$`)
	unit = regexp.MustCompile(`^(\p{Sc}|%|‰|°[CF]?|[kcmµ]?[gml][23²³]?|mL|[kM]?Wh?|[kMG]?Hz|[kMGT]B|[hst]|min|lbs?|oz|ft|` +
		`(?i:pcs|pieces|units|days|hours|years|euros?|dollars|percent|stk|stück|шт|руб|кг|円|元|個|个|[dmyjta]{2,4}))$`)
)

// namesUnit holds for "in EUR" and "kg/m3", but not for "EUR 5".
func namesUnit(cell string) bool {
	words := strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("/.,:-", r) })
	return !slices.ContainsFunc(words, figure.MatchString) && slices.ContainsFunc(words, func(word string) bool {
		_, err := currency.ParseISO(word)
		return unit.MatchString(word) || err == nil && word == strings.ToUpper(word)
	})
}

// isUnits reports whether the first record under a header describes the
// columns, as a row of units does. It has no figures where the others have.
func isUnits(first record, others []record) bool {
	// Its cells are sorted into those over columns of figures, and those that are brackets, gaps or could be values.
	var overFigures []string
	var units, brackets, gaps, values int
	for i := range first.cells {
		cell := clean(first.cells[i])
		switch inBrackets := bracketed.MatchString(cell) && !figure.MatchString(cell); {
		case gap.MatchString(cell) && !namesUnit(cell):
			gaps++
		case figure.MatchString(cell):
			return false
		case mostly(others, i, figure):
			if overFigures = append(overFigures, cell); inBrackets || namesUnit(cell) {
				units++
			} else if strings.ContainsFunc(cell, unicode.IsDigit) {
				return false
			}
		case inBrackets && !mostly(others, i, bracketed):
			brackets++
		default:
			values++
		}
	}
	slices.Sort(overFigures)
	onlyHints := values == 0 && (brackets > 0 || len(overFigures) > 0 && gaps > 0)
	return len(others) > 0 && (units > 0 || onlyHints || len(slices.Compact(overFigures)) > 1)
}

// mostly reports whether more than half of a column's filled cells are of a kind.
func mostly(records []record, column int, kind *regexp.Regexp) bool {
	balance := 0
	for _, r := range records {
		if cell := clean(r.cell(column)); kind.MatchString(cell) {
			balance++
		} else if !gap.MatchString(cell) {
			balance--
		}
	}
	return balance > 0
}
