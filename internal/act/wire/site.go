package wire

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// SameSite reports whether two hosts, with any ports, are of one registered domain. A site's API is often on a host
// beside it.
func SameSite(a, b string) bool { return site(a) == site(b) }

func site(host string) string {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	domain, _ := publicsuffix.EffectiveTLDPlusOne(name) // none for an address or a bare name
	return cmp.Or(domain, name)
}
