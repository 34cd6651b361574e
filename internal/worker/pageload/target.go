package pageload

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// maxRefusals is how many pages in a row a site may refuse over plain HTTP before a worker stops trying that.
const maxRefusals = 3

// Refusals counts a site's pages in a row that a browser got and plain HTTP did not. It is safe for concurrent use.
type Refusals struct{ n atomic.Int64 }

// Note counts a page that plain HTTP did not get, or ends the run of them.
func (r *Refusals) Note(refused bool) {
	if refused {
		r.n.Add(1)
	} else {
		r.n.Store(0)
	}
}

// A Target is an address that a job reads. It loads the page when that is first needed, at most once with each engine.
type Target struct {
	Loader *Loader
	Job    *queue.Job
	// Task need not be the job's own. It says which engines may be used.
	Task     *task.Task
	Refusals *Refusals
	URL      string
	// Seen, unless nil, is given each fuller form of the page as it loads. Its error becomes that of the load.
	Seen func(*dom.Page) error
	// Given is set if Rendered came from elsewhere, such as a job's steps, and cannot be loaded again.
	Given bool
	// NeedsLinks is set if Seen takes the page's links, which its requests do not give.
	NeedsLinks bool
	// MayKeep is set if Seen can do without a page that has not changed, and whose address does not redirect.
	MayKeep bool
	// Disposable is set if the caller has no use for the page once it has been read.
	Disposable bool
	// Record has the render keep the page's requests, for [Requests.Sample].
	Record bool
	// Study has the render say what the page's scripts did, unless it is recorded.
	Study bool
	// Photograph has the render take a picture of the page.
	Photograph bool
	// Failed is the fault of a page that is Given and has no Rendered form.
	Failed error

	// Raw and Rendered are nil until they are loaded.
	Raw, Rendered *Page
	// refused is set if the site would not serve the page over plain HTTP.
	refused bool
	// since is set while Unchanged asks.
	since Validators
	// probed is set once Probe has tried the page. spare is the HTML that it got, which LoadRaw need not load again.
	probed bool
	spare  *Page
}

// NotHTML reports whether the page has been loaded, and is in another format than HTML.
func (t *Target) NotHTML() bool { return t.Raw != nil && t.Raw.NotHTML }

// Probe finds out over plain HTTP whether the page is HTML, so that no browser is started for one that is not. Only
// such a page is loaded by it, and only faults that the browser would meet too are returned.
func (t *Target) Probe(ctx context.Context) error {
	if t.probed || t.Best() != nil || t.refused || !t.MayRender() {
		return nil
	}
	t.probed = true
	p, err := t.Loader.Fetch(ctx, t.Job, t.URL)
	switch {
	case isFinal(err) || waits(err) || fault.Is(err, fault.NotFound) && t.Job.Task.Login == nil:
		return err
	case err != nil:
		t.refused = isRefusal(err)
	case p.NotHTML:
		return t.take(p)
	default:
		t.spare = p
	}
	return nil
}

// take makes p the Raw page.
func (t *Target) take(p *Page) error {
	if t.Raw = p; t.Seen != nil && t.Rendered == nil {
		return t.Seen(p.Unmasked())
	}
	return nil
}

// waits reports whether err puts the job back until the site is ready for it.
func waits(err error) bool { return err != nil && fault.From(err).Wait > 0 }

// MayRender reports whether the page can be had from the browser.
func (t *Target) MayRender() bool {
	return t.Task.Render != task.RenderNever && !t.NotHTML() && !hasBody(t.Job, t.URL) || t.Given
}

// MayFetch reports whether plain HTTP is worth trying. It is not for a lazy list: the HTML of a short one would prove
// nothing about a long one.
func (t *Target) MayFetch() bool {
	return !t.MayRender() ||
		t.Task.Render == task.RenderAuto && !t.Task.Scroll && !t.Given && !t.refused && t.Refusals.n.Load() < maxRefusals
}

// LoadRaw leaves Raw nil, with no error, if the browser may fare better.
func (t *Target) LoadRaw(ctx context.Context) (err error) {
	if t.Raw != nil || !t.MayFetch() {
		return nil
	}
	if t.Raw = t.spare; t.Raw == nil {
		t.Raw, err = t.Loader.fetchSince(ctx, t.Job, t.URL, t.since)
	}
	// The HTML may be what any visitor gets, where the browser is signed in.
	if t.MayRender() && (isRefusal(err) || err == nil && t.Raw.anonymous) {
		t.Raw, t.refused = nil, true
		return nil
	}
	if err != nil {
		return err
	}
	return t.take(t.Raw)
}

func isRefusal(err error) bool {
	f := fault.From(err)
	return f != nil && !f.Transient && f.Wait == 0 && !isFinal(err) &&
		(f.Code == fault.Blocked || f.Code == fault.BadStatus || f.Code == fault.LoginWall)
}

// LoadRendered leaves Rendered nil, with no error, if the task forbids the browser or the page is NotHTML.
func (t *Target) LoadRendered(ctx context.Context) error {
	if t.Rendered != nil || !t.MayRender() || t.Failed != nil {
		return t.Failed
	}
	o := renderOptions{scroll: t.Task.Scroll, record: t.Record, photograph: t.Photograph, study: t.Study}
	p, err := t.Loader.renderWith(ctx, t.Job, t.URL, o)
	if err != nil {
		return err
	}
	if p.NotHTML {
		return t.take(p)
	}
	t.Rendered = p
	if t.refused || t.Raw != nil {
		t.Refusals.Note(t.refused)
	}
	if t.Seen != nil {
		return t.Seen(p.Unmasked())
	}
	return nil
}

// LoadBoth loads all that a sample holds. The HTML is a bonus beside a rendered page.
func (t *Target) LoadBoth(ctx context.Context) error {
	if t.MayFetch() {
		if err := t.Probe(ctx); err != nil {
			return err
		}
	}
	if err := t.LoadRendered(ctx); err != nil {
		return err
	}
	if err := t.LoadRaw(ctx); t.Rendered == nil {
		return err
	}
	return nil
}

// Best returns the fullest form of the page that has been loaded, or nil.
func (t *Target) Best() *Page { return cmp.Or(t.Rendered, t.Raw) }
