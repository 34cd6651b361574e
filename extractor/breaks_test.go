package extractor_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/extractor"
)

func TestATextKeepsTheBreaksThatItsSamplesKept(t *testing.T) {
	for title, c := range map[string]struct{ html, text string }{
		"lines":                   {"<p class=it>A<br>B</p>", "A\nB"},
		"paragraphs":              {"<div class=it><p>A<p>B</div>", "A\n\nB"},
		"paragraphs as lines":     {"<div class=it><p>A<p>B</div>", "A\nB"},
		"on one line, if so told": {"<p class=it>A<br>B</p>", "A B"},
		"preformatted":            {"<pre class=it><b>A</b>\n  <i>B</i>\n    A</pre>", "A\n  B\n    A"},
		"shown by a style":        {"<p class=it>A\n\nB</p>", "A\n\nB"},
		"after a label":           {"<p class=it>Notes: A<br><br>B</p>", "A\n\nB"},
		"in linked data":          {`<script type="application/ld+json">{"about": "A\nB &amp; so on"}</script>`, "A\nB & so on"},
	} {
		t.Run(title, func(t *testing.T) {
			newSite(t, "text").run(10, 3, func(i int) (string, string) {
				fill := strings.NewReplacer("A", "the "+strings.ToLower(name(i))+" stands here", "B", "it came in "+sku(i))
				return framed(fill.Replace(c.html)), f(`{"text":%q}`, fill.Replace(c.text))
			})
		})
	}
}

func TestATextThatWasOneParagraphSoFarKeepsItsBreaks(t *testing.T) {
	s := newSite(t, "text").unaided()
	s.teach(extractor.FromExample, "<div class=it><p>It is made of oak.</div>", `{"text":"It is made of oak."}`)
	long := strings.Repeat("it is made of elm, ", 6) + "and more."
	s.mustReplay("<div class=it><p>"+long+"<p>It will last.</div>", f(`{"text":"%s\n\nIt will last."}`, long))
}

func TestStepsAreFollowedIntoTheSectionsOfLinkedData(t *testing.T) {
	newSite(t, `{type: object, properties: {steps: {type: array, items: {type: string}}}}`).run(24, 7, func(i int) (string, string) {
		steps := []string{"Sand the " + name(i), "Oil the " + name(i+1), "Wax the " + name(i+2)}
		step := func(k int) string { return f(`{"@type":"HowToStep","text":%q}`, steps[k]) }
		rest := step(1) + "," + step(2)
		if i >= 8 && i%2 == 0 {
			rest = `{"@type":"HowToSection","name":"To finish","itemListElement":[` + rest + "]}"
		}
		return `<script type="application/ld+json">{"step":[` + step(0) + "," + rest + "]}</script>", encode(map[string]any{"steps": steps})
	})
}

func TestAnItemThatAPageMentionsAgainIsStoredOnce(t *testing.T) {
	s := newSite(t, `{type: array, items: {type: string}}`)
	join := func(html, earlier, later string) string {
		return encode(s.x.Join(s.parse(html), extractor.Answer{Data: decode(t, earlier)}, extractor.Answer{Data: decode(t, later)}).Data)
	}
	if got := join("<p>By Jo, Lee</p><p>Thanks to Pia and Jo</p>", `["Jo","Lee"]`, `["Pia","Jo"]`); got != `["Jo","Lee","Pia"]` {
		t.Errorf("a mention gave %s", got)
	}
	if got := join("<ul><li>Jo<li>Lee<li>Pia<li>Jo</ul>", `["Jo","Lee"]`, `["Pia","Jo"]`); got != `["Jo","Lee","Pia","Jo"]` {
		t.Errorf("a list that has one name twice gave %s", got)
	}
}

func TestLinkedDataIsBelievedOnlyWhileThePageShowsTheSame(t *testing.T) {
	s := newSite(t, "part")
	page := func(i int, data, shown string) string {
		tag := []string{"b", "i", "u", "em", "h2", "h3"}[i%6]
		return f(`<script type="application/ld+json">{"part": %q}</script><%s>%s</%[2]s><p>%s %s`, data, tag, shown, sku(i), brand(i))
	}
	s.run(6, 3, func(i int) (string, string) {
		part := f("%d cups of %s", i+2, strings.ToLower(name(i)))
		return page(i, part, part), f(`{"part":%q}`, part)
	})
	s.mustDoubt(page(3, "2 cups of flour ((sifted))", "2 cups of flour (sifted)"), "a reader does not see")
}

func TestAListThatGoesOnInASecondGroupIsNotCutShort(t *testing.T) {
	newSite(t, `{type: array, items: {type: string}}`).run(40, 12, func(i int) (string, string) {
		parts := []string{"2 " + name(i), "3 " + name(i+1), "4 " + name(i+2)}
		// What stands around the list differs on every page, and so has stopped counting.
		html := f("<div class=x%[1]c><h3>Parts</h3><div><ul><li class=part>%s<li class=part>%s<li class=part>%s</ul></div>", 'a'+i%26, parts[0], parts[1], parts[2])
		if i >= 24 && i%2 == 0 {
			parts = append(parts, "5 "+name(i+3))
			html += "<div><h4>For the lid</h4><ul><li class=part>" + parts[3] + "</ul></div>"
		}
		return html + "</div>", encode(parts)
	})
}
