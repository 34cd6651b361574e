package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/task"
)

// Sources of an acting job, besides the model and a replay.
const (
	fromSteps   = "steps"
	fromConfirm = "confirmed"
)

// act carries out a job's steps or goal, and then reads the page if the task has a schema.
func (w *Worker) act(ctx context.Context, job *queue.Job) queue.Outcome {
	s := w.newStage(job, false)
	if err := s.loadApproval(ctx); err != nil {
		return queue.Outcome{Err: err}
	}
	if !s.hold {
		release, err := w.firstAlone(ctx, job)
		if err != nil {
			return queue.Outcome{Err: err}
		}
		defer release()
	}
	last, err := s.perform(ctx)
	if s.harmless {
		job.Retract()
	}
	var outcome queue.Outcome
	switch {
	case errors.Is(err, actor.ErrHeld) && s.harmless:
		outcome = s.awaitApproval(ctx, err)
	case err != nil && !s.harmless:
		outcome = s.settleDoubt(ctx, err)
	case err != nil:
		outcome.Err = unsent(err)
	case last != nil:
		outcome = w.extractFrom(ctx, job, job.Task, last.Page)
		if outcome.Incomplete = cmp.Or(last.CutShort, outcome.Incomplete); outcome.Err != nil && !s.harmless {
			outcome.Err = reword(outcome.Err, "every step was done, but the last page could not be read: %s")
		}
	default:
		outcome.Data = s.data()
	}
	return s.complete(ctx, outcome)
}

// unsent gives the fault of a commit that is known not to have left.
func unsent(err error) error {
	if f := fault.From(err); f.Code == fault.Unconfirmed && f.Passing {
		return fault.New(fault.Unreachable, "%s; nothing was sent", f.Message).Retry()
	} else if f.Code == fault.Unconfirmed {
		return fault.New(fault.Unexpected, "%s", f.Message)
	}
	return err
}

// reword changes a fault's message and keeps the rest.
func reword(err error, format string) error {
	f := *fault.From(err)
	f.Message = fmt.Sprintf(format, f.Message)
	return &f
}

// perform runs the job in a window, which is closed when it returns. It returns the last page if that is to be read.
func (s *stage) perform(ctx context.Context) (last *browser.Rendered, err error) {
	defer s.close()
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	if err = s.actor.Run(ctx); err == nil && len(s.job.Task.Schema) > 0 {
		last, err = s.window.Read(ctx, s.job.Task.Scroll)
	}
	if err != nil {
		// Nothing more may leave while the picture is taken.
		s.gate.Close()
		s.photograph(ctx)
		return nil, err
	}
	s.refreshLogin(ctx)
	return last, nil
}

func (s *stage) photograph(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	s.screenshot, _ = s.window.Screenshot(ctx, nil) // a page that has crashed or hangs gives none
}

// data returns what the steps have read, and the answer of a goal.
func (s *stage) data() json.RawMessage {
	kept := s.actor.Kept
	if s.actor.Answer != "" {
		answer, _ := json.Marshal(s.actor.Answer) // a string
		kept = kept.With("answer", answer)
	}
	data, _ := kept.MarshalJSON() // it only copies
	return data
}

// complete adds to an outcome what the stage has used and gathered, and takes the secrets out.
func (s *stage) complete(ctx context.Context, o queue.Outcome) queue.Outcome {
	o.ModelCalls, o.PromptTokens, o.CompletionTokens = o.ModelCalls+s.usage.Calls, o.PromptTokens+s.usage.PromptTokens, o.CompletionTokens+s.usage.CompletionTokens
	o.Engine, o.Incomplete = inBrowser, cmp.Or(o.Incomplete, s.incomplete)
	if known, ok := errors.AsType[*fault.Error](o.Err); ok {
		clean := *known
		clean.Message = s.secrecy.redact(known.Message)
		o.Err = &clean
	}
	if s.actor == nil {
		return o
	}
	if o.Recipe == 0 {
		o.Recipe, o.RecipeVersion = s.read.Recipe, s.read.RecipeVersion
	}
	switch {
	case o.Source == fromConfirm:
	case o.ModelCalls > 0:
		o.Source = fromModel
	case s.read.Recipe != 0, slices.ContainsFunc(s.actor.Trace, func(e *actor.Entry) bool { return e.Source != "" }):
		o.Source = fromReplay
	default:
		o.Source = cmp.Or(o.Source, fromSteps)
	}
	o.Trace, _ = json.Marshal(s.secrecy.trace(s.actor.Trace)) // plain values
	var kept []files.File
	for _, f := range s.actor.Files {
		kept = append(kept, files.File{Kind: files.Download, Name: f.Name, Data: f.Data})
	}
	if s.screenshot != nil && o.Source != fromConfirm {
		kept = append(kept, files.File{Kind: files.Screenshot, Name: "screenshot.png", Data: s.screenshot})
	}
	if len(kept) > 0 || s.job.Attempt > 1 {
		o = o.Also(s.keep(ctx, kept))
	}
	return o
}

// keep stages the job's files, and returns what makes them its own along with its outcome.
func (s *stage) keep(ctx context.Context, kept []files.File) func(context.Context, pgx.Tx) error {
	attempt := files.Attempt{Batch: s.job.Batch, Job: s.job.ID, Number: s.job.Attempt}
	failed := files.Stage(ctx, s.DB, attempt, kept)
	return func(ctx context.Context, tx pgx.Tx) error {
		// The outcome is stored through any outage, and its files must not be lost to one.
		if failed != nil {
			if err := files.Stage(ctx, tx, attempt, kept); err != nil {
				return err
			}
		}
		return files.Publish(ctx, tx, attempt)
	}
}

// settleDoubt looks at the task's confirm page for the outcome of a commit that was not seen.
func (s *stage) settleDoubt(ctx context.Context, doubt error) queue.Outcome {
	t := s.job.Task
	if held, _ := s.gate.Held(); held != nil && errors.Is(doubt, actor.ErrHeld) {
		doubt = fault.New(fault.NotApproved, "%s was not sent, since it has changed since it was approved: %s", held.Name, held.Difference)
	}
	if _, known := errors.AsType[*fault.Error](doubt); !known || ctx.Err() != nil {
		return queue.Outcome{Err: doubt}
	}
	if what, step := s.gate.Unmarked(); what != "" && t.Goal == "" {
		sent := fmt.Sprintf("%s has sent %s, which counts as a commit. %s", step, what, actor.RepeatableAdvice(step))
		doubt = reword(doubt, "%s; "+strings.ReplaceAll(sent, "%", "%%"))
	}
	// After what looks like a refusal, the confirm page may show an older record of the same name.
	if c := s.unknown; t.Confirm == nil || c != nil && (c.Answer.Status >= http.StatusBadRequest || c.Answer.FormStays && slices.ContainsFunc(c.Answer.Said(), outcome.Negative)) {
		return queue.Outcome{Err: s.leaveToPerson(ctx, doubt)}
	}
	switch done, err := s.Confirm(ctx, s.job); {
	case err != nil:
		doubt = reword(doubt, "%s; the confirm page could not be read either")
	case !done:
		doubt = reword(doubt, "%s; the confirm page does not show it yet")
	case !s.actor.Through() || len(t.Schema) > 0 || !unseenOutcome(doubt):
		return queue.Outcome{Err: reword(doubt, "%s; the confirm page shows that it took effect, but the rest of the task was not done")}
	default:
		return queue.Outcome{Data: s.data(), Source: fromConfirm}
	}
	return queue.Outcome{Err: s.leaveToPerson(ctx, doubt)}
}

// unseenOutcome is false for a job whose last commit is known not to have been sent or taken as it should.
func unseenOutcome(doubt error) bool {
	return !slices.Contains([]fault.Code{fault.Rejected, fault.ValueRefused, fault.NotApproved, fault.UnknownQuestion, fault.NoTarget}, fault.From(doubt).Code)
}

// rulesFor returns what the gate of a job lets through.
func (s *stage) rulesFor(ctx context.Context, site *url.URL) actor.Rules {
	job, t := s.job, s.job.Task
	rules := actor.Rules{Site: site, Repeatable: t.Repeatable, Unmarked: !t.Repeatable && !t.MarksCommit(), Hold: s.hold, Intend: func() error { return job.Intend(ctx) }}
	if s.approval != nil {
		rules.Approval = s.approval
	}
	if t.Goal != "" {
		rules.MayOpen = func(u *url.URL) bool { return actor.OnHosts(t, site, u) }
	}
	return rules
}

func acts(t *task.Task) bool { return len(t.Steps) > 0 || t.Goal != "" }
