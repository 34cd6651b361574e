package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func chromium(tb testing.TB) string {
	for _, name := range []string{os.Getenv("ROTE_BROWSER"), "/usr/lib/chromium/chromium-headless-shell", "chromium", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	tb.Fatal("no Chromium found: run `make deps`, or set ROTE_BROWSER")
	return ""
}

// A visitor uses the dashboard in Chromium, by keyboard alone. A script's
// exception, or anything that the content security policy blocks, fails the test.
type visitor struct {
	*rig

	tab       context.Context
	downloads string
}

// probe runs before the scripts of every page. It tells a visitor what the page is still doing, and what toasts it has shown.
const probe = `{
	let requests = 0, frozen = false;
	const toasts = [];
	const counted = (work) => function (...args) {
		requests++;
		return work.apply(this, args).finally(() => requests--);
	};
	window.fetch = counted(window.fetch);
	for (const name of ["json", "text"]) Response.prototype[name] = counted(Response.prototype[name]);
	const quiet = () => requests === 0 && document.fonts.status === "loaded" &&
		Boolean(document.querySelector("dialog[open]") || !document.querySelector("button[aria-disabled]"));

	// A live page does not refresh itself while it takes itself to be hidden.
	Object.defineProperty(document, "hidden", {get: () => frozen});
	window.probe = {
		leaving: false,
		refreshed: -Infinity,
		still: (selector) => (frozen = quiet() && [...document.querySelectorAll(selector)].some((e) => e.checkVisibility())),
		rest() {
			if (!quiet()) return false;
			frozen = false;
			return true;
		},
		told: (text) => toasts.splice(0, toasts.findIndex((toast) => toast.includes(text)) + 1).length > 0,
	};

	window.addEventListener("beforeunload", () => { probe.leaving = true; });
	window.addEventListener("submit", (e) => { probe.leaving ||= !e.defaultPrevented && e.target.method !== "dialog"; });
	document.addEventListener("refreshed", () => { probe.refreshed = performance.now(); });
	new MutationObserver((changes) => {
		for (const {target, addedNodes} of changes) {
			if (target.id !== "toasts") continue;
			toasts.push(...[...addedNodes].filter((e) => e.checkVisibility()).map((e) => e.innerText));
		}
	}).observe(document, {childList: true, subtree: true});
}`

// visit opens the link that the dashboard prints.
func (r *rig) visit() *visitor {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium(r)), chromedp.NoSandbox,
		chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(2*time.Minute))
	v := &visitor{rig: r, downloads: r.TempDir()}
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(r.Context()), options...)
	r.Cleanup(stop)
	v.tab, stop = chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			r.Errorf("a script failed: %v", e.ExceptionDetails)
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				r.Errorf("Chromium says: %s", e.Entry.Text)
			}
		}
	}))
	r.Cleanup(stop)
	script := page.AddScriptToEvaluateOnNewDocumentParams{Source: probe}
	_, err := chromedp.Call(v.tab, page.AddScriptToEvaluateOnNewDocument, script)
	r.check(err)
	v.open("/?token=" + r.token)
	_, err = chromedp.Call(v.tab, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: v.downloads})
	r.check(err)
	return v
}

func (v *visitor) open(path string) {
	v.Helper()
	v.check(chromedp.Do(v.tab, chromedp.Navigate(v.url+path)))
}

// holds reports whether an expression is true. While a page is loading or being left, none is.
func (v *visitor) holds(format string, args ...any) bool {
	const shown = `document.readyState === "complete" && !window.probe?.leaving`
	is, _ := chromedp.Run(v.tab, chromedp.Evaluate[bool](shown+" && Boolean("+fmt.Sprintf(format, args...)+")"))
	return is
}

// sees waits until an element that matches the selector shows the text.
func (v *visitor) sees(selector, text string) {
	v.Helper()
	defer func() {
		if v.Failed() {
			shown, _ := chromedp.Run(v.tab, chromedp.Evaluate[string](`document.body.innerText`))
			v.Logf("the page shows:\n%.3000s", shown)
		}
	}()
	v.await(fmt.Sprintf("%q in %s", text, selector), func() bool {
		return v.holds(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && (e.innerText ?? "").includes(%q))`, selector, text)
	})
}

func (v *visitor) keys(keys string) {
	v.Helper()
	v.check(chromedp.Do(v.tab, chromedp.KeyEvent(keys)))
}

// rest waits until the page has done what it was asked to, or has put a question. If that leads to another page,
// it waits for that one. A live page then refreshes itself again.
func (v *visitor) rest() {
	v.Helper()
	v.await("the page to finish its work", func() bool { return v.holds(`window.probe?.rest() ?? true`) })
}

// still waits until an element shows, and keeps the page from refreshing until the next rest, so the element stays put.
func (v *visitor) still(selector string) {
	v.Helper()
	v.sees(selector, "")
	v.await(selector+" to stand still", func() bool { return v.holds(`probe.still(%q)`, selector) })
}

// wasTold reports whether this page has shown a toast with the text, even one that has gone. No toast counts twice.
func (v *visitor) wasTold(text string) bool { return v.holds(`probe.told(%q)`, text) }

func (v *visitor) told(text string) {
	v.Helper()
	v.await(fmt.Sprintf("a toast with %q", text), func() bool { return v.wasTold(text) })
}

// fill presses Tab until the focus is on an element that matches the selector, types there, and waits for what that sets off.
func (v *visitor) fill(selector, text string) {
	v.Helper()
	v.still(selector)
	focused := func() bool { return v.holds(`document.activeElement.matches(%q)`, selector) }
	for range 200 {
		if focused() {
			v.still(selector) // leaving a field may have sent a request, whose answer moves the focus
			if focused() {
				v.keys(text)
				v.rest()
				return
			}
		}
		v.keys(kb.Tab)
	}
	v.Fatalf("Tab never reaches %s", selector)
}

func (v *visitor) reach(selector string) {
	v.Helper()
	v.fill(selector, "")
}

func (v *visitor) press(selector string) {
	v.Helper()
	v.fill(selector, kb.Enter)
}

// choose types an option's first letter until a list shows it. A list forgets a word that is typed slowly.
func (v *visitor) choose(selector, label string) {
	v.Helper()
	v.await(fmt.Sprintf("%q to be chosen in %s", label, selector), func() bool {
		v.fill(selector, label[:1])
		return v.holds(`document.querySelector(%q).selectedOptions[0].text.startsWith(%q)`, selector, label)
	})
}
