package api

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// forms is a task, which may be one that has run before, and its rows.
type forms struct {
	Task   json.RawMessage `json:"task,omitempty" doc:"The task as an object, or the text of a task file. A file gives its name to a task that has none."`
	TaskOf int64           `json:"task_of,string,omitempty" doc:"A batch whose task is used again, in place of task."`
	upload
}

type formsToStart struct {
	forms
	Previewed string `json:"previewed" doc:"What the dry run of the same task and rows gave."`
	Approve   bool   `json:"approve,omitempty" doc:"Each row waits for approval, even if the dry run did not demand that."`
	Queue     string `json:"queue,omitempty"`
	Priority  string `json:"priority,omitempty" enum:"high,normal,low"`
}

func (a *API) formRoutes() []route {
	return []route{
		answer("GET /forms/tasks", "listFormTasks", "List the tasks that have sent forms, the latest first",
			func(r *http.Request) (views.Page[app.FormTask], error) { return whole(a.app.FormTasks(r.Context())) }),
		acceptForm(http.StatusOK, "POST /forms/dry-run", "rehearseForms",
			"Count the rows that were sent before, and show what the first of the others would send",
			func(r *http.Request, f forms) (app.Rehearsal, error) {
				t, rows, err := a.openForms(r, f)
				if err != nil {
					return app.Rehearsal{}, err
				}
				return a.app.Rehearse(r.Context(), t, rows, jobs.Options{SkipInvalid: f.SkipInvalid, Aliases: f.aliases()})
			}),
		create("POST /forms", "startForms", "Queue what a dry run showed, once",
			func(r *http.Request, f formsToStart) (receipt, error) {
				t, rows, err := a.openForms(r, f.forms)
				if err != nil {
					return receipt{}, err
				}
				t.Approve = t.Approve || f.Approve
				return received(a.app.StartForms(r.Context(), t, rows, f.Previewed,
					jobs.Options{Queue: f.Queue, Priority: f.Priority, SkipInvalid: f.SkipInvalid, Aliases: f.aliases()}))
			}),
	}
}

func (a *API) taskOf(r *http.Request, f forms) (*task.Task, error) {
	file, header, noFile := r.FormFile("task")
	switch {
	case f.TaskOf != 0 && f.Task != nil:
		return nil, problem.BadRequest.New("give either task or task_of")
	case f.TaskOf != 0:
		return a.app.ReuseTask(r.Context(), f.TaskOf)
	case noFile != nil:
		return app.ParseRemoteTask(f.Task)
	}
	defer file.Close()
	return app.ParseRemoteFile(header.Filename, []byte(r.MultipartForm.Value["task"][0]))
}

func (a *API) openForms(r *http.Request, f forms) (*task.Task, app.RowSeq, error) {
	t, noTask := a.taskOf(r, f)
	source, err := f.source(r)
	if err := cmp.Or(noTask, err); err != nil {
		return nil, nil, err
	}
	rows, err := app.Rows(t, source, nil, nil)
	return t, rows, err
}
