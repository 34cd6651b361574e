package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/app/teach"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/views"
)

type readingsRequest struct {
	Task json.RawMessage `json:"task" doc:"A task with examples, as an object or as the text of a task file."`
	URLs []string        `json:"urls,omitempty" doc:"Up to 40 other pages to read."`
}

func (a *API) teachRoutes() []route {
	picture := newRoute("GET /captures/{capture}/picture", "getPicture", "The picture of a captured page",
		func(w http.ResponseWriter, r *http.Request) error {
			jpeg, err := a.app.Picture(r.Context(), r.PathValue("capture"))
			if err == nil {
				w.Header().Set("Content-Type", "image/jpeg")
				_, _ = w.Write(jpeg) //nolint:gosec // it is rote's own picture; on an error, the client has gone
			}
			return err
		})
	picture.files = []string{"image/jpeg"}
	return []route{
		picture,
		accept("POST /captures", "capturePage", "Load a page as a job would, and list what can be pointed at in it",
			func(r *http.Request, q app.CaptureRequest) (teach.Capture, error) {
				return a.app.Capture(r.Context(), q)
			}),
		accept("POST /captures/{capture}/picks", "pickValue", "The values that can be taken at a spot, with names for them",
			func(r *http.Request, q teach.Pointer) (teach.Pick, error) {
				return a.app.Pick(r.Context(), r.PathValue("capture"), q)
			}),
		accept("POST /captures/{capture}/sources", "findSources", "Find crawls that reach the site's other pages of this kind",
			func(r *http.Request, wish teach.SourceWish) (views.Page[teach.PageSource], error) {
				return whole(a.app.Sources(r.Context(), r.PathValue("capture"), wish))
			}),
		accept("POST /readings", "readByExamples", "Read pages with what a task's examples teach, and store nothing",
			func(r *http.Request, q readingsRequest) (app.Readings, error) {
				t, err := app.ParseRemoteTask(q.Task)
				if err != nil {
					return app.Readings{}, err
				}
				return a.app.ReadByExamples(r.Context(), t, q.URLs)
			}),
		onID("POST /jobs/{job}/capture", "captureJobPage", "Capture a job's page, with what its recipe reads there",
			a.app.CaptureJob),
	}
}

func (a *API) correct(ctx context.Context, job int64, right rightValues) (app.Corrected, error) {
	switch {
	case right.Typed == nil:
		return a.app.Correct(ctx, job, right.Data, right.KeepOthers)
	case right.Data != nil:
		return app.Corrected{}, problem.BadRequest.New("give either data or typed")
	}
	return a.app.CorrectTyped(ctx, job, right.Typed, right.KeepOthers)
}
