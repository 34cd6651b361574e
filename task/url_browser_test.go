package task

import "testing"

func TestARowsURLIsReadAsInABrowser(t *testing.T) {
	for given, want := range map[string]string{
		"https://a.example/100%-cotton":  "https://a.example/100%-cotton",
		`https://a.example\@b.example/`:  "https://a.example/@b.example/",
		"https://a.example/p/\n1":        "https://a.example/p/1",
		"http://0x7f.1/":                 "http://127.0.0.1/",
		"https://Bücher.example/é?a b":   "https://Bücher.example/é?a%20b",
		"https://A.example":              "https://A.example",
		"https://me:pw@a.example/100%-a": "",
		"http://1.2.3.4.5/":              "",
	} {
		if got, err := cleanURL(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", given, got, err)
		}
	}
	if !MatchHost("*.Bücher.example", "www.xn--bcher-kva.example") {
		t.Error("a host in its own script is not the one that is dialled")
	}
}
