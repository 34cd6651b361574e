package extractjob_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// An otherSite serves one script, and takes its reports.
type otherSite struct {
	host    string
	script  atomic.Value
	reports atomic.Int64
}

func (r *rig) serveScript(script string) *otherSite {
	o := &otherSite{}
	o.script.Store(script)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if r.Method == http.MethodPost {
			o.reports.Add(1)
			return
		}
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, strings.ReplaceAll(o.script.Load().(string), "HOST", o.host))
	}))
	r.Cleanup(server.Close)
	o.host = server.Listener.Addr().String()
	return o
}

func (o *otherSite) tag() string { return f(`<script src="http://%s/s.js"></script>`, o.host) }

const (
	inBrowser = "\nrender: always"
	tracker   = `window.tracker = {}; fetch("http://HOST/seen", {method: "POST", body: location.href}).then(r => r.text());
		document.body.append(Object.assign(document.createElement("aside"), {textContent: "Chat with us"}))`
)

// withSale has scripts, by which the pages from some number on cost 3.5.
func withSale(from int, scripts string) design {
	return func(i int) (html, data string) {
		if html, data = product(i); i >= from {
			data = f(`{"name":%q,"price":3.5}`, name(i))
		}
		return html + scripts, data
	}
}

func TestScriptsWithNoBearingAreLeftOut(t *testing.T) {
	r := newRig(t)
	analytics := r.serveScript(tracker)
	sale := r.serveScript(`if (location.pathname.slice(1) > 123) document.querySelector(".price").textContent = "$3.50"`)
	s := r.serve(withSale(124, analytics.tag()+sale.tag()))
	results := r.read(products+inBrowser, s.urls(100, 130)...)
	if without := r.explain(results[29]).Without; len(without) != 1 || without[0] != analytics.host {
		t.Errorf("the last page was loaded without %q, want %s alone", without, analytics.host)
	}
	if n := analytics.reports.Load(); n > 26 {
		t.Errorf("%d of 30 pages were reported", n)
	}
}

func TestAPageThatLooksForALibraryIsLoadedInFull(t *testing.T) {
	r := newRigWithoutModel(t)
	library := r.serveScript(`window.first = text => document.querySelector(text)`)
	const own = `<script>if (location.pathname.slice(1) > 122 && window.first) first(".price").textContent = "$3.50"</script>`
	s := r.serve(withSale(123, library.tag()+own))
	r.read(products+inBrowser+s.examples(100, 101), s.urls(100, 125)...)
	if n := s.renders.Load(); n < 45 {
		t.Errorf("after %d renders, nothing can have been left out and read again", n)
	}
}

func TestResultsAreTakenBackIfAScriptHasABearingAfterAll(t *testing.T) {
	r := newRig(t)
	// It finds the price by no name, and the pages that it changes by no mark.
	sly := r.serveScript(`if (location.pathname.slice(1) > 1e2 + 24) document.body.children[1].firstChild.textContent = "$3.50"`)
	s := r.serve(withSale(125, sly.tag()))
	r.read(products+inBrowser, s.urls(100, 132)...)
	if n := s.renders.Load(); n < 42 {
		t.Errorf("after %d renders, nothing can have been left out and read again", n)
	}
}
