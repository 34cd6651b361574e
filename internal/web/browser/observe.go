package browser

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

//go:embed observe.js
var observeScript string

// An observer turns one tab's events into what a person has done. Only the connection's reader uses it.
type observer struct {
	main cdp.FrameID
	tell func(page.Event)
	// top is the latest snapshot of the main frame, and foreign those of the frames that it cannot read, by context.
	top     *pageSnapshot
	foreign map[int64]*pageSnapshot
	// requested is set if the page itself has asked for the navigation to come, and begun once the tab has had one.
	requested, begun bool
	dialog           cdppage.EventJavascriptDialogOpening
}

// A pageSnapshot is one that observe.js has taken.
type pageSnapshot struct {
	snapshot

	URL string `json:"url"`
	Top bool   `json:"top"`
}

// observe sets a new tab up to report. It must come before watch.js, which would wait for the script's own timers.
func (t *tab) observe(prepare func(method string, params any), tell func(page.Event)) {
	t.observer = &observer{main: t.main, tell: tell, foreign: map[int64]*pageSnapshot{}}
	prepare(runtime.CommandEnable, cdp.Empty{})
	prepare(runtime.CommandAddBinding, map[string]string{"name": "roteObserve"})
	prepare(cdppage.CommandAddScriptToEvaluateOnNewDocument,
		cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: observeScript, RunImmediately: new(true)})
}

type observedEvent struct {
	Context        int64       `json:"executionContextId"`
	Payload        string      `json:"payload"`
	FrameID        cdp.FrameID `json:"frameId"`
	URL            string      `json:"url"`
	Disposition    string      `json:"disposition"`
	NavigationType string      `json:"navigationType"`
	Result         bool        `json:"result"`
	Response       struct {
		Payload string `json:"payloadData"`
	} `json:"response"`
}

// handle reports whether the event concerns nobody else.
func (o *observer) handle(method string, params jsonv2.Value) bool {
	read := func() observedEvent { return event[observedEvent](params) }
	switch method {
	case runtime.BindingCalled.Method:
		o.report(read())
	case runtime.ExecutionContextDestroyed.Method:
		delete(o.foreign, read().Context)
	case runtime.ExecutionContextsCleared.Method:
		clear(o.foreign)
	case cdppage.FrameRequestedNavigation.Method:
		e := read()
		o.requested = o.requested || e.FrameID == o.main && e.Disposition == "currentTab"
	case cdppage.FrameStartedNavigating.Method:
		o.navigate(read())
	case cdppage.JavascriptDialogOpening.Method:
		o.dialog = event[cdppage.EventJavascriptDialogOpening](params)
	case cdppage.JavascriptDialogClosed.Method:
		o.answer(read().Result)
	case network.WebSocketFrameSent.Method:
		o.say(page.Messaged, read().Response.Payload)
	}
	return strings.HasPrefix(method, "Runtime.")
}

func (o *observer) say(kind page.EventKind, value string) {
	o.tell(page.Event{Kind: kind, At: time.Now(), Value: value})
}

// navigate reports the navigations that are not the page's doing, nor a new tab's first.
func (o *observer) navigate(e observedEvent) {
	if e.FrameID != o.main || e.URL == blank {
		return
	}
	byHand := o.begun && !o.requested && strings.HasPrefix(e.URL, "http")
	switch o.begun, o.requested = true, false; {
	case !byHand, strings.HasPrefix(e.NavigationType, "reload"):
	case strings.HasPrefix(e.NavigationType, "history"):
		o.say(page.Returned, e.URL)
	default:
		o.say(page.Opened, e.URL)
	}
}

func (o *observer) answer(accepted bool) {
	switch kind := o.dialog.Type; {
	case kind == cdppage.DialogTypeBeforeunload:
	case kind == cdppage.DialogTypeAlert:
		o.say(page.Alerted, o.dialog.Message)
	case !accepted:
		o.say(page.Declined, o.dialog.Message)
	case kind == cdppage.DialogTypePrompt:
		o.say(page.Prompted, o.dialog.Message)
	default:
		o.say(page.Accepted, o.dialog.Message)
	}
}

// report passes on a message of observe.js.
func (o *observer) report(e observedEvent) {
	var m struct {
		Kind         page.EventKind
		At, Node     int64
		Value, Codes string
		Secret       bool
		Snapshot     *pageSnapshot
	}
	if json.Unmarshal([]byte(e.Payload), &m) != nil {
		return
	}
	told := page.Event{Kind: m.Kind, At: time.UnixMilli(m.At), Node: m.Node, Value: m.Value, Codes: m.Codes, Secret: m.Secret}
	if s := m.Snapshot; s != nil {
		if s.Top {
			o.top = s
		} else {
			o.foreign[e.Context] = s
		}
		if told.Page = o.tree(); told.Page == nil {
			return
		}
	}
	o.tell(told)
}

// tree returns the tab as one tree, in which the frames of other origins come last. It is nil for the browser's own
// pages, and for a snapshot that does not hold together, as when the page has replaced what the script relies on.
func (o *observer) tree() (tree *dom.Page) {
	if o.top == nil || !strings.HasPrefix(o.top.URL, "http") && o.top.URL != blank {
		return nil
	}
	defer func() {
		if recover() != nil {
			tree = nil
		}
	}()
	g := treeBuilder{snapshot: &o.top.snapshot, acting: true, handles: true, tree: dom.NewBuilder(o.top.URL)}
	g.addDocument(&g.Documents[0], false)
	for _, context := range slices.Sorted(maps.Keys(o.foreign)) {
		g.snapshot = &o.foreign[context].snapshot
		g.tree.Open("iframe", nil, dom.State{Block: true})
		g.addDocument(&g.Documents[0], false)
		g.tree.Close()
	}
	return g.tree.Page()
}

// Gone reports whether the person has closed the window's last tab, or the browser.
func (w *Window) Gone() bool { return w.openTabs() == 0 }
