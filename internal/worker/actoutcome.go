package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A step that says what it expects may meet so many answers that nobody has judged before its batch is paused.
const unknownsWithExpect = 20

func (w *Worker) bookFor(t *task.Task, address string) learned.Book {
	book := learned.Book{Store: w.books, Task: t.Name}
	if u, err := url.Parse(address); err == nil {
		book.Site = u.Scheme + "://" + task.Host(address)
	}
	return book
}

// judge returns the known answer that a site's answer is like, and asks the model about one that is new.
func (s *stage) judge(ctx context.Context, c actor.Case) (outcome.Example, error) {
	book := s.bookFor(s.job.Task, s.job.URL)
	c.Step = s.secrecy.redact(c.Step)
	recall := func() (outcome.Example, error) {
		known, err := book.Outcomes(ctx, c.Step)
		return outcome.Judge(c.Answer, known), storage(err)
	}
	known, err := recall()
	if err == nil && known.Meaning == outcome.Unknown && c.Ask && s.model.Ready() && len(c.Answer.Said()) > 0 {
		var unlock func()
		if unlock, err = (memory{book, s.job}).Lock(ctx, actor.Lesson{Instruction: "the outcome of " + c.Step}); err != nil {
			return known, err
		}
		defer unlock()
		if known, err = recall(); err == nil && known.Meaning == outcome.Unknown {
			known, err = s.askOutcome(ctx, book, c)
		}
	}
	if known.Meaning == outcome.Unknown {
		s.unknown = &c
	}
	return known, err
}

// askOutcome leaves the answer to a person if the model cannot be asked.
func (s *stage) askOutcome(ctx context.Context, book learned.Book, c actor.Case) (outcome.Example, error) {
	if s.job.ReserveModelCall(ctx) != nil {
		return outcome.Example{}, ctx.Err()
	}
	known, usage, err := s.model.Outcome(ctx, c.Step, c.Answer)
	if s.usage.Add(usage); err != nil {
		s.Log.Warn().Err(err).Int64("job", s.job.ID).Msg("the model could not judge an outcome")
		return outcome.Example{}, ctx.Err()
	}
	if known.Meaning == outcome.Unknown {
		return known, nil
	}
	return known, storage(book.SaveOutcome(ctx, c.Step, known))
}

// leaveToPerson keeps the unknown answer that has left the job in doubt, and says how to teach its meaning.
func (s *stage) leaveToPerson(ctx context.Context, doubt error) error {
	c := s.unknown
	if c == nil || s.job.Batch == 0 {
		return doubt
	}
	answer, _ := json.Marshal(c.Answer) // plain values
	u := queue.UnknownOutcome{Site: s.bookFor(s.job.Task, s.job.URL).Site, Step: c.Step, Answer: answer, Said: s.secrecy.redact(c.Said), Patience: 1}
	if c.Expected {
		u.Patience = unknownsWithExpect
	}
	if err := queue.New(s.DB).NoteUnknown(ctx, s.job, u); err != nil {
		s.Log.Warn().Err(err).Int64("job", s.job.ID).Msg("could not keep the site's answer")
		return doubt
	}
	advice := fmt.Sprintf("%%s. Look at the site, then run `rote resolve %d --done` or `--not-done`, which also settles such answers from now on", s.job.ID)
	if !c.Expected {
		advice += ". An `expect:` on the step spares the question"
	}
	return reword(doubt, advice)
}

// firstAlone lets a batch send one row at a time until one of its site's answers is known to mean saved.
// Release must be called once the job's answer has been judged or left to a person.
func (w *Worker) firstAlone(ctx context.Context, job *queue.Job) (release func(), err error) {
	release = func() {}
	learns, surely := actor.Learns(job.Task)
	if !learns || job.Batch == 0 || job.Task.Confirm != nil {
		return release, nil
	}
	proven := func() (bool, error) {
		paused, succeeded, err := queue.New(w.DB).Progress(ctx, job.Batch)
		if err != nil || succeeded && !surely {
			return true, storage(err)
		}
		knows, err := w.bookFor(job.Task, job.URL).KnowsSuccess(ctx)
		if err == nil && paused != "" {
			return true, fault.New(fault.UnknownOutcome, "the batch is paused: %s", paused).After(time.Millisecond)
		}
		return knows || err != nil, storage(err)
	}
	if ok, err := proven(); ok {
		return release, err
	}
	var unlock func()
	if job.Idle(func() { _, unlock, err = lease.Take(ctx, w.DB, fmt.Sprint("first row of ", job.Batch)) }); err != nil {
		return release, storage(err)
	}
	if ok, err := proven(); ok {
		unlock()
		return release, err
	}
	return unlock, nil
}
