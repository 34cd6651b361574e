package worker

import (
	"context"
	"slices"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// vouch counts a replay and, when it is due, audits it. It returns the result
// that is to be stored.
func (e *extraction) vouch(ctx context.Context, r *result) (*result, error) {
	e.resign()
	due, err := e.site.Replayed(ctx, e.known)
	if err != nil {
		return nil, storage(err)
	}
	e.site.noteReplayed(e.url)
	var alarm string
	if !e.waited { // the jobs that one lesson sets free are alike, and come in a row
		alarm = e.site.watch.See(e.x, e.known.Recipe, e.url, r.data)
	}
	if e.trade != nil {
		alarm = e.tradeDoubt()
	}
	// A job that may have acted cannot be read again to close its batch, so its last row is audited as it goes.
	if e.given && !due && alarm == "" {
		if due, err = queue.New(e.DB).IsLastOfMany(ctx, e.job); err != nil {
			return nil, storage(err)
		}
	}
	if !due && alarm == "" && !e.job.Closes || !e.model.Ready() && (!r.page.raw || !e.mayRender()) {
		return r, nil
	}
	e.Log.Debug().Str("url", e.url).Str("alarm", alarm).Bool("closing", e.job.Closes).Msg("auditing")
	audit := cache.Audit{Version: e.known.Version, Job: e.job.ID, Result: cache.AuditPassed}
	if _, audit.At, err = queue.New(e.DB).Began(ctx, e.job); err != nil {
		return nil, storage(err)
	}
	checked, differences, err := e.check(ctx, r)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && (e.job.Closes || e.trade != nil):
		return nil, err
	case err != nil:
		// A model or a browser that is away delays only the jobs that cannot do without.
		e.Log.Warn().Err(err).Str("url", e.url).Msg("an audit has been put off")
		return r, storage(e.site.Postpone(ctx, e.known))
	case checked == nil:
		return r, nil
	case len(differences) > 0:
		audit.Differences = listed(differences)
		checked.evidence.Asked = "an audit found " + audit.Differences
		if err := e.overrule(ctx, r, checked, &audit); err != nil {
			return nil, storage(err)
		}
		r = checked
	default:
		r.evidence.Audited = true
		e.site.trades.Accept(e.x, r.data)
	}
	return r, storage(e.site.Record(ctx, e.known, audit))
}

// check reads a replayed page again in the fullest way that there is, and says
// how that differs. It returns nil if there is no fuller way.
func (e *extraction) check(ctx context.Context, r *result) (*result, []string, error) {
	if err := e.loadRendered(ctx); err != nil {
		return nil, nil, err
	}
	var checked *result
	if e.model.Ready() && !slices.ContainsFunc(e.examples(), func(example task.Example) bool { return example.URL == e.url }) {
		var err error
		if checked, err = e.ask(ctx, e.best()); err != nil {
			return nil, nil, err
		}
	} else if checked = e.replay(e.best()); checked == nil {
		return nil, nil, nil
	}
	differences := e.x.Differences(r.data, checked.data)
	if len(differences) > 0 && r.page.raw && e.rendered != nil {
		// A page may differ between two loads, as a live price does.
		if again, err := e.fetch(ctx, e.job, e.url); err == nil {
			if later := e.replay(again); later != nil && len(e.x.Differences(r.data, later.data)) > 0 {
				rendered := e.replay(e.rendered)
				if rendered == nil {
					return nil, nil, nil
				}
				differences = e.x.Differences(rendered.data, checked.data)
			}
		}
	}
	return checked, differences, nil
}

// overrule learns from an audit that failed. One page can be an exception, or
// have misled the model on purpose, so it takes a second to retire the recipe.
func (e *extraction) overrule(ctx context.Context, replayed, checked *result, audit *cache.Audit) error {
	_ = e.loadRaw(ctx) // a sample can do without
	earlier, fields := e.known, e.x.Differing(replayed.data, checked.data)
	lesson := cache.Lesson{Samples: []extractor.Sample{e.lessonOf(checked)}, Reason: checked.evidence.Asked, Audit: true}
	others, err := e.otherPages(ctx)
	if err != nil {
		return err
	}
	lesson.Retire = e.given || len(others) == 0
	for i := 0; i < len(others) && !lesson.Retire; i++ {
		if sample, wrong := e.other(others[i]).recheck(ctx, e.raw != nil); wrong != nil {
			sample.Confirmed, lesson.Samples[0].Confirmed = wrong, fields
			lesson.Samples, lesson.Retire = append(lesson.Samples, sample), true
		}
	}
	if err := e.mustLead(ctx); err != nil {
		return err
	}
	defer e.resign()
	if audit.Result = cache.AuditException; lesson.Retire {
		audit.Result = cache.AuditRetired
	}
	if lesson.Retire && e.known.Distrusts(earlier.Version) {
		return nil // another job has found the same meanwhile
	}
	span, err := e.openSpan(ctx)
	if err != nil {
		return err
	}
	lesson.Doubts = func(next *extractor.Recipe, _ []extractor.Sample) *cache.Span {
		// If the page has taught a rule, earlier pages of its kind were misread too.
		if lesson.Retire || e.x.Upholds(next, lesson.Samples[0]) {
			return span
		}
		return nil
	}
	if err := e.learner.Learn(ctx, e.x, lesson); err != nil {
		return err
	}
	if span.ID == 0 {
		e.Log.Warn().Str("url", e.url).Msgf("%s; other pages were read rightly, so this one is learned as an exception", lesson.Reason)
		return nil
	}
	var search *search
	if lesson.Retire {
		search = e.newSearch(earlier, fields)
	}
	audit.Flagged, err = e.takeBack(ctx, span, search, lesson.Reason)
	return err
}

func (e *extraction) lessonOf(checked *result) extractor.Sample {
	if checked.source == fromModel {
		return e.sampleOf(checked)
	}
	return e.rawSample(checked.data)
}

// recheck audits a page that another job has replayed, and returns the fields in which that was wrong.
func (e *extraction) recheck(ctx context.Context, raw bool) (sample extractor.Sample, wrong []string) {
	if e.loadBoth(ctx) != nil {
		return sample, nil
	}
	var r *result
	if raw {
		r = e.replay(e.raw)
	}
	if r == nil {
		if r = e.replay(e.rendered); r == nil {
			return sample, nil
		}
	}
	checked, differences, err := e.check(ctx, r)
	if err != nil || len(differences) == 0 {
		return sample, nil
	}
	return e.lessonOf(checked), e.x.Differing(r.data, checked.data)
}
