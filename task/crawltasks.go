package task

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Fields that a crawl adds to what is read from a page.
const (
	linksField   = "links"
	nextField    = "next_page"
	recordsField = "records"
)

// CrawlTasks are the plain tasks by which a crawl reads its pages. A link that
// is described in words is one more field, learned and replayed like any other.
type CrawlTasks struct {
	// Listing reads {links: [{url, ...carried}], next_page}, with either part
	// left out if the crawl does not ask for it. It is nil if both are.
	Listing *Task
	// Record reads a record without its carried fields. If the crawl looks further, any of its fields may be null.
	Record *Task
	// RecordAndNext reads a page that is both a record and a listing: Record's
	// fields, or {records} if it is no object, and next_page. It may be nil.
	RecordAndNext *Task
}

// CrawlTasks derives them from a task that has a Crawl.
func (t *Task) CrawlTasks() (CrawlTasks, error) {
	var tasks CrawlTasks
	c, shape := t.Crawl, t.Shape()
	if c == nil || shape == nil {
		return tasks, errors.New("the task does not crawl")
	}
	isCarried := func(name string) bool { return slices.Contains(c.Carry, name) }
	var own, carried []*Shape
	for _, field := range shape.Fields {
		f := *field
		f.Nullable = f.Nullable || len(c.Look) > 0
		if isCarried(f.Name) {
			carried = append(carried, &f)
		} else {
			own = append(own, &f)
		}
	}
	record := *t
	if record.ofCrawl = true; c.Each != nil {
		record.Request = c.Each.Request // which tells its recipe apart
	}
	record.Crawl, record.Watch, record.Notify, record.Then = nil, nil, nil, nil
	record.Refining = Refining{rules: t.rules}
	if len(c.Look) > 0 { // a field that one page lacks may be on the next
		record.rules = nil
	}
	if len(c.Carry)+len(c.Look) > 0 {
		record.Schema = (&Shape{Kind: Object, Fields: own, Description: shape.Description}).schema()
		record.Judge = slices.DeleteFunc(slices.Clone(t.Judge), isCarried)
		record.Examples = nil
		for _, example := range t.Examples {
			record.Examples = append(record.Examples, Example{example.URL, Row(example.Data).without(c.Carry)})
		}
	}
	tasks.Record = &record
	if err := record.Check(); err != nil {
		return tasks, err
	}
	record.Shape().describeAs(shape)

	var fields []*Shape
	var asks []string
	if c.Follow != "" {
		link := &Shape{Name: c.LinkField(), Format: "uri", Required: true, Description: c.Follow}
		item := &Shape{Kind: Object, Fields: append([]*Shape{link}, carried...)}
		fields = append(fields, &Shape{Name: linksField, Kind: List, Required: true, Item: item})
		asks = append(asks, linksField+": "+c.Follow)
	}
	if c.Next != nil && c.Next.Instruction != "" {
		next := &Shape{Name: nextField, Format: "uri", Required: true, Nullable: true,
			Description: c.Next.Instruction + " (null on the last page)"}
		fields, asks = append(fields, next), append(asks, nextField+": "+c.Next.Instruction)
		if c.Follow == "" {
			var err error
			if tasks.RecordAndNext, err = record.withNext(next, c.Examples); err != nil {
				return tasks, err
			}
		}
	}
	if fields == nil {
		return tasks, nil
	}
	listing := record
	listing.Markdown = false
	listing.rules, listing.Pins = nil, nil
	listing.Request = t.Request
	listing.Extract = "The links of this listing. " + strings.Join(asks, ". ")
	listing.Schema = (&Shape{Kind: Object, Fields: fields}).schema()
	listing.Examples, listing.Judge, tasks.Listing = c.Examples, nil, &listing
	err := listing.Check()
	if m, ok := errors.AsType[*mistake](err); ok {
		m.path = append(at("crawl"), m.path...)
	} else if err == nil {
		listing.Shape().describeAs(&Shape{Fields: fields})
	}
	return tasks, err
}

// LinkField is the name of a followed link's address within a listing's
// links: url, unless a carried field has that name.
func (c *Crawl) LinkField() string {
	if slices.Contains(c.Carry, "url") {
		return "link_url"
	}
	return "url"
}

// withNext adds the link to the next page. An example counts if one of the
// listings has its URL, and so says what that link is.
func (t *Task) withNext(next *Shape, listings []Example) (*Task, error) {
	both, shape := *t, *t.Shape()
	wrapped := shape.Kind != Object
	if wrapped {
		shape.Name, shape.Required = recordsField, true
		shape = Shape{Kind: Object, Fields: []*Shape{new(shape)}}
	} else if shape.Field(nextField) != nil {
		return nil, at("crawl", "next").errorf("adds the field %s, which the schema already has", nextField)
	}
	shape.Fields = append(slices.Clip(shape.Fields), next)
	both.Schema, both.Examples = shape.schema(), nil
	for _, example := range t.Examples {
		i := slices.IndexFunc(listings, func(listing Example) bool { return listing.URL == example.URL })
		if i < 0 {
			continue
		}
		data := Row(example.Data)
		if wrapped {
			data = Row(nil).With(recordsField, example.Data)
		}
		link, ok := Row(listings[i].Data).Value(nextField)
		if !ok {
			return nil, at("crawl", "examples", i, "data").errorf("needs %s", nextField)
		}
		both.Examples = append(both.Examples, Example{example.URL, json.RawMessage(data.With(nextField, link))})
	}
	err := both.Check()
	if err == nil {
		both.Shape().describeAs(&shape)
	}
	return &both, err
}

// describeAs gives a derived shape the titles and limits of the one that its schema was written from, for the model to
// see. They stay out of the schema itself, by which recipes are stored.
func (s *Shape) describeAs(from *Shape) {
	s.Title, s.Pattern, s.MinLength, s.MaxLength = from.Title, from.Pattern, from.MinLength, from.MaxLength
	s.Minimum, s.Maximum = from.Minimum, from.Maximum
	if s.Item != nil && from.Item != nil {
		s.Item.describeAs(from.Item)
	}
	for _, field := range s.Fields {
		if source := from.Field(field.Name); source != nil {
			field.describeAs(source)
		}
	}
}

func (r Row) without(names []string) json.RawMessage {
	kept := Row("{}")
	for key, value := range gjson.ParseBytes(r).ForEach {
		if !slices.Contains(names, key.Str) {
			kept = kept.With(key.Str, json.RawMessage(value.Raw))
		}
	}
	return json.RawMessage(kept)
}

// schema writes the shape as a JSON Schema.
func (s *Shape) schema() json.RawMessage {
	kind := strconv.Quote(typeNames[s.Kind])
	values := s.Enum
	if s.Nullable {
		kind, values = "["+kind+`,"null"]`, append(slices.Clip(values), nil)
	}
	out := Row(nil).With("type", []byte(kind))
	if s.Enum != nil {
		enum, _ := json.Marshal(values) // they came from JSON
		out = Row(nil).With("enum", enum)
	}
	if s.Format != "" {
		out = out.WithText("format", s.Format)
	}
	if s.Description != "" {
		out = out.WithText("description", s.Description)
	}
	if s.Item != nil {
		out = out.With("items", s.Item.schema())
	}
	if s.Kind == Object {
		var properties Row
		var required []string
		for _, field := range s.Fields {
			if properties = properties.With(field.Name, field.schema()); field.Required {
				required = append(required, string(quote(field.Name)))
			}
		}
		out = out.With("properties", json.RawMessage(properties)).
			With("required", []byte("["+strings.Join(required, ",")+"]"))
	}
	return json.RawMessage(out)
}
