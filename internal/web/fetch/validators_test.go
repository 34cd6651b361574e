package fetch

import (
	"net/http"
	"strings"
	"testing"
)

func headerOf(lines string) http.Header {
	header := http.Header{}
	for line := range strings.SplitSeq(lines, "\n") {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	return header
}

func TestWhichValidatorsAreReliedOn(t *testing.T) {
	const (
		modified = "Last-Modified: Thu, 01 Jan 2026 00:00:00 GMT\n" // 0x6955b900
		atOnce   = modified + "Date: Thu, 01 Jan 2026 00:00:20 GMT\n"
		later    = modified + "Date: Thu, 01 Jan 2026 00:01:00 GMT\n"
	)
	for lines, want := range map[string]Validators{
		`ETag: "a"`:                             {ETag: `"a"`},
		`ETag: W/"a"`:                           {ETag: `W/"a"`},
		later:                                   {Modified: 0x6955b900},
		later + `ETag: "6955b900-1f"`:           {ETag: `"6955b900-1f"`},
		atOnce + `ETag: "a"`:                    {ETag: `"a"`},
		later + "Vary: Accept-Encoding, Cookie": {Modified: 0x6955b900},
		later + "Cache-Control: private,no-cache": {Modified: 0x6955b900},
		modified:                        {},
		atOnce:                          {},
		atOnce + `ETag: "6955b900-1f"`:  {},
		atOnce + `ETag: W/"a"`:          {},
		later + "Vary: Accept\nVary: *": {},
		later + "Cache-Control: public, No-Store": {},
		"ETag: \"\xff\"":                    {},
		"ETag: " + strings.Repeat("a", 300): {},
	} {
		if got := ValidatorsOf(headerOf(lines), false); got != want {
			t.Errorf("%q gave %+v, want %+v", lines, got, want)
		}
	}
	if got := ValidatorsOf(headerOf(later+"Vary: Cookie"), true); got != (Validators{}) {
		t.Errorf("a page that goes by a session's cookies gave %+v", got)
	}
	if (Validators{Modified: 0x6955b901}).Fit(headerOf(later)) || (Validators{ETag: `"a"`}).Fit(headerOf(`ETag: "b"`)) {
		t.Error("a 304 about another state of the page fits")
	}
}

func TestTheTagOfACompressedPageIsAlsoSentWithoutItsCoding(t *testing.T) {
	v := Validators{ETag: `"2d-5e-gzip"`}
	if got := v.Condition(nil).Get("If-None-Match"); got != `"2d-5e-gzip", "2d-5e"` || !v.Fit(headerOf(`ETag: "2d-5e"`)) {
		t.Errorf("the condition is %s", got)
	}
}
