package extractjob

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// maxSharedExamples is how many of a task's examples teach its shared recipe.
const maxSharedExamples = 64

// lock waits until the job may change the shared recipe, however that changes meanwhile.
func (s *sharedReading) lock(ctx context.Context) (learner *cache.Learner, err error) {
	s.job.Idle(func() {
		for learner == nil && err == nil {
			var latest *cache.Known
			if latest, err = s.entry.Current(ctx); err == nil {
				learner, err = s.entry.AcquireLearner(ctx, latest)
			}
		}
	})
	return learner, storageFault(err)
}

// learn adds the model's answer to the shared recipe. It takes back the results of the trusted locators that the answer
// goes against, and of those that gave the evidence in wrong, and returns how many.
func (s *sharedReading) learn(ctx context.Context, r *result, reason string, wrong []extractor.Evidence) (int64, error) {
	lesson := extractor.Lesson{Site: cache.SiteOf(r.page.URL()), Page: s.surfaceOf(r.page), Data: r.data}
	s.x.LearnShared(s.known.Recipe, lesson) // the surface keeps what this finds, so that the lock is held only briefly
	learner, err := s.lock(ctx)
	if err != nil {
		return 0, err
	}
	defer learner.Release()
	next, failed := s.x.LearnShared(learner.Recipe, lesson)
	if next == learner.Recipe && wrong == nil {
		return 0, nil
	}
	if wrong != nil {
		next, failed = next.Distrusting(wrong), append(failed, extractor.RestingOn(wrong)...)
	} else if failed != nil {
		reason = fmt.Sprintf("the model read %s otherwise than %s", failed[0].Field, failed[0].Shared)
	}
	span, err := s.spanOf(ctx, learner.Known, failed)
	if err == nil {
		err = learner.SaveShared(ctx, next, lesson.Site+": "+reason, span)
	}
	if learner.Release(); err != nil {
		return 0, err
	}
	return s.takeBack(ctx, span, reason)
}

// spanOf returns the replays that rest on some locators, since the last audit that passed and in all of this batch. It
// returns nil if there are no such locators.
func (s *sharedReading) spanOf(ctx context.Context, known *cache.Known, failed []extractor.Evidence) (*cache.Span, error) {
	if len(failed) == 0 {
		return nil, nil
	}
	vouched, err := s.entry.LastPassedAudit(ctx, known)
	if err != nil {
		return nil, err
	}
	span := &cache.Span{RestingOn: failed}
	if span.Since, _, err = s.queue.StartTimes(ctx, s.job); vouched.Before(span.Since) {
		span.Since = vouched
	}
	return span, err
}

func (s *sharedReading) takeBack(ctx context.Context, span *cache.Span, why string) (int64, error) {
	if span == nil {
		return 0, nil
	}
	return s.auditor.takeBack(ctx, span, nil, "what other sites taught does not hold here: "+why)
}

// untaught returns the examples that the shared recipe has yet to be taught, and the addresses of those that are gone.
func (s *sharedReading) untaught(known *cache.Known) (examples []task.Example, withdrawn []string) {
	if s.job.Batch < known.ExamplesBatch { // a later batch's word on the examples stands
		return nil, nil
	}
	all := s.task.Examples[:min(len(s.task.Examples), maxSharedExamples)]
	return slices.DeleteFunc(slices.Clone(all), func(e task.Example) bool {
		at, bad := s.sharing.badExamples.Load(e.URL)
		return known.HasLearned(e) || bad && time.Since(at.(time.Time)) < examplePause
	}), known.Withdrawn(s.task)
}

// teachExamples brings the shared recipe up to date with the task's examples. One that cannot be loaded, or whose page
// does not hold its values, is passed over: it is for another site, whose own jobs report that.
func (s *sharedReading) teachExamples(ctx context.Context) error {
	if examples, withdrawn := s.untaught(s.known); len(examples)+len(withdrawn) == 0 {
		return nil
	}
	learner, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer func() { s.known = learner.Known; learner.Release() }()
	examples, withdrawn := s.untaught(learner.Known)
	update := cache.Update{Reason: "taught by example", Withdrawn: withdrawn, Batch: s.job.Batch}
	for _, example := range examples {
		sample, err := s.loadExample(ctx, example)
		if isWorthWaitingFor(ctx, err) {
			return err
		} else if err != nil {
			s.sharing.badExamples.Store(example.URL, time.Now())
			s.log.Warn().Err(err).Str("url", example.URL).Msg("an example cannot teach other sites")
			continue
		}
		update.Samples, update.Examples = append(update.Samples, sample), append(update.Examples, example)
	}
	if len(update.Samples)+len(withdrawn) == 0 {
		return nil
	}
	var span *cache.Span
	err = learner.TeachShared(ctx, s.x, update,
		func(next *extractor.Recipe, samples, discarded []extractor.Sample) (*extractor.Recipe, *cache.Span) {
			next, failed, overturned := s.x.TeachShared(next, samples, discarded)
			if overturned || len(failed) > 0 {
				span = &cache.Span{ByPerson: true}
			}
			if span != nil && !overturned {
				span.RestingOn = failed
			}
			return next, span
		})
	if err == nil {
		_, err = s.takeBack(ctx, span, "the examples say otherwise")
	}
	return storageFault(err)
}

func (s *sharedReading) loadExample(ctx context.Context, example task.Example) (extractor.Sample, error) {
	ctx, cancel := context.WithTimeout(ctx, examplePatience)
	defer cancel()
	t := s.target(example.URL)
	t.Refusals = &pageload.Refusals{} // it is on another site
	p, err := firstLook(ctx, t, s.isLone(ctx))
	if err != nil {
		return extractor.Sample{}, err
	}
	answer := s.x.Ground(p.Page, dom.JoinLines(p.View(s.whole.View)), decode(example.Data), nil)
	if invented := answer.Invented(); len(invented) > 0 {
		return extractor.Sample{}, fault.New(fault.BadExample, "the page does not hold %s", listed(invented))
	}
	return sampleOf(t, extractor.FromExample, answer.Data), nil
}
