package actor

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// Recovery has four levels. Waiting and the other anchors are part of finding
// an element. Reloading and going back are here, and neither crosses a commit.

// A checkpoint is a page that a GET gave and no input has touched, with the step that began on it.
type checkpoint struct {
	step      int
	url       string
	storage   []page.Storage
	mark      mark
	row, kept task.Row
	files     int
}

// recoverable reports a fault that a fresh page may not have.
func recoverable(err error) bool {
	return err != nil && slices.Contains([]fault.Code{fault.NoTarget, fault.NotActionable, fault.Unexpected, fault.Unreachable}, fault.From(err).Code)
}

func (a *Actor) runRecovering(ctx context.Context, steps []task.Step) error {
	var points []checkpoint
	// A login is tried once, as a second wrong password may lock the account.
	returned := a.Login || a.Task.Goal != ""
	// made is the page that the last commit led to. It may be the commit itself, sent by GET.
	var made int64
	for i := 0; i < len(steps); i++ {
		if _, err := a.look(ctx); err != nil {
			return err
		}
		before := a.Gate.mark()
		if v := a.view; !returned && a.untouched() && v.Broken == nil && v.Status < http.StatusBadRequest && v.Load != made {
			storage, err := a.Page.Storage(ctx)
			if err != nil {
				return err
			}
			points = append(points, checkpoint{i, v.Page.URL(), storage, before, a.Row, a.Kept, len(a.Files)})
		}
		a.through = len(steps[i].Steps) == 0 && a.Task.Goal == "" && !slices.ContainsFunc(steps[i+1:], func(s task.Step) bool {
			verb, _ := s.Verb()
			return verb != "expect" && verb != "wait"
		})
		err := a.runStep(ctx, &steps[i], strconv.Itoa(i+1))
		if err == nil {
			if a.Gate.mark() != before && a.view != nil {
				made = a.view.Load
			}
			continue
		}
		// A checkpoint at this very step has been tried already, by reloading.
		points = slices.DeleteFunc(points, func(p checkpoint) bool { return p.mark != a.Gate.mark() || p.step == i && a.reloaded == &steps[i] })
		if returned || !recoverable(err) || len(points) == 0 || a.Gate.keptIn() {
			return err
		}
		p := points[len(points)-1]
		a.note("%v; going back to step %d", err, p.step+1)
		for _, lesson := range a.replayed {
			a.doubted[lesson] = fault.Is(err, fault.Unexpected)
		}
		if a.restart(ctx, p.url, p.storage) != nil {
			return err
		}
		returned, i, a.Row, a.Kept, a.Files = true, p.step-1, p.row, p.kept, a.Files[:p.files]
	}
	return nil
}

// untouched reports whether loading the page again would lose nothing and send nothing.
func (a *Actor) untouched() bool {
	return a.view != nil && a.view.Tabs == 1 && !a.view.Posted && a.view.Load != a.touched
}

// reload loads a failed frame or an untouched page again, once for a step, and reports whether it did.
func (a *Actor) reload(ctx context.Context, err error) bool {
	if !recoverable(err) || a.reloaded == a.step || a.Gate.mark() != (mark{}) || a.Task.Goal != "" || a.Login && a.touched != 0 {
		return false
	}
	if _, err := a.peek(ctx); err != nil {
		return false
	}
	if frames, _ := a.Page.ReloadFrames(ctx); frames {
		a.note("%v; reloading a frame that had failed", err)
		a.reloaded, a.view, a.patient = a.step, nil, false
		return a.settle(ctx, true) == nil
	}
	// A step that has itself led to this page cannot be run on it.
	if !a.untouched() || a.view.Load != a.before.load {
		return false
	}
	a.note("%v; reloading the page", err)
	a.reloaded = a.step
	return a.restart(ctx, a.view.Page.URL(), nil) == nil
}

func (a *Actor) restart(ctx context.Context, url string, storage []page.Storage) error {
	a.Gate.setCause(cause{}, nil)
	a.stir()
	a.editing, a.given, a.entries = nil, nil, nil
	return a.Page.Restart(ctx, url, storage)
}
