package api

import (
	"net/http"
	"strings"

	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/jobs"
)

type wish struct {
	URL  string `json:"url"`
	Wish string `json:"wish" doc:"What to read from pages like it, in words."`
}

func (a *API) propose(r *http.Request, w wish) (receipt, error) {
	if strings.TrimSpace(w.Wish) == "" {
		return receipt{}, problem.BadRequest.New("the request needs a wish, such as: the product that this page sells")
	}
	t, err := draft.Proposal(w.Wish)
	if err != nil {
		return receipt{}, problem.BadInput.New("%v", err)
	}
	return a.enqueue(r, t, jobs.Rows(map[string]string{"url": w.URL}), jobs.Options{Priority: "high"})
}
