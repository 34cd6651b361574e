package fetch

import (
	"bufio"
	"compress/flate"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/rote/rote/internal/fault"
)

const (
	// maxCodings is how many times a body may have been compressed.
	maxCodings = 3
	// maxZstdWindow is the most memory that a zstd body may ask for, as in Chromium.
	maxZstdWindow = 8 << 20
)

// gzipReaders are kept, since each has tables and a window that are larger than most pages.
var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// A gunzipper holds the readers that one body has taken from gzipReaders.
type gunzipper []*gzip.Reader

func (g *gunzipper) open(packed io.Reader) (io.Reader, error) {
	r := gzipReaders.Get().(*gzip.Reader) //nolint:forcetypeassert // the pool holds nothing else
	*g = append(*g, r)
	return r, r.Reset(packed)
}

func (g *gunzipper) release() {
	for _, r := range *g {
		gzipReaders.Put(r)
	}
}

// decompressed undoes a body's codings. A name that is no coding, such as "utf-8", is passed over, as in a browser.
func decompressed(resp *http.Response, gz *gunzipper) (body io.Reader, err error) {
	body = resp.Body
	if len(resp.Header["Content-Encoding"]) == 0 {
		return body, nil
	}
	codings := strings.Split(strings.ToLower(strings.Join(resp.Header["Content-Encoding"], ",")), ",")
	if len(codings) > maxCodings {
		return nil, fault.New(fault.NotAPage, "the page is compressed more than %d times", maxCodings)
	}
	for _, coding := range slices.Backward(codings) {
		packed := bufio.NewReader(body)
		start, err := packed.Peek(2)
		if len(start) == 0 && errors.Is(err, io.EOF) {
			return packed, nil
		}
		switch body, err = packed, nil; strings.TrimSpace(coding) {
		case "gzip", "x-gzip":
			body, err = gz.open(packed)
		case "deflate":
			if hasZlibHeader(start) {
				body, err = zlib.NewReader(packed)
			} else { // many servers leave it out
				body = flate.NewReader(packed)
			}
		case "br":
			body = brotli.NewReader(packed)
		case "zstd": // with no concurrency it starts no goroutine, and needs no Close
			body, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		}
		if err != nil {
			return nil, fmt.Errorf("unpack the page's %s: %w", coding, err)
		}
	}
	return body, nil
}

// hasZlibHeader checks the method, the window and the checksum of RFC 1950.
func hasZlibHeader(start []byte) bool {
	return len(start) == 2 && start[0]&0x8f == 8 && (int(start[0])<<8|int(start[1]))%31 == 0
}
