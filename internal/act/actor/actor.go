// Package actor carries out a task's steps or goal on a page. The Actor runs the steps in order. Its planner asks
// the model once what an instruction means and replays that for other rows, its performer carries out each action,
// and its recovery reloads or goes back after a surprise. Package commit judges every step.
package actor

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A Job is what an Actor works with.
type Job struct {
	Task *task.Task
	Row  task.Row
	Page page.Window
	// Gate must be the page's interceptor, and Dialogs must answer its dialogs.
	Gate    *commit.Gate
	Dialogs *commit.Dialogs
	Memory  Memory
	Ask     func(context.Context, page.Question) (page.Choice, error)
	// Extract reads the current page for an extract step.
	Extract func(context.Context, *task.Step) (json.RawMessage, error)
	// ExtractFile reads a download for one. It gives neither data nor an error for a file that is to be read as a table.
	ExtractFile func(context.Context, *task.Step, page.File) (json.RawMessage, error)

	Secret  widget.Secret
	Conceal widget.Conceal
	Judge   commit.Classifier
	// BeforeInput, if set, is called just before each input, and told whether that is likely to send a commit.
	BeforeInput func(ctx context.Context, mayCommit bool)
	// UploadDir is the only folder whose files may be uploaded.
	UploadDir string
	// Login is set for a login's steps.
	Login bool
	// BeforeStep, if set, is shown the page before each step. Stop, if set, is told in words of each
	// action, which waits until it returns. An error from either ends the job.
	BeforeStep func(context.Context, Moment) error
	Stop       func(ctx context.Context, next string) error
}

// An Actor does one job. What it has gathered is in the Progress of its Tab. It is not safe for concurrent use.
type Actor struct {
	*tab.Tab

	gate        *commit.Gate
	dialogs     *commit.Dialogs
	judge       *commit.Judge
	finder      *find.Finder
	performer   *performer
	planner     *planner
	recovery    *recovery
	extractPage func(context.Context, *task.Step) (json.RawMessage, error)
	extractFile func(context.Context, *task.Step, page.File) (json.RawMessage, error)
	beforeStep  func(context.Context, Moment) error
	// steps are those that are being run, and keys names the instructions among them.
	steps []task.Step
	keys  map[*task.Step]StepKey
}

// New returns an Actor whose page has begun to show the task's URL.
func New(job Job) *Actor {
	t := tab.New(job.Page, tab.Progress{Task: job.Task, Row: job.Row, Login: job.Login}, job.Gate.FailedRequest)
	finder, form := find.New(t, columnMemory{job.Memory}), commit.NewForm(t, job.Gate, job.Dialogs)
	judge := commit.NewJudge(form, finder, job.Judge, presumedCommits(job.Task))
	p := &performer{Tab: t, gate: job.Gate, form: form, finder: finder, uploadDir: job.UploadDir, undismissed: map[string]bool{}}
	p.beforeInput = job.BeforeInput
	pl := &planner{
		Tab: t, gate: job.Gate, dialogs: job.Dialogs, judge: judge, finder: finder, performer: p,
		memory: job.Memory, ask: job.Ask, doubted: map[StepKey]bool{},
	}
	p.filler, p.askToDismiss = widget.New(finder, p, job.Secret, job.Conceal), pl.dismiss
	p.stop = job.Stop
	return &Actor{
		Tab: t, gate: job.Gate, dialogs: job.Dialogs, judge: judge, finder: finder, performer: p, planner: pl,
		recovery: &recovery{Tab: t, gate: job.Gate, form: form, filler: p.filler}, extractPage: job.Extract,
		extractFile: job.ExtractFile, beforeStep: job.BeforeStep,
	}
}

// Run carries out the task's goal or steps. An error wraps commit.ErrHeld if the gate stopped the job
// before its commit. After any other, ask the gate whether something may have been sent.
func (a *Actor) Run(ctx context.Context) error {
	steps := a.Task.Steps
	if a.Task.Goal != "" {
		steps = []task.Step{{Act: a.Task.Goal}}
	}
	err := a.run(ctx, steps)
	if errors.Is(err, errSkipped) {
		err = nil
	}
	return a.judge.Finish(ctx, err, recoverable(err) || fault.Is(err, fault.Stopped))
}

// SignIn carries out the steps of the task's login, waits for its check, and returns the address at which that holds.
func (a *Actor) SignIn(ctx context.Context) (home string, err error) {
	if err := a.run(ctx, append(slices.Clone(a.Task.Login.Steps), task.Step{Expect: a.Task.Login.Check})); err != nil {
		return "", err
	}
	if err := a.Look(ctx); err != nil {
		return "", err
	}
	return a.View.Page.URL(), nil
}

// Through reports whether the job had come to its last step, or had only checks left.
func (a *Actor) Through() bool { return a.AtEnd }

// Observe returns the actions that an instruction would come to on the page as it is, and carries out none.
func (a *Actor) Observe(ctx context.Context, text string, vision bool) (*outline.Outline, []Action, error) {
	if err := a.LookFully(ctx); err != nil || text == "" {
		return a.Outline, nil, err
	}
	in := &instruction{key: StepKey{Instruction: text}, vision: vision}
	for len(in.plans) == 0 {
		if err := a.planner.askModel(ctx, in); err != nil {
			return a.Outline, nil, err
		}
	}
	return a.Outline, in.plans[0].Actions, nil
}

// UsualMethod returns what is most often done with a control.
func UsualMethod(e outline.Element) page.Method {
	switch {
	case e.Node.Attr("type") == "file":
		return page.Upload
	case e.Role == "combobox" || e.Role == "listbox":
		return page.Select
	case e.Role == "checkbox" || e.Role == "radio" || e.Role == "switch":
		return page.Check
	case e.Field():
		return page.Fill
	}
	return page.Click
}

func (a *Actor) run(ctx context.Context, steps []task.Step) error {
	a.steps, a.keys = steps, maps.Collect(StepKeys(steps, a.Login))
	for i := 0; i < len(steps); i++ {
		if err := a.Look(ctx); err != nil {
			return err
		}
		before := a.gate.Mark()
		if err := a.recovery.save(ctx, i, before); err != nil {
			return err
		}
		err := a.runStep(ctx, &steps[i], strconv.Itoa(i+1), false)
		if err == nil {
			continue
		}
		from, ok := a.recovery.goBack(ctx, i, &steps[i], err)
		if !ok {
			return err
		}
		for _, key := range a.planner.replayed {
			a.planner.doubted[key] = fault.Is(err, fault.Unexpected)
		}
		i, a.AtEnd = from-1, false
	}
	a.AtEnd = a.Task.Goal == ""
	return a.performer.finish(ctx, steps[len(steps)-1].Expect == nil)
}

// attempt carries out the action of the step under way, and judges its outcome.
func (a *Actor) attempt(ctx context.Context, s *task.Step) (err error) {
	defer func() { a.planner.release(ctx, 0, err) }()
	if err := a.judge.Prepare(ctx); err != nil {
		return err
	}
	if a.judge.Committing {
		defer a.gate.EndStep()
	}
	if a.judge.Committing && s.Press == "" {
		if err := a.performer.filler.LeaveField(ctx); err != nil {
			return err
		}
	}
	kind, action := lookUp(s)
	if a.beforeStep != nil {
		if err := a.Look(ctx); err != nil {
			return err
		}
		if err := a.noteMoment(ctx, a.Trace.Last().Step, kind.IsInput()); err != nil {
			return err
		}
	}
	if err := a.judge.Begin(ctx, kind); err != nil {
		return err
	}
	if err = action(a, ctx, s); s.Optional && fault.Is(err, fault.NoTarget) {
		a.Note("skipped: %v", err)
		return nil
	}
	return a.judge.End(ctx, err)
}
