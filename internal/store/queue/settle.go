package queue

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"time"
	"unicode/utf8"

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

// A settlement is an outcome with what it means for the job.
type settlement struct {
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
}

func (s *settlement) size() int { return len(s.Data) + len(s.Evidence) + len(s.Trace) }

// settle decides a job's next state. stopped says that its context ended before its handler did.
func (r *runner) settle(j *Job, o Outcome, stopped bool) *settlement {
	if o.Err == nil && len(o.Data) > maxResult {
		o.Err = fault.New(fault.Unstorable, "the result is larger than %d MB", maxResult>>20)
	}
	s := &settlement{Outcome: o, job: j, state: jobs.Succeeded, retries: j.retries, recorded: true}
	s.Data, s.Evidence, s.Trace, s.Incomplete = cleanJSON(o.Data), cleanJSON(o.Evidence), cleanJSON(o.Trace), pg.Text(o.Incomplete)
	if o.Err == nil && !o.InDoubt && o.Await == "" {
		s.recorded = len(o.Trace) > 0 || j.retries > 0 || j.crashes > 0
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
			s.code, s.message = fault.WorkerLost, "the worker was stopped after the commit step began, before it saw the outcome"
		}
	case o.Err == nil:
		s.state, s.code = jobs.Waiting, ""
	case stopped:
		s.state, s.code, s.message, s.crashes = jobs.Queued, "", "", j.crashes
		s.recorded = o.ModelCalls > 0
	case f.Wait > 0 || !known && pg.Down(o.Err):
		s.state, s.delay = jobs.Queued, cmp.Or(f.Wait, time.Second)
		s.recorded = o.ModelCalls > 0
	case (f.Passing || !known) && j.retries < *cmp.Or(j.Task.Retries, new(defaultRetries)):
		s.state, s.delay = jobs.Queued, backoff(r.options.Backoff, j.retries)
		s.retries++
	default:
		s.state = jobs.Failed
	}
	return s
}

// backoff is spread by a quarter each way, so that jobs which failed together do not return together.
func backoff(first time.Duration, retries int) time.Duration {
	wait := min(float64(first)*math.Pow(3, float64(retries)), float64(maxBackoff))
	return time.Duration(wait * (0.75 + rand.Float64()/2))
}

var escapedNUL = []byte(`\u0000`)

// cleanJSON drops NUL characters, which Postgres's JSON operators refuse, and
// replaces bytes that are not UTF-8. Empty input becomes nil, which is NULL.
func cleanJSON(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	if !bytes.Contains(data, escapedNUL) {
		return data
	}
	clean := make([]byte, 0, len(data))
	for len(data) > 0 {
		n := 1
		if bytes.HasPrefix(data, escapedNUL) {
			data = data[len(escapedNUL):]
			continue
		} else if data[0] == '\\' {
			n = min(2, len(data)) // The next character is no escape's start, even if it is a backslash.
		}
		clean, data = append(clean, data[:n]...), data[n:]
	}
	return clean
}
