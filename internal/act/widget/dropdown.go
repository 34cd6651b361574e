package widget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
)

// A dropdown is a list that a script draws.
type dropdown struct {
	*popup

	// inline is set for a list that is always open.
	inline bool
	// before holds the texts that it showed at first, and around those near it.
	before, around []string
	// offered holds the labels of all the options that it has shown.
	offered []string
	// typed is what was last searched for.
	typed string
	// several is set once it is known to take more than one choice.
	several bool
	picks   []pick
}

// A pick is an option that has been chosen.
type pick struct {
	// asked is what the row calls it.
	asked, label, code string
	// marked is set if the list has shown it as chosen.
	marked bool
}

// chooseCustom gives a dropdown the choices of a cell in place of those that it had, closes it, and reads them back.
func (f *Filler) chooseCustom(ctx context.Context, m Move, e outline.Element, cell string) error {
	d := &dropdown{popup: f.popupOf(m, e), inline: e.Role == "listbox" && !e.Node.HasAttr("aria-expanded")}
	d.before, d.around, d.several = d.shown(), d.nearby(), len(d.chips()) > 1
	if !d.several && d.shows(cell) && !d.isOpen() {
		d.picks = []pick{{asked: cell, label: cell}}
		d.watch()
		return nil
	}
	if err := d.open(ctx); err != nil {
		return err
	}
	if when, ok := readMoments(cell); ok && !d.inline && isCalendar(d.parts(isCalendar)) {
		return (&picker{popup: d.popup}).pick(ctx, when)
	}
	wanted, err := d.read(ctx, cell)
	if err != nil {
		return err
	}
	if err := d.removeChips(ctx, wanted, true); err != nil {
		return err
	}
	for _, choice := range wanted {
		if err := d.add(ctx, choice); err != nil || d.gone() {
			return err
		}
	}
	if err := d.unselectOthers(ctx); err != nil {
		return err
	}
	if err := d.close(ctx); err != nil || d.gone() {
		return err
	}
	if err := d.removeChips(ctx, wanted, false); err != nil {
		return err
	}
	return d.readBack(ctx)
}

// read returns the choices of a cell. One with a comma is first searched for as a whole.
func (d *dropdown) read(ctx context.Context, cell string) ([]string, error) {
	options := d.options()
	offered := func(text string) bool { return d.shows(text) || len(named(options, text, byLabel, byValue)) > 0 }
	wanted := choicesIn(cell, offered, d.several)
	if len(wanted) > 1 && !strings.ContainsAny(cell, "\n[") && slices.ContainsFunc(wanted, func(w string) bool { return !offered(w) }) &&
		d.searchField().OK() {
		if err := d.search(ctx, cell); err != nil {
			return nil, err
		}
		if len(named(d.options(), cell, byLabel)) > 0 && len(d.options()) < len(options) && !d.several {
			wanted = []string{cell}
		}
	}
	if d.several = d.several || len(wanted) > 1; len(wanted) == 0 && !d.several && len(d.chips()) == 0 {
		return []string{""}, nil
	}
	return wanted, nil
}

func (d *dropdown) shown() []string {
	if d.gone() || d.inline {
		return nil
	}
	return d.frame().texts()
}

func (d *dropdown) chips() []chip {
	if d.gone() || d.inline {
		return nil
	}
	return d.frame().chips(d.control())
}

// shows reports a choice that the dropdown shows word for word. What has only been typed into it does not count.
func (d *dropdown) shows(choice string) bool {
	return !d.gone() && !d.inline && slices.ContainsFunc(d.frame().pieces(), func(p piece) bool {
		return samePath(p.text, choice) && (p.node.IsText() || d.typed == "" && !d.typedBefore[p.node.Handle()])
	})
}

// nearby returns the texts around the dropdown, where some show their choices.
func (d *dropdown) nearby() []string {
	const levels = 2
	n := d.frame().Node
	for level := 0; level < levels && !endsFrame(n) && n.Parent().OK(); level++ {
		n = n.Parent()
	}
	layer := d.Outline.ByHandle(d.layer)
	var texts []string
	for _, p := range (frame{n}).pieces() {
		if !layer.OK() || !layer.Contains(p.node) || layer.Contains(d.control()) {
			texts = append(texts, p.text)
		}
	}
	return texts
}

func (d *dropdown) open(ctx context.Context) error {
	if d.inline || d.isOpen() {
		return nil
	}
	return d.clickControl(ctx)
}

func (d *dropdown) close(ctx context.Context) error {
	if d.inline {
		return d.look(ctx)
	}
	return d.popup.close(ctx)
}

// options returns those that the list draws now.
func (d *dropdown) options() (options []outline.Element) {
	if control := d.control(); d.inline && control.OK() {
		options = optionsAmong(d.Outline.Where(func(e outline.Element) bool { return e.Node != control && control.Contains(e.Node) }))
	} else {
		expanded := d.isOpen()
		options = optionsAmong(d.parts(func(parts []outline.Element) bool {
			return hasOptions(parts) || expanded && slices.ContainsFunc(parts, outline.Element.Control)
		}))
	}
	for i, e := range options {
		if i == 0 {
			d.seenAt(e)
		}
		if len(d.offered) < mostOffered && !slices.Contains(d.offered, e.Name) {
			d.offered = append(d.offered, e.Name)
		}
		list := outline.Around(e.Node, "listbox")
		d.several = d.several || list.OK() && list.Attr("aria-multiselectable") == "true" || tickBox(e).OK()
	}
	return options
}

// mostOffered limits the labels that are remembered of one list.
const mostOffered = 300

// add chooses one option, unless it is chosen.
func (d *dropdown) add(ctx context.Context, choice string) error {
	if d.several && d.shows(choice) {
		d.picks = append(d.picks, pick{asked: choice, label: choice})
		return nil
	}
	if err := d.open(ctx); err != nil {
		return err
	}
	options := d.options()
	if path := pathIn(choice); len(path) > 1 && len(named(options, choice, byLabel)) == 0 && len(named(options, path[0], byLabel)) > 0 {
		return d.walk(ctx, choice, path)
	}
	option, fits, err := d.find(ctx, choice)
	if err != nil {
		return err
	}
	again := func() outline.Element {
		if found := named(d.options(), choice, fits...); len(found) == 1 {
			return found[0]
		}
		return outline.Element{}
	}
	p := pick{choice, cmp.Or(heading(option.Node, false), option.Name), codeOf(option), d.chosen(option)}
	// A second click may take a choice back.
	if !p.marked && !d.shows(p.label) {
		if err := d.click(ctx, func() dom.Node { return again().Node }); errors.Is(err, errBarred) {
			return fault.New(fault.ValueRefused, "the option %q of %s cannot be chosen: %s", p.label, d.what, err.Error())
		} else if err != nil || d.gone() {
			return err
		}
		if d.inline || d.isOpen() {
			option = again()
			p.marked = option.Node.OK() && d.chosen(option)
		}
	}
	d.picks = append(d.picks, p)
	return nil
}

// readBack fails unless the dropdown shows all that was chosen, and nothing else.
func (d *dropdown) readBack(ctx context.Context) error {
	var problem string
	for _, look := range []func(context.Context) error{d.look, d.lookFully} {
		if err := look(ctx); err != nil || d.gone() {
			return err
		}
		if problem = d.problem(); problem == "" {
			d.watch()
			return nil
		}
	}
	return fault.New(fault.ValueRefused, "%s %s", d.what, problem)
}

func (d *dropdown) problem() string {
	now := d.shown()
	appeared := d.nearby()
	for _, text := range d.around {
		if at := slices.Index(appeared, text); at >= 0 {
			appeared = slices.Delete(appeared, at, at+1)
		}
	}
	hidden := counted(now)
	for _, p := range d.picks {
		shows := func(text string) bool { return d.standsFor(text, p) }
		switch {
		case slices.ContainsFunc(now, shows), slices.ContainsFunc(appeared, shows), p.marked && (d.inline || hidden > 0):
		case hidden > 0:
			hidden--
		default:
			return fmt.Sprintf("does not show %q after it was chosen, but %q", p.label, strings.Join(now, ", "))
		}
	}
	if extra := d.extra(now); extra != "" {
		return fmt.Sprintf("still has %q, which could not be taken away", extra)
	}
	return ""
}

// standsFor reports a text by which the dropdown shows a choice. That may say more or less than the option did, but
// then it must be new, and no other option's label.
func (d *dropdown) standsFor(text string, p pick) bool {
	if samePath(text, p.label) || samePath(text, p.asked) || text == p.code || d.several && lists(text, p.label) {
		return true
	}
	other := slices.ContainsFunc(d.offered, func(label string) bool { return sameLabel(label, text) })
	if path := pathIn(p.label); len(path) > 1 {
		return sameLabel(text, path[len(path)-1]) || slices.Equal(literal.Words(text), literal.Words(p.label))
	}
	return !other && text != d.typed && (p.marked || !slices.Contains(d.before, text)) &&
		(outline.HasWords(text, p.label) || outline.HasWords(p.label, text))
}

// watch has the choices checked again before the form is sent.
func (d *dropdown) watch() {
	if d.inline {
		return
	}
	var evidence []string
	for _, text := range d.shown() {
		if slices.ContainsFunc(d.picks, func(p pick) bool { return d.standsFor(text, p) }) {
			evidence = append(evidence, text)
		}
	}
	chips := len(d.chips())
	d.holds = func(e outline.Element) bool {
		fr := frameOf(d.Outline, d.dropdownIn(e).Node)
		now := fr.texts()
		return !slices.ContainsFunc(evidence, func(text string) bool { return !slices.Contains(now, text) }) &&
			(!d.several || len(fr.chips(e.Node)) <= chips)
	}
}
