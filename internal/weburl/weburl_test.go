package weburl

import (
	"math/rand/v2"
	"testing"
)

func TestLinksLeadWhereTheyDoInABrowser(t *testing.T) {
	for ref, want := range map[string]string{
		"/p/100%-cotton":             "https://a.example/p/100%-cotton",
		`\p\1`:                       "https://a.example/p/1",
		" /p/\n2\t ":                 "https://a.example/p/2",
		"../../../x/%2e%2E/y":        "https://a.example/y",
		"https:d":                    "https://a.example/b/d",
		"http:b.example":             "http://b.example/",
		`//b.example\@c.example/`:    "https://b.example/@c.example/",
		"HTTPS://Bücher.example:443": "https://xn--bcher-kva.example/",
		"http://0x7f.1/":             "http://127.0.0.1/",
		"é f?q=é f#é":                "https://a.example/b/%C3%A9%20f?q=%C3%A9%20f#%C3%A9",
		"":                           "https://a.example/b/c?d",
		"mailto:ann@a.example":       "mailto:ann@a.example",
		"http://a.example:99999/":    "",
		"http://[/":                  "",
	} {
		if got := Resolve("https://a.example/b/c?d#e", ref); got != want {
			t.Errorf("%q leads to %q; want %q", ref, got, want)
		}
	}
}

func TestAQueryIsSentInThePagesEncoding(t *testing.T) {
	for charset, want := range map[string]string{
		"windows-1252": "%E9%26%2326085%3B", "Shift_JIS": "%26%23233%3B%93%FA", "UTF-16LE": "%C3%A9%E6%97%A5", "?": "%C3%A9%E6%97%A5",
	} {
		if got := NewBase("http://a.example", charset).Resolve("é?é日#é"); got != "http://a.example/%C3%A9?"+want+"#%C3%A9" {
			t.Errorf("%s: %s", charset, got)
		}
	}
}

func TestParsedAddressesAreWrittenAsTheyCame(t *testing.T) {
	for address, path := range map[string]string{
		"http://a.example/100%-a%20b%2Fc?d=5%&e=%41#/f%": "/100%-a b/c",
		"http://a.example/a%2fb%41[1]?":                  "/a/bA[1]",
		"http://[::1]:81//%#a|b":                         "//%",
	} {
		if u, err := Parse(address); err != nil || u.Path != path || String(u) != address {
			t.Errorf("%s: %#v, %v", address, u, err)
		}
	}
}

func TestPlainAddressesAgreeWithTheFullParser(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	origin := func() string {
		return pick("http://", "https://") + pick("a.example", "a.example", "a-1.example", "127.0.0.1", "1.2.3", "a.0x1", "A.example", "a.", "01.2.3.4", "xn--a") +
			pick("", "", "", ":81", ":80", ":443", ":081", ":")
	}
	path := func() (text string) {
		for range random.IntN(6) {
			text += pick("a", "b.html", "/", "/", "/", "../", "./", "..", "?", "#", "%", "%2e", ":", "@", "x=1&y", "'", `\`, " ")
		}
		return text
	}
	plain := 0
	for range 20_000 {
		base, ref := origin()+"/"+path(), pick("", "", "", origin())+path()
		got := NewBase(base, "").resolvePlain(ref)
		if got == "" || Clean(base) == "" {
			continue
		}
		plain++
		if want, err := parser.ParseRef(base, ref); err != nil || got != want.String() {
			t.Fatalf("%q from %q: got %q; want %v, %v", ref, base, got, want, err)
		}
	}
	if plain < 2000 {
		t.Errorf("only %d links were plain", plain)
	}
}
