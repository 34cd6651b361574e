package api

import (
	"fmt"
	"net/http"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/store/files"
)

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
	_, _ = w.Write(f.Data) // the client has gone
	return nil
}
