package ui

import (
	"net/http"

	"github.com/rote/rote/internal/store/pg"
)

func (s *site) schedules(r *http.Request) (screen, error) {
	all, err := s.inspect.Schedules(r.Context())
	return screen{Template: "schedules", Section: "schedules", Title: "Schedules", Live: true, Data: all}, err
}

func (s *site) schedule(r *http.Request) (screen, error) {
	h, err := s.inspect.History(r.Context(), pg.Text(r.PathValue("schedule")))
	return screen{Template: "schedule", Section: "schedules", Title: "Schedule " + h.Name, Live: true, Data: h}, err
}
