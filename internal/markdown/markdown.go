// Package markdown gives a page's main text as Markdown, with what the page says about it. It does no I/O.
//
// It copies what a reader sees (visible.go), takes out what surrounds the text on every page (furniture.go), and has
// Readability point at the text in what is left (locate.go). Readability's own copy is not used, since it drops tables,
// lists and code that score badly.
package markdown

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
)

// An Article is a page's main text. What the page does not say is empty.
type Article struct {
	Title, Author string
	// Date is the day on which it was published, as in 2027-03-04.
	Date     string
	Markdown string
	// Links are the web addresses that the text links to, each once and in order.
	Links []string
	// Letters is how many the text has outside its headings and links.
	Letters int
}

// maxNodes limits a page, as the libraries hold several copies of it.
const maxNodes = 1_000_000

// FromPage returns the main text of a web page, which is raw if no browser has drawn it. The error is a fault that says
// why there is none.
func FromPage(p *dom.Page, raw bool) (*Article, error) {
	if err := checkSize(p); err != nil {
		return nil, err
	}
	root := visible(p)
	body := cmp.Or(first(root, "body"), root)
	if raw {
		hideByStyle(p, body)
	}
	removeFurniture(body)
	main, found := locate(root, body)
	if err := checkText(p, main); err != nil {
		return nil, err
	}
	a := &Article{Title: titleOf(p, main, found.Title()), Author: authorOf(p, found.Byline()), Date: dateOf(p, main)}
	return a, a.write(main)
}

// FromDocument returns all the text of a document's page, but for its running headers and footers.
func FromDocument(p *dom.Page) (*Article, error) {
	if err := checkSize(p); err != nil {
		return nil, err
	}
	body := visible(p)
	body = cmp.Or(first(body, "body"), body)
	remove(body, func(n *html.Node) bool { return is(n, "header", "footer") })
	if measure(body).letters == 0 {
		return nil, fault.New(fault.NoRecord, "the document has no text")
	}
	a := &Article{Title: documentTitle(p, body), Author: named(meta(p, "author")), Date: day(meta(p, "dcterms.created"))}
	return a, a.write(body)
}

func checkSize(p *dom.Page) error {
	if p.Root().Size() > maxNodes {
		return fault.New(fault.PageTooLarge, "the page has more than %d elements and texts, too many for Markdown", maxNodes)
	}
	return nil
}

var converters = sync.Pool{New: func() any {
	return converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithHeaderPromotion(false),
			table.WithSpanCellBehavior(table.SpanBehaviorMirror),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
}}

func (a *Article) write(main *html.Node) error {
	seen := map[string]bool{}
	a.Letters, a.Links = measure(main).prose(), []string{}
	for n := range main.Descendants() {
		if href := attr(n, "href"); is(n, "a") && strings.HasPrefix(href, "http") && !seen[href] {
			seen[href], a.Links = true, append(a.Links, href)
		}
	}
	holder := element("div")
	if main.Parent != nil {
		main.Parent.RemoveChild(main)
	}
	if holder.AppendChild(main); !is(main, "table", "pre", "ul", "ol", "dl", "p", "blockquote") {
		rename(main, "div")
	}
	if err := simplify(holder); err != nil {
		return err
	}
	c := converters.Get().(*converter.Converter) //nolint:forcetypeassert // the pool holds nothing else
	defer converters.Put(c)
	written, err := c.ConvertNode(holder)
	if err != nil {
		return fmt.Errorf("write Markdown: %w", err)
	}
	a.Markdown = string(written)
	return nil
}

// telling matches what carries a text's meaning: words, figures, currency signs, and the marks of what is crossed out.
var telling = regexp.MustCompile(`[\pL\pN]+|\p{Sc}|~~`)

// controls are the words of what scripts add to a text without changing it.
var controls = strings.Fields("copy copied to clipboard link permalink anchor share print expand collapse toggle")

// Agrees reports whether the article of a page's HTML says what that of the rendered page does. The words of a control that a
// script adds make no difference. Any other does, since one word parts "In stock" from "Not in stock".
func (a *Article) Agrees(rendered *Article) bool {
	more := map[string]int{}
	for _, word := range telling.FindAllString(a.Markdown, -1) {
		more[word]--
	}
	for _, word := range telling.FindAllString(rendered.Markdown, -1) {
		more[word]++
	}
	for word, n := range more {
		if n < 0 || n > 0 && !slices.Contains(controls, strings.ToLower(word)) {
			return false
		}
	}
	return a.Author == rendered.Author && a.Date == rendered.Date
}
