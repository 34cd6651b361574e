package widget

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// A picker is a field for a date, a time or a range, with the calendar or the clock that it opens. Its format is taken
// from its sections or its hints. Without those nothing is typed, and the day is picked from the calendar.
type picker struct {
	*popup

	// wasInvalid is set if the field was marked so before the move.
	wasInvalid bool
	// clicked is set once the field has been clicked.
	clicked bool
}

var (
	opensPicker = regexp.MustCompile(`(?i)cal[ei]nd|kalender|picker|(choose|pick|select|change) (a )?(date|time)|📅|🗓`)
	confirms    = regexp.MustCompile(`^(ok|apply|done|confirm|set|select|übernehmen|anwenden|appliquer|aplicar|确 ?定)$`)
)

// enterMoment gives a picker a date, a time or a range. It reports false, with the page looked at, for a value or a
// field that is neither, which is then filled like any other.
func (f *Filler) enterMoment(ctx context.Context, m Move, e outline.Element, value string) (handled bool, err error) {
	value = yearFirst(value, m.Value, f.Task.Steps)
	when, readable := readMoments(value)
	doubt := unclear(e.String(), value)
	if readable || doubt != nil {
		e = f.groupOf(e)
	}
	p := &picker{popup: f.popupOf(m, e), wasInvalid: e.Node.Attr("aria-invalid") == "true"}
	if sections := f.sectionsOf(e); len(sections) > 0 {
		return true, p.enterSections(ctx, sections, value)
	}
	if e.Node.Tag() == "input" && strings.HasPrefix(e.Node.Attr("type"), "date") {
		return doubt != nil, doubt
	}
	if !readable && doubt == nil || !mayBePicker(e) {
		return false, nil
	}
	if f.left != nil && f.left.load == p.load && slices.Contains(f.left.inputs(), e.Node) {
		p.isNew, p.layer, f.left = f.left.isNew, f.left.layer, nil
	}
	opened, err := p.open(ctx, doubt == nil && len(when) == 1 && takesText(e.Node) && p.layout(e.Node, when[0]) != "")
	switch {
	case err != nil:
		return true, err
	case doubt != nil:
		if !opened && takesText(p.control()) {
			return false, nil
		}
		return true, p.typeAsItIs(ctx, value, doubt)
	}
	if typed, err := p.typeByHint(ctx, when); typed || err != nil {
		return true, err
	}
	if !opened || len(p.shown()) == 0 {
		if opened, err = p.open(ctx, false); err != nil || !opened {
			return err != nil, err
		}
	}
	return true, p.pick(ctx, when)
}

// mayBePicker leaves out what a click could do harm to, or has no use for.
func mayBePicker(e outline.Element) bool {
	if e.Node.Tag() == "input" {
		return isTextInput(e.Node)
	}
	if e.Node.Tag() == "button" {
		return e.Node.Attr("type") == "button" || e.Node.HasAttr("aria-haspopup")
	}
	return e.Role == "combobox" || e.Role == "group" || e.Role == "clickable" || e.Node.HasAttr("aria-haspopup")
}

func isPicker(parts []outline.Element) bool { return isCalendar(parts) || isClock(parts) }

// shown returns the elements of the calendar or the clock, or none if there is neither.
func (p *picker) shown() []outline.Element {
	parts := p.parts(isPicker)
	if !isPicker(parts) {
		return nil
	}
	p.seenAt(parts[len(parts)/2])
	return parts
}

// open clicks the field and then, unless told that this is enough, the button beside it.
func (p *picker) open(ctx context.Context, fieldOnly bool) (opened bool, err error) {
	if p.isOpen() && len(p.shown()) > 0 && p.Focused() == p.control() {
		return true, nil
	}
	if !p.clicked || p.layer != 0 {
		if err := p.clickControl(ctx); err != nil {
			return false, err
		}
		p.clicked = true
	}
	if len(p.shown()) == 0 && !fieldOnly && p.button().OK() {
		if err := p.send(ctx, page.Input{Method: page.Click}, false, p.button); err != nil && !errors.Is(err, errBarred) {
			return false, err
		}
	}
	if len(p.shown()) == 0 && !p.gone() && !takesText(p.control()) {
		err = p.lookFully(ctx)
	}
	return len(p.shown()) > 0, err
}

// button returns the one that opens the picker, or no node. Any other button might send the form.
func (p *picker) button() dom.Node {
	if p.gone() {
		return dom.Node{}
	}
	fr, control := p.frame(), p.control()
	for _, e := range p.Outline.Elements {
		beside := e.Ref > 1 && p.Outline.Elements[e.Ref-2].Node == control && control.Parent().Parent().Contains(e.Node)
		if e.Control() && !e.Field() && e.Node != control && (fr.Contains(e.Node) || beside) && e.Node.Attr("type") != "submit" &&
			(opensPicker.MatchString(e.Name+" "+e.Node.Attr("class")) || e.Node.Attr("aria-haspopup") == "dialog") {
			return e.Node
		}
	}
	return dom.Node{}
}

// inputs returns the field's input, or the two of a range that has one for each end.
func (p *picker) inputs() []dom.Node {
	const levels = 3
	control := p.control()
	if !control.OK() {
		return nil
	}
	for n, level := control, 0; level <= levels && n.OK() && !endsFrame(n); n, level = n.Parent(), level+1 {
		fields := p.Outline.Where(func(e outline.Element) bool {
			return e.Field() && n.Contains(e.Node) && !p.layerOf(e.Node, control).OK()
		})
		if len(fields) == 2 && isTextInput(fields[0].Node) && isTextInput(fields[1].Node) &&
			!slices.ContainsFunc(slices.Collect(n.Find("label")), dom.Node.HasText) {
			return []dom.Node{fields[0].Node, fields[1].Node}
		}
		if len(fields) > 1 {
			break
		}
	}
	return []dom.Node{control}
}

// text returns what the field shows: with both ends, if it is given a range.
func (p *picker) text(isRange bool) string {
	inputs := []dom.Node{p.control()}
	if isRange {
		inputs = p.inputs()
	}
	var texts []string
	for _, n := range inputs {
		if n.Tag() == "input" {
			texts = append(texts, n.Attr("value"))
		} else if sections := p.sectionsOf(p.Outline.At(n)); len(sections) > 0 {
			texts = append(texts, sectionsText(sections))
		} else {
			texts = append(texts, frame{n}.texts()...)
		}
	}
	return plain(strings.Join(texts, " ~ "))
}

// noteDays has the days looked for in the form's request. A script may send a time in any zone, so that is left out.
func (p *picker) noteDays(when []moment) {
	inputs := []dom.Node{p.control()}
	if len(when) > 1 {
		inputs = p.inputs()
	}
	for i, input := range inputs {
		if when[i].dated() {
			p.driver.NoteText(p.move, p.Outline.At(input), when[i].day.Format(time.DateOnly))
		}
	}
}

// pick chooses the moments in the open popup, and reads them back.
func (p *picker) pick(ctx context.Context, when []moment) error {
	p.Note("picking %s from what %s opens", when[0], p.what)
	p.noteDays(when)
	isRange := len(when) > 1
	for i, m := range when {
		if inputs := p.inputs(); i > 0 && len(p.shown()) == 0 {
			if err := p.clickOn(ctx, inputs[len(inputs)-1]); err != nil {
				return err
			}
		}
		if err := p.pickOne(ctx, m, isRange); err != nil || p.gone() {
			return cmp.Or(err, p.wentAway(i < len(when)-1))
		}
		if isRange && m.timed && i == 0 && len(p.inputs()) > 1 {
			if err := p.confirm(ctx); err != nil {
				return err
			}
		}
	}
	// The start of a range may be dropped if its popup closes before the next step has given the end.
	if inputs := p.inputs(); !isRange && len(inputs) > 1 && inputs[0] == p.control() && p.Focused() == inputs[1] {
		p.left = p
	} else if err := p.finish(ctx); err != nil {
		return err
	}
	for _, look := range []func(context.Context) error{p.look, p.lookFully} {
		if err := look(ctx); err != nil || p.gone() {
			return err
		}
		if showsMoments(p.text(isRange), when) {
			return p.accept(isRange)
		}
	}
	if held := p.text(isRange); len(literal.Dates(held)) > 0 || !when[0].dated() {
		return fault.New(fault.ValueRefused, "%s holds %.80q after %v was picked", p.what, held, when)
	}
	return p.notOffered(when[len(when)-1])
}

func (p *picker) pickOne(ctx context.Context, m moment, isRange bool) error {
	if m.dated() {
		if err := p.pickDay(ctx, m); err != nil || p.gone() {
			return cmp.Or(err, p.wentAway(m.needsClock()))
		}
	}
	if !m.timed {
		return nil
	}
	picked, err := p.pickClock(ctx, m)
	if err != nil || picked || !m.needsClock() || isRange || !takesText(p.control()) {
		return err
	}
	return p.typeClock(ctx, m)
}

func (p *picker) notOffered(m moment) error {
	return fault.New(fault.ValueRefused, "the picker of %s does not offer %s", p.what, m)
}

// confirm presses the popup's own OK, if it has one.
func (p *picker) confirm(ctx context.Context) error {
	ok := func() dom.Node {
		parts := p.shown()
		for _, e := range parts {
			if e.Control() && confirms.MatchString(outline.Fold(e.Name)) && !e.Node.HasAttr("disabled") &&
				p.layerOf(e.Node, p.control()).OK() {
				return e.Node
			}
		}
		return dom.Node{}
	}
	if !ok().OK() {
		return nil
	}
	if err := p.click(ctx, ok); !errors.Is(err, errBarred) {
		return err
	}
	return nil // it was closing by itself
}

func (p *picker) finish(ctx context.Context) error {
	if err := p.confirm(ctx); err != nil {
		return err
	}
	return p.close(ctx)
}

// accept takes what the field shows for the value, unless the field marks it as wrong, and has it checked again
// before the form is sent.
func (p *picker) accept(isRange bool) error {
	text := p.text(isRange)
	if p.control().Attr("aria-invalid") == "true" && !p.wasInvalid && p.left != p {
		return fault.New(fault.ValueRefused, "%s marks %.80q as not valid", p.what, text)
	}
	p.holds = func(e outline.Element) bool {
		p.handle, p.load = p.groupOf(e).Node.Handle(), p.View.Load
		return p.text(isRange) == text
	}
	return nil
}
