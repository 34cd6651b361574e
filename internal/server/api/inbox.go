package api

import (
	"context"
	"net/http"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
)

type shownLogin struct {
	Failures int `json:"failures,omitempty" doc:"As the inbox showed it. If the login has failed again since, nothing is done."`
}

func (a *API) inboxRoutes() []route {
	picture := newRoute("GET /jobs/{job}/intent", "getIntentScreenshot",
		"The page just before the commit of a job in doubt", a.intentScreenshot)
	picture.files = []string{"image/jpeg", "image/png"}
	decide := func(pattern, id, summary string, do func(context.Context, queue.Target) (int64, error)) route {
		return accept(pattern, id, summary, func(r *http.Request, shown app.Shown) (Effect, error) {
			return effect(shown.Steer(asCaller(r), 0, do))
		})
	}
	return []route{
		picture,
		answer("GET /inbox", "getInbox", "List all that waits for a person, with what it takes to decide it", a.inbox).
			with(paging...).with(
			parameter{name: "kind", about: "Only items of this kind. Unknown outcomes are among in_doubt.", enum: app.InboxKinds},
			parameter{name: "batch", about: "Only items of this batch."},
			parameter{name: "q", about: "Only items whose task, row, URL or message holds this text."}),
		decide("POST /inbox/approve", "approveShown", "Approve the listed jobs, of any batches", a.app.Queue.Approve),
		decide("POST /inbox/reject", "rejectShown", "Turn down the listed jobs, of any batches", a.app.Queue.Reject),
		answer("GET /decisions", "listDecisions", "List who approved, rejected or resolved what, newest first", a.decisions).
			with(parameter{name: "of", about: "Only those of this batch or job."}, paging[1]),
		accept("POST /logins/{login}/resume", "resumeLogin", "Let a login be tried once more, and resume its batches",
			func(r *http.Request, shown shownLogin) (Effect, error) {
				return effect(a.app.ResumeLogin(asCaller(r), pathName(r, "login"), shown.Failures))
			}),
	}
}

func (a *API) inbox(r *http.Request) (app.Inbox, error) {
	filter, c, err := params.Inbox(r)
	if err != nil {
		return app.Inbox{}, err
	}
	return a.app.Inbox(r.Context(), filter, c)
}

func (a *API) decisions(r *http.Request) (page views.Page[views.Decision], err error) {
	var of queue.Target
	if text := r.URL.Query().Get("of"); text != "" {
		if of, err = queue.ParseTarget(text); err != nil {
			return page, problem.BadRequest.New("of must be the id of a batch or a job")
		}
	}
	c, err := params.Cursor(r)
	if err != nil {
		return page, err
	}
	return whole(a.app.Decisions(r.Context(), int64(of), c.Limit))
}

func (a *API) intentScreenshot(w http.ResponseWriter, r *http.Request) error {
	job, err := params.ID(r, "job")
	if err != nil {
		return err
	}
	picture, err := a.app.IntentScreenshot(r.Context(), job)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", http.DetectContentType(picture))
	_, _ = w.Write(picture) //nolint:gosec // the browser made it, not the site; an error means that the client has gone
	return nil
}
