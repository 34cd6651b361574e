package browser

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strconv"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/web/fetch"
)

// shown spells the texts that a reader sees in each section, with the tags around them.
func shown(p *dom.Page) (sections []string) {
	for section := range p.Root().Find("section") {
		text := section.Text() + " |"
		for n := range section.Find(dom.TextTag) {
			if !n.Hidden() {
				for text += " " + n.Text(); n != section; n = n.Parent() {
					text += "<" + n.Parent().Tag()
				}
			}
		}
		sections = append(sections, text)
	}
	return sections
}

func TestRawHTMLReadsAsInChromium(t *testing.T) {
	const shadow = "<template shadowrootmode=open>"
	for kind, c := range map[string]struct {
		parse func(url, html string) *dom.Page
		parts []string
	}{
		"text/html": {dom.Parse, []string{
			`a<dialog><p>closed</p></dialog><dialog open>open</dialog><dialog style="display: block">styled</dialog>`,
			`a<div popover>tip</div><p POPOVER=manual><b>tip</b></p><p hidden style="display:flex">styled</p>`,
			`<ruby>a<rp>(</rp><rt>b</rt><rp>)</rp></ruby><p style="visibility:collapse">c</p>`,
			`a<video><p>no video</p></video><canvas><p>no canvas</p></canvas><progress><b>7%</b></progress>`,
			`a <svg><desc>about</desc><text><![CDATA[1<2]]></text></svg> <!-- b --!>c<!-- d -->`,
			`<div>` + shadow + `<p>shadow</p></template><p>light</p></div>`,
			`<x-card><b slot=price>5</b> <i slot=unit>$</i>text` + shadow + `<p><slot name=unit></slot><slot name=price>none</slot></p>` +
				`<slot></slot> <slot name=price>second</slot> <slot name=other>fallback</slot></template> more<u slot=lost>lost</u></x-card>`,
			`<x-a><template shadowrootmode=closed><x-b>` + shadow + `<h2><slot name=in></slot></h2></template><slot slot=in></slot></x-b></template>deep</x-a>`,
			`<div>` + shadow + `a<p hidden><slot></slot></p><s><slot name=old></slot></s></template><b>hidden</b><b slot=old>old</b></div>`,
			`<div>` + shadow + `a<slot>fallback</slot></template> </div><div>` + shadow + `b<slot>fallback</slot></template></div>`,
			`<ul>` + shadow + `no host</template><li>a</li></ul><div>` + shadow + `first</template>` + shadow + `second</template></div>`,
		}},
		"application/xhtml+xml": {dom.ParseXHTML, []string{
			`<script/>a<textarea/><iframe/><p>b</p>`,
			`<div hidden="hidden"/><a id="x"/>a<br></br>b<![CDATA[ <c> &amp; ]]>`,
			`<table><tr><td>a</td></tr></table><p>b<div>c</div>d</p>`,
			`<script>//<![CDATA[` + "\n" + `let a = 1 < 2 //]]></script>a &amp; b`,
		}},
	} {
		source := `<!DOCTYPE html><html xmlns="http://www.w3.org/1999/xhtml"><head><title>t</title></head><body><section>` +
			strings.Join(c.parts, "</section><section>") + "</section></body></html>"
		site := pages{"/": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			fmt.Fprint(w, source)
		}}.serve(t)
		got, want := shown(c.parse(site, source)), shown(render(t, Visit{URL: site}).Page)
		if len(got) != len(c.parts) || len(want) != len(c.parts) {
			t.Fatalf("%s: read %q, and Chromium %q", kind, got, want)
		}
		for i, part := range c.parts {
			if got[i] != want[i] {
				t.Errorf("%s\n    read %s\nChromium %s", part, got[i], want[i])
			}
		}
	}
}

func TestAddressesAreSentAsChromiumWritesThem(t *testing.T) {
	links := []string{"/100%-cotton/a%2Fb%20c?d=5%", `\a\..\b|^[1]{2}'`, "/caf\xe9 x?q=\xe9&#x65e5; |'", "/%25%41"}
	for _, name := range []string{"http", "https"} {
		site := rawSite(t, name, func(target, body string) string {
			if target != "/" {
				return "<p>" + strings.ReplaceAll(target, "&", "&amp;") + body
			}
			return `<a href="` + strings.Join(links, `"></a><a href="`) + `"></a><script>(async () => {
				for (const a of document.links) {
					const answer = await fetch(a.href, {method: "POST", body: "\n\nPOST /%"});
					a.textContent = a.href + " " + await answer.text();
				}
			})()</script>`
		})
		client := fetch.NewClient(shared.config.Guard)
		// With a header to add, the proxy reads the requests inside a tunnel too.
		header := http.Header{"X-Key": {"1"}}
		for a := range render(t, Visit{URL: site, Header: header}).Page.Root().Find("a") {
			address := a.Resolve(a.Attr("href"))
			target := strings.TrimPrefix(address, site)
			if want := address + " <p>" + strings.ReplaceAll(target, "&", "&amp;") + " POST /%"; a.Text() != want {
				t.Errorf("%s: Chromium has %s; want %s", name, a.Text(), want)
			}
			if got := textOf(t, Visit{URL: address, Header: header}); got != target {
				t.Errorf("%s: a visit to %s sent %s", name, address, got)
			}
			answer, err := client.Get(t.Context(), fetch.Request{URL: address})
			if err != nil || dom.Parse("", string(answer.Body)).Root().Text() != target {
				t.Errorf("%s: plain HTTP to %s: %+v, %v", name, address, answer, err)
			}
		}
	}
}

// rawSite answers in windows-1252, and unlike net/http takes any request line.
func rawSite(t *testing.T, scheme string, answer func(target, body string) string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if scheme == "https" {
		trusted := httptest.NewTLSServer(nil)
		trusted.Close()
		listener = tls.NewListener(listener, &tls.Config{Certificates: trusted.TLS.Certificates})
	}
	t.Cleanup(func() { listener.Close() })
	serve := func(conn net.Conn) {
		defer conn.Close()
		in := textproto.NewReader(bufio.NewReader(conn))
		line, _ := in.ReadLine()
		header, err := in.ReadMIMEHeader()
		length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
		if body, _ := io.ReadAll(io.LimitReader(in.R, length)); err == nil {
			fmt.Fprint(conn, "HTTP/1.0 200 OK\r\nContent-Type: text/html; charset=windows-1252\r\n\r\n", answer(strings.Fields(line)[1], string(body)))
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return scheme + "://" + listener.Addr().String()
}
