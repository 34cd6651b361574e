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
		if rules := r.URL.Query().Get("css"); rules != "" {
			w.Header().Set("Content-Type", "text/css")
			fmt.Fprint(w, rules)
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
	library := r.serveScript(`window.sale = () => "$3.50"`)
	const own = `<script>if (location.pathname.slice(1) > 122 && window.sale)
		document.querySelector(".price").textContent = sale()</script>`
	s := r.serve(withSale(123, library.tag()+own))
	r.read(products+inBrowser+s.examples(100, 101), s.urls(100, 125)...)
	if n := s.renders.Load(); n < 45 {
		t.Errorf("after %d renders, nothing can have been left out and read again", n)
	}
}

func TestResultsAreTakenBackIfAScriptHasABearingAfterAll(t *testing.T) {
	r := newRig(t)
	sly := r.serveScript(slyFrom(125))
	s := r.serve(withSale(125, sly.tag()))
	r.read(products+inBrowser, s.urls(100, 132)...)
	if n := s.renders.Load(); n < 42 {
		t.Errorf("after %d renders, nothing can have been left out and read again", n)
	}
}

// slyFrom disguises its way to the price, and finds the pages that it changes by no mark.
func slyFrom(page int) string {
	return f(`if (location.pathname.slice(1) > 1e2 + %d)
		(document.body)["child" + "ren"][1]["first" + "Child"].textContent = "$3.50"`, page-101)
}

func TestAScriptIsJudgedWithItsStyleSheet(t *testing.T) {
	r := newRigWithoutModel(t)
	linking := func(rules string) *otherSite {
		var encoded []byte // so that only the sheet names anything
		for _, c := range []byte(rules) {
			encoded = fmt.Appendf(encoded, "%%%02X", c)
		}
		return r.serveScript(f(`document.head.append(Object.assign(document.createElement("link"),
			{rel: "stylesheet", href: "http://HOST/?css=%s"}))`, encoded))
	}
	chat, sale := linking(".chat{display:none}"), linking(".sale .price{display:none}")
	s := r.serve(withSale(999, chat.tag()+sale.tag()))
	results := r.read(products+inBrowser+s.examples(100, 101), s.urls(100, 122)...)
	if without := r.explain(results[21]).Without; len(without) != 1 || without[0] != chat.host {
		t.Errorf("the last page was loaded without %q, want %s alone", without, chat.host)
	}
}

func TestAFieldThatOnlyAWidgetFillsIsNotLost(t *testing.T) {
	r := newRig(t)
	widget := r.serveScript(`if (location.pathname.slice(1) > 1e2 + 22)
		document.body.append(Object.assign(document.createElement("iframe"), {srcdoc: "<p>Rated <b>4.5</b>"}))`)
	s := r.serve(func(i int) (string, string) {
		html, data := product(i)
		return html + widget.tag(), strings.TrimSuffix(data, "}") + `,"rating":` + map[bool]string{true: "4.5}", false: "null}"}[i > 122]
	})
	const rated = `schema: {type: object, properties: {name: {type: string}, price: {type: number}, rating: {type: [number, "null"]}}}`
	for _, result := range r.run(rated+inBrowser, s.urls(100, 125)...) {
		if without := r.explain(result).Without; without != nil {
			t.Errorf("%s was loaded without %s", result.URL, without)
		}
	}
}

func TestWithNoModelAnAuditLoadsThePageInFullAndItsFindingOutlastsAFault(t *testing.T) {
	r := newRigWithoutModel(t)
	_, err := r.db.Exec(t.Context(), `CREATE SEQUENCE tries;
		CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('tries') = 1 THEN RAISE connection_failure; END IF; RETURN NEW;
		END $$;
		CREATE TRIGGER fail_once BEFORE INSERT ON rote.bad_spans FOR EACH ROW EXECUTE FUNCTION fail_once()`)
	r.check(err)
	s := r.serve(withSale(121, r.serveScript(slyFrom(121)).tag()))
	r.read(products+inBrowser+s.examples(100, 101), s.urls(100, 127)...)
	var tries int
	if r.check(r.db.QueryRow(t.Context(), `SELECT last_value FROM tries`).Scan(&tries)); tries != 2 {
		t.Errorf("%d tries to take results back, want 2", tries)
	}
}

func TestAPageThatFailsACheckWithoutAScriptRefutesTheProof(t *testing.T) {
	r := newRig(t)
	s := r.serve(withSale(123, r.serveScript(slyFrom(123)).tag()))
	r.read(products+inBrowser+"\ncheck: price != "+price(124), s.urls(100, 125)...)
	if n := s.renders.Load(); n < 40 {
		t.Errorf("after %d renders, nothing can have been left out and read again", n)
	}
}

func TestAValueThatChangesBetweenTwoLoadsRefutesNothing(t *testing.T) {
	r := newRigWithoutModel(t)
	analytics := r.serveScript(tracker)
	var loads [200]atomic.Int64
	s := r.serve(func(i int) (string, string) {
		html, data := product(i)
		// Pages are loaded in both ways for the proof, and then for an audit.
		if loads[i].Add(1) == 1 && (i == 115 || i == 124) {
			html = strings.Replace(html, price(i), price(i+1), 1)
		}
		return html + analytics.tag(), data
	})
	results := r.run(products+inBrowser+s.examples(100, 101), s.urls(100, 127)...)
	if audits := r.audits(); len(audits) != 1 || audits[0] != "exception" || r.explain(results[26]).Without == nil {
		t.Errorf("the audits are %v, and the last page was loaded without %q", audits, r.explain(results[26]).Without)
	}
}
