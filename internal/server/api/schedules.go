package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/pg"
)

// A newSchedule has no way to name a file or a command: those are the workers' own.
type newSchedule struct {
	work
	Name     string `json:"name,omitempty" doc:"The default is the task's name."`
	Cron     string `json:"cron,omitempty" doc:"A cron line. Give either this or every."`
	Every    string `json:"every,omitempty" doc:"An interval, such as 6h."`
	TimeZone string `json:"time_zone,omitempty" doc:"Of the cron line and of date variables. The default is UTC."`
	Overlap  bool   `json:"overlap,omitempty" doc:"Start a run even while the last is unfinished."`
	Replace  bool   `json:"replace,omitempty" doc:"Replace a schedule of that name, keeping its history."`
}

type started struct {
	Batch    int64 `json:"batch,string"`
	Repeated bool  `json:"repeated" doc:"This run was unfinished, and no other was started."`
}

func (a *API) scheduleRoutes() []route {
	steer := func(pattern, id, summary string, do func(context.Context, string) error) route {
		return answer(pattern, id, summary, func(r *http.Request) (Effect, error) { return Effect{1}, do(r.Context(), scheduleName(r)) })
	}
	return []route{
		answer("GET /schedules", "listSchedules", "List every schedule, by name",
			func(r *http.Request) (page inspect.Page[inspect.Schedule], err error) {
				page.Items, err = a.inspect.Schedules(r.Context())
				return page, err
			}),
		create("POST /schedules", "addSchedule", "Add a schedule", a.addSchedule),
		answer("GET /schedules/{schedule}", "getSchedule", "A schedule with its latest runs",
			func(r *http.Request) (inspect.History, error) { return a.inspect.History(r.Context(), scheduleName(r)) }),
		steer("DELETE /schedules/{schedule}", "removeSchedule", "Remove a schedule, and keep its batches", a.schedules.Remove),
		steer("POST /schedules/{schedule}/pause", "pauseSchedule", "Stop new runs", a.schedules.Pause),
		steer("POST /schedules/{schedule}/resume", "resumeSchedule", "Carry on from the next tick", a.schedules.Resume),
		answer("POST /schedules/{schedule}/run", "runSchedule", "Start a run now",
			func(r *http.Request) (s started, err error) {
				s.Batch, s.Repeated, err = a.schedules.RunNow(r.Context(), scheduleName(r))
				return s, err
			}),
	}
}

func scheduleName(r *http.Request) string { return pg.Text(r.PathValue("schedule")) }

func (a *API) addSchedule(r *http.Request, s newSchedule) (inspect.History, error) {
	t, rows, err := s.open(r, false)
	if err != nil {
		return inspect.History{}, err
	}
	name := cmp.Or(s.Name, t.Name)
	plan := schedule.Plan{Cron: s.Cron, Every: s.Every, TimeZone: s.TimeZone, Overlap: s.Overlap, Queue: s.Queue, Priority: s.Priority}
	if _, err := a.schedules.Add(r.Context(), name, t, rows, plan, s.Replace); err != nil {
		// What is not the database's doing is a mistake in the name or the plan.
		if _, stored := errors.AsType[*pgconn.PgError](err); !stored && problem.From(err).Kind == problem.Internal {
			err = problem.BadInput.New("%v", err)
		}
		return inspect.History{}, err
	}
	return a.inspect.History(r.Context(), name)
}
