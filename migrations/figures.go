package migrations

import (
	"regexp"
	"strings"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// formatted matches a number as a workbook shows it, with its sign and its groups of digits, once its currency is gone.
var formatted = regexp.MustCompile(`^([-(])?\s*(-)?(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?\s*(\))?$`)

// unformatted returns a row of version 0.1 as its workbook is read now. That version stored "$1,234.50" for 1234.50.
func unformatted(row task.Row) task.Row {
	plain := row
	for _, name := range row.Names() {
		text, _ := row.Text(name)
		before, after, _ := literal.CutCurrency(text)
		m := formatted.FindStringSubmatch(strings.TrimSpace(before + strings.TrimPrefix(after, "."))) // as in "kr."
		if m == nil || (m[1] == "(") != (m[5] == ")") {
			continue
		}
		number := strings.ReplaceAll(m[3], ",", "") + m[4]
		if m[1]+m[2] != "" {
			number = "-" + number
		}
		if number != text {
			plain = plain.WithText(name, number)
		}
	}
	return plain
}
