package ui

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
)

func (s *site) teach(r *http.Request) (screen, error) {
	logins, err := s.app.Vault.Logins(r.Context())
	return screen{Template: "teach", Section: "new", Title: "Teach by pointing", Data: logins}, err
}

// untaught counts a batch's jobs that failed for want of an example.
func untaught(s jobs.Status) (n int64) {
	for _, code := range app.Untaught {
		n += s.FailedByCode[code]
	}
	return n
}

type mendData struct {
	// Job has no ID if the batch has no page left to point at.
	Job   views.Job
	Batch jobs.Status
}

func mendScreen(d mendData) screen {
	return screen{Template: "mend", Section: "batches", Title: fmt.Sprintf("Point at the values of %s", d.Batch.Task), Data: d}
}

func (s *site) teachJob(r *http.Request) (screen, error) {
	id, err := params.ID(r, "job")
	if err != nil {
		return screen{}, err
	}
	story, err := s.app.Story(r.Context(), id)
	if err != nil {
		return screen{}, err
	}
	status, err := s.app.Status(r.Context(), story.Batch)
	return mendScreen(mendData{story.Job, status}), err
}

// teachBatch is teachJob for the batch's first job past the cursor that failed for want of an example.
func (s *site) teachBatch(r *http.Request) (screen, error) {
	id, c, err := params.InBatch(r)
	if err != nil {
		return screen{}, err
	}
	var d mendData
	var errs [2]error
	d.Batch, errs[0] = s.app.Status(r.Context(), id)
	d.Job, errs[1] = s.app.NextUntaught(r.Context(), d.Batch, c.From)
	return mendScreen(d), cmp.Or(errs[:]...)
}
