package task

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rote/rote/internal/fault"
)

// Refine computes, filters and checks a page's data, which it does not change. It returns what is to be stored, and how
// many records the filter has left out. The result is nil if that is the page's own record.
func (t *Task) Refine(data any, row Row) (result any, filtered int, err error) {
	if t.rules == nil || !t.Refines() {
		return data, 0, nil
	}
	return refinement{rules: t.rules}.apply(data, row)
}

// Verify returns the fault that [Task.Refine] would find in data. A task that reads only a part of another's fields
// goes by those of the other's rules that need no more. So does any, if some fields are still unread.
func (t *Task) Verify(data any, row Row, unread ...string) error {
	if t.rules == nil || data == nil {
		return nil
	}
	r := refinement{rules: t.rules, unread: unread}
	if !t.Refines() {
		r.part = newRules(t.Shape())
		if record, ok := data.(map[string]any); ok && t.rules.read.Kind == List {
			data = record[recordsField]
		}
	}
	_, _, err := r.apply(data, row)
	return err
}

// A refinement applies rules to one page.
type refinement struct {
	*rules
	// part, if set, has the only fields that were read.
	part   *rules
	unread []string
}

// A scope holds the values of the names in one record's expressions.
type scope struct {
	values map[string]any
	// unknown holds the names that have no value: with the error of their formula, or nil if they were not read.
	unknown map[string]error
}

func (r refinement) apply(data any, row Row) (any, int, error) {
	page := scope{map[string]any{}, map[string]error{}}
	for _, name := range r.inputs {
		text, _ := row.Value(name)
		page.values[inputPrefix+name], _ = jsonschema.UnmarshalJSON(bytes.NewReader(text)) // rows have been checked
	}
	record, isRecord := data.(map[string]any)
	if !isRecord {
		record = map[string]any{r.page.fields.Fields[0].Name: data}
	}
	maps.Copy(page.values, record)
	for _, name := range r.unread {
		page.unknown[name] = nil
	}
	if r.part != nil {
		page.markUnread(&r.page, &r.part.page)
		if r.list != "" && len(r.part.each.fields.Fields) < len(r.each.fields.Fields) {
			page.unknown[r.list] = nil
		}
	}
	items, _ := record[r.list].([]any)
	all, kept, listErr := r.applyToEach(items, page)
	result := maps.Clone(record)
	if items != nil {
		result[r.list], page.values[r.list] = kept, kept
	}
	keep, err := page.computeAndFilter(&r.page, result)
	switch {
	case err != nil:
		return nil, 0, err
	case !keep:
		return nil, max(len(items), 1), nil
	case listErr != nil:
		return nil, 0, listErr
	}
	if len(kept) < len(all) { // a check on the whole list is about what the page holds
		page.values[r.list] = all
	}
	if err := page.check(&r.page); err != nil {
		return nil, 0, err
	}
	if !isRecord {
		return result[r.page.fields.Fields[0].Name], len(all) - len(kept), nil
	}
	return result, len(all) - len(kept), nil
}

func (r refinement) applyToEach(items []any, page scope) (all, kept []any, err error) {
	kept = make([]any, 0, len(items))
	// An expression that goes over the whole list for each record is within its own limit every time.
	const limit = time.Minute
	began := time.Now()
	for i, item := range items {
		if i%64 == 0 && time.Since(began) > limit {
			return all, kept, fault.New(fault.ExpressionFailed, "the expressions take over a minute for %d records; "+
				"compute what is about the whole list once, as a field of the page", len(items))
		}
		s := scope{maps.Clone(page.values), maps.Clone(page.unknown)}
		for _, field := range r.each.fields.Fields {
			delete(s.values, field.Name)
		}
		record, isRecord := item.(map[string]any)
		if isRecord {
			record = maps.Clone(record)
			item = record
			maps.Copy(s.values, record)
		} else {
			record, s.values[valueName] = map[string]any{}, item
		}
		if r.part != nil {
			s.markUnread(&r.each, &r.part.each)
		}
		keep, err := s.computeAndFilter(&r.each, record)
		if all = append(all, item); keep && err == nil {
			kept, err = append(kept, item), s.check(&r.each)
		}
		if f := fault.From(err); f != nil {
			return all, kept, fault.New(f.Code, "record %d: %s", i+1, f.Message)
		}
	}
	return all, kept, nil
}

func (s scope) markUnread(whole, read *level) {
	for _, field := range whole.fields.Fields {
		if read.fields.Field(field.Name) == nil {
			s.unknown[field.Name] = nil
		}
	}
}

// lacks reports whether a rule needs a name that has no value, with the reason if that is an error.
func (s scope) lacks(r rule) (bool, error) {
	for _, name := range r.Names() {
		if err, ok := s.unknown[name]; ok {
			return true, err
		}
	}
	return false, nil
}

// computeAndFilter adds the computed fields to record. A formula may fail on a record that the filter leaves out.
func (s scope) computeAndFilter(l *level, record map[string]any) (keep bool, failed error) {
	for _, r := range l.compute {
		lacks, err := s.lacks(r)
		if !lacks {
			delete(s.unknown, r.name)
			if record[r.name], err = r.Value(s.values); err != nil {
				err = fault.New(fault.ExpressionFailed, "compute %s: %w%s", r.name, err, s.describe(r))
			}
			s.values[r.name] = record[r.name]
		}
		if lacks || err != nil {
			s.unknown[r.name] = err
		}
		if failed == nil {
			failed = err
		}
	}
	for _, r := range l.filter {
		if lacks, err := s.lacks(r); lacks {
			return false, err
		}
		if holds, err := r.Holds(s.values); err != nil {
			return false, fault.New(fault.ExpressionFailed, "filter %w%s", err, s.describe(r))
		} else if !holds {
			return false, nil
		}
	}
	return true, failed
}

func (s scope) check(l *level) error {
	for _, r := range l.check {
		if lacks, _ := s.lacks(r); lacks {
			continue
		}
		if fails, err := r.Fails(s.values); err != nil {
			return fault.New(fault.ExpressionFailed, "check %w%s", err, s.describe(r))
		} else if fails {
			return fault.New(fault.CheckFailed, "the check `%s` fails%s", r, s.describe(r))
		}
	}
	return nil
}

// describe ends a message with the values that a rule was given.
func (s scope) describe(r rule) string {
	var said []string
	for _, name := range r.Names() {
		text, _ := encode(s.values[name]) // it came from JSON
		said = append(said, fmt.Sprintf("%s is %.80s", name, bytes.TrimSpace(text)))
	}
	if said == nil {
		return ""
	}
	return ", where " + strings.Join(said, " and ")
}
