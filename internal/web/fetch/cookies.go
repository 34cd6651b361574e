package fetch

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/rote/rote/internal/page"
)

// NewJar returns a jar that starts with a browser's cookies, and keeps sites apart as a browser does.
func NewJar(cookies []page.Cookie) http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	for _, c := range cookies {
		host, subdomains := strings.CutPrefix(c.Domain, ".")
		value, quoted := strings.CutPrefix(c.Value, `"`)
		cookie := &http.Cookie{Name: c.Name, Path: c.Path, Secure: c.Secure} //nolint:gosec // as the site set it
		cookie.Value, cookie.Quoted = strings.TrimSuffix(value, `"`), quoted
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
