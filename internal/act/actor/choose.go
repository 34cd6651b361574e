package actor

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

// choose picks an option of a native list, a group of radio buttons or a dropdown that a script draws.
func (a *Actor) choose(ctx context.Context, m move, e outline.Element, option string) error {
	switch {
	case e.Node.Tag() == "select":
		return a.chooseNative(ctx, m, e, option)
	case e.Role == "radio" || e.Role == "radiogroup" || e.Role == "group":
		radios := a.outline.Where(func(other outline.Element) bool { return other.Role == "radio" && sameGroup(e, other) })
		if option == "" && !slices.ContainsFunc(radios, outline.Element.Checked) {
			return nil
		}
		radio, err := a.option(radios, option)
		if err != nil {
			return err
		}
		return a.toggle(ctx, m, radio, true)
	}
	return a.chooseCustom(ctx, m, e, option)
}

func sameGroup(e, radio outline.Element) bool {
	if e.Role != "radio" {
		return e.Node.Contains(radio.Node)
	}
	around := []string{"radiogroup", "form"}
	return e.Node.Attr("name") == radio.Node.Attr("name") && outline.Around(e.Node, around...) == outline.Around(radio.Node, around...)
}

func (a *Actor) chooseNative(ctx context.Context, m move, e outline.Element, option string) error {
	load := a.view.Load
	if err := a.send(ctx, page.Input{Method: page.Select, Node: e.Node, Text: say(option)}, m.commit); err != nil {
		// Its options may be on their way, as those of a list that depends on another.
		if fault.Is(err, fault.ValueRefused) && a.waited != a.step {
			a.waited = a.step
			return cmp.Or(a.settle(ctx, true), page.ErrStale)
		}
		return err
	}
	if _, err := a.look(ctx); err != nil || a.view.Load != load {
		return err
	}
	field, err := a.Page.Field(ctx, e.Node)
	if errors.Is(err, page.ErrStale) || err == nil && field.Chosen {
		return nil
	}
	return cmp.Or(err, error(fault.New(fault.ValueRefused, "%s went back to %q", e, field.Value)))
}

// option returns the one of several elements that is called by a text, or has it as its value.
func (a *Actor) option(options []outline.Element, text string) (outline.Element, error) {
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
		found = slices.CompactFunc(found, func(x, y outline.Element) bool { return x.Node.Contains(y.Node) || y.Node.Contains(x.Node) })
		if len(found) > 1 {
			return outline.Element{}, a.ambiguous("the option", found)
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
func (a *Actor) shownNow() (isNew func(outline.Element) bool) {
	old := map[int64]string{}
	for _, e := range a.outline.Elements {
		old[e.Node.Handle()] = e.Name + "\x00"
	}
	return func(e outline.Element) bool { return old[e.Node.Handle()] != e.Name+"\x00" }
}

// chooseCustom opens a dropdown, looks for the option wherever it appears, and searches or scrolls for it if need be.
func (a *Actor) chooseCustom(ctx context.Context, m move, e outline.Element, text string) error {
	isNew, handle := a.shownNow(), e.Node.Handle()
	open := e.Role == "listbox" || e.Node.Attr("aria-expanded") == "true"
	offered := func(other outline.Element) bool {
		list := a.outline.ByHandle(handle)
		return other.Name != "" && !other.Field() && (isNew(other) || open && other.Role == "option" && (e.Role != "listbox" || list.OK() && list.Contains(other.Node)))
	}
	if !open {
		if err := a.send(ctx, page.Input{Method: page.Click, Node: e.Node}, false); err != nil {
			return err
		}
	}
	option, err := a.searchOption(ctx, offered, text)
	if err != nil {
		return err
	}
	name := option.Name
	find := &finder{what: option.String(), pick: func(context.Context) ([]outline.Element, error) {
		if e, err := a.option(a.outline.Where(offered), text); err == nil {
			return []outline.Element{e}, nil
		}
		return nil, nil
	}}
	load := a.view.Load
	if err := a.perform(ctx, move{method: page.Click, find: find, commit: m.commit}); err != nil {
		return err
	}
	for _, look := range []func(context.Context) (*outline.Outline, error){a.look, a.lookThoroughly} {
		if _, err := look(ctx); err != nil || a.view.Load != load || showsChoice(a.outline.ByHandle(handle), name, text) {
			return err
		}
	}
	return fault.New(fault.ValueRefused, "%s does not show %q after it was chosen", e, name)
}

func (a *Actor) searchOption(ctx context.Context, offered func(outline.Element) bool, text string) (option outline.Element, err error) {
	const mostScrolls = 200
	searched, seen := false, ""
	for range mostScrolls {
		if _, err := a.look(ctx); err != nil {
			return option, err
		}
		options := a.outline.Where(offered)
		if option, err = a.option(options, text); !fault.Is(err, fault.ValueRefused) {
			return option, err
		}
		var next page.Input
		switch focus := a.outline.ByHandle(a.view.Focus); {
		case !searched && focus.OK() && focus.Tag() == "input" && !hasAttr(focus, "readonly"):
			searched, next = true, page.Input{Method: page.Fill, Node: focus, Text: say(text)}
		case !a.patient:
			if err := a.settle(ctx, true); err != nil {
				return option, err
			}
			continue
		case len(options) > 0 && seen != options[len(options)-1].Name:
			seen = options[len(options)-1].Name
			next = page.Input{Method: page.Scroll, Node: options[len(options)-1].Node, Text: say("")}
		default:
			return option, err
		}
		if err := a.send(ctx, next, false); err != nil && !passing(err) {
			return option, err
		}
		a.view = nil
	}
	return option, err
}

func hasAttr(n dom.Node, name string) bool {
	_, ok := n.LookupAttr(name)
	return ok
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

// toggle brings a checkbox, switch or radio button into a state, and clicks only if it is not in it.
func (a *Actor) toggle(ctx context.Context, m move, e outline.Element, want bool) error {
	field, err := a.Page.Field(ctx, e.Node)
	if err != nil || field.Checked == want {
		return err
	}
	load := a.view.Load
	if err := a.send(ctx, page.Input{Method: page.Click, Node: e.Node}, m.commit); err != nil {
		return err
	}
	for _, look := range []func(context.Context) (*outline.Outline, error){a.look, a.lookThoroughly} {
		if _, err := look(ctx); err != nil || a.view.Load != load {
			return err
		}
		if field, err = a.Page.Field(ctx, e.Node); errors.Is(err, page.ErrStale) {
			return nil // drawn anew, or gone from a list of what is still to do
		} else if err != nil || field.Checked == want {
			return err
		}
	}
	return fault.New(fault.ValueRefused, "%s did not change when it was clicked", e)
}

// say is the Text of an input that holds no secret.
func say(text string) func(string) (string, error) {
	return func(string) (string, error) { return text, nil }
}
