// Package widget gives fields their values: it types, picks from lists, calendars and clocks, ticks boxes, moves
// sliders and edits cells. It reads each value back, and sets it again if the page undoes it. It goes by roles, layout
// and what a click brings up, never by the class names of one library.
package widget

import (
	"cmp"
	"context"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A Move is one action, from a step or from a plan.
type Move struct {
	Method   page.Method
	Find, To *find.Query
	Point    image.Point
	// Value has its {{variables}} still in it.
	Value string
	// Commit is set if the intent must be stored before it.
	Commit bool
	// Own is set for a move that the task asks for, as against one that serves another, such as opening a list.
	Own bool
}

// SetsField reports a move of the task that gives a field its value.
func (m Move) SetsField() bool { return m.Own && m.Enters() }

// Enters reports any move that gives a field its value.
func (m Move) Enters() bool {
	return m.Method == page.Fill || m.Method == page.Select || m.Method == page.Check || m.Method == page.Uncheck
}

// MaySubmit reports a move that may send the page's values, or rightly change them.
func (m Move) MaySubmit() bool {
	return m.Own && !m.SetsField() && !slices.Contains([]page.Method{page.Hover, page.Scroll, page.Upload}, m.Method) &&
		m.Value != "Tab"
}

// A Driver passes a Filler's input to the page, by way of the commit gate.
type Driver interface {
	// Send sends one input, after the intent if it is a commit.
	Send(ctx context.Context, in page.Input, commit bool) error
	// Perform carries out a move, once its element is there and can take it.
	Perform(ctx context.Context, m Move) error
	// NoteText is told of a text that is no secret, just before it is entered.
	NoteText(m Move, field outline.Element, text string)
}

// Secret returns the value of a variable from the vault, if it may be typed on the host.
type Secret func(ctx context.Context, variable, host string) (string, error)

// Conceal is told of a secret or a password just before it is typed, with the name that the markup gives its field.
// FromRow is set if it is a value of the row.
type Conceal func(field, text string, fromRow bool)

// A Filler works the fields of one job.
type Filler struct {
	*tab.Tab

	finder  *find.Finder
	driver  Driver
	secret  Secret
	conceal Conceal

	editing *edit
	filled  []*Filled
	// waited is the last step that has waited for a list's options.
	waited *task.Step
	// holds is set by a widget that has just taken a value. It tells later whether the widget still has it.
	holds func(outline.Element) bool
	// left is a range's picker that is left open for the step that gives its end.
	left *picker
	// typedBefore holds the handles of the dropdowns that were given a text, which is then no choice.
	typedBefore map[int64]bool
}

// New returns a Filler on a finder's tab.
func New(finder *find.Finder, driver Driver, secret Secret, conceal Conceal) *Filler {
	return &Filler{Tab: finder.Tab, finder: finder, driver: driver, secret: secret, conceal: conceal,
		typedBefore: map[int64]bool{}}
}

// Editing returns the field that was last filled, if it still has the focus.
func (f *Filler) Editing() (field outline.Element, ok bool) {
	return cmp.Or(f.editing, &edit{}).field, f.editing != nil
}

// Forget stops watching over the values that are set, as they have been sent or their page is being left.
func (f *Filler) Forget() { f.filled = nil }

// Reset is Forget for a page that is loaded anew, on which no field is being edited either.
func (f *Filler) Reset() { f.editing, f.filled, f.left = nil, nil, nil }

// A Filled is a field that has taken a value since the last click or key. A page may undo the value long after it
// was read back: it draws the form anew, or fills one field from another. So Restore checks each before it may be sent.
type Filled struct {
	move    Move
	row     task.Row
	field   outline.Element
	load    int64
	address string
	// To find it again once it is redrawn: the page had lookAlikes fields with its role and name, and it was at index.
	index, lookAlikes int
	// key tells its record from the others, if it is in a row. keyNamed is set if its step picks the row by that.
	key      rowKey
	keyNamed bool
	// what is its step's target, with the row's values.
	what string
	// boxes are the earlier ones that setting this one may rightly change.
	boxes []*Filled
	// state is what it showed once it was set.
	state string
	// holds stands in for that with a widget that shows more than a value.
	holds    func(outline.Element) bool
	restored bool
}

// State returns what a control shows: its value, or whether it is ticked.
func State(e outline.Element) string {
	if isBox(e) {
		return strconv.FormatBool(e.Checked())
	}
	if e.Node.HasAttr(page.Filled) {
		return page.Filled
	}
	return e.Value()
}

func (f *Filler) address() string {
	address, _, _ := strings.Cut(f.Outline.Page.URL(), "?")
	return address
}

// Track notes which field a move is about to set.
func (f *Filler) Track(m Move, e outline.Element) *Filled {
	f.holds = nil
	alike := f.Outline.LookAlikes(e)
	g := &Filled{move: m, row: f.Row, field: e, load: f.View.Load, address: f.address(),
		index: slices.Index(alike, e), lookAlikes: len(alike)}
	if m.Find != nil {
		g.what = f.Fill(m.Find.What)
		g.key, g.keyNamed = f.keyOf(e, g.what)
		// A target in a loop's item can be looked for only while that item has its turn.
		g.keyNamed = g.keyNamed && !strings.Contains(m.Find.What, "of {{")
	}
	if m.Method == page.Check || m.Method == page.Uncheck || m.Method == page.Select && len(f.buttonsOf(e)) > 0 {
		g.boxes = f.boxesInPlace()
	}
	return g
}

// fieldOf returns a filled field as the page shows it now, and whether it has been drawn anew. It returns none
// if that place now shows another record.
func (f *Filler) fieldOf(g *Filled) (found []outline.Element, redrawn bool) {
	if n := f.Outline.ByHandle(g.field.Node.Handle()); f.View.Load == g.load && n.OK() {
		if e := f.Outline.At(n); e.Ref > 0 || !n.Hidden() {
			found = append(found, e)
		}
		return keep(found, g.inRecord), false
	}
	if alike := f.Outline.LookAlikes(g.field); g.index >= 0 && len(alike) == g.lookAlikes && f.address() == g.address {
		return keep(alike[g.index:g.index+1], g.inRecord), true
	}
	return nil, true
}

// Remember notes what a field shows now that it has taken its value.
func (f *Filler) Remember(ctx context.Context, g *Filled) error {
	if err := f.Look(ctx); err != nil {
		return err
	}
	f.excuseBoxes(g)
	found, _, err := f.locate(ctx, g)
	if len(found) == 1 && (f.holds != nil || found[0].Field() || isBox(found[0])) {
		f.filled = slices.DeleteFunc(f.filled, func(older *Filled) bool {
			same, _ := f.fieldOf(older)
			return slices.Equal(same, found) || g.keyNamed && older.key == g.key && older.what == g.what
		})
		g.state, g.holds, f.filled = State(found[0]), f.holds, append(f.filled, g)
		// A box is held to what was asked for. A radio button on a new page may be that of the next question.
		if ticks := g.move.Method == page.Check || g.move.Method == page.Uncheck; ticks && isBox(found[0]) &&
			(f.View.Load == g.load || found[0].Role != "radio") {
			g.state = strconv.FormatBool(find.Truthy(f.Fill(g.move.Value)))
		}
	}
	return err
}

// undone returns the first value that the page no longer shows.
func (f *Filler) undone(ctx context.Context) (*Filled, outline.Element, error) {
	for _, g := range f.filled {
		found, redrawn, err := f.locate(ctx, g)
		if err != nil {
			return nil, outline.Element{}, err
		}
		if len(found) == 1 && g.lostIn(found[0], redrawn) {
			return g, found[0], nil
		}
	}
	return nil, outline.Element{}, nil
}

func (g *Filled) lostIn(e outline.Element, redrawn bool) bool {
	switch {
	case strings.Contains(State(e), page.Redacted):
		return false
	case g.holds != nil:
		return !g.holds(e)
	case sameEntry(g.state, State(e)):
		return false
	case g.move.Method == page.Fill || e.Node.Tag() == "select" || isBox(e):
		return true
	}
	return redrawn && e.Node.HasAttr("name")
}

// Restore sets again the values that the page has undone, before a move that may send them. If there were any, the
// page has changed, and a key that was meant for the focused field is aimed at that field.
func (f *Filler) Restore(ctx context.Context, m *Move) (changed bool, err error) {
	editing := f.editing != nil && len(f.filled) > 0
	// A dropdown or a picker has been left, to see whether it keeps its value.
	blurred := len(f.filled) > 0 && f.filled[len(f.filled)-1].holds != nil && f.filled[len(f.filled)-1].field.Field() &&
		!f.Focused().OK()
	changed, err = f.restore(ctx)
	if m.Find == nil && m.Method == page.Press && len(f.filled) > 0 && (changed && editing || blurred) {
		m.Find, changed = f.byFilled(f.filled[len(f.filled)-1]), true
	}
	return changed, err
}

// closeLeft closes the picker of a range whose end no step has given, and reports whether there was one.
func (f *Filler) closeLeft(ctx context.Context) (bool, error) {
	left := f.left
	if f.left = nil; left == nil {
		return false, nil
	}
	return true, left.finish(ctx)
}

// restore enters again, once each, the values that the page has undone, and reports whether there were any.
func (f *Filler) restore(ctx context.Context) (restored bool, err error) {
	defer func(row task.Row) { f.Row = row }(f.Row)
	if restored, err = f.closeLeft(ctx); err != nil {
		return true, err
	}
	for {
		g, e, err := f.undone(ctx)
		if g == nil {
			return restored, err
		}
		if g.restored {
			return true, fault.New(fault.ValueRefused, "the page keeps changing %s to %.80q", e,
				cmp.Or(State(e), strings.Join(frameOf(f.Outline, e.Node).texts(), " ")))
		}
		f.Note("the page has undone %s; setting it again", e)
		m := g.move
		m.Own, m.Commit, m.Find = false, false, f.byFilled(g)
		f.Row, g.restored, restored = g.row, true, true
		if err := f.driver.Perform(ctx, m); err != nil {
			return true, err
		}
		if err := f.LeaveField(ctx); err != nil {
			return true, err
		}
		if _, err := f.closeLeft(ctx); err != nil {
			return true, err
		}
		if err := f.Look(ctx); err != nil {
			return true, err
		}
	}
}

func (f *Filler) byFilled(g *Filled) *find.Query {
	return &find.Query{What: g.field.String(), Pick: func(ctx context.Context) ([]outline.Element, error) {
		found, _, err := f.locate(ctx, g)
		return found, err
	}}
}
