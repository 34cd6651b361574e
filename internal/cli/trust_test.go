package cli

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// kettleAt has two prices that nothing but their order tells apart.
func kettleAt(req *http.Request) (n int, html string) {
	_, _ = fmt.Sscanf(req.URL.Path, "/p/%d", &n)
	return n, fmt.Sprintf(`<main><h1>Kettle no. %d</h1><p><b class="ours">$%d.50</b> <b class="theirs">$%d.50</b></p></main>`, n, 20+n, 900+n)
}

func kettleTask(origin string, example int, price float64) string {
	return fmt.Sprintf("url: %s/p/{{n}}%sexamples: [{url: %[1]s/p/%[3]d, data: {name: Kettle no. %[3]d, price: %[4]v}}]\n", origin, shopSchema, example, price)
}

func TestASuspectResultPassesForASuccessNowhere(t *testing.T) {
	t.Parallel()
	r, hooks := newRig(t), new(transcript)
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPost {
			_ = req.Write(hooks)
		}
		_, html := kettleAt(req)
		fmt.Fprint(w, "<!doctype html>", html)
	}))
	notify := "notify: [{webhook: " + origin + "/hook, events: [health]}]"
	r.write("rows.csv", "n\n5\n6\n")
	r.rote("run", r.write("kettles.yaml", kettleTask(origin, 1, 901.5)+notify), "-i", "rows.csv")
	r.wantText(r.command("run", r.write("kettles.yaml", kettleTask(origin, 1, 21.5)+notify), "-i", "rows.csv").exits(0).stderr.String(), "2 in finished batches are suspect")

	lines := r.command("results", "1").exits(1).stdout.String()
	r.command("results", "1", "--out", "out.csv").exits(1)
	for what, text := range map[string]string{"the lines": lines, "the file": r.read("out.csv")} {
		if strings.Contains(text, "succeeded") || strings.Count(text, "suspect") < 2 {
			t.Errorf("%s:\n%s", what, text)
		}
	}
	r.wantText(r.rote("status"), "0 (+2 suspect)")
	r.wantText(r.rote("explain", "1000000001"), "is suspect")
	if n := r.count(`rote.results WHERE status = 'suspect' AND data IS NOT NULL`); n != 2 {
		t.Errorf("the view has %d suspect results", n)
	}
	r.start("worker")
	r.await("the event", func() bool { return strings.Contains(hooks.String(), "results.suspect") })
	r.rote("retry", "--suspect", "1")
	r.wantText(r.rote("results", "1", "--wait"), `"price":25.5`, `"price":26.5`)
}

func TestALoginsCheckIsTriedOnEveryPage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var pages, signIns atomic.Int64
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		n, html := kettleAt(req)
		if n > 0 {
			pages.Add(1)
		}
		// The session ends after a while, and the site goes on with its public prices.
		session := fmt.Sprint(min(pages.Load()/15, 1))
		cookie, err := req.Cookie("session")
		switch member := err == nil && cookie.Value == session; {
		case req.Method == http.MethodPost:
			signIns.Add(1)
			http.SetCookie(w, &http.Cookie{Name: "session", Value: session})
			http.Redirect(w, req, "/home", http.StatusSeeOther)
		case !member && n == 0:
			fmt.Fprint(w, `<!doctype html><form method="post"><button>Enter</button></form>`)
		case !member:
			fmt.Fprint(w, `<!doctype html>`, strings.Replace(html, ".50", ".99", 1))
		case n == 3: // this one never has the link
			fmt.Fprint(w, `<!doctype html>`, html)
		default:
			fmt.Fprint(w, `<!doctype html><a href="/out">Log out</a>`, html)
		}
	}))
	rows := "n"
	for n := range 30 {
		rows += fmt.Sprint("\n", n+1)
	}
	login := "login: {name: shop, url: " + origin + "/login, check: Log out, steps: [{click: Enter}]}"
	lines := r.rote("run", r.write("kettles.yaml", kettleTask(origin, 1, 21.5)+login), "-i", r.write("rows.csv", rows), "--concurrency", "1")
	if strings.Count(lines, `.5}`) != 30 || signIns.Load() != 2 {
		t.Errorf("after %d sign-ins:\n%s", signIns.Load(), lines)
	}
}
