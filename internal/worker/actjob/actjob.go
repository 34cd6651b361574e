// Package actjob carries out a job's steps or goal in a browser window. It gives the actor what that needs from
// outside (the model, saved plans, secrets), and makes an outcome of what happened, also when a commit is in doubt.
package actjob

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/worker/extractjob"
	"github.com/rote/rote/internal/worker/login"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// Sources of an acting job, besides the model and a replay.
const (
	fromSteps   = "steps"
	fromConfirm = "confirmed"
)

// Config is what a Runner is given.
type Config struct {
	DB        *pgxpool.Pool
	Vault     *vault.Vault
	Panel     *exam.Panel
	Log       zerolog.Logger
	Pages     *pageload.Loader
	Logins    *login.Manager
	Reader    *extractjob.Reader
	Confirmer *Confirmer
	// UploadDir is the only folder whose files may be uploaded.
	UploadDir string
	// Stop, if set, is called before each step, which waits until it returns.
	Stop func(context.Context, Stop) error
}

// A Runner acts for any number of jobs at once.
type Runner struct {
	c       Config
	queue   *queue.Queue
	learned *learned.Store
	plans   *learned.Plans[actor.Plan]
	blanks  *lru.Cache[[sha256.Size]byte, blank]
	// smooth holds the batches whose last job on this worker came through its steps.
	smooth *lru.Cache[int64, bool]
}

// New returns a Runner.
func New(c Config) *Runner {
	blanks, _ := lru.New[[sha256.Size]byte, blank](cachedBlanks) // it fails only for a size below 1
	smooth, _ := lru.New[int64, bool](cachedBlanks)
	return &Runner{c, queue.New(c.DB), learned.New(c.DB), learned.NewPlans[actor.Plan](c.DB), blanks, smooth}
}

// Act carries out a job's steps or goal, and then reads the page if the task has a schema.
func (r *Runner) Act(ctx context.Context, job *queue.Job) queue.Outcome {
	a := r.newAttempt(job, job.Task.Approve)
	if err := r.loadApproval(ctx, a); err != nil {
		return queue.Outcome{Err: err}
	}
	if !a.hold {
		release, err := r.lockFirstRow(ctx, job)
		if err != nil {
			return queue.Outcome{Err: err}
		}
		defer release()
		if job.Batch != 0 && !job.Task.Repeatable {
			a.witness = &witness{a: a}
		}
	}
	smooth, _ := r.smooth.Get(job.Batch)
	a.record = &stepRecord{pictures: !smooth || job.Attempt > 1 || r.c.Stop != nil}
	last, err := a.perform(ctx)
	r.smooth.Add(job.Batch, err == nil || errors.Is(err, commit.ErrHeld) || fault.Is(err, fault.Stopped))
	if a.harmless {
		job.Retract()
	}
	var o queue.Outcome
	switch {
	case errors.Is(err, commit.ErrHeld) && a.harmless:
		o = r.awaitApproval(ctx, a, err)
	case err != nil && !a.harmless:
		o = r.settleDoubt(ctx, a, err)
	case err != nil:
		o.Err = unsent(err)
	case a.actor.Skipped != "", a.harmless && len(a.actor.Refused) > 0:
		o = a.skipped()
	case last != nil:
		if o = a.readResult(ctx, last); o.Err != nil && !a.harmless {
			o.Err = reword(o.Err, "every step was done, but the last page could not be read: %s")
		}
	default:
		o.Data = a.data()
	}
	if o.Err != nil {
		r.retakePictures(ctx, a, o.Err)
	}
	return a.witness.end(a.complete(ctx, o))
}

// skipped is the outcome of a row that a step has skipped. One that has saved something has succeeded, in part.
func (a *attempt) skipped() queue.Outcome {
	reason := cmp.Or(a.actor.Skipped, a.refusals())
	o := queue.Outcome{Source: string(jobs.Skipped), Incomplete: a.redactor.redact(reason)}
	if !a.harmless {
		o.Source, o.Incomplete = "", "the rest was skipped after a commit: "+o.Incomplete
	}
	if !a.job.Task.Reads() {
		o.Data = a.data()
	}
	return o
}

// refusals tells of the commits that the site has turned down, and that the job went on from. It is "" if there are none.
func (a *attempt) refusals() string {
	switch refused := a.actor.Refused; len(refused) {
	case 0:
		return ""
	case 1:
		return a.redactor.redact("a commit was refused: " + refused[0])
	default:
		return a.redactor.redact(fmt.Sprintf("%d commits were refused; for the first, %s", len(refused), refused[0]))
	}
}

// unsent gives the fault of a commit that is known not to have left.
func unsent(err error) error {
	if f := fault.From(err); f.Code == fault.Unconfirmed && f.Transient {
		return fault.New(fault.Unreachable, "%s; nothing was sent", f.Message).Retry()
	} else if f.Code == fault.Unconfirmed {
		return fault.New(fault.Unexpected, "%s", f.Message)
	}
	return err
}

// reword changes a fault's message and keeps the rest. The format's first verb is for the old message.
func reword(err error, format string, args ...any) error {
	f := *fault.From(err)
	f.Message = fmt.Sprintf(format, append([]any{f.Message}, args...)...)
	return &f
}

// data returns what the steps have read, and the answer of a goal.
func (a *attempt) data() json.RawMessage {
	kept := a.actor.Kept
	// What is read from a page has lost its secrets already, but a step may compute with a password of the row.
	for s := range task.AllSteps(a.job.Task.Steps) {
		if value, ok := kept.Text(s.As); ok && s.Compute != "" && a.redactor.redact(value) != value {
			kept = kept.WithText(s.As, page.Redacted)
		}
	}
	if a.actor.Answer != "" {
		answer, _ := json.Marshal(a.actor.Answer) // a string
		kept = kept.With("answer", answer)
	}
	data, _ := kept.MarshalJSON() // it only copies
	return data
}

// complete adds to an outcome what the attempt has used and gathered, and takes the secrets out.
func (a *attempt) complete(ctx context.Context, o queue.Outcome) queue.Outcome {
	used := a.model.meter.Usage
	used.Add(usageOf(o))
	o.ModelCalls, o.PromptTokens, o.CompletionTokens = used.Calls, used.PromptTokens, used.CompletionTokens
	o.Engine, o.Incomplete = pageload.Browser, cmp.Or(o.Incomplete, a.incomplete)
	if known, ok := errors.AsType[*fault.Error](o.Err); ok {
		clean := *known
		clean.Message = a.redactor.redact(known.Message)
		o.Err = &clean
	}
	if a.actor == nil {
		return o
	}
	if o.Err == nil && o.Await == "" {
		o.Incomplete = cmp.Or(o.Incomplete, a.refusals())
	}
	if o.Recipe == 0 {
		o.Recipe, o.RecipeVersion = a.replayed.Recipe, a.replayed.RecipeVersion
	}
	switch {
	case o.Source == fromConfirm, o.Source == string(jobs.Skipped):
	case o.ModelCalls > 0:
		o.Source = extractjob.FromModel
	case a.replayed.Recipe != 0, slices.ContainsFunc(a.actor.Trace, func(e *tab.Entry) bool { return e.Source != "" }):
		o.Source = extractjob.FromReplay
	default:
		o.Source = cmp.Or(o.Source, fromSteps)
	}
	o.Trace, _ = json.Marshal(a.redactor.trace(a.actor.Trace)) // plain values
	var kept []files.File
	for _, f := range slices.Concat(a.actor.Files, a.actor.Pictures) {
		kept = append(kept, files.File{Kind: files.Download, Name: f.Name, Data: f.Data})
	}
	if a.screenshot != nil && o.Source != fromConfirm {
		kept = append(kept, files.File{Kind: files.Screenshot, Name: "screenshot.png", Data: a.screenshot})
	}
	if o.Err != nil && len(a.record.steps) > 0 {
		steps := a.record.html(o.Err, a.screenshot, a.redactor.redact)
		kept = append(kept, files.File{Kind: files.Screenshot, Name: files.StepsName, Data: steps})
	}
	if len(kept) > 0 || a.job.Attempt > 1 {
		o = o.Also(a.keep(ctx, kept))
	}
	return o
}

// keep stages the job's files, and returns what makes them its own along with its outcome.
func (a *attempt) keep(ctx context.Context, kept []files.File) func(context.Context, pg.Tx) error {
	attempt := files.Attempt{Batch: a.job.Batch, Job: a.job.ID, Number: a.job.Attempt}
	failed := files.Stage(ctx, a.DB, attempt, kept)
	return func(ctx context.Context, tx pg.Tx) error {
		// The outcome is stored through any outage, and its files must not be lost to one.
		if failed != nil {
			if err := files.Stage(ctx, tx, attempt, kept); err != nil {
				return err
			}
		}
		return files.Publish(ctx, tx, attempt)
	}
}

func usageOf(o queue.Outcome) llm.Usage {
	return llm.Usage{Calls: o.ModelCalls, PromptTokens: o.PromptTokens, CompletionTokens: o.CompletionTokens}
}
