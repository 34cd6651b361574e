package output

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

// A field is a part of a Parquet schema: a record, a list or a plain value. Each may be null.
type field struct {
	name string
	node parquet.Node
	// One of fields, item and convert is set.
	fields  []*field
	item    *field
	convert func(gjson.Result) (_ parquet.Value, fits bool)
	// first and end are the range of the file's columns that hold its plain values.
	first, end int
}

// A shredder takes one row apart into the values of each column, with the levels that say where they stood.
type shredder struct {
	leaves [][]parquet.Value
	row    parquet.Row
	size   int
	// unfit lists the values that are not of their column's type.
	unfit []string
}

func (s *shredder) newField(name string, shape *task.Shape) *field {
	f := &field{name: name, first: len(s.leaves)}
	switch {
	case shape.Kind == task.List:
		f.item = s.newField(name, shape.Item)
		f.node = parquet.List(f.item.node)
	case len(shape.Fields) > 0:
		for _, inner := range shape.Fields {
			f.fields = append(f.fields, s.newField(inner.Name, inner))
		}
		f.node = newGroup(f.fields)
	default:
		f.node, f.convert = plainType(shape)
		s.leaves = append(s.leaves, nil)
	}
	f.node, f.end = parquet.Optional(f.node), len(s.leaves)
	return f
}

// add takes a field's value. defined counts the optional and repeated levels above it, and lists the repeated ones.
// repeats is the list in which the value starts a new item, or 0 for a new row.
func (s *shredder) add(f *field, value gjson.Result, repeats, defined, lists int) {
	switch {
	case value.Type == gjson.Null:
	case f.fields != nil && value.IsObject():
		record := value.Map()
		for _, inner := range f.fields {
			s.add(inner, record[inner.name], repeats, defined+1, lists)
		}
		return
	case f.item != nil && value.IsArray():
		items := value.Array()
		for _, item := range items {
			s.add(f.item, item, repeats, defined+2, lists+1)
			repeats = lists + 1
		}
		if len(items) > 0 {
			return
		}
		defined++
	default:
		if f.convert != nil {
			if plain, fits := f.convert(value); fits {
				s.leaves[f.first] = append(s.leaves[f.first], plain.Level(repeats, defined+1, f.first))
				s.size += valueBytes + max(len(value.Raw), len(value.Str))
				return
			}
		}
		s.unfit = append(s.unfit, f.name+" = "+value.Raw)
	}
	for i := f.first; i < f.end; i++ {
		s.leaves[i] = append(s.leaves[i], parquet.NullValue().Level(repeats, defined, i))
		s.size += valueBytes
	}
}

// take returns the row, which is valid until the next, with about its size.
func (s *shredder) take() (row parquet.Row, size int) {
	s.row = s.row[:0]
	for i, values := range s.leaves {
		s.row, s.leaves[i] = append(s.row, values...), values[:0]
	}
	size, s.size, s.unfit = s.size, 0, nil
	return s.row, size
}

func plainType(shape *task.Shape) (parquet.Node, func(gjson.Result) (parquet.Value, bool)) {
	switch {
	case shape.Kind == task.Number:
		return parquet.Leaf(parquet.DoubleType), func(v gjson.Result) (parquet.Value, bool) {
			return parquet.DoubleValue(v.Num), v.Type == gjson.Number && !math.IsInf(v.Num, 0)
		}
	case shape.Kind == task.Integer:
		return parquet.Int(64), toInteger
	case shape.Kind == task.Boolean:
		return parquet.Leaf(parquet.BooleanType), func(v gjson.Result) (parquet.Value, bool) {
			return parquet.BooleanValue(v.Bool()), v.IsBool()
		}
	case shape.Format == "date":
		return parquet.Date(), func(v gjson.Result) (parquet.Value, bool) {
			day, err := time.Parse(time.DateOnly, v.Str)
			return parquet.Int32Value(int32(day.Unix() / (24 * 60 * 60))), err == nil
		}
	case shape.Format == "date-time":
		return parquet.TimestampAdjusted(parquet.Microsecond, false), toTimestamp
	}
	return parquet.String(), func(v gjson.Result) (parquet.Value, bool) {
		if v.Type != gjson.String {
			v.Str = v.Raw
		}
		return parquet.ByteArrayValue([]byte(v.Str)), true
	}
}

// toInteger also takes 3.0 and 3e2, which JSON Schema counts as integers.
func toInteger(v gjson.Result) (parquet.Value, bool) {
	if n, err := strconv.ParseInt(v.Raw, 10, 64); err == nil {
		return parquet.Int64Value(n), true
	}
	exact, _, err := big.ParseFloat(v.Raw, 10, 128, big.ToNearestEven)
	if err != nil {
		return parquet.Value{}, false
	}
	n, accuracy := exact.Int64()
	return parquet.Int64Value(n), accuracy == big.Exact
}

// toTimestamp gives a time with an offset in UTC, and one without as the page showed it. The column claims no zone.
func toTimestamp(v gjson.Result) (parquet.Value, bool) {
	at, err := time.Parse(time.RFC3339, strings.ToUpper(v.Str))
	if err != nil {
		at, err = time.Parse("2006-01-02T15:04:05", v.Str)
	}
	return parquet.Int64Value(at.UnixMicro()), err == nil
}
