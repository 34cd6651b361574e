package input

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/task"
)

const (
	payTask  = "url: https://erp.example/\nsteps: [{act: 'Pay {{name}} {{amount}}'}]"
	pageTask = "schema: {type: string}"
	sheet1   = "Sheet1"
)

// given returns the rows that a task gets from a file, and then any fault.
func given(t *testing.T, taskText string, source Source) string {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte(taskText))
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for row, err := range source.Rows(parsed, time.Now()) {
		if err != nil {
			row = task.Row(err.Error())
		}
		all = append(all, string(row))
	}
	return strings.Join(all, "\n")
}

func csvFile(text string) Source { return Source{Name: "a.csv", Reader: strings.NewReader(text)} }

// xlsxFile fills a sheet with rows, and lets change do the rest.
func xlsxFile(t *testing.T, change func(*excelize.File) []error, rows ...[]any) Source {
	t.Helper()
	book, saved := excelize.NewFile(), new(bytes.Buffer)
	var errs []error
	for i, row := range rows {
		errs = append(errs, book.SetSheetRow(sheet1, fmt.Sprint("A", i+1), &row))
	}
	errs = append(errs, change(book)...)
	for _, err := range append(errs, book.Write(saved)) {
		if err != nil {
			t.Fatal(err)
		}
	}
	return Source{Name: "a.xlsx", Reader: saved}
}

func wantRows(t *testing.T, got string, want ...string) {
	t.Helper()
	lines := strings.Split(got, "\n")
	for i := range want {
		if len(lines) != len(want) || !strings.HasPrefix(lines[i], want[i]) {
			t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
			return
		}
	}
}

func TestANumberKeepsItsDigitsAndSign(t *testing.T) {
	for _, c := range []struct {
		value, format any
		want          string
	}{
		{12.6, 1, "12.6"}, {38.745, 2, "38.745"}, {1234.5, 4, "1234.50"}, {-1250, 39, "-1250.00"}, {0, 43, "0.00"}, {0.1925, 9, "19.25%"},
		{0.07, 10, "7.00%"}, {0.30000000000000004, 0, "0.3"}, {1.5, 12, "1.5"}, {1e-7, 0, "0.0000001"}, {"0012.60", 1, "0012.60"},
		{-250, "#,##0.00;[Red]#,##0.00", "-250.00"}, {1299.5, `#,##0.00\ [$€-407]`, "1299.50"}, {1234567, `#,##0,"k"`, "1234567"},
		{5, `0" days"`, "5"}, {5, ";;;", "5"}, {1234567, `# ##0`, "1234567"}, {12345, "0.00E+00", "12345"}, {2.5, "General", "2.5"},
		{42, "00000", "00042"}, {42.5, "00000", "42.5"}, {-42, "000;000", "-42"}, {7, `"INV-"0000`, "INV-0007"},
		{5551234567, `(###) ###-####`, "(555) 123-4567"},
		{46054, "dd.mm.yyyy", "01.02.2026"}, {46054, 31, "2026-02-01"}, {1.5, "[h]:mm", "36:00"}, {true, 0, "TRUE"},
	} {
		got := given(t, payTask, xlsxFile(t, func(book *excelize.File) []error {
			style := new(excelize.Style)
			if code, custom := c.format.(string); custom {
				style.CustomNumFmt = &code
			} else {
				style.NumFmt = c.format.(int)
			}
			id, err := book.NewStyle(style)
			return []error{err, book.SetCellStyle(sheet1, "B2", "B2", id)}
		}, []any{"name", "amount"}, []any{"A", c.value}))
		if want := fmt.Sprintf(`{"name":"A","amount":%q}`, c.want); got != want {
			t.Errorf("%v as %v: got %s, want %s", c.value, c.format, got, c.want)
		}
	}
}

func TestMergedCells(t *testing.T) {
	source := xlsxFile(t, func(book *excelize.File) (errs []error) {
		for _, ref := range []string{"A1:C1", "A2:A3", "B2:C2", "B4:B5", "B6:C6", "A7:C7", "A8:A9", "B8:B9"} {
			from, to, _ := strings.Cut(ref, ":")
			errs = append(errs, book.MergeCell(sheet1, from, to))
		}
		return errs
	}, []any{"Payments"}, []any{"name", "Money"}, []any{"", "amount", "net"},
		[]any{"Alder", 30, 1}, []any{"Birch", nil, 2}, []any{"Cedar", 7}, []any{"North"}, []any{"Oak", 9}, []any{})
	source.KeepInvalid = true
	wantRows(t, given(t, payTask, source), `{"name":"Alder","amount":"30","net":"1"}`, `{"name":"Birch","amount":"30","net":"2"}`,
		`{"name":"Cedar","amount":"7","net":"7"}`, "a.xlsx:7: this is one merged cell", `{"name":"Oak","amount":"9","net":""}`)
}

func TestHiddenRowsAreNotSentWithoutAWord(t *testing.T) {
	const alder, birch = `{"name":"Alder"`, `{"name":"Birch"`
	for _, c := range []struct {
		task, choice, note string
		want               []string
	}{
		{payTask, "", "", []string{alder, "a.xlsx:4: the sheet hides or filters out this row; choose"}},
		{payTask, "skip", "1 of its 2 rows, which are left out", []string{alder}},
		{payTask, "read", "", []string{alder, birch}},
		{payTask, "all", "", []string{"for hidden rows, choose skip or read"}},
		{pageTask + "\nurl: https://a.example/{{name}}", "", "which are read too", []string{alder, birch}},
	} {
		source := xlsxFile(t, func(book *excelize.File) []error { return []error{book.SetRowVisible(sheet1, 4, false)} },
			[]any{"name", "amount"}, []any{"Alder", 1}, []any{}, []any{"Birch", 2})
		var note string
		source.HiddenRows, source.Note = c.choice, func(format string, args ...any) { note = fmt.Sprintf(format, args...) }
		if wantRows(t, given(t, c.task, source), c.want...); !strings.Contains(note, c.note) {
			t.Errorf("with %q, the note is %q", c.choice, note)
		}
	}
}

func TestAFormulaWithoutAValueIsABadRow(t *testing.T) {
	source := xlsxFile(t, func(book *excelize.File) []error {
		return []error{
			book.SetCellFormula(sheet1, "B2", "6*7"), book.SetCellFormula(sheet1, "B3", "6*7"), book.SetCellFormula(sheet1, "B4", "6*7"),
			book.SetCellFormula(sheet1, "C5", "1"), book.SetCellFormula(sheet1, "C6", "1"),
			// Some libraries store 0 for every formula, and ask the spreadsheet program to work them out.
			book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}),
		}
	}, []any{"name", "amount", "unused"}, []any{"Alder"}, []any{"Birch", 0}, []any{"Cedar", 42}, []any{"Oak", 0})
	source.KeepInvalid = true
	wantRows(t, given(t, payTask, source), `a.xlsx:2: "amount" holds a formula that has not been worked out`, `a.xlsx:3: "amount" holds a formula`,
		`{"name":"Cedar","amount":"42"`, `{"name":"Oak","amount":"0"`)
}

func TestALinkGivesItsAddressWhereOneIsWanted(t *testing.T) {
	file := func(header string) Source {
		return xlsxFile(t, func(book *excelize.File) []error {
			shared, cells := excelize.STCellFormulaTypeShared, "B4:B5"
			return []error{
				book.SetCellHyperLink(sheet1, "B2", "https://a.example/1?x=1&y=2", "External"),
				book.SetCellHyperLink(sheet1, "B3", "https://a.example/old", "External"),
				book.SetCellFormula(sheet1, "B4", `HYPERLINK("https://a.example/" & $A4, "Open")`, excelize.FormulaOpts{Type: &shared, Ref: &cells}),
			}
		}, []any{"sku", header}, []any{"K1", "Our kettle"}, []any{"K2", "https://a.example/new"}, []any{"K3", "Open"}, []any{"K4", "Open"})
	}
	addresses := []string{"https://a.example/1?x=1&y=2", "https://a.example/new", "https://a.example/K3", "https://a.example/K4"}
	for header, taskText := range map[string]string{
		"URL": pageTask, "Produktseite": pageTask, "page": pageTask + "\nurl: '{{page}}'",
		"Shop link": "url: https://erp.example/\nsteps: [{act: 'Enter {{shop_link}}'}]",
	} {
		got := given(t, taskText, file(header))
		for _, address := range addresses {
			if !strings.Contains(got, `"`+address+`"`) {
				t.Errorf("under %q there is no %s:\n%s", header, address, got)
			}
		}
	}
	if got := given(t, "url: https://erp.example/\nsteps: [{act: 'Enter {{product}}'}]", file("product")); !strings.Contains(got, `"product":"Our kettle"`) {
		t.Errorf("where a name is wanted: %s", got)
	}
	list := xlsxFile(t, func(book *excelize.File) []error {
		return []error{book.SetCellHyperLink(sheet1, "A2", "https://a.example/1", "External")}
	}, []any{"Pages"}, []any{"Our kettle"})
	wantRows(t, given(t, pageTask, list), `{"url":"https://a.example/1"}`)
}

func TestTheOneColumnOfAddressesIsTheURL(t *testing.T) {
	for text, want := range map[string]string{
		"SKU,Product page\nK1,https://a.example/1\n":                   `{"SKU":"K1","Product page":"https://a.example/1","url":"https://a.example/1"}`,
		"Liste\n\n番号;ページ;Datei\nK1;https://a.example/?x=1,2;a.pdf\n":   `{"番号":"K1","ページ":"https://a.example/?x=1,2","Datei":"a.pdf","url":"https://a.example/?x=1,2"}`,
		"Firma,Seite,Mail\nAlder,www.alder.example,a@alder.example\n":  `{"Firma":"Alder","Seite":"www.alder.example","Mail":"a@alder.example","url":"www.alder.example"}`,
		"url,image\nhttps://a.example/1,https://a.example/1.png\n":     `{"url":"https://a.example/1","image":`,
		"sku,page,image\n1,https://a.example/,https://a.example/1.png": `a.csv:1: the columns "page" and "image" both hold addresses`,
		"Alder,example.com\nBirch,example.org\n":                       "a.csv:1: the table has no header",
		"sku,file\nK1,a.pdf\n":                                         `a.csv:2: the row has no "url"`,
	} {
		wantRows(t, given(t, pageTask, csvFile(text)), want)
	}
}

func TestARowOfUnitsIsABadRow(t *testing.T) {
	for first, units := range map[string]bool{
		",(EUR),": true, ",EUR,kg": true, "-,Stück,": true, "company,in CHF,": true, "名前,（円）,": true, ",m2,": true, ",%,": true,
		"Firma,Betrag,Datum": true, "[required],,": true, "text,,dd.mm.yyyy": true, ",штук,": true,
		"Oak,5,": false, "Oak,(5.00),": false, "Oak,n/a,n/a": false, "Oak,,": false, "Oak,free,": false, "Oak,5 kg,": false,
		"Oak,EUR 5,": false, "Oak,M,": false, "Oak (UK),-,2026-01-01": false, "Oak,$5,": false,
	} {
		got := given(t, payTask, csvFile("name,amount,due\n"+first+"\nAlder,12,01.02.2026\nBirch,30.5,\nCedar,7,03.02.2026\n"))
		if strings.HasPrefix(got, "a.csv:2: this looks like a row of units") != units {
			t.Errorf("%s: %s", first, got)
		}
	}
}

func TestAWordAboveNumbersIsNoUnit(t *testing.T) {
	wantRows(t, given(t, pageTask+"\nurl: https://a.example/{{id}}", csvFile("id\nlatest\n7\n8")), `{"id":"latest"}`, `{"id":"7"}`, `{"id":"8"}`)
}

func TestAFormulasErrorInAnyLanguageIsABadRow(t *testing.T) {
	for cell, bad := range map[string]bool{"#WERT!": true, "#¡DIV/0!": true, "#ЗНАЧ!": true, "#NV": true, "#NOM?": true, "#FFF": false, "#1": false} {
		if got := given(t, payTask, csvFile("name,amount\nAlder,"+cell)); strings.Contains(got, "spreadsheet error") != bad {
			t.Errorf("%s: %s", cell, got)
		}
	}
}
