package commit

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// uploadLimit is how long a file may take to reach the site, unless the step has longer.
const uploadLimit = 4 * time.Minute

// A Form keeps the values that a job has entered, and tells the gate which of them each input should send.
type Form struct {
	*tab.Tab

	gate    *Gate
	dialogs *Dialogs
	entries []*entry
}

// NewForm returns the Form of a job whose window has that gate and those dialogs.
func NewForm(t *tab.Tab, gate *Gate, dialogs *Dialogs) *Form {
	return &Form{Tab: t, gate: gate, dialogs: dialogs}
}

// An entry is a value that a field was given, and that the request of its form should hold.
type entry struct {
	*value

	field outline.Element
	load  int64
	// variables are those that it was made of, and clicked is set once a click or a key has followed it.
	variables []string
	clicked   bool
}

// Reset forgets the values, as their page is being left.
func (f *Form) Reset() { f.entries = nil }

// Clicked notes that a click or a key has followed the values.
func (f *Form) Clicked() {
	for _, e := range f.entries {
		e.clicked = true
	}
}

// NoteText notes the text that is about to be given to a field.
func (f *Form) NoteText(m widget.Move, e outline.Element, text string) {
	f.note(m, e, wire.Value{Texts: []string{text}})
}

// NoteFiles notes the files that are about to be given to a field.
func (f *Form) NoteFiles(m widget.Move, e outline.Element, paths []string) error {
	const prefix = 96 // bytes
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		start, err := io.ReadAll(io.LimitReader(file, prefix))
		if file.Close(); err != nil {
			return err
		}
		if len(start) > 0 {
			f.note(m, e, wire.Value{Texts: []string{filepath.Base(path)}, File: start})
		}
	}
	return nil
}

// NoteChoice notes the option of a native list under its label and its value.
func (f *Form) NoteChoice(m widget.Move, list outline.Element, text string) {
	option := widget.NativeOption(list.Node, text)
	if !option.OK() {
		return
	}
	// An empty code leaves no trace, and Angular's, such as "1: Object", stand for something else.
	code := option.Attr("value")
	if !option.HasAttr("value") || !(wire.Value{Texts: []string{code}}).Blank() && !strings.Contains(code, ": ") {
		f.note(m, list, wire.Value{Texts: []string{option.Text(), code}, Choice: true})
	}
}

// note is called before a value is given to a field, since the page may send it at once.
func (f *Form) note(m widget.Move, e outline.Element, v wire.Value) {
	if !f.verifies(m, e) {
		return
	}
	f.entries = slices.DeleteFunc(f.entries, func(old *entry) bool {
		same := old.load == f.View.Load && old.field.Node.Handle() == e.Node.Handle()
		return same && (m.Method == page.Fill || m.Method == page.Select || old.Texts[0] == v.Texts[0])
	})
	if v.Label, v.Name = e.String(), e.FormName(); v.Blank() {
		return
	}
	v.Day, _ = literal.Day(v.Texts[0])
	noted := &value{Value: v, step: f.StepNumber()}
	f.entries = append(f.entries, &entry{value: noted, field: e, load: f.View.Load, variables: task.Variables(m.Value)})
	f.gate.locked(func() { f.gate.values = append(f.gate.values, noted) })
}

// verifies reports whether what is given to an element is to be looked for in a request.
func (f *Form) verifies(m widget.Move, e outline.Element) bool {
	if !m.Own || f.Login || f.Task.Repeatable || !e.Node.OK() || f.View == nil || f.Step.Verify != nil && !*f.Step.Verify {
		return false
	}
	if m.Method == page.Upload || e.Node.Tag() == "select" {
		return true
	}
	// A lookup field sends the code of what was picked, and a password may be sent as a hash.
	return e.Role != "combobox" && !searches(e) && !e.Password() && !e.Node.HasAttr("aria-autocomplete") &&
		!slices.ContainsFunc(task.Variables(m.Value), f.IsSecret)
}

// searches reports a field or a button that is plainly for searching.
func searches(e outline.Element) bool {
	area := outline.Closest(e.Node, func(n dom.Node) bool { return n.Attr("role") == "search" || n.Tag() == "search" })
	return area.OK() || e.Role == "searchbox" || wire.MeansSearch(e.Name)
}

// BeforeInput tells the gate of an input just before it is sent, and stores the intent if it is a commit. After an
// error the input must not be sent. Picking is what picked its element, with its {{variables}}.
func (f *Form) BeforeInput(in page.Input, kind InputKind, picking string, commit bool) error {
	var due []*value
	if f.View != nil && (kind == Submitted || commit) {
		due = f.dueAt(f.targetOf(in), picking)
	}
	f.foresee(f.targetOf(in), picking)
	f.gate.setCause(f.causeOf(kind, in), due)
	if err := f.gate.Halted(); err != nil || !commit {
		return err
	}
	f.Filled = f.Filled[:0]
	for _, e := range f.Outline.Where(outline.Element.Field) {
		if e.Checked() {
			f.Filled = append(f.Filled, [2]string{e.Name, "checked"})
		} else if e.Value() != "" {
			f.Filled = append(f.Filled, [2]string{e.Name, e.Value()})
		}
	}
	return f.gate.commit()
}

// dueAt returns the values that an input on an element should send: those that the element's form
// still shows or, where there is no form, those that were entered since the last click.
func (f *Form) dueAt(n dom.Node, picking string) (due []*value) {
	form := outline.Around(n, "form")
	// A value by which the element was picked has served its purpose, as that of a filter has.
	picksBy := func(name string) bool { return slices.Contains(task.Variables(picking), name) }
	for _, e := range f.entries {
		field := f.fieldFor(e)
		together := form.OK() && outline.Around(field.Node, "form") == form
		shown := field.Node.OK() && (e.Choice || literal.SameValue(e.Texts[0], field.Value()) ||
			strings.Contains(field.Value(), e.Texts[0]))
		switch {
		case e.File != nil:
			if e.load != f.View.Load || e.clicked && !together {
				continue
			}
		case !field.Node.OK(), e.clicked && (!shown || !together || e.Name == ""):
			continue
		case !together && (form.OK() || slices.ContainsFunc(e.variables, picksBy)):
			continue
		case shown && !e.Choice && !slices.Contains(e.Texts, field.Value()):
			f.gate.locked(func() { e.Texts = append(e.Texts, field.Value()) })
		}
		due = append(due, e.value)
	}
	return due
}

// fieldFor returns an entry's field as the page shows it now, or no element.
func (f *Form) fieldFor(e *entry) outline.Element {
	if n := f.Outline.ByHandle(e.field.Node.Handle()); e.load == f.View.Load && n.OK() {
		return f.Outline.At(n)
	}
	if alike := f.Outline.LookAlikes(e.field); len(alike) == 1 && !e.clicked {
		return alike[0]
	}
	return outline.Element{}
}

func (f *Form) causeOf(kind InputKind, in page.Input) cause {
	c := cause{kind: kind, step: f.StepNumber(), name: f.Trace.Last().Step, file: in.Method == page.Upload}
	if f.Step.Repeatable {
		c.kind = Inert
	}
	if n := f.targetOf(in); n.OK() {
		e, kind := f.Outline.At(n), strings.ToLower(n.Attr("type"))
		submits := n.Tag() == "button" && kind != "button" || kind == "submit" || kind == "image" ||
			in.Method == page.Press && e.Field()
		c.sends, c.searches = submits && (outline.Around(n, "form").OK() || n.HasAttr("form")), searches(e)
	}
	return c
}

// targetOf returns the node that an input goes to, which for a key may be the one with the focus.
func (f *Form) targetOf(in page.Input) dom.Node {
	if !in.Node.OK() && in.Method == page.Press && f.View != nil {
		return f.Focused()
	}
	return in.Node
}

// foresee tells the dialogs what an input on a node is about: its control, the page's heading and the row.
func (f *Form) foresee(n dom.Node, picking string) {
	var about []string
	if n.OK() {
		about = append(about, f.Outline.At(n).Name)
	}
	if headings := f.Outline.Where(func(e outline.Element) bool { return e.Role == "heading" }); len(headings) > 0 {
		about = append(about, headings[0].Name)
	}
	for name := range f.Used {
		value, _ := f.Row.Text(name)
		about = append(about, value)
	}
	about = append(about, f.Fill(picking))
	f.dialogs.mu.Lock()
	defer f.dialogs.mu.Unlock()
	f.dialogs.about = about
}

// AwaitUploadStart gives a page the time to read the files that it was just given, and to begin sending them.
// A field with a name is most likely sent with its form.
func (f *Form) AwaitUploadStart(ctx context.Context, field outline.Element) error {
	limit := 2 * time.Second
	if field.FormName() != "" {
		limit /= 4
	}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline) && f.gate.Halted() == nil; {
		var unsent bool
		unseen := func(e *entry) bool { return e.File != nil && !e.seen }
		f.gate.locked(func() { unsent = f.gate.uploading == 0 && slices.ContainsFunc(f.entries, unseen) })
		if !unsent {
			break
		}
		if err := f.Pause(ctx, tab.Poll/2); err != nil {
			return err
		}
	}
	if err := f.Settle(ctx, true); err != nil {
		return err
	}
	return f.AwaitUploads(ctx)
}

// AwaitUploads waits until the files that the page is sending have arrived, and the page has taken note.
func (f *Form) AwaitUploads(ctx context.Context) error {
	limit := max(f.Timeout, uploadLimit)
	for deadline := time.Now().Add(limit); ; {
		var running int
		var failure error
		f.gate.locked(func() { running, failure = f.gate.uploading, f.gate.uploadFailure })
		if running == 0 || failure != nil || f.gate.Halted() != nil {
			return failure
		}
		if time.Now().After(deadline) {
			return fault.New(fault.Unconfirmed, "the upload has not ended after %v; raise the step's `timeout`", limit)
		}
		f.Note("waiting for the upload")
		if err := cmp.Or(f.Pause(ctx, tab.Poll), f.Settle(ctx, true)); err != nil {
			return err
		}
	}
}
