package guard

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/fault"
)

func allow(t *testing.T, entries ...string) *Guard {
	t.Helper()
	g, err := New(entries)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// These addresses are only judged, never dialled.
func TestWhichAddressesPass(t *testing.T) {
	g := allow(t, " 10.1.0.0/16", "192.168.0.7", "[fd00::1]", "ERP.internal.", "*.corp.test", "")
	for _, c := range []struct {
		host, addr string
		want       bool
	}{
		{"a.test", "93.184.216.34", true},
		{"a.test", "2606:2800:220:1::1", true},
		{"a.test", "127.0.0.1", false},
		{"a.test", "0.0.0.0", false},
		{"a.test", "::1", false},
		{"a.test", "::ffff:127.0.0.1", false},
		{"a.test", "169.254.1.1", false},
		{"a.test", "fe80::1%eth0", false},
		{"a.test", "100.64.0.1", false},
		{"a.test", "10.2.0.1", false},
		{"a.test", "10.1.9.9", true},
		{"a.test", "::ffff:192.168.0.7", true},
		{"a.test", "fd00::1", true},
		{"erp.internal", "10.2.0.1", true},
		{"hr.corp.test", "10.2.0.1", true},
		{"notcorp.test", "10.2.0.1", false},
	} {
		err := g.check(c.host, netip.MustParseAddr(c.addr))
		if (err == nil) != c.want || err != nil && !strings.Contains(err.Error(), "ROTE_ALLOW_HOSTS") {
			t.Errorf("%s at %s: %v", c.host, c.addr, err)
		}
	}
}

func TestBadAllowListIsNamed(t *testing.T) {
	for _, entry := range []string{"http://erp", "erp:8080", "10.0.0.0/33", "*"} {
		if _, err := New([]string{entry}); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

func TestDialJudgesTheResolvedAddress(t *testing.T) {
	site := httptest.NewServer(http.NotFoundHandler())
	defer site.Close()
	address := strings.Replace(site.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	if _, err := allow(t).DialContext(t.Context(), "tcp", address); !fault.Is(err, fault.AddressRefused) {
		t.Errorf("with nothing allowed: %v", err)
	}
	conn, err := allow(t, "127.0.0.1").DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}

func TestTunnelThroughAProxy(t *testing.T) {
	var asked atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		conn, rw, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		_, _ = rw.ReadByte()
		_, _ = io.WriteString(conn, r.Host+" "+r.Header.Get("Proxy-Authorization")+"\n")
	}))
	defer upstream.Close()
	via := &url.URL{Scheme: "http", Host: upstream.Listener.Addr().String(), User: url.UserPassword("u", "p")}
	g, ctx := allow(t, "127.0.0.1"), WithProxy(t.Context(), via)

	conn, err := g.Tunnel(ctx, "127.0.0.1:443")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = conn.Write([]byte{0})
	if got, _ := bufio.NewReader(conn).ReadString('\n'); got != "127.0.0.1:443 Basic dTpw\n" {
		t.Errorf("the proxy saw %q", got)
	}
	if _, err := g.Tunnel(ctx, net.JoinHostPort("127.0.0.2", "443")); !fault.Is(err, fault.AddressRefused) || asked.Load() != 1 {
		t.Errorf("a refused address behind the proxy: %v, after %d requests", err, asked.Load())
	}
}

func TestWhoMayGetASitesHeaders(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"https://shop.example/a", "https://SHOP.example:443/b"}: true,
		{"http://shop.example", "https://shop.example"}:          true,
		{"https://shop.example", "http://shop.example"}:          false,
		{"https://shop.example", "https://shop.example:8443"}:    false,
		{"https://shop.example", "https://www.shop.example"}:     false,
	} {
		site, _ := url.Parse(pair[0])
		if other, _ := url.Parse(pair[1]); SameAudience(site, other) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}
