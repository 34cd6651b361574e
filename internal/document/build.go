package document

import (
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/document/block"
	"github.com/rote/rote/internal/fault"
)

// Limits of the tree, which are about those of the largest HTML page.
const (
	maxText   = 32 << 20
	maxBlocks = 1_000_000
)

// A budget counts what a document is made into, since a small file can repeat one long text many times.
type budget struct{ text, blocks int }

func (b *budget) check() error {
	switch {
	case b.text > maxText:
		return fault.New(fault.DocumentTooLarge, "the document has more than %d MB of text", maxText>>20)
	case b.blocks > maxBlocks:
		return fault.New(fault.DocumentTooLarge, "the document has more than %d paragraphs and cells", maxBlocks)
	}
	return nil
}

type builder struct {
	*dom.Builder
	budget
	redact func(string) string
}

func build(url string, c content, redact func(string) string) (*dom.Page, error) {
	if redact == nil {
		redact = func(text string) string { return text }
	}
	b := &builder{Builder: dom.NewBuilder(url), redact: redact}
	hidden := dom.State{Hidden: true}
	b.Open("html", []dom.Attr{{Name: "data-document"}}, dom.State{})
	b.Open("head", nil, hidden)
	if c.title != "" {
		b.Open("title", nil, hidden)
		b.Text(redact(c.title))
		b.Close()
	}
	for _, meta := range [][2]string{{"author", c.author}, {"dcterms.created", c.created}} {
		if meta[1] != "" {
			b.Open("meta", []dom.Attr{{Name: "name", Value: meta[0]}, {Name: "content", Value: redact(meta[1])}}, hidden)
			b.Close()
		}
	}
	b.Close()
	b.block(block.Block{Tag: "body", Children: c.blocks})
	return b.Page(), b.check()
}

func (b *builder) block(n block.Block) {
	if b.blocks++; b.check() != nil {
		return
	}
	var attrs []dom.Attr
	if n.Colspan > 1 {
		attrs = append(attrs, dom.Attr{Name: "colspan", Value: strconv.Itoa(n.Colspan)})
	}
	if n.Rowspan > 1 {
		attrs = append(attrs, dom.Attr{Name: "rowspan", Value: strconv.Itoa(n.Rowspan)})
	}
	b.Open(n.Tag, attrs, dom.State{})
	// Headings and headers are bold as a matter of course.
	plain := n.Tag == "th" || len(n.Tag) == 2 && n.Tag[0] == 'h'
	for _, s := range b.redacted(n.Spans) {
		s.Bold = s.Bold && !plain
		b.span(s, n.Tag == "pre")
	}
	for _, child := range n.Children {
		b.block(child)
	}
	b.Close()
}

// redacted takes secrets out of spans. One that lies across several costs them their styles.
func (b *builder) redacted(spans []block.Span) []block.Span {
	var whole strings.Builder
	for _, s := range spans {
		whole.WriteString(s.Text)
	}
	if clean := b.redact(whole.String()); clean != whole.String() {
		return []block.Span{{Text: clean}}
	}
	return spans
}

func (b *builder) span(s block.Span, preformatted bool) {
	if b.text += len(s.Text) + len(s.Link); b.check() != nil {
		return
	}
	opened := 0
	open := func(is bool, tag string, attrs ...dom.Attr) {
		if is && strings.TrimSpace(s.Text) != "" {
			b.Open(tag, attrs, dom.State{Struck: tag == "s"})
			opened++
		}
	}
	open(s.Link != "", "a", dom.Attr{Name: "href", Value: b.redact(s.Link)})
	open(s.Struck, "s")
	open(s.Raised, "sup")
	open(s.Lowered, "sub")
	open(s.Bold, "b")
	open(s.Italic, "i")
	for rest, more := strings.ToValidUTF8(s.Text, "\ufffd"), true; more; {
		line := rest
		if more = !preformatted; more {
			line, rest, more = strings.Cut(rest, "\n")
		}
		if b.Text(line); more {
			b.block(block.Block{Tag: "br"})
		}
	}
	for range opened {
		b.Close()
	}
}
