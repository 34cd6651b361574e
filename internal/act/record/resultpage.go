package record

import (
	"errors"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/task"
)

// errorMarks are the usual ways in which a page marks that something went wrong.
var errorMarks = []string{"[role=alert]:not(:empty)", ".error", ".alert-danger", ".alert-error", ".flash-error"}

var errNoResultPage = errors.New("nothing was seen that tells a search with no match from an error page, so a record " +
	"could be created twice. Record a row that exists first, and add one whose search finds nothing")

// guardMissing makes the way for a missing record begin with steps that fail the row, unless the page is the search's
// result. An error page has no record either, but often has the menu with "New".
// Seen is set if this recording took that way.
//
// The words for an empty list are proof, and so is another record. Where the looks of either are not known, the page
// must have what stood around the list, and no error.
func (m *merger) guardMissing(record *task.Condition, missing *way, seen bool) error {
	const reason = "the record may exist, as this is not the search result: it "
	if !seen && outline.Mentions(m.page().Text(), missing.none) {
		missing.none = "" // they stand beside a record too, as "No new messages" does
	}
	var proofs []task.Condition
	if missing.none != "" {
		proofs = append(proofs, task.Condition{Text: missing.none})
	}
	other := m.otherRecord(record)
	if other != nil {
		proofs = append(proofs, *other)
	}
	var checks []task.Step
	if missing.none == "" || other == nil {
		for _, c := range m.aroundList(record, other, missing, seen) {
			checks = append(checks, task.Step{If: negated(c), Fail: reason + "has no " + find.DescribeCondition(&c)})
		}
	}
	switch {
	case len(checks) > 0:
		if marks := m.unseenErrorMarks(); marks != "" {
			checks = append(checks, task.Step{If: &task.Condition{CSS: marks}, Fail: reason + "shows an error"})
		}
		m.note("A row is taken for a new one if its search shows no error, and has what stood around the list. If the site " +
			"can show all that with no list, make the check under `else` ask for the list itself.")
	case len(proofs) == 0:
		return errNoResultPage
	default:
		var wanted []string
		for _, c := range proofs {
			wanted = append(wanted, find.DescribeCondition(&c))
		}
		last := len(proofs) - 1
		checks = []task.Step{{If: negated(proofs[last]), Fail: reason + "lacks " + strings.Join(wanted, " and ")}}
		proofs = proofs[:last]
	}
	// None of these steps waits: a list that came meanwhile might hold the record.
	for _, c := range slices.Backward(proofs) {
		checks = []task.Step{{If: negated(c), Steps: checks}}
	}
	missing.guard = node(checks).Content
	missing.guard[0].HeadComment = "An error page has no record either, so this must be the search's result."
	return nil
}

func negated(c task.Condition) *task.Condition {
	c.Not = true
	return &c
}

// guards reports a step that can do nothing but fail the row, under a condition.
func guards(s *task.Step) bool {
	group := len(s.Steps) > 0 && !slices.ContainsFunc(s.Steps, func(inner task.Step) bool { return !guards(&inner) })
	return s.If != nil && len(s.Else) == 0 && (s.Fail != "" || group && !s.Loops())
}

// stops reports whether a guard would fail the recorded row.
func (m *merger) stops(guard task.Step) bool {
	return m.holds(guard.If) && (guard.Fail != "" || slices.ContainsFunc(guard.Steps, m.stops))
}

// inLayout reports an element that the site's error pages are likely to have too.
func inLayout(e outline.Element) bool {
	return outline.Closest(e.Node, func(n dom.Node) bool {
		own := outline.Closest(n, func(up dom.Node) bool { return up.Tag() == "main" || up.Tag() == "section" }).OK()
		return !own && slices.Contains([]string{"nav", "header", "footer", "aside"}, n.Tag()) ||
			slices.Contains([]string{"navigation", "banner", "contentinfo"}, n.Attr("role"))
	}).OK()
}

// otherRecord returns what any record of the list shows, given what the row's own does, or nil.
func (m *merger) otherRecord(record *task.Condition) *task.Condition {
	if record == nil {
		return nil
	}
	inTable := record.Column != "" && record.Column != outline.HeadingColumn
	stray := func(e outline.Element) bool { return inLayout(e) || inTable && !outline.InRow(e) }
	switch named := (&task.Condition{Role: record.Role, Name: record.Name}); {
	case record.In != "" && named.Name != "" && !tied(named.Element()) &&
		!slices.ContainsFunc(m.match(m.page(), *named.Element()), stray):
		return named
	case record.Cell != "":
		return &task.Condition{Role: record.Role, Cell: record.Cell}
	case inTable:
		return &task.Condition{Cell: record.Column}
	}
	return nil
}

// aroundList returns what the result page has whatever it lists: its search box, its heading and, if an empty list was
// seen to keep that, its table's header.
func (m *merger) aroundList(record, other *task.Condition, missing *way, seen bool) (around []task.Condition) {
	o := m.page()
	if !seen && !inList(record) {
		// The search has led straight to the record, so only the page that it was made on is like the other way's.
		at := slices.IndexFunc(m.views, func(v view) bool { return v.Outline == o })
		for _, v := range slices.Backward(m.views[:max(at, 0)]) {
			if box := m.searchBox(v.Outline); box != nil {
				return []task.Condition{*box}
			}
		}
		return nil
	}
	found := []*task.Condition{m.searchBox(o), m.listHeading(o, missing.none)}
	if seen && missing.none == "" && other != nil && len(m.match(o, *other.Element())) == 0 {
		found = append(found, m.firstNamed(o, func(e outline.Element) bool {
			return outline.Fold(e.Name) == outline.Fold(record.Column) && outline.Around(e.Node, "row").OK()
		}))
	}
	for _, c := range found {
		if c != nil {
			around = append(around, *c)
		}
	}
	return around
}

// inList reports a record that is known as an entry of a list, and not by its own page.
func inList(record *task.Condition) bool {
	return record != nil && (record.In != "" || record.Role != "heading" && record.CSS == "")
}

// searchBox returns the field for searching the list, as against the whole site, or nil.
func (m *merger) searchBox(o *outline.Outline) *task.Condition {
	boxes := o.Where(func(e outline.Element) bool {
		return (e.Role == "textbox" || e.Role == "searchbox" || e.Role == "combobox") && !inLayout(e) &&
			(searches(e) || m.holdsSought(e))
	})
	if used := slices.IndexFunc(boxes, m.holdsSought); used >= 0 {
		boxes = boxes[used:]
	}
	for _, e := range boxes {
		targets := selectors(e)
		if name := tidy(e.Name); o.Labelled(e.Node) || len(targets) == 0 {
			targets = slices.Insert(targets, 0, task.Target{Label: name})
		}
		for _, t := range targets {
			if t.Label+t.CSS != "" && m.steady(t.Label) && len(m.match(o, t)) > 0 {
				return &task.Condition{Label: t.Label, CSS: t.CSS}
			}
		}
	}
	return nil
}

// holdsSought reports a field in which a value stands that the row was looked up by.
func (m *merger) holdsSought(e outline.Element) bool {
	return e.Value() != "" && !outline.InRow(e) &&
		slices.ContainsFunc(m.keys(), func(name string) bool { return m.sought[name] && m.cell(name) == e.Value() })
}

// listHeading returns the page's own heading, or nil. One of a lower rank may be a record's.
func (m *merger) listHeading(o *outline.Outline, none string) *task.Condition {
	headings := o.Where(func(e outline.Element) bool {
		return e.Role == "heading" && (e.Node.Tag() == "h1" || e.Node.Tag() == "h2") && !inLayout(e) && !outline.InRow(e)
	})
	return m.firstNamed(o, func(e outline.Element) bool {
		return len(headings) > 0 && e == headings[0] && (none == "" || !outline.Mentions(e.Name, none))
	})
}

// firstNamed returns the first element that fits and will be called the same for other rows, or nil.
func (m *merger) firstNamed(o *outline.Outline, fits func(outline.Element) bool) *task.Condition {
	for _, e := range o.Where(fits) {
		if name := tidy(e.Name); name != "" && m.steady(name) {
			return &task.Condition{Role: e.Role, Name: name}
		}
	}
	return nil
}

// steady reports a name with no count, no value of the row and no password in it.
func (m *merger) steady(name string) bool {
	return !strings.ContainsAny(name, "0123456789{}") && m.inText(name, m.keys()) == name && !m.leaks(name)
}

// unseenErrorMarks returns a selector for the errorMarks that the page lacks, now that all is well.
func (m *merger) unseenErrorMarks() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(errorMarks), func(css string) bool {
		return len(m.match(m.page(), task.Target{CSS: css})) > 0
	}), ", ")
}
