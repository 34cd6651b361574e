package browser

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/weburl"
)

// failedHeader marks an answer as the proxy's own, given in place of the site's.
const failedHeader = "Rote-Failed"

var (
	silent      = log.New(io.Discard, "", 0)
	copyBuffers = &bufferPool{sync.Pool{New: func() any { return new([32 << 10]byte) }}}
)

// A proxy is a window's only way to the network, and dials through the guard.
// It passes TLS through untouched, unless it has to see the requests.
type proxy struct {
	guard     *guard.Guard
	forward   *httputil.ReverseProxy
	intercept page.Interceptor
	listener  net.Listener
	server    *http.Server
	stop      context.CancelFunc

	mu       sync.Mutex
	failures map[string]error // by host, the last
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func startProxy(g *guard.Guard, transport http.RoundTripper, via *url.URL, intercept page.Interceptor) (*proxy, error) {
	ctx, stop := context.WithCancel(guard.WithProxy(context.Background(), via))
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		stop()
		return nil, err
	}
	p := &proxy{guard: g, intercept: intercept, listener: listener, stop: stop, failures: map[string]error{}}
	send := func(r *http.Request) (*http.Response, error) { return transport.RoundTrip(guard.AsWritten(r)) }
	p.forward = &httputil.ReverseProxy{
		Rewrite: rewrite, Transport: roundTripper(send), BufferPool: copyBuffers, ErrorLog: silent,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) { p.fail(w, r.Host, err) },
	}
	if intercept != nil {
		p.forward.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
			return intercept(r, send)
		})
	}
	p.server = &http.Server{ //nolint:gosec // the browser keeps connections open ahead of need
		Handler: p, ErrorLog: silent, BaseContext: func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			_, secure := conn.(*lenientConn).Conn.(*tls.Conn) //nolint:forcetypeassert // every listener is lenient
			return context.WithValue(ctx, secureKey{}, secure)
		},
	}
	go p.server.Serve(lenientListener{listener}) //nolint:errcheck // it returns when the proxy is closed
	return p, nil
}

// secureKey holds whether a request came over TLS.
type secureKey struct{}

func rewrite(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", r.In.Host, r.In.URL.RawQuery
	weburl.SetPath(r.Out.URL, r.In.URL.Path) // as the browser wrote it; see lenientConn
	if r.In.Context().Value(secureKey{}) == true {
		r.Out.URL.Scheme = "https"
	}
}

// close ends every connection, so nothing that the window still holds gets out.
func (p *proxy) close() {
	p.stop()
	_ = p.server.Close()
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		w.Header()["Content-Type"] = nil // where the site names none, the browser guesses, not this server
		p.forward.ServeHTTP(w, r)
		return
	}
	var site net.Conn
	if p.intercept == nil {
		var err error
		if site, err = p.guard.Tunnel(r.Context(), r.Host); err != nil {
			p.fail(w, r.Host, err)
			return
		}
		defer site.Close()
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows in the next read
	if site == nil {
		p.serveInside(client)
		return
	}
	hangUp := func() { _, _ = client.Close(), site.Close() }
	defer context.AfterFunc(r.Context(), hangUp)()
	go func() {
		_, _ = io.Copy(site, client)
		hangUp()
	}()
	_, _ = io.Copy(client, site)
	hangUp()
}

// serveInside answers the requests in a tunnel itself. The browser accepts the
// proxy's certificate, and the transport checks the site's.
func (p *proxy) serveInside(client net.Conn) {
	const tlsHandshake = 0x16
	peeked := peekedConn{client, bufio.NewReader(client)}
	var conn net.Conn = peeked
	if first, err := peeked.reader.Peek(1); err == nil && first[0] == tlsHandshake {
		conn = tls.Server(conn, proxyIdentity().config)
	}
	if errors.Is(p.server.Serve(lenientListener{&oneConn{conn: conn, addr: client.LocalAddr()}}), http.ErrServerClosed) {
		_ = client.Close()
	}
}

func (p *proxy) fail(w http.ResponseWriter, host string, err error) {
	const maxFailures = 256
	name := (&url.URL{Host: host}).Hostname()
	p.mu.Lock()
	if len(p.failures) == maxFailures {
		clear(p.failures)
	}
	if !errors.Is(err, context.Canceled) {
		p.failures[name] = guard.Explain(host, err)
	}
	p.mu.Unlock()
	// An answer, where a closed connection would have the browser send the request again.
	w.Header().Set(failedHeader, "1")
	http.Error(w, "rote got no answer to this request.", http.StatusBadGateway)
}

// failure says why address did not load. The browser's reason stands in where the proxy has none.
func (p *proxy) failure(address, reason string) error {
	u, err := weburl.Parse(address)
	if err != nil {
		u = &url.URL{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.failures[u.Hostname()]; err != nil {
		return err
	}
	return fault.New(fault.Unreachable, "no answer from %s: %s", u.Host, reason).Retry()
}

type peekedConn struct {
	net.Conn

	reader *bufio.Reader
}

func (c peekedConn) Read(b []byte) (int, error) { return c.reader.Read(b) }

// oneConn is a listener that hands a server one connection.
type oneConn struct {
	conn net.Conn
	addr net.Addr
}

func (l *oneConn) Accept() (net.Conn, error) {
	conn := l.conn
	if l.conn = nil; conn == nil {
		return nil, io.EOF
	}
	return conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.addr }

type bufferPool struct{ pool sync.Pool }

//nolint:forcetypeassert // the pool holds nothing else
func (b *bufferPool) Get() []byte    { return b.pool.Get().(*[32 << 10]byte)[:] }
func (b *bufferPool) Put(buf []byte) { b.pool.Put((*[32 << 10]byte)(buf)) }

// An identity is the certificate that the proxies show to the browser. Its key
// never leaves the worker's memory, and only the worker's own browsers accept it.
type identity struct {
	config      *tls.Config
	fingerprint string
}

var proxyIdentity = sync.OnceValue(func() identity {
	key, err1 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "rote"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
	}
	certificate, err2 := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	public, err3 := x509.MarshalPKIXPublicKey(key.Public())
	if err := errors.Join(err1, err2, err3); err != nil {
		panic(err) // nothing above depends on input
	}
	sum := sha256.Sum256(public)
	return identity{
		config: &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
			MinVersion: tls.VersionTLS13},
		fingerprint: base64.StdEncoding.EncodeToString(sum[:]),
	}
})
