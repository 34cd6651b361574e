package fetch

import (
	"net/http"
	"net/http/cookiejar"

	"golang.org/x/net/publicsuffix"
)

// NewJar returns an empty cookie jar that keeps sites apart as a browser does.
func NewJar() http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	return jar
}

// passingCookies are those set along one chain of redirects, which some sites
// need back before they show a page. A request with no redirect pays for no jar.
type passingCookies struct{ jar http.CookieJar }

func (p *passingCookies) carry(next *http.Request) {
	if p.jar == nil {
		p.jar = NewJar()
	}
	p.jar.SetCookies(next.Response.Request.URL, next.Response.Cookies())
	for _, cookie := range p.jar.Cookies(next.URL) {
		next.AddCookie(cookie)
	}
}
