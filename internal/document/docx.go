package document

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/rote/rote/internal/document/block"
	"github.com/rote/rote/internal/ooxml"
)

// A docx is a Word file as it reads with its tracked changes accepted.
type docx struct {
	archive  ooxml.Archive
	elements int
	// links are the relations of the part that is being read.
	links   map[string]ooxml.Relation
	styles  map[string]*element
	numbers numbering
	fields  []field
	// notes numbers the footnotes and endnotes in the order in which the text refers to them.
	notes map[string]int
	// lacks says what has been left out.
	lacks string
}

// readDocx returns the page headers, the text, the notes, and the page footers, and says what they lack.
func readDocx(ctx context.Context, archive ooxml.Archive, main string) (_ []block.Block, lacks string, _ error) {
	d := &docx{archive: archive, styles: map[string]*element{}, notes: map[string]int{}}
	relations, err := archive.Relations(main)
	if err != nil {
		return nil, "", err
	}
	parts := map[string][]string{"document": {main}}
	for _, id := range slices.Sorted(maps.Keys(relations)) {
		kind, name := path.Base(relations[id].Type), relations[id].Part(main)
		const most = 100
		if len(parts[kind]) < most && !slices.Contains(parts[kind], name) {
			parts[kind] = append(parts[kind], name)
		}
	}
	found := map[string][]block.Block{}
	for _, kind := range []string{"styles", "numbering", "header", "document", "footnotes", "endnotes", "footer"} {
		for _, name := range parts[kind] {
			root, err := d.parse(ctx, name)
			if err != nil {
				return nil, "", err
			}
			if d.links, err = archive.Relations(name); err != nil {
				return nil, "", err
			}
			found[kind] = d.addPart(found[kind], kind, root)
		}
	}
	return slices.Concat(found["header"], found["document"], found["footnotes"], found["endnotes"], found["footer"]), d.lacks, nil
}

func (d *docx) addPart(blocks []block.Block, kind string, root *element) []block.Block {
	d.fields = nil
	switch kind {
	case "styles":
		for _, style := range root.children {
			d.styles[style.id] = style
		}
	case "numbering":
		d.numbers = newNumbering(root)
	case "document":
		return d.blocks(root.child("body"))
	case "header", "footer":
		b := block.Block{Tag: kind, Children: d.blocks(root)}
		text := b.Text()
		if text != "" && !slices.ContainsFunc(blocks, func(other block.Block) bool { return other.Text() == text }) {
			return append(blocks, b)
		}
	default:
		for _, note := range root.children {
			if n := d.notes[note.name+note.id]; n > 0 {
				text := block.Block{Children: d.blocks(note)}.Text()
				blocks = append(blocks, block.Plain("p", "["+strconv.Itoa(n)+"] "+text))
			}
		}
	}
	return blocks
}

// unwrapped returns the children of an element, with those of content controls and of insertions in their place.
func unwrapped(e *element) (all []*element) {
	for _, c := range e.all() {
		switch c.name {
		case "sdt":
			if !c.child("sdtPr", "showingPlcHdr").on() { // "Click here to enter text" is no value
				all = append(all, unwrapped(c.child("sdtContent"))...)
			} else if cell := c.child("sdtContent", "tc"); cell != nil {
				all = append(all, &element{name: "tc", children: cell.children[:min(1, len(cell.children))]})
			}
		case "ins", "moveTo", "customXml", "smartTag", "dir", "bdo":
			all = append(all, unwrapped(c)...)
		case "AlternateContent":
			all = append(all, unwrapped(c.child("Choice"))...)
		default:
			all = append(all, c)
		}
	}
	return all
}

// blocks returns the paragraphs and tables in a body, a cell or a text box.
func (d *docx) blocks(holder *element) (blocks []block.Block) {
	var tabbed []block.Row
	endTabbed := func() {
		if tabbed != nil {
			blocks, tabbed = append(blocks, block.Table(tabbed, block.HeaderRows(tabbed))), nil
		}
	}
	for _, e := range unwrapped(holder) {
		switch e.name {
		case "altChunk":
			d.lacks = "the file embeds another document, which was not read"
		case "tbl":
			endTabbed()
			blocks = append(blocks, d.table(e))
		case "p":
			p := d.paragraph(e)
			if row := p.columns(); row != nil && holder.name != "tc" {
				tabbed = append(tabbed, row)
			} else {
				endTabbed()
				blocks = p.addTo(blocks)
			}
			if p.boxes != nil {
				endTabbed()
				blocks = append(blocks, p.boxes...)
			}
		}
	}
	endTabbed()
	return blocks
}

func (d *docx) table(e *element) block.Block {
	const maxColumns = 256
	var rows []block.Row
	header := 0
	above := map[int]*block.Block{} // by column, the cell that a merged one goes on from
	for _, tr := range unwrapped(e) {
		if tr.name != "tr" || tr.child("trPr", "del") != nil {
			continue
		}
		cells := slices.DeleteFunc(unwrapped(tr), func(c *element) bool { return c.name != "tc" })
		row := make(block.Row, 0, len(cells)+1) // it never grows, so pointers into it stay good
		column, _ := strconv.Atoi(tr.child("trPr", "gridBefore").val())
		if column = min(max(column, 0), maxColumns); column > 0 {
			row = append(row, block.Block{Colspan: column})
		}
		for _, tc := range cells {
			span, _ := strconv.Atoi(tc.child("tcPr", "gridSpan").val())
			span = min(max(span, 1), maxColumns)
			if merge := tc.child("tcPr", "vMerge"); merge != nil && merge.value != "restart" && above[column] != nil {
				above[column].Rowspan = max(above[column].Rowspan, 1) + 1
			} else {
				cell := block.Block{Colspan: span, Children: d.blocks(tc)}
				if len(cell.Children) == 1 && cell.Children[0].Children == nil {
					cell.Spans, cell.Children = cell.Children[0].Spans, nil
				}
				row = append(row, cell)
				above[column] = &row[len(row)-1]
			}
			column += span
		}
		if tr.child("trPr", "tblHeader").on() && header == len(rows) {
			header++
		}
		rows = append(rows, row)
	}
	if header == 0 || header == len(rows) {
		header = block.HeaderRows(rows)
	}
	if header == 0 && len(rows) > 1 && len(rows[0].Texts()) > 2 && rows[0].Names() && e.child("tblPr", "tblStyle") != nil {
		header = 1 // the table's style sets it apart
	}
	return block.Table(rows, header)
}
