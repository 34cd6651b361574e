// Package problem is the one form in which rote's HTTP routes report an error.
package problem

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/rs/zerolog"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/app/teach"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/internal/store/tokens"
	"github.com/rote/rote/jobs"
)

// A Kind is a stable code with its HTTP status.
type Kind struct {
	Status int
	Code   string
}

// The kinds. Programs match on their codes, so none is ever renamed.
var (
	BadRequest   = Kind{http.StatusBadRequest, "bad_request"}
	Unauthorized = Kind{http.StatusUnauthorized, "unauthorized"}
	ReadOnly     = Kind{http.StatusForbidden, "read_only"}
	CrossSite    = Kind{http.StatusForbidden, "cross_site"}
	NotFound     = Kind{http.StatusNotFound, "not_found"}
	WrongMethod  = Kind{http.StatusMethodNotAllowed, "wrong_method"}
	Conflict     = Kind{http.StatusConflict, "conflict"}
	AlreadySent  = Kind{http.StatusConflict, "already_sent"}
	TooLarge     = Kind{http.StatusRequestEntityTooLarge, "too_large"}
	BadTask      = Kind{http.StatusUnprocessableEntity, "bad_task"}
	BadInput     = Kind{http.StatusUnprocessableEntity, "bad_input"}
	Internal     = Kind{http.StatusInternalServerError, "internal"}
	Unavailable  = Kind{http.StatusServiceUnavailable, "unavailable"}
)

var byReason = map[app.Reason]Kind{app.Malformed: BadRequest, app.BadTask: BadTask, app.BadInput: BadInput,
	app.Conflict: Conflict}

// An Error is why a request was not carried out.
type Error struct {
	Kind

	Message string
	// Fields says which values of the request were refused, and why.
	Fields map[string]string
}

func (e *Error) Error() string { return e.Message }

// New returns an error of this kind.
func (k Kind) New(format string, args ...any) *Error {
	return &Error{Kind: k, Message: fmt.Sprintf(format, args...)}
}

// From says what err means to a client. The words of an error that is not the client's doing are withheld.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return TooLarge.New("the request is larger than %d MB", e.Limit>>20)
	}
	if e, ok := errors.AsType[*jobs.SentError](err); ok {
		return AlreadySent.New("%s", e.Explain("skip_sent", "resend"))
	}
	refused, isRefused := errors.AsType[*app.RefusedError](err)
	switch {
	case errors.Is(err, tokens.ErrUnknown):
		return Unauthorized.New("%v", err)
	case errors.Is(err, jobs.ErrNotFound), errors.Is(err, cache.ErrNotFound),
		errors.Is(err, schedules.ErrNotFound), errors.Is(err, files.ErrGone), errors.Is(err, teach.ErrGone):
		return NotFound.New("%v", err)
	case errors.Is(err, jobs.ErrKeyReused), errors.Is(err, schedules.ErrExists), errors.Is(err, schedules.ErrReplaced):
		return Conflict.New("%v", err)
	case isRefused:
		e := byReason[refused.Reason].New("%v", err)
		e.Fields, _ = errors.AsType[app.FieldsError](err)
		return e
	case fault.Is(err, fault.BadInput):
		return BadInput.New("%v", err)
	case files.Unreadable(err) != nil:
		return Unavailable.New("%v; rote's log says more", files.Unreadable(err))
	case pg.Outage(err):
		return Unavailable.New("the database is not answering; try again shortly")
	}
	return Internal.New("rote failed to answer; its log says why")
}

// PageHeader marks a request whose error a page will show. Its remedy then names no field of the API.
const PageHeader = "Rote-Page"

// worded is From with the remedy in the terms of whoever will read it.
func worded(r *http.Request, err error) *Error {
	p, onPage := From(err), r.Header.Get(PageHeader) != ""
	if e, ok := errors.AsType[*jobs.SentError](err); ok && onPage {
		return AlreadySent.New("%s", e.Explain("“Pass them over”", "“Send them again”"))
	}
	if e, ok := errors.AsType[*input.ChoiceError](err); ok && !onPage {
		return p.New("%s; choose with the field %s, for which POST /rows/preview lists the options", p.Message, e.Choice)
	}
	return p
}

// Logged is From for the reader of a request's answer, and logs the words that it withholds.
func Logged(log zerolog.Logger, r *http.Request, err error) *Error {
	p := worded(r, err)
	if p.Status >= http.StatusInternalServerError && r.Context().Err() == nil {
		log.Error().Err(err).Str("path", r.URL.Path).Msg("cannot answer a request")
	}
	return p
}

// Body is an error as JSON. It has the same form as in a result line.
type Body struct {
	Error  jobs.Error        `json:"error"`
	Fields map[string]string `json:"fields,omitempty" doc:"For a correction, why each value was refused."`
}

// Write sends the error as JSON.
func (e *Error) Write(w http.ResponseWriter) {
	if e.Kind == Unauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="rote"`)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(Body{jobs.Error{Code: e.Code, Message: e.Message}, e.Fields}) // the client has gone
}
