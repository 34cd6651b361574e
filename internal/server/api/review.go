package api

import (
	"net/http"

	"github.com/rote/rote/internal/app"
)

func (a *API) reviewRoutes() []route {
	return []route{
		acceptOnID("GET /batches/{batch}/review", "reviewBatch", "What each field holds, the oddest rows, and the audits",
			func(r *http.Request, batch int64, _ nothing) (*app.Review, error) {
				return a.app.Review(r.Context(), batch, r.URL.Query().Get("all") == "true")
			}).with(parameter{name: "all", about: "Look at every result of a large batch, and not at a sample.", enum: booleans}),
		list("GET /outcomes", "listOutcomes", "List the answers to commits whose meaning is known", a.app.ListAnswers),
	}
}
