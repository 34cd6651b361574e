package extractjob

import (
	"context"
	"slices"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/worker/pageload"
)

// A sharedReading is one job's use of its task's shared recipe, on a site that has no recipe of its own yet. It stands in
// for a question to the model, on the very form of the page that the model would be shown. See docs/many-sites.md.
type sharedReading struct {
	*extraction
	entry *cache.Entry
	known *cache.Known
	// form is the page that is read, and surface its index.
	form    *pageload.Page
	surface *extractor.Surface
}

// shareOrAsk reads a page that its own site's recipe cannot: by what other sites have taught, or else by asking.
func (e *extraction) shareOrAsk(ctx context.Context) (*result, error) {
	s, r, err := e.tryShared(ctx)
	if r != nil || err != nil {
		return r, err
	} else if s == nil {
		return e.askAndLearn(ctx)
	}
	leave, r, err := s.awaitTurn(ctx)
	if err != nil {
		return nil, err
	} else if r != nil {
		return s.review(ctx, r)
	}
	defer leave()
	e.sharing.gate.noteQuestion()
	if r, err = e.askAndLearn(ctx); err == nil && r.incomplete == "" && r.kept == "" {
		_, failure := s.learn(ctx, r, r.evidence.Asked, nil)
		e.recipe.warn(ctx, failure)
	}
	return r, err
}

// awaitTurn waits for a place at the gate, unless the answers that come meanwhile teach the page. A page that lacks only
// evidence lets the others go first once, since those that must be asked about anyway may bring it.
func (s *sharedReading) awaitTurn(ctx context.Context) (leave func(), r *result, err error) {
	for yielded := false; ; yielded = true {
		if leave, err = s.sharing.gate.enter(ctx, s.job, s.known.Recipe.Lessons()); err != nil {
			return nil, nil, err
		}
		earlier := s.known
		if s.known, err = s.entry.Current(ctx); err == nil && s.known != earlier {
			r = s.replay()
		}
		if err == nil && r == nil && (yielded || !s.x.MayComeToShare(s.known.Recipe, s.surfaceOf(s.form))) {
			return leave, nil, nil
		}
		if leave(); err != nil || r != nil {
			return nil, r, storageFault(err)
		}
	}
}

// shareOrFail is shareOrAsk for a worker with no model. It returns neither a result nor an error if the site's recipe
// has changed.
func (e *extraction) shareOrFail(ctx context.Context) (*result, error) {
	s, r, err := e.tryShared(ctx)
	switch {
	case r != nil || err != nil:
		return r, err
	case s != nil && s.known.Recipe != nil && e.recipe.known.Recipe == nil:
		return nil, fault.New(fault.Undecided, "none of the task's examples is from %s, and other sites do not "+
			"decide its page (%s): add this page as one, or set OPENAI_API_KEY", e.site.name, e.doubt.reason)
	}
	return nil, e.withoutModel(ctx)
}

// tryShared returns no sharedReading if the page takes no part, and no result if it is in doubt.
func (e *extraction) tryShared(ctx context.Context) (s *sharedReading, r *result, err error) {
	entry := e.sharedEntry(ctx)
	if entry == nil {
		return nil, nil, nil
	}
	s = &sharedReading{extraction: e, entry: entry}
	if s.form, err = firstLook(ctx, e.page, e.isLone(ctx) && !e.recipe.known.Recipe.HasRendered()); err != nil {
		return nil, nil, err
	}
	if e.page.NotHTML() || s.form.CutShort != "" || s.form.Root().Size() > maxSharedNodes {
		return nil, nil, nil
	}
	if s.known, err = entry.Current(ctx); err == nil && e.job.Attempt > 1 { // its result may have been taken back
		s.known, err = entry.AsOf(ctx, e.recipe.began)
	}
	if err != nil {
		return nil, nil, storageFault(err)
	}
	if err := s.teachExamples(ctx); err != nil {
		return nil, nil, err
	}
	if r = s.replay(); r != nil {
		r, err = s.review(ctx, r)
	}
	return s, r, err
}

// firstLook loads the form of a page that a model is shown first. With plain, that is its HTML if that has the text.
func firstLook(ctx context.Context, t *pageload.Target, plain bool) (*pageload.Page, error) {
	if t.Rendered == nil && (plain || !t.MayRender()) {
		if err := t.LoadRaw(ctx); err != nil {
			return nil, err
		}
		if t.Raw != nil && (!t.MayRender() || !isShell(t.Raw)) {
			return t.Raw, nil
		}
	}
	err := t.LoadRendered(ctx)
	return t.Best(), err
}

// replay returns nil, and says why in the job's doubt, unless the shared recipe is sure of the page.
func (s *sharedReading) replay() *result {
	if s.recipe.known.Recipe != nil { // the site has been in doubt before, and may be unlike others in ways that do not show
		return nil
	}
	reading, unsure := s.x.ReplayShared(s.known.Recipe, s.surfaceOf(s.form))
	r, d := s.accept(s.form, reading, unsure)
	if r, d = s.doubtIfUnsound(s.form, r, d); r == nil {
		s.doubt = doubt{reason: d.reason}
		return nil
	}
	r.by = s.known
	return r
}

func (s *sharedReading) surfaceOf(p *pageload.Page) *extractor.Surface {
	if p != s.form {
		return extractor.NewSurface(p.Page)
	}
	if s.surface == nil {
		s.surface = extractor.NewSurface(p.Page)
	}
	return s.surface
}

// review counts a replay and, when it is due, audits it. It returns the result that is to be stored.
func (s *sharedReading) review(ctx context.Context, r *result) (*result, error) {
	s.recipe.unlock()
	s.site.sharedReplays.Add(1)
	due, err := s.entry.CountSharedReplay(ctx, s.known)
	if err != nil || !s.hasModel || !due && !s.job.Closes {
		return r, storageFault(err)
	}
	_, began, err := s.queue.StartTimes(ctx, s.job)
	if err != nil {
		return nil, storageFault(err)
	}
	checked, err := s.asker.askStrongest(ctx, s.form, s.recipe.known)
	if err != nil && (s.job.Closes || ctx.Err() != nil) {
		return nil, err
	} else if err != nil {
		s.log.Warn().Err(err).Str("url", s.page.URL).Msg("an audit has been put off")
		return r, storageFault(s.entry.PostponeSharedAudit(ctx, s.known))
	}
	audit := cache.Audit{Version: s.known.Version, Job: s.job.ID, At: began, Result: cache.AuditPassed}
	fields, reason := s.x.Differing(r.data, checked.data), "an audit agreed"
	var wrong []extractor.Evidence
	for _, e := range r.evidence.Fields {
		if slices.Contains(fields, e.Field) {
			wrong = append(wrong, e)
		}
	}
	if len(fields) == 0 {
		r.evidence.Audited = true
	} else {
		audit.Result, audit.Differences = cache.AuditRetired, listed(s.x.Differences(r.data, checked.data))
		reason = "an audit found " + audit.Differences
		checked.evidence.Asked, r = reason, checked
		if s.recipe.tryLock(ctx) { // so that the site is not read by other sites' locators again
			s.auditor.learnAndLookBack(ctx, checked.sample(s.page), reason)
			s.recipe.unlock()
		}
	}
	if audit.Flagged, err = s.learn(ctx, checked, reason, wrong); err != nil {
		return nil, storageFault(err)
	}
	return r, storageFault(s.entry.RecordAudit(ctx, s.known, audit))
}
