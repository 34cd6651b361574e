package widget

import (
	"context"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// Drag drags one element onto another. Of two items of a list that is sorted by dragging, the first must then stand
// next to the second.
func (f *Filler) Drag(ctx context.Context, m Move, e, onto outline.Element) error {
	item, target := itemsOf(e.Node, onto.Node)
	load := f.View.Load
	if err := f.driver.Send(ctx, page.Input{Method: page.Drag, Node: e.Node, To: onto.Node}, m.Commit); err != nil || !item.OK() {
		return err
	}
	before := order(item.Parent())
	var after []string
	for _, look := range []func(context.Context) error{f.Look, f.LookFully} {
		if err := look(ctx); err != nil || f.View.Load != load {
			return err
		}
		list := f.Outline.ByHandle(item.Parent().Handle())
		if !list.OK() {
			return nil
		}
		// An item that has gone, or that says something else now, was not dropped to be sorted.
		after = order(list)
		from, to := slices.Index(after, wording(item)), slices.Index(after, wording(target))
		if from < 0 || to < 0 || from == to || !slices.Equal(before, after) && (from == to+1 || from == to-1) {
			return nil
		}
	}
	return fault.New(fault.ValueRefused, "%s did not move to %s: the order is %q", e, onto, after)
}

// itemsOf returns the two items of one list that hold two nodes, or none if they are not such.
func itemsOf(a, b dom.Node) (dom.Node, dom.Node) {
	if !a.OK() || !b.OK() || a.Contains(b) || b.Contains(a) {
		return dom.Node{}, dom.Node{}
	}
	list := outline.Closest(a, func(n dom.Node) bool { return n.Contains(b) })
	isItem := func(n dom.Node) bool { return n.Parent() == list }
	a, b = outline.Closest(a, isItem), outline.Closest(b, isItem)
	sorts := func(n dom.Node) bool {
		return n.Tag() == "li" || n.Tag() == "tr" || n.Attr("draggable") == "true" ||
			n.Attr("aria-roledescription") == "sortable" || n.Attr("role") == "row" || n.Attr("role") == "listitem"
	}
	if !sorts(a) || !sorts(b) {
		return dom.Node{}, dom.Node{}
	}
	return a, b
}

func order(list dom.Node) (items []string) {
	for item := range list.Children() {
		if !item.Hidden() && item.HasText() {
			items = append(items, wording(item))
		}
	}
	return items
}

// wording is an item's text without its handle.
func wording(item dom.Node) string { return strings.Join(literal.Words(item.Text()), " ") }
