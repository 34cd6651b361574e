package cli

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/llm/llmtest"
)

// buttonPage draws three pages of three kettles in place. Each press runs turn, and then draws the page numbered page.
func buttonPage(control, row, turn string) string {
	return `<!doctype html><h1>Kettles</h1><ul id=list></ul>` + control + `<script>let page = 0;
		const rows = () => [0, 1, 2].map(k => 3 * page + k).map(n => ` + "`" + row + "`" + `).join('');
		list.innerHTML = rows();
		more.onclick = async (event) => { event.preventDefault(); ` + turn + ` }</script>`
}

const nextButton, drawNext = `<button id=more>Next</button>`, `page++; list.innerHTML = rows(); more.disabled = page == 2`

func TestCrawlPressesNextOnAListingOfLinks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(titleOf)
	const row = `<li><a href=/p/${n}>Kettle ${n}</a>`
	site := newSite(map[string]string{
		"/covered": buttonPage(`<a id=more href=#>Next</a><div style="position: fixed; inset: 0">Cookies?</div>`, row,
			`await fetch("/data?" + page); page = (page + 1) % 3; list.innerHTML = rows()`),
		"/posts": buttonPage(nextButton, row, `await fetch("/step", {method: "POST"});`+drawNext),
		"/fails": buttonPage(nextButton, row, `if ((await fetch("/flaky")).ok) {`+drawNext+`}`),
		"/data":  "{}", "/step": "{}", "/flaky": "{}",
	})
	for n := range 9 {
		site.pages[fmt.Sprint("/p/", n)] = titled(fmt.Sprint("Page /p/", n))
	}
	var failed atomic.Bool
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/flaky" && !failed.Swap(true) {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		site.ServeHTTP(w, req)
	}))
	text := strings.TrimPrefix(titleSchema, "render: never\n") + "crawl: {next: {text: Next}, match: /p/*}\n"
	listings := r.write("t.yaml", text)
	held := r.command("run", listings, "--url", origin+"/posts").exits(1)
	if r.wantText(&held.stdout, "listing_incomplete", "POST /step", "Page /p/2"); site.requests()["/step"] > 0 {
		t.Error("Next has sent a POST")
	}
	for start, file := range map[string]string{"/covered": listings, "/fails": listings, "/posts": r.write("r.yaml", text+"repeatable: true")} {
		if results := r.results(r.rote("run", file, "--url", origin+start)); len(results) != 9 {
			t.Errorf("%s: %d results", start, len(results))
		}
	}
}

func TestCrawlPressesNextOnAListOfRecords(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	kettle := regexp.MustCompile(`Kettle \d+`)
	model := llmtest.New(r, func(q llmtest.Request) llmtest.Reply {
		records := []any{}
		for _, name := range kettle.FindAllString(q.User, -1) {
			records = append(records, map[string]any{"name": name})
		}
		return llmtest.JSON(map[string]any{"found": true, "data": map[string]any{"records": records, "next_page": nil}})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+model.URL)
	const row = `<li><b>Kettle ${n}</b>`
	origin := r.serve(newSite(map[string]string{
		"/disabled": buttonPage(nextButton, row, drawNext),
		"/appends":  buttonPage(nextButton, row, `page++; list.innerHTML += rows(); more.hidden = page == 2`),
		"/repeats": buttonPage(`<p id=at>Page 1</p>`+nextButton, row,
			`at.textContent = "Page " + (Number(at.textContent.slice(5)) + 1); page = Math.min(page + 1, 2); list.innerHTML = rows()`),
	}))
	file := r.write("t.yaml", `{rate: unlimited, crawl: {next: The next page}, schema: {type: array, items: {type: object, properties: {name: {type: string}}}}}`)
	for _, start := range []string{"/disabled", "/appends", "/repeats"} {
		var names []string
		for _, result := range r.results(r.rote("run", file, "--url", origin+start)) {
			names = append(names, kettle.FindAllString(string(result.Data), -1)...)
		}
		if slices.Sort(names); len(names) != 9 || len(slices.Compact(names)) != 9 {
			t.Errorf("%s: %q", start, names)
		}
	}
}
