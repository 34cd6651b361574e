package actor

import (
	"context"
	"net/http"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// busy says what the page has yet to finish of what input began, or returns "".
func (a *Actor) busy(ctx context.Context) (string, error) { return a.Page.Busy(ctx, a.timeout) }

// awaitIdle waits, for the step's time, until the page has finished what the last action began,
// and looks at it. It returns what the page is still busy with.
func (a *Actor) awaitIdle(ctx context.Context) (busy string, err error) {
	for deadline, waited := time.Now().Add(a.timeout), true; ; waited = busy != "" {
		// What has just ended may have begun something else, so the page settles once more.
		if waited {
			if _, err := a.lookThoroughly(ctx); err != nil {
				return "", err
			}
		}
		if busy, err = a.busy(ctx); err != nil || busy != "" && time.Now().After(deadline) {
			return busy, err
		}
		if busy == "" {
			a.view = nil
			_, err = a.peek(ctx)
			return "", err
		}
		a.note("waiting for %s", busy)
		if err := a.pause(ctx, poll); err != nil {
			return "", err
		}
	}
}

// lookToDecide returns when what the page lacks can be taken to be absent. If the task has waited
// for a sign of its own since the last input, a page that stays busy is taken as it is.
func (a *Actor) lookToDecide(ctx context.Context) error {
	if a.decided {
		_, err := a.lookThoroughly(ctx)
		return err
	}
	busy, err := a.awaitIdle(ctx)
	var failed string
	a.Gate.locked(func() { failed = a.Gate.failed })
	switch {
	case err != nil:
		return err
	case a.view.Broken != nil:
		return a.view.Broken
	case a.awaited:
	case busy != "" && busy != page.Timer:
		return fault.New(fault.Unexpected, "nothing can be decided while the page is waiting for %s. Raise the step's `timeout` or, "+
			"if that never ends, put a `wait` for something that shows the page to be ready before this step", busy).Retry()
	case failed != "":
		return fault.New(fault.Unexpected, "nothing can be decided, since %s has failed", failed).Retry()
	case a.view.Status >= http.StatusInternalServerError:
		return fault.New(fault.Unexpected, "nothing can be decided, since the site answered with %s", statusText(a.view.Status)).Retry()
	}
	a.decided = true
	return nil
}
