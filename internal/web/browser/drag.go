package browser

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/page"
)

const (
	// dragHold outlasts the delay by which lists tell a drag from a click.
	dragHold  = 300 * time.Millisecond
	dragMoves = 8
	// pastMiddle is how many pixels a drag goes on, for the lists that make room only once an item's middle is passed.
	pastMiddle = 3
)

// drag moves the element onto in.To, or else by in.Point. The page draws after each move, as its script follows the
// mouse from frame to frame.
func (e element) drag(ctx context.Context, from point, in page.Input) error {
	t, target := e.tab, e
	to := point{X: from.X + float64(in.Point.X), Y: from.Y + float64(in.Point.Y)}
	move := func(at point) error {
		return cmp.Or(t.mouse(ctx, "mouseMoved", at, 1), stale(t.watcher(ctx, t.main, nil, "drawn")))
	}
	var err error
	if in.To.OK() {
		if target, err = t.element(ctx, in.To); err != nil {
			return err
		}
	}
	if err = cmp.Or(t.mouse(ctx, "mouseMoved", from, 0), t.mouse(ctx, "mousePressed", from, 1)); err != nil {
		return err
	}
	if in.To.OK() {
		// The drag begins before the page is scrolled to where it ends.
		err = cmp.Or(clock.Sleep(ctx, dragHold, nil), move(point{X: from.X + 3, Y: from.Y + 3}),
			move(point{X: from.X + 8, Y: from.Y + 8}))
		if err == nil {
			to, err = target.aimDrop(ctx)
		}
		if err != nil {
			return cmp.Or(t.press(ctx, "Escape"), t.mouse(ctx, "mouseReleased", from, 1), err)
		}
		if length := math.Hypot(to.X-from.X, to.Y-from.Y); length > 0 {
			to.X, to.Y = to.X+(to.X-from.X)/length*pastMiddle, to.Y+math.Copysign(pastMiddle, to.Y-from.Y)
		}
	}
	for i := 1.0; i <= dragMoves+1 && err == nil; i++ {
		part := min(i/dragMoves, 1)
		err = move(point{X: from.X + (to.X-from.X)*part, Y: from.Y + (to.Y-from.Y)*part})
	}
	return cmp.Or(err, t.mouse(ctx, "mouseReleased", to, 1))
}

// aimDrop is aim for where a drag ends, which may be making room, or be covered by what is being dragged.
func (e element) aimDrop(ctx context.Context) (to point, err error) {
	const tries = 30
	for range tries {
		to, err = e.aim(ctx, page.Hover)
		switch obstacle, ok := errors.AsType[*page.ObstacleError](err); {
		case ok && obstacle.Reason == "covered":
			return to, nil
		case !ok || obstacle.Reason != page.Moving:
			return to, err
		}
	}
	return to, err
}
