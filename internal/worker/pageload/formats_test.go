package pageload

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/fetch"
)

func TestTheParserIsChosenByTypeAndBytes(t *testing.T) {
	for _, c := range [][3]string{
		{"application/json; charset=ISO-8859-1", `{"a":"é"}`, "json é"},
		{"application/vnd.api+json", `12`, "json 12"},
		{"text/html", ` [{"a":1}]`, "json 1"},
		{"application/octet-stream", "\xff\xfe{\x00\"\x00a\x00\"\x00:\x001\x00}\x00", "json 1"},
		{"text/javascript", `cb({"a":1});`, "json 1"},
		{"text/plain", `[1] See also`, " [1] See also"},
		{"application/json", `<h1>Oops</h1>`, " Oops"},
		{"application/json", `{"a":`, "bad_format"},
		{"application/json", ``, "no_record"},
		{"application/json", strings.Repeat("[", 300) + strings.Repeat("]", 300), "page_too_large"},
		{"text/xml", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>", "xml é"},
		{"text/plain", `<?xml version="1.0" encoding="utf-16"?><a>é</a>`, "xml é"},
		{"application/atom+xml", `<!-- c --><feed>x</feed>`, "xml x"},
		{"application/xml", `<a><b></a>`, "bad_format"},
		{"text/xml", `<?xml version="1.0"?><!DOCTYPE html><html><body>x</body></html>`, " x"},
		{"text/html", `<?xml version="1.0"?><p>x<br>`, " x"},
	} {
		p, err := parse(t.Context(), "https://a.example/", &fetch.Response{Header: http.Header{"Content-Type": {c[0]}}, Body: []byte(c[1])})
		var got string
		if err != nil && isFinal(err) {
			got = string(fault.From(err).Code)
		} else if err == nil && p.NotHTML == p.IsData() {
			got = string(p.Format()) + " " + p.Root().Text()
		}
		if got != c[2] {
			t.Errorf("%s, %.40q: got %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestTheNextLinkOfAHeader(t *testing.T) {
	for header, want := range map[string]string{
		`<https://a/?p=1>; rel="prev", <https://a/?p=3,4>; rel="next"`: "https://a/?p=3,4", `</b>;title="x";rel=next`: "/b",
		`</a>; rel="nextish", </b>; rel="last"`: "", `</a>; rel="alternate next"`: "/a",
	} {
		if got := nextLink(http.Header{"Link": {header}}); got != want {
			t.Errorf("%s: got %q", header, got)
		}
	}
}
