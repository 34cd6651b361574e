// Package api is the HTTP API. One table of routes gives both the handler and
// the OpenAPI document. The dashboard's pages make every change through it.
package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/queue"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

// An API serves the routes. It checks no token: put it behind a gate.
type API struct {
	db        *pgxpool.Pool
	inspect   *inspect.Inspector
	queue     *queue.Queue
	shelf     cache.Shelf
	schedules *schedule.Store
	log       zerolog.Logger
	mux       *http.ServeMux
}

// New returns the API of a migrated database.
func New(db *pgxpool.Pool, in *inspect.Inspector, log zerolog.Logger) *API {
	a := &API{db, in, queue.New(db), cache.NewShelf(db), schedule.New(db), log, http.NewServeMux()}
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
	p := problem.From(err)
	if p.Status >= http.StatusInternalServerError && r.Context().Err() == nil {
		a.log.Error().Err(err).Str("path", r.URL.Path).Msg("cannot answer a request")
	}
	p.Write(w)
}

func (a *API) routes() []route {
	return slices.Concat(a.batchRoutes(), a.submitRoutes(), a.jobRoutes(), a.controlRoutes(), a.recipeRoutes(), a.scheduleRoutes(), []route{
		answer("GET /overview", "getOverview", "What needs a person, recent activity, workers and hosts",
			func(r *http.Request) (inspect.Overview, error) {
				span, err := inspect.ParseSpan(r.URL.Query().Get("span"))
				if err != nil {
					return inspect.Overview{}, err
				}
				return a.inspect.Overview(r.Context(), span)
			}).with(parameter{name: "span", about: "How far back the activity goes.", enum: inspect.Spans}),
		answer("GET /openapi.json", "getOpenAPI", "This document",
			func(*http.Request) (object, error) { return document(a.routes()), nil }),
	})
}

// A route is one operation, with what the document says of it.
type route struct {
	method, path, id, summary string
	parameters                []parameter
	// body and reply are the types of the JSON, or nil.
	body, reply reflect.Type
	// creates marks a route that answers 201, and takes a form with files as well as JSON.
	creates bool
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
	rt := newRoute(pattern, id, summary, func(w http.ResponseWriter, r *http.Request) error {
		reply, err := f(r)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, reply)
	})
	rt.reply = reflect.TypeFor[Reply]()
	return rt
}

// accept makes a route that takes JSON and replies with JSON. No body is as an empty object.
func accept[Body, Reply any](pattern, id, summary string, f func(*http.Request, Body) (Reply, error)) route {
	rt := answer(pattern, id, summary, func(r *http.Request) (reply Reply, err error) {
		var body Body
		if err := readJSON(r, &body); err != nil {
			return reply, err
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

func writeJSON(w http.ResponseWriter, status int, reply any) error {
	text, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // the client has gone
	return nil
}
