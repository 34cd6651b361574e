package record

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/selector"
	"github.com/rote/rote/task"
)

// match returns what a target picks on a page for the recorded row, by the rules of a run.
func (c *columns) match(o *outline.Outline, t task.Target) []outline.Element {
	for _, field := range []*string{&t.Name, &t.Label, &t.Text, &t.In, &t.Cell, &t.CSS, &t.XPath} {
		*field = c.fill(*field)
	}
	var selected []int64
	if query, err := selector.Compile(selector.Source{CSS: t.CSS, XPath: t.XPath}); t.CSS+t.XPath != "" && err == nil {
		document := selector.NewDocument(o.Page)
		found, _ := query.Find(document, document.Root()) // one that fails picks nothing
		for _, m := range found {
			if m.Node.OK() {
				selected = append(selected, m.Node.Handle())
			}
		}
	}
	return o.Match(t, selected)
}

// picks reports whether a target picks an element alone, or one that does the same.
func (c *columns) picks(o *outline.Outline, t task.Target, e outline.Element) bool {
	found := c.match(o, t)
	if len(found) != 1 {
		return false
	}
	if found[0].Node == e.Node || !e.Control() &&
		(found[0].Node.Contains(e.Node) && t.Cell != "" || e.Node.Contains(found[0].Node)) {
		return true
	}
	// Several that do the same count as one.
	for nth := 2; t.Nth == 0 && len(found) == 1 && found[0].String() == e.String(); nth++ {
		other := t
		other.Nth = nth
		if found = c.match(o, other); len(found) == 1 && found[0].Node == e.Node {
			return true
		}
	}
	return false
}

// tied reports a target that depends on the row.
func tied(t *task.Target) bool {
	return t != nil && len(task.Variables(t.Name+t.Label+t.Text+t.In+t.CSS+t.XPath)) > 0
}

var marks = regexp.MustCompile(`(?i)^[\s*]+|(\((required|optional|\d+)\)|[\s*:])+$`)

// tidy drops from a name the marks that a run ignores.
func tidy(name string) string { return marks.ReplaceAllString(name, "") }

// targetOf returns the target of an action's own element.
func (c *composer) targetOf(a *action) *task.Target {
	if a.target == nil {
		return c.target(a, a.element)
	}
	t := *a.target
	if t.Name != "" {
		t.Name = c.nameOf(a, a.element)
	}
	return &t
}

// target returns the most readable target that picks an action's element, and will pick its like for other rows.
func (c *composer) target(a *action, e outline.Element) *task.Target {
	o := a.on
	named, plain := c.named(a, e), selectors(e)
	// A list that is called by what it holds will be called otherwise for another record.
	if a.setsField() && !toggles(e) && e.Name != "" && e.Name == e.Content() {
		named, plain = plain, named
	}
	bare := slices.Concat(named, plain)
	candidates := slices.Concat(c.inRecord(a, e, named, plain), named)
	for _, scope := range o.Scopes(e.Node) {
		if scope = tidy(c.inName(scope)); !generated(scope) && !c.leaks(scope) {
			for _, t := range named {
				t.In = scope
				candidates = append(candidates, t)
			}
		}
	}
	candidates = append(candidates, plain...)
	if t := o.Target(e); t.In != "" && t.Name != "" && !c.leaks(t.In) {
		candidates = append(candidates, t)
	}
	for _, t := range candidates {
		if c.picks(o, t, e) {
			return &t
		}
	}
	return c.counted(a, e, append(bare, task.Target{Role: e.Role, Name: e.Name}, task.Target{CSS: e.Node.Tag()}))
}

// counted is the last resort: a place among look-alikes.
func (c *composer) counted(a *action, e outline.Element, bare []task.Target) *task.Target {
	const most = 500
	for _, t := range bare {
		for t.Nth = 1; t.Nth < most && len(c.match(a.on, t)) > 0; t.Nth++ {
			if !c.picks(a.on, t, e) {
				continue
			}
			// A line that was just added to a form is the last, however many there are.
			if last := t; t.Nth > 1 && e.Field() {
				if last.Nth = -1; c.picks(a.on, last, e) {
					t = last
				}
			}
			c.note("Nothing but its place tells the element of %s from others, so it is picked with `nth`.", a.describe())
			return &t
		}
	}
	c.note("No target picks the element of %s alone. Correct that step by hand: `rote observe` lists the page's controls.",
		a.describe())
	return &bare[0]
}

// generated reports a text with a number that is likely to be another for the next record.
func generated(text string) bool { return longNumber.MatchString(fixedPart(text)) }

var longNumber = regexp.MustCompile(`\d{3}|#\d`)

// leaks reports a text of a page that repeats a password. A short one is also part of ordinary words.
func (c *composer) leaks(text string) bool {
	return slices.ContainsFunc(c.passwords, func(password string) bool {
		return strings.Contains(text, password) && (len(password) >= distinctPassword || outline.HasWords(text, password))
	})
}

// named returns the targets that go by what an element is called.
func (c *composer) named(a *action, e outline.Element) (targets []task.Target) {
	template := c.nameOf(a, e)
	if e.Name == "" || !e.Field() && c.leaks(template) && !passwordWord.MatchString(template) {
		return nil
	}
	names := []string{tidy(template), template}
	if bare := a.on.BareLabel(e); bare != "" && template == e.Name {
		names = slices.Insert(names, 0, tidy(bare))
	}
	for _, name := range slices.Compact(names) {
		switch {
		case e.Field() && !strings.Contains(name, "{{"), a.setsField() && (e.Role == "group" || e.Node.Tag() == "input") &&
			!toggles(e):
			targets = append(targets, task.Target{Label: name}, task.Target{Role: e.Role, Name: name})
		case e.Role == "text" || e.Role == "clickable":
			targets = append(targets, task.Target{Name: name}, task.Target{Role: e.Role, Name: name})
		default:
			targets = append(targets, task.Target{Role: e.Role, Name: name})
		}
	}
	return targets
}

// nameOf returns what an element is called, with variables if it is one of several that stand for values or records.
func (c *composer) nameOf(a *action, e outline.Element) string {
	if e.Field() && !toggles(e) {
		return c.inName(e.Name)
	}
	choice := toggles(e) || strings.HasPrefix(e.Role, "menuitem") || e.Role == "option" || e.Role == "treeitem"
	fixed := outline.Around(e.Node, "navigation").OK() || e.Role == "tab" || e.Role == "button" && !outline.InRow(e)
	whole := slices.DeleteFunc(c.holding(func(cell string) bool {
		return strings.EqualFold(cell, e.Name)
	}), func(name string) bool {
		_, yesOrNo := literal.YesNo(e.Name)
		return !c.sought[name] && !c.distinctive(name) && (fixed || yesOrNo && !choice && !c.unique[name])
	})
	if at := slices.IndexFunc(whole, func(name string) bool { return c.sought[name] }); at >= 0 {
		return variable(whole[at])
	} else if len(whole) > 0 {
		return variable(c.choose(whole, a.describe(), a.labels()))
	}
	return c.inName(e.Name)
}

// random matches a name that a framework has made up, or that holds a record's number.
var random = regexp.MustCompile(`(?i)^[:«_]|\d{3}|[-_:]\d+([-_:]|$)|^[a-z]+\d+$|[a-z]\d[a-z\d]*\d|\d[a-z]+\d|` +
	`^(css|sc|jss|mui|rc|radix)[-_]|["\\{}]`)

// selectors returns the targets that go by an element's markup, which leave out all that looks random.
func selectors(e outline.Element) (targets []task.Target) {
	n := e.Node
	if name := n.Attr("name"); name != "" && !strings.ContainsAny(name, `"\{}`) && !longNumber.MatchString(name) {
		targets = append(targets, task.Target{CSS: fmt.Sprintf(`[name="%s"]`, name)})
	}
	for _, attribute := range []string{"data-testid", "data-test", "id"} {
		if value := n.Attr(attribute); value != "" && !random.MatchString(value) {
			css := fmt.Sprintf(`[%s="%s"]`, attribute, value)
			if attribute == "id" && cssName.MatchString(value) {
				css = "#" + value
			}
			targets = append(targets, task.Target{CSS: css})
		}
	}
	if e.Name == "" && e.Role != "text" && e.Role != "row" {
		targets = append(targets, task.Target{Role: e.Role})
	}
	for class := range strings.FieldsSeq(passingClass.ReplaceAllString(n.Attr("class"), "")) {
		if cssName.MatchString(class) && !random.MatchString(class) && (e.Name == "" || e.Name == e.Content()) {
			targets = append(targets, task.Target{CSS: n.Tag() + "." + class})
		}
	}
	return targets
}

var cssName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// A sighting is a text of a page that is a value of the row, or holds one.
type sighting struct {
	node     dom.Node
	template string
}

// headingColumn returns the column that keeps a target to a card's heading, if that is where the text stands. Another
// card may mention it.
func (s sighting) headingColumn() string {
	if outline.Around(s.node, "heading").OK() {
		return outline.HeadingColumn
	}
	return ""
}

// sightings returns the texts in a part of the page by which it can be known as the row's record, the surest first.
func (c *columns) sightings(part dom.Node) (found []sighting) {
	for _, whole := range []bool{true, false} {
		for _, name := range c.keys() {
			for n := range part.All() {
				switch {
				case !n.IsText() || n.Hidden() || n.Parent().Tag() == "textarea" || n.Parent().Tag() == "option":
				case strings.EqualFold(n.Text(), c.cell(name)):
					if whole {
						found = append(found, sighting{n, variable(name)})
					}
				case !whole && c.distinctive(name) && outline.HasWords(n.Text(), c.cell(name)):
					template := c.inName(n.Text())
					if template != n.Text() && !strings.ContainsAny(fixedPart(template), "0123456789") {
						found = append(found, sighting{n, template})
					}
				}
			}
		}
	}
	return found
}

var anyVariable = regexp.MustCompile(`\{\{.*?\}\}`)

func fixedPart(template string) string { return anyVariable.ReplaceAllString(template, " ") }

// inRecord returns the targets that tie an element to the row or the card that holds the row's value. They come first
// even where the element is the only one of its name: the search for user1 may find nothing but user10.
func (c *composer) inRecord(a *action, e outline.Element, named, plain []task.Target) (targets []task.Target) {
	o, row := a.on, outline.Closest(e.Node, isRow)
	if e.Role == "option" || !row.OK() && (e.Field() || createsWord.MatchString(e.Name)) {
		return nil
	}
	if !row.OK() || !outline.InRow(e) {
		return c.inCard(o, e, named)
	}
	var cells []string
	if record := o.RecordAt(e, row); record.InRow {
		for _, part := range record.Parts {
			cells = append(cells, part[0])
		}
	}
	for _, s := range c.sightings(row) {
		in := task.Target{In: s.template}
		if columns := o.ColumnsWith([]outline.Element{o.At(s.node.Parent())}, s.node.Text()); len(columns) > 0 {
			called := func(col outline.Column) bool { return col.Name == col.NamedAs(task.Variables(s.template)[0]) }
			in.Column = columns[max(slices.IndexFunc(columns, called), 0)].Name
		}
		if e.Control() && len(named) > 0 && tied(&named[0]) && strings.EqualFold(e.Name, s.node.Text()) {
			t := named[0]
			t.Cell = in.Column
			targets = append(targets, t)
		}
		// What a cell says, and a link that is a record's number, differ from row to row.
		own := e.Control() && e.Role != "gridcell" && !strings.ContainsAny(e.Name, "0123456789") && !differsByRow(o, e)
		var forms []task.Target
		if own {
			forms = slices.Clone(named)
		}
		for _, cell := range cells {
			if e.Control() && e.Role != "gridcell" {
				forms = append(forms, task.Target{Role: e.Role, Cell: cell})
			} else {
				forms = append(forms, task.Target{Cell: cell})
			}
		}
		for _, t := range slices.Concat(forms, plain, []task.Target{{Role: e.Role}}, named) {
			t.In, t.Column = in.In, cmp.Or(in.Column, s.headingColumn())
			targets = append(targets, t)
		}
	}
	return targets
}

// differsByRow reports a link that says something of its record, as against one such as "Edit" that every row has.
func differsByRow(o *outline.Outline, e outline.Element) bool {
	if e.Field() || e.Role == "button" {
		return false
	}
	if len(o.Rows()) > 1 && outline.Around(e.Node, "row").OK() {
		return len(o.Where(func(other outline.Element) bool { return other.String() == e.String() })) == 1
	}
	return !opensWord.MatchString(e.Name)
}

// inCard is inRecord for a list that is not marked up as one.
func (c *composer) inCard(o *outline.Outline, e outline.Element, named []task.Target) (targets []task.Target) {
	if len(named) == 0 || tied(&named[0]) {
		return nil
	}
	for card := e.Node.Parent(); card.OK() && card.Size() < smallPart && card.Tag() != "body"; card = card.Parent() {
		if len(o.Where(func(other outline.Element) bool {
			return other.Field() && !toggles(other) && card.Contains(other.Node)
		})) > 0 {
			break
		}
		for _, s := range c.sightings(card) {
			t := named[0]
			t.In, t.Column = s.template, s.headingColumn()
			// A page that repeats the search would pass for the card's own text.
			echoed := slices.ContainsFunc(c.sightings(o.Page.Root()), func(other sighting) bool {
				return other.template == s.template && !card.Contains(other.node)
			})
			if class := card.Attr("class"); echoed && class != "" && !strings.ContainsAny(class+e.Name+c.fill(s.template), `"`) {
				t = task.Target{Name: e.Name, XPath: fmt.Sprintf(`//%s[@class="%s"][.//text()[normalize-space()="%s"]]//%s`,
					card.Tag(), class, s.template, e.Node.Tag())}
			}
			targets = append(targets, t)
		}
		if len(targets) > 0 {
			break
		}
	}
	return targets
}

// ownRecord returns a condition that holds only on a page which shows the very record that was searched for, or nil.
func (c *composer) ownRecord(o *outline.Outline) *task.Condition {
	return c.recordBy(o, func(name string) bool { return c.sought[name] })
}

// recordBy is ownRecord for any columns that a record is known by.
func (c *composer) recordBy(o *outline.Outline, known func(name string) bool) *task.Condition {
	for _, name := range c.keys() {
		if !known(name) {
			continue
		}
		for _, e := range o.Elements {
			field, given := e.FormName(), e.Node.Tag() == "input" && !e.Node.HasAttr(page.Changed) && !searches(e)
			if given && e.Value() == c.cell(name) && field != "" && !strings.ContainsAny(field, `"\{}`) {
				return &task.Condition{CSS: fmt.Sprintf(`[name="%s"][value="%s"]`, field, variable(name))}
			}
		}
	}
	for _, s := range c.sightings(o.Page.Root()) {
		if heading := outline.Around(s.node, "heading"); heading.OK() && known(task.Variables(s.template)[0]) {
			if name := c.inName(heading.Text()); !generated(name) && !resultsWord.MatchString(name) {
				return &task.Condition{Role: "heading", Name: name}
			}
		}
	}
	return nil
}

// listedRecord returns a condition that holds if a table has the row's record, as this page's does, or nil.
func (c *composer) listedRecord(o *outline.Outline) *task.Condition {
	for _, row := range o.Rows() {
		for _, s := range c.sightings(row) {
			if columns := o.ColumnsWith([]outline.Element{o.At(s.node.Parent())}, s.node.Text()); len(columns) > 0 {
				shown := &task.Condition{Cell: columns[0].Name, In: s.template, Column: columns[0].Name}
				if len(c.match(o, *shown.Element())) > 0 {
					return shown
				}
			}
		}
	}
	return nil
}
