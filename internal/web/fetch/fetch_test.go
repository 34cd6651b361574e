package fetch

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/guard"
)

func serve(t testing.TB, handler http.HandlerFunc) (*Client, string) {
	t.Helper()
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	g, err := guard.New([]string{"127.0.0.1"})
	if err != nil {
		t.Fatal(err)
	}
	return NewClient(g), site.URL
}

func TestTextIsWhatAReaderSees(t *testing.T) {
	filler := "<!--" + strings.Repeat("x", 2000) + "-->"
	for name, c := range map[string]struct {
		contentType, page string
		encoding          encoding.Encoding
	}{
		"header":           {"text/html; charset=Shift_JIS", "日本語", japanese.ShiftJIS},
		"header wins":      {"text/html; charset=gbk", `<meta charset="utf-8">中文`, simplifiedchinese.GBK},
		"markup":           {"text/html", `<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">Привет`, charmap.Windows1251},
		"late markup":      {"text/html", filler + `<meta charset="koi8-r">Привет`, charmap.KOI8R},
		"late UTF-8":       {"text/html", filler + "Söhne 株式会社", unicode.UTF8},
		"undeclared Latin": {"text/html", filler + "Söhne €", charmap.Windows1252},
		"UTF-8 BOM":        {"text/html; charset=latin1", "Söhne", unicode.UTF8BOM},
		"UTF-16 BOM":       {"text/html", "Söhne", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	} {
		sent, err := c.encoding.NewEncoder().Bytes([]byte(c.page))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := new(Response).decode(sent, c.contentType); string(got) != c.page {
			t.Errorf("%s: %q, %v", name, strings.TrimPrefix(string(got), filler), err)
		}
	}
}

func TestRedirectsKeepCookiesAndHideHeadersFromOtherHosts(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprintf(w, "%s|%s|%s|%s", r.Header.Get("X-Key"), r.Header.Get("Cookie"), r.Header.Get("Accept-Language"), r.UserAgent())
	}
	_, other := serve(t, echo)
	client, site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/here":
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/away":
			http.Redirect(w, r, other+"/echo", http.StatusFound)
		default:
			echo(w, r)
		}
	})
	for path, want := range map[string][2]string{
		"/here": {site + "/echo", "k|seen=1|de|" + UserAgent},
		"/away": {other + "/echo", "||de|" + UserAgent},
		"/echo": {site + "/echo", "k||de|" + UserAgent},
	} {
		resp, err := client.Get(t.Context(), Request{URL: site + path, Header: http.Header{"x-key": {"k"}}, Locale: "de"})
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]string{resp.URL, string(resp.Body)}; got != want || resp.Status != http.StatusTeapot {
			t.Errorf("%s: %d %q, want %q", path, resp.Status, got, want)
		}
		resp.Release()
	}
}

func TestLimitsAndRefusals(t *testing.T) {
	client, site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/redirect":
			w.Header().Set("Location", r.FormValue("to"))
			w.WriteHeader(http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(MaxBytes+1))
		case "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = packed.Write(make([]byte, MaxBytes+1))
			packed.Close()
		case "/cut":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "<p>half")
		}
	})
	for path, want := range map[string]fault.Code{
		"/redirect?to=" + strings.Replace(site, "127.0.0.1", "127.0.0.2", 1): fault.AddressRefused,
		"/redirect?to=file:///nothing":                                       fault.AddressRefused,
		"/loop":                                                              fault.RedirectLoop,
		"/huge":                                                              fault.PageTooLarge,
		"/packed":                                                            fault.PageTooLarge,
		"/cut":                                                               fault.Unreachable,
	} {
		_, err := client.Get(t.Context(), Request{URL: site + path})
		if !fault.Is(err, want) || fault.From(err).Transient != (want == fault.Unreachable) {
			t.Errorf("%s: %#v, want %s", path, err, want)
		}
	}
}

func TestAPageThatNeverEndsTimesOut(t *testing.T) {
	client, site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "<p>half")
		http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := client.Get(ctx, Request{URL: site}); !fault.Is(err, fault.PageTimeout) || !fault.From(err).Transient {
		t.Errorf("got %#v", err)
	}
}

func TestProxyCarriesTheRequest(t *testing.T) {
	client, proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	via, _ := url.Parse(proxy)
	resp, err := client.Get(t.Context(), Request{URL: proxy + "/page", Proxy: via})
	if err != nil || string(resp.Body) != proxy+"/page" {
		t.Errorf("%+v, %v", resp, err)
	}
}

func BenchmarkGet(b *testing.B) {
	page := []byte(strings.Repeat("<p>Söhne</p>", 10000))
	client, site := serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	b.ReportAllocs()
	for b.Loop() {
		resp, err := client.Get(b.Context(), Request{URL: site})
		if err != nil {
			b.Fatal(err)
		}
		resp.Release()
	}
}
