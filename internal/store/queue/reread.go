package queue

import (
	"slices"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

// This file keeps what a job had read while it is read again, and afterwards if that brings nothing new.

// Some values of the column earlier. The migration that adds it has them all.
const (
	earlierSuspect = "suspect"
	earlierClosing = "closing"
	earlierPartial = "partial"
)

// rereading is true of a job that is not finished, and holds a result from before.
const rereading = `(earlier_at IS NOT NULL AND finished_at IS NULL)`

const (
	hasResult  = `(suspect AND data IS NOT NULL AND NOT hidden)`
	hasPartial = `(state = 'failed' AND evidence->'partial' IS NOT NULL)`
)

// setEarlier is for a finished job that a person queues again.
var setEarlier = `earlier = CASE WHEN ` + hasResult + ` THEN 'suspect' WHEN ` + hasPartial + ` THEN 'partial' END,
	earlier_at = CASE WHEN ` + hasResult + ` THEN finished_at END` +
	clearUnless(hasResult, "data", "incomplete", "source", "kept") +
	clearUnless(hasResult+` OR `+hasPartial, "evidence", "engine", "recipe_id", "recipe_version")

func clearUnless(condition string, columns ...string) (set string) {
	for _, name := range columns {
		set += `, ` + name + ` = CASE WHEN ` + condition + ` THEN ` + name + ` END`
	}
	return set
}

// keepResult stands in for replaceResult. A job that fails with a result in hand ends with that, as suspect.
const keepResult = `
		state = CASE WHEN o.state = 'failed' AND j.earlier_at IS NOT NULL THEN 'succeeded' ELSE o.state END::rote.job_state,
		suspect = o.state = 'failed' AND j.earlier_at IS NOT NULL,
		finished_at = CASE WHEN o.state = 'failed' THEN coalesce(j.earlier_at, now()) END,`

// distrustClosing marks the results in span $1 that wait for their batch's closing audit, and so are not finished.
const distrustClosing = `UPDATE rote.jobs j SET earlier = 'taken_back' FROM rote.bad_spans s
	WHERE s.id = $1 AND j.earlier = 'closing' AND ` + rereading + ` AND j.recipe_id = s.recipe_id
		AND coalesce(j.recipe_version, 0) <= s.version AND j.earlier_at >= s.since AND j.id >= s.from_job`

// verdictsOnPage are the failures of a page that was loaded, and found not to give a record.
var verdictsOnPage = []fault.Code{
	fault.Undecided, fault.NoRecord, fault.SchemaMismatch, fault.Invented, fault.ModelUnsure, fault.ModelTooWeak,
	fault.NoModel, fault.PinFailed, fault.PinChanged, fault.CheckFailed, fault.ExpressionFailed,
}

// keepEarlier has an attempt that gave no result leave the job's earlier one in place. A verdict on the page does
// replace what rote took back by itself, but never a result that a person has asked to have read again.
func (s *transition) keepEarlier() {
	j := s.job
	if j.earlier == "" || s.state == jobs.InDoubt ||
		s.state == jobs.Failed && j.earlier != earlierSuspect && slices.Contains(verdictsOnPage, s.code) {
		return
	}
	// Without a recipe it is not held against the spans, which would queue it again for ever.
	s.keeps, s.Recipe = true, 0
	if j.earlier == earlierClosing && s.state == jobs.Failed {
		s.message = "the audit that closes the batch could not be done: " + s.message
	}
	j.runner.mu.Lock()
	defer j.runner.mu.Unlock()
	if j.earlier != earlierPartial && s.state != jobs.Waiting && !j.retracted {
		s.Then = nil // it would put this attempt's screenshot in place of the result's downloads
	}
}
