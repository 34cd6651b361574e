package extractjob

import (
	"cmp"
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
func (a *auditor) openSpan(ctx context.Context) (*cache.Span, error) {
	vouched, err := a.site.LastPassedAudit(ctx, a.recipe.known)
	if err != nil {
		return nil, err
	}
	span := &cache.Span{Finder: a.job.ID}
	if span.Since, _, err = a.queue.StartTimes(ctx, a.job); vouched.Before(span.Since) {
		span.Since = vouched
	}
	return span, err
}

// takeBack has the stored results in a span read again or flagged, and returns how many.
// With a search, it first finds where the fault began. The job must be the learner.
func (a *auditor) takeBack(ctx context.Context, span *cache.Span, s *search, why string) (int64, error) {
	if s != nil && !a.page.Given {
		if err := s.narrow(ctx, span); err != nil {
			a.log.Warn().Err(err).
				Msg("could not find where the fault began, so every result that it may have touched is read again")
		}
	}
	d, err := a.queue.ApplySpan(context.WithoutCancel(ctx), span.ID)
	if d.Queued+d.Flagged > 0 {
		said := []string{"the recipe was wrong: " + why}
		if d.Queued > 0 {
			said = append(said, fmt.Sprintf("%d of its results are read again", d.Queued))
		}
		if d.Flagged > 0 {
			said = append(said, fmt.Sprintf("%d in finished batches are suspect: `rote status` shows which, "+
				"and how to read them again", d.Flagged))
		}
		a.log.Warn().Str("site", a.site.name).Msg(strings.Join(said, ". "))
	}
	return d.Queued + d.Flagged, err
}

// A search finds, by halves, the first of a recipe's stored replays that a fault touched.
// It reads pages again and compares that with what was stored. A value that has changed
// since counts as wrong, which only makes more be read again.
type search struct {
	*auditor

	// earlier is the recipe that was wrong, and fields are those that it was wrong in.
	earlier *cache.Known
	fields  []string
	replays []queue.Replay
	// stillRead holds the pages that the earlier recipe reads rightly even now, by their job.
	stillRead map[int64]extractor.Sample
}

func (a *auditor) newSearch(earlier *cache.Known, fields []string) *search {
	return &search{auditor: a, earlier: earlier, fields: fields, stillRead: map[int64]extractor.Sample{}}
}

// A finding is what reading a page again says of its stored result.
type finding int

const (
	inconclusive finding = iota
	wasRight
	wasWrong
)

// bisect closes in from a result that is right and a later one that is wrong, either of which may lie just outside
// the list. It returns the last right one. Where a few in a row are inconclusive, they count as wrong.
func bisect(right, wrong int, probe func(at int) finding) int {
	const maxInconclusive = 8
	for wrong-right > 1 {
		middle := (right + wrong) / 2
		at, found := middle, probe(middle)
		for found == inconclusive && at+1 < min(wrong, middle+maxInconclusive) {
			at++
			found = probe(at)
		}
		if found == wasRight {
			right = at
		} else {
			wrong = middle
		}
	}
	return right
}

// mixed checks a spread of the results before the last right one, and reports whether any is wrong.
func mixed(right int, probe func(at int) finding) bool {
	const resultsPerCheck, maxChecks = 8, 8
	checks := min(right/resultsPerCheck, maxChecks)
	for i := range checks {
		if probe((2*i+1)*right/(2*checks)) == wasWrong {
			return true
		}
	}
	return false
}

// narrow moves a span's beginning up to where the fault began. It leaves it as it is
// if right and wrong results are mixed.
func (s *search) narrow(ctx context.Context, span *cache.Span) (err error) {
	probe := func(at int) finding {
		url, stored, err := s.queue.Stored(ctx, s.replays[at].Job)
		if err != nil || stored == nil {
			return inconclusive
		}
		return s.reread(ctx, s.replays[at].Job, url, decode(stored))
	}
	right := -1
	// Results that workers still held at first have been stored by the second round.
	for range 2 {
		before := s.replays
		if s.replays, err = s.queue.Replays(ctx, s.earlier.ID, span.Since); err != nil {
			return err
		}
		// A copy that is right says nothing of what the recipe read at its time, or in the rows before it.
		s.replays = slices.DeleteFunc(s.replays, func(r queue.Replay) bool { return r.Copy })
		right = bisect(s.relocate(before, right, -1), s.relocate(before, right+1, len(s.replays)), probe)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case right < 0:
		return s.checkSamples(ctx)
	case mixed(right, probe):
		return s.learnBothKinds(ctx)
	}
	// If the last right page is as it was, the pages differ by their rows, and the earlier
	// ones must keep the earlier reading. If not, the site changed at one time.
	if _, byRow := s.stillRead[s.replays[right].Job]; byRow {
		if span.FromJob, span.AskBefore = s.replays[right].Job+1, s.job.ID; right+1 < len(s.replays) {
			span.AskBefore = s.replays[right+1].Job
		}
	} else {
		span.Since = s.replays[right].StartedAt
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.site.Narrow(ctx, span)
}

// relocate returns where the result before[at] is in the present list.
func (s *search) relocate(before []queue.Replay, at, otherwise int) int {
	if at >= 0 && at < len(before) {
		if now := slices.IndexFunc(s.replays, func(r queue.Replay) bool { return r.Job == before[at].Job }); now >= 0 {
			return now
		}
	}
	return otherwise
}

// checkSamples is for a fault that no stored result is free of. The recipe was right on the
// pages that it was learned from, and if it still is, the site has pages of both kinds.
func (s *search) checkSamples(ctx context.Context) error {
	urls, err := s.site.RetiredURLs(ctx, s.earlier, 1)
	if err != nil || len(urls) == 0 {
		return err
	}
	s.reread(ctx, 0, urls[0], nil)
	return s.learnBothKinds(ctx)
}

// reread compares a page's stored data, if it has any, with what the page says now.
func (s *search) reread(ctx context.Context, job int64, url string, stored any) finding {
	t := s.target(url)
	if t.LoadBoth(ctx) != nil {
		return inconclusive
	}
	before := cmp.Or(s.replay(s.earlier, t.Raw), s.replay(s.earlier, t.Rendered))
	var now *result
	if s.hasModel {
		now, _ = s.asker.askStrongest(ctx, t.Best(), s.earlier)
	} else {
		now = s.replay(s.recipe.learner.Known, t.Best())
	}
	switch {
	case now == nil || now.data == nil:
		return inconclusive
	case stored != nil && s.differ(stored, now.data):
		return wasWrong
	case before != nil && !s.differ(before.data, now.data):
		sample := now.sample(t)
		sample.Confirmed = s.fields
		s.stillRead[job] = sample
	}
	return wasRight
}

func (s *search) differ(a, b any) bool {
	return slices.ContainsFunc(s.x.Differing(a, b), func(field string) bool { return slices.Contains(s.fields, field) })
}

// learnBothKinds is for a site that has pages of both readings side by side. With samples of
// each, the recipe finds what tells them apart, or else asks about every one.
func (s *search) learnBothKinds(ctx context.Context) error {
	update := cache.Update{Reason: "some pages are still as they were"}
	for _, sample := range s.stillRead {
		if sample.Origin == extractor.FromModel {
			update.Samples = append(update.Samples, sample)
		}
	}
	if update.Samples == nil {
		return nil
	}
	return s.recipe.learn(ctx, update)
}
