package queue

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

const (
	defaultRetries = 3
	maxBackoff     = 10 * time.Minute
	// maxResult limits a job's data, and also its evidence and its trace.
	maxResult  = 64 << 20
	maxMessage = 8 << 10
)

// A transition is an outcome with the state that it moves the job to.
type transition struct {
	Outcome

	job     *Job
	state   jobs.State
	code    fault.Code
	message string
	// A job that is queued again waits for delay. With none, it keeps its place.
	delay   time.Duration
	retries int
	crashes int
	// recorded attempts get a row of their own.
	recorded bool
	// pageKey finds the outcome in a later run.
	pageKey []byte
	// keeps leaves what the job had read before in place.
	keeps bool
}

func (s *transition) size() int { return len(s.Data) + len(s.Reading) + len(s.Evidence) + len(s.Trace) }

// nextState decides a job's next state. stopped says that its context ended before its handler did.
func (r *runner) nextState(j *Job, o Outcome, stopped bool) *transition {
	if o.Err == nil && len(o.Data) > maxResult {
		o.Err = fault.New(fault.Unstorable, "the result is larger than %d MB", maxResult>>20)
	}
	s := &transition{Outcome: o, job: j, state: jobs.Succeeded, retries: j.retries, recorded: true}
	s.Data, s.Evidence, s.Trace = cleanJSON(o.Data), cleanJSON(o.Evidence), cleanJSON(o.Trace)
	s.Incomplete, s.Memo, s.Reading = pg.Text(o.Incomplete), nil, nil
	if o.Err == nil && !o.InDoubt && o.Await == "" {
		s.recorded = len(o.Trace) > 0 || j.retries > 0 || j.crashes > 0
		s.pageKey, s.Memo, s.Reading = j.remembered(o)
		return s
	}

	s.Data, s.Hidden = nil, false
	f := fault.From(cmp.Or(o.Err, errors.New(cmp.Or(o.Await, "the outcome of the commit step was not seen"))))
	s.code, s.message = f.Code, pg.Text(f.Message[:min(len(f.Message), maxMessage)])
	_, known := errors.AsType[*fault.Error](o.Err)
	switch {
	case o.InDoubt || j.hasIntent():
		s.state = jobs.InDoubt
		if stopped && !known {
			s.code = fault.WorkerLost
			s.message = "the worker was stopped after the commit step began, before it saw the outcome"
		}
	case o.Err == nil:
		s.state, s.code = jobs.Waiting, ""
	case stopped:
		s.state, s.code, s.message, s.crashes = jobs.Queued, "", "", j.crashes
		s.recorded = o.ModelCalls > 0
	case f.Wait > 0 || !known && pg.Down(o.Err):
		s.state, s.delay = jobs.Queued, cmp.Or(f.Wait, time.Second)
		s.recorded = o.ModelCalls > 0
	case (f.Transient || !known) && j.retries < *cmp.Or(j.Task.Retries, new(defaultRetries)):
		backoff := min(float64(r.options.Backoff)*math.Pow(3, float64(j.retries)), float64(maxBackoff))
		s.state, s.delay = jobs.Queued, clock.Jitter(time.Duration(backoff))
		s.retries++
	default:
		s.state = jobs.Failed
	}
	s.keepEarlier()
	return s
}

// cleanJSON drops NUL characters, which Postgres's JSON operators refuse, and
// replaces bytes that are not UTF-8. Empty input becomes nil, which is NULL.
func cleanJSON(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	if !bytes.Contains(data, []byte(`\u0000`)) {
		return data
	}
	// Escaped backslashes are matched too, so that the second of the pair does not pass for the start of an escape.
	return []byte(strings.NewReplacer(`\\`, `\\`, `\u0000`, "").Replace(string(data)))
}
