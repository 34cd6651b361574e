// Package params reads the parts of an address that the API and the web pages share.
package params

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
)

// ID reads the wildcard that is named for what it numbers: batch, job, recipe, version or file.
func ID(r *http.Request, name string) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue(name), 10, 63)
	if isJob := queue.Target(id).IsJob(); err != nil || id <= 0 || name == "batch" && isJob || name == "job" && !isJob {
		return 0, problem.NotFound.New("%q is not the id of a %s", r.PathValue(name), name)
	}
	return id, nil
}

const (
	defaultLimit = 50
	maxLimit     = 1000
)

// Cursor reads which page of a list a request wants.
func Cursor(r *http.Request) (c views.Cursor, err error) {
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

// InBatch reads which batch a request names, and which page of what it holds.
func InBatch(r *http.Request) (int64, views.Cursor, error) {
	batch, noBatch := ID(r, "batch")
	c, err := Cursor(r)
	return batch, c, cmp.Or(noBatch, err)
}

// Filter reads which jobs a request wants.
func Filter(r *http.Request) views.Filter {
	q := r.URL.Query()
	return views.Filter{Status: q.Get("status"), Code: q.Get("code"), Source: q.Get("source"), Text: q.Get("q")}
}

// Inbox reads which items of the inbox a request wants, and which page of them.
func Inbox(r *http.Request) (f views.InboxFilter, c views.Cursor, err error) {
	q := r.URL.Query()
	if f.Kind, f.Text = q.Get("kind"), q.Get("q"); q.Get("batch") != "" {
		batch, err := queue.ParseTarget(q.Get("batch"))
		if f.Batch = int64(batch); err != nil || batch.IsJob() {
			return f, c, problem.BadRequest.New("%q is not the id of a batch", q.Get("batch"))
		}
	}
	c, err = Cursor(r)
	return f, c, err
}
