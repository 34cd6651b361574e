package extractjob

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/skip"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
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
	// omitted is the page as it loaded by the plan, for as long as that is to be held against a full load. The recipe in
	// readWith has made reading of it, which is nil unless that is a record.
	omitted  *pageload.Page
	readWith *cache.Known
	reading  *result
}

func (s *skipper) applies() bool {
	p, recipe := s.page, s.recipe.known.Recipe
	// The proof covers the recipe's values: not a page's links, its whole text, or what a job does there.
	covered := !p.NeedsLinks && !p.Photograph && !s.task.Markdown && s.judged == nil &&
		len(s.job.Task.Steps)+len(s.job.Task.Pins) == 0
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
	s.omitted, s.readWith, s.reading = p, s.recipe.known, s.replayRecord(s.recipe.known, p)
	if doubt := proof.Doubt(s.plan, s.skipPage(s.reading)); doubt != "" {
		s.log.Debug().Str("url", s.page.URL).Str("reason", doubt).Msg("the page is loaded again with all its scripts")
		return nil, nil
	}
	return p, nil
}

// replayRecord returns nil unless the recipe finds a record on the page.
func (s *spec) replayRecord(known *cache.Known, p *pageload.Page) *result {
	if r := s.replay(known, p); r != nil && r.data != nil {
		return r
	}
	return nil
}

func (s *spec) skipPage(r *result) *skip.Page {
	if r == nil {
		return nil
	}
	fields := r.evidence.Fields
	p := &skip.Page{Load: r.page.Study, Tree: r.page.Page, Elements: extractor.Elements(r.page.Page, fields)}
	p.Found, p.Lacks = map[string]bool{}, firstGap(s.task.Shape(), r.data)
	for _, e := range fields {
		p.Fields = append(p.Fields, e.Field[strings.LastIndex(e.Field, ".")+1:])
		isItem := func(inner extractor.Evidence) bool { return strings.HasPrefix(inner.Field, e.Field+"[]") }
		if p.Found[e.Field] = e.Element != "" || slices.ContainsFunc(fields, isItem); !p.Found[e.Field] {
			p.Lacks = cmp.Or(e.Field, "the list")
		}
	}
	return p
}

// firstGap names a field that has no value, or returns "". Evidence shows that only for the first record of a list.
func firstGap(shape *task.Shape, data any) (name string) {
	if items, _ := data.([]any); shape.Item != nil {
		for _, item := range items {
			name = cmp.Or(name, firstGap(shape.Item, item))
		}
	}
	record, _ := data.(map[string]any)
	for _, field := range shape.Fields {
		if record[field.Name] == nil {
			return field.Name
		}
		name = cmp.Or(name, firstGap(field, record[field.Name]))
	}
	return name
}

// conclude holds the proof against what the job has made of the full page: the result r, or the fault failed.
func (s *skipper) conclude(ctx context.Context, r *result, failed error) error {
	if s.began.IsZero() {
		return nil
	}
	skips, known := &s.site.skips, s.recipe.known
	found := s.weigh(ctx, r, failed)
	refuted := found.With(skips.owed.Swap(nil)).With(skips.proof.Overdue(s.job.Batch))
	if refuted == nil {
		return nil
	}
	_, err := s.takeBackSkips(ctx, refuted)
	if found == nil { // the job's own result may be one of those that are to be read again
		s.recipe.known = known
	}
	return storageFault(err)
}

// weigh gives the proof the job's loads, and returns what those refute.
func (s *skipper) weigh(ctx context.Context, r *result, failed error) (refuted *skip.Refutation) {
	full, proof := s.page.Rendered, &s.site.skips.proof
	decided := failed == nil && r != nil && r.page == full
	if !decided {
		r = nil
	}
	switch {
	case full == nil:
		return nil
	case s.omitted != nil:
		// If the recipe reads both loads alike, a fault is its own.
		replayed := s.replay(s.readWith, full)
		switch whole := cmp.Or(replayed, r); {
		case replayed == nil && (s.reading == nil || r == nil && !fault.Is(failed, fault.Undecided)):
		case !s.alike(s.reading, whole):
			return s.blame(ctx, s.readWith, s.plan, s.reading, whole)
		case s.reading != nil:
			proof.Agreed(s.plan, s.skipPage(s.reading))
		}
		return nil
	case !decided && !fault.Is(failed, fault.Undecided):
		return nil
	case s.step == skip.Full && full.Foreign:
		proof.Saw()
	}
	if full.Study != nil && dataOf(r) != nil {
		refuted = proof.Observe(full.Study, s.job.Batch, s.began)
	}
	if full.Study != nil && s.step == skip.Compare {
		refuted = s.compare(ctx, r).With(refuted)
	}
	return refuted
}

// compare loads the page by the plan, after the job has made r of it in full.
func (s *skipper) compare(ctx context.Context, r *result) *skip.Refutation {
	full, known := s.page.Rendered, s.recipe.known
	p, err := s.page.RenderWithout(ctx, &skip.Omission{Scripts: s.plan.Scripts, Globals: full.Study.Globals}, true)
	omitted, replayed := s.replayRecord(known, p), s.replayRecord(known, full)
	// A page that the recipe cannot read in full either says nothing, and nor does a site that has asked for a pause.
	if err != nil || omitted == nil && replayed == nil {
		return nil
	}
	if whole := cmp.Or(replayed, r); !s.alike(omitted, whole) {
		if later := s.target(s.page.URL); later.LoadRendered(ctx) == nil {
			if whole = s.replayRecord(known, later.Rendered); s.alike(omitted, whole) {
				return nil // the page has changed since its first load
			}
		}
		return s.blame(ctx, known, s.plan, omitted, whole)
	}
	objection, refuted := s.site.skips.proof.Compare(s.plan, full.Study, s.skipPage(omitted))
	if objection != "" {
		s.log.Debug().Str("url", s.page.URL).Str("reason", objection).Msgf("it needs some scripts of %s", s.plan)
	}
	return refuted
}

// replayOmitting is tryRendered's first try. It returns neither a result nor an error if the page has to be loaded in full.
func (e *extraction) replayOmitting(ctx context.Context) (*result, error) {
	s := &e.skipper
	p, err := s.read(ctx)
	if p == nil {
		return nil, err
	}
	doubt := e.doubt
	r := e.replayOwn(p)
	if r == nil || e.swap != nil {
		e.doubt = doubt
		// A swap stands only if the full page shows it too. It is then not counted a second time.
		if err = e.page.LoadRendered(ctx); !e.alike(s.reading, e.replay(s.readWith, e.page.Rendered)) {
			e.swap = nil
		}
		return nil, err
	}
	if e.page.Seen != nil {
		if err := e.page.Seen(p.Unmasked()); err != nil {
			return nil, err
		}
	}
	r.plan, r.evidence.Without = s.plan, s.plan.Parties
	reviewed, err := e.auditor.review(ctx, r, nil)
	if err == nil && reviewed == r && e.page.Rendered != nil && !r.evidence.Audited {
		return nil, nil // an audit could not read the full page, so that is in doubt
	}
	s.omitted = nil
	return reviewed, err
}
