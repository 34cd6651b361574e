package browser

import (
	"net/url"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	cdpfetch "github.com/chromedp/cdproto/fetch"
)

// govern has follow asked before the tab goes on from the page that it is about to load.
func (t *tab) govern(follow func(*url.URL) error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if follow != nil && !t.pausing {
		t.pausing = true
		t.send(cdpfetch.CommandEnable, map[string]any{"patterns": []map[string]string{{"resourceType": "Document"}}}, nil)
	}
	t.follow, t.departed = follow, false
}

// paused lets a document's request go on, or ends the tab. The caller holds t.mu.
func (t *tab) paused(params jsonv2.Value) {
	e := event[struct {
		ID      cdpfetch.RequestID `json:"requestId"`
		FrameID cdp.FrameID        `json:"frameId"`
		Request struct {
			URL string `json:"url"`
		} `json:"request"`
	}](params)
	resume := func() { t.send(cdpfetch.CommandContinueRequest, map[string]any{"requestId": e.ID}, nil) }
	to, err := url.Parse(e.Request.URL)
	follow, onward := t.follow, t.departed && e.FrameID == t.main
	if t.departed = true; !onward || follow == nil || err != nil {
		resume()
		return
	}
	go func() {
		if err := follow(to); err != nil {
			t.end(err)
		} else {
			resume()
		}
	}()
}
