package input

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/task"
)

// The names of what a person can choose about a file.
const (
	ChooseEncoding  = "encoding"
	ChooseSeparator = "separator"
	ChooseSheet     = "sheet"
	ChooseColumn    = "columns"
	ChooseDateOrder = "date_order"
	ChooseHidden    = "hidden_rows"
	ChooseInvalid   = "skip_invalid"
)

// A ChoiceError is something that a file does not say about itself. It says what is wrong, and leaves it to the
// command, the API or the page to say how the choice is made there.
type ChoiceError struct {
	// Choice is one of the Choose constants, and Options are values that would settle it.
	Choice  string
	Options []string

	what string
}

func (e *ChoiceError) Error() string { return e.what }

var (
	errEncoding = &ChoiceError{ChooseEncoding, []string{"windows-1252"},
		"the text is not UTF-8; save it as UTF-8, or name its encoding"}
	errHidden = &ChoiceError{ChooseHidden, []string{"skip", "read"},
		"the sheet hides or filters out this row; choose whether such rows are left out or sent"}
)

// findings are what reading a file has shown of its form.
type findings struct {
	// text is set for a file that has an encoding. separator is empty unless that is a table.
	text      bool
	separator string
	// rivalSeparator is set if another separator fits as well.
	rivalSeparator bool
	// sheets are those that can be chosen, and filledSheets counts those of them that were seen to hold something.
	sheets       []string
	sheet        string
	filledSheets int
	// urlColumn is the column that was taken for the url, though it has another name.
	urlColumn string
}

// separators holds the usual ones by name, in the order in which they are tried.
var separators = [][2]string{{"comma", ","}, {"semicolon", ";"}, {"tab", "\t"}, {"bar", "|"}}

// separatorsToTry returns the characters that a separator's name allows. With no name, that is all of them.
func separatorsToTry(name string) (string, error) {
	var all string
	for _, s := range separators {
		if name == "" || name == s[0] || name == s[1] {
			all += s[1]
		}
	}
	if all == "" {
		return "", fmt.Errorf("the separator can be comma, semicolon, tab or bar, not %q", name)
	}
	return all, nil
}

// ParseMatches reads pairs such as "vat=VAT number" for [Source.Matches].
func ParseMatches(pairs []string) (matches [][2]string, err error) {
	for _, pair := range pairs {
		variable, column, _ := strings.Cut(pair, "=")
		if variable == "" || column == "" {
			return nil, fmt.Errorf("a column is matched as VARIABLE=COLUMN, not %q", pair)
		}
		matches = append(matches, [2]string{variable, column})
	}
	return matches, nil
}

// Aliases returns the variables of the pairs that [ParseMatches] takes.
func Aliases(pairs []string) (variables []string) {
	for _, pair := range pairs {
		if variable, column, _ := strings.Cut(pair, "="); !sameName(variable, column) {
			variables = append(variables, variable)
		}
	}
	return variables
}

// columnOf returns the column that a variable is matched with, or else the variable.
func (s Source) columnOf(variable string) (column string, matched bool) {
	if at := slices.IndexFunc(s.Matches, func(m [2]string) bool { return m[0] == variable }); at >= 0 {
		return s.Matches[at][1], true
	}
	return variable, false
}

// match gives a row the variables that are matched with its columns. Those among addresses take a cell's link.
func (s Source) match(row Row, addresses []string) (task.Row, error) {
	out := row.Row
	for _, m := range s.Matches {
		value, ok := row.Value(m[1])
		if !ok {
			return row.Row, fmt.Errorf("there is no column %q to take %q from", m[1], m[0])
		}
		out = out.With(m[0], value)
		for column, link := range row.links {
			if slices.Contains(addresses, m[0]) && sameName(column, m[1]) {
				out = out.WithText(m[0], link)
			}
		}
	}
	return out, nil
}

var (
	numericDate = regexp.MustCompile(`^\d\d?(/\d\d?/(\d\d)?|\.\d\d?\.\d\d|-\d\d?-\d\d)\d\d$`)
	dateMarks   = strings.NewReplacer(".", "/", "-", "/")
	dateLayouts = map[string]string{"dmy": "2/1/", "mdy": "1/2/"}
)

// parseDate reads a text that matches numericDate, in one of the orders of dateLayouts.
func parseDate(text, order string) (time.Time, error) {
	text, year := dateMarks.Replace(text), "2006"
	if len(text)-strings.LastIndex(text, "/") == len("/06") {
		year = "06"
	}
	return time.Parse(dateLayouts[order]+year, text)
}

// orderDates writes the dates among a row's variables as 2026-04-03, which can be read in only one way.
func (s Source) orderDates(row task.Row, variables []string) (task.Row, error) {
	for _, name := range variables {
		if text, _ := row.Text(name); numericDate.MatchString(text) {
			day, err := parseDate(text, s.DateOrder)
			if err != nil {
				first := map[string]string{"dmy": "day", "mdy": "month"}[s.DateOrder]
				return row, fmt.Errorf("%q holds %s, which is no date with the %s first", name, text, first)
			}
			row = row.WithText(name, day.Format(time.DateOnly)).WithText(name+task.AsWritten, text)
		}
	}
	return row, nil
}
