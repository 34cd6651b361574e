package outline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// matchCells picks the cells of a target's column, in the rows that it names, or what the target names in those cells.
func (o *Outline) matchCells(part dom.Node, t task.Target, selected []int64) (found []Element) {
	var all, named []Element
	for _, row := range o.Rows() {
		g, cells := o.cellsOf(row)
		for i, cell := range cells {
			if !cell.OK() || !part.Contains(cell) || Fold(g.name(i)) != Fold(t.Cell) && strconv.Itoa(i+1) != t.Cell {
				continue
			}
			if all = append(all, o.At(cell)); o.rowSays(g, cells, t.In, t.Column) {
				named = append(named, o.At(cell))
			}
			break
		}
	}
	if t.In != "" && t.Column == "" && len(named) == 0 {
		named = o.inScope(all, func(name string) bool { return Fold(name) == Fold(t.In) }, len(o.Elements))
	}
	inner := t
	inner.Cell, inner.In, inner.Column, inner.Nth = "", "", "", 0
	for _, cell := range named {
		if inner != (task.Target{}) {
			found = append(found, o.MatchIn(cell.Node, inner, selected)...)
		} else {
			found = append(found, o.fieldOr(cell))
		}
	}
	if t.Nth != 0 {
		return nth(found, t.Nth)
	}
	return found
}

// fieldOr returns the one field of a cell that holds nothing else, or else the cell.
func (o *Outline) fieldOr(cell Element) Element {
	var fields []Element
	for n := range cell.Node.All() {
		if o.refs[n] > 0 && o.At(n).Field() {
			fields = append(fields, o.At(n))
		}
	}
	if len(fields) == 1 && cell.Node.Text() == fields[0].Node.Text() {
		return fields[0]
	}
	return cell
}

func (o *Outline) rowSays(g *grid, cells []dom.Node, text, column string) bool {
	if text == "" {
		return true
	}
	text = escapeBraces(dom.Squeeze(text))
	for i, cell := range cells {
		if !cell.OK() || column != "" && Fold(g.name(i)) != Fold(column) {
			continue
		}
		if strings.EqualFold(escapeBraces(cell.Text()), text) {
			return true
		}
		for n := range cell.All() {
			if o.says(n, text, false) {
				return true
			}
		}
	}
	return false
}

// Rows returns the rows of the page's tables, but for their headers.
func (o *Outline) Rows() (rows []dom.Node) {
	for _, e := range o.Elements {
		if e.Role == "row" {
			if _, cells := o.cellsOf(e.Node); cells != nil {
				rows = append(rows, e.Node)
			}
		}
	}
	return rows
}

// cellsOf returns the cells of a row, or none for a header and for a row that is in no table.
func (o *Outline) cellsOf(row dom.Node) (*grid, []dom.Node) {
	g := o.gridOf(row)
	if g == nil {
		return nil, nil
	}
	if g.byRow == nil {
		g.byRow = map[dom.Node][]dom.Node{}
		for _, cells := range g.rows {
			// A cell that spans several rows belongs to the first, which has been listed by then.
			for _, cell := range cells {
				if own := Around(cell, "row"); own.OK() && g.byRow[own] == nil {
					g.byRow[own] = cells
				}
			}
		}
	}
	return g, g.byRow[row]
}

// A Record is a match of a loop, with the part of the page that it stands for: its row, its card or only itself.
type Record struct {
	Match Element
	Node  dom.Node
	// Levels is how far Node is above the match, unless it is a table's row.
	Levels int
	InRow  bool
	// Parts are the cells of a row, by their columns, or else the record's name and its texts, by their numbers.
	Parts [][2]string
	// URL is where its first link leads. Marks holds what else tells it from a record that looks the same.
	URL, Marks string
}

// Records returns the record of each match, at most so many levels above it. Rows that hold no record are left out:
// headers, footers, and lines such as "Nothing found" that span the table.
func (o *Outline) Records(matches []Element, levels int) (records []Record) {
	holds := map[dom.Node]int{}
	for _, e := range matches {
		for n := e.Node; n.OK(); n = n.Parent() {
			holds[n]++
		}
	}
	for _, e := range matches {
		row := Closest(e.Node, func(n dom.Node) bool { return markupRole(n) == "row" })
		if row.OK() && o.gridOf(row) != nil {
			_, cells := o.cellsOf(row)
			spans := len(cells) > 1 && (cells[0] == cells[len(cells)-1] || !cells[1].OK())
			if row == e.Node && (cells == nil || spans || row.Parent().Tag() == "tfoot") {
				continue
			}
			if cells != nil && holds[row] == 1 {
				records = append(records, o.RecordAt(e, row))
				continue
			}
		}
		// A control such as "Approve" stands for the card around it.
		n, up := e.Node, 0
		for e.Control() && up < levels && !isRow(n) && !o.hasPlainText(n) &&
			holds[n.Parent()] == 1 && n.Parent().Tag() != "body" {
			n, up = n.Parent(), up+1
		}
		r := o.RecordAt(e, n)
		r.Levels = up
		records = append(records, r)
	}
	return records
}

func (o *Outline) hasPlainText(n dom.Node) bool {
	return textWithout(n, func(inner dom.Node) bool { return controlRoles[o.role(inner)] }) != "" && !controlRoles[o.role(n)]
}

// RecordAt reads the record that a node holds.
func (o *Outline) RecordAt(match Element, n dom.Node) Record {
	r := Record{Match: match, Node: n}
	if g, cells := o.cellsOf(n); cells != nil {
		r.InRow = true
		for i, cell := range cells {
			name := g.name(i)
			if slices.ContainsFunc(r.Parts, func(part [2]string) bool { return part[0] == name }) {
				name = strconv.Itoa(i + 1)
			}
			if cell.OK() {
				r.Parts = append(r.Parts, [2]string{name, o.fieldOr(o.At(cell)).Content()})
			}
		}
	} else if r.Parts = [][2]string{{"name", match.Name}}; !match.Control() {
		r.Parts = nil
	}
	for inner := range n.All() {
		if inner.IsText() {
			if !r.InRow && !inner.Hidden() && inner.HasText() {
				r.Parts = append(r.Parts, [2]string{strconv.Itoa(len(r.Parts) + 1), inner.Text()})
			}
			continue
		}
		if href := inner.Attr("href"); href != "" && href != "#" && !strings.HasPrefix(href, "javascript:") && r.URL == "" {
			r.URL = inner.Resolve(href)
		}
		r.Marks += inner.Attr("href") + inner.Attr("action") + inner.Attr("data-id")
		if kind := inputType(inner); kind == "checkbox" || kind == "radio" || kind == "hidden" || inner.Tag() == "button" {
			r.Marks += inner.Attr("value")
		}
	}
	return r
}

// Content returns what a person reads off an element: a field's value, whether a box is ticked, or else its text.
func (e Element) Content() string {
	switch tag := e.Node.Tag(); {
	case family[e.Role] == "toggle" || e.Role == "radio":
		return strconv.FormatBool(e.Checked())
	case e.Value() != "" || e.Field() && (tag == "select" || tag == "textarea"):
		return dom.Squeeze(e.Value())
	}
	return dom.Squeeze(e.Node.Text())
}
