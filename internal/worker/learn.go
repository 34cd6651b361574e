package worker

import (
	"cmp"
	"context"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
)

// consult asks the model about the page, and learns from its answer.
func (e *extraction) consult(ctx context.Context) (*result, error) {
	r, err := e.askPlainly(ctx)
	if r == nil && err == nil {
		if err := e.loadRendered(ctx); err != nil {
			return nil, err
		}
		if e.rendered == nil {
			if err := e.loadRaw(ctx); err != nil {
				return nil, err
			}
		}
		r, err = e.ask(ctx, e.best())
	}
	if e.usage.Calls > 0 && !e.allJudged {
		defer func() { e.site.noteStumped(e.known.Recipe) }()
	}
	if err != nil {
		return nil, err
	}
	if e.allJudged {
		r.evidence.Asked = "every field takes judgement"
		return r, nil
	}
	r.evidence.Asked = cmp.Or(e.doubt, "the recipe has yet to be confirmed on enough pages")
	if e.learner == nil && e.site.due(&e.site.lastLesson, restlessPause) {
		if e.learner, err = e.site.TryLead(ctx, e.known); err != nil {
			e.Log.Warn().Err(err).Msg("could not learn from a page")
		}
	}
	if e.learner != nil && (r.incomplete == "" || r.page.cutShort != "") {
		_ = e.loadRaw(ctx) // a sample can do without
		e.learnAndLookBack(ctx, cache.Lesson{Samples: []extractor.Sample{e.sampleOf(r)}, Reason: r.evidence.Asked})
	}
	return r, nil
}

// askOnly is for a row from before the point at which its batch's pages change their ways.
// The recipe is that of the later rows, and is neither used for it nor taught by it.
func (e *extraction) askOnly(ctx context.Context) (*result, error) {
	e.resign()
	if err := e.loadBoth(ctx); err != nil {
		return nil, err
	}
	unlearned := *e.known
	unlearned.Recipe, e.known = nil, &unlearned
	r, err := e.ask(ctx, e.best())
	if err == nil {
		r.evidence.Asked = "the later rows of its batch are read in another way"
	}
	return r, err
}

func (e *extraction) sampleOf(r *result) extractor.Sample {
	s := e.sample(extractor.FromModel, r.data)
	s.Why, s.Quotes = r.why, r.quotes
	return s
}

// shellText is the length of text below which a page with scripts is taken for
// one that they have yet to fill.
const shellText = 300

// askPlainly tries a site's only page without the browser. It returns neither a
// result nor an error if the browser is needed after all.
func (e *extraction) askPlainly(ctx context.Context) (*result, error) {
	if !e.mayRender() || !e.mayFetch() || e.rendered != nil || e.known != nil && e.known.Recipe.HasRendered() || !e.isLone(ctx, e.job, e.site.name) {
		return nil, nil
	}
	if err := e.loadRaw(ctx); err != nil || e.raw == nil {
		return nil, err
	}
	if len(e.raw.ScriptShapes()) == 0 {
		return e.ask(ctx, e.raw)
	}
	if textLength(e.raw.Page) < shellText {
		return nil, nil
	}
	r, err := e.ask(ctx, e.raw)
	if fault.Is(err, fault.SchemaMismatch) || err == nil && r.data == nil {
		if err := e.loadRendered(ctx); err != nil {
			return nil, err
		}
		if e.rendered.Root().Text() != e.raw.Root().Text() {
			return nil, nil
		}
	}
	return r, err
}

func textLength(p *dom.Page) int { return len(p.Root().Text()) }

// learn needs the job to be the learner. A lesson that cannot be saved costs a
// later job another, and this one nothing.
func (e *extraction) learn(ctx context.Context, lesson cache.Lesson) {
	if err := e.learner.Learn(ctx, e.x, lesson); err != nil && ctx.Err() == nil {
		e.Log.Warn().Err(err).Str("site", e.site.name).Msg("could not learn from a page")
	}
	e.known = e.learner.Known
	e.Log.Debug().Str("url", e.url).Int("version", e.known.Version).Str("reason", lesson.Reason).Msg("learned")
}

// relearn works an outdated recipe out again from its samples.
func (e *extraction) relearn(ctx context.Context) error {
	if led, err := e.lead(ctx); !led {
		return err
	}
	defer e.resign()
	return storage(e.learner.Learn(ctx, e.x, cache.Lesson{Reason: "worked out again from its samples"}))
}

// prove learns, from a page that replayed in the browser, how to read its HTML.
// It needs the job to be the learner.
func (e *extraction) prove(ctx context.Context, data any) {
	if e.loadRaw(ctx) != nil || e.raw == nil {
		e.site.noteRaw(true)
		return
	}
	_, doubt := e.x.Replay(e.known.Recipe, e.raw.Page, true)
	proved, worthwhile := e.x.Prove(e.known.Recipe, e.raw.Page, data)
	switch {
	case proved != nil:
		if err := e.learner.Save(ctx, proved, "a new script or address was held against the browser"); err != nil && ctx.Err() == nil {
			e.Log.Warn().Err(err).Str("site", e.site.name).Msg("could not learn from a page")
		}
	case worthwhile:
		// The result stays under the version that gave it.
		defer func(k *cache.Known) { e.known = k }(e.known)
		e.learn(ctx, cache.Lesson{Samples: []extractor.Sample{e.rawSample(data)}, Reason: "over plain HTTP, " + doubt.String()})
	}
}

func (e *extraction) rawSample(data any) extractor.Sample {
	return extractor.Sample{Origin: extractor.FromReplay, Raw: e.raw.Page, Data: data}
}
