package output

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/task"
)

func tableOf(t *testing.T, schema string) *table {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte("schema: "+schema))
	if err != nil {
		t.Fatal(err)
	}
	return newTable([]string{"id", "name"}, parsed.Shape())
}

func result(data string) string {
	return `{"input":{"id":"007"},"url":"u","status":"succeeded","data":` + data + `}`
}

func write(t *testing.T, format Format, columns *table, results ...string) string {
	t.Helper()
	var out bytes.Buffer
	w, err := format.Info().start(bufio.NewWriter(&out), columns)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if book, ok := w.(*workbook); ok {
		book.maxRows = 3
	}
	for _, r := range results {
		if err := w.write([]byte(r)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestColumns(t *testing.T) {
	const item = `{type: object, properties: {name: {}, a.b: {type: number}}}`
	for _, c := range []struct{ schema, data, want string }{
		{`{properties: {name: {}, size: {properties: {w: {}}}, tags: {type: array}}}`, `{"name":"=1+1","size":{"w":-2.50},"tags":["a","b"]}`,
			"id,input.name,name,size.w,tags,page_url,job_status,job_error\n007,,'=1+1,-2.50,a; b,u,succeeded,\n"},
		{`{items: ` + item + `}`, `[{"name":" @x","a.b":1},{"name":"-"}]`,
			"id,input.name,name,a.b,page_url,job_status,job_error\n007,,' @x,1,u,succeeded,\n007,,-,,u,succeeded,\n"},
		{`{properties: {shop: {}, offers: {items: ` + item + `}}}`, `{"shop":"s","offers":[{"name":"x"},{"name":"y"}]}`,
			"id,name,shop,offers.name,offers.a.b,page_url,job_status,job_error\n007,,s,x,,u,succeeded,\n007,,s,y,,u,succeeded,\n"},
		{`{properties: {offers: {items: ` + item + `}}}`, `{"offers":[]},"incomplete":"cut"`,
			"id,input.name,name,a.b,page_url,job_status,job_error\n007,,,,u,succeeded,incomplete: cut\n"},
		{`{type: array}`, `["x"]`, "id,name,value,page_url,job_status,job_error\n007,,x,u,succeeded,\n"},
		{`{type: string}`, `null,"error":{"code":"c","message":"m"}`, "id,name,value,page_url,job_status,job_error\n007,,,u,succeeded,c: m\n"},
	} {
		if got := write(t, "csv", tableOf(t, c.schema), result(c.data)); got != c.want {
			t.Errorf("%s:\ngot  %q\nwant %q", c.schema, got, c.want)
		}
	}
}

func TestColumnsOfSteps(t *testing.T) {
	for keys, want := range map[string]string{
		`steps: [{click: Save}]`:                   "page_url,job_status,job_error\nu,",
		`steps: [{read: {css: b}, as: reference}]`: "reference,page_url,job_status,job_error\nR-7,u,",
		`goal: Find the total`:                     "answer,page_url,job_status,job_error\n12,u,",
	} {
		parsed, err := task.Parse("t.yaml", []byte(keys))
		if err != nil {
			t.Fatal(err)
		}
		if got := write(t, "csv", newTable(nil, shapeOf(parsed)), result(`{"reference":"R-7","answer":"12"}`)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q", keys, got)
		}
	}
}

func TestJSONArray(t *testing.T) {
	for n := range 3 {
		var got []any
		results := strings.Fields(strings.Repeat(result("1")+" ", n))
		if err := json.Unmarshal([]byte(write(t, "json", nil, results...)), &got); err != nil || len(got) != n || got == nil {
			t.Errorf("%d results: %v, %v", n, got, err)
		}
	}
}

func TestWorkbookKeepsTextAsTextAndSpillsOver(t *testing.T) {
	long := strings.Repeat("😀", 20000)
	text := write(t, "xlsx", tableOf(t, `{type: array}`), result(`["=1+1", 2.5, 12345678901234567890, "`+long+`"]`))
	book, err := excelize.OpenReader(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	first, _ := book.GetRows("Results")
	second, _ := book.GetRows("Results 2")
	formula, _ := book.GetCellFormula("Results", "C2")
	if got := fmt.Sprint(first[1:], second[1], formula); got != "[[007  =1+1 u succeeded] [007  2.5 u succeeded]] [007  12345678901234567890 u succeeded]" {
		t.Errorf("got %s", got)
	}
	if !strings.HasSuffix(second[2][2], "the cell is full]") {
		t.Error("a cell was cut without saying so")
	}
}

func TestAFileIsWholeOrUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "out.csv")
	for _, text := range []string{"committed", "abandoned"} {
		f, err := Create(path, "jsonl")
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(f, text)
		if text == "committed" {
			err = f.Commit()
		}
		if err != nil || f.Close() != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(filepath.Dir(path)); string(got) != "committed" || len(entries) != 1 {
			t.Errorf("the file holds %q, among %v", got, entries)
		}
	}
}

func TestASavedTableTellsExcelItsEncoding(t *testing.T) {
	for format, want := range map[Format]string{"csv": "\ufeffcrème", "tsv": "\ufeffcrème", "json": "crème"} {
		path := filepath.Join(t.TempDir(), "out")
		f, err := Create(path, format)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(f, "crème")
		err = f.Commit()
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", format, got, err)
		}
	}
}

func TestAnAddressMakesNoFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, address := range []string{"s3://reports/out.csv", "GS://reports/out.csv", "https://example.com/out.csv", "file:///tmp/out.csv"} {
		_, err := Create(address, "csv")
		if made, _ := os.ReadDir("."); !strings.Contains(fmt.Sprint(err), "only local files") || len(made) > 0 {
			t.Errorf("%s: got %v, and %v", address, err, made)
		}
	}
}

func TestChoose(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "jsonl"}, {"", "out", "jsonl"}, {"", "a.NDJSON", "jsonl"}, {"", "a.b/out.CSV", "csv"}, {"TSV", "a.csv", "tsv"},
		{"", "a.pdf", "cannot tell the format of a.pdf: end its name in " + Choices() + ", or name the format"},
		{"pdf", "a.csv", "the format must be " + Choices() + `, not "pdf"`},
		{"csv", "a.gz", "csv.gz"}, {"jsonl.gz", "", "jsonl.gz"}, {"", "a.parquet.gz", "parquet is compressed already; leave out .gz"},
	} {
		if got, err := Choose(c[0], c[1]); string(got) != c[2] && (err == nil || err.Error() != c[2]) {
			t.Errorf("Choose(%q, %q) = %q, %v; want %s", c[0], c[1], got, err, c[2])
		}
	}
}

func TestEveryFormatIsDescribedAndWrites(t *testing.T) {
	for _, info := range Formats {
		got := write(t, info.Name, tableOf(t, `{type: string}`), result(`"crème"`))
		if info.Title == "" || info.ContentType == "" || got == "" || !info.Binary && !strings.Contains(got, "crème") {
			t.Errorf("%+v wrote %q", info, got)
		}
	}
}

func TestAPageThatPassesItsFilterHasARowThoughItsListIsEmpty(t *testing.T) {
	const schema = "schema: {properties: {price: {type: number}, reviews: {items: {properties: {stars: {type: number}}}}}}\n"
	for filter, rows := range map[string]int{"price < 100": 1, "stars > 3": 0} {
		parsed, err := task.Parse("t.yaml", []byte(schema+"filter: ["+filter+"]"))
		if err != nil {
			t.Fatal(err)
		}
		columns := newTable(nil, parsed.Shape())
		columns.filters, columns.filtersRecords = true, parsed.FiltersRecords()
		if got := write(t, "csv", columns, result(`{"price":20,"reviews":[]}`)); strings.Count(got, "\n") != 1+rows {
			t.Errorf("with the filter %s, want %d rows:\n%s", filter, rows, got)
		}
	}
}
