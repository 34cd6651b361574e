package widget

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// walk chooses by a path, in a cascader or a tree, where each level appears once the one above it is opened.
func (d *dropdown) walk(ctx context.Context, choice string, path []string) error {
	var above int64
	for i, name := range path {
		level := func() []outline.Element { return below(d.options(), d.Outline.ByHandle(above)) }
		if len(named(level(), name, byLabel, byHeading)) == 0 {
			if err := d.awaitAnswer(ctx); err != nil {
				return err
			}
		}
		option, err := d.only(named(level(), name, byLabel, byValue, byHeading), name, names(level()))
		if err != nil {
			return err
		}
		path[i], above = heading(option.Node, true), option.Node.Handle()
		switch last := i == len(path)-1; {
		case last:
			err = d.click(ctx, d.same(option.Node))
		case option.Role != "treeitem":
			err = d.clickOn(ctx, option.Node)
		case option.Node.Attr("aria-expanded") != "true":
			err = d.clickOn(ctx, twisty(option.Node))
		}
		if errors.Is(err, errBarred) {
			return fault.New(fault.ValueRefused, "the option %q of %s cannot be chosen: %s", name, d.what, err.Error())
		} else if err != nil || d.gone() {
			return cmp.Or(err, d.wentAway(i < len(path)-1))
		}
	}
	d.picks = append(d.picks, pick{asked: choice, label: strings.Join(path, " > ")})
	return nil
}

// below returns the options of the level under one: in a tree those that are indented under it, and otherwise those of
// the next list. With no option above, it returns those of the first list.
func below(options []outline.Element, above dom.Node) []outline.Element {
	listOf := func(n dom.Node) dom.Node {
		return cmp.Or(outline.Closest(n.Parent(), func(up dom.Node) bool {
			return up.Tag() == "ul" || slices.Contains([]string{"menu", "listbox", "tree"}, up.Attr("role"))
		}), n.Parent())
	}
	if at := slices.IndexFunc(options, func(e outline.Element) bool { return e.Node == above }); at >= 0 {
		if options = options[at+1:]; above.Attr("role") == "treeitem" {
			end := slices.IndexFunc(options, func(e outline.Element) bool { return indent(e.Node) <= indent(above) })
			if end >= 0 {
				options = options[:end]
			}
		} else {
			options = keep(options, func(e outline.Element) bool { return listOf(e.Node) != listOf(above) })
		}
	}
	return keep(options, func(e outline.Element) bool {
		if first := options[0]; e.Role == "treeitem" {
			return indent(e.Node) == indent(first.Node)
		}
		return listOf(e.Node) == listOf(options[0].Node)
	})
}

// indent returns where an item's text begins.
func indent(item dom.Node) int {
	for n := range item.All() {
		if n.IsText() && n.HasText() {
			return page.BoxOf(n.Parent()).Min.X
		}
	}
	return 0
}

// twisty returns the arrow that opens an item of a tree, or else the item.
func twisty(item dom.Node) dom.Node {
	for n := range item.All() {
		if n.IsText() && n.HasText() {
			break
		}
		if n != item && !n.IsText() && !n.HasText() && (n.HasAttr(page.Clickable) || n.Tag() == "button" || n.Tag() == "svg") {
			return n
		}
	}
	return item
}
