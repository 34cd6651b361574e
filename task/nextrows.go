package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/weburl"
)

// NextRows returns the rows that one result gives the task under Then. Each has the columns of the result's own row,
// and the fields of a record in place of any that have the same name.
func (t *Task) NextRows(input Row, pageURL string, data json.RawMessage) (rows []Row, err error) {
	h, page := t.handover, gjson.ParseBytes(data)
	switch {
	case len(data) == 0 && (len(h.fromData) > 0 || h.records != nil):
		return nil, errors.New("it has no data")
	case page.Exists() && page.Type == gjson.Null: // the filter has left it out
		return nil, nil
	}
	shared := membersOf(gjson.ParseBytes(input))
	if t.GroupBy != "" && t.Then.GroupBy != "" { // the next task makes groups of its own
		shared = shared.without(groupedRows)
	}
	own := membersOf(page)
	if page.Exists() && !page.IsObject() && !page.IsArray() {
		own = members{{valueName, page.Raw}}
	}
	records := []members{nil}
	if h.records != nil {
		// What else the page holds may differ tomorrow, when the record is still the same.
		own = slices.DeleteFunc(own, func(f member) bool { return !h.uses(f.name) })
		if records, err = h.records.in(page); err != nil {
			return nil, err
		}
	}
	shared = shared.with(own)
	for _, name := range h.special {
		value, _ := input.Value(strings.TrimPrefix(name, inputPrefix))
		if name == pageURLName {
			value = quote(pageURL)
		}
		if len(value) > 0 {
			shared = shared.with(members{{name, string(value)}})
		}
	}
	for _, record := range records {
		row := shared.with(record).with(h.gapsIn(own.with(record).row())).row()
		rows = append(rows, t.Then.resolveLink(row, pageURL))
	}
	return rows, nil
}

func (h *handover) uses(field string) bool {
	return slices.ContainsFunc(h.fromData, holding(field, &Shape{}).has)
}

// gapsIn returns an empty value for each field that is used, and that the page did not have. A column
// of the same name must not stand in for it. Of a list without a schema, nothing is known to be missing.
func (h *handover) gapsIn(read Row) (gaps members) {
	if h.records != nil && h.records.item.Format == anyFormat {
		return nil
	}
	for _, name := range h.fromData {
		if _, ok := read.Value(name); !ok {
			gaps = gaps.with(members{{name, "null"}})
		}
	}
	return gaps
}

var relativeLink = regexp.MustCompile(`^(\.{0,2}/|\?)`)

// resolveLink makes a whole address of a path that is the task's URL, by the page on which it was found.
func (t *Task) resolveLink(row Row, pageURL string) Row {
	before, name, _ := cutVariable(cmp.Or(t.URL, "{{url}}"))
	if link, _ := row.Text(name); before == "" && relativeLink.MatchString(link) {
		return row.WithText(name, weburl.Resolve(pageURL, link))
	}
	return row
}

// in returns the list's records in one result.
func (l *recordList) in(page gjson.Result) (records []members, err error) {
	for i, name := range l.columns {
		values := page.Get(gjson.Escape(name)).Array()
		if i == 0 {
			records = make([]members, len(values))
		} else if len(values) != len(records) {
			return nil, fmt.Errorf("it has %d values of %s and %d of %s, which cannot be paired",
				len(records), l.columns[0], len(values), name)
		}
		for n, value := range values {
			records[n] = append(records[n], member{name, value.Raw})
		}
	}
	if l.columns != nil {
		return records, nil
	}
	if l.field != "" {
		page = page.Get(gjson.Escape(l.field))
	}
	for _, item := range page.Array() {
		if item.Type == gjson.Null {
			continue
		}
		var record members
		if !l.plain {
			record = membersOf(item)
		}
		for _, name := range l.item.names() {
			if l.plain {
				record = append(record, member{name, item.Raw})
			}
		}
		records = append(records, record) //nolint:makezero // a list has columns or items, never both
	}
	return records, nil
}

// members are those of a JSON object, in order.
type members []member

type member struct{ name, json string }

func membersOf(v gjson.Result) (all members) {
	if v.IsObject() {
		for key, value := range v.ForEach {
			all = append(all, member{key.Str, value.Raw})
		}
	}
	return all
}

func (f members) without(name string) members {
	return slices.DeleteFunc(slices.Clone(f), func(m member) bool { return m.name == name })
}

// with adds members, in place of those that a variable could not tell from them.
func (f members) with(more members) members {
	taken := map[string]bool{}
	for _, m := range more {
		taken[fold(m.name)] = true
	}
	return append(slices.DeleteFunc(slices.Clone(f), func(m member) bool { return taken[fold(m.name)] }), more...)
}

func (f members) row() Row {
	pairs := make([]string, len(f))
	for i, m := range f {
		pairs[i] = string(quote(m.name)) + ":" + m.json
	}
	return Row("{" + strings.Join(pairs, ",") + "}")
}
