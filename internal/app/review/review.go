// Package review sums up a batch's records field by field, and picks out the oddest. It does no I/O.
//
// A [Reviewer] first learns what is usual from a sample of the results. It is then given the results to look at,
// which may be that sample or all of them.
package review

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

// A Result is one job's data.
type Result struct {
	Job     int64
	URL     string
	Suspect bool
	Data    []byte
}

// A Citation is a value, with where it was read.
type Citation struct {
	Value   json.RawMessage `json:"value" doc:"A long text is cut short. For a list, it is the number of items."`
	Job     int64           `json:"job,string"`
	URL     string          `json:"url"`
	Record  int             `json:"record,omitempty" doc:"Its record's place in the page's list, from 1."`
	Element string          `json:"element,omitempty" doc:"Where the page holds it. In a list, where the first record holds its own."`
	Suspect bool            `json:"suspect,omitempty"`

	// Path names its field as evidence does.
	Path string `json:"-"`
}

// A CommonValue is one that many records have. It is cited from the first of them.
type CommonValue struct {
	Citation
	Count int64 `json:"count"`
}

// A FieldSummary says what one field holds.
type FieldSummary struct {
	Name      string        `json:"name" doc:"As in offers[].price for a field of a list's records."`
	Kind      string        `json:"kind" enum:"text,number,date,choice,list"`
	Count     int64         `json:"count" doc:"The records in which it could have a value."`
	Empty     int64         `json:"empty" doc:"Those in which it is null or missing, or a blank text or list."`
	Distinct  int           `json:"distinct" doc:"How many different values it has. Counting stops at 20,000."`
	Least     *Citation     `json:"least,omitempty" doc:"The lowest number, the earliest date, or the shortest text or list."`
	Most      *Citation     `json:"most,omitempty"`
	Commonest []CommonValue `json:"commonest" doc:"Up to three that come again and again."`
	Origin    string        `json:"origin,omitempty" enum:"pinned,judged,computed" doc:"Set for a field that is not learned."`

	// Path names it as evidence does.
	Path string `json:"-"`
	// oneLength is set for texts that are all as long as each other.
	oneLength bool
}

// Filled counts the records in which the field has a value.
func (f FieldSummary) Filled() int64 { return f.Count - f.Empty }

// An End is one end of a field's range, with a word for it.
type End struct {
	Citation
	Label string
}

// Ends returns Least and Most, as far as they tell a person anything that Commonest does not.
func (f FieldSummary) Ends() []End {
	var common int64
	for _, v := range f.Commonest {
		common += v.Count
	}
	switch {
	case f.Least == nil || common == f.Filled() || f.Kind == text && 2*common >= f.Filled():
		return nil
	case f.Distinct == 1:
		return []End{{*f.Least, "only"}}
	case f.oneLength:
		return []End{{*f.Least, "from"}, {*f.Most, "to"}}
	}
	words := map[string][2]string{
		number: {"lowest", "highest"}, date: {"earliest", "latest"}, text: {"shortest", "longest"}, list: {"fewest", "most"},
	}[f.Kind]
	return []End{{*f.Least, words[0]}, {*f.Most, words[1]}}
}

// An OddValue is unlike the rest of its field's.
type OddValue struct {
	Citation
	Field  string `json:"field"`
	Kind   string `json:"kind" enum:"size,length,shape,empty,rare"`
	Reason string `json:"reason" doc:"It is for people, and its words may change."`

	score float64
}

// An OddRow is a result with its oddest values, of which it lists up to three.
type OddRow struct {
	Values []OddValue `json:"values"`

	score float64
}

// Findings are what a [Reviewer] has seen.
type Findings struct {
	Fields  []FieldSummary `json:"fields"`
	OddRows int64          `json:"odd_rows" doc:"How many results have an odd value."`
	Oddest  []OddRow       `json:"oddest" doc:"Up to ten, oddest first, and no more than three that are odd in one way."`
}

// TooFew reports whether no field has enough values for any to be odd.
func (f *Findings) TooFew() bool {
	return !slices.ContainsFunc(f.Fields, func(s FieldSummary) bool { return s.Count >= enough })
}

// Citations returns all that f holds, so that their elements can be filled in.
func (f *Findings) Citations() (all []*Citation) {
	for _, field := range f.Fields {
		if field.Least != nil {
			all = append(all, field.Least, field.Most)
		}
		for i := range field.Commonest {
			all = append(all, &field.Commonest[i].Citation)
		}
	}
	for _, row := range f.Oddest {
		for i := range row.Values {
			all = append(all, &row.Values[i].Citation)
		}
	}
	return all
}

const (
	oddestRows   = 10
	rowsOfAKind  = 3
	valuesOfARow = 3
)

// A Reviewer looks at the results of one task.
type Reviewer struct {
	root   *field
	fields []*field
	// oddest holds the oddest rows so far, by the field and the kind of their oddest value.
	oddest  map[[2]string][]OddRow
	oddRows int64
}

// New learns from a sample what is usual in results of a shape. With no shape, it goes by the keys that the sample has.
func New(shape *task.Shape, sample []Result) *Reviewer {
	r := &Reviewer{oddest: map[[2]string][]OddRow{}}
	if shape == nil {
		shape = shapeOf(sample)
	}
	r.root = r.newField(shape, "")
	for _, result := range sample {
		r.root.walk(gjson.ParseBytes(result.Data), 0, func(f *field, v gjson.Result, _ int) { f.learn(v) })
	}
	for _, f := range r.fields {
		f.settle()
	}
	return r
}

// shapeOf is for what steps have read, which no schema describes.
func shapeOf(sample []Result) *task.Shape {
	const most = 100
	shape := &task.Shape{Kind: task.Object, Fields: []*task.Shape{}}
	for _, result := range sample {
		for name, v := range gjson.ParseBytes(result.Data).ForEach {
			if name.Type != gjson.String || len(shape.Fields) == most || shape.Field(name.Str) != nil {
				continue
			}
			f := &task.Shape{Name: name.Str}
			if shape.Fields = append(shape.Fields, f); v.Type == gjson.Number {
				f.Kind = task.Number
			} else if v.IsArray() {
				f.Kind, f.Item = task.List, &task.Shape{}
			}
		}
	}
	return shape
}

// Add looks at one result.
func (r *Reviewer) Add(result Result) {
	var odd []OddValue
	r.root.walk(gjson.ParseBytes(result.Data), 0, func(f *field, v gjson.Result, record int) {
		cite := func() Citation {
			return Citation{Value: shown(v), Job: result.Job, URL: result.URL, Record: record, Suspect: result.Suspect,
				Path: f.Path}
		}
		if o := f.add(v, cite); o.score > 0 {
			o.Citation, o.Field = cite(), f.Name
			odd = best(append(odd, o), valuesOfARow, func(o OddValue) float64 { return o.score })
		}
	})
	if len(odd) == 0 {
		return
	}
	r.oddRows++
	way, row := [2]string{odd[0].Field, odd[0].Kind}, OddRow{odd, odd[0].score + float64(len(odd)-1)/2}
	r.oddest[way] = bestRows(append(r.oddest[way], row), rowsOfAKind)
}

// best keeps the n items with the highest score, highest first.
func best[T any](items []T, n int, score func(T) float64) []T {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(score(b), score(a)) })
	return items[:min(len(items), n)]
}

// bestRows is best with ties in input order.
func bestRows(rows []OddRow, n int) []OddRow {
	slices.SortFunc(rows, func(a, b OddRow) int { return cmp.Compare(a.Values[0].Job, b.Values[0].Job) })
	return best(rows, n, func(r OddRow) float64 { return r.score })
}

// Findings sums up the results that were added.
func (r *Reviewer) Findings() Findings {
	found := Findings{Fields: []FieldSummary{}, OddRows: r.oddRows, Oddest: []OddRow{}}
	for _, f := range r.fields {
		found.Fields = append(found.Fields, f.summary())
	}
	for _, rows := range r.oddest {
		found.Oddest = append(found.Oddest, rows...)
	}
	found.Oddest = bestRows(found.Oddest, oddestRows)
	return found
}

// newField builds the fields of a shape, and lists those that hold values.
func (r *Reviewer) newField(shape *task.Shape, path string) *field {
	f := &field{FieldSummary: FieldSummary{Name: strings.TrimPrefix(path, "[]."), Path: path, Kind: kindOf(shape)}}
	if shape.Kind == task.Object && shape.Fields != nil {
		f.places = map[string]int{}
		for i, member := range shape.Fields {
			f.places[member.Name] = i
			f.members = append(f.members, r.newField(member, strings.TrimPrefix(path+"."+member.Name, ".")))
		}
		return f
	}
	if path == "" || path == "[]" {
		if f.Name = "value"; f.Kind == list {
			f.Name = "list"
		}
	}
	f.values, f.forms, f.patterns = map[uint64]*value{}, map[string]int{}, map[string]*pattern{}
	if r.fields = append(r.fields, f); f.Kind == list {
		f.item = r.newField(cmp.Or(shape.Item, &task.Shape{}), path+"[]")
	}
	return f
}
