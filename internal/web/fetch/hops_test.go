package fetch

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/web/guard"
)

func TestCookiesGoBackByteForByte(t *testing.T) {
	cookies := []string{`shop={"id":7,"town":"Leek"}`, `a=b c,d`, `q="x"`, `cart[1]=é\`, `bare`}
	client, site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/set" {
			fmt.Fprint(w, r.Header.Get("Cookie"))
			return
		}
		for _, cookie := range cookies {
			w.Header().Add("Set-Cookie", cookie+"; Path=/; HttpOnly")
		}
		w.Header().Add("Set-Cookie", "elsewhere=1; Path=/other")
		w.Header().Add("Set-Cookie", "gone=1; Max-Age=0")
		http.Redirect(w, r, "/", http.StatusFound)
	})
	set, login := strings.Join(cookies, "; "), `user="a" {"b"}`
	jar := NewJar([]page.Cookie{{Name: "user", Value: `"a" {"b"}`, Domain: "127.0.0.1", Path: "/"}})
	for _, c := range []struct {
		request Request
		want    string
	}{
		{Request{URL: site + "/set"}, set},
		{Request{URL: site + "/"}, ""},
		{Request{URL: site + "/set", Header: http.Header{"Cookie": {"own=1"}}}, "own=1; " + set},
		{Request{URL: site + "/set", Jar: jar}, login + "; " + set},
		{Request{URL: site + "/", Jar: jar}, login + "; " + set},
	} {
		if got, err := client.Get(t.Context(), c.request); err != nil || string(got.Body) != c.want {
			t.Errorf("%s: %+v, %v; want %s", c.request.URL, got, err, c.want)
		}
	}
}

func TestRedirectsLeadWhereTheyDoInABrowser(t *testing.T) {
	client, site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
	})
	port := site[strings.LastIndex(site, ":"):]
	for to, want := range map[string]string{
		`\a\..\b c?d e`: "/b%20c?d%20e", "/100%-cotton": "/100%-cotton", "/caf\xe9/é": "/caf%E9/%C3%A9", "//0x7f.1" + port + `\@x`: "/@x",
	} {
		if got, err := client.Get(t.Context(), Request{URL: site + "/?to=" + url.QueryEscape(to)}); err != nil || got.URL != site+want {
			t.Errorf("%q: %+v, %v", to, got, err)
		}
	}
	if _, err := client.Get(t.Context(), Request{URL: site + "/?to=http://[/"}); !fault.Is(err, fault.BadStatus) {
		t.Errorf("a redirect to no URL: %v", err)
	}
}

func TestTheGuardJudgesEverySpellingOfAnAddress(t *testing.T) {
	_, site := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was reached", r.Host) })
	g, _ := guard.New(nil)
	for _, host := range []string{"0x7f.1", "2130706433", "１２７.0.0.1"} {
		_, err := NewClient(g).Get(t.Context(), Request{URL: strings.Replace(site, "127.0.0.1", host, 1)})
		if !fault.Is(err, fault.AddressRefused) {
			t.Errorf("%s: %v", host, err)
		}
	}
}

func TestCompressedPagesAreReadWithinTheLimit(t *testing.T) {
	for name, pack := range map[string]func(io.Writer) io.WriteCloser{
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"Deflate": func(w io.Writer) io.WriteCloser { f, _ := flate.NewWriter(w, 1); return f },
		"x-gzip":  func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"br":      func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, 1) },
		"zstd":    func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z },
	} {
		client, site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", name+", utf-8")
			var packed bytes.Buffer
			z := pack(&packed)
			if fmt.Fprint(z, "<p>Kettle"); r.URL.Path == "/huge" {
				_, _ = z.Write(make([]byte, MaxBytes))
			}
			z.Close()
			_, _ = w.Write(packed.Bytes()[:map[string]int{"/": packed.Len(), "/huge": packed.Len(), "/cut": packed.Len() / 2}[r.URL.Path]])
		})
		for path, want := range map[string]string{"/": "<p>Kettle", "/empty": ""} {
			if got, err := client.Get(t.Context(), Request{URL: site + path}); err != nil || string(got.Body) != want {
				t.Errorf("%s %s: %+v, %v", name, path, got, err)
			}
		}
		for path, want := range map[string]fault.Code{"/huge": fault.PageTooLarge, "/cut": fault.Unreachable} {
			if _, err := client.Get(t.Context(), Request{URL: site + path}); !fault.Is(err, want) {
				t.Errorf("%s %s: %v", name, path, err)
			}
		}
	}
}
