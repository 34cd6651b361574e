package worker

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/queue"
	"github.com/rote/rote/task"
)

// secondOpinions is how many other pages are checked after one has failed its audit.
const secondOpinions = 2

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
	if !due && alarm == "" || !e.model.Ready() && (!r.page.raw || !e.mayRender()) {
		return r, nil
	}
	e.Log.Debug().Str("url", e.url).Str("alarm", alarm).Msg("auditing")
	audit := cache.Audit{Version: e.known.Version, Job: e.job.ID, At: time.Now(), Result: cache.AuditPassed}
	checked, differences, err := e.check(ctx, r)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		// A model or a browser that is away delays only the jobs that cannot do without.
		e.Log.Warn().Err(err).Str("url", e.url).Msg("an audit has been put off")
		return r, storage(e.site.Postpone(ctx, e.known))
	case checked == nil:
		return r, nil
	case len(differences) > 0:
		audit.Differences = listed(differences)
		checked.evidence.Asked = "an audit found " + audit.Differences
		if err := e.overrule(ctx, checked, &audit); err != nil {
			return nil, storage(err)
		}
		r = checked
	default:
		r.evidence.Audited = true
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
func (e *extraction) overrule(ctx context.Context, checked *result, audit *cache.Audit) error {
	_ = e.loadRaw(ctx) // a sample can do without
	lesson := cache.Lesson{Samples: []extractor.Sample{e.lessonOf(checked)}, Reason: checked.evidence.Asked}
	others, err := e.otherPages(ctx)
	if err != nil {
		return err
	}
	lesson.Retire = e.given || len(others) == 0
	for i := 0; i < min(len(others), secondOpinions) && !lesson.Retire; i++ {
		if sample, failed := e.other(others[i]).recheck(ctx, e.raw != nil); failed {
			lesson.Samples, lesson.Retire = append(lesson.Samples, sample), true
		}
	}
	for e.learner == nil {
		if err := e.refresh(ctx); err != nil {
			return err
		}
		if _, err := e.lead(ctx); err != nil {
			return err
		}
	}
	defer e.resign()
	if err := e.learner.Learn(ctx, e.x, lesson); err != nil {
		return err
	}
	if audit.Result = cache.AuditException; !lesson.Retire {
		e.Log.Warn().Str("url", e.url).Msgf("%s; other pages were read rightly, so this one is learned as an exception", lesson.Reason)
		return nil
	}
	audit.Result = cache.AuditRetired
	return e.flagSuspects(ctx, audit)
}

// otherPages returns pages to check the recipe on: those that this worker has
// replayed lately or, if it has only just started, those that it was learned from.
func (e *extraction) otherPages(ctx context.Context) ([]string, error) {
	if others := e.site.othersReplayed(e.url); len(others) > 0 {
		return others, nil
	}
	others, err := e.site.Sampled(ctx, e.known, secondOpinions+1)
	return slices.DeleteFunc(others, func(url string) bool { return url == e.url }), err
}

func (e *extraction) lessonOf(checked *result) extractor.Sample {
	if checked.source == fromModel {
		return e.sampleOf(checked)
	}
	return e.rawSample(checked.data)
}

// recheck audits a page that another job has replayed.
func (e *extraction) recheck(ctx context.Context, raw bool) (sample extractor.Sample, failed bool) {
	if e.loadBoth(ctx) != nil {
		return sample, false
	}
	var r *result
	if raw {
		r = e.replay(e.raw)
	}
	if r == nil {
		if r = e.replay(e.rendered); r == nil {
			return sample, false
		}
	}
	checked, differences, err := e.check(ctx, r)
	if err != nil || len(differences) == 0 {
		return sample, false
	}
	return e.lessonOf(checked), true
}

// flagSuspects first waits until every worker has dropped the retired recipe and
// stored what it replayed with it. The job stays the learner meanwhile, so no
// new recipe's replays are among them.
func (e *extraction) flagSuspects(ctx context.Context, audit *cache.Audit) error {
	since, err := e.site.VouchedAt(ctx, e.known)
	if err != nil {
		return err
	}
	e.job.Idle(func() { time.Sleep(2 * cache.MaxStaleness) })
	audit.At = time.Now()
	if audit.Flagged, err = queue.New(e.DB).FlagSuspect(context.WithoutCancel(ctx), e.known.ID, since); err != nil {
		return err
	}
	e.Log.Warn().Str("site", e.site.name).Int64("suspect", audit.Flagged).Msg(strings.Join([]string{
		"the recipe failed its audit and is retired: " + audit.Differences,
		"`rote results --suspect` lists the jobs that it may have misread, and `rote retry --suspect` runs them again",
	}, ". "))
	return nil
}
