package browser

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/cdp"

	"github.com/rote/rote/internal/fault"
)

const (
	// loadLimit is how long a parsed page's images and frames are waited for.
	loadLimit = 10 * time.Second
	// A navigation or popup that was asked for and has not begun after startLimit was called off.
	startLimit = 2 * time.Second
	// maxElements limits a rendered page.
	maxElements = 500_000
)

// settleLimits say how much of a page's pending work to wait for.
type settleLimits struct {
	// timers is the longest delay of a timer that is waited for.
	timers time.Duration
	// limit ends the wait for a page that never settles. It is then taken as it is.
	limit time.Duration
}

var (
	// thorough waits for whatever may still fill in the page.
	thorough = settleLimits{timers: 3 * time.Second, limit: 15 * time.Second}
	// brief waits for the direct effects of an action, and not for timers such as the one that hides a notice.
	brief = settleLimits{timers: 500 * time.Millisecond, limit: 3 * time.Second}
)

// status is watch.js's report on one frame.
type status struct {
	// Wait is how many milliseconds to wait before asking again; 0 when it has settled.
	Wait     float64 `json:"wait"`
	Parsing  bool    `json:"parsing"`
	Scripted bool    `json:"scripted"`
	Elements int     `json:"elements"`
}

// settle waits until no frame has a navigation, request, timer or change in
// progress that is worth waiting for. It reports whether any script runs.
func (t *tab) settle(ctx context.Context, p settleLimits) (scripted bool, err error) {
	t.locked(func() { clear(t.traffic.repeats) })
	limit, commits := time.Now().Add(p.limit), -1
	for {
		var answered time.Time
		err := t.await(ctx, func() time.Duration {
			if commits != t.commits {
				commits, limit = t.commits, time.Now().Add(p.limit)
			}
			answered = t.traffic.ended
			return min(t.pending(), time.Until(limit))
		})
		if err != nil {
			return false, err
		}
		// The browser holds this back while the main frame is between documents.
		s, err := t.status(ctx, p, answered)
		if err != nil {
			return false, err
		}
		wait := time.Duration(s.Wait * float64(time.Millisecond))
		t.mu.Lock()
		moved, broken := commits != t.commits, t.shown.broken != "" && s.Parsing
		busy := t.pending() > 0 || t.traffic.ended != answered
		t.mu.Unlock()
		if broken || !moved && !s.Parsing && (wait <= 0 && !busy || time.Now().After(limit)) {
			return s.Scripted, nil
		}
		if err := t.pause(ctx, min(wait, 250*time.Millisecond)); err != nil {
			return false, err
		}
	}
}

// pending returns how long the tab's loads and requests may still be waited for.
func (t *tab) pending() time.Duration {
	wait := max(t.traffic.wait(), startLimit-time.Since(t.leaving), startLimit-time.Since(t.opening))
	for _, since := range t.loading {
		wait = max(wait, loadLimit-time.Since(since))
	}
	return wait
}

func (t *tab) status(ctx context.Context, p settleLimits, answered time.Time) (all status, err error) {
	err = t.eachFrame(ctx, func(frame cdp.FrameID) error {
		var s status
		err := t.watcher(ctx, frame, &s, "status", p.timers.Milliseconds(), time.Since(answered).Milliseconds())
		if refused(err) && frame == t.main {
			s.Wait, s.Parsing, err = 10, true, nil // its document went away meanwhile
		}
		all.Wait, all.Elements = max(all.Wait, s.Wait), all.Elements+s.Elements
		all.Parsing, all.Scripted = all.Parsing || s.Parsing && frame == t.main, all.Scripted || s.Scripted
		return err
	})
	if err == nil && all.Elements > maxElements {
		err = fault.New(fault.PageTooLarge, "the page has more than %d elements", maxElements)
	}
	return all, err
}
