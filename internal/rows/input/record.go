package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A record is one row of cells.
type record struct {
	line  int
	cells []string
	// Only a workbook has details, by column, and hidden rows.
	details []detail
	hidden  bool
}

func (r record) filled() (n int) {
	for _, cell := range r.cells {
		if clean(cell) != "" {
			n++
		}
	}
	return n
}

// cell is empty past the record's end.
func (r record) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r record) detail(column int) detail {
	if column < len(r.details) {
		return r.details[column]
	}
	return detail{}
}

// set writes a cell, and returns its detail.
func (r *record) set(column int, text string) *detail {
	r.cells = append(r.cells, make([]string, max(0, column+1-len(r.cells)))...)
	r.details = append(r.details, make([]detail, max(0, column+1-len(r.details)))...)
	r.cells[column] = text
	return &r.details[column]
}

func clean(cell string) string {
	return composed(strings.TrimSpace(strings.Trim(cell, "\ufeff\u200b\x1a")))
}

// composed joins letters and their accents, which macOS may store apart. Other
// text is left alone, since NFC would also replace rare spaces and kanji of names.
func composed(cell string) string {
	if strings.ContainsFunc(cell, unicode.IsMark) {
		return norm.NFC.String(cell)
	}
	return cell
}

var (
	// Spreadsheets write their errors in the user's language: #VALUE! is also #WERT! and #¡VALOR!.
	formulaError = regexp.MustCompile(`^#(N/[ABD]|NV|Н/Д|[¡¿]?\p{Lu}{3,}(/0)?[!?])$`)
	// Excel writes a number of 12 digits or more into a CSV as it shows it.
	shortened = regexp.MustCompile(`^\d([.,]\d{1,5})?E\+(1[1-9]|[2-9]\d)$`)
)

var errUncalculated = errors.New("a formula that has not been worked out; " +
	"open the workbook in a spreadsheet program, recalculate it and save it")

// corrupted reports a cell whose value a spreadsheet has replaced by an error or by a rounded number.
func corrupted(cell string) error {
	switch cell = strings.TrimSpace(cell); {
	case strings.HasPrefix(cell, "#") && formulaError.MatchString(cell):
		return fmt.Errorf("the spreadsheet error %s; correct its formula", cell)
	case strings.Contains(cell, "E+") && shortened.MatchString(cell):
		return fmt.Errorf("%s, a long number whose digits a spreadsheet has dropped; "+
			"use the .xlsx file, or format the column as text", cell)
	}
	return nil
}

var totalRow = regexp.MustCompile(`(?i)^\s*((grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|somme|итого|合計|合计)` +
	`:?\n[\d\s\p{Sc}\p{Zs}.,'%+-]*$`)

// isTotal reports whether a row holds the word for a total, then only figures and a gap.
func isTotal(cells []string) bool {
	return slices.Contains(cells, "") && totalRow.MatchString(strings.Join(cells, "\n"))
}
