package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// A matchLoop runs steps for each match of a target. It lists them all before it acts on any, and then finds each
// again by what it shows. So a list that shrinks, grows or is sorted anew meanwhile makes it neither miss nor repeat one.
type matchLoop struct {
	*pager

	items *find.Items
	// texts holds what each item said, and addresses the page on which it was listed, if that can be loaded again.
	texts, addresses []string
}

func (a *Actor) forEachMatch(ctx context.Context, s *task.Step, number string) error {
	l := &matchLoop{pager: newPager(a, s, number)}
	if err := l.list(ctx); err != nil {
		return err
	}
	a.Note("found %d", len(l.texts))
	_, name := s.List()
	outer, done := a.finder.Items[name], 0
	defer func() { a.finder.Items[name] = outer }()
	return a.gather(len(l.texts), func(i int) error {
		round := fmt.Sprintf("%s[%d]", number, i+1)
		a.Trace.Begin(fmt.Sprintf("step %s (find {{%s}})", round, name))
		record, found, err := l.locate(ctx, i)
		switch {
		case err != nil:
		case !found && s.Optional:
			a.Note("skipped: it is no longer there")
		case !found:
			err = fault.New(fault.NoTarget, "it is no longer among the matches. If it has changed, give the step a `key`. "+
				"If the list has lost its filter, give it `reopen`. "+
				"If others may take it away, add `optional: true`")
		default:
			before := a.gate.Mark()
			l.begin(i, name, record)
			if err = a.runSteps(ctx, s.Steps, round); err == nil {
				err = a.judge.EndRound(ctx, before, false)
			}
		}
		if known, ok := errors.AsType[*fault.Error](err); ok {
			placed := *known
			placed.Message += fmt.Sprintf(" (at match %d of %d, %.80q; %d done before it)", i+1, len(l.texts), l.texts[i], done)
			return &placed
		}
		if found {
			done++
		}
		return err
	})
}

// list reads the matches of all pages.
func (l *matchLoop) list(ctx context.Context) error {
	var all, previous []find.Traits
	var names []string
	err := l.walk(ctx, func(records []outline.Record, scrolled bool) (bool, error) {
		var shown []find.Traits
		for _, r := range records {
			shown = append(shown, find.TraitsOf(r))
		}
		// "Load more" leaves the earlier ones where they were, and scrolling leaves some.
		grown, earlier := len(shown) >= len(previous) && slices.EqualFunc(previous, shown[:len(previous)], find.Traits.Same), all
		for i, r := range records {
			if grown && i < len(previous) || !grown && scrolled && slices.ContainsFunc(earlier, shown[i].Same) {
				continue
			}
			all, l.texts, l.addresses = append(all, shown[i]), append(l.texts, textOf(r)), append(l.addresses, l.address())
			for _, part := range r.Parts {
				if !slices.Contains(names, part[0]) {
					names = append(names, part[0])
				}
			}
		}
		if previous = shown; len(all) > l.step.Most() {
			return false, fault.New(fault.LimitReached, "there are more than %d matches: raise the step's `limit`", l.step.Most())
		}
		return false, nil
	})
	if err == nil {
		l.items, err = find.NewItems(all, names, l.step.Key)
	}
	return err
}

func textOf(r outline.Record) string { return cmp.Or(r.Node.Text(), r.Match.Name) }

// locate shows the page that has item i. It tries the nearest first: this one, the one that had it, those that
// follow, and then all from the start.
func (l *matchLoop) locate(ctx context.Context, i int) (record outline.Record, found bool, err error) {
	onList := false
	look := func(records []outline.Record, _ bool) (bool, error) {
		matches := l.items.Find(i, records)
		if len(matches) > 1 {
			return false, fault.New(fault.Ambiguous, "%d of the matches now look like it. Give the step a `key`: "+
				"a column that differs in every row, and that the steps do not change", len(matches))
		}
		if found = len(matches) == 1; found {
			record = matches[0]
		}
		onList = l.items.HasAny(records)
		return found, nil
	}
	lookHere := func() error {
		records, err := l.read(ctx)
		if err == nil {
			_, err = look(records, false)
		}
		return err
	}
	if err = lookHere(); err != nil || found {
		return record, found, err
	}
	if address := l.addresses[i]; address != "" && address != l.addresses[0] && address != l.View.Page.URL() {
		// That page may have gone with the rows that are done.
		if err = l.load(ctx, address); err == nil {
			err = lookHere()
		}
		if found || err != nil && !recoverable(err) {
			return record, found, err
		}
		onList = onList && err == nil
	}
	// On any other page, a control called "Next" may do something else.
	if onList {
		if err = l.walk(ctx, look); err != nil || found {
			return record, found, err
		}
	}
	if err = l.reopen(ctx); err == nil {
		err = l.walk(ctx, look)
	}
	return record, found, err
}

// begin makes a record the current item: its parts are variables, and a target can ask for it.
func (l *matchLoop) begin(i int, name string, r outline.Record) {
	values := map[string]string{name: textOf(r), name + ".url": r.URL, name + ".text": textOf(r)}
	for _, part := range r.Parts {
		if outline.Fold(part[0]) == "url" || outline.Fold(part[0]) == "text" {
			delete(values, name+"."+outline.Fold(part[0]))
		}
		values[name+"."+part[0]] = part[1]
	}
	for _, variable := range slices.Sorted(maps.Keys(values)) {
		l.Row, l.Used[variable] = l.Row.WithText(variable, values[variable]), true
	}
	row, load, mark := l.Row, l.View.Load, l.gate.Mark()
	l.finder.Items[name] = func(ctx context.Context) (outline.Record, bool, error) {
		return l.current(ctx, i, sighting{r, row, load, mark})
	}
}

// A sighting is an item as it was when its round began.
type sighting struct {
	outline.Record

	row  task.Row
	load int64
	mark commit.Mark
}

// current finds item i during its round, in which it may cease to match, or turn into a form.
func (l *matchLoop) current(ctx context.Context, i int, was sighting) (outline.Record, bool, error) {
	row := l.Row
	l.Row = was.row // the steps may have changed a variable of the loop's target
	records, err := l.records(ctx)
	if l.Row = row; err != nil {
		return outline.Record{}, false, err
	}
	found := l.items.Find(i, records)
	if len(found) == 0 && was.InRow {
		records = nil
		for _, n := range l.Outline.Rows() {
			records = append(records, l.Outline.RecordAt(l.Outline.At(n), n))
		}
		found = slices.DeleteFunc(l.items.Find(i, records), func(r outline.Record) bool { return l.items.Renumbered(i, r) })
	}
	// A script may fill the same element with another record, so it is trusted only while that is unlikely.
	if n := l.Outline.ByHandle(was.Node.Handle()); len(found) == 0 && n.OK() && l.View.Load == was.load && !n.Hidden() {
		r := l.Outline.RecordAt(l.Outline.At(n), n)
		if own, others := l.items.Resembles(i, r); !others && (own > 0 || l.gate.Mark() == was.mark) {
			found = append(found, r)
		}
	}
	if len(found) != 1 {
		return outline.Record{}, false, nil
	}
	// Where the item no longer matches, its row does not stand in for the control that has gone.
	if found[0].Match.Node == found[0].Node && was.Match.Node != was.Node {
		found[0].Match = outline.Element{}
	}
	return found[0], true, nil
}
