package widget

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/task"
)

// A rowKey is a text by which a row is known. Its nodes will not do: a grid that scrolls, sorts or filters gives them
// to other records.
type rowKey struct {
	column int
	text   string
}

func rowAround(n dom.Node) dom.Node { return outline.Around(n, "row", "listitem") }

// keysIn returns what a row says outside one part of it: its texts, and then what its inputs hold.
func keysIn(row, except dom.Node) []rowKey {
	var texts, values []rowKey
	for column, cell := range slices.Collect(row.Children()) {
		for n := range cell.All() {
			switch {
			case n.Hidden(), except.OK() && except.Contains(n):
			case n.IsText() && n.HasText() && n.Parent().Tag() != "option":
				texts = append(texts, rowKey{column, n.Text()})
			case isTextInput(n) && n.Attr("value") != "":
				values = append(values, rowKey{column, n.Attr("value")})
			}
		}
	}
	return append(texts, values...)
}

// keyOf returns a text that no row but a field's own has: the one that the target names, or else the first with a letter,
// as a number may be a sum or the row's place. It is empty outside a row, and in one that says nothing of its own.
func (f *Filler) keyOf(e outline.Element, target string) (key rowKey, isNamed bool) {
	row := rowAround(e.Node)
	if !row.OK() {
		return key, false
	}
	own := e.Node
	if e.Role == "combobox" && e.Node.Tag() != "select" {
		own = frameOf(f.Outline, own).Node
	}
	keys := keysIn(row, own)
	for other := range row.Parent().Children() {
		if other != row {
			theirs := keysIn(other, dom.Node{})
			keys = slices.DeleteFunc(keys, func(k rowKey) bool { return slices.Contains(theirs, k) })
		}
	}
	for _, k := range keys {
		if strings.Contains(strings.ToLower(target), `"`+strings.ToLower(k.text)+`"`) {
			return k, true
		}
		if key.text == "" && strings.ContainsFunc(k.text, unicode.IsLetter) {
			key = k
		}
	}
	return key, false
}

// inRecord reports an element in the row of the record that was filled.
func (g *Filled) inRecord(e outline.Element) bool {
	row := rowAround(e.Node)
	return g.key.text == "" || row.OK() && slices.Contains(keysIn(row, dom.Node{}), g.key)
}

// locate is fieldOf, but follows a record that its step names to wherever it is drawn now.
func (f *Filler) locate(ctx context.Context, g *Filled) (found []outline.Element, redrawn bool, err error) {
	if found, redrawn = f.fieldOf(g); len(found) > 0 || !g.keyNamed || f.address() != g.address {
		return found, redrawn, nil
	}
	defer func(row task.Row) { f.Row = row }(f.Row)
	f.Row = g.row
	found, err = g.move.Find.Pick(ctx)
	return keep(found, g.inRecord), true, err
}
