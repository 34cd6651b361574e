package excerpt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
)

func filler(n int) (html string) {
	for i := range n {
		html += fmt.Sprintf("<p>Paragraph %d goes on about nothing in particular; see <a href=/aside/%[1]d>this</a> also.</p>", i)
	}
	return html
}

func read(html string) *Page {
	return New(dom.Parse("https://books.example/1", html).View(dom.ViewOptions{Links: true}))
}

var book = `<title>Salt Roads | Quayside Books</title><h1>Quayside Books</h1>` + filler(30) +
	`<nav><a href=/>Home</a> <a href=/authors>Author</a></nav><h2>Salt Roads</h2><p>A novel</p>` + filler(30) +
	`<dl><dt>Published by<dd>Heron Press</dl><p class="book-author">Ines Varga</p><p>Yours for €14,90</p><p>ISBN-13: 978 1</p>` +
	`<h3>Further reading</h3><ul><li><a href=/2>Tides</a><li><a href=/3>Dunes</a></ul><h3>Returns</h3>` + filler(5) +
	`<footer><a href=/4>Next</a> Postage €2,00</footer>`

func TestTheLeadStartsAtTheHeadingThatTheTitleNames(t *testing.T) {
	lead := read(book).Lead()
	if !strings.HasPrefix(lead, "Title: Salt Roads | Quayside Books\n") || !strings.Contains(lead, "## Salt Roads\nA novel\n") ||
		strings.Contains(lead, "Home") || strings.Contains(lead, "](") || len(lead) > 600 {
		t.Errorf("the lead is\n%s", lead)
	}
}

func TestAShortPageIsShownWhole(t *testing.T) {
	if lead := read(`<nav>Home</nav><h1>Mug</h1><footer>Made in Delft</footer>`).Lead(); lead != "Home\n# Mug\nMade in Delft" {
		t.Errorf("the lead is %q", lead)
	}
}

func TestTheFirstPartHoldsTheLikeliestLinesAndLittleElse(t *testing.T) {
	page := read(book)
	for want, f := range map[string]Field{
		"Published by\nHeron Press": {Name: "publisher"},
		"Ines Varga":                {Name: "author"},
		"Yours for €14,90":          {Name: "price"},
		"ISBN-13: 978 1":            {Name: "isbn13"},
		"":                          {Name: "translator"},
		"### Further reading\n- [Tides]\n- [Dunes]": {Name: "furtherReading", Link: true, List: true},
	} {
		if got := page.Parts(f)[0].Text; got != want {
			t.Errorf("%s: got %q, want %q", f.Name, got, want)
		}
	}
}

func TestLinksInSentencesAndMenusAreNotOffered(t *testing.T) {
	for _, part := range read(strings.Replace(book, "<ul>", "<ul hidden>", 1)).Parts(Field{Name: "see_also", Link: true, List: true}) {
		if len(part.Links) > 0 {
			t.Errorf("it offers %q", part.Links)
		}
	}
	if got := read(book).Parts(Field{Name: "further_reading", Link: true, List: true})[0].Links; !slices.Equal(got, []Link{{"Tides", "/2"}, {"Dunes", "/3"}}) {
		t.Errorf("it offers %q", got)
	}
}

func TestOnlyALabelThatIsTheFieldsNameAndStandsOnceGivesItsValue(t *testing.T) {
	for want, c := range map[string][2]string{
		"978 1":       {book, "isbn_13"},
		"Heron Press": {"<h3>Publisher</h3><p>Heron Press<p>More", "publisher"},
		"":            {"<p>Price: 3<p>Price: 4<p>List price: 5", "price"},
	} {
		if got, ok := read(c[0]).Labelled(Field{Name: c[1]}); got.Text != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", c[1], got.Text, ok, want)
		}
	}
}

func TestAValueCopiedUpToACutIsMadeWhole(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat("Two sisters cross a dry sea. ", 12))
	page := read("<h1>Salt Roads</h1><p>About: " + long + "</p>" + filler(20))
	_, shown, _ := strings.Cut(strings.Split(page.Lead(), "\n")[1], "About: ")
	if !strings.HasSuffix(shown, "…") || page.Whole(shown) != long || page.Whole("Two sisters") != "Two sisters" {
		t.Errorf("%q becomes %q", shown, page.Whole(shown))
	}
}

func TestASitesLogoIsNotThePagesHeading(t *testing.T) {
	html := `<title>Ida Vance Scores, News - Rowing Weekly</title><h1><a href="/">RW</a> <a href="/crews">Crews</a></h1>` +
		strings.Repeat("<p>Subscribe to our letter, and hear of every regatta first.", 20) + `<div>Ida Vance #4</div><p>Seat: bow`
	lead := New(dom.Parse("https://rowing.example/4", html).View(dom.ViewOptions{})).Lead()
	if !strings.Contains(lead, "Ida Vance #4\nSeat: bow") {
		t.Errorf("the lead is\n%s", lead)
	}
}
