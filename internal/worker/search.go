package worker

import (
	"context"
	"slices"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/queue"
)

// A search finds, by halves, the first of a recipe's stored replays that a fault touched.
// It reads pages again and holds what was stored to that. A value that has changed
// since counts as wrong, which only makes more be read again.
type search struct {
	*extraction

	// earlier is the recipe that was wrong, and fields are those that it was wrong in.
	earlier *cache.Known
	fields  []string
	replays []queue.Replay
	// stillRead holds the pages that the earlier recipe reads rightly even now, by their job.
	stillRead map[int64]extractor.Sample
}

func (e *extraction) newSearch(earlier *cache.Known, fields []string) *search {
	return &search{extraction: e, earlier: earlier, fields: fields, stillRead: map[int64]extractor.Sample{}}
}

// What reading a page again says of its stored result.
type finding int

const (
	untold finding = iota
	wasRight
	wasWrong
)

const (
	// maxUntold is how many pages in a row are tried for one that tells.
	maxUntold = 8
	// One in replaysPerSpotCheck, up to maxSpotChecks, is checked before the point that was found.
	replaysPerSpotCheck = 8
	maxSpotChecks       = 8
)

// narrow moves a span's beginning up to where the fault began. It leaves it as it is
// if right and wrong results are mixed.
func (s *search) narrow(ctx context.Context, span *cache.Span) (err error) {
	right, wrong := -1, 0
	// Results that workers still held at first have been stored by the second round.
	for range 2 {
		if right, wrong, err = s.reload(ctx, span, right, wrong); err != nil {
			return err
		}
		for wrong-right > 1 {
			middle := (right + wrong) / 2
			if at, found := s.firstTelling(ctx, middle, wrong); found == wasRight {
				right = at
			} else {
				wrong = middle
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if right < 0 {
		return s.checkSamples(ctx)
	}
	checks := min(right/replaysPerSpotCheck, maxSpotChecks)
	for i := range checks {
		if s.probe(ctx, (2*i+1)*right/(2*checks)) == wasWrong {
			return s.learnBothKinds(ctx)
		}
	}
	// If the last right page is as it was, the pages differ by their rows, and the earlier
	// ones must keep the earlier reading. If not, the site changed at one time.
	if _, byRow := s.stillRead[s.replays[right].Job]; byRow {
		if span.FromJob, span.AskBefore = s.replays[right].Job+1, s.job.ID; wrong < len(s.replays) {
			span.AskBefore = s.replays[wrong].Job
		}
	} else {
		span.Since = s.replays[right].StartedAt
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return s.site.Narrow(ctx, span)
}

// reload lists the span's results, and returns where the last right one and the first wrong one now are.
func (s *search) reload(ctx context.Context, span *cache.Span, right, wrong int) (newRight, newWrong int, err error) {
	known := s.replays
	if s.replays, err = queue.New(s.DB).Replays(ctx, s.earlier.ID, span.Since); err != nil {
		return 0, 0, err
	}
	find := func(at, otherwise int) int {
		if at >= 0 && at < len(known) {
			if now := slices.IndexFunc(s.replays, func(r queue.Replay) bool { return r.Job == known[at].Job }); now >= 0 {
				return now
			}
		}
		return otherwise
	}
	return find(right, -1), find(wrong, len(s.replays)), nil
}

func (s *search) firstTelling(ctx context.Context, from, to int) (at int, found finding) {
	for at = from; at < min(to, from+maxUntold) && ctx.Err() == nil; at++ {
		if found = s.probe(ctx, at); found != untold {
			break
		}
	}
	return at, found
}

func (s *search) probe(ctx context.Context, at int) finding {
	url, stored, err := queue.New(s.DB).Stored(ctx, s.replays[at].Job)
	if err != nil || stored == nil {
		return untold
	}
	return s.read(ctx, s.replays[at].Job, url, decode(stored))
}

// checkSamples is for a fault that no stored result is free of. The recipe was right on the
// pages that it was learned from, and if it still is, the site has pages of both kinds.
func (s *search) checkSamples(ctx context.Context) error {
	urls, err := s.site.Retired(ctx, s.earlier, 1)
	if err != nil || len(urls) == 0 {
		return err
	}
	s.read(ctx, 0, urls[0], nil)
	return s.learnBothKinds(ctx)
}

// read holds a page's stored data, if it has any, to what the page is now.
func (s *search) read(ctx context.Context, job int64, url string, stored any) finding {
	other := s.other(url)
	if other.known = s.earlier; other.loadBoth(ctx) != nil {
		return untold
	}
	before := other.replay(other.best())
	if plain := other.replay(other.raw); plain != nil {
		before = plain
	}
	var now *result
	if s.model.Ready() {
		now, _ = other.ask(ctx, other.best())
	} else {
		other.known = s.learner.Known
		now = other.replay(other.best())
	}
	switch {
	case now == nil || now.data == nil:
		return untold
	case stored != nil && s.differ(stored, now.data):
		return wasWrong
	case before != nil && !s.differ(before.data, now.data):
		sample := other.lessonOf(now)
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
	lesson := cache.Lesson{Reason: "some pages are still as they were"}
	for _, sample := range s.stillRead {
		if sample.Origin == extractor.FromModel {
			lesson.Samples = append(lesson.Samples, sample)
		}
	}
	if lesson.Samples == nil {
		return nil
	}
	return s.learner.Learn(ctx, s.x, lesson)
}
