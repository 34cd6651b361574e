package actjob

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/login"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// A Confirmer finds out, from the page that a task names under confirm, whether its jobs took effect.
type Confirmer struct {
	db    *pgxpool.Pool
	queue *queue.Queue
	pages *pageload.Loader
	log   zerolog.Logger
}

// NewConfirmer returns a Confirmer, which is safe for concurrent use.
func NewConfirmer(db *pgxpool.Pool, pages *pageload.Loader, log zerolog.Logger) *Confirmer {
	return &Confirmer{db, queue.New(db), pages, log}
}

// Confirm reports whether the confirm page shows that the job took effect.
// It gives a slow site a few seconds. A list may lag for longer, so false does not mean that it took none.
func (c *Confirmer) Confirm(ctx context.Context, job *queue.Job) (bool, error) {
	const looks, pause = 3, 1500 * time.Millisecond
	for look := 1; ; look++ {
		if found, err := c.lookFor(ctx, job); err != nil || found || look == looks {
			return found, err
		}
		if err := clock.Sleep(ctx, pause, nil); err != nil {
			return false, err
		}
	}
}

// lookFor loads a job's confirm page once. If its address has a value of the row, the page may only be
// echoing that, so it is compared with the page for a row that does not exist.
func (c *Confirmer) lookFor(ctx context.Context, job *queue.Job) (bool, error) {
	found, err := c.sightings(ctx, job, job.Input)
	variables := task.Variables(job.Task.Confirm.URL)
	if err != nil || len(found) == 0 || len(variables) == 0 {
		return len(found) > 0, err
	}
	decoy := job.Input
	for _, name := range variables {
		value, _ := job.Input.Text(name)
		encoded, _ := json.Marshal(scramble(value)) // a string
		decoy = decoy.With(name, encoded)
	}
	echoes, err := c.sightings(ctx, job, decoy)
	if fault.Is(err, fault.BadStatus) && !fault.From(err).Transient {
		err = nil // the site refuses the made-up value, and so echoes nothing
	}
	for _, echo := range echoes {
		echoed := func(s outcome.Sighting) bool { return s.Slot == echo.Slot && (s.Bare == echo.Bare || !s.Bare) }
		if at := slices.IndexFunc(found, echoed); at >= 0 {
			found = slices.Delete(found, at, at+1)
		}
	}
	return err == nil && slices.ContainsFunc(found, func(s outcome.Sighting) bool { return !s.Denied }), err
}

// sightings returns the places in which a row's confirm page has its text.
func (c *Confirmer) sightings(ctx context.Context, job *queue.Job, row task.Row) ([]outcome.Sighting, error) {
	address, err := row.FillURL(job.Task.Confirm.URL)
	if err != nil {
		return nil, err
	}
	text, err := row.Fill(job.Task.Confirm.Text)
	if err != nil {
		return nil, err
	}
	alone := &queue.Job{Task: job.Task, Input: job.Input, URL: job.URL} // which is never put back
	p, err := c.pages.Render(ctx, alone, address, false)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if login.RedirectedToSignIn(address, p.Page) {
		return nil, fault.New(fault.LoginWall, "the confirm page leads to a sign-in page")
	}
	found := outcome.Sightings(p.Page, text)
	if len(task.Variables(job.Task.Confirm.URL)) == 0 {
		found = slices.DeleteFunc(found, func(s outcome.Sighting) bool { return s.Denied })
	}
	return found, nil
}

// scramble returns a value of the same form that no record is likely to have.
func scramble(value string) string {
	scrambled := strings.Map(func(r rune) rune {
		switch {
		case r >= '0' && r <= '9':
			return '0' + (r-'0'+7)%10
		case r >= 'a' && r <= 'z':
			return 'a' + (r-'a'+13)%26
		case r >= 'A' && r <= 'Z':
			return 'A' + (r-'A'+13)%26
		case unicode.IsLetter(r):
			return 'q'
		}
		return r
	}, value)
	// Short numbers are all taken.
	if len(value) < 6 && strings.Trim(value, "0123456789") == "" {
		return "907" + scrambled + "3"
	}
	return scrambled
}

// Resolved counts what the confirm page said of jobs in doubt.
type Resolved struct{ Done, NotDone, Unknown int }

// ResolveDoubts settles a target's jobs in doubt by their task's confirm page, either way, where that can be told.
func (c *Confirmer) ResolveDoubts(ctx context.Context, target queue.Target) (counts Resolved, err error) {
	t, err := c.queue.Task(ctx, target.Batch())
	if err != nil {
		return counts, err
	}
	if t.Confirm == nil {
		return counts, errors.New("the task has no `confirm` page to look at")
	}
	doubtful, err := c.queue.JobsInDoubt(ctx, target, t)
	if err != nil {
		return counts, err
	}
	for _, job := range doubtful {
		done, settled, err := c.look(ctx, job)
		if err != nil || !settled {
			c.log.Warn().Err(err).Int64("job", job.ID).Msg("the confirm page does not settle it")
			counts.Unknown++
			continue
		}
		if _, err := c.queue.ResolveOnce(ctx, queue.Target(job.ID), done); err != nil {
			return counts, err
		}
		if done {
			counts.Done++
		} else {
			counts.NotDone++
		}
	}
	return counts, ctx.Err()
}

// positionOf takes a job that has no record of its intent to have stopped after its first commit.
func (c *Confirmer) positionOf(ctx context.Context, job *queue.Job) (_ intents.Position, code string, err error) {
	return intents.PositionOf(ctx, c.db, job.ID, intents.Position{MoreToSend: actor.CommitsMoreThanOnce(job.Task)})
}

// look returns what the confirm page says of a job in doubt, and whether that holds for the job as a whole.
func (c *Confirmer) look(ctx context.Context, job *queue.Job) (done, settled bool, err error) {
	at, code, err := c.positionOf(ctx, job)
	if err != nil || at.MoreToSend {
		return false, false, err
	}
	switch done, err = c.Confirm(ctx, job); {
	case err != nil:
	case done:
		settled = !actor.CommitsInALoop(job.Task) && !slices.Contains(commitFaults, fault.Code(code))
	case !at.SentBefore && !actor.CommitsMoreThanOnce(job.Task):
		settled, err = c.provesAbsence(ctx, job)
	}
	return done, settled, err
}

// provesAbsence reports whether a job that its confirm page does not show took no effect. The job must be old
// enough for any list to have caught up, and the page must show the jobs that succeeded just before and just
// after it, which a sign-in page, a maintenance page or one page of a long list would not.
func (c *Confirmer) provesAbsence(ctx context.Context, job *queue.Job) (bool, error) {
	const longestLag = 10 * time.Minute
	controls, err := c.queue.SucceededAround(ctx, job, longestLag)
	// A page that is the row's own has no other pages that the row could be on.
	if err != nil || len(controls) == 0 || len(controls) == 1 && len(task.Variables(job.Task.Confirm.URL)) == 0 {
		return false, err
	}
	for _, control := range controls {
		if shown, err := c.lookFor(ctx, control); err != nil || !shown {
			return false, err
		}
	}
	// The page may have come back only now.
	shown, err := c.lookFor(ctx, job)
	return !shown, err
}

// ConfirmAbandoned looks at the confirm page, once, for each job of some queues that a lost worker has left in doubt.
// One that the page does not show stays in doubt, as its worker may only be frozen, and may yet send it.
func (c *Confirmer) ConfirmAbandoned(ctx context.Context, queues []string) error {
	ctx = queue.WithCaller(ctx, "the task's confirm page")
	for {
		job, err := c.queue.TakeAbandoned(ctx, queues)
		if job == nil || err != nil {
			return err
		}
		if !actor.EndsWithItsCommit(job.Task) {
			continue
		}
		at, _, err := c.positionOf(ctx, job)
		done := false
		if err == nil && !at.MoreToSend {
			done, err = c.Confirm(ctx, job)
		}
		if done {
			_, err = c.queue.ResolveOnce(ctx, queue.Target(job.ID), true)
		}
		if err != nil {
			return fmt.Errorf("confirm job %d: %w", job.ID, err)
		}
	}
}
