package polite

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestRules(t *testing.T) {
	for name, c := range map[string]struct{ file, allowed, forbidden string }{
		"no groups":                    {"Disallow: /\nSitemap: https://a.example/s.xml", "/ /a", ""},
		"a byte-order mark":            {"\uFEFFUser-agent: *\nDisallow: /private", "/ /Private /a/private", "/private /private/a /privateer"},
		"own group before the general": {"User-agent: *\nDisallow: /\n\nUser-agent: RoTe/1.0\nDisallow: /a", "/ /b", "/a"},
		"own empty group":              {"User-agent: *\nDisallow: /\nUser-agent: rote", "/ /a", ""},
		"another's longer name":        {"User-agent: rote-bot\nDisallow: /\nUser-agent: *\nDisallow: /a", "/b", "/a"},
		"groups are merged":            {"user-agent: rote\ndisallow: /a\nuser-agent: x\ndisallow: /b\nuser-agent: rote\ndisallow: /c", "/b", "/a /c"},
		"several agents in a group":    {"User-agent: rote\n\nSitemap: /s\nUser-agent: x\nDisallow: /a", "/b", "/a"},
		"an empty rule ends agents":    {"User-agent: *\nDisallow:\nUser-agent: x\nDisallow: /", "/ /a", ""},
		"the longest match wins":       {"User-agent: *\nAllow: /shop/\nDisallow: /shop/cart\nDisallow: /", "/shop/a", "/shop/cart/1 /a"},
		"a tie allows":                 {"User-agent: *\nDisallow: /a\nAllow: /a", "/a", ""},
		"stars and the end":            {"User-agent: *\nDisallow: *.gif$\nDisallow: /a*b*c\nDisallow: /only$", "/x.gif?s /acb /only/", "/x.gif /x.gif.gif /a-b-c-d /only"},
		"queries":                      {"User-agent: *\nDisallow: /*?sort=", "/a?page=1", "/a?sort=up"},
		"escapes":                      {"User-agent: *\nDisallow: /ツ\nDisallow: /%62az\nDisallow: /a%2fb", "/a/b", "/%E3%83%84 /%e3%83%84 /ツ /baz /b%61z /a%2Fb"},
		"literal star and dollar":      {"User-agent: *\nDisallow: /a-%2A.html\nDisallow: /b-%24\nDisallow: /c$d", "/a-x.html /b-", "/a-*.html /b-$ /c$d"},
		"comments and line ends":       {"# hi\rUser-agent : * # all\r\n  Disallow :\t/a # why\rAllow:/a/b", "/a/b", "/a"},
		"the file itself":              {"User-agent: *\nDisallow: /", "/robots.txt", "/"},
		"a rule before the size limit": {"User-agent: *\n" + strings.Repeat("#\n", 250<<10) + "Disallow: /a\n" + strings.Repeat("#\n", 250<<10), "/b", "/a"},
	} {
		r := parseRules(c.file)
		for want, paths := range map[bool]string{true: c.allowed, false: c.forbidden} {
			for path := range strings.FieldsSeq(paths) {
				if got := r.allows(requestPath("https://a.example" + path)); got != want {
					t.Errorf("%s: allows(%s) = %v", name, path, got)
				}
			}
		}
	}
}

func TestRequestPath(t *testing.T) {
	for page, want := range map[string]string{
		"https://a.example":                "/",
		"https://a.example?q=1#top":        "/?q=1",
		"https://a.example/open/../closed": "/closed",
	} {
		if got := requestPath(page); got != want {
			t.Errorf("requestPath(%s) = %s, want %s", page, got, want)
		}
	}
}

// FuzzRules holds the matcher to a regular expression.
func FuzzRules(f *testing.F) {
	f.Add("/a*b$", "/abab")
	f.Add("*%2a*%", "/*%")
	f.Add("/\nUser-agent: rote\nCrawl-delay: NaN", "/")
	f.Fuzz(func(t *testing.T, pattern, path string) {
		r := parseRules("User-agent: *\nDisallow: " + pattern)
		if r.delay < 0 || r.delay > maxCrawlDelay {
			t.Errorf("delay %v", r.delay)
		}
		path = canonical(path)
		if again := canonical(path); again != path {
			t.Errorf("%q is spelled %q the second time", path, again)
		}
		for _, rule := range r.list {
			source := "^" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(rule.parts, "\x00")), "\x00", ".*")
			if rule.anchored {
				source += "$"
			}
			if got, want := rule.matches(path), regexp.MustCompile(source).MatchString(path); got != want {
				t.Errorf("%+v on %q: %v, want %v", rule, path, got, want)
			}
		}
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value, date string
		want        time.Duration
	}{
		{"120", "", 2 * time.Minute},
		{"99999999999999999999", "", time.Hour},
		{"Tue, 01 Jan 2030 12:00:30 GMT", "", 30 * time.Second},
		{"Tue, 01 Jan 2030 11:00:30 GMT", "Tue, 01 Jan 2030 11:00:00 GMT", 30 * time.Second},
		{"Tue, 01 Jan 2030 11:00:30 GMT", "", 0},
		{"-5", "", 0}, {"soon", "", 0}, {"NaN", "", 0}, {"", "", 0},
	} {
		if got := retryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.date}}, now); got != c.want {
			t.Errorf("%q at %q: %v, want %v", c.value, c.date, got, c.want)
		}
	}
}
