package ui

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
)

// This file has pages say how things really stand: what waits for a worker, and what is no longer there.

// labels are the states whose name does not say enough.
var labels = map[string]string{"no_worker": "Waiting for a worker", "partial": "Partly failed", "duplicate": "Already sent"}

func label(state any) string {
	if words, ok := labels[fmt.Sprint(state)]; ok {
		return words
	}
	return sentence(strings.ReplaceAll(fmt.Sprint(state), "_", " "))
}

// stall finds the work that waits for a worker: that of the page's batch, or of all if the page is about none.
func (s *site) stall(r *http.Request) (views.Stall, error) {
	id, _ := strconv.ParseInt(r.PathValue("batch")+r.PathValue("job"), 10, 63) // 0 if there is neither
	return s.app.Stall(r.Context(), queue.Target(id).Batch())
}

type batchRow struct {
	jobs.Status
	Standing string
}

// Standings adds to each batch how it stands.
func (s screen) Standings(batches []jobs.Status) []batchRow {
	rows := make([]batchRow, len(batches))
	for i, b := range batches {
		rows[i] = batchRow{b, app.Standing(b, s.Stall)}
	}
	return rows
}

// StateOf is a job's state, on a page about its batch. With no worker, nothing is really queued or running.
func (s screen) StateOf(j views.Job) string {
	switch {
	case s.Stall.Jobs > 0 && j.Status == jobs.Queued:
		return "no_worker"
	case s.Stall.Jobs > 0 && j.Status == jobs.Running:
		return "worker_lost" // for the moment until it is taken back
	}
	return string(j.Status)
}

// WhyGone says how what an address names may have come to be missing.
func (s screen) WhyGone() string {
	kind, id, _ := strings.Cut(strings.TrimPrefix(s.path, "/"), "/")
	if id == "" {
		return ""
	}
	return map[string]string{
		"batches":   "Old batches are removed when they are pruned.",
		"jobs":      "Jobs are removed when their batch is pruned.",
		"recipes":   "It may have been forgotten. The results that it read are kept.",
		"schedules": "It may have been removed. The batches that it made are kept.",
	}[kind]
}
