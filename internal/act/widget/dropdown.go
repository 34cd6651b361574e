package widget

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
)

// A dropdown is a list that a script draws.
type dropdown struct {
	*popup

	// inline is set for a list that is always open.
	inline bool
	// opening is set from a click until options have been seen. Another click could close a list that is slow to come.
	opening bool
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
	d.before, d.around, d.several = d.shown(), surroundings(d.frame()).texts(), len(d.chips()) > 1
	if len(d.before) == 1 && d.shows(cell) && !d.showsTwin(cell) && !d.isOpen() {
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
	for i, choice := range wanted {
		partsLeft := i < len(wanted)-1 || d.several && d.hasOthers(wanted)
		if err := d.add(ctx, choice); err != nil || d.gone() {
			return cmp.Or(err, d.wentAway(partsLeft))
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

// read returns the choices of a cell. One with commas or semicolons may be a single label, and is first looked for as that.
func (d *dropdown) read(ctx context.Context, cell string) ([]string, error) {
	options := d.options()
	offered := func(text string) bool { return d.shows(text) || len(named(options, text, byLabel, byValue)) > 0 }
	wanted := choicesIn(cell, offered, d.several)
	if len(wanted) > 0 && !sameLabel(wanted[0], cell) && !strings.Contains(cell, "\n") && !json.Valid([]byte(cell)) {
		if whole, err := d.offersWhole(ctx, dom.Squeeze(cell)); err != nil {
			return nil, err
		} else if whole {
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

// showsTwin reports a choice that is shown only in other letters, and so may be another, as "mW" is beside "MW".
func (d *dropdown) showsTwin(choice string) bool {
	shown := d.shown()
	return !slices.Contains(shown, dom.Squeeze(choice)) &&
		slices.ContainsFunc(shown, func(text string) bool { return sameLabel(text, choice) })
}

// surroundings returns the part of the page around a dropdown's frame, where some show their choices.
func surroundings(fr frame) frame {
	const levels = 2
	for level := 0; level < levels && !endsFrame(fr.Node) && fr.Parent().OK(); level++ {
		fr.Node = fr.Parent()
	}
	return fr
}

func (d *dropdown) open(ctx context.Context) error {
	if d.inline || d.opening || d.isOpen() {
		return nil
	}
	err := d.clickControl(ctx)
	d.opening = err == nil
	return err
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
		options = optionsAmong(d.inside(control))
	} else {
		expanded := d.isOpen()
		options = optionsAmong(d.parts(func(parts []outline.Element) bool {
			return hasOptions(parts) || expanded && slices.ContainsFunc(parts, outline.Element.Control)
		}))
	}
	for i, e := range options {
		if i == 0 {
			d.seenAt(e)
			d.opening = false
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
	if d.several && d.shows(choice) && (!d.showsTwin(choice) || !slices.Contains(d.offered, dom.Squeeze(choice))) {
		d.picks = append(d.picks, pick{asked: choice, label: choice})
		return nil
	}
	if err := d.open(ctx); err != nil {
		return err
	}
	options, path := d.options(), pathIn(choice)
	if len(path) > 1 && len(named(options, choice, byLabel)) == 0 && len(named(options, path[0], byLabel)) > 0 {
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
	if twin := d.showsTwin(p.label) && len(named(d.options(), p.label, byLabel[1:])) > 1; twin || !p.marked && !d.shows(p.label) {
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
