package input

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// A Preview is how a file would be read for a task, and what a person can choose about that.
type Preview struct {
	Columns []string   `json:"columns"`
	Sample  [][]string `json:"sample" doc:"The first rows, with a text for each column. Long texts are cut."`
	Rows    int64      `json:"rows" doc:"How many rows are fit to run."`
	Bad     int64      `json:"bad" doc:"How many are not."`
	Faults  []string   `json:"faults" doc:"The first few faults of bad rows, with their lines."`
	Choices []Choice   `json:"choices"`
	Problem string     `json:"problem,omitempty" doc:"Why the file cannot be used yet. If it is absent, the file is ready with what each choice has chosen."`
}

const (
	sampleRows    = 5
	sampleColumns = 200
	sampleRunes   = 200
)

// Preview reads all of a file, in place of the source's own reader. Where that needs a choice which the source does
// not make, it proposes one, so that there are rows to show. An error is that of the file's reader.
func (s Source) Preview(t *task.Task, now time.Time, file io.ReadSeeker) (Preview, error) {
	s.Reader, s.Matches, s.Note = file, slices.Clone(s.Matches), nil
	proposed := map[string]bool{}
	for {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return Preview{}, err
		}
		if seen := s.survey(t, now); !s.propose(seen, proposed) {
			return s.describe(t, seen, proposed, file), nil
		}
	}
}

// A survey is what one reading of a file has found.
type survey struct {
	findings
	Preview

	variables []string
	// first is the first row that could be read, with its variables.
	first  task.Row
	hidden int64
	// unclearDate is one that can be read with the day or the month first.
	unclearDate string
	faults      problems
	// err has ended the reading.
	err error
}

func (s Source) survey(t *task.Task, now time.Time) *survey {
	v := &survey{variables: s.variables(t)}
	addDates, err := task.DateAdder(now, t.Variables())
	if v.err = err; err != nil {
		return v
	}
	skipHidden := s.HiddenRows == "skip" || s.HiddenRows == "" && t.ChainSends()
	if s.found = &v.findings; skipHidden {
		s.HiddenRows = "read" // so that they can be counted
	}
	for row, err := range s.read(t) {
		if err == nil && errors.Is(row.Err, errEncoding) && v.text && s.Encoding == "" {
			err = row.Err
		}
		if v.err = err; err != nil {
			break
		}
		if row.hidden {
			if v.hidden++; skipHidden {
				continue
			}
		}
		v.note(row)
		if err := s.check(t, &row, addDates); err == nil {
			v.Rows++
		} else if v.Bad++; len(v.faults) < maxReported {
			v.faults.add(row.Line, err)
		}
	}
	return v
}

// note keeps what is to be shown of a row.
func (v *survey) note(row Row) {
	if row.own == nil || row.suspicious != nil {
		return
	}
	for _, name := range v.variables {
		if text, _ := row.Text(name); v.unclearDate == "" && numericDate.MatchString(text) {
			_, notDayFirst := parseDate(text, "dmy")
			if _, plain := literal.Day(text); !plain && notDayFirst == nil {
				v.unclearDate = text
			}
		}
	}
	if len(v.Sample) == sampleRows {
		return
	}
	if v.first == nil {
		v.first = row.Row
	}
	for _, name := range row.own.Names() {
		if !slices.Contains(v.Columns, name) && len(v.Columns) < sampleColumns && (name != "url" || v.urlColumn == "") {
			v.Columns = append(v.Columns, name)
		}
	}
	cells := make([]string, len(v.Columns))
	for i, name := range v.Columns {
		text, _ := row.own.Text(name)
		cells[i] = fmt.Sprintf("%.*s", sampleRunes, text)
	}
	v.Sample = append(v.Sample, cells)
}

// lacks reports whether the file's rows have no value for a variable.
func (v *survey) lacks(variable string) bool {
	_, has := v.first.Value(variable)
	return v.first != nil && !has
}

// propose makes a choice that the file needs and that nobody has made. It reports whether there was one.
func (s *Source) propose(v *survey, proposed map[string]bool) bool {
	match := func(variable, column string) bool {
		if _, matched := s.columnOf(variable); matched || column == "" {
			return false
		}
		s.Matches, proposed[ChooseColumn+variable] = append(s.Matches, [2]string{variable, column}), true
		return true
	}
	switch need, _ := errors.AsType[*ChoiceError](v.err); {
	case need == nil:
		return slices.ContainsFunc(v.variables, func(name string) bool {
			return v.lacks(name) && match(name, s.likelyColumn(v, name))
		})
	case need.Choice == ChooseEncoding && s.Encoding == "":
		s.Encoding, proposed[need.Choice] = need.Options[0], true
	case need.Choice == ChooseSheet && s.Sheet == "":
		s.Sheet, proposed[need.Choice] = need.Options[0], true
	default:
		return need.Choice == ChooseColumn && match("url", need.Options[0])
	}
	return true
}

// likelyColumn returns the one free column whose name is a variable's but for accents and punctuation, or else the one
// that holds all its words, or all of whose words it holds. It returns "" if there is none, or several.
func (s Source) likelyColumn(v *survey, variable string) string {
	free := slices.DeleteFunc(slices.Clone(v.Columns), func(column string) bool {
		return slices.ContainsFunc(v.variables, func(other string) bool { return s.columnFor(v, other) == column })
	})
	wanted := nameWords(variable)
	within := func(some, all []string) bool {
		return len(some) > 0 && !slices.ContainsFunc(some, func(word string) bool { return !slices.Contains(all, word) })
	}
	for _, fits := range []func([]string) bool{
		func(words []string) bool { return strings.Join(words, "") == strings.Join(wanted, "") },
		func(words []string) bool { return within(wanted, words) || within(words, wanted) },
	} {
		found := slices.DeleteFunc(slices.Clone(free), func(column string) bool { return !fits(nameWords(column)) })
		if len(found) == 1 {
			return found[0]
		}
	}
	return ""
}

func nameWords(name string) []string {
	plain := strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
	return strings.FieldsFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// columnFor returns the column from which a variable takes its value, or "".
func (s Source) columnFor(v *survey, variable string) string {
	name, matched := s.columnOf(variable)
	if !matched && v.urlColumn != "" && sameName(name, "url") {
		return v.urlColumn
	}
	if slices.Contains(v.Columns, name) {
		return name
	}
	alike := slices.DeleteFunc(slices.Clone(v.Columns), func(column string) bool { return !sameName(column, name) })
	if len(alike) != 1 {
		return ""
	}
	return alike[0]
}

func (s Source) describe(t *task.Task, v *survey, proposed map[string]bool, file io.ReadSeeker) Preview {
	p := v.Preview
	p.Columns, p.Sample, p.Faults = append([]string{}, p.Columns...), append([][]string{}, p.Sample...), []string{}
	for i, cells := range p.Sample {
		p.Sample[i] = append(cells, make([]string, len(p.Columns)-len(cells))...)
	}
	p.Choices = slices.Concat([]Choice{}, s.formChoices(v, proposed, file), s.columnChoices(v, proposed))
	lacking := slices.DeleteFunc(slices.Clone(v.variables), func(name string) bool { return !v.lacks(name) })
	if v.Rows == 0 && len(lacking) > 0 && v.err == nil {
		p.Rows, p.Bad, p.Problem = v.Bad, 0, "choose a column for "+strings.Join(lacking, ", ")
		return p
	}
	for _, err := range v.faults.errors(s.Name) {
		p.Faults = append(p.Faults, err.Error())
	}
	p.Choices = append(p.Choices, s.rowChoices(t, v)...)
	switch open := slices.IndexFunc(p.Choices, func(c Choice) bool { return c.open }); {
	case v.err != nil:
		p.Problem = v.err.Error()
	case open >= 0:
		p.Problem = "choose what to do with " + strings.ToLower(p.Choices[open].Title)
	case v.Rows == 0:
		p.Problem = "none of the rows can be used"
	case v.Bad > 0 && t.GroupBy != "":
		p.Problem = "correct the bad rows, since a group with a row missing must not be sent"
	}
	return p
}
