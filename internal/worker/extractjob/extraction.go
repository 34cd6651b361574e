package extractjob

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/worker/pageload"
)

// An extraction is the reading of one page. It chooses how, and hands each part of the work to the type for it.
type extraction struct {
	scope
	page      *pageload.Target
	recipe    recipeHandle
	asker     asker
	auditor   auditor
	teacher   teacher
	keeper    keeper
	requester requester
	skipper   skipper

	// doubt is why the page could not be replayed when that was last tried.
	doubt doubt
	// swap is set if two of the page's values seem to have changed places, by the recipe in swapSeenBy.
	swap       *extractor.Swap
	swapSeenBy *cache.Known
}

func (e *extraction) run(ctx context.Context) queue.Outcome {
	if o, ok := e.keeper.reuse(ctx); ok {
		return o
	}
	defer e.recipe.unlock()
	var r *result
	err := e.page.Failed
	if e.task.Markdown {
		r, err = e.readMarkdown(ctx)
	}
	for r == nil && err == nil {
		r, err = e.try(ctx)
	}
	if e.recipe.unlock(); fault.Is(err, fault.DocumentScanned) {
		return e.outcome(e.readScan(ctx, err)) // it is not kept: a file with the same text may have other pictures
	}
	if unsettled := e.skipper.conclude(ctx, r, err); unsettled != nil {
		r, err = nil, unsettled
	}
	if p := e.page.Rendered; p != nil && r != nil && r.data != nil {
		e.site.requests.fetches.Store(p.Fetches)
	}
	switch {
	case err != nil:
	case r.data == nil:
		err = noRecord(r.page.Page, r.why)
	case e.judged != nil && r.source == FromReplay:
		err = e.addJudged(ctx, r)
	}
	o := e.keeper.remember(ctx, e.outcome(r, err), r)
	if err == nil && e.onlyReplayed(r) {
		r.page.Release()
	}
	return o
}

// onlyReplayed reports whether nothing but one replay has seen the result's page, so that nothing can have kept it.
func (e *extraction) onlyReplayed(r *result) bool {
	p := e.page
	return r.source == FromReplay && r.rawOnly && r.by == nil && r.page == p.Raw && p.Rendered == nil && p.Disposable &&
		!e.task.Markdown && !e.recipe.waited && e.asker.meter.Calls == 0
}

// try goes from the cheapest way to read the page to the most expensive. It returns
// neither a result nor an error if the recipe has changed, and it is to start over.
func (e *extraction) try(ctx context.Context) (*result, error) {
	if e.allJudged {
		if err := e.probe(ctx); err != nil {
			return nil, err
		}
		return e.askAndLearn(ctx)
	}
	if err := e.recipe.refresh(ctx); err != nil {
		return nil, err
	}
	if ready, err := e.teacher.prepare(ctx); !ready {
		return nil, err
	}
	if e.recipe.known.Excludes(e.job.ID) && e.hasModel {
		return e.askOnly(ctx)
	}
	recipe := e.recipe.known.Recipe
	if cold := !recipe.ReadsRaw() && !recipe.ReadsRendered() && e.hasModel && !e.site.unlearnable(); !cold {
		e.recipe.unlockRow()
	} else if !e.recipe.rowLocked && e.recipe.learner == nil {
		return nil, e.recipe.lockRow(ctx)
	}
	if err := e.probe(ctx); err != nil {
		return nil, err
	}
	if e.page.MayFetch() && (recipe.ReadsRaw() || e.page.Raw != nil) {
		if err := e.page.LoadRaw(ctx); err != nil {
			return nil, err
		}
		if r := e.replayOwn(e.page.Raw); r != nil {
			r.rawOnly = true
			return e.auditor.review(ctx, r, e.swap)
		}
	}
	if r, err := e.requester.replay(ctx); err != nil {
		return nil, err
	} else if r != nil {
		if r, _ = e.doubtIfUnsound(r.page, r, doubt{}); r != nil {
			return e.auditor.review(ctx, r, nil)
		}
	}
	if e.page.MayRender() && (recipe.ReadsRendered() || e.page.Rendered != nil) {
		if r, again, err := e.tryRendered(ctx); r != nil || again || err != nil {
			return r, err
		}
	}
	if !e.hasModel {
		return e.shareOrFail(ctx)
	}
	if !e.site.unlearnable() {
		if locked, err := e.recipe.lock(ctx); !locked {
			return nil, err
		}
	}
	return e.shareOrAsk(ctx)
}

// probe keeps a page that is no HTML from the browser, on a site that has not yet been seen to need one.
func (e *extraction) probe(ctx context.Context) error {
	var recipe *extractor.Recipe
	if e.recipe.known != nil {
		recipe = e.recipe.known.Recipe
	}
	// Where both hold, the page is about to be fetched anyway. Where neither does, the task asks for the browser.
	if recipe.HasRendered() || e.site.servesHTML.Load() || e.page.MayFetch() == recipe.ReadsRaw() {
		return nil
	}
	err := e.page.Probe(ctx)
	if err == nil && !e.page.NotHTML() && (e.allJudged || !e.page.MayFetch()) {
		e.site.servesHTML.Store(true)
	}
	return err
}

// tryRendered replays in the browser. If that may teach how to do without it,
// only one job at a time does so: what it learns can spare the others a render.
func (e *extraction) tryRendered(ctx context.Context) (r *result, again bool, err error) {
	proving := e.page.MayFetch() && e.recipe.known.Recipe.MayProve(e.page.Raw.Tree()) && !e.site.unlearnable()
	sampling, queued := false, false
	if !proving {
		sampling, queued = e.requester.wantsSample()
	}
	if e.page.Record = sampling; proving || queued {
		if locked, err := e.recipe.lock(ctx); !locked {
			return nil, true, err
		}
	} else if !sampling {
		if r, err := e.replayOmitting(ctx); r != nil || err != nil {
			return r, false, err
		}
	}
	if err := e.page.LoadRendered(ctx); err != nil {
		return nil, false, err
	}
	if r = e.replayOwn(e.page.Best()); r == nil {
		return nil, false, nil
	}
	if proving {
		e.recipe.proveRaw(ctx, e.page, r.data)
	} else if sampling && r.data != nil && e.swap == nil && e.page.Rendered != nil && r.page.CutShort == "" {
		e.recipe.warn(ctx, e.requester.learn(ctx, r.data))
	}
	r, err = e.auditor.review(ctx, r, e.swap)
	return r, false, err
}

// replayOwn is replay for the page whose values are to be stored, which are watched for two
// fields that change places. A model audits such a page. With none, it is in doubt.
func (e *extraction) replayOwn(p *pageload.Page) *result {
	if p == nil {
		return nil
	}
	known := e.recipe.known
	reading, unsure := e.x.Replay(known.Recipe, p.Page, p.Raw)
	if e.swapSeenBy != known || e.swap == nil {
		e.swapSeenBy, e.swap = known, e.site.swaps.Observe(e.x, known.Recipe, reading, unsure)
	}
	if e.swap != nil && !e.hasModel {
		e.doubt = doubt{swapReason(e.swap), &extractor.Partial{Data: reading.Data, Doubtful: e.swap.Fields}}
		return nil
	}
	r, d := e.accept(p, reading, unsure)
	r, d = e.doubtIfUnsound(p, r, d)
	e.doubt = cmp.Or(d, e.doubt)
	return r
}

func swapReason(swap *extractor.Swap) string {
	return strings.Join(swap.Fields, " and ") + " seem to have changed places"
}

// withoutModel is what is left to do about a page in doubt when there is no model. It returns nil if the recipe has changed.
func (e *extraction) withoutModel(ctx context.Context) error {
	if changed, err := e.teacher.refute(ctx, e.swap); changed || err != nil {
		return err
	}
	if changed, err := e.teacher.repair(ctx, e.doubt.reason); changed || err != nil {
		return err
	}
	e.site.noteMiss(e.recipe.known.Recipe.Progress())
	if e.doubt.reason == "" {
		if err := e.page.LoadBoth(ctx); err != nil {
			return err
		}
		_, e.doubt = e.replayOrDoubt(e.recipe.known, e.page.Best())
	}
	return fault.New(fault.Undecided, "%s. Add this page to the task's examples, or set OPENAI_API_KEY",
		cmp.Or(e.doubt.reason, "the examples do not decide this page"))
}

// askAndLearn asks the model about the page, and learns from its answer.
func (e *extraction) askAndLearn(ctx context.Context) (*result, error) {
	r, err := e.askWithoutBrowser(ctx)
	if r == nil && err == nil {
		load := e.page.LoadRaw
		if e.page.MayRender() {
			load = e.page.LoadRendered
		}
		if err := load(ctx); err != nil {
			return nil, err
		}
		r, err = e.asker.ask(ctx, e.page.Best(), e.recipe.known)
	}
	if (e.asker.meter.Calls > 0 || r != nil && r.kept != "") && !e.allJudged {
		defer func() { e.site.noteMiss(e.recipe.known.Recipe.Progress()) }()
	}
	if err != nil {
		return nil, err
	}
	e.teacher.uphold(r)
	if r.kept != "" { // as a sample, it would only confirm itself
		return r, nil
	}
	if e.allJudged {
		r.evidence.Asked = "every field takes judgement"
		return r, nil
	}
	r.evidence.Asked = cmp.Or(e.doubt.reason, "the recipe has yet to be confirmed on enough pages")
	if e.recipe.tryLock(ctx) && (r.incomplete == "" || r.page.CutShort != "" && !r.textCut) {
		_ = e.page.LoadRaw(ctx) // a sample can do without
		e.auditor.learnAndLookBack(ctx, r.sample(e.page), r.evidence.Asked)
	}
	return r, nil
}

// askOnly is for a row from before the point at which its batch's pages change their ways.
// The recipe is that of the later rows, and is neither used for it nor taught by it.
func (e *extraction) askOnly(ctx context.Context) (*result, error) {
	e.recipe.unlock()
	if err := e.page.LoadBoth(ctx); err != nil {
		return nil, err
	}
	r, err := e.asker.ask(ctx, e.page.Best(), &cache.Known{Mistakes: e.recipe.known.Mistakes})
	if err == nil && r.kept == "" {
		r.evidence.Asked = "the later rows of its batch are read in another way"
	}
	return r, err
}

// askWithoutBrowser tries a site's only page over plain HTTP. It returns neither a
// result nor an error if the browser is needed after all.
func (e *extraction) askWithoutBrowser(ctx context.Context) (*result, error) {
	p, known := e.page, e.recipe.known
	if !p.MayRender() || !p.MayFetch() || p.Rendered != nil || known != nil && known.Recipe.HasRendered() || !e.isLone(ctx) {
		return nil, nil
	}
	if err := p.LoadRaw(ctx); err != nil || p.Raw == nil {
		return nil, err
	}
	scripted := len(p.Raw.ScriptShapes()) > 0
	if isShell(p.Raw) {
		return nil, nil
	}
	r, err := e.asker.ask(ctx, p.Raw, known)
	if scripted && (fault.Is(err, fault.SchemaMismatch) || err == nil && r.data == nil) {
		if err := p.LoadRendered(ctx); err != nil || p.Rendered.Root().Text() != p.Raw.Root().Text() {
			return nil, err
		}
	}
	return r, err
}

// isShell reports whether a page has so little text that its scripts may have yet to fill it.
func isShell(raw *pageload.Page) bool {
	const minText = 300
	return len(raw.ScriptShapes()) > 0 && len(raw.Root().Text()) < minText
}

// addJudged adds the fields that take judgement to a record that was replayed.
func (e *extraction) addJudged(ctx context.Context, r *result) error {
	p := r.page
	if p.Raw && len(p.ScriptShapes()) > 0 && e.page.MayRender() {
		// The proof for plain HTTP covers the other fields only.
		if err := e.page.LoadRendered(ctx); err != nil {
			return err
		}
		p = e.page.Rendered
	}
	record, _ := r.data.(map[string]any)
	if r.rawOnly = r.rawOnly && p == r.page; e.keeper.judgedBefore(ctx, p, r) {
		return e.validate(record)
	}
	if err := e.asker.judge(ctx, p, e.recipe.known, record); err != nil {
		return err
	}
	r.evidence.Asked = "these fields take judgement: " + strings.Join(e.task.Judge, ", ")
	return e.validate(record)
}

func (e *extraction) outcome(r *result, err error) queue.Outcome {
	usage, partial := e.asker.meter.Usage, e.doubt.partial
	if rejected, ok := errors.AsType[rejectedError](err); ok {
		err, partial = rejected.error, &extractor.Partial{Data: rejected.data}
	}
	o := queue.Outcome{Err: err}
	o.ModelCalls, o.PromptTokens, o.CompletionTokens = usage.Calls, usage.PromptTokens, usage.CompletionTokens
	if known := e.recipe.known; known != nil {
		o.Recipe, o.RecipeVersion = known.ID, known.Version
	}
	if p := e.page.Best(); p != nil {
		o.Engine = p.Engine()
	}
	if r == nil {
		stored := views.Evidence{Partial: e.salvage(partial, err)}
		if usage.Calls > 0 {
			stored.Asked = e.doubt.reason
		}
		if stored.Asked != "" || stored.Partial != nil {
			o.Evidence = stored.JSON()
		}
		return o
	}
	if r.by != nil {
		o.Recipe, o.RecipeVersion = r.by.ID, r.by.Version
	}
	r.evidence.Partial = e.salvage(partial, err)
	o.Source, o.Engine, o.Evidence = r.source, r.page.Engine(), r.evidence.JSON()
	if err == nil {
		o.Incomplete = cmp.Or(r.page.CutShort, r.incomplete)
		o.Data, o.Err = encode(e.task.Shape(), r.data)
	}
	return o
}
