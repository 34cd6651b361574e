package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/internal/expression"
	"github.com/rote/rote/internal/fault"
)

func checkExpression(p path, source string) error {
	if source == "" {
		return nil
	}
	if _, err := expression.Parse(source); err != nil {
		return p.errorf("%w", err)
	}
	return nil
}

// namesOf lists the variables of an expression. One that is empty or has a mistake has none.
func namesOf(source string) []string {
	if e, err := expression.Parse(source); err == nil {
		return e.Names()
	}
	return nil
}

// conditions yields a step's own conditions, each with its key.
func (s *Step) conditions() iter.Seq2[string, *Condition] {
	return func(yield func(string, *Condition) bool) {
		keys, all := []string{"if", "expect", "until", "wait"}, []*Condition{s.If, s.Expect, s.Until, nil}
		if s.Wait != nil {
			all[3] = &s.Wait.Condition
		}
		for i, c := range all {
			if c != nil && !yield(keys[i], c) {
				return
			}
		}
	}
}

// expressions lists a step's own, of which some may be empty.
func (s *Step) expressions() []string {
	sources := []string{s.Compute}
	for _, c := range s.conditions() {
		sources = append(sources, c.Test)
	}
	return sources
}

func expressionNames(s *Step) (names []string) {
	for _, source := range s.expressions() {
		names = append(names, namesOf(source)...)
	}
	return names
}

// Variables lists those that the condition uses, in its texts and in its test.
func (c *Condition) Variables() []string { return variablesIn(c) }

// groupColumns lists the columns that expressions take from a group's rows. Members holds the names of such rows.
func (a *Acting) groupColumns(members map[string]bool) (columns []string) {
	ofGroup := func(name string) bool { return a.GroupBy != "" && (name == groupedRows || members[name]) }
	for s := range AllSteps(a.Steps) {
		for _, source := range s.expressions() {
			if e, err := expression.Parse(source); err == nil && slices.ContainsFunc(e.Names(), ofGroup) {
				columns = append(columns, e.Members()...)
			}
		}
	}
	return columns
}

// tryExpressions evaluates those of a step that need nothing but the row, so that a bad cell is refused before it is queued.
func (s *Step) tryExpressions(row Row, fromSteps map[string]bool) (err error) {
	ready := func(source string) bool {
		return source != "" && !slices.ContainsFunc(namesOf(source), func(name string) bool {
			root, _, _ := strings.Cut(name, ".")
			return fromSteps[root]
		})
	}
	if s.If != nil && ready(s.If.Test) {
		_, err = row.Test(s.If.Test)
	} else if s.If == nil && ready(s.Compute) {
		_, err = row.Compute(s.Compute)
	}
	return err
}

// Compute returns the value of an expression over the row's variables, as JSON would hold it.
func (r Row) Compute(source string) (any, error) {
	return evaluate(r, source, (*expression.Expression).Value)
}

// Test reports whether a condition over the row's variables holds.
func (r Row) Test(source string) (bool, error) {
	return evaluate(r, source, (*expression.Expression).Holds)
}

func evaluate[T any](r Row, source string, run func(*expression.Expression, map[string]any) (T, error)) (result T, err error) {
	e, err := expression.Parse(source)
	if err != nil {
		return result, fault.New(fault.BadInput, "%w", err)
	}
	variables, keys := map[string]any{}, map[string]bool{}
	for _, name := range e.Names() {
		if variables[name], err = r.variable(name, len(e.Members()) > 0); err != nil {
			return result, err
		}
		respell(variables[name], e.Members(), keys)
	}
	// A misspelt key would be null, and a condition on it would quietly never hold.
	for _, member := range e.Members() {
		if len(keys) > 0 && !keys[member] && !strings.Contains(source, "?."+member) {
			return result, fault.New(fault.BadInput, "`%.120s`: there is no key %q%s", source, member,
				suggest(member, slices.Sorted(maps.Keys(keys))))
		}
	}
	if result, err = run(e, variables); err != nil {
		return result, fault.New(fault.BadInput, "%w", err)
	}
	return result, nil
}

// variable returns a value for an expression. A match of a loop is a text, with its parts beside it under names such
// as order.Total. If withParts is set, it becomes an object of those.
func (r Row) variable(name string, withParts bool) (value any, err error) {
	parts := map[string]any{}
	for _, key := range r.Names() {
		if part, ok := strings.CutPrefix(key, name+"."); ok && withParts {
			parts[part], _ = r.Text(key)
		}
	}
	if len(parts) > 0 {
		return parts, nil
	}
	_, err = r.need(name)
	raw, _ := r.Value(name)
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	err = cmp.Or(err, decoder.Decode(&value))
	return value, err
}

// respell lets the objects in a value be read by keys that differ from their own as a {{variable}} may, such as
// due_date for "Due Date". It adds all their keys to seen.
func respell(value any, keys []string, seen map[string]bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			respell(item, keys, seen)
		}
	case map[string]any:
		own := slices.Sorted(maps.Keys(value))
		for _, key := range own {
			seen[key] = true
			respell(value[key], keys, seen)
		}
		for _, key := range keys {
			alike := slices.DeleteFunc(slices.Clone(own), func(name string) bool { return fold(name) != fold(key) })
			if len(alike) == 1 {
				value[key], seen[key] = value[alike[0]], true
			}
		}
	}
}
