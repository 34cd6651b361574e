package input

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/rote/rote/task"
)

// A Choice is one thing that a person can decide about a file, worded for them.
type Choice struct {
	Name     string   `json:"name" enum:"encoding,separator,sheet,columns,date_order,hidden_rows,skip_invalid" doc:"The field of a request that makes the choice."`
	Variable string   `json:"variable,omitempty" doc:"For columns, the variable that takes its values from the chosen one."`
	Title    string   `json:"title"`
	Options  []Option `json:"options"`
	Chosen   string   `json:"chosen" doc:"The value with which the preview was made."`
	Check    bool     `json:"check,omitempty" doc:"The file does not settle it, so a person should look. A request must give it to read the same rows."`
	Example  string   `json:"example,omitempty" doc:"For columns, the variable's value in the first row."`

	// open is set if the rows cannot be used until it is made.
	open bool
}

// An Option is one answer to a Choice.
type Option struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

func plainOptions(values []string) []Option {
	options := make([]Option, len(values))
	for i, value := range values {
		options[i] = Option{value, value}
	}
	return options
}

// formChoices are about how the file is taken apart.
func (s Source) formChoices(v *survey, proposed map[string]bool, file io.ReadSeeker) (all []Choice) {
	if len(v.sheets) > 1 {
		all = append(all, Choice{Name: ChooseSheet, Title: "Sheet", Options: plainOptions(v.sheets),
			Chosen: cmp.Or(v.sheet, s.Sheet), Check: proposed[ChooseSheet] || v.filledSheets > 1})
	}
	if v.text && s.Encoding != "" {
		all = append(all, Choice{Name: ChooseEncoding, Title: "Encoding of the text", Options: encodingOptions(file),
			Chosen: s.Encoding, Check: proposed[ChooseEncoding]})
	}
	if v.separator != "" {
		c := Choice{Name: ChooseSeparator, Title: "Between the columns", Check: v.rivalSeparator}
		for _, named := range separators {
			if c.Options = append(c.Options, Option{named[0], "A " + named[0]}); named[1] == v.separator {
				c.Chosen = named[0]
			}
		}
		if c.Chosen != "" { // a file may name one of its own
			all = append(all, c)
		}
	}
	return all
}

var encodings = []Option{
	{"windows-1252", "Western European"}, {"windows-1250", "Central European"}, {"windows-1251", "Cyrillic"},
	{"windows-1253", "Greek"}, {"windows-1254", "Turkish"}, {"windows-1255", "Hebrew"}, {"windows-1256", "Arabic"},
	{"windows-1257", "Baltic"}, {"windows-874", "Thai"}, {"macintosh", "Mac Roman"}, {"shift_jis", "Japanese"},
	{"gb18030", "Simplified Chinese"}, {"big5", "Traditional Chinese"}, {"euc-kr", "Korean"}, {"utf-16le", "UTF-16"},
}

// encodingOptions show one of the file's words in each encoding, since few people know theirs by name.
func encodingOptions(file io.ReadSeeker) []Option {
	const longestWord = 30
	var word []byte
	if _, err := file.Seek(0, io.SeekStart); err == nil {
		start, _ := io.ReadAll(io.LimitReader(file, sampleBytes)) // the names will do without a word
		words := bytes.FieldsFunc(start, func(r rune) bool { return strings.ContainsRune(" \t\r\n,;\"", r) })
		at := slices.IndexFunc(words, func(w []byte) bool { return !utf8.Valid(w) && len(w) <= longestWord })
		if at >= 0 && !bytes.HasPrefix(start, []byte(gzipMagic)) {
			word = words[at]
		}
	}
	options := slices.Clone(encodings)
	for i, o := range options {
		named, _ := htmlindex.Get(o.Value) // each of the list is known
		if text, err := named.NewDecoder().Bytes(word); err == nil && len(text) > 0 {
			options[i].Label = fmt.Sprintf("%s: %s", o.Label, text)
		}
	}
	return options
}

// columnChoices match each variable with a column. One that reaches into a column's JSON has none.
func (s Source) columnChoices(v *survey, proposed map[string]bool) (all []Choice) {
	for _, name := range v.variables {
		c := Choice{Name: ChooseColumn, Variable: name, Title: name, Options: plainOptions(v.Columns)}
		if c.Chosen = s.columnFor(v, name); c.Chosen == "" && !v.lacks(name) {
			continue
		}
		example, _ := v.first.Text(name)
		c.Example, c.Check = fmt.Sprintf("%.*s", sampleRunes, example), c.Chosen == "" || proposed[ChooseColumn+name]
		all = append(all, c)
	}
	return all
}

// rowChoices are about which rows are used, and what their values mean. For forms, rote proposes to leave none out.
func (s Source) rowChoices(t *task.Task, v *survey) (all []Choice) {
	if v.unclearDate != "" || s.DateOrder != "" {
		date := cmp.Or(v.unclearDate, "03/04/2026")
		c := Choice{Name: ChooseDateOrder, Title: "Dates", Chosen: s.DateOrder, Check: s.DateOrder == "",
			Options: []Option{{"", "Use them as they are written"}}}
		for _, o := range []Option{{"dmy", "Day"}, {"mdy", "Month"}} {
			if day, err := parseDate(date, o.Value); err == nil {
				o.Label = fmt.Sprintf("%s first: %s is %s, used as %s", o.Label, date, day.Format("2 January"),
					day.Format(time.DateOnly))
				c.Options = append(c.Options, o)
			}
		}
		all = append(all, c)
	}
	ask := func(c Choice, proposal string) {
		if c.Check = c.Chosen == ""; c.Check && !t.ChainSends() {
			c.Chosen = proposal
		}
		c.open = c.Chosen == ""
		all = append(all, c)
	}
	if v.hidden > 0 {
		ask(Choice{Name: ChooseHidden, Title: "The " + rowCount(v.hidden) + " that the sheet hides or filters out",
			Chosen: s.HiddenRows, Options: []Option{{"skip", "Leave them out"}, {"read", "Use them like the others"}}}, "read")
	}
	if v.Bad > 0 && v.Rows > 0 && t.GroupBy == "" {
		c := Choice{Name: ChooseInvalid, Title: "The " + rowCount(v.Bad) + " that cannot be used",
			Options: []Option{{"true", "Go on without them"}}}
		if s.KeepInvalid {
			c.Chosen = "true"
		}
		ask(c, "true")
	}
	return all
}

func rowCount(n int64) string {
	if n == 1 {
		return "row"
	}
	return fmt.Sprint(n, " rows")
}
