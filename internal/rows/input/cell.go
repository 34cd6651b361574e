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

var errUncalculated = errors.New("a formula that has not been worked out; open the workbook in a spreadsheet program, recalculate it and save it")

// spoiled says what a cell holds, if a spreadsheet has put that in place of its value.
func spoiled(cell string) error {
	switch cell = strings.TrimSpace(cell); {
	case strings.HasPrefix(cell, "#") && formulaError.MatchString(cell):
		return fmt.Errorf("the spreadsheet error %s; correct its formula", cell)
	case strings.Contains(cell, "E+") && shortened.MatchString(cell):
		return fmt.Errorf("%s, a long number whose digits a spreadsheet has dropped; use the .xlsx file, or format the column as text", cell)
	}
	return nil
}

var totalRow = regexp.MustCompile(`(?i)^\s*((grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|somme|итого|合計|合计):?\n[\d\s\p{Sc}\p{Zs}.,'%+-]*$`)

// isTotal reports whether a row holds the word for a total, then only figures and a gap.
func isTotal(cells []string) bool {
	return slices.Contains(cells, "") && totalRow.MatchString(strings.Join(cells, "\n"))
}
