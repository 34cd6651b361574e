package ui

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/jobs"
)

func (s *site) overview(r *http.Request) (screen, error) {
	recent, err := s.inspect.Batches(r.Context(), inspect.Cursor{Limit: 5})
	if err != nil {
		return screen{}, err
	}
	name := cmp.Or(r.URL.Query().Get("span"), fittingSpan(recent.Items))
	span, err := inspect.ParseSpan(name)
	if err != nil {
		return screen{}, err
	}
	o, err := s.inspect.Overview(r.Context(), span)
	if err != nil {
		return screen{}, err
	}
	return screen{Template: "overview", Section: "overview", Title: "Overview", Live: true, Data: struct {
		inspect.Overview
		Span   string
		Spans  []string
		Charts []chart
		Recent []jobs.Status
	}{o, name, inspect.Spans, charts(o.Activity), recent.Items}}, nil
}

// fittingSpan is the shortest that shows some of the batches' work.
func fittingSpan(batches []jobs.Status) string {
	for _, name := range inspect.Spans {
		span, _ := inspect.ParseSpan(name)
		if slices.ContainsFunc(batches, func(b jobs.Status) bool { return b.FinishedAt.IsZero() || time.Since(b.FinishedAt) < span*9/10 }) {
			return name
		}
	}
	return inspect.Spans[0]
}

func (s *site) newTask(*http.Request) (screen, error) {
	return screen{Template: "new", Section: "new", Title: "New task"}, nil
}
