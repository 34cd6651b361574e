package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A move is one action, from a step or from a plan.
type move struct {
	method   page.Method
	find, to *finder
	point    image.Point
	// value has its {{variables}} still in it.
	value string
	// commit is set if the intent must be stored before it.
	commit bool
	// own is set for a move of the task, as against one that serves another.
	own bool
	// isNew picks what has appeared since a fill began, such as the field's calendar.
	isNew func(outline.Element) bool
}

// perform waits until the move's element can take it, clears the way if need be, and carries it out.
func (a *Actor) perform(ctx context.Context, m move) error {
	if m.method == page.Goto || m.method == page.Back || m.method == page.Wait {
		return a.travel(ctx, m)
	}
	for _, name := range task.Variables(m.value) {
		a.used[name] = true
	}
	deadline, dismissed := time.Now().Add(a.timeout), 0
	for tries := 0; ; tries++ {
		e, err := a.locate(ctx, m, deadline)
		if err != nil {
			return err
		}
		if changed, err := a.ready(ctx, &m); err != nil {
			return err
		} else if changed {
			continue
		}
		if err = a.applyAndNote(ctx, m, e); !passing(err) {
			return err
		}
		why := err.Error()
		if obstacle, ok := errors.AsType[*page.ObstacleError](err); ok && obstacle.Cover != 0 {
			const mostDismissals = 5
			layer := a.layerOf(obstacle.Cover, e)
			// A layer that is only passing, such as a spinner, gets a moment.
			if why = "covered by " + layer.what; tries > 0 && dismissed < mostDismissals {
				dismissed++
				began := time.Now()
				if err := a.dismiss(ctx, layer); err != nil {
					return err
				}
				deadline = deadline.Add(time.Since(began))
			}
		}
		a.note("%s: %s", e, why)
		if tries > 1 && time.Now().After(deadline) {
			if words := a.objection(); words != "" {
				why += fmt.Sprintf("; the page says %.200q", words)
			}
			return fault.New(fault.NotActionable, "%s was found, but %s", e, why)
		}
		if err := a.pause(ctx, poll); err != nil {
			return err
		}
	}
}

// ready makes the page fit for a move that may send its values: uploads have ended, and what the
// page has undone is entered again. If that has changed the page, the element must be found anew.
func (a *Actor) ready(ctx context.Context, m *move) (changed bool, err error) {
	if !m.uses() {
		return false, nil
	}
	view, editing := a.view, a.editing != nil && len(a.given) > 0
	if err := a.awaitUploads(ctx); err != nil || a.view != view {
		return true, err
	}
	if changed, err = a.restore(ctx); changed && m.find == nil && m.method == page.Press && editing {
		m.find = a.byGiven(a.given[len(a.given)-1]) // which had the focus
	}
	return changed, err
}

// locate finds the move's element, after leaving the field before it has had its say.
func (a *Actor) locate(ctx context.Context, m move, deadline time.Time) (outline.Element, error) {
	if m.find == nil {
		_, err := a.look(ctx)
		return outline.Element{}, err
	}
	e, err := a.await(ctx, m.find, deadline)
	// A field's suggestions would go away with its focus.
	if err != nil || a.editing == nil || e.Node.Handle() == a.editing.field.Node.Handle() ||
		!e.Field() && e.Role != "button" || outline.Around(e.Node, "listbox", "menu").OK() {
		return e, err
	}
	if err := a.leaveField(ctx); err != nil {
		return e, err
	}
	return a.await(ctx, m.find, deadline)
}

func (a *Actor) applyAndNote(ctx context.Context, m move, e outline.Element) error {
	var g *given
	if m.gives() && !m.commit && e.Field() {
		g = a.give(m, e)
	}
	if m.own {
		a.picking, a.entering = cmp.Or(m.find, &finder{}).what, m.gives()
		defer func() { a.entering = false }()
	}
	if err := a.apply(ctx, m, e); err != nil {
		return err
	}
	if a.note("%s %s", m.method, cmp.Or(m.find, &finder{what: m.value}).what); m.uses() {
		a.given = nil
		for _, e := range a.entries {
			e.clicked = e.clicked || m.method != page.Type
		}
	}
	if m.method == page.Upload {
		return a.awaitUploadStart(ctx, e)
	}
	if g == nil {
		return nil
	}
	return a.remember(ctx, g)
}

func (a *Actor) apply(ctx context.Context, m move, e outline.Element) error {
	if m.method == page.Fill || m.method == page.Type {
		return a.enter(ctx, m, e)
	}
	value, err := a.Row.Fill(m.value)
	if err != nil {
		return err
	}
	in := page.Input{Method: m.method, Node: e.Node, Point: m.point, Text: say(value)}
	switch m.method { //nolint:exhaustive // the others are sent as they are
	case page.Select:
		a.noteChoice(m, e, value)
		return a.choose(ctx, m, e, value)
	case page.Check, page.Uncheck:
		if _, plain := literal.YesNo(value); !plain {
			return fault.New(fault.ValueRefused, "%.80q is neither yes nor no", value)
		}
		return a.toggle(ctx, m, e, truthy(value))
	case page.Download:
		return a.download(ctx, m, in)
	case page.Upload:
		if in.Files, err = a.uploads(value); err != nil || len(in.Files) == 0 {
			return err
		}
		if err := a.noteUploads(m, e, in.Files); err != nil {
			return err
		}
	case page.Drag:
		view := a.view
		target, err := a.await(ctx, m.to, time.Now().Add(a.timeout))
		if in.To = target.Node; err != nil || a.view != view {
			return cmp.Or(err, page.ErrStale)
		}
	}
	if focus := a.outline.ByHandle(a.view.Focus); m.method == page.Press && m.find == nil && focus.OK() {
		e = a.outline.At(focus)
	}
	before := a.Gate.mark()
	if err := a.send(ctx, in, m.commit); err != nil {
		return err
	}
	return a.checkComplaint(ctx, m, e, before)
}

// send passes an input to the page, after the intent if it is a commit.
func (a *Actor) send(ctx context.Context, in page.Input, commit bool) error {
	cause := entered
	switch in.Method { //nolint:exhaustive // the others enter something
	case page.Click, page.DoubleClick, page.Press, page.Drag:
		// A click that only opens a list or ticks a box is part of entering a value.
		if !a.entering {
			cause = submitted
		}
	case page.Upload:
		cause = uploaded
	}
	return a.sendAs(ctx, in, cause, commit)
}

func (a *Actor) sendAs(ctx context.Context, in page.Input, cause stir, commit bool) error {
	in.Before = func() error { return a.aboutTo(in, cause, commit) }
	err := a.Page.Do(ctx, in)
	if !passing(err) {
		a.stir()
	}
	return err
}

func (a *Actor) aboutTo(in page.Input, kind stir, commit bool) error {
	var due []*value
	if a.view != nil && (kind == submitted || commit) {
		due = a.dueAt(a.targetOf(in))
	}
	a.foresee(a.targetOf(in))
	a.Gate.setCause(a.causeOf(kind, in), due)
	if err := a.Gate.halted(); err != nil || !commit {
		return err
	}
	a.Filled = a.Filled[:0]
	for _, e := range a.outline.Where(outline.Element.Field) {
		if e.Checked() {
			a.Filled = append(a.Filled, [2]string{e.Name, "checked"})
		} else if e.Value() != "" {
			a.Filled = append(a.Filled, [2]string{e.Name, e.Value()})
		}
	}
	return a.Gate.commit()
}

// checkComplaint reports a form that the browser itself has refused to send.
func (a *Actor) checkComplaint(ctx context.Context, m move, e outline.Element, before mark) error {
	if m.method != page.Click && m.method != page.Press || !e.Node.OK() || !outline.Around(e.Node, "form").OK() && !hasAttr(e.Node, "form") {
		return nil
	}
	field, err := a.Page.Field(ctx, e.Node)
	if err != nil || field.Complaint == "" || m.method == page.Press && !strings.EqualFold(m.value, "Enter") {
		return nil //nolint:nilerr // the page has moved on, so the form went
	}
	if err := a.settle(ctx, false); err != nil || a.Gate.mark().requests != before.requests {
		return err
	}
	a.Gate.refuse(before)
	return fault.New(fault.Rejected, "the form was not sent: %s", field.Complaint)
}

func (a *Actor) travel(ctx context.Context, m move) error {
	if m.method == page.Wait {
		return a.pause(ctx, time.Second)
	}
	// What the last action set off must have gone out before its page is left.
	if err := a.finish(ctx, false); err != nil {
		return err
	}
	if _, err := a.look(ctx); err != nil {
		return err
	}
	if a.given, a.entries = nil, nil; m.method == page.Back {
		a.Gate.setCause(cause{}, nil)
		a.stir()
		return a.Page.Back(ctx)
	}
	address := m.value
	if !strings.Contains(address, "://") && !strings.HasPrefix(address, "{{") {
		address = relativeTo(a.view.Page.URL(), address)
	}
	address, err := a.Row.FillURL(address)
	if err == nil {
		err = a.aboutTo(page.Input{Method: page.Goto}, traveled, m.commit)
	}
	if err != nil {
		return err
	}
	a.stir()
	_, _, err = a.Page.Goto(ctx, address)
	if fault.Is(err, fault.NotAPage) {
		return a.awaitFile(ctx)
	}
	return err
}

// relativeTo resolves a path that may hold {{variables}}, which a URL parser would escape.
func relativeTo(page, path string) string {
	page, _, _ = strings.Cut(page, "#")
	if strings.HasPrefix(path, "#") {
		return page + path
	}
	page, _, _ = strings.Cut(page, "?")
	scheme, rest, _ := strings.Cut(page, "://")
	host, dir, _ := strings.Cut(rest, "/")
	switch {
	case strings.HasPrefix(path, "?"):
		return page + path
	case strings.HasPrefix(path, "/"):
		return scheme + "://" + host + path
	}
	return scheme + "://" + host + "/" + dir[:strings.LastIndex(dir, "/")+1] + path
}
