// Package api is the HTTP API. One table of routes gives both the handler and
// the OpenAPI document. The dashboard's pages make every change through it.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/views"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// An API serves the routes. It checks no token: put it behind a gate.
type API struct {
	app *app.App
	mux *http.ServeMux
}

// New returns the API of an app.
func New(uses *app.App) *API {
	a := &API{uses, http.NewServeMux()}
	methods := map[string][]string{}
	for _, rt := range a.routes() {
		methods[rt.path] = append(methods[rt.path], rt.method)
		a.mux.HandleFunc(rt.method+" "+Prefix+rt.path, func(w http.ResponseWriter, r *http.Request) {
			err := rt.checkQuery(r)
			if err == nil {
				err = rt.serve(w, r)
			}
			if err != nil {
				a.Refuse(w, r, err)
			}
		})
	}
	for path, allowed := range methods {
		a.mux.HandleFunc(Prefix+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			a.Refuse(w, r, problem.WrongMethod.New("this route takes %s", strings.Join(allowed, " or ")))
		})
	}
	a.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		a.Refuse(w, r, problem.NotFound.New("there is no such route; %s/openapi.json lists them", Prefix))
	})
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

// Refuse answers with an error, and logs it if it is not the client's doing.
func (a *API) Refuse(w http.ResponseWriter, r *http.Request, err error) {
	problem.Logged(a.app.Log, r, err).Write(w)
}

// A route is one operation, with what the document says of it.
type route struct {
	method, path, id, summary string
	parameters                []parameter
	// body and reply are the types of the JSON, or nil.
	body, reply reflect.Type
	// creates marks a route that answers 201, and form one that takes a form with files as well as JSON.
	creates, form bool
	// files are the media types of a reply that is not JSON.
	files []string
	serve func(http.ResponseWriter, *http.Request) error
}

// A parameter is in the query, unless it is a header.
type parameter struct {
	name, about      string
	enum             []string
	header, required bool
}

func newRoute(pattern, id, summary string, serve func(http.ResponseWriter, *http.Request) error) route {
	method, path, _ := strings.Cut(pattern, " ")
	return route{method: method, path: path, id: id, summary: summary, serve: serve}
}

func (rt route) with(parameters ...parameter) route {
	rt.parameters = slices.Concat(rt.parameters, parameters)
	return rt
}

// checkQuery refuses a misspelt filter, which would otherwise choose everything.
func (rt route) checkQuery(r *http.Request) error {
	for name := range r.URL.Query() {
		if !slices.ContainsFunc(rt.parameters, func(p parameter) bool { return p.name == name && !p.header }) {
			return problem.BadRequest.New("this route takes no parameter %q", name)
		}
	}
	return nil
}

// answer makes a route that reads no body and replies with JSON.
func answer[Reply any](pattern, id, summary string, f func(*http.Request) (Reply, error)) route {
	return answerWith(http.StatusOK, pattern, id, summary, f)
}

func answerWith[Reply any](status int, pattern, id, summary string, f func(*http.Request) (Reply, error)) route {
	rt := newRoute(pattern, id, summary, func(w http.ResponseWriter, r *http.Request) error {
		reply, err := f(r)
		text, unwritable := json.Marshal(reply)
		if err := cmp.Or(err, unwritable); err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(append(text, '\n')) // the client has gone
		return nil
	})
	rt.reply, rt.creates = reflect.TypeFor[Reply](), status == http.StatusCreated
	return rt
}

// accept makes a route that takes JSON and replies with JSON. No body is as an empty object.
func accept[Body, Reply any](pattern, id, summary string, f func(*http.Request, Body) (Reply, error)) route {
	rt := answer(pattern, id, summary, func(r *http.Request) (reply Reply, err error) {
		var body Body
		if r.Method == http.MethodPost {
			if err := readJSON(r, &body); err != nil {
				return reply, err
			}
		}
		return f(r, body)
	})
	rt.body = reflect.TypeFor[Body]()
	return rt
}

const maxJSONBytes = 64 << 20

func readJSON(r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxJSONBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && decoder.More() {
		err = errors.New("something follows the object")
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && e.Field != "" {
		return problem.BadRequest.New("%s cannot be a JSON %s", e.Field[strings.LastIndex(e.Field, ".")+1:], e.Value)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return badBody(err)
}

func badBody(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || err == nil {
		return err
	}
	return problem.BadRequest.New("the body is not what this route takes: %s", strings.TrimPrefix(err.Error(), "json: "))
}

// onID makes a route that answers with what f gives for the id in the path's first wildcard.
func onID[Reply any](pattern, id, summary string, f func(context.Context, int64) (Reply, error)) route {
	return acceptOnID(pattern, id, summary,
		func(r *http.Request, n int64, _ nothing) (Reply, error) { return f(r.Context(), n) })
}

// nothing is the body of a route that takes none.
type nothing struct{}

// acceptOnID is accept for a function of the id in the path's first wildcard.
func acceptOnID[Body, Reply any](pattern, id, summary string, f func(*http.Request, int64, Body) (Reply, error)) route {
	name := wildcard.FindStringSubmatch(pattern)[1]
	return accept(pattern, id, summary, func(r *http.Request, body Body) (reply Reply, err error) {
		n, err := params.ID(r, name)
		if err != nil {
			return reply, err
		}
		return f(r, n, body)
	})
}

var paging = []parameter{
	{name: "cursor", about: "The next_cursor of the page before."},
	{name: "limit", about: "The most items on a page, up to 1000. The default is 50."},
}

// list makes a route that replies with one page.
func list[Item any](pattern, id, summary string, f func(context.Context, views.Cursor) (views.Page[Item], error)) route {
	return answer(pattern, id, summary, func(r *http.Request) (page views.Page[Item], err error) {
		c, err := params.Cursor(r)
		if err != nil {
			return page, err
		}
		return f(r.Context(), c)
	}).with(paging...)
}

// listInBatch is list for what the batch in the path holds.
func listInBatch[Item any](pattern, id, summary string, f func(*http.Request, int64, views.Cursor) (views.Page[Item], error),
) route {
	return answer(pattern, id, summary, func(r *http.Request) (page views.Page[Item], err error) {
		batch, c, err := params.InBatch(r)
		if err != nil {
			return page, err
		}
		return f(r, batch, c)
	}).with(paging...)
}

// whole makes a list into its only page.
func whole[Item any](items []Item, err error) (views.Page[Item], error) {
	return views.Page[Item]{Items: append([]Item{}, items...)}, err
}

const (
	maxFormBytes = 1 << 30
	// formMemory is how much of a form is kept in memory. The rest waits in a temporary file.
	formMemory = 8 << 20
)

// create is acceptForm for a route that answers 201.
func create[Body, Reply any](pattern, id, summary string, f func(*http.Request, Body) (Reply, error)) route {
	return acceptForm(http.StatusCreated, pattern, id, summary, f)
}

// acceptForm makes a route that takes JSON, or the same fields as a
// multipart form, in which the task may be a file and the rows are one.
func acceptForm[Body, Reply any](status int, pattern, id, summary string, f func(*http.Request, Body) (Reply, error)) route {
	rt := answerWith(status, pattern, id, summary, func(r *http.Request) (reply Reply, err error) {
		var body Body
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "multipart/form-data" {
			err = readJSON(r, &body)
		} else {
			r.Body = http.MaxBytesReader(nil, r.Body, maxFormBytes)
			if err := r.ParseMultipartForm(formMemory); err != nil { //nolint:gosec // the line above bounds it
				return reply, badBody(err)
			}
			defer r.MultipartForm.RemoveAll() //nolint:errcheck // nothing could be done about it
			err = readForm(r, &body)
		}
		if err != nil {
			return reply, err
		}
		return f(r, body)
	})
	rt.body, rt.form = reflect.TypeFor[Body](), true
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
	for _, f := range jsonFields(reflect.TypeOf(into).Elem()) {
		types[f.name] = f.Type
	}
	body := map[string]any{}
	for name, given := range values {
		switch t := types[name]; {
		case t == nil:
			return problem.BadRequest.New("this route takes no field %q", name)
		case name == "rows":
			return problem.BadRequest.New("in a form, rows is a file, as with curl -F rows=@skus.csv")
		case t.Kind() == reflect.Bool, t == reflect.TypeFor[*bool]():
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
	return badBody(json.Unmarshal(text, into))
}
