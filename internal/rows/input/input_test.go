package input

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/rote/rote/task"
)

// rows returns each row's JSON, or the first error.
func rows(name, text string, options Options) string {
	var all []string
	for row, err := range Read(name, strings.NewReader(text), options) {
		if err != nil {
			return err.Error()
		}
		if row.Err != nil {
			return fmt.Sprintf("%s:%d: %v", name, row.Line, row.Err)
		}
		all = append(all, string(row.Row))
	}
	return strings.Join(all, "\n")
}

var (
	skuAndName = Options{Columns: []string{"sku", "name"}}
	onlyURL    = Options{Columns: []string{"url"}}
)

func TestEveryWayOfSavingGivesTheSameRows(t *testing.T) {
	const plain = "sku,name\n007,\"Söhne, A; B\"\n12345678901234567890,5\" <pipe>\n"
	const want = `{"sku":"007","name":"Söhne, A; B"}` + "\n" + `{"sku":"12345678901234567890","name":"5\" <pipe>"}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, text := range map[string]string{
		"plain.csv":     plain,
		"stdin":         plain,
		"bom.csv":       "\ufeff" + plain,
		"utf16.txt":     utf16,
		"crlf.csv":      strings.ReplaceAll(plain, "\n", "\r\n"),
		"cr.csv":        strings.ReplaceAll(plain, "\n", "\r"),
		"mixed.csv":     strings.Replace(plain, "\n", "\r", 1),
		"nfd.csv":       strings.Replace(plain, "ö", "o\u0308", 1),
		"title.csv":     "Suppliers, May,\nname,\n,\n\n" + plain + ",\n\n\x1a",
		"joined.csv":    strings.Replace(plain, "\n1234", "\nsku,name\n1234", 1),
		"semicolon.csv": "sep=;\nsku;name;;\n=\"007\";\"Söhne, A; B\";;\n12345678901234567890;\"5\"\" <pipe>\";;",
		"tabs.tsv":      "sku\tname\n007\tSöhne, A; B\n12345678901234567890\t5\" <pipe>\n",
		"padded.csv":    "sku, name\n007, \"Söhne, A; B\"\n12345678901234567890, 5\" <pipe>\n",
		"spaces.csv":    strings.Replace(plain, "007", " 007\u00a0", 1),
		"lines.jsonl":   "\n" + want + "\r\n\r\n",
		"array.json":    "[\n" + strings.Replace(want, "\n", ",\n", 1) + "]",
		"spread.json":   strings.ReplaceAll(want, "{", "{\n"),
	} {
		if got := rows(name, text, skuAndName); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
	latin := skuAndName
	latin.Encoding = "windows-1252"
	if got := rows("a.csv", strings.Replace(plain, "ö", "\xf6", 1), latin); got != want {
		t.Errorf("windows-1252:\n%s", got)
	}
}

func TestListsOfURLs(t *testing.T) {
	const list = "https://a.example/?x=1,2\nhttps://b.example/?x=3,4\n"
	const want = `{"url":"https://a.example/?x=1,2"}` + "\n" + `{"url":"https://b.example/?x=3,4"}`
	for name, text := range map[string]string{
		"list.txt":    list,
		"comment.txt": "# shops\n\n" + list,
		"header.csv":  "url\n" + list,
		"quoted.csv":  "Website\n\"https://a.example/?x=1,2\"\n\"https://b.example/?x=3,4\"\n",
		"array.json":  `["https://a.example/?x=1,2", "https://b.example/?x=3,4"]`,
	} {
		if got := rows(name, text, onlyURL); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestProblemsNameTheirLineAndCause(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.csv", "sku,name\n1,a\n2,S\xf6hne\n", "a.csv:3: the text is not UTF-8"},
		{"a.csv", "s\x00k\x00u\x00", "a.csv:1: the text is not UTF-8"},
		{"a.jsonl", "{\x00}\x00", "a.jsonl:1: the text is not UTF-8"},
		{"a.csv", "sku,name,note\n1,a,#REF!\n2,#N/A,\n", `a.csv:3: "name" holds the spreadsheet error #N/A`},
		{"a.csv", "sku;name\n1E+05;a\n4,00638E+12;b\n", `a.csv:3: "sku" holds 4,00638E+12, a long number whose digits`},
		{"a.csv", "sku,name\n1,\"a\n2,b\n3,c\n", "a.csv:2: a quote is left open"},
		{"a.csv", "sku,name\n1,\"" + strings.Repeat("a\n", 2<<20), "a.csv:2: a row can hold at most 1 MB"},
		{"a.csv", "sku,name\n1,a,b\n", "a.csv:2: the row has 3 cells and the header 2"},
		{"a.csv", "sku,name\n1,a\nExported by Ann\n", "a.csv:3: the row has 1 cells"},
		{"a.csv", "sku,name,price\n1,Total,2\nTotal,,2.0\n", "a.csv:3: this looks like a row of totals"},
		{"a.csv", "sku,name,name\n1,a,b\n", `a.csv:1: two columns are named "name"`},
		{"a.csv", "https://a.example,1\nhttps://b.example,2\n", "a.csv:1: the table has no header"},
		{"a.csv", "sku,name\n", "a.csv: there are no rows"},
		{"a.jsonl", "{\"sku\":1}\n\n{\"sku\":}\n", "a.jsonl:3: not valid JSON"},
		{"a.json", "[\n{\"sku\":1},\n{\"sku\":}]", "a.json:3: not valid JSON"},
		{"a.json", "[\n{\"sku\":1},\n7]", "a.json:3: a row must be a JSON object"},
		{"a.json", "[{\"sku\":1}", "not valid JSON"},
		{"a.xls", "\xd0\xcf\x11\xe0", "save it as .xlsx"},
		{"a.xlsx", "PK\x03\x04", "not a readable .xlsx"},
	} {
		if got := rows(c.name, c.text, skuAndName); !strings.Contains(got, c.want) {
			t.Errorf("%.40q: got %.200s, want %s", c.text, got, c.want)
		}
	}
}

func TestRowsWithOneFaultAreReportedOnce(t *testing.T) {
	parsed, err := task.Parse("t.yaml", []byte("url: https://a.example/{{sku}}\nschema: {type: string}"))
	if err != nil {
		t.Fatal(err)
	}
	source := Source{Name: "a.jsonl", Reader: strings.NewReader(strings.Repeat(`{"skus":1}`+"\n", 50) + `{"sku":""}`)}
	var told []string
	for _, err := range source.Rows(parsed, time.Now()) {
		told = append(told, fmt.Sprint(err))
	}
	want := `a.jsonl:1: the row has no "sku"; did you mean "skus"? (also in 49 more rows, up to line 50)
a.jsonl:51: "sku" is empty, and the URL needs it`
	if !slices.Equal(told, []string{want}) {
		t.Errorf("told %q", told)
	}
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	fill := func(sheet string) {
		_, err := book.NewSheet(sheet)
		check(err)
		check(book.SetSheetRow(sheet, "B1", &[]any{"Suppliers"}))
		check(book.SetSheetRow(sheet, "B3", &[]any{"SKU", "Name", "since"}))
		check(book.SetSheetRow(sheet, "B4", &[]any{7, "Söhne", time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)}))
		check(book.SetSheetRow(sheet, "B6", &[]any{4006381333931, "007"}))
		check(book.SetSheetRow(sheet, "B7", &[]any{int64(1234567890123456789), 0.1}))
		for cell, style := range map[string]*excelize.Style{"B4": {CustomNumFmt: new("00000")}, "D4": {NumFmt: 14}, "B6": {NumFmt: 11}} {
			id, err := book.NewStyle(style)
			check(err)
			check(book.SetCellStyle(sheet, cell, cell, id))
		}
	}
	read := func(options Options) string {
		var b bytes.Buffer
		check(book.Write(&b))
		return rows("a.xlsx", b.String(), options)
	}
	check(book.SetCellValue("Sheet1", "A1", "Read me"))
	fill("May")
	want := `{"SKU":"00007","Name":"Söhne","since":"2026-02-01"}
{"SKU":"4006381333931","Name":"007","since":""}
{"SKU":"1234567890123456789","Name":"0.1","since":""}`
	if got := read(skuAndName); got != want {
		t.Errorf("got\n%s", got)
	}
	fill("June")
	if got := read(skuAndName); !strings.Contains(got, "could each hold the rows") {
		t.Errorf("with two sheets: %s", got)
	}
	if got := read(Options{Columns: skuAndName.Columns, Sheet: "june"}); got != want {
		t.Errorf("got\n%s", got)
	}
}
