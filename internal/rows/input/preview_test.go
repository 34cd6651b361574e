package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/task"
)

// sheetsOf writes a workbook with a sheet for each list of rows. A cell "text>address" is a link.
func sheetsOf(t *testing.T, sheets ...[][]string) string {
	t.Helper()
	book := excelize.NewFile()
	var errs []error
	for n, rows := range sheets {
		name := fmt.Sprint("Sheet", n+1)
		_, err := book.NewSheet(name)
		errs = append(errs, err)
		for y, cells := range rows {
			for x, cell := range cells {
				at, _ := excelize.CoordinatesToCellName(x+1, y+1)
				text, link, linked := strings.Cut(cell, ">")
				if errs = append(errs, book.SetCellStr(name, at, text)); linked {
					errs = append(errs, book.SetCellHyperLink(name, at, link, "External"))
				}
			}
		}
	}
	var file bytes.Buffer
	if err := errors.Join(append(errs, book.Write(&file))...); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// Whatever a preview shows is what a request with its choices then reads.
func TestAPreviewProposesWhatAFileDoesNotSay(t *testing.T) {
	const (
		reads = "markdown: true"
		fills = "url: https://erp.example/\nsteps: [{fill: Name, value: '{{name}} {{vat_no}}'}]"
		a, b  = "https://a.example/1", "https://b.example/2"
	)
	for name, c := range map[string]struct {
		task, file string
		source     Source
		// checks are the choices that a person should look at, and values those of the first row's variables.
		checks, values, problem string
	}{
		"nothing to choose": {task: fills, file: "Name;VAT No\nAda;1\n", values: "Ada|1"},
		"Windows-1252":      {task: fills, file: "name,vat_no\nAda,1\nS\xf8ren,2\n", checks: "encoding=windows-1252", values: "Ada|1"},
		"another encoding":  {task: fills, file: "name,vat_no\n\xc8\xe2\xe0\xed,2\n", source: Source{Encoding: "windows-1251"}, values: "Иван|2"},
		"two sheets":        {task: reads, file: sheetsOf(t, [][]string{{"url"}, {a}}, [][]string{{"url"}, {b}}), checks: "sheet=Sheet1", values: a},
		"the other sheet":   {task: reads, file: sheetsOf(t, [][]string{{"url"}, {a}}, [][]string{{"url"}, {b}}), source: Source{Sheet: "Sheet2"}, values: b},
		"a title and gaps":  {task: reads, file: sheetsOf(t, [][]string{{"Our list"}, {}, {"SKU", "Product URL"}, {"1", a}, {}, {"2", b}}), values: a},
		"a row with no URL": {task: reads, file: "SKU,Product URL\n1," + a + "\n2,\n", checks: "skip_invalid=true", values: a},
		"two of links": {task: reads, file: sheetsOf(t, [][]string{{"Product", "Maker"}, {"Kettle>" + a, "Acme>" + b}}),
			checks: "url=Product", values: a},
		"the other links": {task: reads, file: sheetsOf(t, [][]string{{"Product", "Maker"}, {"Kettle>" + a, "Acme>" + b}}),
			source: Source{Matches: [][2]string{{"url", "Maker"}}}, values: b},
		"near names":   {task: fills, file: "Supplier name,VAT no.\nAda,1\n", checks: "name=Supplier name vat_no=VAT no.", values: "Ada|1"},
		"two names":    {task: fills, file: "First name,Last name,vat_no\nAda,L,1\n", checks: "name=", problem: "choose a column for name"},
		"swapped":      {task: fills, file: "name,vat_no\n1,Ada\n", source: Source{Matches: [][2]string{{"name", "vat_no"}, {"vat_no", "name"}}}, values: "Ada|1"},
		"a bad form":   {task: fills, file: "name,vat_no\nAda,1\nBo,#N/A\n", checks: "skip_invalid=", problem: "the row that cannot be used"},
		"a date":       {task: fills, file: "name,vat_no\nAda,03/04/2026\n", checks: "date_order=", values: "Ada|03/04/2026"},
		"day first":    {task: fills, file: "name,vat_no\nAda,03/04/2026\n", source: Source{DateOrder: "dmy"}, values: "Ada|2026-04-03"},
		"month first":  {task: fills, file: "name,vat_no\nAda,3/4/26\n", source: Source{DateOrder: "mdy"}, values: "Ada|2026-03-04"},
		"no such date": {task: fills, file: "name,vat_no\nAda,13/04/2026\n", source: Source{DateOrder: "mdy"}, problem: "none of the rows"},
		"a separator":  {task: "url: https://a.example/{{b}}\n" + reads, file: "b;c,d\n1;2,3\n", source: Source{Separator: "semicolon"}, values: "1"},
		"no rows":      {task: reads, file: "url\n", problem: "no rows"},
	} {
		parsed, err := task.Parse("t", []byte(c.task))
		if err != nil {
			t.Fatal(err)
		}
		s := c.source
		s.Name = "rows"
		p, err := s.Preview(parsed, time.Now(), strings.NewReader(c.file))
		var checks, shown []string
		for _, choice := range p.Choices {
			if choice.Name == ChooseColumn {
				shown = append(shown, choice.Example)
			}
			if !choice.Check {
				continue
			}
			checks = append(checks, strings.TrimPrefix(choice.Name, ChooseColumn)+choice.Variable+"="+choice.Chosen)
			switch choice.Name {
			case ChooseEncoding:
				s.Encoding = choice.Chosen
			case ChooseSheet:
				s.Sheet = choice.Chosen
			case ChooseInvalid:
				s.KeepInvalid = true
			case ChooseColumn:
				s.Matches = append(s.Matches, [2]string{choice.Variable, choice.Chosen})
			}
		}
		if err != nil || strings.Join(checks, " ") != c.checks || !strings.Contains(p.Problem, c.problem) || (p.Problem == "") != (c.problem == "") {
			t.Errorf("%s: the preview is %+v, %v", name, p, err)
		}
		if c.problem != "" {
			continue
		}
		var read []string
		var good int64
		s.Reader = strings.NewReader(c.file)
		for row, err := range s.Rows(parsed, time.Now()) {
			if err != nil {
				continue
			}
			if good++; good == 1 {
				for _, variable := range parsed.Variables() {
					text, _ := row.Text(variable)
					read = append(read, text)
				}
			}
		}
		if strings.Join(read, "|") != c.values || !slices.Equal(read, shown) || good != p.Rows {
			t.Errorf("%s: %d rows were read, the first as %q, want %s; the preview is %+v", name, good, read, c.values, p)
		}
	}
}

func TestARewrittenDateKeepsTheFilesOwnSpelling(t *testing.T) {
	row, err := Source{DateOrder: "dmy"}.orderDates(task.Row(`{"due":"3/4/2026"}`), []string{"due"})
	if want := `{"due":"2026-04-03","due_as_written":"3/4/2026"}`; err != nil || string(row) != want {
		t.Errorf("got %s, %v", row, err)
	}
}

func TestEncodingsAreOfferedWithAWordOfTheFile(t *testing.T) {
	options := encodingOptions(strings.NewReader("name\nS\xf8ren\n"))
	if options[0].Label != "Western European: Søren" || options[1].Label != "Central European: Sřren" {
		t.Errorf("the options are %v", options)
	}
}
