package browser

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
)

// A recorded target is tried on the observer's page, and a run looks for it in the browser's own capture.
func TestAnObservedPageIsOutlinedAsARunWouldBeforeItsScriptsHearOfTheInput(t *testing.T) {
	site := pages{
		"/inner": `<label>Memo <input></label>`,
		"/": `<h1>Order</h1><p hidden>Gone</p><div style="display: contents">Here</div><x-a>Slotted</x-a>
			<span id=s onpointerdown="this.remove()">Vanish</span><i id=i>Listens</i><details><summary>More</summary>Folded</details>
			<select><option>A<option selected>B</select><input type=checkbox checked aria-label=Box><iframe src=/inner></iframe>
			<input type=file aria-label=File><form action=/inner><input type=password aria-label=Password></form><script>i.addEventListener("click", () => {});
			document.querySelector("x-a").attachShadow({mode: "closed"}).innerHTML = "<button><slot></slot></button>"</script>`,
	}.serve(t)
	file, _ := filepath.Abs("observe.js")
	events := make(chan page.Event, 1000)
	w, err := shared.Open(t.Context(), Visit{URL: site}, Hooks{Observe: func(e page.Event) { events <- e }})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if _, _, err := w.Goto(t.Context(), site); err != nil {
		t.Fatal(err)
	}
	lines := func(p *dom.Page) (all []string) {
		for _, e := range outline.Read(p).Elements {
			if !strings.Contains(e.Name, "Finish recording") {
				all = append(all, fmt.Sprint(e, e.Value(), e.Checked()))
			}
		}
		return all
	}
	for _, c := range []struct {
		method     page.Method
		name, text string
		kind       page.EventKind
	}{
		{page.Click, "Vanish", "", page.Clicked}, {page.Click, "Slotted", "", page.Clicked}, {page.Type, "Memo", "x", page.Typed},
		{page.Upload, "File", "", page.Attached}, {page.Type, "Password", "7", page.Typed}, {page.Press, "Password", "Enter", page.Keyed},
	} {
		if err := w.Settle(t.Context(), true); err != nil {
			t.Fatal(err)
		}
		v, err := w.Look(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		target := outline.Read(v.Page).Where(func(e outline.Element) bool { return e.Name == c.name })[0]
		if err := w.Do(t.Context(), page.Input{Method: c.method, Node: target.Node, Text: page.Plain(c.text), Files: []string{file}}); err != nil {
			t.Fatal(err)
		}
		var e page.Event
		for e.Page == nil || e.Kind == page.Shown {
			select {
			case e = <-events:
			case <-time.After(time.Minute):
				t.Fatalf("the input on %s is not reported", target)
			}
		}
		o := outline.Read(e.Page)
		aimed := outline.Closest(o.ByHandle(e.Node), func(n dom.Node) bool { return o.At(n).Ref > 0 })
		if e.Kind != c.kind || !aimed.OK() || o.At(aimed).Name != c.name || e.Secret != (c.text == "7") {
			t.Errorf("%s on %s is reported as %+v", c.method, target, e)
		}
		if got, want := lines(e.Page), lines(v.Page); !slices.Equal(got, want) {
			t.Errorf("before %s, the page is reported as\n%q, and is\n%q", target, got, want)
		}
	}
	if err := w.Settle(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	for len(events) > 0 {
		if e := <-events; e.Kind != page.Shown {
			t.Errorf("Enter is followed by %+v", e)
		}
	}
}
