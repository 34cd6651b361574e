package extractjob

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/skip"
)

func dataOf(r *result) any {
	if r == nil {
		return nil
	}
	return r.data
}

// alike reports whether two results hold the same record, or neither holds one.
func (s *spec) alike(a, b *result) bool {
	one, other := dataOf(a), dataOf(b)
	return (one == nil) == (other == nil) && (one == nil || s.x.Differing(one, other) == nil)
}

// blame is for a page that gave other values by a plan than in a later full load. It may have changed meanwhile, as a stock
// count does, so it is loaded by the plan once more. Either result is nil if that load could not be read.
func (a *auditor) blame(ctx context.Context, known *cache.Known, plan *skip.Plan, omitted, full *result) *skip.Refutation {
	p, _ := a.page.RenderWithout(ctx, &plan.Omission, false) // nil if it fails
	again, proof := a.replayRecord(known, p), &a.site.skips.proof
	switch {
	case p != nil && a.alike(again, full):
	case p == nil && omitted == nil:
		proof.Unclear(plan)
	case omitted == nil || again == nil || dataOf(full) == nil || staysApart(omitted.data, again.data, full.data):
		return proof.Differed(plan)
	default:
		proof.Unclear(plan)
	}
	return nil
}

// staysApart reports whether some value is the same before and after, and another between.
func staysApart(before, after, between any) bool {
	switch first := before.(type) {
	case map[string]any:
		last, _ := after.(map[string]any)
		middle, _ := between.(map[string]any)
		for _, record := range []map[string]any{first, middle} { // either may lack a field
			for name := range record {
				if staysApart(first[name], last[name], middle[name]) {
					return true
				}
			}
		}
		return false
	case []any:
		last, _ := after.([]any)
		middle, _ := between.([]any)
		if len(last) != len(first) || len(middle) != len(first) {
			return len(last) == len(first)
		}
		for i := range first {
			if staysApart(first[i], last[i], middle[i]) {
				return true
			}
		}
		return false
	}
	return reflect.DeepEqual(before, after) && !reflect.DeepEqual(before, between)
}

// overruleSkips is for an audit that has found other values than a page gave without some scripts. It gives no verdict if
// the recipe is at fault.
func (a *auditor) overruleSkips(ctx context.Context, replayed, checked *result) (cache.AuditResult, int64, error) {
	if replayed.plan == nil {
		return "", 0, nil
	}
	full := a.replay(a.recipe.known, a.page.Rendered)
	if a.alike(full, replayed) {
		return "", 0, nil
	}
	if refuted := a.blame(ctx, a.recipe.known, replayed.plan, replayed, cmp.Or(full, checked)); refuted != nil {
		n, err := a.takeBackSkips(ctx, refuted)
		return cache.AuditRetired, n, err
	}
	if a.alike(full, checked) {
		return cache.AuditException, 0, nil
	}
	return "", 0, nil
}

// takeBackSkips takes back the results that a refutation calls into question. If it cannot, the site's next job does.
func (a *auditor) takeBackSkips(ctx context.Context, refuted *skip.Refutation) (n int64, err error) {
	defer func() {
		if err != nil {
			a.site.skips.owe(refuted)
		}
	}()
	// Nobody else knows of the refutation, so a worker that is stopping goes on for as long as it is let.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	span := &cache.Span{Finder: a.job.ID, Since: refuted.Since}
	if refuted.ForGood {
		if span, err = a.openSpan(ctx); err != nil {
			return 0, err
		}
		if !refuted.Since.IsZero() && refuted.Since.Before(span.Since) {
			span.Since = refuted.Since
		}
	}
	defer a.recipe.unlock()
	if err := a.recipe.lockLatest(ctx); err != nil {
		return 0, err
	}
	learner, next := a.recipe.learner, a.recipe.learner.Recipe
	if refuted.ForGood { // no worker is to prove it again, from pages on which it holds
		next = next.WithAllScripts()
	}
	if err := learner.Save(ctx, next, refuted.Reason, span); err != nil {
		return 0, err
	}
	a.recipe.known = learner.Known // or the job's own result would be in the span
	return a.takeBack(ctx, span, nil, refuted.Reason)
}

// owe adds a refutation to what is owed already.
func (s *siteSkips) owe(refuted *skip.Refutation) {
	for {
		if earlier := s.owed.Load(); s.owed.CompareAndSwap(earlier, refuted.With(earlier)) {
			return
		}
	}
}
