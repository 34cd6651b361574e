package input

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/nfp"
)

// A numberFormat is what a cell's format says about the meaning of its number.
type numberFormat struct {
	date, percent bool
	// code is set for a format that writes an identifier, such as 00000 or (###) ###-####.
	code bool
	// decimals is how many are always shown.
	decimals int
}

// builtInFormat knows the formats that a file names only by number, as ECMA-376 lists them in 18.8.30.
func builtInFormat(id int) numberFormat {
	within := func(from, to int) bool { return from <= id && id <= to }
	f := numberFormat{date: within(14, 22) || within(27, 36) || within(45, 47) || within(50, 58) || within(71, 81)}
	f.percent = within(9, 10)
	switch id {
	case 2, 4, 7, 8, 10, 39, 40, 43, 44:
		f.decimals = 2
	}
	return f
}

// parseFormat goes by the section for positive numbers.
func parseFormat(code string) (f numberFormat) {
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return f
	}
	var zeros int
	var digits, dashed, fraction bool
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeDateTimes, nfp.TokenTypeElapsedDateTimes:
			f.date = true
		case nfp.TokenTypePercent:
			f.percent = true
		case nfp.TokenTypeExponential:
			return numberFormat{}
		case nfp.TokenTypeDecimalPoint:
			fraction = true
		case nfp.TokenTypeLiteral:
			dashed = dashed || digits && strings.ContainsAny(token.TValue, "-)")
		case nfp.TokenTypeHashPlaceHolder:
			digits, f.code = true, f.code || dashed
		case nfp.TokenTypeZeroPlaceHolder:
			if digits, f.code = true, f.code || dashed; fraction {
				f.decimals += len(token.TValue)
			} else {
				zeros += len(token.TValue)
			}
		}
	}
	f.code = f.code || zeros > 1
	return f
}

var (
	wholeNumber = regexp.MustCompile(`^-?\d+$`)
	notDigits   = regexp.MustCompile(`\D`)
)

// text returns a number with all its stored digits and its sign, and without
// grouping or a currency, whose look depends on who opens the file.
func (f numberFormat) text(stored, shown string) string {
	stored = strings.TrimSpace(stored)
	n, err := strconv.ParseFloat(stored, 64)
	if err != nil || f.date {
		return shown
	}
	if f.percent {
		n *= 100
	}
	plain := stored
	if f.percent || !wholeNumber.MatchString(stored) {
		// A spreadsheet keeps 15 digits. Those after them come from storing the number in binary.
		n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', 14, 64), 64)
		plain = strconv.FormatFloat(n, 'f', -1, 64)
	}
	if f.code && !f.percent && !notDigits.MatchString(plain) && strings.Contains(notDigits.ReplaceAllString(shown, ""), plain) {
		return shown
	}
	if whole, fraction, _ := strings.Cut(plain, "."); len(fraction) < f.decimals {
		plain = whole + "." + fraction + strings.Repeat("0", f.decimals-len(fraction))
	}
	if f.percent {
		plain += "%"
	}
	return plain
}
