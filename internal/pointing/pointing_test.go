package pointing

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func TestValuesAreTakenAsPeopleTypeThem(t *testing.T) {
	number, whole, yes := &task.Shape{Kind: task.Number}, &task.Shape{Kind: task.Integer}, &task.Shape{Kind: task.Boolean}
	date, moment := &task.Shape{Format: "date"}, &task.Shape{Format: "date-time"}
	for _, c := range []struct {
		shape         *task.Shape
		text          string
		want, refusal string
	}{
		{number, "351,39", "351.39", ""},
		{number, "1.299,00 €", "1299", ""},
		{number, "1\u00a0299,50 kr", "1299.5", ""},
		{number, "CHF 1’299.–", "1299", ""},
		{number, "$1,299", "1299", ""},
		{number, ",5", "0.5", ""},
		{number, "Rs.450", "450", ""},
		{number, "0.125", "0.125", ""},
		{number, "−4,5", "-4.5", ""},
		{number, "1.3k", "1300", ""},
		{number, " ", "null", ""},
		{number, "1.299", "", "may be 1299 or 1.299: write 1299, or 1.2990"},
		{number, "1,299", "", "may be 1299 or 1.299"},
		{number, "1.2990", "1.299", ""},
		{number, "12 to 15", "", "holds 2 numbers"},
		{number, "1,2,3", "", "not written as a number"},
		{number, "(12.50)", "", "may not be negative"},
		{number, "5 m", "", "a unit or a multiple"},
		{number, "2700K", "", "a unit or a multiple"},
		{number, "€ 12 m", "", "a unit or a multiple"},
		{number, "$1.2M", "1200000", ""},
		{number, "R$ 5,899", "", "may be 5899 or 5.899"},
		{number, "cheap", "", "not a number"},
		{whole, "1.299", "1299", ""},
		{whole, "2,5", "", "not a whole number"},
		{yes, "Yes", "true", ""},
		{yes, "nein", "false", ""},
		{yes, "perhaps", "", "neither yes nor no"},
		{date, "12 March 2026", `"2026-03-12"`, ""},
		{date, "3.4.2026", `"2026-04-03"`, ""},
		{date, "12/31/2026", `"2026-12-31"`, ""},
		{date, "2026-04-03", `"2026-04-03"`, ""},
		{date, "03/04/2026", "", "may be 3 April 2026 or 4 March 2026"},
		{date, "31.02.2026", "", "no day of the calendar"},
		{moment, "2026-04-03T14:30:00+02:00", `"2026-04-03T14:30:00+02:00"`, ""},
		{moment, "3 April 2026", "", "time of day"},
		{&task.Shape{Enum: []any{"new", "used"}}, "Used", `"used"`, ""},
		{&task.Shape{Enum: []any{"new", "used"}}, "old", "", "new, used"},
		{&task.Shape{Format: "uri"}, "/p/2", `"https://shop.example/p/2"`, ""},
		{&task.Shape{Kind: task.List, Item: number}, "1,5\n\n2", "[1.5,2]", ""},
		{&task.Shape{Kind: task.Object}, "{oops", "", "as JSON"},
	} {
		got, err := Typed(c.shape, c.text, "https://shop.example/p/1")
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) || c.refusal == "" && (err != nil || asJSON(got) != c.want) {
			t.Errorf("%q gives %s, %v; want %s%s", c.text, asJSON(got), err, c.want, c.refusal)
		}
		if again, _ := Typed(c.shape, Spell(c.shape, got), ""); err == nil && asJSON(again) != asJSON(got) {
			t.Errorf("%s is spelled %q, which gives %s", asJSON(got), Spell(c.shape, got), asJSON(again))
		}
	}
}

func parse(markup string) *dom.Page {
	return dom.Parse("https://shop.example/p/1", "<!doctype html>"+markup)
}

func spotOf(t *testing.T, p *dom.Page, caption string) dom.Node {
	t.Helper()
	for n := range p.Root().All() {
		if IsSpot(n) && Caption(n) == caption {
			return n
		}
	}
	t.Fatalf("no spot says %q", caption)
	return dom.Node{}
}

func TestAClickProposesANameATypeAndAValue(t *testing.T) {
	for _, c := range [][3]string{
		{`<h1>Kettle 2000: The Return</h1>`, "Kettle 2000: The Return", `name string "Kettle 2000: The Return"`},
		{`<p><s>$30.00</s> <b>$1,024.50</b></p>`, "$1,024.50", `price number 1024.5`},
		{`<p><span>1.299</span><sup>95</sup> €</p>`, "1.299", `number number 1299.95`},
		{`<table><tr><th>Item number<td>00420</table>`, "00420", `item_number string "00420"`},
		{`<table><tr><th>Town<th>People<tr><td>Oslo<td>709,037</table>`, "709,037", `people number 709037`},
		{`<dl><dt>Made by<dd><a href=/b>Norvik</a></dl>`, "Norvik", `made_by string "Norvik"`},
		{`<p><b>Published:</b> 12 March 2026</p>`, "12 March 2026", `published date "2026-03-12"`},
		{`<p>ISBN: 9781602600157</p>`, "ISBN: 9781602600157", `isbn string "9781602600157"`},
		{`<p class=description>Boils <em>very</em> fast.</p>`, "Boils", `description string "Boils very fast."`},
		{`<img src=k.jpg alt=Kettle>`, "Kettle", `image url "https://shop.example/p/k.jpg"`},
		{`<a href=/manual aria-label=Manual></a>`, "Manual", `link url "https://shop.example/manual"`},
	} {
		n := spotOf(t, parse(c[0]), c[1])
		take := Takes(n)[0]
		if got := fmt.Sprint(take.Name, " ", take.Type, " ", asJSON(take.Read(n))); got != c[2] {
			t.Errorf("%s gives %s, want %s", c[0], got, c[2])
		}
	}
}

func TestTwoItemsMakeAList(t *testing.T) {
	card := func(class, name, rest string) string {
		return fmt.Sprintf(`<div class="%s"><h3><a href=/p/%s>%[2]s</a></h3>%s</div>`, class, name, rest)
	}
	for name, c := range map[string]struct{ markup, column, want string }{
		"rows of a grid": {`<div class=row>` + card("card", "A", "<b>1</b>") + card("card", "B", "") + `</div><div class=row>` +
			card("card sale", "C", "<b>3</b>") + `</div><aside>` + card("card", "X", "<b>9</b>") + `</aside>`, "1", "[1,null,3]"},
		"a striped table": {`<table><tr><th>Name<th>Size<tr class=odd><td>A<td>1<tr class=even><td>B<td>2<tr class=odd><td>C<td>3</table>` +
			`<table><tr><td>X<td>9</table>`, "2", "[1,2,3]"},
		"records of two rows": {`<table><tr class=item><td class=title>A<tr><td><i>1</i><tr class=item><td class=title>B<tr><td><i>2</i></table>`, "1", "[1,2]"},
		"labels that move": {`<ul><li><h3>A</h3><dl><dt>Age<dd>7<dt>Size<dd>1</dl><li><h3>B</h3><dl><dt>Size<dd>2</dl>` +
			`<li><h3>C</h3><dl><dt>Age<dd>8<dt>Rank<dd>9</dl></ul>`, "1", "[1,2,null]"},
	} {
		p := parse(c.markup)
		list, ok := ListOf(spotOf(t, p, "A"), spotOf(t, p, "B"))
		spot := spotOf(t, p, c.column)
		column, _ := Column(list.Items(p), spot)
		var values []any
		for _, n := range column {
			values = append(values, Takes(spot)[0].Read(n))
		}
		if !ok || asJSON(values) != c.want {
			t.Errorf("%s: %s, want %s", name, asJSON(values), c.want)
		}
	}
	p := parse(`<div><span class=name>A</span><span class=price>B</span></div>`)
	if _, ok := ListOf(spotOf(t, p, "A"), spotOf(t, p, "B")); ok {
		t.Error("two fields of one record make a list")
	}
}

func TestAListsItemsSettleHowItsFiguresAreWritten(t *testing.T) {
	for texts, want := range map[string]string{
		"$12.50|$1,299":                    "[12.5,1299]",
		"351,39 €|1.299 €":                 "[351.39,1299]",
		"999 €|1.299 €":                    "[999,1299]",
		"1.125|2.5":                        "[1.125,2.5]",
		"05/05/2026|03/04/2026|12/31/2026": `["2026-05-05","2026-03-04","2026-12-31"]`,
	} {
		p := parse("<ul><li>" + strings.ReplaceAll(texts, "|", "<li>") + "</ul>")
		var column []dom.Node
		for text := range strings.SplitSeq(texts, "|") {
			column = append(column, spotOf(t, p, text))
		}
		var values []any
		for _, n := range column {
			values = append(values, Takes(column[0], column...)[0].Read(n))
		}
		if asJSON(values) != want {
			t.Errorf("%s gives %s, want %s", texts, asJSON(values), want)
		}
	}
}

func TestAPartOfOneTextIsCutFromTheOthers(t *testing.T) {
	p := parse(`<p>Kettle by Norvik (steel)</p><p>Tall lamp by Oakes and Sons (brass)</p>`)
	first := spotOf(t, p, "Kettle by Norvik (steel)")
	take, ok := Takes(first)[0].Narrowed(first, "Norvik")
	if got := take.Read(spotOf(t, p, "Tall lamp by Oakes and Sons (brass)")); !ok || got != "Oakes and Sons" {
		t.Errorf("got %q", got)
	}
}

func TestTheShapeOfAddresses(t *testing.T) {
	for paths, want := range map[string]string{
		"/p/K1 /p/K2":                       "/p/*",
		"/sql-abort.html /sql-begin.html":   "/sql-*.html",
		"/c/a_1/index.html /c/b/index.html": "/c/*/index.html",
		"/2026/12/one /2026/12/two":         "/*/*/*",
		"/item.php?id=1 /item.php?id=2&x=1": "/item.php?id=*",
		"/p/1 /p/1/reviews":                 "",
	} {
		var urls []*url.URL
		for path := range strings.FieldsSeq(paths) {
			u, _ := url.Parse("https://shop.example" + path)
			urls = append(urls, u)
		}
		if got := Shape(urls, true); got != want {
			t.Errorf("%s: %q, want %q", paths, got, want)
		}
	}
}
