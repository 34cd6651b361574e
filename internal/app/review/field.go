package review

import (
	"cmp"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

// The values of [FieldSummary.Kind].
const (
	text   = "text"
	number = "number"
	date   = "date"
	choice = "choice"
	list   = "list"
)

func kindOf(shape *task.Shape) string {
	switch {
	case shape.Kind == task.List:
		return list
	case shape.Kind == task.Boolean || shape.Enum != nil:
		return choice
	case shape.Kind == task.Number || shape.Kind == task.Integer:
		return number
	case shape.Format == "date" || shape.Format == "date-time":
		return date
	}
	return text
}

// A field is one place in a task's shape, with what has been seen there.
type field struct {
	FieldSummary
	usual

	// members are those of an object, and places their indexes by name. item is that of a list.
	members []*field
	places  map[string]int
	item    *field

	// values is by the hash of each value's text.
	values      map[uint64]*value
	least, most rank
}

// A rank orders values by size, and texts of one length by the alphabet. So codes, and years as text, have a range too.
type rank struct {
	size float64
	text string
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.text, b.text))
}

// A value is counted once in the sample, and again in the results that are looked at.
type value struct {
	CommonValue

	inSample int
}

const (
	maxDistinct = 20_000
	maxShown    = 300
)

var seed = maphash.MakeSeed()

// walk calls visit for each value within v, and for each that is missing. record is the place in the outermost list.
func (f *field) walk(v gjson.Result, record int, visit func(*field, gjson.Result, int)) {
	if f.places != nil {
		found := make([]gjson.Result, len(f.members))
		for name, member := range v.ForEach {
			if at, ok := f.places[name.Str]; ok {
				found[at] = member
			}
		}
		for i, member := range f.members {
			member.walk(found[i], record, visit)
		}
		return
	}
	if f.item == nil {
		visit(f, v, record)
		return
	}
	n := 0
	if v.IsArray() {
		for _, item := range v.ForEach {
			n++
			f.item.walk(item, cmp.Or(record, n), visit)
		}
	}
	count := gjson.Result{} // a list stands for the number of its items
	if n > 0 {
		count = gjson.Result{Type: gjson.Number, Num: float64(n), Raw: strconv.Itoa(n)}
	}
	visit(f, count, record)
}

func isEmpty(v gjson.Result) bool {
	return v.Type == gjson.Null || v.Type == gjson.String && strings.TrimSpace(v.Str) == "" || v.Raw == "{}"
}

func textOf(v gjson.Result) string { return cmp.Or(v.Str, v.Raw) }

const day = 24 * 60 * 60

// size is what values are ordered by: a number, a date in days, or the length of a text or a list.
func (f *field) size(v gjson.Result) (float64, bool) {
	switch f.Kind {
	case number, list:
		return v.Num, v.Type == gjson.Number
	case date:
		at, err := time.Parse(time.RFC3339, v.Str)
		if err != nil {
			at, err = time.Parse(time.DateOnly, v.Str)
		}
		return float64(at.Unix()) / day, err == nil
	}
	return float64(utf8.RuneCountInString(textOf(v))), f.Kind == text
}

// entry returns the counts of a value, or nil if the field has too many others.
func (f *field) entry(v gjson.Result) *value {
	key := maphash.String(seed, textOf(v))
	if v.Type == gjson.Number { // 5 and 5.0 are one value
		key = maphash.Comparable(seed, v.Num)
	}
	if f.values[key] == nil && len(f.values) < maxDistinct {
		f.values[key] = new(value)
	}
	return f.values[key]
}

// shown returns a value for a citation. It is a copy, so that no result is kept in memory for its sake.
func shown(v gjson.Result) json.RawMessage {
	if whole := textOf(v); len(whole) > maxShown {
		cut, _ := json.Marshal(strings.ToValidUTF8(whole[:maxShown], "") + "…") // a string cannot fail
		return cut
	}
	return json.RawMessage(cmp.Or(v.Raw, "null"))
}

// add counts a value, and says how it is odd. The score is 0 if it is not.
func (f *field) add(v gjson.Result, cite func() Citation) OddValue {
	if f.Count++; isEmpty(v) {
		f.Empty++
		return f.oddlyEmpty()
	}
	counts := f.entry(v)
	if counts != nil {
		if counts.Count++; counts.Count == 1 {
			counts.Citation = cite()
			f.Distinct++
		}
	}
	size, sized := f.size(v)
	if at := (rank{size, v.Str}); sized {
		if f.Least == nil || at.compare(f.least) < 0 {
			f.Least, f.least = new(cite()), at
		}
		if f.Most == nil || at.compare(f.most) > 0 {
			f.Most, f.most = new(cite()), at
		}
	}
	var odd [3]OddValue
	if sized {
		odd[0] = f.oddSize(size)
	}
	if f.Kind == text {
		odd[1] = f.oddShape(textOf(v))
	}
	if f.Kind == text || f.Kind == choice {
		odd[2] = f.oddlyRare(counts)
	}
	return slices.MaxFunc(odd[:], func(a, b OddValue) int { return cmp.Compare(a.score, b.score) })
}

func (f *field) summary() FieldSummary {
	const most = 3
	s, filled := f.FieldSummary, f.Filled()
	s.Commonest, s.oneLength = []CommonValue{}, f.Kind == text && f.least.size == f.most.size
	for _, v := range f.values {
		// It is a tenth of all, or a hundredth and far commoner than most, as the title of an error page would be.
		often := v.Count > 1 && (10*v.Count >= filled || 100*v.Count >= filled && v.Count*int64(f.Distinct) >= 3*filled)
		if often || v.Count > 0 && f.Kind == choice {
			s.Commonest = append(s.Commonest, v.CommonValue)
		}
	}
	slices.SortFunc(s.Commonest, func(a, b CommonValue) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Job, b.Job), cmp.Compare(a.Record, b.Record))
	})
	s.Commonest = s.Commonest[:min(len(s.Commonest), most)]
	return s
}
