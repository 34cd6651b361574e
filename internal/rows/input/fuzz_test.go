package input

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// FuzzRead holds that any file gives rows that Postgres can store, in the order of their lines, or an error.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"sku,name\n007,\"Söhne, A; B\"\n", "sep=;\r\nTitle\r\n\r\nsku;name\r\n=\"1\";2\r\n", "\ufeffsku\tname\r1\t2", "\xff\xfes\x00k\x00u\x00",
		`{"sku":1,"name":{"a":[1]}}` + "\n{", `[{"sku":"1"},2,{"name":null}]`, "https://a.example/\n# note\nb.example", "PK\x03\x04",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for name, options := range map[string]Options{"a.csv": skuAndName, "a.jsonl": skuAndName, "stdin": skuAndName, "a.txt": onlyURL} {
			line, said := 0, false
			for row, err := range Read(name, bytes.NewReader(file), options) {
				if said = true; err != nil {
					break
				}
				if row.Err == nil && (!json.Valid(row.Row) || !utf8.Valid(row.Row) || row.Row[0] != '{') || row.Line < max(line, 1) {
					t.Fatalf("%s: line %d, after line %d, is %q", name, row.Line, line, row.Row)
				}
				line = row.Line
			}
			if !said {
				t.Fatalf("%s: neither a row nor an error", name)
			}
		}
	})
}
