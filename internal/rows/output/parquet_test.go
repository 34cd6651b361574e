package output

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/task"
)

// readBack returns a file's rows as JSON, a line for each.
func readBack(t *testing.T, name, file string) string {
	t.Helper()
	anyRow, err := task.Parse("t.yaml", []byte("url: https://shop.example\nschema: {type: string}"))
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for row, err := range (input.Source{Name: name, Reader: strings.NewReader(file)}).Rows(anyRow, time.Now()) {
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, string(row))
	}
	return strings.Join(rows, "\n")
}

func TestParquetHasTheSchemasTypes(t *testing.T) {
	const schema = `{properties: {title: {}, price: {type: number}, stock: {type: integer}, new: {type: boolean},
		since: {type: string, format: date}, seen: {type: string, format: date-time}, grid: {items: {items: {type: integer}}},
		maker: {properties: {z: {}, a: {items: {properties: {n: {type: number}, tags: {type: array}}}}}}, Page_URL: {}}}`
	const full = `"title":"=crème","price":-2.5,"stock":9007199254740993,"new":false,"since":"1969-12-31","seen":"2026-01-31T09:30:00",` +
		`"grid":[[1,2],[],null,[null,3]],"maker":{"z":"y","a":[{"n":1,"tags":["a","b"]},{"n":null,"tags":[]},null]},"Page_URL":"p"`
	file := write(t, "parquet", tableOf(t, schema), result("{"+full+"}"),
		result(`{"stock":3e2,"seen":"2026-01-31T09:30:00+02:00","grid":[],"maker":{}}`),
		result(`{"stock":1e30,"price":"ask"}`), result(`null,"error":{"code":"c","message":"m"}`))
	const before, after = `{"id":"007","name":null,`, `,"page_url_":"u","job_status":"succeeded","job_error":`
	const nothing = `"title":null,"price":null,"stock":null,"new":null,"since":null,"seen":null,"grid":null,"maker":null,"Page_URL":null`
	want := before + full + after + "null}\n" +
		before + `"title":null,"price":null,"stock":300,"new":null,"since":null,"seen":"2026-01-31T07:30:00","grid":[],` +
		`"maker":{"z":null,"a":null},"Page_URL":null` + after + "null}\n" +
		before + nothing + after + `"left out, as its column cannot hold it: price = \u0022ask\u0022, stock = 1e30"}` + "\n" +
		before + nothing + after + `"c: m"}`
	if got := readBack(t, "a.parquet", file); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	opened, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range []string{"double price", "int64 stock", "boolean new", "int32 since (DATE)", "int64 seen (TIMESTAMP", "group grid (LIST)"} {
		if !strings.Contains(opened.Schema().String(), "optional "+column) {
			t.Errorf("there is no %s in %s", column, opened.Schema())
		}
	}
}

func TestParquetHasARowForEachRecordAndIsWrittenInGroups(t *testing.T) {
	var out bytes.Buffer
	w, err := newParquet(bufio.NewWriter(&out), tableOf(t, `{items: {properties: {n: {type: integer}, size: {properties: {w: {}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	w.(*parquetWriter).maxHeld = 20 << 10
	for i := range 5000 {
		if err := w.write([]byte(result(fmt.Sprintf(`[{"n":%d},{"n":%d,"size":{"w":"x"}}]`, 2*i, 2*i+1)))); err != nil {
			t.Fatal(err)
		}
	}
	if out.Len() == 0 {
		t.Error("nothing is written before the end")
	}
	if err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(readBack(t, "a.parquet", out.String()), "\n")
	if len(rows) != 10000 || !strings.Contains(rows[9999], `"n":9999,"size":{"w":"x"}`) {
		t.Errorf("%d rows, and the last is %s", len(rows), rows[len(rows)-1])
	}
}

func TestGzipHoldsThePlainFormat(t *testing.T) {
	for _, plain := range []Format{"jsonl", "json", "csv", "tsv"} {
		format, err := Choose("", "results."+string(plain)+".GZ")
		if err != nil {
			t.Fatal(err)
		}
		columns := tableOf(t, `{type: string}`)
		unzipped, err := gzip.NewReader(strings.NewReader(write(t, format, columns, result(`"a"`), result(`"b"`))))
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(unzipped)
		if want := write(t, plain, columns, result(`"a"`), result(`"b"`)); string(got) != want || err != nil || format.ByteOrderMark() != "" {
			t.Errorf("%s holds %q, %v; want %q", format, got, err, want)
		}
	}
}
