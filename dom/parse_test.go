package dom_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/rote/rote/dom"
)

const base = "https://shop.example/a/b"

// dump writes a tree so that equal trees give equal text.
func dump(n dom.Node) string {
	if n.IsText() {
		return fmt.Sprintf("%q", n.Text())
	}
	var attrs []string // sorted, as the full parser does to some
	for a := range n.Attrs() {
		attrs = append(attrs, fmt.Sprintf(" %s=%q", a.Name, a.Value))
	}
	slices.Sort(attrs)
	out := "<" + n.Tag() + strings.Join(attrs, "") + ">"
	for child := range n.Children() {
		out += dump(child)
	}
	return out + "</>"
}

// reference builds the page from the full HTML5 parser's tree.
func reference(t *testing.T, source string) *dom.Page {
	t.Helper()
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	b := dom.NewBuilder(base)
	var walk func(*html.Node)
	walk = func(parent *html.Node) {
		for n := range parent.ChildNodes() {
			if n.Type == html.TextNode && parent.Data != "style" {
				b.Text(n.Data)
			} else if n.Type == html.ElementNode {
				var attrs []dom.Attr
				for _, a := range n.Attr {
					attrs = append(attrs, dom.Attr{Name: a.Key, Value: a.Val})
				}
				b.Open(n.Data, attrs, dom.State{})
				walk(n)
				b.Close()
			}
		}
	}
	walk(root)
	return b.Page()
}

// writer makes well-nested markup, in any of the ways that HTML lets it be written.
type writer struct {
	*rand.Rand
	strings.Builder
}

func (w *writer) pick(options ...string) string { return options[w.IntN(len(options))] }

func (w *writer) element(tag string, endOptional bool, inside func()) {
	w.WriteString("<" + w.pick(tag, tag, strings.ToUpper(tag)))
	w.WriteString(w.pick("", "", ` class="a b"`, ` CLASS=c id = 'x>y'`, ` title="Tom &amp; &quot;Jo&quot;" open`, ` href="?a=1&copy=2&lt;"`))
	w.WriteString(w.pick(">", " >"))
	inside()
	if !endOptional || w.IntN(2) == 0 {
		w.WriteString("</" + tag + w.pick(">", " >"))
	}
}

func (w *writer) some(f func()) {
	for range w.IntN(4) {
		f()
	}
}

func (w *writer) inline(depth int) {
	w.some(func() {
		if depth > 0 && w.IntN(3) == 0 {
			w.element(w.pick("span", "b", "em", "x-tag"), false, func() { w.inline(depth - 1) })
			return
		}
		w.WriteString(w.pick("word", " two  words ", "\n", "a &lt; b", "1 < 2", "&nbsp;€5", "&#65;&eacute;", "<br>", "<br/>", "<img src=a.png>",
			"<!-- <p> -->", "<script>if (a<b) x('</div>')</script>", "<style>p>b{}</style>", "<select><option>a<option>b</select>",
			`<svg><g/><circle r=1></circle></svg>`, "<textarea><b>&amp;</textarea>", "<script><!-- w('<script></script>') --></script>"))
	})
}

func (w *writer) blocks(depth int) {
	if depth == 0 {
		w.inline(2)
		return
	}
	inside := func() { w.blocks(depth - 1) }
	w.some(func() {
		switch w.IntN(6) {
		case 0:
			w.element("ul", false, func() { w.some(func() { w.element("li", true, inside) }) })
		case 1:
			w.element("dl", false, func() { w.some(func() { w.element(w.pick("dt", "dd"), true, inside) }) })
		case 2:
			w.element("table", false, func() {
				w.WriteString(w.pick("", "<tbody>", "<thead>", "<caption>c</caption>", "<col>"))
				w.some(func() {
					w.element("tr", true, func() { w.some(func() { w.element(w.pick("td", "th"), true, inside) }) })
				})
			})
		case 3:
			w.element(w.pick("p", "h2"), false, func() { w.inline(2) })
		case 4:
			w.element("p", true, func() { w.inline(1) })
		default:
			w.element(w.pick("div", "section"), false, inside)
		}
	})
}

func TestParseGivesTheTreeOfTheFullParser(t *testing.T) {
	for seed := range uint64(1500) {
		w := writer{Rand: rand.New(rand.NewPCG(seed, 0))}
		w.WriteString("<!doctype html>" + w.pick("", "<title>A &amp; <b></title>", `<html lang=en><head><meta charset=utf-8></head><body class=k>`))
		w.blocks(3)
		source := w.String()
		got, want := dom.Parse(base, source), reference(t, source)
		if dump(got.Root()) != dump(want.Root()) || got.Root().Text() != want.Root().Text() {
			a, b := dump(got.Root())+got.Root().Text(), dump(want.Root())+want.Root().Text()
			for len(a) > 80 && len(b) > 80 && a[:80] == b[:80] {
				a, b = a[20:], b[20:]
			}
			t.Fatalf("seed %d:\n got …%.200s\nwant …%.200s\nfrom %s", seed, a, b, source)
		}
	}
}

func TestTextIsWhatAReaderSees(t *testing.T) {
	for source, want := range map[string]string{
		"<p>a</p><p>b</p>":               "a b",
		"<b>12</b><i>kg</i> <u>net</u>":  "12kg net",
		"$<!-- -->12<!-- --> each":       "$12 each",
		"a<br>b&nbsp;&nbsp;c\u00add\x00": "a b cd",
		`<details><summary>a</summary>b</details><p role=tabpanel hidden>c`:               "a b c",
		`a <span hidden>b</span><i style="DISPLAY: none">c</i>`:                           "a",
		"<title>t</title><script>s</script><template>x</template><noscript>n</noscript>y": "y",
		"<div>a</div>b":          "a b",
		"<b><i>a</b>b</i> <p>c":  "ab c",
		"a <unclosed attr='oops": "a",
	} {
		if got := dom.Parse(base, source).Root().Text(); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func first(p *dom.Page, tag string) dom.Node {
	for n := range p.Root().Find(tag) {
		return n
	}
	return dom.Node{}
}

func TestLinksResolveAgainstTheirOwnDocument(t *testing.T) {
	if got := first(dom.Parse(base, `<base href="/other/"><a>x</a>`), "a").Resolve(" c?x=1%2F2&y=é\n"); got != "https://shop.example/other/c?x=1%2F2&y=%C3%A9" {
		t.Errorf("with a base element: got %s", got)
	}
	b := dom.NewBuilder(base)
	b.Open("iframe", nil, dom.State{})
	b.Base("https://frames.example/f/")
	b.Open("a", nil, dom.State{Handle: 7})
	page := b.Page()
	if a := first(page, "a"); a.Resolve("c") != "https://frames.example/f/c" || a.Handle() != 7 {
		t.Errorf("in a frame: got %s, handle %d", a.Resolve("c"), a.Handle())
	}
	if got := first(page, "iframe").Resolve("c"); got != "https://shop.example/a/c" {
		t.Errorf("the frame element itself: got %s", got)
	}
}

func TestDeepNestingIsFlattened(t *testing.T) {
	page := dom.Parse(base, strings.Repeat("<div>", 100_000)+"deep")
	depth := 0
	for n := first(page, dom.TextTag); n.OK(); n = n.Parent() {
		depth++
	}
	if depth > 520 || page.Root().Text() != "deep" {
		t.Errorf("depth %d, text %q", depth, page.Root().Text())
	}
}

func FuzzPage(f *testing.F) {
	for _, seed := range []string{
		"", "<", "</", "<a", "<a b='", "<!--", "<script>", "<svg><p></svg><td></template>", "<base href", "<template><tr><td>a",
		"<p><template shadowrootmode=open><slot name=a></slot><slot>b</template> <i slot=a>c", "<svg><![CDATA[", "<!--!>",
		`<table><tr><td rowspan=3 colspan=999>a<td>b<tr><tr><th>c</table><a href=x><s>d</s></a>`,
		`<script type=application/ld+json>{"a":[[1],{"@type":"T"}]</script><script>x = {"y": 1}</script>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		page := dom.Parse(base, strings.ToValidUTF8(source, ""))
		page.View(dom.ViewOptions{Links: true, Dates: true})
		page.ScriptShapes()
		stored, err := json.Marshal(page)
		var again dom.Page
		if err != nil || json.Unmarshal(stored, &again) != nil {
			t.Fatalf("the page cannot be stored: %v", err)
		}
		if got, want := again.Root().Text(), page.Root().Text(); got != want {
			t.Errorf("stored and read again, the text is %q, not %q", got, want)
		}
	})
}
