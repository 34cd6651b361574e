// Package weburl reads addresses as browsers do, by the WHATWG URL standard. net/url refuses some that browsers load,
// such as /100%-cotton, and finds another host in others.
package weburl

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding/htmlindex"
)

// parser escapes ^ and | in a path, as Chromium does.
var parser = whatwg.NewParser(whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^', '|')))

// Resolve returns the address that a link leads to from the page at base, or "" if it is none.
func Resolve(base, ref string) string { return NewBase(base, "").Resolve(ref) }

// Clean returns an absolute address as a browser writes it, or "" if it is none.
func Clean(address string) string {
	clean, _ := clean(address)
	return clean
}

func clean(address string) (string, error) {
	if plainOrigin(address) > 0 {
		return address, nil
	}
	u, err := parser.Parse(address)
	if err != nil {
		// The library's message quotes the address, which may hold a secret.
		return "", errors.New(strings.ToLower(string(whatwgerrors.Type(err))))
	}
	return u.String(), nil
}

// A Base is the address that a page's links are relative to. It is safe for concurrent use.
type Base struct {
	address, charset string
	// origin is the length of the address's scheme, host and port, or 0 if links must go through the full parser.
	origin int
}

// NewBase takes the name of the page's encoding too, in which its links send their queries. None means UTF-8.
func NewBase(address, charset string) Base {
	address, _, _ = strings.Cut(Clean(address), "#")
	return Base{address, charset, plainOrigin(address)}
}

// Resolve returns the address that a link leads to, or "" if it is none.
func (b Base) Resolve(ref string) string {
	if address := b.resolvePlain(ref); address != "" {
		return address
	}
	if strings.HasPrefix(ref, "data:") { // often a whole picture
		return ref
	}
	u, err := parser.ParseRef(b.address, encodeQuery(ref, b.charset))
	if err != nil {
		return ""
	}
	return u.String()
}

// encodeQuery escapes the letters of a link's query that are not ASCII, as their bytes in an older encoding.
func encodeQuery(ref, charset string) string {
	start := strings.IndexAny(ref, "?#")
	if charset == "" || start < 0 || strings.HasPrefix(ref, "mailto:") {
		return ref
	}
	encoding, err := htmlindex.Get(charset)
	if name, _ := htmlindex.Name(encoding); err != nil || strings.HasPrefix(name, "utf-") {
		return ref
	}
	query, _, _ := strings.Cut(ref[start:], "#")
	out := []byte(ref[:start])
	for _, r := range query {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		encoded, err := encoding.NewEncoder().String(string(r))
		if err != nil {
			out = fmt.Appendf(out, "%%26%%23%d%%3B", r)
			continue
		}
		for _, c := range []byte(encoded) {
			if c <= ' ' || c > '~' {
				out = fmt.Appendf(out, "%%%02X", c)
			} else {
				out = append(out, c)
			}
		}
	}
	return string(out) + ref[start+len(query):]
}

// Parse reads an absolute address. Write the result with [String], since its own method would escape a bare % sign.
func Parse(address string) (*url.URL, error) {
	if u := parsePlain(address); u != nil {
		return u, nil
	}
	address, err := clean(address)
	if err != nil {
		return nil, err
	}
	if u, err := url.Parse(address); err == nil {
		return u, nil
	}
	// With every % escaped, net/url gives the parts as they are written.
	u, err := url.Parse(strings.ReplaceAll(address, "%", "%25"))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	SetPath(u, u.Path)
	u.RawQuery, u.Opaque = Unescape(u.RawQuery), Unescape(u.Opaque)
	u.Fragment, u.RawFragment = Unescape(u.Fragment), u.Fragment
	return u, nil
}

// SetPath gives u a path as a browser sends it.
func SetPath(u *url.URL, written string) { u.Path, u.RawPath = Unescape(written), written }

// Path returns u's path as a browser sends it.
func Path(u *url.URL) string {
	if u.RawPath != "" && Unescape(u.RawPath) == u.Path {
		return u.RawPath
	}
	return u.EscapedPath()
}

// String returns u as a browser writes it.
func String(u *url.URL) string {
	if u.RawPath == "" && u.RawFragment == "" || u.Opaque != "" {
		return u.String()
	}
	text := (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String() + Path(u)
	if u.ForceQuery || u.RawQuery != "" {
		text += "?" + u.RawQuery
	}
	switch {
	case u.Fragment == "":
		return text
	case Unescape(u.RawFragment) == u.Fragment:
		return text + "#" + u.RawFragment
	}
	return text + "#" + u.EscapedFragment()
}

// Unescape decodes each %XX, and leaves any other % sign as it is.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if c, err := url.PathUnescape(text[i : i+3]); err == nil {
				out, i = append(out, c...), i+2
				continue
			}
		}
		out = append(out, text[i])
	}
	return string(out)
}
