package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"net/http"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// work is a task and its rows, as a client sends them.
type work struct {
	upload
	Task     json.RawMessage `json:"task" doc:"The task as an object, or the text of a task file."`
	Then     []string        `json:"then,omitempty" doc:"The texts of further task files. Each takes the results of the one before as its rows."`
	URLs     []string        `json:"urls,omitempty" doc:"Pages to work on, in place of rows and of the task's own url."`
	Queue    string          `json:"queue,omitempty"`
	Priority string          `json:"priority,omitempty" enum:"high,normal,low"`
}

type newBatch struct {
	work
	SkipSent bool `json:"skip_sent,omitempty" doc:"Pass over rows that this task has already sent. Without it or resend, they are a conflict."`
	Resend   bool `json:"resend,omitempty" doc:"Send such rows again."`
}

type trial struct {
	Task json.RawMessage `json:"task" doc:"The task as an object, or the text of a task file."`
	URL  string          `json:"url,omitempty" doc:"The default is the task's own."`
}

type wish struct {
	URL  string `json:"url"`
	Wish string `json:"wish" doc:"What to read from pages like it, in words."`
}

type look struct {
	URL         string   `json:"url"`
	Instruction string   `json:"instruction,omitempty" doc:"Narrows the candidates to the actions that would carry it out."`
	Row         task.Row `json:"values,omitempty" doc:"Values of the instruction's variables."`
	Login       string   `json:"login,omitempty" doc:"The name of a login that is signed in."`
	Screenshot  bool     `json:"screenshot,omitempty" doc:"Also return a picture with the candidates' numbers."`
	Vision      bool     `json:"vision,omitempty" doc:"Show the model a screenshot too."`
}

type observed struct {
	*actjob.Observation
	Picture string `json:"screenshot,omitempty" doc:"A PNG, in base64."`
}

type receipt struct {
	Batch    int64 `json:"batch,string" doc:"In a chain, that of the last task."`
	Jobs     int64 `json:"jobs"`
	Invalid  int64 `json:"invalid" doc:"Rows that were recorded as failed."`
	Repeated bool  `json:"repeated" doc:"The idempotency key named this batch, or the same forms were still unfinished in it, and nothing was added."`
}

func (a *API) submitRoutes() []route {
	key := parameter{name: "Idempotency-Key", header: true,
		about: "Repeating a request with the same key returns the first batch. With another task or other rows, " +
			"it is a conflict."}
	return []route{
		create("POST /batches", "enqueue", "Queue one job for each row", func(r *http.Request, b newBatch) (receipt, error) {
			t, rows, err := b.open(r)
			if err != nil {
				return receipt{}, err
			}
			return received(a.app.Submit(r.Context(), t, rows, jobs.Options{Queue: b.Queue, Priority: b.Priority,
				Aliases:     b.aliases(),
				SkipInvalid: b.SkipInvalid, SkipSent: b.SkipSent, Resend: b.Resend, IdempotencyKey: r.Header.Get(key.name)}))
		}).with(key),
		create("POST /trials", "tryTask", "Read one page ahead of other work, with no crawl, comparison or notification",
			func(r *http.Request, one trial) (receipt, error) {
				t, err := app.ParseRemoteTask(one.Task)
				if err != nil {
					return receipt{}, err
				}
				return received(a.app.Try(r.Context(), t, one.URL, r.Header.Get(key.name)))
			}).with(key),
		accept("POST /drafts", "proposeFields", "Queue one job whose data is the fields that the model proposes for a wish",
			func(r *http.Request, w wish) (receipt, error) {
				return received(a.app.Propose(r.Context(), w.URL, w.Wish, r.Header.Get(key.name)))
			}).with(key),
		accept("POST /observe", "observe", "List what could be done on a page, and do none of it",
			func(r *http.Request, q look) (o observed, err error) {
				if o.Observation, err = a.app.Observe(r.Context(), actjob.ObserveRequest(q)); err == nil {
					o.Picture = base64.StdEncoding.EncodeToString(o.Screenshot)
				}
				return o, err
			}),
	}
}

func received(done jobs.Receipt, err error) (receipt, error) { return receipt(done), err }

// open checks the task, and returns its rows without their date variables.
func (w work) open(r *http.Request) (*task.Task, app.RowSeq, error) {
	t, err := app.ParseRemoteTask(w.Task, w.Then...)
	if err != nil {
		return nil, nil, err
	}
	source, err := w.source(r)
	if err != nil {
		return nil, nil, err
	}
	rows, err := app.Rows(t, source, nil, w.URLs)
	return t, rows, err
}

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

type lastRun struct {
	After *int64 `json:"after,string,omitempty" doc:"The last_batch that you saw, or 0. With it, sending the request twice starts one run."`
}

type started struct {
	Batch    int64 `json:"batch,string"`
	Repeated bool  `json:"repeated" doc:"This run was unfinished, or was started by hand since the one named by after, and no other was started."`
}

func (a *API) scheduleRoutes() []route {
	shown := parameter{name: "as_of", about: "The schedule's as_of as you read it. One that has replaced it is left alone."}
	asShown := func(r *http.Request) context.Context { return schedules.AsOf(r.Context(), asOf(r)) }
	steer := func(pattern, id, summary string, do func(context.Context, string) error) route {
		return answer(pattern, id, summary, func(r *http.Request) (Effect, error) {
			err := do(asShown(r), pathName(r, "schedule"))
			if errors.Is(err, schedules.ErrReplaced) {
				return Effect{0}, nil
			}
			return Effect{1}, err
		}).with(shown)
	}
	return []route{
		answer("GET /schedules", "listSchedules", "List every schedule, by name",
			func(r *http.Request) (views.Page[app.Schedule], error) {
				return whole(a.app.ListSchedules(r.Context()))
			}),
		create("POST /schedules", "addSchedule", "Add a schedule", a.addSchedule),
		answer("GET /schedules/{schedule}", "getSchedule", "A schedule with its latest runs",
			func(r *http.Request) (app.History, error) { return a.app.History(r.Context(), pathName(r, "schedule")) }),
		steer("DELETE /schedules/{schedule}", "removeSchedule", "Remove a schedule, and keep its batches",
			a.app.Schedules.Remove),
		steer("POST /schedules/{schedule}/pause", "pauseSchedule", "Stop new runs", a.app.Schedules.Pause),
		steer("POST /schedules/{schedule}/resume", "resumeSchedule", "Carry on from the next tick", a.app.Schedules.Resume),
		accept("POST /schedules/{schedule}/run", "runSchedule", "Start a run now",
			func(r *http.Request, seen lastRun) (s started, err error) {
				last := *cmp.Or(seen.After, new(int64(math.MaxInt64)))
				s.Batch, s.Repeated, err = a.app.Schedules.RunAfter(asShown(r), pathName(r, "schedule"), last)
				return s, err
			}).with(shown),
	}
}

func (a *API) addSchedule(r *http.Request, s newSchedule) (app.History, error) {
	t, rows, err := s.open(r)
	if err != nil {
		return app.History{}, err
	}
	if s.SkipInvalid {
		rows = app.GoodRows(rows)
	}
	name := cmp.Or(s.Name, t.Name)
	plan := schedule.Spec{Cron: s.Cron, Every: s.Every, TimeZone: s.TimeZone, Overlap: s.Overlap, Queue: s.Queue,
		Priority: s.Priority}
	if _, err := a.app.AddSchedule(r.Context(), name, t, rows, plan, s.Replace); err != nil {
		return app.History{}, err
	}
	return a.app.History(r.Context(), name)
}
