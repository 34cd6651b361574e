package worker

import (
	"context"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// An extraction has its page in two forms, each loaded when it is first needed: raw, and rendered.

func (e *extraction) mayRender() bool { return e.task.Render != task.RenderNever || e.given }

// mayFetch is false for a lazy list: the HTML of a short one would prove nothing
// about a long one.
func (e *extraction) mayFetch() bool {
	return !e.mayRender() || e.task.Render == task.RenderAuto && !e.task.Scroll && !e.given && !e.rawRefused && !e.site.refusesRaw()
}

// loadRaw leaves e.raw nil, with no error, if the browser may fare better.
func (e *extraction) loadRaw(ctx context.Context) (err error) {
	if e.raw != nil || !e.mayFetch() {
		return nil
	}
	e.raw, err = e.fetch(ctx, e.job, e.url)
	if f := fault.From(err); f != nil && e.mayRender() && !f.Passing && f.Wait == 0 &&
		(f.Code == fault.Blocked || f.Code == fault.BadStatus || f.Code == fault.LoginWall) {
		e.rawRefused = true
		return nil
	}
	// The HTML may be what any visitor gets, where the browser is signed in.
	if err == nil && e.raw.unchecked && e.mayRender() {
		e.raw, e.rawRefused = nil, true
		return nil
	}
	if err == nil && e.seen != nil && e.rendered == nil {
		return e.seen(e.raw.Page)
	}
	return err
}

func (e *extraction) loadRendered(ctx context.Context) (err error) {
	if e.rendered != nil || !e.mayRender() {
		return nil
	}
	if e.rendered, err = e.render(ctx, e.job, e.url, e.task.Scroll); err != nil {
		return err
	}
	if e.rawRefused || e.raw != nil {
		e.site.noteRaw(e.rawRefused)
	}
	if e.seen != nil {
		return e.seen(e.rendered.Page)
	}
	return nil
}

// loadBoth loads all that a sample holds. The HTML is a bonus beside a rendered page.
func (e *extraction) loadBoth(ctx context.Context) error {
	if err := e.loadRendered(ctx); err != nil {
		return err
	}
	if err := e.loadRaw(ctx); err != nil && e.rendered == nil {
		return err
	}
	return nil
}

// best returns the fullest form of the page that has been loaded, or nil.
func (e *extraction) best() *loadedPage {
	if e.rendered != nil {
		return e.rendered
	}
	return e.raw
}

func (e *extraction) sample(origin extractor.Origin, data any) extractor.Sample {
	return extractor.Sample{Origin: origin, Rendered: e.rendered.tree(), Raw: e.raw.tree(), Data: data}
}
