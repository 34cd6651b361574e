package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/store/views"
)

type inboxData struct {
	app.Inbox
	Kinds []string
	// Approvals counts those among the items.
	Approvals int
	Decided   []views.Decision
}

const inboxItems, latestDecisions = 20, 10

func (s *site) inbox(r *http.Request) (screen, error) {
	filter, c, err := params.Inbox(r)
	if err != nil {
		return screen{}, err
	}
	if !r.URL.Query().Has("limit") {
		c.Limit = inboxItems
	}
	d := inboxData{Kinds: app.InboxKinds}
	var noDecisions error
	d.Inbox, err = s.app.Inbox(r.Context(), filter, c)
	d.Decided, noDecisions = s.app.Decisions(r.Context(), filter.Batch, latestDecisions)
	for _, item := range d.Items {
		if item.Kind == views.ItemApproval {
			d.Approvals++
		}
	}
	return screen{Template: "inbox", Section: "inbox", Title: "Inbox", Live: true, Data: d}, cmp.Or(err, noDecisions)
}

func (s *site) forms(r *http.Request) (screen, error) {
	tasks, err := s.app.FormTasks(r.Context())
	return screen{Template: "forms", Section: "forms", Title: "Fill in forms", Data: tasks}, err
}

// capped writes a count of the inbox, which may have stopped short.
func capped(n int64) string {
	if n >= views.MostCounted {
		return compact(views.MostCounted) + "+"
	}
	return number(n)
}

// body writes a button's request, from names and values in turn.
func body(pairs ...any) (string, error) {
	named := map[string]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		named[fmt.Sprint(pairs[i])] = pairs[i+1]
	}
	text, err := json.Marshal(named)
	return string(text), err
}

// Narrowed reports whether a batch's page shows only the jobs that a search has found. Its buttons then act on those.
func (s screen) Narrowed() bool { return s.Param("q")+s.Param("source")+s.Param("code") != "" }
