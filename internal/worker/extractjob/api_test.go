package extractjob_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/jobs"
)

const apiProduct = "{type: object, properties: {name: {type: string}, price: {type: number}}}"

// serveAPI returns the origin of a site that fails the test if a browser visits it.
func (r *rig) serveAPI(reply func(w http.ResponseWriter, req *http.Request)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Sec-Fetch-Mode") != "" {
			r.Errorf("a browser asked for %s", req.URL)
		}
		w.Header().Set("Content-Type", "application/json")
		reply(w, req)
	}))
	r.Cleanup(server.Close)
	return server.URL
}

// answerByNumber has the model go by the number that a page's address ends in.
func (r *rig) answerByNumber(data func(i int) string) {
	r.answerWith(func(q llmtest.Request, _ string) llmtest.Reply { return found(data(lastNumber(q.Line("Page URL")))) })
}

func lastNumber(text string) int {
	i, _ := strconv.Atoi(text[strings.LastIndexAny(text, "/=")+1:])
	return i
}

func (r *rig) wantValues(results []jobs.Result, data func(i int) string) {
	r.Helper()
	for _, result := range results {
		if want := data(lastNumber(result.URL)); string(result.Data) != want {
			r.Fatalf("%s gave %s, %+v; want %s", result.URL, result.Data, result.Error, want)
		}
	}
}

func numbered(prefix string, n int) []string {
	return strings.Fields(each(n, func(i int) string { return fmt.Sprint(prefix, i) }, " "))
}

func TestAnAPIIsLearnedWithNoBrowser(t *testing.T) {
	r := newRig(t)
	origin := r.serveAPI(func(w http.ResponseWriter, req *http.Request) {
		switch i := lastNumber(req.URL.Path); {
		case req.URL.Path == "/denied":
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, `{"message":"bad token"}`)
		case req.URL.Path == "/broken":
			fmt.Fprint(w, `{"data":`)
		case i%2 == 0:
			fmt.Fprintf(w, `{"data":{"title":%q,"offer":{"amount":%s,"was":%s}}}`, name(i), price(i), price(i+1))
		default:
			w.Header().Set("Content-Type", "application/octet-stream")
			fmt.Fprintf(w, `{"data":{"offer":{"was":%s,"amount":%s},"title":%q}}`, price(i+1), price(i), name(i))
		}
	})
	failed := r.run("schema: "+apiProduct, origin+"/denied", origin+"/broken")
	r.wantFailure(failed[0], fault.Blocked, "bad token")
	r.wantFailure(failed[1], fault.BadFormat, "breaks off")
	r.answerByNumber(values)
	results := r.run("schema: "+apiProduct, numbered(origin+"/", 20)...)
	r.wantValues(results, values)
	r.wantLast(results, "replay", "http")
	r.wantCalls(5)
	if explained, _ := json.Marshal(r.explain(results[19])); !strings.Contains(string(explained), "data.offer.amount") {
		t.Errorf("the explanation names no path: %s", explained)
	}
}

func TestAnAuditTakesBackPagesThatDifferOnlyInTheirBody(t *testing.T) {
	r := newRig(t)
	var gets atomic.Int64
	origin := r.serveAPI(func(w http.ResponseWriter, req *http.Request) {
		var body struct{ ID string }
		if req.Method != http.MethodPost || json.NewDecoder(req.Body).Decode(&body) != nil {
			gets.Add(1)
		}
		i := lastNumber(body.ID)
		a, b := price(i), price(i+1)
		if i >= 20 { // the two keys change their meaning
			a, b = b, a
		}
		fmt.Fprintf(w, `{"t":%q,"a":%s,"b":%s}`, name(i), a, b)
	})
	r.answerByNumber(values)
	batch := r.enqueue("url: "+origin+"/find\nbody: {id: '{{url}}'}\nschema: "+apiProduct, numbered("", 130)...)
	r.work(batch)
	results := r.stored(batch)[jobs.Succeeded]
	r.wantValues(results, values)
	if len(results) != 130 || gets.Load() > 0 {
		t.Errorf("%d results, and %d requests without their body", len(results), gets.Load())
	}
	r.wantCalls(45)
}

func TestABodyFollowsNoRedirectThatWouldLoseOrLeakIt(t *testing.T) {
	r := newRig(t)
	other := r.serveAPI(func(http.ResponseWriter, *http.Request) { t.Error("the body reached another host") })
	origin := r.serveAPI(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/away" {
			http.Redirect(w, req, strings.Replace(other, "127.0.0.1", "localhost", 1), http.StatusTemporaryRedirect)
		} else {
			http.Redirect(w, req, "/moved/", http.StatusFound)
		}
	})
	for _, result := range r.run("body: a=1\nschema: "+apiProduct, origin+"/away", origin+"/moved") {
		r.wantFailure(result, fault.BadStatus, "its body does not follow")
	}
}

func TestACrawlFollowsTheNextLinkOfAnAPI(t *testing.T) {
	r := newRig(t)
	next := func(i int) string { return map[bool]string{true: f(`"/list?p=%d"`, i+1), false: "null"}[i < 14] }
	origin := r.serveAPI(func(w http.ResponseWriter, req *http.Request) {
		i := lastNumber(req.URL.RawQuery)
		fmt.Fprintf(w, `{"results":[%s,%s],"next":%s}`, values(2*i), values(2*i+1), next(i))
	})
	r.answerByNumber(func(i int) string {
		return f(`{"records":[%s,%s],"next_page":%s}`, values(2*i), values(2*i+1), next(i))
	})
	results := r.work(r.enqueue("crawl: {next: The next page}\nschema: {type: array, items: "+apiProduct+"}", origin+"/list?p=0"))
	r.wantValues(results, func(i int) string { return f(`[%s,%s]`, values(2*i), values(2*i+1)) })
	if r.wantCalls(6); len(results) != 15 {
		t.Errorf("%d of 15 pages", len(results))
	}
}

func TestACrawlFollowsTheLinkHeaderOfPagesInTheBrowser(t *testing.T) {
	r, s := newRig(t), &site{}
	s.redesign(product)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if i := lastNumber(req.URL.Path); i < 2 {
			w.Header().Set("Link", f(`</%d>; rel="next"`, i+1))
		}
		s.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	s.origin, r.sites = server.URL, append(r.sites, s)
	if got := r.work(r.enqueue(products+inBrowser+"\ncrawl: {paging: {link: header}}", s.urls(0, 1)...)); len(got) != 3 {
		t.Errorf("%d of 3 pages were read", len(got))
	}
}
