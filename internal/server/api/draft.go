package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

type wish struct {
	URL  string `json:"url"`
	Wish string `json:"wish" doc:"What to read from pages like it, in words."`
}

// proposal is the schema of a draft's result. Its keys are those of a [draft.Field].
const proposal = `{"type": "object", "required": ["list", "fields"], "properties": {
	"list": {"type": "boolean", "description": "The page holds many such records"},
	"fields": {"type": "array", "minItems": 1, "description": "The fields of one record", "items": {
		"type": "object", "required": ["name", "type", "many"], "properties": {
			"name": {"type": "string", "description": "In snake_case"},
			"type": {"type": "string", "enum": %s},
			"many": {"type": "boolean", "description": "A record has several of these"},
			"description": {"type": ["string", "null"], "description": "Only where the name leaves a doubt, as between two prices"}}}}}}`

// propose asks for fields by a task whose every value takes judgement, so that any worker can answer it.
func (a *API) propose(r *http.Request, w wish) (receipt, error) {
	if strings.TrimSpace(w.Wish) == "" {
		return receipt{}, problem.BadRequest.New("the request needs a wish, such as: the product that this page sells")
	}
	types, _ := json.Marshal(draft.Types) // strings
	t := &task.Task{
		Name: "propose-fields", Schema: fmt.Appendf(nil, proposal, types), Judge: []string{"list", "fields"},
		Extract: "Not values, but the few fields that the page shows and that a record would need for this wish: " + w.Wish,
	}
	if err := t.Check(); err != nil {
		return receipt{}, problem.BadInput.New("%v", err)
	}
	return a.enqueue(r, t, jobs.Rows(map[string]string{"url": w.URL}), jobs.Options{Priority: "high"})
}
