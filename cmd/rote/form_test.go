package main

import (
	"cmp"
	"flag"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/guard"
)

var (
	formRows   = flag.Int("form-rows", 100, "the rows of each run of BenchmarkForm")
	formRounds = flag.Int("form-rounds", 3, "its rounds")
)

const (
	formConcurrency = "4"
	playwright      = "playwright-core@1.66.1"

	formPage = `<!doctype html><title>New supplier</title><h1>New supplier</h1><form method=post action=/suppliers>
<p><label>Name <input name=name required></label><p><label>Email <input name=email type=email></label>
<p><label>VAT number <input name=vat></label>
<p><label for=country>Country</label> <select id=country name=country><option><option>Chile<option>Norway</select>
<p><label>Notes <textarea name=notes></textarea></label><p><label><input type=checkbox name=active> Active</label>
<p><button>Save</button></form>`

	formSteps = `
rate: unlimited
steps:
  - {fill: {label: Name}, value: "{{name}}"}
  - {fill: {label: Email}, value: "{{email}}"}
  - {fill: {label: VAT number}, value: "{{vat}}"}
  - {select: {label: Country}, value: "{{country}}"}
  - {fill: {label: Notes}, value: "{{notes}}"}
  - {check: {label: Active}}
  - {click: {role: button, name: Save}, commit: true, expect: was added}
`
)

// An office counts the forms that it is sent, by their values.
type office struct {
	mu    sync.Mutex
	saved map[string]int
}

func (o *office) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	switch r.Method + " " + r.URL.Path {
	case "GET /new":
		fmt.Fprint(w, formPage)
	case "POST /suppliers":
		_ = r.ParseForm()
		o.mu.Lock()
		defer o.mu.Unlock()
		o.saved[r.PostForm.Encode()]++
		http.Redirect(w, r, "/saved?name="+url.QueryEscape(r.FormValue("name")), http.StatusSeeOther)
	case "GET /saved":
		fmt.Fprintf(w, `<!doctype html><title>Suppliers</title><p>%s was added.`, html.EscapeString(r.FormValue("name")))
	default:
		http.NotFound(w, r)
	}
}

// time runs a command on rows that were never sent, and checks that each has then arrived once.
func (o *office) time(l *load, run string, rows int, cmd *exec.Cmd) float64 {
	var lines, want []string
	for i := range rows {
		name, email, vat := fmt.Sprintf("Supplier %s-%d", run, i), fmt.Sprintf("s%d@example.com", i), fmt.Sprint("NO", 1000+i)
		lines = append(lines, fmt.Sprintf(`{"name":%q,"email":%q,"vat":%q,"country":"Norway","notes":"Net 30"}`, name, email, vat))
		want = append(want, url.Values{"name": {name}, "email": {email}, "vat": {vat}, "country": {"Norway"},
			"notes": {"Net 30"}, "active": {"on"}}.Encode())
	}
	l.write("rows.jsonl", strings.Join(lines, "\n"))
	start := time.Now()
	l.check(cmd.Run())
	took := time.Since(start)
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.saved) != rows || slices.ContainsFunc(want, func(form string) bool { return o.saved[form] != 1 }) {
		l.Fatalf("%s: the server did not get each of %d rows once: %v", run, rows, o.saved)
	}
	clear(o.saved)
	return took.Seconds() * 1000 / float64(rows)
}

// BenchmarkForm times whole processes that fill in the same form in the same Chromium: rote, and testdata/form.mjs
// in both its modes. rote's servers are running already, as on a machine with a worker.
func BenchmarkForm(b *testing.B) {
	o := &office{saved: map[string]int{}}
	site := httptest.NewServer(o)
	defer site.Close()
	chromium := findChromium(b)
	l := newLoad(b, build(b), "ROTE_BROWSER="+chromium, "ROTE_BROWSER_SANDBOX=off") // Playwright starts it without, too
	script, err := os.ReadFile("testdata/form.mjs")
	l.check(err)
	l.write("form.mjs", string(script))
	l.write("add.yaml", "url: "+site.URL+"/new"+formSteps)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Stderr = l.dir, os.Stderr
		return cmd
	}
	l.check(command("npm", "install", "--prefix", ".", "--silent", "--ignore-scripts", "--no-audit", playwright).Run())
	defer l.holdServers()()
	round := func(name string, rows int) map[string]float64 {
		ms := map[string]float64{"rote": o.time(l, "rote"+name, rows,
			l.rote("run", "add.yaml", "--inputs", "rows.jsonl", "--browser-concurrency", formConcurrency))}
		for _, mode := range []string{"page", "context"} {
			ms[mode] = o.time(l, mode+name, rows, command("node", "form.mjs", chromium, site.URL+"/new", "rows.jsonl", formConcurrency, mode))
		}
		return ms
	}
	round("warm", 2)
	times := map[string][]float64{}
	for run := 0; b.Loop(); run++ {
		for i := range *formRounds {
			for name, ms := range round(fmt.Sprint(run, "r", i), *formRows) {
				times[name] = append(times[name], ms)
			}
		}
	}
	median := func(name string) float64 { return middle(times[name]) }
	b.ReportMetric(median("rote"), "ms/row-rote")
	for _, mode := range []string{"page", "context"} {
		b.ReportMetric(median(mode), "ms/row-"+mode)
		b.ReportMetric(median("rote")/median(mode), "rote/"+mode)
	}
	b.Logf("rote takes %.2f times as long as the script that keeps its pages, and %.2f times as long as with a clean page for "+
		"each row. The aim is at most 1.5", median("rote")/median("page"), median("rote")/median("context"))
}

// findChromium returns the browser that rote would use.
func findChromium(b *testing.B) string {
	g, noGuard := guard.New(nil)
	pool := browser.NewPool(browser.Config{Guard: g, Binary: os.Getenv("ROTE_BROWSER"), NoSandbox: true})
	defer pool.Close()
	path, err := pool.Probe(b.Context())
	if err := cmp.Or(noGuard, err); err != nil {
		b.Fatal(err)
	}
	return path
}
