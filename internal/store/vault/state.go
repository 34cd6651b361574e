package vault

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/page"
)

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
		c.Expires, c.Path = cmp.Or(c.ExpirationDate, c.Expires), cmp.Or(c.Path, "/")
		c.SameSite = sameSite[strings.ToLower(c.SameSite)]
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
		c := page.Cookie{Domain: strings.TrimPrefix(fields[0], "."), Path: fields[2], Secure: fields[3] == "TRUE",
			Name: fields[5], Value: fields[6], HTTPOnly: httpOnly}
		if c.Expires, _ = strconv.ParseFloat(fields[4], 64); fields[1] == "TRUE" {
			c.Domain = "." + c.Domain
		}
		cookies = append(cookies, c)
	}
	return cookies
}
