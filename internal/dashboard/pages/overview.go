package pages

import (
	"cmp"
	"net/http"

	"github.com/rote/rote/internal/inspect"
	"github.com/rote/rote/jobs"
)

func (s *site) overview(r *http.Request) (screen, error) {
	name := cmp.Or(r.URL.Query().Get("span"), inspect.Spans[0])
	span, err := inspect.ParseSpan(name)
	if err != nil {
		return screen{}, err
	}
	o, err := s.inspect.Overview(r.Context(), span)
	if err != nil {
		return screen{}, err
	}
	recent, err := s.inspect.Batches(r.Context(), inspect.Cursor{Limit: 5})
	return screen{Template: "overview", Section: "overview", Title: "Overview", Live: true, Data: struct {
		inspect.Overview
		Span   string
		Spans  []string
		Charts []chart
		Recent []jobs.Status
	}{o, name, inspect.Spans, charts(o.Activity), recent.Items}}, err
}

func (s *site) newTask(*http.Request) (screen, error) {
	return screen{Template: "new", Section: "new", Title: "New task"}, nil
}
