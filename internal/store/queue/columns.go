package queue

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rote/rote/jobs"
)

// A column is one part of an outcome, which a group sends to Postgres as an array.
type column struct {
	name, sqlType string
	values        func(group []*transition) any
	// usual is SQL for the value that it has in nearly every replay, and isUsual tells it. Both may be unset.
	usual   string
	isUsual func(*transition) bool
}

func varying[T any](name, sqlType string, get func(*transition) T) column {
	return column{name: name, sqlType: sqlType, values: func(group []*transition) any {
		values := make(pgtype.FlatArray[T], len(group))
		for i, s := range group {
			values[i] = get(s)
		}
		return values
	}}
}

// usually takes only the program's own constants as the usual value, since that is written into the statement.
func usually[T comparable](name, sqlType string, usual T, get func(*transition) T) column {
	c := varying(name, sqlType, get)
	c.usual, c.isUsual = fmt.Sprintf("'%v'", usual), func(s *transition) bool { return get(s) == usual }
	return c
}

func usuallyNull(name string, get func(*transition) []byte) column {
	c := varying(name, "text", get)
	c.usual, c.isUsual = "NULL", func(s *transition) bool { return get(s) == nil }
	return c
}

var outcomeColumns = []column{
	varying("id", "bigint", func(s *transition) int64 { return s.job.ID }),
	varying("attempt", "int", func(s *transition) int32 { return int32(s.job.Attempt) }),
	varying("data", "text", func(s *transition) []byte { return s.Data }),
	varying("evidence", "text", func(s *transition) []byte { return s.Evidence }),
	varying("recipe", "bigint", func(s *transition) int64 { return s.Recipe }),
	varying("version", "int", func(s *transition) int32 { return int32(s.RecipeVersion) }),
	varying("page_key", "bytea", func(s *transition) []byte { return s.pageKey }),
	varying("memo", "text", func(s *transition) []byte { return s.Memo }),
	usually("state", "text", string(jobs.Succeeded), func(s *transition) string { return string(s.state) }),
	usually("source", "text", "replay", func(s *transition) string { return s.Source }),
	usually("engine", "text", "http", func(s *transition) string { return s.Engine }),
	usually("retries", "int", 0, func(s *transition) int { return s.retries }),
	usually("crashes", "int", 0, func(s *transition) int { return s.crashes }),
	usually("delay", "bigint", 0, func(s *transition) int64 { return s.delay.Microseconds() }),
	usually("incomplete", "text", "", func(s *transition) string { return s.Incomplete }),
	usually("code", "text", "", func(s *transition) string { return string(s.code) }),
	usually("message", "text", "", func(s *transition) string { return s.message }),
	usually("calls", "int", 0, func(s *transition) int { return s.ModelCalls }),
	usually("prompt", "int", 0, func(s *transition) int { return s.PromptTokens }),
	usually("completion", "int", 0, func(s *transition) int { return s.CompletionTokens }),
	usually("recorded", "bool", false, func(s *transition) bool { return s.recorded }),
	usually("hidden", "bool", false, func(s *transition) bool { return s.Hidden }),
	usually("kept", "text", "", func(s *transition) string { return s.Kept }),
	usuallyNull("meta", func(s *transition) []byte { return s.Meta }),
	usuallyNull("trace", func(s *transition) []byte { return s.Trace }),
	usuallyNull("reading", func(s *transition) []byte { return s.Reading }),
}

// isUsual reports whether an outcome has the usual value in every column that has one.
func (s *transition) isUsual() bool {
	for _, c := range outcomeColumns {
		if c.isUsual != nil && !c.isUsual(s) {
			return false
		}
	}
	return true
}

// outcomeRows returns a query with a row for each outcome, and adds its arguments to args. If the outcomes are all
// usual, most columns are constants, which saves Postgres a quarter of the work of storing them.
func outcomeRows(group []*transition, usual bool, args []any) (string, []any) {
	selected := []string{"*"}
	var arrays, names []string
	for _, c := range outcomeColumns {
		if usual && c.isUsual != nil {
			selected = append(selected, c.usual+"::"+c.sqlType+" AS "+c.name)
			continue
		}
		args = append(args, c.values(group))
		arrays, names = append(arrays, fmt.Sprintf("$%d::%s[]", len(args), c.sqlType)), append(names, c.name)
	}
	return fmt.Sprintf("SELECT %s FROM unnest(%s) AS sent (%s)",
		strings.Join(selected, ", "), strings.Join(arrays, ", "), strings.Join(names, ", ")), args
}
