package record

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// foldPicks makes one action, with its value, of the opening of a list or a calendar and the clicks in it.
func foldPicks(actions []*action) (kept []*action) {
	for len(actions) > 0 {
		folded, used := pickedDate(actions)
		for _, fold := range []func([]*action) ([]*action, int){typedSections, movedSlider, pickedOption} {
			if used == 0 {
				folded, used = fold(actions)
			}
		}
		if used == 0 {
			folded, used = actions[:1], 1
		}
		for _, a := range folded {
			if at := len(kept) - 1; at >= 0 && kept[at].suggests && a.suggests && kept[at].handle() == a.handle() {
				kept[at].chooseToo(a)
			} else {
				kept = append(kept, a)
			}
		}
		actions = actions[used:]
	}
	return kept
}

// chooseToo takes in a later choice in the same list, which either adds to this one or replaces it.
func (a *action) chooseToo(later *action) {
	a.absorb(later)
	var still []string
	for name := range strings.SplitSeq(a.value, "\n") {
		if a.method == page.Select && !strings.Contains(later.value, name) && displays(a.last(), a.handle(), name) {
			still = append(still, name)
		}
	}
	a.value = strings.Join(append(still, later.value), "\n")
}

// opened reports whether an action is on something that the opener has brought up, on the same page.
func opened(opener, a *action) bool {
	return a.element.Node.OK() && document(a.on) == document(opener.on) && a.address() == opener.address() &&
		!shows(opener.on, a.handle())
}

// merged returns an action on a field that stands for several.
func merged(actions []*action, method page.Method, field outline.Element, value string) *action {
	first := actions[0]
	a := &action{method: method, at: first.at, on: first.on, element: field, value: value, was: field.Value()}
	for _, part := range actions {
		a.absorb(part)
	}
	a.suggests = !actions[len(actions)-1].sent(func(q *request) bool { return q.writes && !q.Reads() })
	return a
}

var timeOfDay = regexp.MustCompile(`^\d{1,2}:\d\d(:\d\d)?(\s?[AaPp]\.?[Mm]\.?)?$`)

func dateOrTime(text string) bool {
	const longest = 60
	return len(text) < longest && len(literal.Dates(text)) > 0 || timeOfDay.MatchString(text)
}

// pickedDate folds the clicks in a calendar or a clock into a fill of each field that they have set.
func pickedDate(actions []*action) (fills []*action, used int) {
	opener := actions[0]
	if opener.method != page.Click && !opener.presses("Tab") || opener.wrote() {
		return nil, 0
	}
	for n := 1; n < len(actions) && opened(opener, actions[n]); n++ {
		// A year may be typed, and a month picked from a list.
		if a := actions[n]; a.method != page.Click && a.method != page.Select && (a.method != page.Fill || len(a.value) > 4) ||
			savesWord.MatchString(a.element.Name) && a.wrote() || outline.InRow(a.element) && a.navigated() {
			break
		}
		var changed []*action
		after := actions[n].last()
		for _, e := range opener.on.Elements {
			now := after.ByHandle(e.Node.Handle())
			if !now.OK() || outline.Proxy(e.Node) || !e.Field() && e != opener.element && !inParts(e) {
				continue
			}
			if value := content(after.At(now)); value != content(e) && dateOrTime(value) {
				changed = append(changed, merged(actions[:n+1], page.Fill, e, value))
			}
		}
		if len(changed) > 0 {
			fills, used = changed, n+1
		}
	}
	for _, a := range fills[:max(len(fills)-1, 0)] {
		a.requests = nil
	}
	return fills, used
}

// typedSections folds the keys in the day, the month and the year of a field that has a part for each into one fill.
func typedSections(actions []*action) (fill []*action, used int) {
	first := actions[0]
	group := outline.Around(first.element.Node, "group")
	if !group.OK() || group.Tag() == "fieldset" || first.method != page.Fill {
		return nil, 0
	}
	for used < len(actions) && actions[used].element.Role == "spinbutton" && actions[used].element.Node.Tag() != "input" &&
		group.Contains(first.on.ByHandle(actions[used].handle())) {
		used++
	}
	if used == 0 {
		return nil, 0
	}
	now := actions[used-1].last().ByHandle(group.Handle())
	if !now.OK() {
		return nil, 0
	}
	value := content(actions[used-1].last().At(now))
	return []*action{merged(actions[:used], page.Fill, first.on.At(group), value)}, used
}

// inParts reports a field that has a part each for the day, the month and so on.
func inParts(e outline.Element) bool {
	if e.Role != "group" || e.Node.Tag() == "fieldset" {
		return false
	}
	for n := range e.Node.All() {
		if !n.IsText() && n.Attr("role") == "spinbutton" && outline.Around(n, "group") == e.Node {
			return true
		}
	}
	return false
}

// content returns what a field shows. Of one in parts, that is the parts and the marks between them.
func content(e outline.Element) string {
	if !inParts(e) {
		return e.Content()
	}
	for input := range e.Node.Find("input") {
		if outline.Proxy(input) {
			return dom.Squeeze(input.Attr("value"))
		}
	}
	var whole, between string
	for n := range e.Node.All() {
		switch {
		case !n.IsText() || n.Hidden():
		case outline.Around(n, "spinbutton").OK():
			whole, between = whole+between+n.Text(), ""
		case whole != "":
			between += cmp.Or(n.Text(), " ")
		}
	}
	return dom.Squeeze(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) { // the marks that keep the parts in order
			return -1
		}
		return r
	}, whole))
}

// movedSlider makes a fill of a click or a drag on a slider.
func movedSlider(actions []*action) (fill []*action, used int) {
	a := actions[0]
	if a.method != page.Click && a.method != page.Drag || !a.element.Node.OK() || a.element.Role == "button" {
		return nil, 0
	}
	for _, e := range a.on.Elements {
		if e.Role != "slider" {
			continue
		}
		now := a.last().ByHandle(e.Node.Handle())
		if now.OK() && now.Attr("aria-valuenow") != e.Node.Attr("aria-valuenow") {
			return []*action{merged(actions[:1], page.Fill, e, now.Attr("aria-valuenow"))}, 1
		}
	}
	return nil, 0
}

func isList(e outline.Element) bool {
	n := e.Node
	return n.OK() && n.Tag() != "select" &&
		(e.Role == "combobox" || n.Attr("aria-haspopup") == "listbox" || n.HasAttr("aria-autocomplete"))
}

// pickedOption folds the opening of a list that a script draws, a search in it and the picks into one choice.
func pickedOption(actions []*action) (choice []*action, used int) {
	opener := actions[0]
	if opener.method != page.Click && opener.method != page.Fill || !opener.element.Node.OK() || opener.secret ||
		opener.element.Node.Tag() == "select" || opener.navigated() {
		return nil, 0
	}
	list := opener.element
	if near := fieldNear(opener.on, list.Node); !list.Field() && !isList(list) && isList(near) {
		list = near // its arrow, or the text of what it holds
	}
	var names []string
	for n := 1; n < len(actions); n++ {
		a := actions[n]
		own := a.handle() == list.Node.Handle() || a.handle() == opener.handle()
		name, picks := a.pick(opener, own)
		if !picks && (!own && !opened(opener, a) || a.method != page.Fill && !a.element.Field() && !own ||
			a.method != page.Fill && a.method != page.Click) {
			break
		}
		if !picks {
			continue
		}
		if a.navigated() || !a.tookPick(list, name) {
			if isList(list) && !a.navigated() && !a.wrote() {
				names = append(names, name) // a level of a cascade
				continue
			}
			break
		}
		names, used = append(names, name), n+1
		choice = []*action{merged(actions[:used], page.Select, list, chosen(a.last(), list, names))}
	}
	// A field of a form that the opener has brought up is no search box of a list.
	for _, a := range actions[min(1, used):used] {
		if a.method == page.Fill && a.handle() != list.Node.Handle() && !isList(list) && shows(choice[0].last(), a.handle()) {
			return nil, 0
		}
	}
	return choice, used
}

// pick returns the name of the option that an action picks, by the mouse or by a key.
func (a *action) pick(opener *action, own bool) (name string, picks bool) {
	e := a.element
	switch {
	case a.presses("Enter") || a.presses("Tab"):
		var shown []string
		for _, option := range a.on.Elements {
			active := e.Node.OK() && option.Node.Attr("id") != "" &&
				option.Node.Attr("id") == e.Node.Attr("aria-activedescendant")
			offered := option.Name != "" && !option.Field() &&
				(option.Role == "option" || !shows(opener.on, option.Node.Handle()))
			if offered && !shows(a.last(), option.Node.Handle()) && displays(a.last(), opener.handle(), option.Name) ||
				active && a.presses("Enter") && option.Name != "" {
				shown = append(shown, option.Name)
			}
		}
		if len(shown) == 0 {
			return "", false
		}
		return slices.MaxFunc(shown, func(x, y string) int { return len(x) - len(y) }), true
	case a.method != page.Click && a.method != page.Check || own || e.Name == "" || e.Field() && !toggles(e):
		return "", false
	}
	return e.Name, e.Role == "option" || opened(opener, a) && !outline.Around(e.Node, "table").OK()
}

// tookPick reports whether a list shows an option once the action has picked it.
func (a *action) tookPick(list outline.Element, name string) bool {
	after := a.last()
	now := after.ByHandle(list.Node.Handle())
	switch {
	case !now.OK():
		return isList(list) && a.element.Role == "option" && !searches(list)
	case isList(list):
		return a.element.Role == "option" && !searches(list) || displays(after, now.Handle(), name)
	case searches(list) || shows(after, a.handle()) && a.method != page.Press:
		return false
	}
	return outline.HasWords(after.At(now).Content(), name)
}

// surroundings returns what a field and the widget around it show, less the options that are on offer.
func surroundings(o *outline.Outline, handle int64) string {
	n := o.ByHandle(handle)
	if !n.OK() {
		return ""
	}
	field := n
	for i := 0; i < 3 && n.Parent().OK() && n.Parent().Tag() != "form" && n.Parent().Tag() != "body" &&
		fieldNear(o, n.Parent()).Node == fieldNear(o, field).Node; i++ {
		n = n.Parent()
	}
	texts := []string{o.At(field).Value()}
	for inner := range n.All() {
		if inner.IsText() && !inner.Hidden() && !outline.Closest(inner, func(up dom.Node) bool {
			return up.Attr("role") == "listbox" || up.Attr("role") == "option" || up.HasAttr("aria-live")
		}).OK() {
			texts = append(texts, inner.Text())
		}
	}
	return dom.Squeeze(strings.Join(texts, " "))
}

func displays(o *outline.Outline, handle int64, name string) bool {
	return outline.HasWords(surroundings(o, handle), name)
}

// chosen returns the value of a list in which some options were picked: a path through a cascade, the options that
// it still shows, or else the last.
func chosen(after *outline.Outline, list outline.Element, names []string) string {
	shown, last := surroundings(after, list.Node.Handle()), names[len(names)-1]
	for from := range len(names) - 1 {
		if path := strings.Join(names[from:], " / "); strings.Contains(shown, path) {
			return path
		}
	}
	still := slices.DeleteFunc(slices.Clone(names[:len(names)-1]), func(name string) bool {
		return !outline.HasWords(shown, name) || strings.Contains(last, name)
	})
	return strings.Join(append(still, last), "\n")
}
