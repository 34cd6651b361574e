package browser

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
)

const (
	// Scrolling stops at whichever of these comes first.
	scrollLimit       = 3 * time.Minute
	maxScrollElements = 200_000
)

//go:embed scroll.js
var scrollScript string

// scroll takes every scrolling part of every frame to its end. If it stops at
// a limit, it says which. Afterwards the page's scripts may have been stopped.
func (t *tab) scroll(ctx context.Context) (cutShort string, err error) {
	deadline := time.Now().Add(scrollLimit)
	var recycling []cdp.FrameID
	err = t.eachFrame(ctx, func(frame cdp.FrameID) error {
		if cutShort != "" {
			return nil
		}
		if err := t.run(ctx, frame, nil, "function () {"+scrollScript+"}"); err != nil {
			return err
		}
		last, err := t.scrollFrame(ctx, frame, deadline)
		if last.Recycles {
			recycling = append(recycling, frame)
		}
		switch {
		case last.Elements > maxScrollElements:
			cutShort = fmt.Sprintf("scrolling stopped at %d elements", maxScrollElements)
		case err == nil && last.Moved:
			cutShort = fmt.Sprintf("scrolling stopped after %v", scrollLimit)
		}
		return err
	})
	if err != nil || len(recycling) == 0 {
		return cutShort, err
	}
	t.spent = true // no later page's scripts would run
	// A list's script would undo what is put in its place.
	if err := do(ctx, t.session, emulation.SetScriptExecutionDisabled,
		emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		return "", err
	}
	for _, frame := range recycling {
		if err := t.run(ctx, frame, nil, `function () { window[Symbol.for("rote.scroll")].restore() }`); err != nil {
			return "", err
		}
	}
	return cutShort, nil
}

// progress is scroll.js's report on one step.
type progress struct {
	// Moved is false when there was nothing left to scroll or to click.
	Moved bool `json:"moved"`
	// Recycles is set once a list has been seen to drop or reuse its rows.
	Recycles bool `json:"recycles"`
	Elements int  `json:"elements"`
}

// scrollFrame returns the report on its last step. The end is reached when a
// page that has thoroughly settled has nothing more.
func (t *tab) scrollFrame(ctx context.Context, frame cdp.FrameID, deadline time.Time) (progress, error) {
	for settled := true; ; {
		var p progress
		const step = `function (settled) { return window[Symbol.for("rote.scroll")].step(settled) }`
		if err := t.run(ctx, frame, &p, step, settled); err != nil {
			return p, err
		}
		if !p.Moved && settled || p.Elements > maxScrollElements || p.Moved && time.Now().After(deadline) {
			return p, nil
		}
		wait := thorough
		if settled = !p.Moved; p.Moved {
			wait = settleLimits{timers: brief.timers, limit: thorough.limit}
		}
		if _, err := t.settle(ctx, wait); err != nil {
			return p, err
		}
	}
}
