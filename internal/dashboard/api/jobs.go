package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/files"
	"github.com/rote/rote/internal/inspect"
	"github.com/rote/rote/internal/problem"
	"github.com/rote/rote/internal/queue"
	"github.com/rote/rote/internal/submit"
	"github.com/rote/rote/task"
)

type correction struct {
	Data json.RawMessage `json:"data" doc:"All of the page's values, as they should have been read. They must fit the task's schema."`
}

func (a *API) jobRoutes() []route {
	file := newRoute("GET /jobs/{job}/files/{file}", "getJobFile", "A screenshot, or a file that the job downloaded", a.file)
	file.files = []string{"image/png", "application/octet-stream"}
	return []route{
		file,
		answer("GET /jobs/{job}", "getJob", "A job with its attempts, steps and evidence",
			byID("job", func(r *http.Request, id int64) (inspect.Story, error) { return a.inspect.Story(r.Context(), id) })),
		accept("POST /jobs/{job}/correct", "correctJob", "Teach the recipe a page's right values, and read the page again", a.correct),
	}
}

// file serves a download as bytes to be saved, so that no browser runs what a site sent.
func (a *API) file(w http.ResponseWriter, r *http.Request) error {
	job, err := ID(r, "job")
	if err != nil {
		return err
	}
	id, err := ID(r, "file")
	if err != nil {
		return err
	}
	f, err := files.Read(r.Context(), a.db, id)
	if err == nil && f.Job != job {
		err = files.ErrGone
	}
	if err != nil {
		return fmt.Errorf("file %d: %w", id, err)
	}
	if f.Kind == files.Screenshot {
		w.Header().Set("Content-Type", "image/png")
	} else {
		(&attachment{w: w, name: f.Name, contentType: "application/octet-stream"}).begin()
	}
	_, _ = w.Write(f.Data) //nolint:gosec // its type is never one that a browser runs
	return nil
}

// Correctable reports whether a job's values can be corrected. Those of a job
// that acts or crawls need not come from the page at its URL.
func Correctable(s inspect.Story, t *task.Task) bool {
	return s.Recipe != 0 && s.FinishedAt != nil && !submit.Acts(t) && t.Crawl == nil
}

func (a *API) correct(r *http.Request, c correction) (Effect, error) {
	id, err := ID(r, "job")
	if err != nil {
		return Effect{}, err
	}
	ctx := context.WithoutCancel(r.Context())
	story, err := a.inspect.Story(ctx, id)
	if err != nil {
		return Effect{}, err
	}
	t, err := a.inspect.Task(ctx, story.Batch)
	if err != nil {
		return Effect{}, err
	}
	if !Correctable(story, t) {
		return Effect{}, problem.Conflict.New("only a finished job that read the page at its URL can be corrected; give other tasks `examples`")
	}
	example := task.Example{URL: story.URL, Data: c.Data}
	t.Examples = []task.Example{example}
	if err := t.Check(); err != nil {
		return Effect{}, problem.BadInput.New("%v", err)
	}
	if err := a.shelf.Correct(ctx, story.Recipe, example); err != nil {
		return Effect{}, err
	}
	if err := a.queue.Distrust(ctx, id); err != nil {
		return Effect{}, err
	}
	time.Sleep(cache.MaxStaleness) // or a worker might replay the page with what it knew before
	n, err := a.queue.Retry(ctx, queue.Target(id), queue.Selection{Failed: true, Suspect: true})
	return Effect{n}, err
}
