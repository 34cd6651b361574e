package server

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rote/rote/internal/store/tokens"
)

func TestFromANewTaskToItsCSV(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	r.shop.closed.Store(true)
	v := r.visit()
	v.sees("#welcome", "No batches yet")
	if !v.holds(`location.search === "" && document.cookie === ""`) {
		t.Error("the token is left where a script or a bookmark could get it")
	}

	v.press(`a[href="/new"]`)
	v.fill("[name=url]", r.origin+"/p/1")
	v.fill("[name=extract]", "The product")
	v.fill("[name=name]", "kettles")
	v.press("#try")
	v.sees("#trial-result", productName(1))

	rows := "Supplier;URL\n"
	for n := 10; n < 15; n++ {
		rows += fmt.Sprintf("Søren;%s/p/%d\n", r.origin, n)
	}
	file := filepath.Join(t.TempDir(), "rows.csv")
	r.check(os.WriteFile(file, []byte(rows), 0o600))
	v.reach("[name=rows]")
	r.check(chromedp.Do(v.tab, chromedp.SetUploadFiles(chromedp.CSS("[name=rows]"), []string{file})))
	v.press("#go")
	v.sees("#progress", "5 of 5 jobs finished")
	v.sees("#failures", "not_found")

	r.shop.closed.Store(false)
	v.press("#failures button")
	v.sees("h1", "Succeeded")

	v.fill("[name=q]", "KETTLE 13\r")
	v.sees("#found:not(:has(tr + tr))", productName(13))
	v.press("#found a")
	v.press("#field-price > summary")
	v.sees("#field-price dl", "$23.50")
	v.sees("#timeline", "not_found")

	v.press(`.crumbs a[href^="/batches/"]`)
	v.press("#download summary")
	v.press(`#download a[href*="=csv"]`)
	var csv []byte
	r.await("the download", func() bool {
		csv, _ = os.ReadFile(filepath.Join(v.downloads, "kettles-3.csv"))
		return len(csv) > 0
	})
	for n := 10; n < 15; n++ {
		r.wantText(string(csv), fmt.Sprintf("%s,%v", productName(n), price(n)), "Søren")
	}
}

func TestResolveAndApprove(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	doubted := r.enqueue(r.formTask(), object{"name": "silent"})
	held := r.enqueue(r.formTask()+"approve: true\n", object{"name": "Acme"})
	r.await("the worker to report its browser", func() bool { return r.api("GET /overview", nil).get("workers.0.report.browsers").Int() > 0 })
	v := r.visit()

	v.press(`#concerns a[href*="status=in_doubt"]`)
	v.press("#found a")
	v.sees("#timeline", `click button "Save"`)
	v.press("#trouble .primary")
	v.press("#confirm-yes")
	v.sees("#status", "Succeeded")
	if job := r.settled(doubted)[0]; job.Get("source").Str != "resolved" {
		t.Errorf("the job in doubt is now %s", job)
	}

	v.press(`nav a[href="/"]`)
	v.fill(".chart svg", kb.ArrowLeft)
	v.sees("#tip", "replayed")
	v.press(`#concerns a[href*="status=waiting"]`)
	v.press("#found a")
	r.await("the screenshot", func() bool { return v.holds(`document.querySelector(".shot img").naturalWidth > 100`) })
	if posts := r.shop.posts.Load(); posts != 1 {
		t.Errorf("the site got %d forms before the approval, want only the one in doubt", posts)
	}
	v.press("#trouble .primary")
	v.sees("#status", "Succeeded")
	if job, posts := r.settled(held)[0], r.shop.posts.Load(); posts != 2 {
		t.Errorf("the site got %d forms in all, want 2: %s", posts, job)
	}
}

func TestCorrectAValueAndScheduleATask(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.shop.misread.Store(true)
	r.work("")
	batch := r.enqueue(r.productTask(), products(1, 6)...)
	job := r.settled(batch)[4].Get("id").Str
	v := r.visit()
	v.open("/jobs/" + job)
	v.press("#correct > summary")
	v.fill("#correct [name=price]", kb.End+strings.Repeat(kb.Backspace, 8)+"15.5")
	v.press("#correct button")
	v.sees("#field-price", "\n15.5")
	v.press(`#how a[href^="/recipes/"]`)
	v.sees("#corrections", "1015.5 → 15.5")
	v.sees("#diff", "Removed")
	v.press(`nav a[href="/"]`)
	v.press("#concerns button")
	v.told("Queued 5 jobs again")
	r.wantPrices(r.settled(batch), 0)

	v.press(`a[href="/new"]`)
	v.fill("[name=url]", r.origin+"/p/1")
	v.fill(".field-row:nth-child(2) [name=field]", "price")
	v.fill(".field-row:nth-child(2) [name=type]", "N")
	v.choose("[name=when]", "Every day")
	v.press("#go")
	v.sees("main", "Every 24h")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	task := strings.Replace(r.productTask(), "name: kettles", fmt.Sprintf("name: %q\nextract: %[1]q", hostile), 1)
	batch := r.enqueue(task, object{"n": 666, hostile: hostile}, object{"n": 1}, object{"n": 2})
	job := r.settled(batch)[0].Get("id").Str
	r.api("POST /jobs/"+job+"/correct", object{"data": object{"name": hostile, "price": price(666)}})
	r.settled(batch)
	paused := r.api("POST /batches", object{"task": task, "rows": products(1, 1), "queue": "idle"}).get("batch").Str
	r.api("POST /batches/"+paused+"/pause", object{"reason": hostile})

	v := r.visit()
	for _, path := range []string{"/", "/batches", "/batches/" + batch + "?q=" + url.QueryEscape(hostile), "/batches/" + paused, "/jobs/" + job, "/recipes", "/recipes/1"} {
		v.open(path)
		v.sees("main", hostile)
		if !v.holds(`!window.planted && !document.querySelector("#planted, main script")`) {
			t.Errorf("%s takes text for markup", path)
		}
	}
}

func TestAnotherSiteCannotUseTheCookie(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	batch := r.enqueue(r.productTask(), products(1, 1)...)
	v := r.visit()
	// Another port of the same host is sent the cookie, whatever its SameSite.
	other := r.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post action="%s/api/v1/batches/%s/cancel"><button>Win</button></form>`, r.url, batch)
	}))
	r.check(chromedp.Do(v.tab, chromedp.Navigate(other)))
	v.press("button")
	v.sees("body", "cross_site")
	if n := r.api("GET /batches/"+batch, nil).get("queued").Int(); n != 1 {
		t.Errorf("%d jobs are queued, want 1", n)
	}

	v.open("/batches/" + batch)
	v.sees("#cancel", "Cancel")
	v.press(`[action="/sign-out"] button`)
	v.sees("h1", "Sign in")
	v.open("/batches/" + batch)
	reader, err := tokens.New(r.db).Create(t.Context(), "reader", true, 0)
	r.check(err)
	v.fill("[name=token]", reader+"\r")
	v.sees("h1", "kettles")
	if !v.holds(`![...document.querySelectorAll("[data-do], a[href='/new']")].some(e => e.checkVisibility())`) {
		t.Error("a reader is shown buttons that would be refused")
	}
}
