// Package record turns what a person did once in a browser into a task file. It does no I/O.
//
// Events become actions (action.go), which are folded into those that mattered (fold.go, pick.go). The sign-in is cut
// off (login.go), and the requests say which actions commit (commit.go) and what they expect (expect.go). Each action
// then becomes a step (steps.go), with a target that was tried on its page (target.go) and the row's values as
// variables (columns.go, value.go, spelling.go). branch.go and fork.go merge a second recording into a task, and
// resultpage.go keeps its branch from taking an error page for an empty list. chrome.go reads the actions from a file
// of Chrome's Recorder.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A Recording is all that was seen in a window, from the moment that it opened URL.
type Recording struct {
	URL      string
	Events   []page.Event
	Requests []*Request
}

// A Request is one that the window has sent.
type Request struct {
	*wire.Request

	At time.Time
	// Status is 0 if it got no answer. Refusal is the part of an answer's JSON that says no.
	Status  int
	Refusal string
}

// Options are what a recording does not hold.
type Options struct {
	// Name is the task's, and File what errors call it.
	Name, File string
	// Rows are the first of the user's file, and Row is the index of the one that they were asked to enter.
	Rows []task.Row
	Row  int
	// Login names the login that a sign-in becomes. SignedIn is set if the window began with its state.
	Login    string
	SignedIn bool
	// TaskLogin is that login in full, if it is the one of a task that is being added to.
	TaskLogin *task.Login
	// HasSeed is set if the vault can make the login's one-time codes.
	HasSeed bool
	// SecretName returns the variable under which a secret may be stored without replacing another.
	SecretName func(Secret) string
}

// A Secret is a password that the task types.
type Secret struct{ Variable, Value, Host string }

// Sending says whether the recording has sent its row.
type Sending int

// The answers.
const (
	MaybeSent Sending = iota
	NotSent
	Sent
)

// A Result is a task, and what its owner should know of it.
type Result struct {
	File []byte
	Task *task.Task
	// Secrets must be stored before the task can run.
	Secrets []Secret
	Notes   []string
	// Row is the index of the row whose values were entered, which may not be the one that was asked for.
	Row     int
	Sending Sending
	// Others holds the indexes of the rows that were entered after that one. They may have been sent too.
	Others []int
	// NeedsPerson is set for a sign-in that cannot run without someone who gives it a code.
	NeedsPerson bool
}

// ErrNothing means that a recording has no step.
var ErrNothing = errors.New("nothing was recorded that a task could repeat")

// A composer works on one recording.
type composer struct {
	Options
	Result
	*columns

	// views holds every page that was seen, in order.
	views []view
	// passwords holds all that was typed into a secret field, mistakes too.
	passwords []string
	// imported is set if the pages and requests are not known.
	imported bool
	// droppedWrite is set if what was entered was sent by an action that is left out with the sign-out.
	droppedWrite bool
}

// A draft is a task that is yet to be written.
type draft struct {
	url   string
	login *task.Login
	steps []*step
	// commits is set if a step does.
	commits bool
	// last is the page on which the recording ended.
	last *outline.Outline
}

// Compose returns the task that repeats a recording.
func Compose(r Recording, o Options) (*Result, error) {
	c := &composer{Options: o}
	return c.compose(r.URL, c.read(r))
}

func (c *composer) compose(address string, actions []*action) (*Result, error) {
	d := c.draft(address, actions, nil)
	if len(d.steps) == 0 {
		return &Result{Row: c.Result.Row, Sending: NotSent}, ErrNothing
	}
	return c.finish(c.document(d))
}

// draft turns actions into steps. Earlier is the task that they will be added to, or nil.
func (c *composer) draft(address string, actions []*action, earlier *task.Task) *draft {
	actions = c.fold(actions)
	signIn, job := c.splitSignIn(actions)
	job = c.keepOneRow(address, job)
	c.adopt(earlier)
	job = c.markCommits(job)
	d := &draft{commits: slices.ContainsFunc(job, func(a *action) bool { return a.commit })}
	if len(job) > 0 {
		d.last = job[len(job)-1].last()
	} else if len(c.views) > 0 {
		d.last = c.views[len(c.views)-1].Outline
	}
	if len(signIn) > 0 && len(job) > 0 && (earlier == nil || earlier.Login == nil) {
		d.login = c.login(address, signIn, job)
	} else if c.SignedIn {
		d.login = cmp.Or(c.TaskLogin, &task.Login{Name: c.Login})
	}
	address, job = c.start(address, signIn, job)
	d.url = c.address(address)
	c.use(d.url)
	d.steps = c.guardFixedRecord(d.url, c.steps(d.url, c.addUntouched(job)))
	c.judgeSending(job, d.commits)
	return d
}

func (c *composer) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}
