package browser

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/pquerna/cachecontrol/cacheobject"

	"github.com/rote/rote/internal/page"
)

// Limits of a pool's assetCache.
const (
	maxAssets     = 4096
	maxAssetSize  = 16 << 20
	maxAssetBytes = 64 << 20
)

// maxAssetAge is how long a script or style sheet is used without asking its site, whatever its header says. Sites do put
// new code at an old address.
const maxAssetAge = time.Minute

// An assetCache keeps scripts and style sheets for jobs that act, since those start in a new window. It gives one out only
// while the site's own header says that it is fresh, or once the site has said that it is unchanged.
type assetCache struct {
	mu     sync.Mutex
	assets *simplelru.LRU[assetKey, *asset]
	bytes  int
}

type assetKey struct{ audience, url string }

// An asset never changes once it is kept.
type asset struct {
	header http.Header
	body   []byte
	// asked holds the fields that a request must have alike to get it.
	asked map[string]string
	// born is when the site sent it, by this machine's clock.
	born, stale time.Time
}

func newAssetCache() *assetCache {
	c := new(assetCache)
	c.assets, _ = simplelru.NewLRU(maxAssets, func(_ assetKey, a *asset) { c.bytes -= len(a.body) }) // the size is above 0
	return c
}

// get returns nil unless the asset that is kept suits the request.
func (c *assetCache) get(key assetKey, r *http.Request) *asset {
	c.mu.Lock()
	defer c.mu.Unlock()
	a, ok := c.assets.Get(key)
	if !ok {
		return nil
	}
	for name, value := range a.asked {
		if joined(r.Header, name) != value {
			return nil
		}
	}
	return a
}

// put with nil only forgets what was kept.
func (c *assetCache) put(key assetKey, a *asset) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.assets.Remove(key); a == nil {
		return
	}
	c.assets.Add(key, a)
	for c.bytes += len(a.body); c.bytes > maxAssetBytes; {
		c.assets.RemoveOldest()
	}
}

// sharing returns next with the cache between it and the site. touched reports whether the job has sent any input.
func (c *assetCache) sharing(audience string, touched func() bool, next page.Interceptor) page.Interceptor {
	return func(r *http.Request, send page.Send) (*http.Response, error) {
		return next(r, func(r *http.Request) (*http.Response, error) {
			// What follows an input may be a form that is sent as a script's address, and that must reach the site.
			if !asksForAsset(r) || touched() && (r.URL.RawQuery != "" || !hasAssetName(r)) {
				return send(r)
			}
			return c.load(assetKey{audience, r.URL.String()}, r, send)
		})
	}
}

// asksForAsset reports whether a request is for a whole script or style sheet, and leaves it to caches to answer.
func asksForAsset(r *http.Request) bool {
	destination := r.Header.Get("Sec-Fetch-Dest")
	// The browser names it only to sites that have TLS.
	named := destination == "script" || destination == "style" || destination == "" && hasAssetName(r)
	own := []string{"Range", "If-None-Match", "If-Modified-Since", "Cache-Control", "Pragma"}
	return r.Method == http.MethodGet && r.Body == nil && named &&
		!slices.ContainsFunc(own, func(name string) bool { return r.Header.Get(name) != "" })
}

func hasAssetName(r *http.Request) bool {
	return slices.Contains([]string{".js", ".mjs", ".css"}, path.Ext(r.URL.Path))
}

func (c *assetCache) load(key assetKey, r *http.Request, send page.Send) (*http.Response, error) {
	old, out := c.get(key, r), r
	if old != nil {
		if time.Now().Before(old.stale) {
			return old.response(r), nil
		}
		out = r.Clone(r.Context())
		if tag := old.header.Get("ETag"); tag != "" {
			out.Header.Set("If-None-Match", tag)
		} else if modified := old.header.Get("Last-Modified"); modified != "" {
			out.Header.Set("If-Modified-Since", modified)
		}
	}
	sent := time.Now()
	response, err := send(out)
	if err != nil {
		return nil, err
	}
	if old != nil && response.StatusCode == http.StatusNotModified {
		_ = response.Body.Close()
		renewed := old.response(r)
		renewed.Header.Del("Age")
		for name, values := range response.Header {
			if !strings.HasPrefix(name, "Content-") {
				renewed.Header[name] = values
			}
		}
		a := newAsset(r, renewed, sent)
		if a != nil {
			a.body = old.body
		}
		c.put(key, a)
		return renewed, nil
	}
	c.put(key, nil)
	if a := newAsset(r, response, sent); a != nil {
		response.Body = &keptBody{ReadCloser: response.Body, keep: func(body []byte) {
			a.body = body
			c.put(key, a)
		}}
	}
	return response, nil
}

// newAsset returns one with no body yet, or nil for an answer that may not be kept.
func newAsset(r *http.Request, response *http.Response, sent time.Time) *asset {
	header := response.Header
	kind, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	rules, err := cacheobject.ParseResponseCacheControl(joined(header, "Cache-Control"))
	if err != nil || rules.NoStore || response.StatusCode != http.StatusOK || header.Get("Set-Cookie") != "" ||
		kind != "text/css" && !strings.HasSuffix(kind, "script") || strings.Contains(joined(header, "Vary"), "*") {
		return nil
	}
	// Sites often forget to say that an answer depends on these.
	varies := "Origin,Accept-Encoding," + joined(header, "Vary")
	if !rules.Public || rules.PrivatePresent {
		varies += ",Cookie,Authorization" // a job may sign in by its own steps
	}
	a := &asset{header: header.Clone(), asked: map[string]string{}}
	for name := range strings.SplitSeq(varies, ",") {
		name = strings.TrimSpace(name)
		a.asked[name] = joined(r.Header, name)
	}
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		date = sent
	}
	age, _ := strconv.ParseInt(header.Get("Age"), 10, 32) // 0 if there is none
	a.born = sent.Add(-max(time.Duration(age)*time.Second, sent.Sub(date), 0))
	expires, err := http.ParseTime(header.Get("Expires"))
	switch {
	case rules.NoCachePresent || header.Get("Pragma") == "no-cache":
	case rules.MaxAge >= 0:
		a.stale = a.born.Add(time.Duration(rules.MaxAge) * time.Second)
	case err == nil:
		a.stale = a.born.Add(expires.Sub(date))
	}
	if latest := sent.Add(maxAssetAge); a.stale.After(latest) {
		a.stale = latest
	}
	if !a.stale.After(sent) && header.Get("ETag")+header.Get("Last-Modified") == "" {
		return nil
	}
	return a
}

func (a *asset) response(r *http.Request) *http.Response {
	header := a.header.Clone()
	header.Set("Age", strconv.Itoa(int(time.Since(a.born).Seconds())))
	return &http.Response{
		StatusCode: http.StatusOK, Header: header, Request: r,
		Body: io.NopCloser(bytes.NewReader(a.body)), ContentLength: int64(len(a.body)),
	}
}

func joined(header http.Header, name string) string { return strings.Join(header.Values(name), ",") }

// A keptBody hands over a copy of itself once it has been read to its end, unless it is too large.
type keptBody struct {
	io.ReadCloser

	copied []byte
	keep   func([]byte)
}

func (b *keptBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.keep == nil {
		return n, err
	}
	if b.copied = append(b.copied, p[:n]...); len(b.copied) > maxAssetSize {
		b.copied, b.keep = nil, nil
	} else if err == io.EOF {
		b.keep(bytes.Clone(b.copied)) // with no room to spare
		b.keep = nil
	}
	return n, err
}
