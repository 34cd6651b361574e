package extractjob

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/markdown"
	"github.com/rote/rote/internal/worker/pageload"
)

// FromMarkdown is the source of a result that is a page's main text.
const FromMarkdown = "markdown"

// readMarkdown reads a page's main text. It takes no model and no recipe.
func (e *extraction) readMarkdown(ctx context.Context) (*result, error) {
	r := &result{source: FromMarkdown}
	a, err := e.article(ctx, r)
	if d, seen := e.ownScan(err); d != nil {
		r.page, r.incomplete = &pageload.Page{Page: d.Page, Raw: true}, d.AboutScans()
		if a, err = markdown.FromDocument(d.Page); fault.Is(err, fault.NoRecord) || err == nil && a.Letters < thinText {
			err = fault.New(fault.DocumentScanned, "%s, and Markdown is made without a model", d.AboutScans())
		}
	} else {
		err = seen
	}
	if err != nil {
		return nil, err
	}
	links := make([]any, len(a.Links))
	for i, link := range a.Links {
		links[i] = link
	}
	record := map[string]any{"markdown": a.Markdown, "links": links}
	for name, text := range map[string]string{"title": a.Title, "author": a.Author, "date": a.Date} {
		if record[name] = nil; text != "" {
			record[name] = text
		}
	}
	r.data = record
	return r, nil
}

func articleOf(p *pageload.Page) (*markdown.Article, error) {
	switch {
	case p.IsDocument:
		return markdown.FromDocument(p.Page)
	case p.NotHTML:
		return nil, fault.New(fault.NotAPage, "the reply is JSON or XML, which has no main text; read it with a `schema`")
	}
	return markdown.FromPage(p.Page, p.Raw)
}

// thinText is the fewest letters with which a page that has scripts is not taken for one that they have yet to fill.
const thinText = 200

// article returns the main text, and sets the result's page to the form that it came from. The HTML serves if nothing
// in it could change what a reader sees, or if such HTML has agreed with the browser on this site.
func (e *extraction) article(ctx context.Context, r *result) (*markdown.Article, error) {
	p := e.page
	if err := p.LoadRaw(ctx); err != nil {
		return nil, err
	}
	if p.Raw == nil {
		return e.renderedArticle(ctx, r)
	}
	r.page = p.Raw
	raw, err := articleOf(p.Raw)
	shapes := shapesOf(p.Raw.Page)
	if !p.MayRender() || len(shapes) == 0 && !fault.Is(err, fault.Blocked) {
		return raw, err
	}
	if err != nil || raw.Letters < thinText && len(p.Raw.ScriptShapes()) > 0 && !e.site.texts.trustsThin(shapes) {
		return e.compare(ctx, r, raw, shapes)
	}
	if e.isLone(ctx) || e.site.texts.trusts(shapes) {
		return raw, nil
	}
	if !e.site.texts.distrusts(shapes) {
		// One job at a time finds out, which may spare those that wait a render.
		var locked error
		if e.job.Idle(func() { locked = e.site.rows.lock(ctx, e.job.ID) }); locked != nil {
			return nil, locked
		}
		unlock := sync.OnceFunc(e.site.rows.unlock)
		defer unlock()
		if e.site.texts.trusts(shapes) {
			return raw, nil
		} else if e.site.texts.distrusts(shapes) {
			unlock()
		}
	}
	rendered, err := e.compare(ctx, r, raw, shapes)
	if fault.Is(err, fault.NoBrowser) { // the HTML has a text, and nothing speaks against it
		r.page = p.Raw
		e.site.texts.note(shapes, raw, true)
		return raw, nil
	}
	return rendered, err
}

func (e *extraction) renderedArticle(ctx context.Context, r *result) (*markdown.Article, error) {
	if err := e.page.LoadRendered(ctx); err != nil {
		return nil, err
	}
	r.page = e.page.Best()
	return articleOf(r.page)
}

// compare renders the page. Where its HTML agrees, that is returned, so a page reads the same whether or not it was checked.
func (e *extraction) compare(ctx context.Context, r *result, raw *markdown.Article, shapes []uint32) (*markdown.Article, error) {
	rendered, err := e.renderedArticle(ctx, r)
	if err != nil || raw == nil {
		return rendered, err
	}
	agrees := raw.Agrees(rendered)
	if e.site.texts.note(shapes, raw, agrees); agrees {
		return raw, nil
	}
	return rendered, nil
}

// shapesOf returns a sorted set of what could make a browser show another text than the HTML holds.
func shapesOf(p *dom.Page) []uint32 {
	shapes := p.ScriptShapes()
	for link := range p.Root().Find("link") {
		if strings.Contains(strings.ToLower(link.Attr("rel")), "stylesheet") {
			shapes = append(shapes, dom.Hash("stylesheet"))
			slices.Sort(shapes)
			break
		}
	}
	return shapes
}
