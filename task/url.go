package task

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/weburl"
)

// PageURL returns the address that a row's job opens.
func (t *Task) PageURL(row Row) (string, error) {
	if p := t.paging(); p.Variable() != "" {
		return t.PagedURL(row, p.First(row))
	}
	return t.PagedURL(row, nil)
}

// FillURL fills a URL's {{variables}}, each escaped for its place, and checks the result. A variable at the very start
// is an address, and one straight after the host is a path; any other cannot change the URL's structure.
func (r Row) FillURL(template string) (string, error) {
	filled, err := r.fill(template, escapeInURL)
	if err != nil {
		return "", err
	}
	return cleanURL(filled)
}

func escapeInURL(done, name, value, rest string) (string, error) {
	if strings.Contains(done, "#") {
		return url.PathEscape(value), nil
	}
	if strings.Contains(done, "?") {
		return url.QueryEscape(value), nil
	}
	if value = strings.TrimSpace(value); value == "" {
		return "", fault.New(fault.BadInput, "%q is empty, and the URL needs it", name)
	}
	if done == "" {
		if strings.HasPrefix(rest, "/") {
			return strings.TrimSuffix(value, "/"), nil
		}
		return value, nil
	}
	host := done
	if _, after, ok := strings.Cut(done, "://"); ok {
		host = after
	}
	if strings.Contains(host, "/") {
		if value == "." || value == ".." {
			return "", fault.New(fault.BadInput, "%q is %q, which would lead to another path", name, value)
		}
		return url.PathEscape(value), nil
	}
	hostIsWhole := host != "" && !strings.ContainsAny(host[len(host)-1:], ".-:") &&
		(rest == "" || strings.ContainsAny(rest[:1], "/?#"))
	switch {
	case hostIsWhole && value[0] != '/':
		return "", fault.New(fault.BadInput, "%q follows the host, so it must be a path that starts with /, not %q", name, value)
	case !hostIsWhole && strings.ContainsFunc(value, notInHost):
		return "", fault.New(fault.BadInput, "%q is part of the host, which cannot hold %q", name, value)
	}
	return value, nil
}

func notInHost(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_:", r)
}

var bareDomain = regexp.MustCompile(`^([\pL\d-]+\.)+\pL{2,}(:\d+)?([/?#]|$)`)

// cleanURL checks an address. A bare domain gains https://, and spaces are escaped. All else stays as it was given,
// unless only a browser would read it rightly: then it is written as a browser writes it.
func cleanURL(address string) (string, error) {
	if len(address) > maxURLBytes {
		return "", fault.New(fault.BadInput, "a URL can hold at most %d KB", maxURLBytes>>10)
	}
	if weburl.IsPlain(address) {
		return address, nil
	}
	if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") && bareDomain.MatchString(address) {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if read, readErr := weburl.Parse(address); readErr == nil {
		if err != nil || strings.Contains(address, `\`) || !sameHost(u.Hostname(), read.Hostname()) {
			u, address = read, weburl.String(read)
		}
	} else if err != nil {
		return "", fault.New(fault.BadInput, "not a valid URL: %w", errors.Unwrap(err))
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), "80"))
	switch {
	case u.User != nil:
		return "", fault.New(fault.BadInput,
			"the URL of %s holds a user name or password, which would be stored with its results; use a login", u.Host)
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return "", fault.New(fault.BadInput, "%.200q is not a URL that starts with http:// or https://", address)
	case port < 1 || port > 65535:
		return "", fault.New(fault.BadInput, "%s is not a port", u.Port())
	case weburl.Clean(address) == "":
		return "", fault.New(fault.BadInput, "not a valid URL: %.200q is not a host", u.Host)
	}
	return strings.ReplaceAll(address, " ", "%20"), nil
}

// sameHost reports whether a host is written as the one that a browser reads, or as a name in its own script.
func sameHost(written, read string) bool {
	return strings.EqualFold(written, read) || strings.Contains(read, "xn--") && strings.ContainsFunc(written, unicode.IsLetter)
}

// checkURLTemplate finds the mistakes that no row could make good.
func checkURLTemplate(template string) error {
	var sample strings.Builder
	for rest := template; rest != ""; {
		var before, name string
		before, name, rest = cutVariable(rest)
		if strings.Contains(before, "{{") || strings.Contains(before, "}}") {
			return errors.New("a variable is written as {{name}}, with both pairs of braces")
		}
		sample.WriteString(before)
		switch {
		case name == "":
		case sample.Len() == 0:
			sample.WriteString("https://example.com/")
		default:
			sample.WriteString("1")
		}
	}
	scheme, _, hasScheme := strings.Cut(strings.ToLower(template), "://")
	startsWell := scheme == "http" || scheme == "https" || !hasScheme && bareDomain.MatchString(sample.String())
	if template == "" || startsWell && strings.Contains(template, "{{") {
		return nil // the rest depends on the row
	}
	_, err := cleanURL(sample.String())
	return err
}

// Host returns the host that a page's URL names, in lower case, with its port
// unless that is the scheme's own. Limits are kept per Host.
func Host(pageURL string) string {
	scheme, host, _ := strings.Cut(pageURL, "://")
	for i := range len(host) {
		if c := host[i]; c == '/' || c == '?' || c == '#' {
			host = host[:i]
			break
		}
	}
	if len(scheme) == len("https") {
		return strings.ToLower(strings.TrimSuffix(host, ":443"))
	}
	return strings.ToLower(strings.TrimSuffix(host, ":80"))
}

// MatchHost reports whether host is pattern, or is below it when pattern begins with "*.".
func MatchHost(pattern, host string) bool {
	pattern, host = CanonicalHost(pattern), CanonicalHost(host)
	if domain, ok := strings.CutPrefix(pattern, "*."); ok {
		return strings.HasSuffix(host, "."+domain)
	}
	return pattern == host
}

// CanonicalHost returns a host name as it is dialled: in lower case and ASCII, without a final dot.
func CanonicalHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		name, below := strings.CutPrefix(host, "*.")
		if ascii := Host(weburl.Clean("http://" + name)); ascii != "" && below {
			return "*." + ascii
		} else if ascii != "" {
			return ascii
		}
	}
	return host
}
