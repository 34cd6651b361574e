package task

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// pageURLName gives a later task the address of the page that a record was read from.
	pageURLName = "page_url"
	// anyFormat marks the shape of a value that has no schema, and so may have any keys.
	anyFormat = "anything"
)

// A handover says how a task's results become the rows of the next.
type handover struct {
	// fromData are the variables that results give, and fromRow those that the task's own rows must.
	fromData []string
	fromRow  []variable
	// special are page_url and the names that begin with "input.", as far as they are used.
	special []string
	// offered are the names that results have, for messages.
	offered []string
	// records is the list of which each item makes a row. If it is nil, each result makes one.
	records *recordList
}

// A recordList is a list within a task's results.
type recordList struct {
	// field holds the list, unless the result itself is the list.
	field string
	// columns takes the place of field for a loop, which keeps a list for each name.
	columns []string
	// item is an object. If plain is set, the list holds single values, which get the names of its fields.
	item  *Shape
	plain bool
}

func (l *recordList) String() string { return l.field + strings.Join(l.columns, " and ") }

func listOf(field string, item *Shape) *recordList {
	l := &recordList{field: field, item: item, plain: item.Kind != Object}
	if l.plain {
		if l.item = holding(valueName, item); item.Format == "uri" {
			l.item.Fields = append(l.item.Fields, &Shape{Name: "url"})
		}
	}
	return l
}

// planHandover finds where each variable of the later tasks comes from. A result gives a row
// for each record of a list if it is that list, or if a field of those records is used.
func planHandover(t *Task) (*handover, error) {
	page, lists := t.offers()
	h := &handover{offered: page.names()}
	for _, l := range lists {
		if h.offered = append(h.offered, l.item.names()...); l.String() == "" {
			h.records = l
		}
	}
	for _, v := range t.Then.wants() {
		from, err := h.find(v, page, lists)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.where, err)
		}
		if from == nil {
			continue
		}
		if _, err := from.reach(v.name); err != nil {
			return nil, fmt.Errorf("%s: {{%s}}: in what %s reads, %w", v.where, v.name, t.Name, err)
		}
		h.fromData = append(h.fromData, v.name)
	}
	return h, h.checkLoops(t, page)
}

// find returns the object that gives a variable, or notes that no result does and returns nil.
func (h *handover) find(v variable, page *Shape, lists []*recordList) (*Shape, error) {
	if h.records != nil && h.records.item.has(v.name) {
		return h.records.item, nil
	} else if page.has(v.name) && !slices.ContainsFunc(lists, func(l *recordList) bool { return l.hasColumn(v.name) }) {
		return page, nil
	}
	if column, ofInput := strings.CutPrefix(v.name, inputPrefix); ofInput || v.name == pageURLName {
		if h.special = append(h.special, v.name); ofInput {
			h.fromRow = append(h.fromRow, variable{column, v.where})
		}
		return nil, nil
	}
	found := slices.IndexFunc(lists, func(l *recordList) bool { return l.item.has(v.name) })
	if found < 0 && !IsDate(v.name) {
		found = slices.IndexFunc(lists, func(l *recordList) bool { return l.item.Format == anyFormat })
	}
	switch {
	case found < 0:
		h.fromRow = append(h.fromRow, v)
		return nil, nil
	case h.records != nil && h.records != lists[found]:
		return nil, fmt.Errorf("{{%s}} belongs to the list %s, and other variables to %s. Rows can be made of only one list; "+
			"in a loop, of what is kept in the same rounds", v.name, lists[found], h.records)
	}
	h.records = lists[found]
	return h.records.item, nil
}

func (l *recordList) hasColumn(name string) bool { return l.columns != nil && l.item.has(name) }

// checkLoops reports a key that the next task wants of a list's items, and that those lack.
func (h *handover) checkLoops(t *Task, page *Shape) error {
	for s := range AllSteps(t.Then.Steps) {
		name, item := s.List()
		from := page
		if h.records != nil && h.records.item.has(name) {
			from = h.records.item
		}
		list, _ := from.reach(name)
		if !slices.Contains(h.fromData, name) || list == nil || list.Kind != List {
			continue
		}
		for _, used := range variablesIn(s.Steps) {
			if key, ok := strings.CutPrefix(used, item+"."); ok {
				if _, err := list.Item.reach(key); err != nil {
					return fmt.Errorf("%s: {{%s}}: in what %s reads, %w", t.Then.whereUsed(used), used, t.Name, err)
				}
			}
		}
	}
	return nil
}

// offers returns the fields of the task's results as an object, and the lists among them that can give rows.
func (t *Task) offers() (page *Shape, lists []*recordList) {
	switch page = t.ResultShape(); {
	case page == nil:
		page, lists = t.keptOffers()
	case page.Kind == List:
		return &Shape{Kind: Object}, []*recordList{listOf("", page.Item)}
	case page.Kind != Object:
		return holding(valueName, page), nil
	}
	for _, f := range page.Fields {
		if f.Kind == List && (f.Item.Kind == Object || len(page.Fields) == 1) {
			lists = append(lists, listOf(f.Name, f.Item))
		}
	}
	return page, lists
}

// keptOffers is offers for a task without a schema, whose results are what its steps keep.
func (t *Task) keptOffers() (page *Shape, loops []*recordList) {
	page = &Shape{Kind: Object}
	if t.Goal != "" {
		page.Fields = append(page.Fields, &Shape{Name: "answer"})
	}
	var wholeLists []string
	for s := range AllSteps(t.Then.Steps) {
		list, _ := s.List()
		wholeLists = append(wholeLists, list)
	}
	// A loop's lists line up only if their steps run in the same rounds, which holds within one branch.
	branches := map[*Step]*recordList{}
	var walk func(steps []Step, branch *Step, inLoop bool)
	walk = func(steps []Step, branch *Step, inLoop bool) {
		for i := range steps {
			s, own := &steps[i], branch
			if s.If != nil || s.Optional || s.Loops() {
				own = s
			}
			switch {
			case !s.Keeps() || page.Field(s.As) != nil:
			case !inLoop:
				page.Fields = append(page.Fields, s.keptShape())
			default:
				page.Fields = append(page.Fields, &Shape{Name: s.As, Format: anyFormat})
				if slices.Contains(wholeLists, s.As) {
					break
				}
				if branches[own] == nil {
					branches[own] = &recordList{item: &Shape{Kind: Object}}
					loops = append(loops, branches[own])
				}
				l := branches[own]
				l.columns, l.item.Fields = append(l.columns, s.As), append(l.item.Fields, s.keptShape())
			}
			for key, inner := range s.Inner() {
				if key == "steps" {
					walk(*inner, own, inLoop || s.Loops())
				} else {
					walk(*inner, new(Step), inLoop)
				}
			}
		}
	}
	walk(t.Steps, nil, false)
	return page, loops
}

// keptShape returns the shape of what a step keeps, under its name.
func (s *Step) keptShape() *Shape {
	switch {
	case s.reader != nil:
		return holding(s.As, s.reader.Shape()).Fields[0]
	case s.From != "":
		return &Shape{Name: s.As, Kind: List, Item: &Shape{Kind: Object, Format: anyFormat}}
	case s.Compute != "":
		return &Shape{Name: s.As, Format: anyFormat}
	}
	return &Shape{Name: s.As}
}

// alike returns the field that a variable of this name would find, or nil.
func (s *Shape) alike(name string) *Shape {
	if i := slices.IndexFunc(s.Fields, func(f *Shape) bool { return fold(f.Name) == fold(name) }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// has reports whether a variable names one of an object's fields, or something within it.
func (s *Shape) has(name string) bool {
	root, _, _ := strings.Cut(name, ".")
	return s.alike(name) != nil || s.alike(root) != nil
}

// reach follows a dotted name into a shape. It returns nil and no error where the shape may have any keys.
func (s *Shape) reach(name string) (*Shape, error) {
	if field := s.alike(name); field != nil || s.Format == anyFormat {
		return field, nil
	}
	head, rest, nested := strings.Cut(name, ".")
	inner := s.alike(head)
	if _, err := strconv.Atoi(head); err == nil && s.Kind == List {
		inner = s.Item
	}
	switch {
	case inner == nil && s.Kind == List:
		return nil, fmt.Errorf("%s is a list: use `for_each`, or the number of an item", s.Name)
	case inner == nil:
		return nil, fmt.Errorf("there is no field %q%s", head, suggest(head, s.names()))
	case nested:
		return inner.reach(rest)
	}
	return inner, nil
}
