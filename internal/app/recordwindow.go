package app

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rote/rote/internal/act/record"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/task"
)

// The limits of one recording. It ends at maxInputs. Past the others, it keeps less of what a page does by itself.
const (
	maxInputs        = 2000
	maxViewsPerInput = 30
	maxReads         = 20_000
	maxBodyRead      = 16 << 20
	maxReplyRead     = 64 << 10
)

// A taping collects what a person does in a window, and what the window sends.
type taping struct {
	row task.Row
	// intend is called before a request leaves that may be the commit, with the address of the page that sends it.
	intend func(address string) error
	// finished gets a token when the person says that they are done.
	finished chan struct{}

	mu        sync.Mutex
	recording record.Recording
	address   string
	// inputs counts the events that the person caused, and views the pages that were seen since the last.
	inputs, views int
	// open counts the requests that may be the commit and have no answer, and wrote is set once one has followed the last input.
	open  int
	wrote bool
}

func (t *taping) observe(e page.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	events := &t.recording.Events
	if e.Page != nil {
		t.address = e.Page.URL()
	}
	switch {
	case e.Kind == page.Finished, t.inputs >= maxInputs:
		clock.Signal(t.finished)
		return
	case e.Kind == page.Messaged && len(*events) > maxReads:
		return
	case e.Kind == page.Shown:
		// Of a page that never rests, the first views and the latest are enough.
		if t.views++; t.views > maxViewsPerInput {
			for i, old := range slices.Backward(*events) {
				if old.Kind == page.Shown {
					*events = slices.Delete(*events, i, i+1)
					break
				}
			}
		}
	case e.Page != nil:
		t.inputs, t.views, t.wrote = t.inputs+1, 0, false
	}
	*events = append(*events, e)
}

// peek returns the start of a body, which still gives all of it afterwards.
func peek(body *io.ReadCloser, limit int64) []byte {
	whole := *body
	start, _ := io.ReadAll(io.LimitReader(whole, limit)) // the next read fails too
	*body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), whole), whole}
	return start
}

func (t *taping) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

// intercept is a page.Interceptor.
func (t *taping) intercept(r *http.Request, send page.Send) (*http.Response, error) {
	if r.Header.Get("Upgrade") != "" {
		return t.openSocket(r, send)
	}
	q := &record.Request{At: time.Now()}
	var body []byte
	if r.Body != nil {
		body = peek(&r.Body, maxBodyRead)
	}
	if q.Request = wire.Parse(r, body, len(body) < maxBodyRead); q.Asset() {
		return send(r)
	}
	commits, safe, address := record.MayCommit(q.Request, t.row), q.Safe(), ""
	t.locked(func() {
		// The first page is loaded before the person has done anything.
		if address, commits = t.address, commits && t.address != ""; !safe || len(t.recording.Requests) < maxReads {
			t.recording.Requests = append(t.recording.Requests, q)
		}
		if commits {
			t.open, t.wrote = t.open+1, t.wrote || !safe
		}
	})
	if commits {
		defer t.locked(func() { t.open-- })
		if err := t.intend(address); err != nil {
			return nil, err
		}
	}
	response, err := send(r)
	if err != nil {
		return nil, err
	}
	var reply wire.Reply
	if kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";"); !safe && strings.HasSuffix(kind, "json") {
		reply = wire.ParseReply(peek(&response.Body, maxReplyRead))
	}
	t.locked(func() { q.Status, q.Refusal = response.StatusCode, reply.Refusal })
	return response, nil
}

// A guardedSocket stores the intent before it sends anything that the person may have caused.
type guardedSocket struct {
	io.ReadWriteCloser

	taping *taping
}

func (t *taping) openSocket(r *http.Request, send page.Send) (*http.Response, error) {
	response, err := send(r)
	if err == nil {
		if stream, ok := response.Body.(io.ReadWriteCloser); ok {
			response.Body = guardedSocket{stream, t}
		}
	}
	return response, err
}

func (s guardedSocket) Write(data []byte) (int, error) {
	var address string
	var used bool
	if s.taping.locked(func() { address, used = s.taping.address, s.taping.inputs > 0 }); used {
		if err := s.taping.intend(address); err != nil {
			return 0, err
		}
	}
	return s.ReadWriteCloser.Write(data)
}

// await returns when the person has closed the window, clicked its button, or ended the recording from outside.
// It then lets the page send what it has been holding back, and show the answer.
func (t *taping) await(ctx context.Context, window *browser.Window, stop <-chan struct{}) {
	const (
		poll = 100 * time.Millisecond
		// A page that offers to undo sends within undoLimit, and a site answers within answerLimit.
		undoLimit, answerLimit = 10 * time.Second, time.Minute
		// lastView is how long the window takes to report a change.
		lastView = 700 * time.Millisecond
	)
	for done := false; !done && !window.Gone(); {
		select {
		case <-ctx.Done():
			done = true
		case <-stop:
			done = true
		case <-t.finished:
			done = true
		case <-time.After(poll):
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerLimit)
	defer cancel()
	for began := time.Now(); !window.Gone() && clock.Sleep(ctx, poll, nil) == nil; {
		var open, wrote bool
		if t.locked(func() { open, wrote = t.open > 0, t.wrote }); open {
			continue
		}
		if !wrote && time.Since(began) < undoLimit {
			if busy, _ := window.Busy(ctx, undoLimit); busy != "" { // a page that cannot say is not waited for
				continue
			}
		}
		_ = window.Settle(ctx, false) // the recording stands either way
		_ = clock.Sleep(ctx, lastView, nil)
		return
	}
}

// taken returns the recording as it stands, in a copy that late answers cannot change.
func (t *taping) taken() (r record.Recording, cut bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r = record.Recording{URL: t.recording.URL, Events: slices.Clone(t.recording.Events)}
	for _, q := range t.recording.Requests {
		r.Requests = append(r.Requests, new(*q))
	}
	return r, t.inputs >= maxInputs
}
