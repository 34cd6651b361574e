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

// Choose picks an option of a native list, a group of buttons or a dropdown that a script draws.
func (f *Filler) Choose(ctx context.Context, m Move, e outline.Element, option string) error {
	switch {
	case isCell(e):
		return f.editCell(ctx, m, e, option)
	case e.Role == "slider":
		return f.slide(ctx, m, e, option)
	case len(f.sectionsOf(e)) > 0:
		return f.Enter(ctx, m, e)
	case e.Node.Tag() == "select":
		if face, ok := f.faceOf(e, option); ok {
			err := f.chooseCustom(ctx, m, face, cmp.Or(nativeLabel(e.Node, option), option))
			f.holds = nil // the native list says what is chosen
			return err
		}
		return f.chooseNative(ctx, m, e, option)
	case len(f.buttonsOf(e)) > 0:
		return f.chooseButtons(ctx, m, e, option)
	}
	return f.chooseCustom(ctx, m, f.dropdownIn(e), option)
}

// dropdownIn returns the dropdown that a group is wrapped around, or else e.
func (f *Filler) dropdownIn(e outline.Element) outline.Element {
	inside := f.Outline.Where(func(other outline.Element) bool { return other.Role == "combobox" && e.Node.Contains(other.Node) })
	if e.Field() || len(inside) == 0 {
		return e
	}
	return inside[0]
}

// NativeOption returns the option of a native list that a text names: by label, else by value, else in any letter case.
func NativeOption(list dom.Node, text string) dom.Node {
	for _, names := range []func(dom.Node) bool{
		func(option dom.Node) bool { return option.Text() == dom.Squeeze(text) },
		func(option dom.Node) bool { return option.HasAttr("value") && option.Attr("value") == text },
		func(option dom.Node) bool { return sameLabel(option.Text(), text) },
	} {
		for option := range list.Find("option") {
			if names(option) {
				return option
			}
		}
	}
	return dom.Node{}
}

// nativeLabel returns the label of the option of a native list that a text names, or "".
func nativeLabel(list dom.Node, text string) string {
	if option := NativeOption(list, text); option.OK() && text != "" {
		return option.Text()
	}
	return ""
}

// faceOf returns the dropdown that a script draws in place of a native list, which it keeps out of sight. One with no
// role is used only if the native list lacks the option.
func (f *Filler) faceOf(list outline.Element, option string) (outline.Element, bool) {
	if !outline.Concealed(list.Node) {
		return outline.Element{}, false
	}
	next, parent := list.Node.Next(), list.Node.Parent()
	for next.OK() && next.IsText() {
		next = next.Next()
	}
	var roleless outline.Element
	for _, e := range f.Outline.Elements {
		around := e.Node == parent || e.Node == parent.Parent()
		// A field with a name of its own is another field.
		beside := (next.OK() && next.Contains(e.Node) || e.Node.Parent() == parent && e.Name == list.Name) &&
			e.Node.Tag() != "select" && (e.Name == list.Name || !e.Node.HasAttr("name"))
		says := e.Role == "combobox" || e.Node.HasAttr("aria-haspopup") || e.Field() && e.Name == list.Name
		if !around && !beside || !e.Control() {
			continue
		}
		if says {
			return e, true
		}
		roleless = cmp.Or(roleless, e)
	}
	native := func(text string) bool { return nativeLabel(list.Node, text) != "" }
	lacks := slices.ContainsFunc(choicesIn(option, native, list.Node.HasAttr("multiple")), func(text string) bool {
		return !native(text)
	})
	return roleless, roleless.Node.OK() && lacks
}

// buttonsOf returns the radio buttons, boxes or buttons that stay pressed, which e is one of or is the group of.
func (f *Filler) buttonsOf(e outline.Element) []outline.Element {
	if e.Role != "radio" && (e.Control() || f.dropdownIn(e) != e) {
		return nil
	}
	for _, fits := range []func(outline.Element) bool{
		func(other outline.Element) bool { return other.Role == "radio" },
		func(other outline.Element) bool { return other.Role == "checkbox" || other.Role == "switch" },
		func(other outline.Element) bool { return other.Node.HasAttr("aria-pressed") },
	} {
		buttons := f.Outline.Where(func(other outline.Element) bool {
			return fits(other) && sameGroup(e, other) && !fits(f.Outline.At(other.Node.Parent()))
		})
		if len(buttons) > 0 {
			return buttons
		}
	}
	return nil
}

func sameGroup(e, radio outline.Element) bool {
	if e.Role != "radio" {
		return e.Node.Contains(radio.Node)
	}
	around := []string{"radiogroup", "form"}
	return e.Node.Attr("name") == radio.Node.Attr("name") &&
		outline.Around(e.Node, around...) == outline.Around(radio.Node, around...)
}

// chooseButtons presses those buttons of a group that a cell names, and releases the others.
func (f *Filler) chooseButtons(ctx context.Context, m Move, group outline.Element, cell string) error {
	buttons := f.buttonsOf(group)
	if cell == "" && !slices.ContainsFunc(buttons, outline.Element.Checked) {
		return nil
	}
	wanted := []string{cell}
	if buttons[0].Role != "radio" {
		wanted = choicesIn(cell, func(text string) bool { return len(named(buttons, text, byLabel, byValue)) > 0 }, true)
	}
	want := make([]bool, len(buttons))
	for _, choice := range wanted {
		button, err := f.only(named(buttons, choice, byLabel, byValue, f.byCaption()), choice, names(buttons))
		if err != nil {
			return err
		}
		want[slices.Index(buttons, button)] = true
	}
	p, partsLeft := f.popupOf(m, group), false
	// Where only one can be pressed, pressing it has released the other.
	for _, state := range []bool{true, false} {
		for i := range want {
			if buttons = f.buttonsOf(f.Outline.At(p.control())); len(buttons) != len(want) {
				return p.wentAway(partsLeft) // the choice has led on to something else
			}
			if want[i] != state || buttons[i].Checked() == state {
				continue
			}
			partsLeft = othersToPress(buttons, want, i)
			if err := cmp.Or(f.Toggle(ctx, m, buttons[i], state), p.look(ctx)); err != nil || p.gone() {
				return cmp.Or(err, p.wentAway(partsLeft))
			}
			m.Commit = false
		}
	}
	f.holds = func(e outline.Element) bool {
		return slices.EqualFunc(f.buttonsOf(e), want, func(b outline.Element, on bool) bool { return b.Checked() == on })
	}
	if !f.holds(f.Outline.At(p.control())) {
		return fault.New(fault.ValueRefused, "%s does not keep %q", group, wanted)
	}
	return nil
}

// othersToPress reports whether a group needs more clicks than that on one button. Only boxes are sure not to release
// one another.
func othersToPress(buttons []outline.Element, want []bool, one int) bool {
	for i, b := range buttons {
		if i != one && b.Checked() != want[i] && (want[i] || b.Role == "checkbox" || b.Role == "switch") {
			return true
		}
	}
	return false
}

// byCaption is byHeading for a button whose label has a second line.
func (f *Filler) byCaption() []fit {
	return []fit{func(e outline.Element, text string) bool {
		label := outline.Closest(e.Node, func(n dom.Node) bool { return n.Tag() == "label" })
		return sameLabel(heading(cmp.Or(label, e.Node), true), text)
	}}
}

func (f *Filler) chooseNative(ctx context.Context, m Move, e outline.Element, option string) error {
	load := f.View.Load
	if e.Node.HasAttr("multiple") {
		option = strings.Join(choicesIn(option, func(text string) bool { return nativeLabel(e.Node, text) != "" }, true), "\n")
	}
	if err := f.driver.Send(ctx, page.Input{Method: page.Select, Node: e.Node, Text: page.Plain(option)}, m.Commit); err != nil {
		// Its options may be on their way, as those of a list that depends on another.
		if fault.Is(err, fault.ValueRefused) && f.waited != f.Step {
			f.waited = f.Step
			return cmp.Or(f.Settle(ctx, true), page.ErrStale)
		}
		return err
	}
	if err := f.Look(ctx); err != nil || f.View.Load != load {
		return err
	}
	field, err := f.Page.Field(ctx, e.Node)
	if errors.Is(err, page.ErrStale) || err == nil && field.Chosen {
		return nil
	}
	return cmp.Or(err, error(fault.New(fault.ValueRefused, "%s went back to %q", e, field.Value)))
}
