package vault

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/web/fetch"
)

// Jar returns a session's cookies for plain HTTP.
func (s *Session) Jar() http.CookieJar {
	jar := fetch.NewJar()
	for _, c := range s.State.Cookies {
		host, wide := strings.CutPrefix(c.Domain, ".")
		value, quoted := strings.CutPrefix(c.Value, `"`)
		cookie := &http.Cookie{Name: c.Name, Value: strings.TrimSuffix(value, `"`), Quoted: quoted, Path: c.Path, Secure: c.Secure} //nolint:gosec // as the site set it
		if wide {
			cookie.Domain = host
		}
		if c.Expires > 0 {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		jar.SetCookies(&url.URL{Scheme: "https", Host: host}, []*http.Cookie{cookie})
	}
	return jar
}

// ParseState reads what browsers export: Playwright's storage state, an
// extension's JSON list of cookies, or a Netscape cookies.txt.
func ParseState(data []byte) (page.State, error) {
	var file struct {
		Cookies []struct {
			page.Cookie

			ExpirationDate float64 `json:"expirationDate"`
		} `json:"cookies"`
		Origins []page.Storage `json:"origins"`
	}
	var state page.State
	var err error
	switch data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); {
	case bytes.HasPrefix(data, []byte("{")):
		err = json.Unmarshal(data, &file)
	case bytes.HasPrefix(data, []byte("[")):
		err = json.Unmarshal(data, &file.Cookies)
	default:
		state.Cookies = netscapeCookies(string(data))
	}
	sameSite := map[string]string{"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}
	for _, c := range file.Cookies {
		c.Expires, c.Path, c.SameSite = cmp.Or(c.ExpirationDate, c.Expires), cmp.Or(c.Path, "/"), sameSite[strings.ToLower(c.SameSite)]
		if c.Domain == "" {
			return state, errors.New("a cookie has no domain")
		}
		state.Cookies = append(state.Cookies, c.Cookie)
	}
	// A decoder's error could quote a cookie.
	if state.Origins = file.Origins; err != nil || len(state.Cookies)+len(state.Origins) == 0 {
		return state, errors.New("found no cookies: give Playwright's storage state, a JSON list of cookies, or a cookies.txt")
	}
	return state, nil
}

func netscapeCookies(text string) (cookies []page.Cookie) {
	for line := range strings.Lines(text) {
		line, httpOnly := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "#HttpOnly_")
		fields := strings.Split(line, "\t")
		if len(fields) != 7 || strings.HasPrefix(line, "#") {
			continue
		}
		c := page.Cookie{Domain: strings.TrimPrefix(fields[0], "."), Path: fields[2], Secure: fields[3] == "TRUE", Name: fields[5], Value: fields[6], HTTPOnly: httpOnly}
		if c.Expires, _ = strconv.ParseFloat(fields[4], 64); fields[1] == "TRUE" {
			c.Domain = "." + c.Domain
		}
		cookies = append(cookies, c)
	}
	return cookies
}
