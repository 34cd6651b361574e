// Package actor carries out a task's steps or goal on a page. It asks the model
// what an instruction means once, replays that for other rows, recovers from
// surprises, and never sends a commit twice.
package actor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const (
	defaultTimeout = 15 * time.Second
	// poll is the pause between two looks at a page that is being waited for.
	poll = 100 * time.Millisecond
)

// A Page is a browser window. The browser package documents its methods.
type Page interface {
	Goto(ctx context.Context, url string) (int, http.Header, error)
	Storage(ctx context.Context) ([]page.Storage, error)
	Restart(ctx context.Context, url string, storage []page.Storage) error
	Back(ctx context.Context) error
	ReloadFrames(ctx context.Context) (bool, error)
	Turn()
	Settle(ctx context.Context, thoroughly bool) error
	Busy(ctx context.Context, longest time.Duration) (string, error)
	Look(ctx context.Context) (*page.View, error)
	Query(ctx context.Context, css, xpath string) ([]int64, error)
	Do(ctx context.Context, in page.Input) error
	Field(ctx context.Context, n dom.Node) (page.Field, error)
	Blur(ctx context.Context, n dom.Node) error
	Screenshot(ctx context.Context, boxes map[int]dom.Node) ([]byte, error)
	Downloads(ctx context.Context) ([]page.File, error)
}

// Memory keeps what instructions turned out to mean, for all workers.
type Memory interface {
	// Plans returns a lesson's plans, newest first. Unless fresh is set, they may be out of date.
	Plans(ctx context.Context, lesson Lesson, fresh bool) ([]Plan, error)
	// Lock waits until the caller is the lesson's only learner.
	Lock(ctx context.Context, lesson Lesson) (unlock func(), err error)
	Save(ctx context.Context, lesson Lesson, plan Plan) error
}

// A Lesson is an instruction of a task, on one site.
type Lesson struct {
	Instruction string
	// Place tells apart the steps that have the same instruction.
	Place int
}

// A Job is what an Actor works with.
type Job struct {
	Task *task.Task
	Row  task.Row
	Page Page
	// Gate must be the page's interceptor, and Dialogs must answer its dialogs.
	Gate    *Gate
	Dialogs *Dialogs
	Memory  Memory
	Ask     func(context.Context, page.Question) (page.Choice, error)
	// Extract reads the current page for an extract step.
	Extract func(context.Context, *task.Step) (json.RawMessage, error)
	// Secret returns the value of a variable from the vault, if it may be typed on the host.
	Secret func(ctx context.Context, variable, host string) (string, error)
	// Judge returns the known answer that a site's answer is like. Its meaning is unknown if there is none.
	Judge func(context.Context, Case) (outcome.Example, error)
	// Conceal is told of a secret or a password just before it is typed, with the name that the markup gives its field.
	// FromRow is set if it is a value of the row.
	Conceal func(field, text string, fromRow bool)
	// UploadDir is the only folder whose files may be uploaded.
	UploadDir string
	// Login is set for a login's steps.
	Login bool
}

// An Actor does one job. It is not safe for concurrent use.
type Actor struct {
	Job

	// Kept holds what steps have read, by their names.
	Kept  task.Row
	Files []page.File
	// Answer answers the question of a goal.
	Answer string
	Trace  Trace
	// Filled holds the names and values of the page's fields just before the last commit step.
	Filled [][2]string

	step    *task.Step
	timeout time.Duration
	// before is how things stood when the step began.
	before baseline
	// reloaded and waited are the last steps to have had that second chance.
	reloaded, waited *task.Step
	// undismissed holds the layers that the model knows no way past.
	undismissed map[string]bool
	through     bool
	dismissing  bool
	places      map[*task.Step]int
	// used holds the variables that the job has entered or picked by.
	used map[string]bool

	// view and outline are nil once input may have changed the page.
	view    *page.View
	outline *outline.Outline
	// restless is set from an input until its effects have been waited for.
	restless bool
	// patient is set while nothing has been done since a thorough wait, and calm is the load that last had one.
	patient bool
	calm    int64
	// touched is the load that last got input.
	touched int64
	editing *edit
	given   []*given
	entries []*entry
	// picking is what picks the element of the move under way, with its {{variables}}.
	picking string
	// entering is set while the move under way gives a field its value.
	entering bool
	// awaited is set once a condition has held since the last input, and decided once the page has been idle.
	awaited, decided bool

	// presumed is the step that is taken for the commit of a task that marks none, and committing is set during a commit step.
	presumed   *task.Step
	committing bool
	pending    *pending
	// committedFrom is the page before the last commit, until another input follows it.
	committedFrom *baseline
	// vouched holds the expected texts that have followed a commit.
	vouched map[string]bool

	// lessons are those that this job is the learner of, until the step ends.
	lessons []*learning
	// replayed are the lessons that the step took from memory, and doubted those that must be asked anew.
	replayed []Lesson
	doubted  map[Lesson]bool
}

// New returns an Actor whose page has begun to show the task's URL.
func New(job Job) *Actor {
	return &Actor{
		Job: job, restless: true, step: &task.Step{}, timeout: cmp.Or(time.Duration(job.Task.StepTimeout), defaultTimeout),
		places: map[*task.Step]int{}, used: map[string]bool{}, doubted: map[Lesson]bool{}, undismissed: map[string]bool{},
		vouched: map[string]bool{},
	}
}

// Run carries out the task's goal or steps. An error wraps
// ErrHeld if the gate stopped the job before its commit. After any other, ask
// the gate whether something may have been sent.
func (a *Actor) Run(ctx context.Context) error {
	steps := a.Task.Steps
	if a.Task.Goal != "" {
		steps = []task.Step{{Act: a.Task.Goal}}
	}
	a.presumed = Presumed(a.Task)
	err := a.run(ctx, steps)
	if err == nil {
		err = a.closePending(ctx, nil)
	} else if p := a.pending; p != nil && p.step != a.step && p.marked && !a.Gate.owes() && recoverable(err) {
		// A later step may have failed because the commit was refused.
		if refusal := a.closePending(ctx, nil); fault.Is(refusal, fault.Rejected) {
			err = refusal
		}
	}
	return a.heldOr(err)
}

// heldOr returns ErrHeld for a job that has run on with its network cut, unless the page itself has refused the row.
func (a *Actor) heldOr(err error) error {
	var cut bool
	var passedOver []*Held
	a.Gate.locked(func() { cut, passedOver = a.Gate.cut, a.Gate.passedOver })
	known, failed := errors.AsType[*fault.Error](err)
	switch {
	case err != nil && !failed, !cut && len(passedOver) == 0:
		return err
	case !failed, cut && !slices.Contains([]fault.Code{fault.Rejected, fault.ValueRefused, fault.UnknownQuestion}, known.Code) && a.objection() == "":
		return ErrHeld
	case !cut:
		return fault.New(known.Code, "%s. %s", known.Message, passedOver[0].Advice())
	}
	return err
}

// SignIn carries out the steps of the task's login, waits for its check, and returns the address at which that holds.
func (a *Actor) SignIn(ctx context.Context) (home string, err error) {
	if err := a.run(ctx, append(slices.Clone(a.Task.Login.Steps), task.Step{Expect: a.Task.Login.Check})); err != nil {
		return "", err
	}
	if _, err := a.look(ctx); err != nil {
		return "", err
	}
	return a.view.Page.URL(), nil
}

// Through reports whether the job had come to its last step, or had only checks left.
func (a *Actor) Through() bool { return a.through }

func (a *Actor) run(ctx context.Context, steps []task.Step) error {
	for step, lesson := range Lessons(steps, a.Login) {
		a.places[step] = lesson.Place
	}
	if err := a.runRecovering(ctx, steps); err != nil {
		return err
	}
	return a.finish(ctx, steps[len(steps)-1].Expect == nil)
}

// finish waits for what the last step may still send, as closing the window would cut it off.
func (a *Actor) finish(ctx context.Context, thoroughly bool) error {
	before := a.Gate.mark()
	err := a.leaveField(ctx)
	if err == nil && thoroughly {
		err = a.settle(ctx, true)
	}
	if err == nil {
		err = a.collect(ctx)
	}
	return cmp.Or(a.Gate.review(ctx, before, a.timeout, false), err)
}

// collect takes in the downloads that have begun, once they are complete.
func (a *Actor) collect(ctx context.Context) error {
	files, err := a.Page.Downloads(ctx)
	a.Files = append(a.Files, files...)
	return err
}

// fill is Row.Fill for texts that were learned. One with a variable that this row lacks matches nothing.
func (a *Actor) fill(template string) string {
	if text, err := a.Row.Fill(template); err == nil {
		return text
	}
	return template
}

// spell puts the row's values into a text for a person. A secret keeps its name.
func (a *Actor) spell(text string) string {
	return variable.ReplaceAllStringFunc(text, func(template string) string { return clip(a.fill(template), 80) })
}

var variable = regexp.MustCompile(`\{\{.*?\}\}`)

// passing reports an error after which the input was not sent and may be tried again.
func passing(err error) bool {
	_, blocked := errors.AsType[*page.ObstacleError](err)
	return blocked || errors.Is(err, page.ErrStale)
}
