package browser

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/keys"
	"github.com/rote/rote/internal/selector"
)

func TestATaskMayNameTheKeysOfTheKeyboard(t *testing.T) {
	for r, key := range kb.Keys {
		if !keys.Known(key.Key) || !keys.Known(string(r)) {
			t.Errorf("a task cannot name %q", key.Key)
		}
	}
	for _, name := range keys.Names {
		if _, _, err := parseKey(name); err != nil {
			t.Error(err)
		}
	}
}

func TestASelectorIsRefusedBeforehandOnlyIfChromiumRefusesIt(t *testing.T) {
	good := []string{
		`tr:has(> td.x, + tr) a`, `:is(a, :contains(x), 1) b`, `:where()`, `li:nth-child(2n + 1 of .a)`, `a:not(.b, [c] > d)`,
		`input[name="q"`, `a[href='x`, `a:not(.b`, `[a=b i]`, `[a="]"I]`, `[ *|a ~= b ]`, `[a|=b]`, `*|a`, `#\31 a`, `.md\:flex`,
		`.größe`, `.--a`, `a /* > */ b`, `& > a`, `:scope>a`, `a::before`, `A:HOVER`, `:user-invalid`, `[a="b\"c"]`,
		"a\n,\tb", `a\`,
	}
	bad := []string{
		`//a[@id="b"]`, `a:contains("b")`, `a:has-text("b")`, `a:visible`, `li:first`, `a::text`, `text=Save`, `a >> b`, `> a`,
		`a >`, `a,`, `a,,b`, `#1`, `.2xl`, `a.`, `a:`, `a)`, `a]`, `[]`, `[a=1]`, `[a=b c]`, `[a=b[c]]`, `[a!="b"]`, `"a"`, ` `,
		`a:not(b:eq(1))`, `a:has()`, `$a`, `a {}`,
	}
	w, err := shared.Open(t.Context(), Visit{URL: pages{"/": "<a>b</a>"}.serve(t)}, Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for _, css := range slices.Concat(good, bad) {
		_, err := w.Query(t.Context(), css, "")
		early, refused := selector.CheckForBrowser(css), slices.Contains(bad, css)
		if fault.Is(err, fault.BadInput) != refused || (early != nil) != refused {
			t.Errorf("%q: Chromium says %v, and the check %v", css, err, early)
		}
	}
}
