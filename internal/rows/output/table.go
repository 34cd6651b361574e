package output

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

// A table lays a result out as rows: its input, its data, then how the job
// went. A list of records gives one row for each.
type table struct {
	header []string
	inputs []string
	data   []column
	// list is the gjson path of the records within a result, or empty.
	list string
	// filters is set if the task has a filter, and filtersRecords if that is about the records of its list.
	filters, filtersRecords bool
	// shape is that of the data. nested gives a record within a row one column, and not one for each of its fields.
	shape  *task.Shape
	nested bool
}

// A column is a gjson path, within a record or else within the result.
type column struct {
	name, path string
	inRecord   bool
	shape      *task.Shape
}

func newTable(inputs []string, shape *task.Shape) *table { return layOut(inputs, shape, false) }

func layOut(inputs []string, shape *task.Shape, nested bool) *table {
	t := &table{inputs: inputs, shape: shape, nested: nested}
	switch shape.Kind {
	case task.List:
		t.list = "data"
		t.addColumns(shape.Item, column{path: "@this", inRecord: true})
	default:
		lists := slices.DeleteFunc(slices.Clone(shape.Fields), func(f *task.Shape) bool {
			return f.Kind != task.List || f.Item.Kind != task.Object
		})
		if len(lists) == 1 {
			t.list = "data." + gjson.Escape(lists[0].Name)
		}
		t.addColumns(shape, column{path: "data"})
		if len(shape.Fields) == 1 && t.list != "" {
			for i := range t.data {
				t.data[i].name = strings.TrimPrefix(t.data[i].name, lists[0].Name+".")
			}
		}
	}
	var names []string
	for _, c := range t.data {
		names = append(names, c.name)
	}
	names = append(names, "page_url", "job_status", "job_error")
	for _, name := range t.inputs {
		if slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) }) {
			name = "input." + name
		}
		t.header = append(t.header, name)
	}
	t.header = append(t.header, names...)
	return t
}

func (t *table) addColumns(shape *task.Shape, c column) {
	switch {
	case c.path == t.list && !c.inRecord:
		t.addColumns(shape.Item, column{name: c.name, path: "@this", inRecord: true})
	case shape.Kind == task.Object && (!t.nested || c.path == "data" || c.path == "@this"):
		for _, field := range shape.Fields {
			name := strings.TrimPrefix(c.name+"."+field.Name, ".")
			t.addColumns(field, column{name: name, path: c.path + "." + gjson.Escape(field.Name), inRecord: c.inRecord})
		}
	default:
		c.name, c.shape = cmp.Or(c.name, "value"), shape
		t.data = append(t.data, c)
	}
}

// eachRow passes on a result's rows. A result without records still has one, unless a filter is why.
func (t *table) eachRow(line []byte, write func([]gjson.Result) error) error {
	result := gjson.ParseBytes(line)
	if t.filters && result.Get("status").Str == "succeeded" && !result.Get("incomplete").Exists() &&
		(result.Get("data").Raw == "null" || t.filtersRecords && t.list != "" && result.Get(t.list).Raw == "[]") {
		return nil
	}
	records := []gjson.Result{{}}
	if list := result.Get(t.list); t.list != "" && len(list.Array()) > 0 {
		records = list.Array()
	}
	row, input := make([]gjson.Result, 0, len(t.header)), result.Get("input").Map()
	for _, name := range t.inputs {
		row = append(row, input[name])
	}
	for _, c := range t.data {
		var cell gjson.Result
		if !c.inRecord {
			cell = result.Get(c.path)
		}
		row = append(row, cell)
	}
	row = append(row, result.Get("url"), result.Get("status"), remark(result))
	for _, record := range records {
		for i, c := range t.data {
			if c.inRecord {
				row[len(t.inputs)+i] = record.Get(c.path)
			}
		}
		if err := write(row); err != nil {
			return err
		}
	}
	return nil
}

// remark is a result's job_error: all that keeps its row from being taken as it stands.
func remark(result gjson.Result) gjson.Result {
	var parts []string
	problem := result.Get("error")
	failure := problem.Get("code").Str + ": " + problem.Get("message").Str
	switch suspect := result.Get("status").Str == "suspect"; {
	case suspect && problem.IsObject():
		parts = append(parts, "suspect: these values may be wrong, and reading them again failed with "+failure)
	case suspect:
		parts = append(parts, "suspect: these values may be wrong, as their recipe was later found wrong or corrected")
	case problem.IsObject():
		parts = append(parts, failure)
	}
	if why := result.Get("incomplete").Str; why != "" && (!problem.IsObject() || result.Get("suspect").Bool()) {
		parts = append(parts, "incomplete: "+why)
	}
	if parts == nil {
		return result.Get("skipped")
	}
	return gjson.Result{Type: gjson.String, Str: strings.Join(parts, "; ")}
}

// text returns a cell as text. A list of plain values is joined with semicolons, unless that would blur where one ends.
func text(cell gjson.Result) string {
	switch {
	case cell.Type == gjson.String || cell.Type == gjson.Null:
		return cell.Str
	case !cell.IsArray():
		return cell.Raw
	}
	var items []string
	for _, item := range cell.Array() {
		if item.Type == gjson.JSON || strings.Contains(item.Str, "; ") {
			return cell.Raw
		}
		items = append(items, text(item))
	}
	return strings.Join(items, "; ")
}
