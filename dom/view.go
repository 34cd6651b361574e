package dom

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ViewOptions say what a view needs beyond the page's text.
type ViewOptions struct {
	Links bool // the targets of links and images
	Dates bool // the machine-readable form of time elements
}

// Line is one line of a view.
type Line struct {
	Text string
	// At is the node at which the line starts. It is the root for what the page says about itself: its title, meta tags
	// and structured data.
	At Node
	// Header is set for the line that names the columns of the lines below.
	Header bool
}

// JoinLines returns the text of some lines.
func JoinLines(lines []Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return strings.Join(texts, "\n")
}

const (
	maxOptions  = 12 // shown of one select element
	maxCellSize = 60 // nodes; a table with larger cells lays out a page
)

// View returns the page as a reader would take it in, in light Markdown: visible text, then the title, meta tags and
// structured data. Scripts, styles and hidden nodes are left out, and merged cells are repeated.
func (p *Page) View(options ViewOptions) []Line {
	if p.IsData() {
		return p.dataView(options)
	}
	v := viewer{ViewOptions: options, said: map[string]bool{}}
	for n := range p.Root().All() {
		if n.IsText() && !n.Hidden() {
			v.said[n.Text()] = true
		}
	}
	v.children(p.Root())
	v.endLine()
	return append(v.lines, p.about(options, v.size)...)
}

type viewer struct {
	ViewOptions
	lines  []Line
	size   int
	said   map[string]bool // text that needs no repeating from an attribute
	line   strings.Builder
	at     Node
	prefix string // goes before the next text
	space  bool
	inline int // above 0 inside a table row or a link, where blocks do not end the line
}

func (v *viewer) children(n Node) {
	for child := range n.Children() {
		v.node(child)
	}
}

func (v *viewer) node(n Node) {
	v.space = v.space || n.raw().flags&afterSpace != 0
	if n.raw().flags&(isPre|afterBreak) == isPre|afterBreak && v.inline == 0 {
		v.endLine()
		v.prefix += n.page.indents.of(n.i)
	}
	switch {
	case n.IsText():
		if !n.Hidden() {
			v.text(n)
		}
	case n.Hidden():
		if name := n.Attr("itemprop"); name != "" && n.Tag() == "meta" && !n.Parent().Hidden() {
			v.note(n, name+": "+n.Attr("content"))
		}
		v.children(n)
	case n.Block():
		v.endLine()
		v.element(n)
		v.endLine()
	default:
		v.space = v.space || v.runsInto(n)
		v.element(n)
	}
}

func (v *viewer) text(n Node) {
	for rest, more := n.page.decoded(n.raw()), true; more; {
		line := rest
		if more = n.raw().flags&isPre != 0; more {
			line, rest, more = strings.Cut(rest, "\n")
		}
		text, before, after := squeeze(line)
		if n.raw().flags&isPre != 0 && v.line.Len() == 0 && text != "" {
			v.prefix += indentOf(line)
		}
		v.space = v.space || before
		v.write(n, text)
		if v.space = v.space || after; more {
			v.endLine()
		}
	}
}

// runsInto reports whether an inline element would read as one word or number with what is before it, as raised cents
// would, or a label that a style sets apart.
func (v *viewer) runsInto(n Node) bool {
	line := v.line.String()
	if line == "" || n.Size() > maxCellSize {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(line)
	first, _ := utf8.DecodeRuneInString(n.Text())
	if unicode.IsDigit(last) && unicode.IsDigit(first) {
		return true
	}
	return n.Prev().OK() && !n.Prev().IsText() && (unicode.IsLetter(last) || unicode.IsDigit(last)) &&
		(unicode.IsUpper(first) || unicode.IsDigit(first))
}

func (v *viewer) element(n Node) {
	if n.Struck() && !n.Parent().Struck() && n.HasText() {
		v.wrap(n, "~~", "~~")
		return
	}
	switch tag := n.Tag(); tag {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		v.lead(n, strings.Repeat("#", int(tag[1]-'0'))+" ")
	case "li":
		v.lead(n, "- ")
	case "table":
		v.table(n)
	case "a":
		v.link(n)
	case "img":
		v.image(n)
	case "select":
		v.options(n)
	case "input":
		if kind := n.Attr("type"); kind != "hidden" && kind != "password" && kind != "radio" && kind != "checkbox" {
			v.note(n, n.Attr("value"))
		}
	default:
		v.children(n)
		if tag == "time" && v.Dates {
			v.note(n, n.Attr("datetime"))
		}
	}
	if n.HasAttr("disabled") && n.Tag() == "button" && n.HasText() {
		v.note(n, "disabled")
	}
	v.label(n)
}

// label adds what an element says only in an attribute: the meaning of an icon, or the whole of a text that is cut
// short.
func (v *viewer) label(n Node) {
	label := n.Attr("aria-label")
	if label == "" && n.Tag() != "img" {
		label = n.Attr("title")
	}
	if label == "" || n.Size() > maxCellSize {
		return
	}
	if text := n.Text(); text == "" && n.Tag() != "a" && n.Tag() != "button" || strings.HasSuffix(text, "...") ||
		strings.HasSuffix(text, "…") {
		v.note(n, label)
	}
}

func (v *viewer) lead(n Node, prefix string) {
	if v.inline == 0 {
		v.prefix = prefix
	}
	v.children(n)
	v.prefix = ""
}

func (v *viewer) wrap(n Node, open, end string) {
	v.prefix += open
	v.inline++
	v.children(n)
	v.inline--
	if v.prefix != "" {
		v.write(n, "link")
	}
	v.line.WriteString(end)
}

func (v *viewer) link(n Node) {
	target := ""
	if href := n.Attr("href"); v.Links && !strings.HasPrefix(href, "javascript:") && !strings.HasPrefix(href, "#") {
		target = n.address(href)
	}
	if target == "" {
		v.children(n)
		return
	}
	v.wrap(n, "[", "]("+target+")")
}

func (v *viewer) image(n Node) {
	alt := Squeeze(n.Attr("alt"))
	if src := n.Attr("src"); v.Links && src != "" && !strings.HasPrefix(src, "data:") {
		v.write(n, "!["+alt+"]("+n.address(src)+")")
	} else if utf8.RuneCountInString(alt) <= 60 {
		v.note(n, alt)
	}
}

// address resolves ref, and leaves out the page's own origin.
func (n Node) address(ref string) string {
	if ref == "" {
		return ""
	}
	target, origin := n.Resolve(ref), n.page.Root().Resolve("/")
	if path, ok := strings.CutPrefix(target, origin); ok && origin != "" && !strings.HasPrefix(path, "/") {
		return "/" + path
	}
	return target
}

func (v *viewer) options(n Node) {
	var shown []string
	count := 0
	for option := range n.Find("option") {
		if option.HasAttr("selected") {
			shown = append(shown, option.Text()+" (selected)")
		} else if count < maxOptions {
			shown = append(shown, option.Text())
		}
		count++
	}
	if count > len(shown) {
		shown = append(shown, "…")
	}
	v.note(n, strings.Join(shown, " / "))
}

func (v *viewer) table(n Node) {
	t := NewTable(n)
	for _, cells := range t.cells {
		if slices.ContainsFunc(cells, func(cell Node) bool { return cell.OK() && cell.Size() > maxCellSize }) {
			v.children(n)
			return
		}
	}
	for child := range n.Children() {
		if tag := child.Tag(); tag != "tr" && tag != "thead" && tag != "tbody" && tag != "tfoot" {
			v.node(child)
		}
	}
	for r := range t.rows {
		v.endLine()
		v.row(t, r)
	}
}

func (v *viewer) row(t *Table, r int) {
	v.inline++
	bars := 0
	for c, cell := range t.cells[r] {
		// Without headers there are no columns to keep in line.
		if c > 0 && cell == t.cells[r][c-1] && (len(t.headers) == 0 || t.spansRow(r)) {
			continue
		}
		if c > 0 && (len(t.headers) > 0 || bars == 0 && v.line.Len() > 0) {
			bars++
		}
		if !cell.OK() {
			continue
		}
		v.prefix, v.space = strings.Repeat("| ", bars), true
		before := v.line.Len()
		if v.element(cell); v.line.Len() > before {
			bars = 0
		}
		v.prefix = ""
	}
	v.inline--
	if v.inline == 0 && v.line.Len() > 0 {
		v.at = t.rows[r]
		v.endLine()
		v.lines[len(v.lines)-1].Header = r < t.body
	}
}

func (v *viewer) note(n Node, text string) {
	if text = Squeeze(text); text != "" && (!v.said[text] || n.Tag() != "img") {
		v.said[text], v.space = true, true
		v.write(n, "("+text+")")
		v.space = true
	}
}

func (v *viewer) write(n Node, text string) {
	if text == "" {
		return
	}
	if v.line.Len() == 0 {
		v.at = n
	} else if v.space {
		v.line.WriteByte(' ')
	}
	v.line.WriteString(v.prefix)
	v.line.WriteString(text)
	v.prefix, v.space = "", false
}

func (v *viewer) endLine() {
	if v.inline > 0 {
		v.space = true
	} else if v.line.Len() > 0 {
		v.lines = append(v.lines, Line{Text: v.line.String(), At: v.at})
		v.size += v.line.Len()
		v.line.Reset()
	}
}
