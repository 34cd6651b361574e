package markdown

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/rote/rote/internal/fault"
)

const (
	// maxCells limits the cells of a page's tables, with each merged cell counted in every place that it covers.
	maxCells = 2_000_000
	// maxRepeated limits the text that is repeated for merged cells.
	maxRepeated = 32 << 20
)

// simplify rewrites what Markdown has no form for, and the converter would run together.
func simplify(root *html.Node) error {
	cells, repeated := 0, 0
	for _, n := range slices.Collect(root.Descendants()) {
		switch {
		case is(n, "pre"):
			flattenCode(n)
		case is(n, "table") && isLayout(n):
			unwrapTable(n)
		case is(n, "table"):
			c, r := flattenCells(n)
			if cells, repeated = cells+c, repeated+r; cells > maxCells || repeated > maxRepeated {
				return fault.New(fault.PageTooLarge,
					"the page's tables are too large for Markdown, with their merged cells repeated")
			}
		case is(n, "dt", "dd", "summary", "figcaption"):
			rename(n, "div")
		case is(n, "sup") && measure(n).links == 0 && measure(n).letters > 0:
			n.InsertBefore(textNode("^"), n.FirstChild) // or 10 to the 3 would read as 103
		}
	}
	return nil
}

var language = regexp.MustCompile(`(?:^|\s)(?:language|lang|highlight(?:-source)?)-([\w+#]+)`)

// flattenCode leaves a pre element with its lines of text, and the name of their language.
func flattenCode(pre *html.Node) {
	var text strings.Builder
	name := ""
	for n, up := pre, 0; n != nil && up < 3 && name == ""; n, up = n.Parent, up+1 {
		name = languageOf(n)
	}
	for n := range pre.Descendants() {
		switch {
		case n.Type == html.TextNode:
			text.WriteString(n.Data)
		case is(n, "br"), startsLine(n) && text.Len() > 0 && !strings.HasSuffix(text.String(), "\n"):
			text.WriteByte('\n')
		case is(n, "code") && languageOf(n) != "":
			name = languageOf(n)
		}
	}
	pre.FirstChild, pre.LastChild, pre.Attr = nil, nil, nil
	if name != "" && name != "default" && name != "none" {
		pre.Attr = []html.Attribute{{Key: "class", Val: "language-" + name}}
	}
	pre.AppendChild(textNode(strings.Trim(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\n")))
}

// startsLine holds for a second code element too, which shows the same in another language.
func startsLine(n *html.Node) bool {
	return is(n, "div", "p", "li") || is(n, "code") && n.PrevSibling != nil && is(n.PrevSibling, "code")
}

func languageOf(n *html.Node) string {
	if m := language.FindStringSubmatch(attr(n, "class") + " language-" + attr(n, "data-lang")); m != nil {
		return m[1]
	}
	return ""
}

func rowsOf(table *html.Node) (rows []*html.Node) {
	for child := range table.ChildNodes() {
		if is(child, "tr") {
			rows = append(rows, child)
		} else if is(child, "thead", "tbody", "tfoot") {
			rows = append(rows, rowsOf(child)...)
		}
	}
	return rows
}

func cellsOf(row *html.Node) []*html.Node {
	return slices.DeleteFunc(slices.Collect(row.ChildNodes()), func(n *html.Node) bool { return !is(n, "td", "th") })
}

// isLayout reports whether a table only places things on the page.
func isLayout(table *html.Node) bool {
	rows := rowsOf(table)
	hasHeader := len(rows) > 1 && slices.ContainsFunc(cellsOf(rows[0]), func(cell *html.Node) bool { return is(cell, "th") })
	hasColumns := slices.ContainsFunc(rows, func(row *html.Node) bool { return len(cellsOf(row)) > 1 })
	return attr(table, "role") == "presentation" || first(table, "table") != nil || !hasColumns && !hasHeader ||
		!hasHeader && (len(rows) == 1 || first(table, "h1", "h2", "h3", "pre") != nil)
}

// unwrapTable makes a block of each row, in which cells of a line of text stay side by side.
func unwrapTable(table *html.Node) {
	for _, row := range rowsOf(table) {
		for _, cell := range cellsOf(row) {
			cell.AppendChild(textNode(" "))
			rename(cell, "span")
		}
		rename(row, "div")
		rename(row.Parent, "div")
	}
	rename(table, "div")
}

// flattenCells leaves only text and line breaks in a table's cells. It returns at most how many cells the table has once
// the merged ones are repeated, and how much text that repeats.
func flattenCells(table *html.Node) (cells, repeated int) {
	const maxColumns = 256
	rows, widest := rowsOf(table), 0
	for i, row := range rows {
		width := 0
		for _, cell := range cellsOf(row) {
			across, down := span(cell, "colspan", maxColumns), span(cell, "rowspan", len(rows)-i)
			cell.Attr = []html.Attribute{{Key: "colspan", Val: strconv.Itoa(across)}, {Key: "rowspan", Val: strconv.Itoa(down)}}
			if width += across; across*down > 1 {
				cells, repeated = cells+across*down, repeated+across*down*len(textOf(cell))
			}
			for _, n := range slices.Collect(cell.Descendants()) {
				if isHeading(n) || is(n, "p", "div", "li", "ul", "ol", "dl", "dt", "dd", "blockquote", "hr", "pre") {
					if !is(n, "ul", "ol", "dl") && hasTextBefore(n) {
						n.Parent.InsertBefore(element("br"), n)
					}
					if n.AppendChild(textNode(" ")); is(n, "pre") {
						rename(n, "code")
					} else {
						rename(n, "span")
					}
				}
			}
		}
		widest = max(widest, width)
	}
	return cells + widest*len(rows), repeated
}

func span(cell *html.Node, name string, most int) int {
	n, _ := strconv.Atoi(attr(cell, name)) // without one, it is 1
	return min(max(n, 1), most)
}

// hasTextBefore reports whether something precedes an element in its cell, other than a line break.
func hasTextBefore(n *html.Node) bool {
	for ; !is(n, "td", "th"); n = n.Parent {
		for before := n.PrevSibling; before != nil; before = before.PrevSibling {
			if is(before, "br") {
				return false
			} else if before.Type == html.ElementNode || strings.TrimSpace(before.Data) != "" {
				return true
			}
		}
	}
	return false
}
