package app

import (
	"slices"

	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
)

// Standing sums a batch up in one word: a job's state, partial if only some of its jobs gave a result, or no_worker.
func Standing(s jobs.Status, stall views.Stall) string {
	results := resultsOf(s)
	switch {
	case s.FinishedAt.IsZero() && s.PauseReason != "":
		return "paused"
	case slices.Contains(stall.Batches, s.Batch):
		return "no_worker"
	case s.Running > 0 || s.Queued > 0 && s.Finished() > 0:
		return "running"
	case s.Queued > 0 || s.Handover == jobs.HandoverPending:
		return "queued"
	case s.InDoubt > 0:
		return "in_doubt"
	case s.Waiting > 0:
		return "waiting"
	case s.Paused > 0:
		return "paused"
	case s.Suspect > 0:
		return "suspect"
	case s.Canceled > 0:
		return "canceled"
	case s.Failed > 0 && results == 0:
		return "failed"
	case s.Failed > 0:
		return "partial"
	}
	return "succeeded"
}

// resultsOf counts the jobs that ended well, less those that only led to others.
func resultsOf(s jobs.Status) int64 { return s.Finished() - unreadOf(s) - s.Hidden }

func unreadOf(s jobs.Status) int64 { return s.Failed + s.InDoubt + s.Canceled }
