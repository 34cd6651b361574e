package extractor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// Join returns the pinned fields together with the data that was read for the others, which it may change.
// It fails if the two do not have the same records in a list.
func (r *PinReading) Join(rest any) (any, error) { return r.join(r.pins.root, r.Data, rest) }

func (r *PinReading) join(f *pinned, own, rest any) (any, error) {
	if f.value.Kind != task.Object || !f.leavesFields() {
		return own, nil
	}
	if !f.isList() {
		return r.joinRecord(f, own, rest)
	}
	records, _ := own.([]any)
	others, _ := rest.([]any)
	const remedy = "Pin all of the records' fields, or none"
	if len(records) != len(others) {
		return nil, fmt.Errorf("%s matches %d records, and the other fields were read for %d. %s",
			f.query, len(records), len(others), remedy)
	}
	places, page := r.records[f.name], fold(r.scope.root.Text())
	for i := range records {
		if len(places) == len(records) && !holdsTexts(places[i], others[i], page) {
			return nil, fmt.Errorf("record %d of %s lacks what was read for its other fields. %s", i+1, f.query, remedy)
		}
		var err error
		if others[i], err = r.joinRecord(f, records[i], others[i]); err != nil {
			return nil, err
		}
	}
	return append([]any{}, others...), nil
}

func (r *PinReading) joinRecord(f *pinned, own, rest any) (any, error) {
	values, _ := own.(map[string]any)
	record, ok := rest.(map[string]any)
	if !ok && values == nil {
		return nil, nil
	}
	for _, field := range f.value.Fields {
		if _, given := record[field.Name]; !given && field.Nullable {
			put(&record, field.Name, nil)
		}
	}
	for _, field := range f.fields {
		name := field.shape.Name
		value, err := r.join(field, values[name], record[name])
		if err != nil {
			return nil, err
		}
		if value != nil {
			put(&record, name, value)
		}
	}
	return record, nil
}

func (f *pinned) leavesFields() bool {
	return len(f.fields) < len(f.value.Fields) || slices.ContainsFunc(f.fields, (*pinned).leavesFields)
}

// holdsTexts reports whether a record's part of the page has the values that were read for it, as far as they are
// numbers or words that are taken as written. That shows that two lists are in the same order.
func holdsTexts(place pinMatch, record any, page string) bool {
	text := place.String()
	if place.Path != "" {
		text = fmt.Sprint(place.Value)
	} else if !place.HasText {
		for n := range place.Node.All() {
			for a := range n.Attrs() {
				text += " " + a.Value
			}
		}
	}
	values, _ := record.(map[string]any)
	found, missed := 0, 0
	for _, value := range values {
		var held bool
		switch v := value.(type) {
		case json.Number:
			held = numbersIn(literal.ASCIIDigits(text))[strings.TrimPrefix(literal.Canonical(string(v)), "-")]
		case string:
			// One that is not on the page at all has been converted, and tells nothing.
			if held = strings.Contains(fold(text), fold(v)); !held && !strings.Contains(page, fold(v)) {
				continue
			}
		default:
			continue
		}
		if held {
			found++
		} else {
			missed++
		}
	}
	return missed == 0 || found > missed
}
