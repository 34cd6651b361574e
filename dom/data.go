package dom

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
)

// The tags of the top elements of Page.Data.
const (
	linkedDataTag = "json-ld"
	stateTag      = "json"
)

const maxDataDepth = 48

// Data returns the JSON in the page's scripts as a page of its own, so that whatever finds a value in markup finds it
// there too. Each key is an element, repeated for each item of an array, with "@type" as its class. Each script is a
// "json-ld" element, or a "json" element whose class is the script's id or the variable that the JSON is assigned to.
func (p *Page) Data() *Page {
	p.dataOnce.Do(func() {
		b := NewBuilder(cmp.Or(p.bases[0], p.url))
		b.data = true
		for script := range p.Root().Embedded() {
			tag := stateTag
			if b.escaped = script.Linked; script.Linked {
				tag = linkedDataTag
			}
			b.value(tag, script.Name, gjson.Parse(script.JSON), 0)
		}
		p.data = b.Page()
	})
	return p.data
}

func (b *Builder) value(key, class string, v gjson.Result, depth int) {
	switch {
	case v.Type == gjson.Null || depth > maxDataDepth || key == "":
		return
	case v.IsArray():
		for _, item := range v.ForEach {
			if item.IsArray() {
				b.Open(key, nil, State{Block: true})
				b.value("item", "", item, depth+1)
				b.Close()
			} else {
				b.value(key, class, item, depth+1)
			}
		}
		return
	}
	if v.IsObject() && class == "" {
		class = v.Get(`\@type`).Str
	}
	var attrs []Attr
	if class != "" {
		attrs = []Attr{{"class", class}}
	}
	b.Open(key, attrs, State{Block: true})
	switch v.Type {
	case gjson.JSON:
		for key, item := range v.ForEach {
			if key.Str != "@type" && key.Str != "@context" {
				b.value(key.Str, "", item, depth+1)
			}
		}
	case gjson.String:
		// An address keeps its "&copy=1".
		if b.escaped && !isAddress(v.Str) {
			v.Str = html.UnescapeString(v.Str)
		}
		b.Text(v.Str)
	default:
		b.Text(v.Raw)
	}
	b.Close()
}

// How much structured data a view holds, in bytes.
const (
	maxLinkedData = 6000
	maxState      = 1500  // beside a page's own text
	maxBareState  = 60000 // on a page with next to no text
	maxDataValue  = 300
	littleText    = 400
)

// about returns what a page says about itself outside its visible text.
func (p *Page) about(options ViewOptions, textSize int) (lines []Line) {
	root := p.Root()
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

// describes reports whether a meta tag of this name says what the page is about.
func describes(meta string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(meta), ":")
	return slices.Contains([]string{"og", "product", "article", "book", "description", "author", "date"}, prefix)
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
