package ui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/task"
)

// functions are what templates use to put values into words.
var functions = template.FuncMap{
	"number": number, "compact": compact, "counted": counted, "percent": percent, "share": share,
	"relative": relative, "span": span, "took": took, "sentence": sentence, "clip": clip, "indented": indented,
	"label":    label,
	"seconds":  func(n int64) time.Duration { return time.Duration(n) * time.Second },
	"address":  address,
	"segment":  url.PathEscape,
	"join":     strings.Join,
	"untaught": untaught,
	"list":     func(items ...any) []any { return items },
	"row":      func(job int64) int64 { return job % pg.BatchSpan },
	"progress": progress, "cell": rawCell, "members": members, "ticked": ticked, "steps": steps,
	"capped": capped, "body": body, "brief": actjob.Brief,
	"baseStyle": func() template.CSS { return template.CSS(baseStyle) }, //nolint:gosec // it is embedded
}

// toFloat takes any kind of number. A template that passes anything else fails.
func toFloat(n any) float64 { return reflect.ValueOf(n).Convert(reflect.TypeFor[float64]()).Float() }

func number(n any) string { return app.Grouped(int64(math.RoundToEven(toFloat(n)))) }

// compact writes 12345 as 12.3k.
func compact(n any) string {
	value, unit := toFloat(n), ""
	for _, next := range []string{"k", "M", "B"} {
		if value >= 999.5 {
			value, unit = value/1000, next
		}
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + unit
}

func counted(n any, noun string) string { return app.Counted(int64(toFloat(n)), noun) }

func share(part, whole any) float64 { return 100 * toFloat(part) / max(toFloat(whole), 1) }

// percent never rounds to 0% or 100%, which would say none or all.
func percent(part, whole any) string {
	if toFloat(whole) == 0 {
		return "–"
	}
	p := share(part, whole)
	if p > 0 && p < 100 {
		p = min(max(math.Round(p*10)/10, 0.1), 99.9)
	}
	return strconv.FormatFloat(p, 'f', -1, 64) + "%"
}

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 100*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

func took(from, to time.Time) string { return span(to.Sub(from)) }

func relative(t time.Time) string {
	switch d := time.Until(t); {
	case d >= time.Second:
		return "in " + span(d)
	case d > -5*time.Second:
		return "just now"
	default:
		return span(-d) + " ago"
	}
}

// sentence begins a message with a capital, unless it begins with rote or with a name such as a field's.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if word, _, _ := strings.Cut(text, " "); size == 0 || word == "rote" || strings.ContainsAny(word, ":._[") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// A phrase is a part of a message.
type phrase struct {
	Code bool
	Text string
}

// ticked splits text at backticks.
func ticked(text string) (parts []phrase) {
	for i, part := range strings.Split(text, "`") {
		parts = append(parts, phrase{i%2 == 1, part})
	}
	return parts
}

// clip cuts text to about most bytes.
func clip(most int, text string) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

func address(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "https://"), "http://")
}

func indented(data json.RawMessage) string {
	var out bytes.Buffer
	_ = json.Indent(&out, data, "", "  ") // Postgres has checked it
	return out.String()
}

// A cell is a JSON value as text. Kind is null, number, boolean, text or many.
type cell struct{ Kind, Text string }

const cellBytes = 2000

func newCell(v gjson.Result) cell {
	switch {
	case v.Type == gjson.Null:
		return cell{"null", "–"}
	case v.Type == gjson.Number:
		return cell{"number", clip(cellBytes, v.Raw)}
	case v.IsBool():
		return cell{"boolean", v.Raw}
	case v.Type == gjson.String:
		return cell{"text", clip(cellBytes, v.Str)}
	case v.IsObject():
		return cell{"many", clip(cellBytes, v.Raw)}
	}
	var texts []string
	items := v.Array()
	for _, item := range items {
		if item.Type == gjson.JSON {
			break
		}
		texts = append(texts, item.String())
	}
	if len(texts) == 0 {
		return cell{"many", counted(len(items), "item")}
	}
	return cell{"text", clip(cellBytes, strings.Join(texts, " · "))}
}

func rawCell(data json.RawMessage) cell { return newCell(gjson.ParseBytes(data)) }

// A member is one key of a JSON object.
type member struct {
	Name string
	cell
}

func members(object json.RawMessage) (all []member) {
	for name, value := range gjson.ParseBytes(object).ForEach {
		all = append(all, member{name.Str, newCell(value)})
	}
	return all
}

// A column is one field of a task's records. One without a Name is the record itself.
type column struct {
	Name    string
	Numeric bool
}

func (c column) Title() string { return cmp.Or(c.Name, "value") }

const maxColumns = 40

func columns(shape *task.Shape) (all []column) {
	if shape == nil {
		return nil
	}
	record, _ := shape.Records()
	fields := record.Fields[:min(len(record.Fields), maxColumns)]
	if len(fields) == 0 {
		return []column{{}}
	}
	for _, f := range fields {
		all = append(all, column{f.Name, f.Kind == task.Number || f.Kind == task.Integer})
	}
	return all
}

func cells(columns []column, record gjson.Result) []cell {
	row := make([]cell, len(columns))
	for i, c := range columns {
		value := record
		if c.Name != "" {
			value = record.Get(gjson.Escape(c.Name))
		}
		row[i] = newCell(value)
	}
	return row
}

// listsRecords reports whether each result of a task holds many records.
func listsRecords(shape *task.Shape) bool {
	if shape == nil {
		return false
	}
	record, _ := shape.Records()
	return record != shape
}
