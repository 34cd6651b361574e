package dom

import (
	"strings"
)

// How much structured data a view holds, in bytes.
const (
	maxLinkedData = 6000
	maxState      = 1500  // beside a page's own text
	maxBareState  = 60000 // on a page with next to no text
	maxDataValue  = 300
	littleText    = 400
)

// about returns what a page says about itself outside its visible text.
func (p *Page) about(options ViewOptions, textSize int) []Line {
	root := p.Root()
	var lines []Line
	add := func(name, value string) {
		if value != "" {
			lines = append(lines, Line{Text: name + ": " + value, At: root})
		}
	}
	for title := range root.Find("title") {
		add("Title", title.Text())
		break
	}
	for meta := range root.Find("meta") {
		name, content := meta.Attr("property")+meta.Attr("name"), Squeeze(meta.Attr("content"))
		if meta.Parent().Hidden() && name == "" {
			name = meta.Attr("itemprop")
		} else if !describes(name) {
			continue
		}
		if name != "" && (options.Links || !isAddress(content)) {
			add("Meta "+name, shorten(content))
		}
	}
	state := maxState
	if textSize < littleText {
		state = maxBareState
	}
	left := map[string]int{linkedDataTag: maxLinkedData, stateTag: state}
	for top := range p.Data().Root().Children() {
		var text strings.Builder
		writeData(&text, top, options, left[top.Tag()])
		// A part of linked data is still of use. A part of a large state seldom is.
		if left[top.Tag()] > 0 && (top.Tag() == linkedDataTag || text.Len() <= left[stateTag] || textSize < littleText) {
			left[top.Tag()] -= text.Len()
			add("Data", text.String())
		}
	}
	return lines
}

func describes(meta string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(meta), ":")
	switch prefix {
	case "og", "product", "article", "book", "description", "author", "date":
		return true
	}
	return false
}

// isAddress is true for a web address, but not for a term of a vocabulary.
func isAddress(s string) bool {
	return strings.HasPrefix(s, "http") && strings.Contains(s, "://") && !strings.Contains(s, "schema.org/")
}

func shorten(s string) string {
	if len(s) <= maxDataValue || isAddress(s) {
		return s
	}
	return strings.ToValidUTF8(s[:maxDataValue], "") + "…"
}

func writeData(out *strings.Builder, n Node, options ViewOptions, limit int) {
	if first := n.First(); first.OK() && first.IsText() {
		out.WriteString(shorten(first.Text()))
		return
	}
	out.WriteString(n.Attr("class") + "{")
	separator := ""
	for child := range n.Children() {
		if child.Size() == 1 || child.Size() == 2 && !options.Links && isAddress(child.Text()) {
			continue
		}
		if out.Len() > limit {
			out.WriteString("…")
			break
		}
		out.WriteString(separator + child.Tag() + ": ")
		writeData(out, child, options, limit)
		separator = ", "
	}
	out.WriteByte('}')
}
