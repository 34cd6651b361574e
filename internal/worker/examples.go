package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// examplePause is how long a worker goes before it loads an example's page again.
const examplePause = 5 * time.Minute

type badExample struct {
	data json.RawMessage
	err  error
	at   time.Time
}

// examples returns those for this site. A correction outranks the task's own.
func (e *extraction) examples() []task.Example {
	examples := slices.Clip(e.known.Corrections)
	for _, example := range e.task.Examples {
		// A later batch's word on the examples stands.
		if e.teaches(example) && !e.known.Corrects(example.URL) && (e.job.Batch >= e.known.ExamplesBatch || e.job.Batch == 0 || e.known.Taught(example)) {
			examples = append(examples, example)
		}
	}
	return examples
}

// untaught returns the examples that the recipe has yet to be taught, and the addresses of those
// that the task no longer has. A page that steps lead to can teach only when a job arrives at it.
func (e *extraction) untaught() (untaught []task.Example, withdrawn []string) {
	if e.site.allTaught.Load() == e.known {
		return nil, nil
	}
	if untaught = slices.DeleteFunc(slices.Clone(e.examples()), e.known.Taught); e.job.Batch >= max(e.known.ExamplesBatch, 1) {
		withdrawn = e.known.Withdrawn(e.task)
	}
	if len(untaught)+len(withdrawn) == 0 && (len(e.task.Examples) == 0 || len(e.examples()) > 0) {
		e.site.allTaught.Store(e.known)
	}
	return slices.DeleteFunc(untaught, func(example task.Example) bool {
		return e.site.exampleFault(example) != nil || e.given && example.URL != e.url && example.URL != e.job.URL
	}), withdrawn
}

func (s *site) exampleFault(example task.Example) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if bad := s.badExamples[example.URL]; bytes.Equal(bad.data, example.Data) && time.Since(bad.at) < examplePause {
		return bad.err
	}
	return nil
}

func (s *site) noteBadExample(example task.Example, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.badExamples == nil {
		s.badExamples = map[string]badExample{}
	}
	s.badExamples[example.URL] = badExample{example.Data, err, time.Now()}
}

// teach loads examples' pages and keeps them, as they are now, with their values. It takes
// back the results that rested on a withdrawn example, or that a new one shows to be wrong.
func (e *extraction) teach(ctx context.Context, examples []task.Example, withdrawn []string) error {
	if led, err := e.lead(ctx); !led {
		return err
	}
	defer e.resign()
	lesson := cache.Lesson{Reason: "taught by example", Withdrawn: withdrawn, Batch: e.job.Batch}
	if len(withdrawn) > 0 {
		lesson.Reason = "an example was withdrawn"
	}
	open, err := e.openSpan(ctx)
	if err != nil {
		return storage(err)
	}
	var span *cache.Span
	// A correction comes with a span of its own.
	corrects := slices.ContainsFunc(examples, func(example task.Example) bool { return e.known.Corrects(example.URL) })
	lesson.Doubts = func(next *extractor.Recipe, ceased []extractor.Sample) *cache.Span {
		switch {
		case corrects:
		case slices.ContainsFunc(ceased, func(s extractor.Sample) bool { return !e.x.Upholds(next, s) }):
			span = &cache.Span{ByPerson: true}
		case lesson.Retire:
			span = open
		}
		return span
	}
	for _, example := range examples {
		from, answer, err := e.loadExample(ctx, example)
		if err == nil && len(answer.Invented()) > 0 {
			err = fault.New(fault.BadExample, "the page does not hold %s", strings.Join(answer.Invented(), ", "))
		}
		if f := fault.From(err); f != nil {
			if f.Passing || f.Wait > 0 || f.Code == fault.Internal || f.Code == fault.NoBrowser || f.Code == fault.AddressRefused {
				return err
			}
			err = fault.New(fault.BadExample, "the example %s: %s", example.URL, f.Message)
			e.site.noteBadExample(example, err)
			e.Log.Warn().Msg(err.Error())
			continue
		}
		if r := from.replay(from.best()); r != nil && len(e.x.Differences(r.data, answer.Data)) > 0 {
			lesson.Retire, lesson.Reason = true, "an example showed that the recipe was wrong"
		}
		lesson.Samples, lesson.Examples = append(lesson.Samples, from.sample(extractor.FromExample, answer.Data)), append(lesson.Examples, example)
	}
	if len(lesson.Samples)+len(withdrawn) == 0 {
		return nil
	}
	if err = e.learner.Learn(ctx, e.x, lesson); err == nil && span != nil {
		_, err = e.takeBack(ctx, span, nil, lesson.Reason)
	}
	return storage(err)
}

func (e *extraction) loadExample(ctx context.Context, example task.Example) (*extraction, extractor.Answer, error) {
	from := e
	if example.URL != e.url && !e.given {
		from = e.other(example.URL)
	}
	if err := from.loadBoth(ctx); err != nil {
		return nil, extractor.Answer{}, err
	}
	p := from.best().Page
	return from, e.x.Ground(p, joinLines(p.View(e.whole.View)), decode(example.Data), nil), nil
}

// repair is what is left to do about a page when there is no model. If the site
// has changed, the examples' own pages may have too, and teach its new form. It
// returns nil if the recipe has changed.
func (e *extraction) repair(ctx context.Context) error {
	examples := e.examples()
	for _, example := range examples {
		if err := e.site.exampleFault(example); err != nil {
			return err
		}
	}
	switch {
	case e.known.Recipe == nil && len(e.task.Examples) > 0:
		return fault.New(fault.Undecided, "none of the task's examples is from %s: add this page as one, or set OPENAI_API_KEY", e.site.name)
	case e.known.Recipe == nil:
		return fault.New(fault.NoModel, "there is nothing to learn from: set OPENAI_API_KEY (or OPENAI_BASE_URL for a local model), "+
			"or add `examples` to the task, each a page's url with its data")
	}
	if led, err := e.lead(ctx); !led {
		return err
	}
	defer e.resign()
	if !e.given && e.site.due(&e.site.lastRepair, examplePause) {
		if lesson := e.reviewExamples(ctx, examples); len(lesson.Samples) > 0 {
			return storage(e.learner.Learn(ctx, e.x, lesson))
		}
	}
	e.resign()
	e.site.noteStumped(e.known.Recipe)
	if e.doubt == "" {
		if err := e.loadBoth(ctx); err != nil {
			return err
		}
		e.replay(e.best()) // for its doubt
	}
	return fault.New(fault.Undecided, "%s. Add this page to the task's examples, or set OPENAI_API_KEY", cmp.Or(e.doubt, "the examples do not decide this page"))
}

// reviewExamples loads the examples again. Those that the recipe can no longer
// read teach the values that they still hold.
func (e *extraction) reviewExamples(ctx context.Context, examples []task.Example) cache.Lesson {
	lesson := cache.Lesson{Reason: "repaired from the examples: " + e.doubt}
	for _, example := range examples {
		from, answer, err := e.loadExample(ctx, example)
		if err != nil || from.replay(from.best()) != nil {
			continue
		}
		if sample, ok := e.x.Review(e.known.Recipe, from.sample(extractor.FromExample, answer.Data)); ok {
			lesson.Samples, lesson.Examples = append(lesson.Samples, sample), append(lesson.Examples, example)
		}
	}
	return lesson
}
