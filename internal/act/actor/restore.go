package actor

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A page may undo a value long after it was read back: it draws the form anew,
// or fills one field from another. So the values are held against the page
// once more before the click or key that may send them.

// A given is a value that a field has taken since the last such click or key.
type given struct {
	move move
	row  task.Row
	// field was number place of so many twins on the page at address.
	field        outline.Element
	load         int64
	address      string
	place, twins int
	// state is what it showed then.
	state    string
	restored bool
}

func (m move) gives() bool {
	return m.own && (m.method == page.Fill || m.method == page.Select || m.method == page.Check || m.method == page.Uncheck)
}

// uses reports a move that may send the page's values, or rightly change them.
func (m move) uses() bool {
	return m.own && !m.gives() && !slices.Contains([]page.Method{page.Hover, page.Scroll, page.Upload}, m.method) && m.value != "Tab"
}

func stateOf(e outline.Element) string {
	if e.Role == "checkbox" || e.Role == "radio" || e.Role == "switch" {
		return strconv.FormatBool(e.Checked())
	}
	if hasAttr(e.Node, page.Filled) {
		return page.Filled
	}
	return e.Value()
}

func (a *Actor) twinsOf(e outline.Element) []outline.Element {
	return a.outline.Where(func(other outline.Element) bool {
		return other.Role == e.Role && other.Name == e.Name && other.Node.Attr("name") == e.Node.Attr("name")
	})
}

func (a *Actor) address() string {
	address, _, _ := strings.Cut(a.outline.Page.URL(), "?")
	return address
}

// give notes which field a move is about to set.
func (a *Actor) give(m move, e outline.Element) *given {
	twins := a.twinsOf(e)
	return &given{move: m, row: a.Row, field: e, load: a.view.Load, address: a.address(), place: slices.Index(twins, e), twins: len(twins)}
}

// fieldOf returns a given's field as the page shows it now, and whether it has been drawn anew.
func (a *Actor) fieldOf(g *given) (found []outline.Element, redrawn bool) {
	if n := a.outline.ByHandle(g.field.Node.Handle()); a.view.Load == g.load && n.OK() {
		return a.outline.Where(func(e outline.Element) bool { return e.Node == n }), false
	}
	if twins := a.twinsOf(g.field); g.place >= 0 && len(twins) == g.twins && a.address() == g.address {
		return twins[g.place : g.place+1], true
	}
	return nil, true
}

// remember notes what a field shows now that it has taken its value.
func (a *Actor) remember(ctx context.Context, g *given) error {
	if _, err := a.look(ctx); err != nil {
		return err
	}
	if found, _ := a.fieldOf(g); len(found) == 1 {
		a.given = slices.DeleteFunc(a.given, func(older *given) bool {
			same, _ := a.fieldOf(older)
			return slices.Equal(same, found)
		})
		g.state, a.given = stateOf(found[0]), append(a.given, g)
	}
	return nil
}

// undone returns the first value that the page no longer shows.
func (a *Actor) undone() (*given, outline.Element) {
	for _, g := range a.given {
		if found, redrawn := a.fieldOf(g); len(found) == 1 && g.lostIn(found[0], redrawn) {
			return g, found[0]
		}
	}
	return nil, outline.Element{}
}

func (g *given) lostIn(e outline.Element, redrawn bool) bool {
	switch {
	case sameValue(g.state, stateOf(e)), strings.Contains(stateOf(e), page.Redacted):
		return false
	case g.move.method == page.Fill || e.Node.Tag() == "select":
		return true
	case g.move.method == page.Select && e.Role != "radio":
		// A dropdown that a script draws says more than its choice, and that may change.
		choice, _ := g.row.Fill(g.move.value)
		return outline.HasWords(g.state, choice) && !outline.HasWords(stateOf(e), choice)
	}
	// One box may rightly tick or clear another, as "Select all" does.
	return redrawn && hasAttr(e.Node, "name")
}

// restore enters again, once each, the values that the page has undone, and reports whether there were any.
func (a *Actor) restore(ctx context.Context) (restored bool, err error) {
	defer func(row task.Row) { a.Row = row }(a.Row)
	for g, e := a.undone(); g != nil; g, e = a.undone() {
		if g.restored {
			return true, fault.New(fault.ValueRefused, "the page keeps changing %s to %.80q", e, stateOf(e))
		}
		a.note("the page has undone %s; setting it again", e)
		m := g.move
		m.own, m.commit, m.find, a.Row, g.restored, restored = false, false, a.byGiven(g), g.row, true, true
		if err := a.perform(ctx, m); err != nil {
			return true, err
		}
		if err := a.leaveField(ctx); err != nil {
			return true, err
		}
		if _, err := a.look(ctx); err != nil {
			return true, err
		}
	}
	return restored, nil
}

func (a *Actor) byGiven(g *given) *finder {
	return &finder{what: g.field.String(), pick: func(context.Context) ([]outline.Element, error) {
		found, _ := a.fieldOf(g)
		return found, nil
	}}
}
