// Package find picks the one element that a step or a plan means, waiting for
// it if need be, and judges conditions on a page. It sends no input.
package find

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A Query picks elements from the page as it was last looked at.
type Query struct {
	What string
	// Role and Name are those of the elements to suggest if there is no match.
	Role, Name string
	Pick       func(context.Context) ([]outline.Element, error)
	// NoWait gives up once the page has settled, as the model can then be asked.
	NoWait bool
}

// Columns remembers in which column of a table a target's `in` was found, for all workers.
type Columns interface {
	Known(ctx context.Context, t *task.Target) ([]string, error)
	Save(ctx context.Context, t *task.Target, role, column string) error
}

// A Finder finds the elements of one job.
type Finder struct {
	*tab.Tab

	columns Columns
	// Items finds the current item of each loop over matches, by its name.
	Items map[string]ItemFinder
}

// An ItemFinder returns a loop's item as the page shows it now, if it does.
type ItemFinder func(context.Context) (outline.Record, bool, error)

// New returns a Finder on a tab.
func New(t *tab.Tab, columns Columns) *Finder { return &Finder{t, columns, map[string]ItemFinder{}} }

// ByTarget returns the query for a target of the task.
func (f *Finder) ByTarget(t *task.Target) *Query {
	pick := func(ctx context.Context) ([]outline.Element, error) { return f.match(ctx, t) }
	return &Query{What: DescribeTarget(t), Role: t.Role, Name: t.Name + t.Label + t.Text, NoWait: f.Step.Optional, Pick: pick}
}

// ByIdentity returns the query for an element of a plan.
func (f *Finder) ByIdentity(id *outline.Identity) *Query {
	pick := func(context.Context) ([]outline.Element, error) { return f.Outline.Find(*id, f.Fill), nil }
	return &Query{What: DescribeTarget(id.Target()), Role: id.Role, Name: id.Name, NoWait: true, Pick: pick}
}

// Await returns the one element that q picks, from the current tab or else from another.
func (f *Finder) Await(ctx context.Context, q *Query, deadline time.Time) (outline.Element, error) {
	for look, fully := f.Look, false; ; look, fully = f.LookFully, true {
		if err := look(ctx); err != nil {
			return outline.Element{}, err
		}
		found, err := q.Pick(ctx)
		if err == nil && len(found) == 0 && fully {
			found, err = f.InOtherTabs(ctx, q)
		}
		switch {
		case err != nil:
			return outline.Element{}, err
		case len(found) == 1:
			return found[0], nil
		case !fully:
			continue
		case len(found) > 1:
			return outline.Element{}, f.Ambiguous(q.What, found)
		case q.NoWait && f.Step.Optional && !f.Idle:
			if err := f.LookToDecide(ctx); err != nil {
				return outline.Element{}, err
			}
			continue
		case q.NoWait || f.View.Broken != nil || f.View.Status >= http.StatusInternalServerError || time.Now().After(deadline):
			return outline.Element{}, f.Missing(q)
		}
		f.Note("waiting for %s", q.What)
		if err := f.Pause(ctx, tab.Poll); err != nil {
			return outline.Element{}, err
		}
	}
}

// One is Await for as long as the step's timeout.
func (f *Finder) One(ctx context.Context, q *Query) (outline.Element, error) {
	return f.Await(ctx, q, time.Now().Add(f.Timeout))
}

// InOtherTabs makes the tab in which q picks something the current one.
func (f *Finder) InOtherTabs(ctx context.Context, q *Query) ([]outline.Element, error) {
	tabs := f.View.Tabs
	for i := 0; tabs > 1 && i < tabs; i++ {
		f.Page.NextTab()
		f.View = nil
		if err := f.Peek(ctx); err != nil {
			return nil, err
		}
		if found, err := q.Pick(ctx); err != nil || len(found) > 0 {
			f.Note("found %s in another tab", q.What)
			return found, err
		}
	}
	return nil, nil
}

func (f *Finder) match(ctx context.Context, template *task.Target) ([]outline.Element, error) {
	t := *template
	for _, field := range []*string{&t.Name, &t.Label, &t.Text, &t.In, &t.Cell} {
		filled, err := f.Row.Fill(*field)
		if err != nil {
			return nil, err
		}
		if *field != "" && strings.TrimSpace(filled) == "" {
			return nil, fault.New(fault.BadInput, "%s is empty in this row, so it picks nothing", *field)
		}
		*field = filled
	}
	selected, err := f.selected(ctx, t)
	switch {
	case errors.Is(err, page.ErrStale):
		return nil, nil
	case err != nil:
		return nil, err
	case t.Of != "":
		return f.inItem(ctx, t, selected)
	}
	found, err := f.inColumn(ctx, template, t, selected)
	// An attribute can also be read from what is not shown, such as a hidden field.
	if len(found) == 0 && template == f.Step.Read && f.Step.Attribute != "" && t == (task.Target{CSS: t.CSS, XPath: t.XPath}) {
		for _, handle := range selected {
			if n := f.Outline.ByHandle(handle); n.OK() {
				found = append(found, f.Outline.At(n))
			}
		}
	}
	return found, err
}

// selected returns the handles that a target's selector picks, if it has one.
func (f *Finder) selected(ctx context.Context, t task.Target) ([]int64, error) {
	if t.CSS+t.XPath == "" {
		return nil, nil
	}
	css, cssErr := f.selector(t.CSS, cssEscape)
	xpath, xpathErr := f.selector(t.XPath, xpathEscape)
	if err := errors.Join(cssErr, xpathErr); err != nil {
		return nil, err
	}
	return f.Page.Query(ctx, css, xpath)
}

// inItem picks the elements of a target in the current item of a loop.
func (f *Finder) inItem(ctx context.Context, t task.Target, selected []int64) ([]outline.Element, error) {
	item, shown, err := f.Items[t.Of](ctx)
	if t.Of = ""; err != nil || !shown {
		return nil, err
	}
	switch {
	case t != (task.Target{}):
		return f.Outline.MatchIn(item.Node, t, selected), nil
	case item.Match.Node.OK():
		return []outline.Element{item.Match}, nil
	}
	return nil, nil
}

// inColumn picks the elements of a target whose `in` is a value of the row. In a table, the value must
// stand in one column: the one that is called as its variable is, or else the one in which it was first found.
func (f *Finder) inColumn(ctx context.Context, template *task.Target, t task.Target,
	selected []int64) ([]outline.Element, error) {
	variables := task.Variables(template.In)
	if t.Column != "" || len(variables) == 0 {
		return f.Outline.Match(t, selected), nil
	}
	anywhere := t
	anywhere.Nth = 0
	columns := f.Outline.ColumnsWith(f.Outline.Match(anywhere, selected), t.In)
	if len(columns) == 0 {
		return f.Outline.Match(t, selected), nil
	}
	if t.Column = columns[0].NamedAs(variables[0]); t.Column != "" {
		return f.Outline.Match(t, selected), nil
	}
	known, err := f.columns.Known(ctx, template)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(known, columns[0].Beside); at >= 0 {
		t.Column = known[at]
		return f.Outline.Match(t, selected), nil
	}
	first := slices.MinFunc(columns, func(x, y outline.Column) int { return x.Index - y.Index })
	isSubject := outline.HasWords(f.Task.Name+" "+f.Step.Act, strings.TrimSuffix(first.Name, "s")) || f.Outline.Titles(first.Name)
	if rival := first.Rival(t.In); rival != "" && !isSubject {
		return nil, fault.New(fault.Ambiguous, "%q stands under %q, but %q comes first and holds the like. "+
			"Add `column: %s` to the target if that is the one to look in, or `column: %s`",
			t.In, first.Name, rival, first.Name, rival)
	}
	t.Column = first.Name
	found := f.Outline.Match(t, selected)
	if len(found) == 1 {
		err = f.columns.Save(ctx, template, found[0].Role, first.Name)
	}
	return found, err
}

// selector fills a selector's variables so that no value can change what it means.
func (f *Finder) selector(template string, escape func(value, template string) (string, error)) (string, error) {
	row := f.Row
	for _, name := range task.Variables(template) {
		value, _ := f.Row.Text(name)
		escaped, err := escape(value, template)
		if err != nil {
			return "", err
		}
		encoded, _ := json.Marshal(escaped) // a string
		row = row.With(name, encoded)
	}
	return row.Fill(template)
}

func cssEscape(value, _ string) (string, error) {
	var out strings.Builder
	for _, r := range value {
		fmt.Fprintf(&out, `\%06x`, r)
	}
	return out.String() + strings.Repeat(" ", min(len(value), 1)), nil // the space ends the last escape
}

// xpathEscape can only refuse, as XPath has no escapes.
func xpathEscape(value, template string) (string, error) {
	for _, quote := range []string{`'`, `"`} {
		if strings.Contains(value, quote) && strings.Contains(template, quote) {
			return "", fault.New(fault.BadInput,
				"%q has a quote that would end the XPath's own; pick the element with `in` or `text`", value)
		}
	}
	return value, nil
}

// Ambiguous returns the error for a query that picks several elements.
func (f *Finder) Ambiguous(what string, found []outline.Element) error {
	const most = 5
	var described []string
	for _, e := range found[:min(len(found), most)] {
		described = append(described, f.Outline.Describe(e))
	}
	return fault.New(fault.Ambiguous, "%s fits %d elements equally well: %s", f.Spell(what), len(found),
		strings.Join(described, "; "))
}

// Missing returns the error for a query that picks none.
func (f *Finder) Missing(q *Query) error {
	if f.View.Broken != nil {
		return f.View.Broken
	}
	what := f.Spell(q.What)
	if f.View.Status >= http.StatusInternalServerError {
		return fault.New(fault.NoTarget, "found no %s: the site answered with %d", what, f.View.Status).Retry()
	}
	nearest := f.nearest(q)
	if len(nearest) == 0 || f.FirstError() != "" {
		what += "; " + f.Summary()
	}
	if len(nearest) == 0 {
		return fault.New(fault.NoTarget, "found no %s", what)
	}
	return fault.New(fault.NoTarget, "found no %s; the nearest are %s", what, strings.Join(nearest, ", "))
}
