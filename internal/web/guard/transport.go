package guard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/proxy"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

type proxyKey struct{}

// WithProxy makes the requests and tunnels made under ctx go through an http,
// https or socks5 proxy. The proxy's own address must be allowed too.
func WithProxy(ctx context.Context, via *url.URL) context.Context {
	if via == nil {
		return ctx
	}
	return context.WithValue(ctx, proxyKey{}, via)
}

func (g *Guard) proxyFor(ctx context.Context, host string) (*url.URL, error) {
	via, _ := ctx.Value(proxyKey{}).(*url.URL)
	if via == nil {
		return nil, nil //nolint:nilnil // no proxy, as http.Transport.Proxy puts it
	}
	return via, g.checkProxied(ctx, host)
}

// Transport returns a new HTTP transport that dials through g and keeps many
// connections to each host. It ignores the proxy settings of the environment.
func (g *Guard) Transport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return g.proxyFor(r.Context(), r.URL.Hostname()) },

		DialContext:            g.DialContext,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           4096,
		MaxIdleConnsPerHost:    512,
		IdleConnTimeout:        60 * time.Second,
		TLSHandshakeTimeout:    dialTimeout,
		ReadBufferSize:         16 << 10, // most pages, once packed, then take one read
		MaxResponseHeaderBytes: 1 << 20,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
	}
}

// Tunnel opens a TCP connection to address, through the proxy of ctx if it has one.
func (g *Guard) Tunnel(ctx context.Context, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	via, err := g.proxyFor(ctx, host)
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return g.DialContext(ctx, "tcp", address)
	case via.Scheme == "http" || via.Scheme == "https":
		return g.connect(ctx, via, address)
	}
	socks, err := proxy.FromURL(via, forward{g})
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address) //nolint:forcetypeassert // documented for SOCKS5
}

// forward adds the Dial method that the SOCKS client requires.
type forward struct{ *Guard }

func (f forward) Dial(network, address string) (net.Conn, error) {
	return f.DialContext(context.Background(), network, address)
}

func (g *Guard) connect(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	port := cmp.Or(via.Port(), map[string]string{"http": "80", "https": "443"}[via.Scheme])
	conn, err := g.DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), port))
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname(), MinVersion: tls.VersionTLS12})
	}
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if via.User != nil {
		password, _ := via.User.Password()
		credentials := []byte(via.User.Username() + ":" + password)
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString(credentials))
	}
	if err := handshake(conn, req); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("proxy %s: %w", via.Host, err)
	}
	return conn, nil
}

func handshake(conn net.Conn, req *http.Request) error {
	if err := errors.Join(conn.SetDeadline(time.Now().Add(dialTimeout)), req.Write(conn)); err != nil {
		return err
	}
	// The client speaks first in a tunnel, so the reader holds nothing past the reply.
	resp, err := http.ReadResponse(bufio.NewReader(conn), req) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return conn.SetDeadline(time.Time{})
}

// CheckURL refuses a URL that is not http or https.
func CheckURL(u *url.URL) error {
	if (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return fault.New(fault.AddressRefused, "%.80q is not an http or https URL", u.Redacted())
	}
	return nil
}

// SameAudience reports whether what is meant for site may be sent to other:
// the same host and port, however they are spelled, and not in the clear if site is not.
func SameAudience(site, other *url.URL) bool {
	port := func(u *url.URL) string {
		if p := u.Port(); p != "80" && p != "443" {
			return p
		}
		return ""
	}
	return task.CanonicalHost(site.Hostname()) == task.CanonicalHost(other.Hostname()) &&
		port(site) == port(other) && (site.Scheme != "https" || other.Scheme == "https")
}

// Explain turns the error of a request to host into a fault that says whether
// a retry may help. The URL is left out, as its query may hold a secret.
func Explain(host string, err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, context.Canceled) {
		return err
	}
	if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		return fault.New(fault.PageTimeout, "%s did not answer in time: %w", host, err).Retry()
	}
	unreachable := fault.New(fault.Unreachable, "no answer from %s: %w", host, err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	if dns, ok := errors.AsType[*net.DNSError](err); badCertificate || ok && dns.IsNotFound {
		return unreachable
	}
	return unreachable.Retry()
}
