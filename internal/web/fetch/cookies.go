package fetch

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/rote/rote/internal/page"
)

// net/http drops a cookie that has quotes, a backslash or letters beyond ASCII, and puts quotes around one with a
// space or a comma. A site wants back the bytes that it set, so names and values are read and written here.

// NewJar returns a jar that starts with a browser's cookies, and keeps sites apart as a browser does.
func NewJar(cookies []page.Cookie) http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	for _, c := range cookies {
		host, subdomains := strings.CutPrefix(c.Domain, ".")
		cookie := &http.Cookie{Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure} //nolint:gosec // as the site set it
		if subdomains {
			cookie.Domain = host
		}
		if c.Expires > 0 {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		jar.SetCookies(&url.URL{Scheme: "https", Host: host}, []*http.Cookie{cookie})
	}
	return jar
}

// cookiesSet returns the cookies that an answer sets.
func cookiesSet(header http.Header) (cookies []*http.Cookie) {
	for _, line := range header["Set-Cookie"] {
		pair, attributes, _ := strings.Cut(line, ";")
		name, value, named := strings.Cut(pair, "=")
		if !named {
			name, value = "", name
		}
		if c, err := http.ParseSetCookie("a=b;" + attributes); err == nil {
			if c.Name, c.Value = strings.Trim(name, " \t"), strings.Trim(value, " \t"); c.Name+c.Value != "" {
				cookies = append(cookies, c)
			}
		}
	}
	return cookies
}

// cookieLine returns the Cookie header for the task's own cookies and those of a jar.
func cookieLine(own []string, cookies []*http.Cookie) string {
	pairs := append([]string(nil), own...)
	for _, c := range cookies {
		if pair := strings.TrimPrefix(c.Name+"="+c.Value, "="); httpguts.ValidHeaderFieldValue(pair) {
			pairs = append(pairs, pair)
		}
	}
	return strings.Join(pairs, "; ")
}
