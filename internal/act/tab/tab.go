// Package tab holds what every part of an acting job works from: the page as it was last looked at, with the waits
// for it to settle, and the job's progress through its steps. It sends no input.
package tab

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// Poll is the pause between two looks at a page that is being waited for.
const Poll = 100 * time.Millisecond

// A Tab is a job's view of its page. It is not safe for concurrent use.
type Tab struct {
	Progress

	Page page.Window
	// View is nil once input may have changed the page. Outline is that of the latest View.
	View    *page.View
	Outline *outline.Outline
	// Start is the page as it was when the step began.
	Start Snapshot
	// Awaited is set once a condition of the task has held since the last input.
	Awaited bool
	// SettledFully is set while nothing has been done since a full wait, and Idle once LookToDecide has passed.
	SettledFully, Idle bool

	failedRequest func() string
	// needsSettle is true after an input, until the page has stopped changing.
	needsSettle bool
	// settledLoad is the document that last had a full wait, and inputLoad the one that last got input.
	settledLoad, inputLoad int64
}

// New returns the Tab of a window that has begun to load a page. FailedRequest
// names a request to the site that has failed since the last input, or returns "".
func New(window page.Window, p Progress, failedRequest func() string) *Tab {
	p.Used = map[string]bool{}
	p.SetStep(&task.Step{})
	return &Tab{Progress: p, Page: window, needsSettle: true, failedRequest: failedRequest}
}

// Settle waits until the page has stopped changing: briefly, or fully. It does not repeat a wait that nothing has followed.
func (t *Tab) Settle(ctx context.Context, fully bool) error {
	if t.SettledFully || !fully && !t.needsSettle {
		return nil
	}
	t.View, t.needsSettle, t.SettledFully = nil, false, fully
	return t.Page.Settle(ctx, fully)
}

// Unsettle notes that the page may have changed by itself.
func (t *Tab) Unsettle() { t.View, t.needsSettle, t.SettledFully = nil, true, false }

// InputSent notes that the page has got input, and so must settle before it is read again.
func (t *Tab) InputSent() {
	if t.View != nil {
		t.inputLoad = t.View.Load
	}
	t.Unsettle()
	t.Awaited, t.Idle = false, false
}

// HadInput reports whether the job has sent any input.
func (t *Tab) HadInput() bool { return t.inputLoad != 0 }

// Untouched reports whether loading the page again would lose nothing and send nothing.
func (t *Tab) Untouched() bool {
	return t.View != nil && t.View.Tabs == 1 && !t.View.Posted && t.View.Load != t.inputLoad
}

// Peek reads the page as it is now, settled or not.
func (t *Tab) Peek(ctx context.Context) error {
	if t.View == nil {
		view, err := t.Page.Look(ctx)
		if err != nil {
			return err
		}
		if t.View, t.Outline = view, outline.Read(view.Page); t.SettledFully {
			t.settledLoad = view.Load
		}
	}
	return nil
}

// Look reads the page once it has settled: briefly after input, and fully if it is a new document.
func (t *Tab) Look(ctx context.Context) error {
	if err := t.Settle(ctx, t.settledLoad == 0); err != nil {
		return err
	}
	if err := t.Peek(ctx); err != nil || t.View.Load == t.settledLoad {
		return err
	}
	return t.LookFully(ctx)
}

// LookFully reads the page once it has settled fully.
func (t *Tab) LookFully(ctx context.Context) error {
	if t.View != nil && t.View.Load != t.settledLoad {
		t.SettledFully = false
	}
	if err := t.Settle(ctx, true); err != nil {
		return err
	}
	return t.Peek(ctx)
}

// Focused returns the node that has the focus, or no node.
func (t *Tab) Focused() dom.Node { return t.Outline.ByHandle(t.View.Focus) }

// Pause waits a moment, after which the page has to be looked at again.
func (t *Tab) Pause(ctx context.Context, d time.Duration) error {
	t.Unsettle()
	if clock.Sleep(ctx, d, nil) != nil {
		return context.Cause(ctx)
	}
	return nil
}

// Busy says what the page has yet to finish of what input began, or returns "".
func (t *Tab) Busy(ctx context.Context) (string, error) { return t.Page.Busy(ctx, t.Timeout) }

// AwaitIdle waits, for the step's time, until the page has finished what the last action began,
// and looks at it. It returns what the page is still busy with.
func (t *Tab) AwaitIdle(ctx context.Context) (busy string, err error) {
	for deadline, waited := time.Now().Add(t.Timeout), true; ; waited = busy != "" {
		// What has just ended may have begun something else, so the page settles once more.
		if waited {
			if err := t.LookFully(ctx); err != nil {
				return "", err
			}
		}
		if busy, err = t.Busy(ctx); err != nil || busy != "" && time.Now().After(deadline) {
			return busy, err
		}
		if busy == "" {
			t.View = nil
			return "", t.Peek(ctx)
		}
		t.Note("waiting for %s", busy)
		if err := t.Pause(ctx, Poll); err != nil {
			return "", err
		}
	}
}

// LookToDecide returns once whatever the page lacks can be taken to be absent, rather than still loading. If the task
// has waited for a condition of its own since the last input, a page that stays busy is taken as it is.
func (t *Tab) LookToDecide(ctx context.Context) error {
	if t.Idle {
		return t.LookFully(ctx)
	}
	busy, err := t.AwaitIdle(ctx)
	switch failed := t.failedRequest(); {
	case err != nil:
		return err
	case t.View.Broken != nil:
		return t.View.Broken
	case t.Awaited:
	case busy != "" && busy != page.Timer:
		return fault.New(fault.Unexpected, "nothing can be decided while the page is waiting for %s. "+
			"Raise the step's `timeout` or, if that never ends, put a `wait` for something that shows the page to be ready "+
			"before this step", busy).Retry()
	case failed != "":
		return fault.New(fault.Unexpected, "nothing can be decided, since %s has failed", failed).Retry()
	case t.View.Status >= http.StatusInternalServerError:
		return fault.New(fault.Unexpected, "nothing can be decided, since the site answered with %s",
			StatusText(t.View.Status)).Retry()
	}
	t.Idle = true
	return nil
}

// Collect takes in the downloads that have begun, once they are complete.
func (t *Tab) Collect(ctx context.Context) error {
	files, err := t.Page.Downloads(ctx)
	t.Files = append(t.Files, files...)
	return err
}

// A Snapshot is the page at some moment, to tell later what is new.
type Snapshot struct {
	Load    int64
	Text    string
	Outline *outline.Outline
	fields  []string
}

// Snapshot returns the page as it was last looked at.
func (t *Tab) Snapshot() Snapshot {
	s := Snapshot{Load: t.View.Load, Text: t.Outline.Text(), Outline: t.Outline}
	for _, e := range t.Outline.Where(outline.Element.Field) {
		s.fields = append(s.fields, e.String())
	}
	return s
}

// NewError returns an error message that has appeared since a snapshot, if its form is still shown, or "".
func (t *Tab) NewError(since Snapshot) string {
	stays := func(e outline.Element) bool { return e.Field() && slices.Contains(since.fields, e.String()) }
	if !slices.ContainsFunc(t.Outline.Elements, stays) {
		return ""
	}
	for _, e := range t.Outline.Where(outline.Element.ErrorMessage) {
		if outline.Count(t.Outline.Text(), e.Name) > outline.Count(since.Text, e.Name) {
			return e.Name
		}
	}
	return ""
}

// FirstError returns the page's first error message, new or not, or "".
func (t *Tab) FirstError() string { return t.NewError(Snapshot{fields: t.Start.fields}) }

// Summary says what the page shows, for an error: its alert or error message, or else the start of its text.
func (t *Tab) Summary() string {
	for _, e := range t.Outline.Elements {
		if e.Name != "" && (e.Role == "alert" || e.Dialog() || e.ErrorMessage()) {
			return fmt.Sprintf("the page says %.200q", e.Name)
		}
	}
	return fmt.Sprintf("the page says %.120q", t.Outline.Text())
}

// StatusText is such as "404 Not Found".
func StatusText(status int) string { return fmt.Sprint(status, " ", http.StatusText(status)) }
