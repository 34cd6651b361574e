package api

import (
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"reflect"
	"strconv"

	"github.com/rote/rote/internal/server/problem"
)

const (
	maxFormBytes = 1 << 30
	// formMemory is how much of a form is kept in memory. The rest waits in a temporary file.
	formMemory = 8 << 20
)

// create makes a route that answers 201. It takes JSON, or the same fields as a
// multipart form, in which the task may be a file and the rows are one.
func create[Body, Reply any](pattern, id, summary string, f func(*http.Request, Body) (Reply, error)) route {
	rt := newRoute(pattern, id, summary, func(w http.ResponseWriter, r *http.Request) (err error) {
		var body Body
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "multipart/form-data" {
			err = readJSON(r, &body)
		} else {
			r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
			if err := r.ParseMultipartForm(formMemory); err != nil { //nolint:gosec // the line above bounds it
				return badBody(err)
			}
			defer r.MultipartForm.RemoveAll() //nolint:errcheck // nothing could be done about it
			err = readForm(r, &body)
		}
		if err != nil {
			return err
		}
		reply, err := f(r, body)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusCreated, reply)
	})
	rt.body, rt.reply, rt.creates = reflect.TypeFor[Body](), reflect.TypeFor[Reply](), true
	return rt
}

// readForm fills a body from a parsed form, less the file of rows.
func readForm(r *http.Request, into any) error {
	values := r.MultipartForm.Value
	for name, files := range r.MultipartForm.File {
		if len(files) > 1 || name != "rows" && name != "task" {
			return problem.BadRequest.New("a form takes one file as task and one as rows, and no other")
		}
	}
	if file, _, err := r.FormFile("task"); err == nil {
		defer file.Close()
		text, err := io.ReadAll(io.LimitReader(file, formMemory))
		if err != nil {
			return err
		}
		values["task"] = []string{string(text)}
	}
	types := map[string]reflect.Type{}
	for f := range jsonFields(reflect.TypeOf(into).Elem()) {
		types[f.name] = f.Type
	}
	body := map[string]any{}
	for name, given := range values {
		switch t := types[name]; {
		case t == nil:
			return problem.BadRequest.New("this route takes no field %q", name)
		case name == "rows":
			return problem.BadRequest.New("in a form, rows is a file, as with curl -F rows=@skus.csv")
		case t.Kind() == reflect.Bool:
			on, err := strconv.ParseBool(given[0])
			if body[name] = on; err != nil {
				return problem.BadRequest.New("%s must be true or false", name)
			}
		case t == reflect.TypeFor[[]string]():
			body[name] = given
		default:
			body[name] = given[0]
		}
	}
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
