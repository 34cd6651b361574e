// Package guard decides which addresses may be dialled. It judges the address that a connection is about to use, so
// neither a redirect nor a DNS answer can lead past it.
package guard

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

const dialTimeout = 15 * time.Second

var (
	public   = ssrf.New()
	hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9_]([a-z0-9_.-]*[a-z0-9_])?$`)
)

// A Guard refuses every address that is not public, except those on its allow list. It is safe for concurrent use.
type Guard struct {
	names  []string
	ranges []netip.Prefix
}

// New returns a Guard that also allows the given host names ("erp.internal",
// "*.corp.example"), addresses and ranges ("10.0.0.0/8").
func New(allow []string) (*Guard, error) {
	g := &Guard{}
	for _, entry := range allow {
		entry = task.CanonicalHost(strings.TrimSpace(entry))
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			g.ranges = append(g.ranges, prefix)
		} else if addr, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
			g.ranges = append(g.ranges, netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()))
		} else if hostName.MatchString(entry) {
			g.names = append(g.names, entry)
		} else if entry != "" {
			return nil, fmt.Errorf("ROTE_ALLOW_HOSTS: %q is not a host, an address or a range; "+
				"leave out any scheme, port or path", entry)
		}
	}
	return g, nil
}

// DialContext connects as net.Dialer does, to allowed addresses only. When
// the host has none, it returns a fault.AddressRefused and has sent nothing.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	var tried atomic.Bool
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err == nil {
			err = g.check(host, target.Addr())
		}
		if err == nil {
			tried.Store(true)
		}
		return err
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if tried.Load() && fault.Is(err, fault.AddressRefused) {
		// The dialer reports its first address's error, but an allowed one failed too.
		return nil, fmt.Errorf("dial %s: no allowed address answered", address)
	}
	return conn, err
}

// checkProxied judges a host that a proxy will dial. A name that does not
// resolve here passes, as the proxy may be the only way to DNS.
func (g *Guard) checkProxied(ctx context.Context, host string) error {
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, addr := range addrs {
		if err := g.check(host, addr); err != nil {
			return err
		}
	}
	return nil
}

func (g *Guard) check(host string, addr netip.Addr) error {
	addr = addr.Unmap().WithZone("")
	if public.SafeAddr(addr) == nil ||
		slices.ContainsFunc(g.ranges, func(p netip.Prefix) bool { return p.Contains(addr) }) ||
		slices.ContainsFunc(g.names, func(name string) bool { return task.MatchHost(name, host) }) {
		return nil
	}
	what := host
	if host != addr.String() {
		what = fmt.Sprintf("%s (%s)", host, addr)
	}
	return fault.New(fault.AddressRefused, "%s is not a public address; if it is yours, "+
		"add %s to ROTE_ALLOW_HOSTS", what, host)
}
