package guard

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/rote/rote/internal/weburl"
)

// AsWritten returns a request whose path a Transport sends as a browser would, where net/http would escape a bare %
// sign in it. The host that is dialled stays the same.
func AsWritten(r *http.Request) *http.Request {
	if r.URL.RawPath == "" {
		return r
	}
	path := weburl.Path(r.URL)
	if path == r.URL.EscapedPath() {
		return r
	}
	// An HTTP proxy needs the whole address, and net/http takes two slashes for the start of one.
	via, _ := r.Context().Value(proxyKey{}).(*url.URL)
	if via != nil && strings.HasPrefix(via.Scheme, "http") && r.URL.Scheme == "http" || strings.HasPrefix(path, "//") {
		path = "//" + r.URL.Host + path
	}
	r = r.Clone(r.Context())
	r.URL.Opaque = path
	return r
}
