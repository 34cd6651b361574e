package widget

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// An edit is a field that was filled and still has the focus.
type edit struct {
	field outline.Element
	load  int64
	move  Move
	want  string
}

// reveal fills a value whose secrets must all be bound to host.
func (f *Filler) reveal(ctx context.Context, template, host string) (string, error) {
	row := f.Row
	for _, name := range task.Variables(template) {
		if f.IsSecret(name) {
			secret, err := f.secret(ctx, name, host)
			if err != nil {
				return "", err
			}
			encoded, _ := json.Marshal(secret) // a string
			row = row.With(name, encoded)
		}
	}
	return row.Fill(template)
}

// FieldFor returns the widget that a label or a hidden input stands for, or else e.
func (f *Filler) FieldFor(e outline.Element) outline.Element {
	if e.Node.OK() && outline.Proxy(e.Node) {
		return f.Outline.At(cmp.Or(outline.StandIn(e.Node), e.Node))
	}
	if e.Role == "text" && !isCell(e) {
		if field, ok := f.Outline.Captioned(e.Node); ok {
			return field
		}
	}
	return e
}

// Enter types a value, or fills it into whatever kind of field the element is.
func (f *Filler) Enter(ctx context.Context, m Move, e outline.Element) error {
	if m.Method == page.Type || !e.Node.OK() || e.Password() || slices.ContainsFunc(task.Variables(m.Value), f.IsSecret) {
		return f.enterText(ctx, m, e)
	}
	value, err := f.Row.Fill(m.Value)
	if err != nil {
		return err
	}
	switch {
	case isCell(e) && !outline.Editor(e.Node):
		return f.editCell(ctx, m, e, value)
	case e.Role == "slider":
		return f.slide(ctx, m, e, value)
	}
	view, handle := f.View, e.Node.Handle()
	if handled, err := f.enterMoment(ctx, m, e, value); handled || err != nil {
		return err
	}
	if f.View != view {
		if e.Node = f.Outline.ByHandle(handle); !e.Node.OK() {
			return page.ErrStale
		}
	}
	if e.Role == "combobox" && !takesText(e.Node) && e.Node.Tag() != "textarea" && !e.Node.HasAttr("contenteditable") &&
		(value != "" || e.Node.Tag() != "input") || e.Role == "radiogroup" {
		return f.Choose(ctx, m, f.Outline.At(e.Node), value)
	}
	return f.enterText(ctx, m, e)
}

// enterText types or fills a text. A fill is read back, and tried by keys before it fails.
func (f *Filler) enterText(ctx context.Context, m Move, e outline.Element) (err error) {
	in := page.Input{Method: m.Method, Node: e.Node, Secret: slices.ContainsFunc(task.Variables(m.Value), f.IsSecret)}
	field := e
	if !e.Node.OK() && f.Focused().OK() {
		field = f.Outline.At(f.Focused())
	}
	in.Secret = in.Secret || field.Password()
	var want string
	in.Text = func(host string) (text string, err error) {
		if want == "" {
			if want, err = f.reveal(ctx, m.Value, host); err != nil {
				return "", err
			}
			if want, err = forInput(field, want, in.Secret); err != nil {
				return "", err
			}
			if in.Secret {
				fromRow := slices.ContainsFunc(task.Variables(m.Value), func(name string) bool { return !f.IsSecret(name) })
				f.conceal(field.FormName(), want, fromRow)
			} else {
				f.driver.NoteText(m, field, want)
			}
		}
		return want, nil
	}
	load := f.View.Load
	if err := f.driver.Send(ctx, in, m.Commit); err != nil || m.Method == page.Type {
		return err
	}
	if f.editing = (&edit{e, load, m, want}); e.Role == "combobox" {
		f.typedBefore[e.Node.Handle()] = true
	}
	if _, taken, err := f.readBack(ctx); err != nil || taken {
		return err
	}
	f.Note("%s did not take the text as a whole; typing it", e)
	in.Method = page.Type
	for _, next := range []page.Input{{Method: page.Fill}, in} {
		if next.Node, err = f.findAgain(ctx, m); err == nil {
			err = f.driver.Send(ctx, next, false)
		}
		if err != nil {
			return err
		}
	}
	held, taken, err := f.readBack(ctx)
	if err != nil || taken {
		return err
	}
	return f.tryList(ctx, held)
}

// findAgain finds a move's element on the page as it is now.
func (f *Filler) findAgain(ctx context.Context, m Move) (dom.Node, error) {
	e, err := f.finder.One(ctx, m.Find)
	return e.Node, err
}

// readBack reports whether the field being edited holds what was wanted. One that has gone with its page has taken it.
func (f *Filler) readBack(ctx context.Context) (held string, taken bool, err error) {
	edit := f.editing
	if err := f.Look(ctx); err != nil || f.View.Load != edit.load {
		return "", true, err
	}
	field, err := f.Page.Field(ctx, edit.field.Node)
	if errors.Is(err, page.ErrStale) {
		// A script has drawn the field anew.
		var found []outline.Element
		if found, err = edit.move.Find.Pick(ctx); err != nil || len(found) != 1 {
			return "", true, err
		}
		edit.field = found[0]
		field, err = f.Page.Field(ctx, edit.field.Node)
	}
	if outline.Editor(edit.field.Node) && lineCount(edit.want) != lineCount(field.Value) {
		return field.Value, false, err
	}
	return field.Value, sameEntry(edit.want, field.Value), err
}

// lineCount leaves out empty lines, which stand between the paragraphs of an editor.
func lineCount(text string) (count int) {
	for line := range strings.Lines(text) {
		if dom.Squeeze(line) != "" {
			count++
		}
	}
	return count
}

// LeaveField takes the focus from the field that was last filled, and reads
// it back once more: some fields drop what they do not like only then.
func (f *Filler) LeaveField(ctx context.Context) error {
	if f.editing == nil {
		return nil
	}
	// A field that has been sent or emptied since is no longer the fill's concern.
	if _, taken, err := f.readBack(ctx); err != nil || !taken || f.View.Load != f.editing.load {
		f.editing = nil
		return err
	}
	if err := f.Page.Blur(ctx, f.editing.field.Node); err != nil {
		return err
	}
	f.InputSent()
	held, taken, err := f.readBack(ctx)
	if spelled := f.editing.spelledOutAs(held); err != nil || taken || spelled {
		at := slices.IndexFunc(f.filled, func(g *Filled) bool { return g.move.Find == f.editing.move.Find })
		if at >= 0 && spelled {
			f.filled[at].state = held
		}
		f.editing = nil
		return err
	}
	return f.tryList(ctx, held)
}

// spelledOutAs reports a lookup field that has added to a code what it stands for, as in "4711 (Travel)". An autocomplete
// that makes "New York Mills" of "New York" has chosen something else.
func (e *edit) spelledOutAs(held string) bool {
	added, ok := strings.CutPrefix(held, e.want+" ")
	if !ok || e.want == "" {
		return false
	}
	if _, isMoment := readMoment(held); isMoment {
		return false
	}
	isCode := strings.ContainsAny(e.want, "0123456789") && !strings.Contains(e.want, " ")
	return isCode || e.field.Role != "combobox" && strings.IndexAny(added, "([-–—|:·") == 0
}

// tryList is the last try for a field that has not kept its text: one that takes only its own options is given that one.
func (f *Filler) tryList(ctx context.Context, held string) error {
	edit := f.editing
	f.editing = nil
	if slices.ContainsFunc(task.Variables(edit.move.Value), f.IsSecret) || edit.field.Password() {
		return fault.New(fault.ValueRefused, "%s did not take the secret", edit.field)
	}
	if edit.field.Role == "combobox" && edit.want != "" {
		f.filled = slices.DeleteFunc(f.filled, func(g *Filled) bool { return g.move.Find == edit.move.Find })
		edit.move.Method, edit.move.Commit = page.Select, false
		return f.driver.Perform(ctx, edit.move)
	}
	return fault.New(fault.ValueRefused, "%s holds %.80q, not %.80q", edit.field, held, edit.want)
}

// forInput writes a date or a time as a native field for one wants it, where it can be read in only one way.
// It refuses a text of several lines for a field of one, which would run them together or send its form.
func forInput(e outline.Element, value string, secret bool) (string, error) {
	if !e.Node.OK() || e.Node.Tag() != "input" {
		return value, nil
	}
	switch m, ok := readMoment(value); {
	case !ok:
	case e.Node.Attr("type") == "date" && m.dated() && !m.needsClock():
		return m.day.Format(time.DateOnly), nil
	case e.Node.Attr("type") == "time" && !m.dated():
		return m.String(), nil
	case e.Node.Attr("type") == "datetime-local" && m.dated() && m.timed:
		return m.time().Format(m.clockLayout("2006-01-02T15:04")), nil
	}
	if value = strings.Trim(value, "\r\n"); !strings.ContainsAny(value, "\r\n") {
		return value, nil
	}
	if secret {
		value = "the secret"
	}
	return "", fault.New(fault.ValueRefused, "%s takes one line, and %.80q has a line break", e, value)
}
