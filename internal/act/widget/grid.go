package widget

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// isCell reports a cell of a table or a grid that shows its value as text, until it is opened.
func isCell(e outline.Element) bool {
	return e.Node.OK() && !e.Field() && (e.Role == "gridcell" || e.Node.Tag() == "td" || e.Node.Attr("role") == "cell")
}

// editCell opens a cell's editor, gives it a value, ends the editing, and reads the cell back.
func (f *Filler) editCell(ctx context.Context, m Move, cell outline.Element, value string) error {
	p := f.popupOf(m, cell)
	if own := f.fieldsIn(cell.Node); len(own) == 1 && isBox(own[0]) {
		return p.tickCell(ctx, own[0], value)
	}
	before := drawing(cell.Node)
	if cell.Node.Text() == dom.Squeeze(value) {
		p.watchCell()
		return nil
	}
	editor, err := p.openEditor(ctx)
	if err != nil {
		return err
	}
	inner := Move{Method: m.Method, Value: m.Value, Find: &find.Query{What: "the editor of " + m.Find.What}}
	inner.Find.Pick = func(context.Context) ([]outline.Element, error) {
		return f.Outline.Where(func(e outline.Element) bool { return e.Node.Handle() == editor.Node.Handle() }), nil
	}
	typed := editor.Role != "combobox" && !isBox(editor)
	switch {
	case isBox(editor):
		err = p.tickCell(ctx, editor, value)
	case typed:
		f.driver.NoteText(m, cell, value)
		inner.Method = page.Fill
		err = f.Enter(ctx, inner, editor)
	default:
		inner.Method, inner.Commit = page.Select, m.Commit
		err = f.Choose(ctx, inner, editor, value)
	}
	f.editing, f.holds, p.commit = nil, nil, m.Commit && typed
	if err = cmp.Or(err, p.look(ctx)); err != nil || p.gone() {
		return err
	}
	if err := p.closeEditor(ctx, editor.Node, typed); err != nil {
		return err
	}
	for _, look := range []func(context.Context) error{p.look, p.lookFully} {
		if err := look(ctx); err != nil || p.gone() {
			return err
		}
		held := p.control().Text()
		taken := sameEntry(value, held) || !typed && sameLabel(held, value)
		if isBox(editor) {
			taken = p.showsTick(value, editor, before)
		}
		if !p.editorOpen(editor.Node) && taken {
			p.watchCell()
			return nil
		}
	}
	if p.editorOpen(editor.Node) {
		return fault.New(fault.ValueRefused, "%s stays open, and has not taken %.80q", f.Spell(m.Find.What), value)
	}
	return fault.New(fault.ValueRefused, "%s holds %.80q, not %.80q", f.Spell(m.Find.What), p.control().Text(), value)
}

func (p *popup) watchCell() {
	text := p.control().Text()
	p.holds = func(e outline.Element) bool { return e.Node.Text() == text }
}

// fieldsIn returns the fields and the toggle buttons that a cell shows, and that can be changed.
func (f *Filler) fieldsIn(cell dom.Node) []outline.Element {
	return keep(f.inside(cell), func(e outline.Element) bool {
		return (e.Field() || isBox(e)) && !e.Node.HasAttr("disabled") && !readOnly(e.Node)
	})
}

// tickCell gives a cell's box a yes or a no.
func (p *popup) tickCell(ctx context.Context, box outline.Element, value string) error {
	yes, known := literal.YesNo(value)
	if !known {
		return fault.New(fault.ValueRefused, "%.80q is neither yes nor no", value)
	}
	err := p.Toggle(ctx, Move{Method: page.Check, Commit: p.move.Commit}, box, yes)
	p.holds = func(e outline.Element) bool {
		return !slices.ContainsFunc(p.inside(e.Node), func(b outline.Element) bool { return isBox(b) && b.Checked() != yes })
	}
	return err
}

// showsTick reports a cell that shows a yes or a no once its editor has closed: by a box, by a word, or else by being
// drawn otherwise than before if the editor had to be changed.
func (p *popup) showsTick(value string, editor outline.Element, before string) bool {
	want, _ := literal.YesNo(value)
	if boxes := keep(p.inside(p.control()), isBox); len(boxes) > 0 {
		return boxes[0].Checked() == want
	}
	if yes, known := literal.YesNo(p.control().Text()); known && p.control().HasText() {
		return yes == want
	}
	return (drawing(p.control()) == before) == (editor.Checked() == want)
}

// drawing returns a cell's text and what tells its icons apart.
func drawing(cell dom.Node) string {
	parts := []string{cell.Text()}
	for n := range cell.All() {
		if n != cell && !n.IsText() {
			parts = append(parts, n.Attr("class"), n.Attr("aria-label"), n.Attr("src"), n.Attr("href"), n.Attr("d"))
		}
	}
	return strings.Join(parts, " ")
}

// opener returns what takes the click that opens a cell, or no node if that would press something else.
func (p *popup) opener() dom.Node {
	target := p.control()
	inside := p.inside(target)
	acts := func(e outline.Element) bool {
		return (e.Role == "button" || e.Role == "link" || isBox(e)) && !e.Node.HasAttr("disabled")
	}
	// What takes the click may fill only a part of the cell.
	if len(inside) == 1 && !acts(inside[0]) && !isBox(inside[0]) {
		return inside[0].Node
	}
	if slices.ContainsFunc(inside, func(e outline.Element) bool { return acts(e) && middle(target).In(page.BoxOf(e.Node)) }) {
		return dom.Node{}
	}
	return target
}

// openEditor returns the field that a cell holds, or else that a click or a double click brings up, in it or over it.
func (p *popup) openEditor(ctx context.Context) (outline.Element, error) {
	if own := p.fieldsIn(p.control()); len(own) == 1 {
		return own[0], nil
	}
	ways := []page.Method{page.Click, page.DoubleClick}
	if p.control().Attr("role") == "gridcell" {
		ways = []page.Method{page.DoubleClick, page.Click} // in a grid, one click selects the row
	}
	for _, way := range ways {
		target := p.opener()
		if !target.OK() {
			break
		}
		if err := cmp.Or(p.driver.Send(ctx, page.Input{Method: way, Node: target}, false), p.look(ctx)); err != nil {
			return outline.Element{}, err
		}
		if p.gone() {
			break
		}
		cell := p.control()
		editors := p.Outline.Where(func(e outline.Element) bool {
			return e.Field() && e.Role != "listbox" && (cell.Contains(e.Node) || e.Node == p.Focused() && touches(e.Node, cell) ||
				p.isNew(e) && touches(cmp.Or(p.layerOf(e.Node, cell), e.Node), cell) && p.layerOf(e.Node, cell).OK())
		})
		if len(editors) > 0 {
			return editors[max(slices.IndexFunc(editors, func(e outline.Element) bool { return cell.Contains(e.Node) }), 0)], nil
		}
	}
	return outline.Element{}, fault.New(fault.ValueRefused, "%s cannot be edited: no click opens a field in it",
		p.Spell(p.move.Find.What))
}

func (p *popup) editorOpen(editor dom.Node) bool {
	n := p.same(editor)()
	return !p.gone() && n.OK() && !n.Hidden() && !n.HasAttr(page.Clipped) && (p.control().Contains(n) || touches(n, p.control()))
}

// closeEditor ends the editing by Enter, or else by leaving. Enter sends no form but the editor's own.
func (p *popup) closeEditor(ctx context.Context, editor dom.Node, typed bool) error {
	if n := p.same(editor)(); typed && p.editorOpen(editor) && n.Tag() != "textarea" {
		in := page.Input{Method: page.Tap, Text: page.Plain("Enter")}
		if form := outline.Around(n, "form"); !form.OK() || !form.Contains(p.control()) {
			in.Method = page.Press
		}
		if err := p.send(ctx, in, true, p.same(editor)); err != nil {
			return err
		}
	}
	if p.editorOpen(editor) {
		if err := cmp.Or(p.blur(ctx, editor), p.look(ctx)); err != nil {
			return err
		}
	}
	if !p.editorOpen(editor) {
		return nil
	}
	grid := func() dom.Node {
		return outline.Closest(p.control(), func(n dom.Node) bool {
			return n.Tag() == "table" || strings.HasSuffix(n.Attr("role"), "grid")
		})
	}
	if err := p.send(ctx, page.Input{Method: page.ClickBeside}, true, grid); !errors.Is(err, errBarred) {
		return err
	}
	return nil
}
