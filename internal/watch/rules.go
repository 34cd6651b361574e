package watch

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/task"
)

type id = series.ID

func hash(parts ...string) id {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return id(sum[:16])
}

// canonical spells a value so that equal values are equal text. The order of
// a list does not count, nor does a null field, nor how a number is written.
func canonical(v gjson.Result) string {
	switch v.Type {
	case gjson.String:
		return strconv.Quote(v.Str)
	case gjson.Number:
		if n, _, err := big.ParseFloat(v.Raw, 10, 256, big.ToNearestEven); err == nil {
			return n.Text('p', 0)
		}
	case gjson.JSON:
		var parts []string
		for key, item := range v.ForEach {
			if item.Type != gjson.Null || v.IsArray() {
				parts = append(parts, strconv.Quote(key.Str)+canonical(item))
			}
		}
		slices.Sort(parts)
		return v.Raw[:1] + strings.Join(parts, ",") + ")"
	default:
	}
	return v.Type.String()
}

func empty(v gjson.Result) bool {
	if v.Type != gjson.JSON {
		return v.Type == gjson.Null || v.Type == gjson.String && strings.TrimSpace(v.Str) == ""
	}
	for _, item := range v.ForEach {
		if !empty(item) {
			return false
		}
	}
	return true
}

// rules say what a task's records are, and which of their changes matter.
type rules struct {
	task.Watch

	watched, crawls bool
	// listed means that a page holds a list of records, in the field list if that is set.
	listed bool
	list   string
	// fields are a record's; a record that is no object has the one field "value".
	fields []string
	plain  bool
	// byInput means that a job's URL does not identify it from run to run.
	byInput bool
	// naming holds the fields and variables by which a change names its record. With none, its URL does.
	naming []string
}

func newRules(t *task.Task) *rules {
	r := &rules{watched: t.Watch != nil, crawls: t.Crawl != nil}
	if r.watched {
		r.Watch = *t.Watch
	}
	inURL := task.Variables(cmp.Or(t.URL, "{{url}}"))
	r.byInput = !r.crawls && (slices.ContainsFunc(inURL, task.IsDate) || len(t.Variables()) > len(inURL))
	if r.naming = r.Key; len(r.Key) == 0 && r.byInput {
		r.naming = slices.DeleteFunc(t.Variables(), task.IsDate)
	}
	if t.Shape() == nil {
		return r
	}
	record, list := t.ResultShape().Records()
	r.listed, r.list, r.plain = record != t.ResultShape(), list, record.Kind != task.Object
	for _, field := range record.Fields {
		r.fields = append(r.fields, field.Name)
	}
	if r.plain {
		r.fields = []string{"value"}
	}
	if len(r.Fields) == 0 {
		r.Fields = r.fields
	}
	return r
}

// layout changes when earlier records can no longer be compared with new ones.
func (r *rules) layout() id {
	flags := []string{"", strconv.FormatBool(r.listed), strconv.FormatBool(r.byInput)}
	return hash(slices.Concat(slices.Sorted(slices.Values(r.Fields)), flags, r.Key)...)
}

// records returns those of a job's data that hold anything.
func (r *rules) records(data []byte) []gjson.Result {
	all := gjson.ParseBytes(data)
	if r.list != "" {
		all = all.Get(gjson.Escape(r.list))
	}
	records := []gjson.Result{all}
	if r.listed {
		records = all.Array()
	}
	records = slices.DeleteFunc(records, empty)
	if r.plain {
		for i, record := range records {
			records[i] = gjson.Parse(`{"value":` + record.Raw + `}`)
		}
	}
	return records
}

func field(record gjson.Result, name string) gjson.Result { return record.Get(gjson.Escape(name)) }

func (r *rules) digest(record gjson.Result) id {
	parts := make([]string, len(r.Fields))
	for i, name := range r.Fields {
		parts[i] = canonical(field(record, name))
	}
	return hash(parts...)
}

// origin identifies an input row, whatever day it ran on.
func origin(input task.Row) id {
	var parts []string
	for key, value := range gjson.ParseBytes(input).ForEach {
		if !task.IsDate(key.Str) {
			parts = append(parts, key.Str+"="+value.Raw)
		}
	}
	slices.Sort(parts)
	return hash(parts...)
}

// page identifies a job from run to run.
func (r *rules) page(url string, input task.Row) id {
	if r.byInput {
		return origin(input)
	}
	return hash(url)
}

// key identifies a record among those of its host, so it may move between pages.
func (r *rules) key(from series.Record, record gjson.Result) id {
	parts := []string{task.Host(from.URL)}
	switch {
	case len(r.Key) == 0 && !r.listed:
		return from.Page
	case len(r.Key) == 0:
		digest := r.digest(record)
		parts = append(parts, string(digest[:]))
	}
	for _, name := range r.Key {
		if slices.Contains(r.fields, name) {
			parts = append(parts, canonical(field(record, name)))
		} else {
			text, _ := task.Row(from.Input).Text(name)
			parts = append(parts, text)
		}
	}
	return hash(parts...)
}

func (r *rules) identifies(name string) bool {
	return slices.Contains(r.Key, name) || len(r.Key) == 0 && r.listed && slices.Contains(r.Fields, name)
}

func raw(v gjson.Result) json.RawMessage { return json.RawMessage(cmp.Or(v.Raw, "null")) }

// differences returns the fields that changed, and the record to compare the next run with. That keeps the old value
// where a move was too small, so that small moves add up, and where the field has gone empty throughout.
func (r *rules) differences(old, now gjson.Result, emptied []string) (map[string]series.Values, task.Row) {
	changed, kept := map[string]series.Values{}, task.Row(now.Raw)
	for _, name := range r.Fields {
		before, after := field(old, name), field(now, name)
		switch {
		case canonical(before) == canonical(after):
		case slices.Contains(emptied, name) || r.belowThreshold(name, before, after):
			kept = kept.With(name, raw(before))
		default:
			changed[name] = series.Values{Old: raw(before), New: raw(after)}
		}
	}
	return changed, kept
}

func (r *rules) belowThreshold(name string, before, after gjson.Result) bool {
	const rounding = 1e-9
	limit, move := r.Thresholds[name], math.Abs(after.Num-before.Num)+rounding
	return before.Type == gjson.Number && after.Type == gjson.Number &&
		(move < limit.By || move < math.Abs(before.Num)*limit.ByPercent/100)
}

// wants reports whether a change passes the task's filters.
func (r *rules) wants(kind series.Kind, record gjson.Result, seenBefore bool) bool {
	if r.OnlyNew && (kind != series.Added || seenBefore) || len(r.Changes) > 0 && !slices.Contains(r.Changes, string(kind)) {
		return false
	}
	for name, limit := range r.Thresholds {
		value := field(record, name)
		above, below := limit.Above != nil && value.Num > *limit.Above, limit.Below != nil && value.Num < *limit.Below
		within := above || below
		if limit.Above != nil && limit.Below != nil && *limit.Above < *limit.Below {
			within = above && below
		}
		if (limit.Above != nil || limit.Below != nil) && (value.Type != gjson.Number || !within) {
			return false
		}
	}
	return len(r.Keywords) == 0 || slices.ContainsFunc(r.Keywords, func(word string) bool { return mentions(record, word) })
}

func mentions(v gjson.Result, word string) bool {
	if v.Type != gjson.JSON {
		return strings.Contains(strings.ToLower(v.String()), strings.ToLower(word))
	}
	for _, item := range v.ForEach {
		if mentions(item, word) {
			return true
		}
	}
	return false
}

func (r *rules) change(kind series.Kind, of series.Record, fields map[string]series.Values) series.Change {
	c := series.Change{Kind: kind, URL: of.URL, Input: of.Input, Record: of.Data, Fields: fields}
	c.Key = map[string]json.RawMessage{}
	for _, name := range r.naming {
		if value := field(gjson.ParseBytes(of.Data), name); value.Exists() {
			c.Key[name] = raw(value)
		} else if value, ok := c.Input.Value(name); ok && !slices.Contains(r.fields, name) {
			c.Key[name] = value
		}
	}
	return c
}
