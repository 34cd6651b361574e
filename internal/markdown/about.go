package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// meta returns the content of the first of the named meta tags that the page has.
func meta(p *dom.Page, names ...string) string {
	for _, name := range names {
		for n := range p.Root().Find("meta") {
			has := func(attribute string) bool { return strings.EqualFold(n.Attr(attribute), name) }
			if content := dom.Squeeze(n.Attr("content")); content != "" && (has("name") || has("property") || has("itemprop")) {
				return content
			}
		}
	}
	return ""
}

// described returns a property of what the page's JSON-LD says that it is, and not of a review or a comment on that.
func described(p *dom.Page, key string) (values []dom.Node) {
	for script := range p.Data().Root().Find("json-ld") {
		for n := range script.Find(key) {
			if holder := n.Parent(); (holder == script || holder.Tag() == "@graph" || holder.Tag() == "mainEntity") &&
				(values == nil || values[0].Parent() == holder) {
				values = append(values, n)
			}
		}
	}
	return values
}

func titleTag(p *dom.Page) string {
	for n := range p.Root().Find("title") {
		return n.Text()
	}
	return ""
}

// titleOf prefers the text's own heading, if the page's title bears it out, since that lacks the site's name.
func titleOf(p *dom.Page, main *html.Node, guessed string) string {
	stated, heading := cmp.Or(meta(p, "og:title"), titleTag(p)), ""
	for _, tags := range [][]string{{"h1"}, {"h2"}} {
		if n := first(main, tags...); n != nil {
			text := textOf(n)
			if heading = cmp.Or(heading, text); text != "" && strings.Contains(strings.ToLower(stated), strings.ToLower(text)) {
				return text
			}
		}
	}
	if first(main, "h1") != nil {
		return cmp.Or(meta(p, "og:title"), heading, stated)
	}
	return cmp.Or(dom.Squeeze(guessed), stated, heading)
}

// unnamed matches what programs write where their user gave no title or name.
var unnamed = regexp.MustCompile(`(?i)^(\(?(anonymous|untitled|unknown|unspecified)\)?|python-docx|openpyxl|xuri|` +
	`word document|microsoft word - .*|about:blank|https?://.*|.*\.(docx?|xlsx?|pdf|dvi|html?|odt))$`)

func named(text string) string {
	if unnamed.MatchString(text) {
		return ""
	}
	return text
}

func documentTitle(p *dom.Page, body *html.Node) string {
	if n := first(body, "h1"); n != nil {
		return cmp.Or(named(titleTag(p)), textOf(n))
	}
	return named(titleTag(p))
}

var (
	by       = regexp.MustCompile(`(?i)^((written|posted|published) )?(by|von|par|por|author):? `)
	afterWho = regexp.MustCompile(`\s*([|·•—]|\s-\s|,? (on|am|le) |,? \d).*`)
)

var bylineMark = regexp.MustCompile(`(?i:byline|dateline|writtenby)|(?i:authors?)([^a-z]|$)`)

// isMarkedAsByline holds Readability's byline against the page. It takes any id with "author" in it for a mark, and a manual
// makes ids of its headings, such as "Mapping authors".
func isMarkedAsByline(p *dom.Page, byline string) bool {
	for n := range p.Root().All() {
		if n.IsText() {
			continue
		}
		marks := n.Attr("class") + " " + n.Attr("rel") + " " + n.Attr("itemprop")
		if id := n.Attr("id"); id == "byline" || id == "author" && !strings.HasPrefix(strings.ToLower(byline), id) {
			marks = id
		}
		if bylineMark.MatchString(marks) && n.HasText() {
			return true
		}
	}
	return false
}

func authorOf(p *dom.Page, byline string) string {
	if byline != "" && !isMarkedAsByline(p, byline) {
		byline = ""
	}
	var names []string
	for _, author := range described(p, "author") {
		if author.First().OK() && author.First().IsText() {
			names = append(names, author.Text())
		}
		for child := range author.Children() {
			if child.Tag() == "name" {
				names = append(names, child.Text())
			}
		}
	}
	const longest = 100
	byline = by.ReplaceAllString(dom.Squeeze(byline), "")
	if dates := literal.Dates(byline); len(dates) > 0 {
		byline = byline[:dates[0].From] + "0" // what stands before a figure goes with it, as "on" does
	}
	if byline = afterWho.ReplaceAllString(byline, ""); len(byline) > longest || strings.HasSuffix(byline, ":") || byline == "0" {
		byline = ""
	}
	names = slices.DeleteFunc(names, func(name string) bool { return named(name) == "" })
	return cmp.Or(strings.Join(names, ", "), named(meta(p, "author", "article:author", "dc.creator", "citation_author")),
		named(byline))
}

func dateOf(p *dom.Page, main *html.Node) string {
	for _, n := range described(p, "datePublished") {
		if date := day(n.Text()); date != "" {
			return date
		}
	}
	stated := meta(p, "article:published_time", "datePublished", "date", "dc.date", "dcterms.created", "dcterms.date",
		"citation_publication_date", "pubdate")
	if date := day(stated); date != "" {
		return date
	}
	// A time in a sentence, a table or a list is of something that the text tells of.
	for n := range main.Descendants() {
		if is(n, "time") || attr(n, "itemprop") == "datePublished" {
			const byline = 80
			inText := around(n, func(n *html.Node) bool { return is(n, "td", "blockquote") }) != nil ||
				is(n.Parent, "p", "li") && measure(n.Parent).letters > byline
			if !inText && !isOtherTime(n) {
				return day(cmp.Or(attr(n, "datetime"), attr(n, "content"), textOf(n)))
			}
		}
	}
	return ""
}

var (
	ofChange      = regexp.MustCompile(`(?i)updated|modified|edited|revised|aktualisiert|geändert|mis à jour|actualizado`)
	ofPublication = regexp.MustCompile(`(?i)publi|posted|pubdate|byline|meta`)
)

// isOtherTime reports the time of a change, or one in a list that says nothing of publication, such as a list of events.
func isOtherTime(n *html.Node) bool {
	says := attr(n, "itemprop") + " " + attr(n, "class")
	if before := n.PrevSibling; before != nil {
		says += " " + cmp.Or(textOf(before), before.Data)
	}
	if ofPublication.MatchString(says) {
		return false
	}
	isByline := func(n *html.Node) bool {
		return is(n, "header", "footer") || ofPublication.MatchString(attr(n, "class"))
	}
	return ofChange.MatchString(says) || is(n.Parent, "li") && textOf(n.Parent) != textOf(n) && around(n, isByline) == nil
}

// day reads only the forms of a date in which day and month cannot be mistaken for each other.
func day(text string) string {
	for _, layout := range []string{time.DateOnly, "2006/01/02"} {
		if date, err := time.Parse(layout, text[:min(len(text), len(layout))]); err == nil {
			return date.Format(time.DateOnly)
		}
	}
	for _, layout := range []string{"January 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006", time.RFC1123,
		time.RFC1123Z} {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Format(time.DateOnly)
		}
	}
	return ""
}
