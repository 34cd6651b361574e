package crawl

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/weburl"
)

func TestSpellingsOfOnePage(t *testing.T) {
	page := identifyText("https://a.example/p?x=1&y=2")
	for address, same := range map[string]bool{
		"http://WWW.A.example:80/p/?y=2&x=1":                        true,
		"https://a.example:443/p?x=1&&y=2#top":                      true,
		"https://a.example/p?utm_term=a&x=1&GCLID=b&y=2":            true,
		"https://a.example/p?x=1&y=2&y=2&x=1":                       true,
		"https://a.example/p;jsessionid=9F?x=1&y=2&PHPSESSID=a":     true,
		"https://a.example/(S(lit3py55t21z5v55vlm25s55))/p?x=1&y=2": true,
		"https://a.example/p;v=2?x=1&y=2":                           false,
		"https://a.example/p?x=1&y=2&sid=7":                         false,
		"https://a.example/p?x=1&y=2&y=3":                           false,
		"https://a.example/p%2F?x=1&y=2":                            false,
		"https://a.example/P?x=1&y=2":                               false,
		"https://a.example/p?x=1&y=3":                               false,
		"https://a.example:8080/p?x=1&y=2":                          false,
		"https://shop.a.example/p?x=1&y=2":                          false,
		"https://a.example/p?x=1&y=2#/route":                        false,
		"https://a.example/p?x=1&y=2#!route":                        false,
	} {
		if (identifyText(address) == page) != same {
			t.Errorf("%s: want same = %t", address, same)
		}
	}
}

func TestParse(t *testing.T) {
	for link, want := range map[string]string{
		"  https://a.example/a b#top\n":                    "https://a.example/a%20b",
		"https://a.example/100%-a\\b":                      "https://a.example/100%-a/b",
		"https://a.example/#/cart":                         "https://a.example/#/cart",
		"javascript:void(0)":                               "",
		"ftp://a.example/":                                 "",
		"https://me:pw@a.example/":                         "",
		"/relative":                                        "",
		"https://a.example/" + strings.Repeat("x", 32<<10): "",
	} {
		if u := parse(link); (u == nil) != (want == "") || u != nil && weburl.String(u) != want {
			t.Errorf("parse(%.50q) = %v; want %q", link, u, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	u := parse("https://a.example/shop/caf%C3%A9/item.html?id=1")
	for pattern, want := range map[string]bool{
		"/shop/*": true, "/shop": false, "/café/*": false, "café/*": true, "item.html": true, "tem.html": false, "item?html": false,
		"*?id=*": true, "https://a.example/*": true, "https://b.example/*": false,
	} {
		if got := compile([]string{pattern}).match(u); got != want {
			t.Errorf("%s: got %t", pattern, got)
		}
	}
}
