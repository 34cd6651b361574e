package input

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
)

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
