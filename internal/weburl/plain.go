package weburl

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Most addresses are plain: a browser would change nothing in them. Those are told here, with no need of the full
// parser, which takes many times as long.

var plainByte = func() (is [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~!$&()*+,;=:@/?#%" {
		is[c] = true
	}
	return is
}()

// plainPath reports whether a path, with its query and fragment, has nothing to escape and no segment of dots.
func plainPath(text string) bool {
	for i := range len(text) {
		c := text[i]
		if !plainByte[c] {
			return false
		}
		if (c == '.' || c == '%') && (i == 0 || text[i-1] == '/') &&
			(c == '.' || strings.HasPrefix(text[i:], "%2e") || strings.HasPrefix(text[i:], "%2E")) {
			return false
		}
	}
	return true
}

// plainOrigin returns the length of a plain address's scheme, host and port, and 0 for any other address.
func plainOrigin(address string) int {
	rest, ok := strings.CutPrefix(address, "https://")
	if !ok {
		rest, ok = strings.CutPrefix(address, "http://")
	}
	end := strings.IndexByte(rest, '/')
	if !ok || end < 0 || !plainPath(rest[end:]) {
		return 0
	}
	host, port, hasPort := strings.Cut(rest[:end], ":")
	if hasPort {
		if n, err := strconv.ParseUint(port, 10, 16); err != nil || port[0] == '0' || n == 80 || n == 443 {
			return 0
		}
	}
	if !plainHost(host) {
		return 0
	}
	return len(address) - len(rest) + end
}

func plainHost(host string) bool {
	for i := range len(host) {
		if c := host[i]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '.' && c != '-' {
			return false
		}
	}
	// A host that ends in a number is an IP address, which has many spellings.
	if last := host[strings.LastIndexByte(host, '.')+1:]; last == "" || last[0] < 'a' {
		_, err := netip.ParseAddr(host)
		return err == nil
	}
	return !strings.Contains(host, "xn--")
}

// IsPlain reports whether an address is one of http or https that every reader takes just as it is written. Many that
// are not plain are valid too.
func IsPlain(address string) bool { return bareOrigin(address) > 0 }

// bareOrigin is plainOrigin for an address with no escape and no fragment.
func bareOrigin(address string) int {
	if strings.IndexByte(address, '%') >= 0 || strings.IndexByte(address, '#') >= 0 {
		return 0
	}
	return plainOrigin(address)
}

// parsePlain returns nil unless the address is plain, and net/url would keep only its four main parts.
func parsePlain(address string) *url.URL {
	origin := bareOrigin(address)
	path, query, asks := strings.Cut(address[origin:], "?")
	if origin == 0 || asks && query == "" || strings.ContainsAny(path, "!()*") {
		return nil
	}
	scheme, host, _ := strings.Cut(address[:origin], "://")
	return &url.URL{Scheme: scheme, Host: host, Path: path, RawQuery: query}
}

// resolvePlain returns "" unless the link and the base are plain.
func (b Base) resolvePlain(ref string) string {
	if plainOrigin(ref) > 0 {
		return ref
	}
	if b.origin == 0 || ref == "" {
		return ""
	}
	start, _, _ := strings.Cut(b.address, "?")
	switch ref[0] {
	case '#':
		start = b.address
	case '?':
	case '/':
		start = b.address[:b.origin]
	default:
		start = start[:strings.LastIndexByte(start, '/')+1]
		for ref = strings.TrimPrefix(ref, "./"); strings.HasPrefix(ref, "../"); ref = ref[len("../"):] {
			start = start[:max(strings.LastIndexByte(start[:len(start)-1], '/'), b.origin)+1]
		}
		if strings.Contains(ref, ":") { // it may have a scheme
			return ""
		}
	}
	if strings.HasPrefix(ref, "//") || !plainPath(ref) {
		return ""
	}
	return start + ref
}
