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
	"github.com/rote/rote/internal/page"
)

// Choose picks an option of a native list, a group of radio buttons or a dropdown that a script draws.
func (f *Filler) Choose(ctx context.Context, m Move, e outline.Element, option string) error {
	switch {
	case e.Node.Tag() == "select":
		return f.chooseNative(ctx, m, e, option)
	case e.Role == "radio" || e.Role == "radiogroup" || e.Role == "group":
		radios := f.Outline.Where(func(other outline.Element) bool { return other.Role == "radio" && sameGroup(e, other) })
		if option == "" && !slices.ContainsFunc(radios, outline.Element.Checked) {
			return nil
		}
		radio, err := f.option(radios, option)
		if err != nil {
			return err
		}
		return f.Toggle(ctx, m, radio, true)
	}
	return f.chooseCustom(ctx, m, e, option)
}

func sameGroup(e, radio outline.Element) bool {
	if e.Role != "radio" {
		return e.Node.Contains(radio.Node)
	}
	around := []string{"radiogroup", "form"}
	return e.Node.Attr("name") == radio.Node.Attr("name") &&
		outline.Around(e.Node, around...) == outline.Around(radio.Node, around...)
}

func (f *Filler) chooseNative(ctx context.Context, m Move, e outline.Element, option string) error {
	load := f.View.Load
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

// option returns the one of several elements that is called by a text, or has it as its value.
func (f *Filler) option(options []outline.Element, text string) (outline.Element, error) {
	text = dom.Squeeze(text)
	for _, fits := range []func(outline.Element) bool{
		func(e outline.Element) bool { return e.Name == text },
		func(e outline.Element) bool { return strings.EqualFold(e.Name, text) },
		func(e outline.Element) bool {
			return text != "" && (e.Node.Attr("value") == text || e.Node.Attr("data-value") == text)
		},
	} {
		found := slices.DeleteFunc(slices.Clone(options), func(e outline.Element) bool { return !fits(e) })
		// An option and the text inside it are one.
		found = slices.CompactFunc(found, func(x, y outline.Element) bool {
			return x.Node.Contains(y.Node) || y.Node.Contains(x.Node)
		})
		if len(found) > 1 {
			return outline.Element{}, f.finder.Ambiguous("the option", found)
		} else if len(found) == 1 {
			return found[0], nil
		}
	}
	const most = 30
	var names []string
	for _, e := range options[:min(len(options), most)] {
		names = append(names, e.Name)
	}
	return outline.Element{}, fault.New(fault.ValueRefused, "the list has no option %q; it offers %q", text, names)
}

// shownNow returns a test for the elements that the page does not show yet.
func (f *Filler) shownNow() (isNew func(outline.Element) bool) {
	old := map[int64]string{}
	for _, e := range f.Outline.Elements {
		old[e.Node.Handle()] = e.Name + "\x00"
	}
	return func(e outline.Element) bool { return old[e.Node.Handle()] != e.Name+"\x00" }
}

// chooseCustom opens a dropdown, looks for the option wherever it appears, and searches or scrolls for it if need be.
func (f *Filler) chooseCustom(ctx context.Context, m Move, e outline.Element, text string) error {
	isNew, handle := f.shownNow(), e.Node.Handle()
	open := e.Role == "listbox" || e.Node.Attr("aria-expanded") == "true"
	offered := func(other outline.Element) bool {
		list := f.Outline.ByHandle(handle)
		return other.Name != "" && !other.Field() && (isNew(other) ||
			open && other.Role == "option" && (e.Role != "listbox" || list.OK() && list.Contains(other.Node)))
	}
	if !open {
		if err := f.driver.Send(ctx, page.Input{Method: page.Click, Node: e.Node}, false); err != nil {
			return err
		}
	}
	option, err := f.searchOption(ctx, offered, text)
	if err != nil {
		return err
	}
	query := &find.Query{What: option.String(), Pick: func(context.Context) ([]outline.Element, error) {
		if e, err := f.option(f.Outline.Where(offered), text); err == nil {
			return []outline.Element{e}, nil
		}
		return nil, nil
	}}
	load, name := f.View.Load, option.Name
	if err := f.driver.Perform(ctx, Move{Method: page.Click, Find: query, Commit: m.Commit}); err != nil {
		return err
	}
	for _, look := range []func(context.Context) error{f.Look, f.LookFully} {
		if err := look(ctx); err != nil || f.View.Load != load || showsChoice(f.Outline.ByHandle(handle), name, text) {
			return err
		}
	}
	return fault.New(fault.ValueRefused, "%s does not show %q after it was chosen", e, name)
}

func (f *Filler) searchOption(ctx context.Context, offered func(outline.Element) bool,
	text string) (option outline.Element, err error) {
	const mostScrolls = 200
	searched, seen := false, ""
	for range mostScrolls {
		if err := f.Look(ctx); err != nil {
			return option, err
		}
		options := f.Outline.Where(offered)
		if option, err = f.option(options, text); !fault.Is(err, fault.ValueRefused) {
			return option, err
		}
		var next page.Input
		switch focus := f.Focused(); {
		case !searched && focus.OK() && focus.Tag() == "input" && !focus.HasAttr("readonly"):
			searched, next = true, page.Input{Method: page.Fill, Node: focus, Text: page.Plain(text)}
		case !f.SettledFully:
			if err := f.Settle(ctx, true); err != nil {
				return option, err
			}
			continue
		case len(options) > 0 && seen != options[len(options)-1].Name:
			seen = options[len(options)-1].Name
			next = page.Input{Method: page.Scroll, Node: options[len(options)-1].Node, Text: page.Plain("")}
		default:
			return option, err
		}
		if err := f.driver.Send(ctx, next, false); err != nil && !page.NotSent(err) {
			return option, err
		}
		f.View = nil
	}
	return option, err
}

// showsChoice reports whether a dropdown, or what is close around it, now shows one of the texts.
func showsChoice(n dom.Node, texts ...string) bool {
	const levels = 3
	if !n.OK() {
		return true // it was drawn anew, which a refused choice would not have caused
	}
	for level := 0; level < levels && n.Parent().OK() && n.Tag() != "form" && n.Tag() != "body"; level++ {
		n = n.Parent()
	}
	for inner := range n.All() {
		says := inner.Attr("value")
		if inner.IsText() && !inner.Hidden() {
			says = inner.Text()
		}
		if slices.ContainsFunc(texts, func(text string) bool { return outline.HasWords(says, text) }) {
			return true
		}
	}
	return false
}

// Toggle brings a checkbox, switch or radio button into a state, and clicks only if it is not in it.
func (f *Filler) Toggle(ctx context.Context, m Move, e outline.Element, want bool) error {
	field, err := f.Page.Field(ctx, e.Node)
	if err != nil || field.Checked == want {
		return err
	}
	load := f.View.Load
	if err := f.driver.Send(ctx, page.Input{Method: page.Click, Node: e.Node}, m.Commit); err != nil {
		return err
	}
	for _, look := range []func(context.Context) error{f.Look, f.LookFully} {
		if err := look(ctx); err != nil || f.View.Load != load {
			return err
		}
		if field, err = f.Page.Field(ctx, e.Node); errors.Is(err, page.ErrStale) {
			return nil // drawn anew, or gone from a list of what is still to do
		} else if err != nil || field.Checked == want {
			return err
		}
	}
	return fault.New(fault.ValueRefused, "%s did not change when it was clicked", e)
}
