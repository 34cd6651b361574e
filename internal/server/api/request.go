package api

import (
	"net/http"
	"strconv"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/queue"
)

// ID reads the wildcard that is named for what it numbers: batch, job, recipe, version or file.
func ID(r *http.Request, name string) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue(name), 10, 63)
	if isJob := queue.Target(id).IsJob(); err != nil || id <= 0 || name == "batch" && isJob || name == "job" && !isJob {
		return 0, problem.NotFound.New("%q is not the id of a %s", r.PathValue(name), name)
	}
	return id, nil
}

// byID adapts a function of the id in a route's path.
func byID[Reply any](name string, f func(*http.Request, int64) (Reply, error)) func(*http.Request) (Reply, error) {
	return func(r *http.Request) (reply Reply, err error) {
		id, err := ID(r, name)
		if err != nil {
			return reply, err
		}
		return f(r, id)
	}
}

const (
	defaultLimit = 50
	maxLimit     = 1000
)

var paging = []parameter{
	{name: "cursor", about: "The next_cursor of the page before."},
	{name: "limit", about: "The most items on a page, up to 1000. The default is 50."},
}

// Cursor reads which page of a list a request wants.
func Cursor(r *http.Request) (c inspect.Cursor, err error) {
	c.Limit = defaultLimit
	if text := r.URL.Query().Get("limit"); text != "" {
		if c.Limit, err = strconv.Atoi(text); err != nil || c.Limit < 1 || c.Limit > maxLimit {
			return c, problem.BadRequest.New("the limit must be a number from 1 to %d", maxLimit)
		}
	}
	if text := r.URL.Query().Get("cursor"); text != "" {
		if c.From, err = strconv.ParseInt(text, 10, 63); err != nil || c.From < 0 {
			return c, problem.BadRequest.New("the cursor must be the next_cursor of an earlier page")
		}
	}
	return c, nil
}

// list makes a route that replies with one page.
func list[Item any](pattern, id, summary string, f func(*http.Request, inspect.Cursor) (inspect.Page[Item], error)) route {
	return answer(pattern, id, summary, func(r *http.Request) (inspect.Page[Item], error) {
		c, err := Cursor(r)
		if err != nil {
			return inspect.Page[Item]{}, err
		}
		return f(r, c)
	}).with(paging...)
}

var filtering = []parameter{
	{name: "status", about: "Only jobs in this state, or suspect results.", enum: inspect.Statuses},
	{name: "code", about: "Only jobs with this error code."},
	{name: "source", about: "Only results from this source, such as model or replay."},
	{name: "q", about: "Only jobs whose URL, row, data or error holds this text, in any letter case."},
}

// Filter reads which jobs a request wants.
func Filter(r *http.Request) inspect.Filter {
	q := r.URL.Query()
	return inspect.Filter{Status: q.Get("status"), Code: q.Get("code"), Source: q.Get("source"), Text: q.Get("q")}
}
