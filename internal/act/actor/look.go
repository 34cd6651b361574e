package actor

import (
	"context"
	"time"

	"github.com/rote/rote/internal/act/outline"
)

func (a *Actor) settle(ctx context.Context, thoroughly bool) error {
	if a.patient || !thoroughly && !a.restless {
		return nil
	}
	a.view, a.restless, a.patient = nil, false, thoroughly
	return a.Page.Settle(ctx, thoroughly)
}

// stir notes that input was sent.
func (a *Actor) stir() {
	if a.view != nil {
		a.touched = a.view.Load
	}
	a.view, a.restless, a.patient = nil, true, false
	a.awaited, a.decided = false, false
}

// peek returns the page as it is now, settled or not.
func (a *Actor) peek(ctx context.Context) (*outline.Outline, error) {
	if a.view == nil {
		view, err := a.Page.Look(ctx)
		if err != nil {
			return nil, err
		}
		if a.view, a.outline = view, outline.Read(view.Page); a.patient {
			a.calm = view.Load
		}
	}
	return a.outline, nil
}

// look returns the page once it has settled: briefly after input, and thoroughly if it is new.
func (a *Actor) look(ctx context.Context) (*outline.Outline, error) {
	if err := a.settle(ctx, a.calm == 0); err != nil {
		return nil, err
	}
	if o, err := a.peek(ctx); err != nil || a.view.Load == a.calm {
		return o, err
	}
	return a.lookThoroughly(ctx)
}

func (a *Actor) lookThoroughly(ctx context.Context) (*outline.Outline, error) {
	if a.view != nil && a.view.Load != a.calm {
		a.patient = false
	}
	if err := a.settle(ctx, true); err != nil {
		return nil, err
	}
	return a.peek(ctx)
}

// pause waits a moment, after which the page has to be looked at again.
func (a *Actor) pause(ctx context.Context, d time.Duration) error {
	a.view, a.restless, a.patient = nil, true, false
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
