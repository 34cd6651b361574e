package input

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

var packed = Options{Columns: []string{"url"}, packed: true}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func asParquet[T any](t *testing.T, codec compress.Codec, rows ...T) string {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, parquet.Compression(codec)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

type link struct {
	URL string `parquet:"url"`
}

func TestCompressedFilesGiveTheSameRows(t *testing.T) {
	const a, b = "https://shop.example/a", "https://shop.example/b"
	const want, list = `{"url":"` + a + `"}` + "\n" + `{"url":"` + b + `"}`, "url\n" + a + "\n" + b + "\n"
	files := map[string]string{
		"a.csv.gz": zipped(list), "a.JSONL.gz": zipped(want), "stdin": zipped(want), "unpacked.csv.gz": list,
		"parts.csv.gz": zipped(list[:20]) + zipped(list[20:]), "a.parquet.gz": zipped(asParquet(t, &parquet.Snappy, link{a}, link{b})),
	}
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw} {
		files[codec.String()] = asParquet(t, codec, link{a}, link{b})
	}
	for name, file := range files {
		if got := rows(name, file, packed); got != want {
			t.Errorf("%s gave %s", name, got)
		}
	}
}

func TestParquetValuesAreReadExactly(t *testing.T) {
	type row struct {
		ID     uint64           `parquet:"id"`
		Price  int64            `parquet:"price,decimal(2:10)"`
		Weight float64          `parquet:"weight"`
		Day    int32            `parquet:"day,date"`
		At     time.Time        `parquet:"at,timestamp(millisecond)"`
		Note   *string          `parquet:"note"`
		Tags   []string         `parquet:"tags,list"`
		Sizes  []int32          `parquet:"sizes"`
		Stock  map[int32]string `parquet:"stock"`
		Blob   []byte           `parquet:"blob"`
	}
	at := time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC)
	file := asParquet(t, &parquet.Snappy,
		row{math.MaxUint64, -1250, 1001, 1, at, new("a\n<b>"), []string{"x", "y"}, []int32{1, 2}, map[int32]string{7: "z"}, []byte{0xff}},
		row{Weight: math.NaN(), At: at})
	want := `{"id":18446744073709551615,"price":-12.50,"weight":1001,"day":"1970-01-02","at":"2026-01-02T03:04:05.006Z",` +
		`"note":"a\u000a<b>","tags":["x","y"],"sizes":[1,2],"stock":{"7":"z"},"blob":"/w=="}` + "\n" +
		`{"id":0,"price":0.00,"weight":null,"day":"1970-01-01","at":"2026-01-02T03:04:05.006Z",` +
		`"note":null,"tags":[],"sizes":[],"stock":{},"blob":""}`
	if got := rows("a.parquet", file, packed); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDamagedAndOversizedFilesAreRefused(t *testing.T) {
	type long struct {
		Items []int32 `parquet:"items,list"`
	}
	lines := zipped(strings.Repeat(`{"url":"https://shop.example/"}`+"\n", 3))
	whole := asParquet(t, &parquet.Zstd, link{"https://shop.example/"})
	for name, c := range map[string][2]string{
		"cut.jsonl.gz":   {lines[:len(lines)-4], "gzip file is damaged or cut short"},
		"twice.gz":       {zipped(lines), "compressed twice"},
		"cut.parquet":    {whole[:len(whole)-20], "Parquet file is damaged"},
		"secret.parquet": {"PARE....PARE", "is encrypted"},
		"index.parquet":  {"PAR1....\xff\xff\xff\x7fPAR1", "index is larger than 32 MB"},
		"text.parquet":   {asParquet(t, &parquet.Zstd, link{strings.Repeat("a", 2<<20)}), ":1: a row can hold at most 1 MB"},
		"list.parquet":   {asParquet(t, &parquet.Zstd, long{make([]int32, 600_000)}), ":1: a row can hold at most 1 MB"},
		"latin.parquet":  {asParquet(t, &parquet.Zstd, link{"cr\xe8me"}), ":1: the text is not UTF-8"},
		"empty.parquet":  {asParquet[link](t, &parquet.Zstd), "there are no rows"},
	} {
		if got := rows(name, c[0], packed); !strings.Contains(got, c[1]) {
			t.Errorf("%s gave %.300s", name, got)
		}
	}
}

func TestAFileMayUnpackOnlySoFar(t *testing.T) {
	u := &unpacker{packed: counter{r: strings.NewReader(strings.Repeat(zipped(strings.Repeat("\n", 1<<20)), 300))}}
	u.gzip, _ = gzip.NewReader(&u.packed)
	if n, err := io.Copy(io.Discard, u); n > freeBytes+1<<20 || !strings.Contains(err.Error(), "200 times its own size") {
		t.Errorf("%d bytes were unpacked: %v", n, err)
	}
	for _, codec := range boundedCodecs {
		page, err := codec.Encode(nil, make([]byte, 1<<16))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := codec.Decode(make([]byte, 100), page); err == nil {
			t.Errorf("%s unpacked %d bytes where the header said 100", codec, len(got))
		}
	}
}

func TestAParquetFileWithChangedBytesNeverPanics(t *testing.T) {
	type row struct {
		URL  string   `parquet:"url,dict"`
		Tags []string `parquet:"tags,list"`
	}
	whole, random, refused := asParquet(t, &parquet.Snappy, row{"a", []string{"b", "c"}}, row{URL: "d"}), rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		file := []byte(whole)
		file[4+random.IntN(len(file)-4)] = byte(random.Uint32())
		if strings.HasPrefix(rows("a.parquet", string(file), packed), "a.parquet") {
			refused++
		}
	}
	if refused < 500 {
		t.Errorf("only %d of 2000 files were refused", refused)
	}
}
