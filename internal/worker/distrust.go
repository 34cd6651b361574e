package worker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/queue"
)

// openSpan returns the replays that a fault which shows now may have touched: those since
// the last audit that passed, and all of this batch's, since an audit can pass by luck.
func (e *extraction) openSpan(ctx context.Context) (*cache.Span, error) {
	vouched, err := e.site.VouchedAt(ctx, e.known)
	if err != nil {
		return nil, err
	}
	span := &cache.Span{Finder: e.job.ID}
	if span.Since, _, err = queue.New(e.DB).Began(ctx, e.job); vouched.Before(span.Since) {
		span.Since = vouched
	}
	return span, err
}

// takeBack has the stored results in a span read again or flagged, and returns how many.
// With a search, it first finds where the fault began. The job must be the learner.
func (e *extraction) takeBack(ctx context.Context, span *cache.Span, s *search, why string) (int64, error) {
	if s != nil && !e.given {
		if err := s.narrow(ctx, span); err != nil {
			e.Log.Warn().Err(err).Msg("could not find where the fault began, so every result that it may have touched is read again")
		}
	}
	d, err := queue.New(e.DB).ApplySpan(context.WithoutCancel(ctx), span.ID)
	if d.Queued+d.Flagged > 0 {
		said := []string{"the recipe was wrong: " + why}
		if d.Queued > 0 {
			said = append(said, fmt.Sprintf("%d of its results are read again", d.Queued))
		}
		if d.Flagged > 0 {
			said = append(said, fmt.Sprintf("%d in finished batches are suspect: `rote status` shows which, and `rote retry --suspect BATCH` reads them again", d.Flagged))
		}
		e.Log.Warn().Str("site", e.site.name).Msg(strings.Join(said, ". "))
	}
	return d.Queued + d.Flagged, err
}

// How many other pages a doubt about the recipe is tried on: the latest that it
// replayed, and some from all over the span that no audit has closed.
const (
	latestPages = 2
	spreadPages = 4
)

// otherPages returns pages to check the recipe on, the latest first.
func (e *extraction) otherPages(ctx context.Context) ([]string, error) {
	others := e.site.othersReplayed(e.url)
	others = others[:min(len(others), latestPages)]
	span, err := e.openSpan(ctx)
	if err != nil {
		return nil, err
	}
	q := queue.New(e.DB)
	replays, err := q.Replays(ctx, e.known.ID, span.Since)
	for i := 0; i < min(len(replays), spreadPages) && err == nil; i++ {
		var url string
		if url, _, err = q.Stored(ctx, replays[len(replays)-1-i*len(replays)/min(len(replays), spreadPages)].Job); url != e.url && !slices.Contains(others, url) {
			others = append(others, url)
		}
	}
	if len(others) > 0 || err != nil {
		return others, err
	}
	others, err = e.site.Sampled(ctx, e.known, latestPages+1)
	return slices.DeleteFunc(others, func(url string) bool { return url == e.url }), err
}

// learnAndLookBack learns from the model's answer. If that goes against what the recipe took
// for a rule, and the new recipe reads pages that were replayed before in another way, those
// results are taken back. The job must be the learner.
func (e *extraction) learnAndLookBack(ctx context.Context, lesson cache.Lesson) {
	earlier, sample := e.known, lesson.Samples[0]
	var span *cache.Span
	var s *search
	if e.x.Contradicts(earlier.Recipe, sample) {
		lesson.Doubts = func(next *extractor.Recipe, _ []extractor.Sample) *cache.Span {
			p := e.best()
			if flipped, fields := e.x.Flipped(earlier.Recipe, p.Page, p.raw); fields != nil && e.x.Differing(flipped, sample.Data) == nil {
				s = e.newSearch(earlier, fields)
			} else if !e.unsettles(ctx, next) {
				return nil
			}
			span, _ = e.openSpan(ctx) // Postgres is away if it fails, and the lesson is not saved either
			return span
		}
	}
	if e.learn(ctx, lesson); span != nil && span.ID != 0 {
		if _, err := e.takeBack(ctx, span, s, lesson.Reason); err != nil {
			e.Log.Warn().Err(err).Msg("could not take back a wrong recipe's results yet")
		}
	}
}

// unsettles reports whether the next recipe reads a page otherwise than the present one has replayed it.
func (e *extraction) unsettles(ctx context.Context, next *extractor.Recipe) bool {
	if e.given {
		return false
	}
	others, _ := e.otherPages(ctx) // as for the span
	return slices.ContainsFunc(others, func(url string) bool {
		other := e.other(url)
		if e.known.Recipe.ReadsRaw() && other.loadRaw(ctx) == nil && other.replay(other.raw) != nil {
			return e.x.Unsettled(e.known.Recipe, next, other.raw.Page, true) != nil
		}
		return other.loadRendered(ctx) == nil && other.rendered != nil && e.x.Unsettled(e.known.Recipe, next, other.rendered.Page, false) != nil
	})
}

// refute is for a worker with no model. If the page's own values prove the recipe wrong, it
// learns that, has the examples teach those fields again, and takes back what was misread.
// It reports whether the recipe has changed.
func (e *extraction) refute(ctx context.Context) (changed bool, err error) {
	p := e.best()
	if p == nil || e.known.Recipe == nil || e.refuted {
		return false, nil
	}
	data, fields := e.x.Flipped(e.known.Recipe, p.Page, p.raw)
	reason := "day and month have changed places in " + listed(fields)
	if fields == nil && e.trade != nil && e.trade.Proved {
		data, fields, reason = e.trade.Data, e.trade.Fields, e.tradeDoubt()
	}
	if fields == nil {
		return false, nil
	}
	if led, err := e.lead(ctx); !led {
		return true, err
	}
	defer e.resign()
	span, err := e.openSpan(ctx)
	if err != nil {
		return false, storage(err)
	}
	lesson := cache.Lesson{Reason: reason, Doubts: func(*extractor.Recipe, []extractor.Sample) *cache.Span { return span }}
	for _, example := range e.examples() {
		if e.given {
			break
		}
		if from, answer, err := e.loadExample(ctx, example); err == nil && len(answer.Invented()) == 0 {
			sample := e.x.Only(from.sample(extractor.FromExample, answer.Data), fields)
			sample.Replaces = fields
			lesson.Samples, lesson.Examples = append(lesson.Samples, sample), append(lesson.Examples, example)
		}
	}
	_ = e.loadRaw(ctx) // a sample can do without
	lesson.Samples = append(lesson.Samples, e.x.Only(e.sample(extractor.FromValues, data), fields))
	if err := e.learner.Learn(ctx, e.x, lesson); err != nil {
		return false, storage(err)
	}
	e.refuted = true
	_, err = e.takeBack(ctx, span, e.newSearch(e.known, fields), reason)
	return true, storage(err)
}

func (e *extraction) tradeDoubt() string {
	return strings.Join(e.trade.Fields, " and ") + " seem to have changed places"
}
