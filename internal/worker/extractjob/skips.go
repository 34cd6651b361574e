package extractjob

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/skip"
	"github.com/rote/rote/internal/worker/pageload"
)

// siteSkips is what a worker's jobs share about the scripts that a site's pages can do without.
type siteSkips struct {
	proof skip.Proof
	// owed is a refutation whose results have yet to be taken back.
	owed atomic.Pointer[skip.Refutation]
}

// A skipper loads one job's page without the scripts that have no bearing on it, or helps to prove which those are.
type skipper struct {
	*auditor

	// began is zero unless the job has taken a step.
	began time.Time
	step  skip.Step
	plan  *skip.Plan
	// doubted is what the page gave by the plan, if that could not be used.
	doubted *result
}

func (s *skipper) applies() bool {
	p, recipe := s.page, s.recipe.known.Recipe
	// The proof covers the recipe's values: not a page's links, its whole text, or what a job does there.
	covered := !p.NeedsLinks && !p.Photograph && !s.task.Markdown && s.judged == nil && len(s.job.Task.Steps) == 0
	return covered && s.began.IsZero() && p.Rendered == nil && !p.Given && !recipe.NeedsAllScripts()
}

// read returns the page as it loads by a proved plan, if the recipe and the proof are both sure of it. Otherwise the
// caller loads it in full.
func (s *skipper) read(ctx context.Context) (*pageload.Page, error) {
	if !s.applies() {
		return nil, nil
	}
	proof := &s.site.skips.proof
	s.began = time.Now()
	s.step, s.plan = proof.Next(s.page.URL, s.job.Batch, s.job.Closes, s.began)
	if s.step == skip.Omit && s.job.Attempt > 1 { // it may be back because another worker has refuted the same plan
		s.step = skip.Full
	}
	if s.page.Study = s.step == skip.Survey || s.step == skip.Compare; s.step != skip.Omit {
		return nil, nil
	}
	p, err := s.page.RenderWithout(ctx, &s.plan.Omission, false)
	if err != nil {
		return nil, err
	}
	r := s.replayRecord(p)
	if doubt := proof.Doubt(s.plan, skipPage(r)); doubt != "" {
		s.log.Debug().Str("url", s.page.URL).Str("reason", doubt).Msg("the page is loaded again with all its scripts")
		s.doubted = r
		return nil, nil
	}
	return p, nil
}

// replayRecord returns nil unless the recipe finds a record on the page.
func (s *skipper) replayRecord(p *pageload.Page) *result {
	if r := s.replay(s.recipe.known, p); r != nil && r.data != nil {
		return r
	}
	return nil
}

func skipPage(r *result) *skip.Page {
	if r == nil {
		return nil
	}
	p := &skip.Page{Load: r.page.Study, Tree: r.page.Page, Elements: extractor.Elements(r.page.Page, r.evidence.Fields)}
	for _, e := range r.evidence.Fields {
		p.Fields = append(p.Fields, e.Field[strings.LastIndex(e.Field, ".")+1:])
	}
	return p
}

// conclude holds the proof against what the job has made of the full page: the result r, or the fault failed.
func (s *skipper) conclude(ctx context.Context, r *result, failed error) error {
	if s.began.IsZero() {
		return nil
	}
	full, proof := s.page.Rendered, &s.site.skips.proof
	decided := failed == nil && r != nil && r.page == full
	if full == nil || !decided && !fault.Is(failed, fault.Undecided) {
		return s.settle(ctx, nil)
	}
	hasRecord := decided && r.data != nil
	differs := func(omitted *result) bool {
		return omitted != nil && (!hasRecord || len(s.x.Differences(omitted.data, r.data)) > 0)
	}
	switch {
	case s.step == skip.Full && full.Foreign:
		proof.Saw()
	case differs(s.doubted):
		return s.settle(ctx, proof.Differed(s.plan))
	case s.doubted != nil:
		proof.Agreed(s.plan, skipPage(s.doubted))
	}
	if full.Study == nil {
		return s.settle(ctx, nil)
	}
	if hasRecord {
		if err := s.settle(ctx, proof.Observe(full.Study, s.job.Batch, s.began)); err != nil {
			return err
		}
	}
	if s.step != skip.Compare {
		return nil
	}
	p, err := s.page.RenderWithout(ctx, &skip.Omission{Scripts: s.plan.Scripts, Globals: full.Study.Globals}, true)
	omitted := s.replayRecord(p)
	if differs(omitted) {
		return s.settle(ctx, proof.Differed(s.plan))
	}
	// A page that the recipe cannot read in full either says nothing, and nor does a site that has asked for a pause.
	if err == nil && (omitted != nil || hasRecord && r.source == FromReplay) {
		if objection := proof.Compare(s.plan, full.Study, skipPage(omitted)); objection != "" {
			s.log.Debug().Str("url", s.page.URL).Str("reason", objection).Msgf("it needs some scripts of %s", s.plan)
		}
	}
	return nil
}

// settle takes back the results that a refutation calls into question, or those of one that an earlier job could not.
func (s *skipper) settle(ctx context.Context, refuted *skip.Refutation) error {
	owed := &s.site.skips.owed
	if refuted == nil {
		if refuted = owed.Swap(nil); refuted == nil {
			return nil
		}
	}
	_, err := s.takeBackSkips(ctx, refuted)
	if err != nil {
		owed.Store(refuted)
	}
	return storageFault(err)
}

func (a *auditor) takeBackSkips(ctx context.Context, refuted *skip.Refutation) (n int64, err error) {
	span := &cache.Span{Finder: a.job.ID, Since: refuted.Since}
	if refuted.Since.IsZero() {
		span, err = a.openSpan(ctx)
	}
	if err == nil {
		err = a.recipe.lockLatest(ctx)
	}
	defer a.recipe.unlock()
	if err != nil {
		return 0, err
	}
	learner, next := a.recipe.learner, a.recipe.learner.Recipe
	if refuted.Since.IsZero() { // no worker is to prove it again, from pages on which it holds
		next = next.WithAllScripts()
	}
	if err := learner.Save(ctx, next, refuted.Reason, span); err != nil {
		return 0, err
	}
	a.recipe.known = learner.Known // or the job's own result would be in the span
	return a.takeBack(ctx, span, nil, refuted.Reason)
}

// overruleSkips is for an audit that has found other values than a page gave without some scripts. It gives no verdict if
// the recipe reads the same from the full page, so that the recipe is at fault.
func (a *auditor) overruleSkips(ctx context.Context, replayed *result) (cache.AuditResult, int64, error) {
	if replayed.plan == nil {
		return "", 0, nil
	}
	if full := a.replay(a.recipe.known, a.page.Rendered); full != nil && a.x.Differing(full.data, replayed.data) == nil {
		return "", 0, nil
	}
	n, err := a.takeBackSkips(ctx, a.site.skips.proof.Differed(replayed.plan))
	return cache.AuditRetired, n, err
}

// replayOmitting is tryRendered's first try. It returns neither a result nor an error if the page has to be loaded in full.
func (e *extraction) replayOmitting(ctx context.Context) (*result, error) {
	p, err := e.skipper.read(ctx)
	r := e.replayOwn(p)
	if r == nil || e.swap != nil {
		return nil, err
	}
	if e.page.Seen != nil {
		if err := e.page.Seen(p.Page); err != nil {
			return nil, err
		}
	}
	r.plan, r.evidence.Without = e.skipper.plan, e.skipper.plan.Parties
	return e.auditor.review(ctx, r, nil)
}
