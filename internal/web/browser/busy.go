package browser

import (
	"context"
	"net/url"
	"regexp"
	"time"

	"github.com/chromedp/cdproto/cdp"
)

// standing matches the address of a request that stays open to hear news.
var standing = regexp.MustCompile(`(?i)poll|comet|/(events?|stream|subscribe|listen|updates|notifications|sse|bus)(/|$)|socket\.io|sockjs|signalr`)

// A call is a script's request.
type call struct {
	frame cdp.FrameID
	path  string
	at    time.Time
}

func (tr *traffic) beginCall(e networkEvent) {
	u, err := url.Parse(e.Request.URL)
	if e.Type != "XHR" && e.Type != "Fetch" || e.LoaderID == "" || err != nil || standing.MatchString(u.Path) {
		return
	}
	// One that is made again as soon as it is answered, with no input between, is a long poll.
	const atOnce = 300 * time.Millisecond
	if old := tr.answered; old.path != u.Path || time.Since(old.at) > atOnce || tr.last.After(old.at) {
		tr.unanswered[e.ID] = &call{e.FrameID, u.Path, time.Now()}
	}
}

func (tr *traffic) endCall(id string) {
	if c := tr.unanswered[id]; c != nil {
		delete(tr.unanswered, id)
		// Pages of a list follow each other at once too, but none of them takes so long.
		if time.Since(c.at) > longPoll {
			tr.answered = call{path: c.path, at: time.Now()}
		}
	}
}

// prod notes that the tab gets input.
func (t *tab) prod() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.traffic.last = time.Now(); t.traffic.prodded.IsZero() {
		t.traffic.prodded = t.traffic.last
	}
}

// Busy says what the current tab has begun and not finished, or returns "": a request that has had no
// answer, a timer of at most longest, or a sign of loading. Unlike Settle, it gives up on none of them.
func (w *Window) Busy(ctx context.Context, longest time.Duration) (what string, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		what = ""
		t.mu.Lock()
		for _, c := range t.traffic.unanswered {
			// What the page asked for by itself, and has let the steps go on without, is given up in the end.
			if !c.at.Before(t.traffic.prodded) || time.Since(c.at) < longest {
				what = "the answer to " + c.path
			}
		}
		if what == "" && t.pending() > 0 {
			what = "a page or a request to load"
		}
		t.mu.Unlock()
		return t.eachFrame(ctx, func(frame cdp.FrameID) error {
			if what != "" {
				return nil
			}
			err := t.run(ctx, frame, &what, `function (longest) { return window[Symbol.for("rote")]?.busy(longest) ?? "" }`, longest.Milliseconds())
			if refused(err) && frame == t.main {
				what, err = "a page to load", nil
			}
			return err
		})
	})
	return what, err
}
