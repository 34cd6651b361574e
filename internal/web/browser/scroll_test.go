package browser

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestScrollingGetsEveryRowOnce(t *testing.T) {
	t.Parallel()
	const (
		helpers = `<style>body{margin:0} .row{height:60px;width:100%} #box{height:500px;overflow:auto}</style><script>
			const row = i => Object.assign(document.createElement("div"), {className: "row", textContent: "r" + i});
			let n = 0; const more = () => { for (let i = 0; i < 20 && n < 60; i++) list.append(row(n++)) };
			const first = scroller => Math.min(Math.floor(scroller.scrollTop / 60), 50);</script>`
		boxed = `<div id=box><div id=list style="height:3600px;position:relative;box-sizing:border-box"></div></div>`
	)
	for name, page := range map[string]string{
		"fetched at the end": `<div id=list></div><p id=end></p><script>more();
			new IntersectionObserver(([e]) => e.isIntersecting && fetch("/slow").then(r => r.text()).then(more)).observe(end)</script>`,
		"after a long timer": `<div id=list></div><script>more(); let busy;
			onscroll = () => { if (!busy && scrollY + innerHeight >= document.body.offsetHeight - 5) busy = setTimeout(() => { more(); busy = 0 }, 700) }</script>`,
		"inner container": `<div id=box><div id=list></div></div><script>more();
			box.onscroll = () => box.scrollTop + 510 > box.scrollHeight && more()</script>`,
		"button": `<div id=list></div><button onclick="setTimeout(() => { more(); this.hidden = n == 60 }, 600)">Load more…</button><script>more()</script>`,
		"rows replaced": boxed + `<script>(box.onscroll = () => { const at = first(box);
			list.style.paddingTop = at * 60 + "px"; list.replaceChildren(...Array.from({length: 10}, (_, i) => row(at + i))) })()</script>`,
		"rows reused out of order": boxed + `<script>for (let i = 0; i < 10; i++) list.append(row(i));
			(box.onscroll = () => { for (let i = first(box); i < first(box) + 10; i++) { const r = list.children[i % 10];
			r.style.cssText = "position:absolute;top:" + i * 60 + "px"; if (r.textContent != "r" + i) r.firstChild.data = "r" + i } })()</script>`,
		"table in the window": `<div style="height:4000px"><table style="position:absolute;border-spacing:0"><tbody id=list></table></div><script>
			(onscroll = () => { const at = first(document.scrollingElement); list.parentNode.style.top = at * 60 + "px";
			list.innerHTML = Array.from({length: 10}, (_, i) => "<tr class=row><td>r" + (at + i) + "<td><td>").join("") })()</script>`,
		"rows with shadow roots": boxed + `<script>customElements.define("x-row", class extends HTMLElement {
			connectedCallback() { (this.shadowRoot ?? this.attachShadow({mode: "open"})).append(row(this.n)) } });
			(box.onscroll = () => { const at = first(box); list.style.paddingTop = at * 60 + "px";
			list.replaceChildren(...Array.from({length: 10}, (_, i) => Object.assign(document.createElement("x-row"), {n: at + i}))) })()</script>`,
		"in a frame": `<iframe src="/frame" height=600></iframe>`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := pages{
				"/":      helpers + page,
				"/frame": helpers + `<div id=list></div><script>more(); onscroll = () => scrollY + 610 > list.offsetHeight && more()</script>`,
				"/slow":  func(http.ResponseWriter, *http.Request) { time.Sleep(300 * time.Millisecond) },
			}.serve(t)
			r := render(t, Visit{URL: site, Scroll: true})
			if got := r.Page.Root().Text(); got != numbered("r%d", 60) || r.CutShort != "" {
				t.Errorf("got %q, cut short: %q", got, r.CutShort)
			}
		})
	}
}

func TestScrollingLoadsImagesAndStaysOnThePage(t *testing.T) {
	t.Parallel()
	site := pages{"/": strings.Repeat(`<p style="height:700px"><img src="/blank" data-src="/real" width=9 height=9>`, 5) + `<a href="/other">Show more</a><script>
		const seen = new IntersectionObserver(all => all.forEach(e => e.isIntersecting && (e.target.src = e.target.dataset.src)));
		for (const image of document.images) seen.observe(image)</script>`}.serve(t)
	var sources []string
	for image := range render(t, Visit{URL: site, Scroll: true}).Page.Root().Find("img") {
		sources = append(sources, image.Attr("src"))
	}
	if got := strings.Join(sources, ""); got != strings.Repeat("/real", 5) {
		t.Errorf("got %q", got)
	}
}

func TestAnEndlessListIsCutShort(t *testing.T) {
	t.Parallel()
	site := pages{"/": `<script>(onscroll = () => document.write("<p style=height:2000px>row<i hidden>" + "<b></b>".repeat(70000) + "</i>"))();
		onscroll = () => document.body.append(document.querySelector("p").cloneNode(true))</script>`}.serve(t)
	if r := render(t, Visit{URL: site, Scroll: true}); !strings.Contains(r.CutShort, "200000 elements") {
		t.Errorf("cut short: %q", r.CutShort)
	}
}
