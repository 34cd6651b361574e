package document

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/document/block"
)

// A paragraph of a docx is a heading, an item of a list, a line of code or plain text.
type paragraph struct {
	block.Block
	// list is ul for an item with a bullet, and level is how deep it is nested.
	list  string
	level int
	// boxes are the text boxes that are anchored in it.
	boxes []block.Block
}

// A field is text that Word works out from an instruction, such as a link or a page's number.
type field struct {
	instruction string
	// shown is set once the instruction has ended and its result begins.
	shown bool
}

var (
	headingStyle = regexp.MustCompile(`(?i)^heading ?([1-9])$`)
	codeStyle    = regexp.MustCompile(`(?i)preformatted|source ?code|^code`)
	linkField    = regexp.MustCompile(`^\s*HYPERLINK\s+"([^"]+)"`)
)

// property returns one that a paragraph or a run sets itself, or has from its style or those that that is based on.
func (d *docx) property(own *element, style, name string) *element {
	const longestChain = 16
	if found := own.child(name); found != nil || own == nil {
		return found
	}
	s := d.styles[own.child(style).val()]
	for range longestChain {
		if found := s.child(own.name, name); found != nil || s.child("basedOn") == nil {
			return found
		}
		s = d.styles[s.child("basedOn").val()]
	}
	return nil
}

func (d *docx) paragraph(e *element) *paragraph {
	p := &paragraph{Block: block.Block{Tag: "p"}}
	d.inline(p, e, "")
	properties := e.child("pPr")
	id := properties.child("pStyle").val()
	name := id
	if style := d.styles[id]; id != "" {
		name = cmp.Or(style.child("name").val(), id)
	}
	outline, err := strconv.Atoi(d.property(properties, "pStyle", "outlineLvl").val())
	switch m := headingStyle.FindStringSubmatch(name); {
	case m != nil:
		p.Tag = "h" + min(m[1], "6")
	case strings.EqualFold(name, "title"):
		p.Tag = "h1"
	case err == nil && outline >= 0 && outline < 6:
		p.Tag = "h" + strconv.Itoa(outline+1)
	case codeStyle.MatchString(name):
		p.Tag = "pre"
	}
	if numbered := d.property(properties, "pStyle", "numPr"); numbered != nil && p.Text() != "" {
		level, _ := strconv.Atoi(numbered.child("ilvl").val())
		p.level = min(max(level, 0), levels-1)
		label, bulleted := d.numbers.next(numbered.child("numId").val(), p.level)
		switch {
		case bulleted && p.Tag == "p":
			p.list = "ul"
		case label != "":
			// People cite a clause by its number, so it is part of the text.
			p.Spans = append([]block.Span{{Text: label + " "}}, p.Spans...)
		}
	}
	return p
}

// inline adds the runs in an element to a paragraph.
func (d *docx) inline(p *paragraph, e *element, link string) {
	for _, c := range unwrapped(e) {
		switch c.name {
		case "r":
			d.run(p, c, link)
		case "hyperlink":
			target := d.links[c.id].Target
			if target != "" && c.value != "" {
				target += "#" + c.value
			}
			d.inline(p, c, target)
		case "fldSimple":
			d.fields = append(d.fields, field{c.value, true})
			open := len(d.fields) - 1
			d.inline(p, c, link)
			d.fields = d.fields[:min(open, len(d.fields))]
		case "pPr", "del", "moveFrom":
		default: // such as a formula
			d.inline(p, c, link)
		}
	}
}

func (d *docx) run(p *paragraph, r *element, link string) {
	has := func(name string) bool { return d.property(r.child("rPr"), "rStyle", name).on() }
	s := block.Span{Bold: has("b"), Italic: has("i"), Struck: has("strike") || has("dstrike")}
	height := d.property(r.child("rPr"), "rStyle", "vertAlign").val()
	s.Raised, s.Lowered = height == "superscript", height == "subscript"
	for _, c := range unwrapped(r) {
		s.Text, s.Link = "", link
		switch c.name {
		case "t":
			s.Text = c.text()
		case "tab", "ptab":
			s.Text = "\t"
		case "br", "cr":
			s.Text = "\n"
		case "sym":
			s.Text = symbolOf(c.id, c.value)
		case "noBreakHyphen":
			s.Text = "-"
		case "footnoteReference", "endnoteReference":
			n := len(d.notes) + 1
			d.notes[strings.TrimSuffix(c.name, "Reference")+c.id], s.Text = n, " ["+strconv.Itoa(n)+"]"
			s.Raised = false // its brackets set it off
		case "fldChar", "instrText":
			if box := c.child("ffData", "checkBox"); box != nil {
				ticked := cmp.Or(box.child("checked"), box.child("default")).on()
				p.Spans = block.Append(p.Spans, block.Span{Text: map[bool]string{false: "☐ ", true: "☒ "}[ticked]})
			}
			d.advanceField(c)
		case "drawing", "pict", "object":
			d.textBoxes(p, c)
		}
		if n := len(d.fields); n > 0 && s.Text != "" {
			if m := linkField.FindStringSubmatch(d.fields[n-1].instruction); !d.fields[n-1].shown {
				continue
			} else if m != nil {
				s.Link = m[1]
			}
		}
		if s.Text != "" && !has("vanish") {
			p.Spans = block.Append(p.Spans, s)
		}
	}
}

func (d *docx) advanceField(e *element) {
	const longest = 4096
	switch last := len(d.fields) - 1; {
	case e.value == "begin":
		d.fields = append(d.fields, field{})
	case last < 0:
	case e.value == "separate":
		d.fields[last].shown = true
	case e.value == "end":
		d.fields = d.fields[:last]
	case len(d.fields[last].instruction) < longest:
		d.fields[last].instruction += e.text()
	}
}

func (d *docx) textBoxes(p *paragraph, e *element) {
	for _, c := range unwrapped(e) {
		if c.name == "txbxContent" {
			p.boxes = append(p.boxes, d.blocks(c)...)
		} else {
			d.textBoxes(p, c)
		}
	}
}

// columns returns the cells of a paragraph that tabs part into several, or nil.
func (p *paragraph) columns() block.Row {
	if p.Tag != "p" || p.list != "" || !slices.ContainsFunc(p.Spans,
		func(s block.Span) bool { return strings.Contains(s.Text, "\t") }) {
		return nil
	}
	row := block.Row{{}}
	for _, s := range p.Spans {
		for i, text := range strings.Split(s.Text, "\t") {
			if i > 0 && len(row[len(row)-1].Spans) > 0 {
				row = append(row, block.Block{})
			}
			if s.Text = text; text != "" {
				row[len(row)-1].Spans = append(row[len(row)-1].Spans, s)
			}
		}
	}
	if len(row.Texts()) < 2 {
		return nil
	}
	return row
}

// addTo adds the paragraph to blocks, as a part of the last one if that is its list or its code.
func (p *paragraph) addTo(blocks []block.Block) []block.Block {
	var last *block.Block
	if len(blocks) > 0 {
		last = &blocks[len(blocks)-1]
	}
	switch {
	case p.Tag == "pre" && last != nil && last.Tag == "pre":
		last.Spans = append(append(last.Spans, block.Span{Text: "\n"}), p.Spans...)
	case p.Text() == "":
	case p.list == "":
		return append(blocks, p.Block)
	case last == nil || last.Tag != p.list:
		return append(blocks, block.Block{Tag: p.list, Children: []block.Block{{Tag: "li", Spans: p.Spans}}})
	case p.level > 0:
		item := &last.Children[len(last.Children)-1]
		p.level--
		item.Children = p.addTo(item.Children)
	default:
		last.Children = append(last.Children, block.Block{Tag: "li", Spans: p.Spans})
	}
	return blocks
}
