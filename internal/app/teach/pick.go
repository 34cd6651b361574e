package teach

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/pointing"
	"github.com/rote/rote/task"
)

// A Pointer says where a person has pointed in a capture.
type Pointer struct {
	Spot    int    `json:"spot"`
	Earlier []int  `json:"earlier,omitempty" doc:"Spots that were pointed at before. The first that is in another item of one list makes a list."`
	List    string `json:"list,omitempty" doc:"The list of an earlier reply, from any page like this one. Each choice then has a value for each item."`
	Items   int    `json:"items,omitempty" doc:"Finds the list around the spot that has so many items, if it is not in the one that is given."`
	Take    string `json:"take,omitempty" doc:"With text, the choice that it was edited from."`
	Text    string `json:"text,omitempty" doc:"The value as a person has typed it, such as a part of the spot's text. It becomes the only choice."`
	Type    string `json:"type,omitempty" enum:"string,number,integer,boolean,date,url" doc:"The type of that value."`
}

// A Pick is what can be made of a spot.
type Pick struct {
	Choices []ValueChoice `json:"choices" doc:"Likeliest first."`
	List    string        `json:"list,omitempty" doc:"The list that the choices' values are from."`
	Alike   *Alike        `json:"alike,omitempty"`
	Next    string        `json:"next,omitempty" doc:"If the spot is a link or a button, what crawl.next.text would call it."`
	IsNext  bool          `json:"is_next,omitempty" doc:"That is a usual word or sign for the next page."`
}

// A ValueChoice is one value that can be taken at a spot.
type ValueChoice struct {
	Take   string `json:"take" doc:"The same for the choices that do the same on other pages."`
	Title  string `json:"title"`
	Name   string `json:"name" doc:"A name for the field, from its label if it has one."`
	Type   string `json:"type" enum:"string,number,integer,boolean,date,url"`
	Value  any    `json:"value"`
	Text   string `json:"text" doc:"The value as one would type it."`
	Values []any  `json:"values,omitempty" doc:"In a list, the value of each item, or null."`
}

// Alike says that a spot and an earlier one are the same part of two items.
type Alike struct {
	Spot  int         `json:"spot" doc:"The earlier one."`
	List  string      `json:"list"`
	Items int         `json:"items"`
	Boxes []Rectangle `json:"boxes"`
	// Labelled items are more often the fields of one record.
	Labelled bool `json:"labelled,omitempty" doc:"The two have different labels, as the rows of one record's table do."`
}

func (p *loaded) spot(id int) (dom.Node, error) {
	if n := pointing.Node(p.Page.Page, id); n.OK() && pointing.IsSpot(n) {
		return n, nil
	}
	return dom.Node{}, fmt.Errorf("the capture has no spot %d", id)
}

func encodeList(l pointing.List) string {
	text, _ := json.Marshal(l) // strings and numbers
	return string(text)
}

// column returns what stands in each item of the pointer's list as its spot does. It is nil if the spot is in no list.
func (p *loaded) column(n dom.Node, q Pointer) (column []dom.Node, list string, err error) {
	var l pointing.List
	if q.List != "" {
		if json.Unmarshal([]byte(q.List), &l) != nil {
			return nil, "", errors.New("the list must be that of an earlier reply")
		}
		if column, _ = pointing.Column(l.Items(p.Page.Page), n); column != nil {
			return column, q.List, nil
		}
	}
	if l, ok := pointing.ListAround(n, q.Items); ok {
		column, _ = pointing.Column(l.Items(p.Page.Page), n)
		return column, encodeList(l), nil
	}
	return nil, "", nil
}

const maxEarlier = 100

// Pick says what can be taken at a spot of a capture.
func (s *Studio) Pick(capture string, q Pointer) (pick Pick, err error) {
	p, err := s.capture(capture)
	if err != nil {
		return pick, err
	}
	n, err := p.spot(q.Spot)
	if err != nil {
		return pick, err
	}
	column, list, err := p.column(n, q)
	if err != nil {
		return pick, err
	}
	pick = Pick{Choices: []ValueChoice{}, List: list, Alike: p.alike(n, q.Earlier[:min(len(q.Earlier), maxEarlier)])}
	if control := crawl.ControlAt(n); control.OK() {
		pick.Next, pick.IsNext = crawl.NameOf(control)
	}
	if strings.TrimSpace(q.Text) != "" {
		edited, err := p.edited(n, column, q)
		pick.Choices = append(pick.Choices, edited)
		return pick, err
	}
	for _, take := range pointing.Takes(n, column...) {
		pick.Choices = append(pick.Choices, choiceOf(take, n, column))
	}
	return pick, nil
}

func choiceOf(take pointing.Take, n dom.Node, column []dom.Node) ValueChoice {
	c := ValueChoice{Take: take.ID(), Title: take.Title, Name: take.Name, Type: take.Type, Value: take.Read(n)}
	c.Text = pointing.Spell(nil, c.Value)
	for _, other := range column {
		c.Values = append(c.Values, take.Read(other))
	}
	return c
}

func (p *loaded) alike(n dom.Node, earlier []int) *Alike {
	for _, id := range earlier {
		other, err := p.spot(id)
		if err != nil {
			continue
		}
		if l, ok := pointing.ListOf(other, n); ok {
			items := l.Items(p.Page.Page)
			return &Alike{id, encodeList(l), len(items), p.boxes(items...), pointing.Label(n) != pointing.Label(other)}
		}
	}
	return nil
}

// edited makes a choice of what a person has typed, provided that the page holds it.
func (p *loaded) edited(n dom.Node, column []dom.Node, q Pointer) (c ValueChoice, err error) {
	t, err := draft.Draft{Fields: []draft.Field{{Name: "value", Type: q.Type}}}.Task()
	if err != nil {
		return c, fmt.Errorf("the type must be one of %s", strings.Join(draft.Types, ", "))
	}
	shape := t.Shape().Field("value")
	value, err := pointing.Typed(shape, q.Text, p.URL())
	if err != nil {
		return c, err
	}
	if t.Validate(map[string]any{"value": value}) != nil {
		return c, fmt.Errorf("%.60q is not a whole address, such as https://shop.example/p/1", q.Text)
	}
	if missing := p.lacks(t, map[string]any{"value": value}); len(missing) > 0 {
		return c, fmt.Errorf("the page does not say %.60q", q.Text)
	}
	takes := pointing.Takes(n, column...)
	c = ValueChoice{Take: q.Take, Title: "As typed", Type: q.Type, Value: value, Text: pointing.Spell(shape, value)}
	if column == nil {
		return c, nil
	}
	// The other items get what gives this value here: one of the takes, or a part of a text.
	if at := slices.IndexFunc(takes, func(take pointing.Take) bool { return take.Read(n) == value }); at >= 0 {
		c.Values = choiceOf(takes[at], n, column).Values
		return c, nil
	}
	for _, take := range takes {
		if part, ok := take.Narrowed(n, strings.TrimSpace(q.Text)); ok && take.Type == "string" && shape.Kind != task.Boolean {
			for _, other := range column {
				text, _ := part.Read(other).(string)
				if other == n {
					text = q.Text
				}
				value, _ := pointing.Typed(shape, text, p.URL()) // the item then has none, which the person is shown
				c.Values = append(c.Values, value)
			}
			return c, nil
		}
	}
	return c, errors.New("in a list, the value must be a part of the item's text, so that the other items give theirs")
}

func (p *loaded) shown() string { return dom.JoinLines(p.View(dom.ViewOptions{Links: true})) }

// lacks describes the values that the page does not hold.
func (p *loaded) lacks(t *task.Task, data any) []string {
	return extractor.New(t).Ground(p.Page.Page, p.shown(), data, nil).Invented()
}
