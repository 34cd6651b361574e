package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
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

// visit opens the link that the dashboard prints.
func (r *rig) visit() *visitor {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium(r)), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 900))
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
	v.open("/?token=" + r.token)
	_, err := chromedp.Call(v.tab, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: v.downloads})
	r.check(err)
	return v
}

func (v *visitor) open(path string) {
	v.Helper()
	v.check(chromedp.Do(v.tab, chromedp.Navigate(v.url+path)))
}

// holds reports whether an expression is true. While a page is loading, none is.
func (v *visitor) holds(format string, args ...any) bool {
	is, _ := chromedp.Run(v.tab, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+fmt.Sprintf(format, args...)+")"))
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

// reach presses Tab until the focus is on an element that matches the selector.
func (v *visitor) reach(selector string) {
	v.Helper()
	v.sees(selector, "")
	for range 200 {
		if v.holds(`document.activeElement.matches(%q)`, selector) {
			return
		}
		v.keys(kb.Tab)
	}
	v.Fatalf("Tab never reaches %s", selector)
}

func (v *visitor) press(selector string) {
	v.Helper()
	v.reach(selector)
	v.keys(kb.Enter)
}

func (v *visitor) fill(selector, text string) {
	v.Helper()
	v.reach(selector)
	v.keys(text)
}
