package task

import "strings"

// MatchHost reports whether host is pattern, or is below it when pattern
// begins with "*.".
func MatchHost(pattern, host string) bool {
	pattern, host = CanonicalHost(pattern), CanonicalHost(host)
	if domain, ok := strings.CutPrefix(pattern, "*."); ok {
		return strings.HasSuffix(host, "."+domain)
	}
	return pattern == host
}

// CanonicalHost returns a host name in lower case, without a final dot.
func CanonicalHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }
