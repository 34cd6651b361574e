package extractjob

import (
	"context"
	"slices"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// An auditor checks the recipe for one job, and takes back what it has stored if it turns out wrong. See docs/audits.md.
type auditor struct {
	*scope
	page   *pageload.Target
	recipe *recipeHandle
	asker  *asker
}

// A trigger holds the reasons to audit a replay.
type trigger struct {
	// scheduled is set by the recipe's count of replays, and closing for the job that ends a long batch.
	scheduled, closing bool
	// alarm says what is odd about the values.
	alarm string
}

// due reports whether there is a reason to audit, and a fuller way to read the page: the model, or else the browser.
// partial is set if the page was read over plain HTTP, or without some of its scripts.
func (t trigger) due(hasModel, partial, mayRender bool) bool {
	return (t.scheduled || t.closing || t.alarm != "") && (hasModel || partial && mayRender)
}

// review counts a replay and, when it is due, audits it. It returns the result that is to be stored.
// swap is set if two of its values seem to have changed places.
func (a *auditor) review(ctx context.Context, r *result, swap *extractor.Swap) (_ *result, err error) {
	a.recipe.unlock()
	t := trigger{closing: a.job.Closes}
	if t.scheduled, err = a.site.CountReplay(ctx, a.recipe.known); err != nil {
		return nil, storageFault(err)
	}
	a.site.noteReplayed(a.page.URL)
	if !a.recipe.waited { // the jobs that one learner sets free are alike, and come in a row
		t.alarm = a.site.watch.Observe(a.x, a.recipe.known.Recipe, a.page.URL, r.data)
	}
	if swap != nil {
		t.alarm = swapReason(swap)
	}
	// A job that may have acted cannot be read again to close its batch, so its last row is audited as it goes.
	if a.page.Given && !t.scheduled && t.alarm == "" {
		if t.scheduled, err = a.queue.IsLastOfLongBatch(ctx, a.job); err != nil {
			return nil, storageFault(err)
		}
	}
	if !t.due(a.hasModel, r.page.Raw || r.plan != nil, a.page.MayRender()) {
		return r, nil
	}
	a.log.Debug().Str("url", a.page.URL).Str("alarm", t.alarm).Bool("closing", t.closing).Msg("auditing")
	return a.audit(ctx, r, t.closing || swap != nil)
}

// audit checks a replay and records the finding. One that cannot be done is put off, unless it is required.
func (a *auditor) audit(ctx context.Context, r *result, required bool) (*result, error) {
	_, began, err := a.queue.StartTimes(ctx, a.job)
	if err != nil {
		return nil, storageFault(err)
	}
	audit := cache.Audit{Version: a.recipe.known.Version, Job: a.job.ID, At: began, Result: cache.AuditPassed}
	checked, differences, err := a.check(ctx, a.page, r)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && required:
		return nil, err
	case err != nil:
		// A model or a browser that is away delays only the jobs that cannot do without.
		a.log.Warn().Err(err).Str("url", a.page.URL).Msg("an audit has been put off")
		return r, storageFault(a.site.PostponeAudit(ctx, a.recipe.known))
	case checked == nil:
		return r, nil
	case len(differences) > 0:
		audit.Differences = listed(differences)
		checked.evidence.Asked = "an audit found " + audit.Differences
		if audit.Result, audit.Flagged, err = a.overruleRequests(ctx, r, checked); audit.Result == "" && err == nil {
			audit.Result, audit.Flagged, err = a.overruleSkips(ctx, r, checked)
		}
		if audit.Result == "" && err == nil {
			audit.Result, audit.Flagged, err = a.overrule(ctx, r, checked)
		}
		if err != nil {
			return nil, storageFault(err)
		}
		r = checked
	default:
		r.evidence.Audited = true
		a.site.swaps.Accept(a.x, r.data)
	}
	return r, storageFault(a.site.RecordAudit(ctx, a.recipe.known, audit))
}

// check reads a replayed page again in the fullest way that there is, and says
// how that differs. It returns nil if there is no fuller way.
func (a *auditor) check(ctx context.Context, t *pageload.Target, r *result) (checked *result, differences []string, err error) {
	if err := t.LoadRendered(ctx); err != nil {
		return nil, nil, err
	}
	known := a.recipe.known
	if a.hasModel && !slices.ContainsFunc(a.recipe.examples(), func(e task.Example) bool { return e.URL == t.URL }) {
		checked, err = a.asker.askStrongest(ctx, t.Best(), known)
	} else {
		checked = a.replay(known, t.Best())
	}
	if checked == nil {
		return nil, nil, err
	}
	differences = a.x.Differences(r.data, checked.data)
	if len(differences) > 0 && r.page.Raw && t.Rendered != nil {
		// A page may differ between two loads, as a live price does. Then only the rendered one can be compared.
		again, _ := a.pages.Fetch(ctx, a.job, t.URL) // nil if it fails
		if later := a.replay(known, again); later != nil && len(a.x.Differences(r.data, later.data)) > 0 {
			if r = a.replay(known, t.Rendered); r == nil {
				return nil, nil, nil
			}
			differences = a.x.Differences(r.data, checked.data)
		}
	}
	return checked, differences, nil
}

// overrule learns from an audit that failed, and returns how many results that has taken back. One page can be an
// exception, or have misled the model on purpose, so it takes a second to retire the recipe.
func (a *auditor) overrule(ctx context.Context, replayed, checked *result) (verdict cache.AuditResult, n int64, err error) {
	_ = a.page.LoadRaw(ctx) // a sample can do without
	earlier, fields := a.recipe.known, a.x.Differing(replayed.data, checked.data)
	update := cache.Update{Samples: []extractor.Sample{checked.sample(a.page)}, Reason: checked.evidence.Asked, Audit: true}
	span, err := a.openSpan(ctx)
	if err != nil {
		return "", 0, err
	}
	others, err := a.otherPages(ctx, span)
	if err != nil {
		return "", 0, err
	}
	update.Retire = a.page.Given || len(others) == 0
	for i := 0; i < len(others) && !update.Retire; i++ {
		if sample, wrong := a.recheck(ctx, a.target(others[i])); wrong != nil {
			sample.Confirmed, update.Samples[0].Confirmed = wrong, fields
			update.Samples, update.Retire = append(update.Samples, sample), true
		}
	}
	if err := a.recipe.lockLatest(ctx); err != nil {
		return "", 0, err
	}
	defer a.recipe.unlock()
	var narrowing *search
	if verdict = cache.AuditException; update.Retire {
		verdict, narrowing = cache.AuditRetired, a.newSearch(earlier, fields)
		if a.recipe.known.MayBeWrong(earlier.Version) {
			return verdict, 0, nil // another job has found the same meanwhile
		}
	}
	update.Doubts = func(next *extractor.Recipe, _ []extractor.Sample) *cache.Span {
		// If the page has taught a rule, earlier pages of its kind were misread too.
		if update.Retire || a.x.Reproduces(next, update.Samples[0]) {
			return span
		}
		return nil
	}
	if err := a.recipe.learn(ctx, update); err != nil {
		return "", 0, err
	}
	if span.ID == 0 {
		a.log.Warn().Str("url", a.page.URL).
			Msgf("%s; other pages were read rightly, so this one is learned as an exception", update.Reason)
		return verdict, 0, nil
	}
	n, err = a.takeBack(ctx, span, narrowing, update.Reason)
	return verdict, n, err
}

// recheck audits a page that another job has replayed, and returns the fields in which that was wrong.
func (a *auditor) recheck(ctx context.Context, t *pageload.Target) (sample extractor.Sample, wrong []string) {
	if t.LoadBoth(ctx) != nil {
		return sample, nil
	}
	var r *result
	if a.page.Raw != nil {
		r = a.replay(a.recipe.known, t.Raw)
	}
	if r == nil {
		if r = a.replay(a.recipe.known, t.Rendered); r == nil {
			return sample, nil
		}
	}
	checked, differences, err := a.check(ctx, t, r)
	if err != nil || len(differences) == 0 {
		return sample, nil
	}
	return checked.sample(t), a.x.Differing(r.data, checked.data)
}

// otherPages returns pages to check the recipe on: the latest that it replayed, and then some from all over a span.
func (a *auditor) otherPages(ctx context.Context, span *cache.Span) ([]string, error) {
	const latest, spread = 2, 4
	own := a.page.URL
	others := a.site.othersReplayed(own)
	others = others[:min(len(others), latest)]
	replays, err := a.queue.Replays(ctx, a.recipe.known.ID, span.Since)
	for i, n := 0, min(len(replays), spread); i < n && err == nil; i++ {
		var url string
		url, _, err = a.queue.Stored(ctx, replays[len(replays)-1-i*len(replays)/n].Job)
		if url != own && !slices.Contains(others, url) {
			others = append(others, url)
		}
	}
	if len(others) > 0 || err != nil {
		return others, err
	}
	others, err = a.site.SampleURLs(ctx, a.recipe.known, latest+1)
	return slices.DeleteFunc(others, func(url string) bool { return url == own }), err
}

// learnAndLookBack learns from the model's answer. If that goes against what the recipe took
// for a rule, and the new recipe reads pages that were replayed before in another way, those
// results are taken back. The job must be the learner, and goes on with the new version.
func (a *auditor) learnAndLookBack(ctx context.Context, sample extractor.Sample, reason string) {
	earlier, update := a.recipe.known, cache.Update{Samples: []extractor.Sample{sample}, Reason: reason}
	var span *cache.Span
	var narrowing *search
	if a.x.Contradicts(earlier.Recipe, sample) {
		update.Doubts = func(next *extractor.Recipe, _ []extractor.Sample) *cache.Span {
			span, _ = a.openSpan(ctx) // Postgres is away if it fails, and nothing is learned either
			p := a.page.Best()
			flipped, fields := a.x.DayMonthSwapped(earlier.Recipe, p.Page, p.Raw)
			if fields != nil && a.x.Differing(flipped, sample.Data) == nil {
				narrowing = a.newSearch(earlier, fields)
			} else if span == nil || a.page.Given || !a.changesReplays(ctx, span, next) {
				return nil
			}
			return span
		}
	}
	a.recipe.tryLearn(ctx, a.page.URL, update)
	if a.recipe.known = a.recipe.learner.Known; span != nil && span.ID != 0 {
		if _, err := a.takeBack(ctx, span, narrowing, reason); err != nil {
			a.log.Warn().Err(err).Msg("could not take back a wrong recipe's results yet")
		}
	}
}

// changesReplays reports whether the next recipe reads a page otherwise than the present one has replayed it.
func (a *auditor) changesReplays(ctx context.Context, span *cache.Span, next *extractor.Recipe) bool {
	others, _ := a.otherPages(ctx, span) // it fails as openSpan does
	return slices.ContainsFunc(others, func(url string) bool {
		t, now := a.target(url), a.recipe.known.Recipe
		if now.ReadsRaw() && t.LoadRaw(ctx) == nil && a.replay(a.recipe.known, t.Raw) != nil {
			return a.x.Regressions(now, next, t.Raw.Page, true) != nil
		}
		return t.LoadRendered(ctx) == nil && t.Rendered != nil && a.x.Regressions(now, next, t.Rendered.Page, false) != nil
	})
}
