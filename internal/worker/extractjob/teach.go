package extractjob

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// examplePause is how long a worker goes before it loads an example's page again.
const examplePause = 5 * time.Minute

// A teacher learns, for one job, from what needs no model: examples, corrections and a page's own values.
type teacher struct {
	*scope
	page    *pageload.Target
	recipe  *recipeHandle
	auditor *auditor
	// refuted is set once this page has proved the recipe wrong.
	refuted bool
}

// prepare reports whether the recipe is up to date with this version of rote and with the examples.
// If not, it takes a step towards that, and the caller should start over.
func (t *teacher) prepare(ctx context.Context) (ready bool, err error) {
	known := t.recipe.known
	if known.Recipe.Outdated() {
		if locked, err := t.recipe.lock(ctx); !locked {
			return false, err
		}
		defer t.recipe.unlock()
		return false, t.recipe.learn(ctx, cache.Update{Reason: "worked out again from its samples"})
	}
	if err := t.followRedirects(ctx, t.page); err != nil {
		return false, err
	}
	if examples, withdrawn := t.untaught(); len(examples)+len(withdrawn) > 0 {
		return false, t.teach(ctx, examples, withdrawn)
	}
	// If this very page's correction could not be learned, reading it as before would store what a person called wrong.
	for _, c := range known.Corrections {
		if c.URL == t.page.URL && !known.HasLearned(c) {
			err = t.exampleFault(c)
			break
		}
	}
	return err == nil, err
}

// untaught returns the examples that the recipe has yet to be taught, and the addresses of those
// that the task no longer has. A page that steps lead to can teach only when a job arrives at it.
func (t *teacher) untaught() (untaught []task.Example, withdrawn []string) {
	known := t.recipe.known
	if t.site.allTaught.Load() == known {
		return nil, nil
	}
	examples := t.recipe.examples()
	if untaught = slices.DeleteFunc(slices.Clone(examples), known.HasLearned); t.job.Batch >= max(known.ExamplesBatch, 1) {
		withdrawn = known.Withdrawn(t.task)
	}
	if len(untaught)+len(withdrawn) == 0 && (len(t.task.Examples) == 0 || len(examples) > 0) {
		t.site.allTaught.Store(known)
	}
	return slices.DeleteFunc(untaught, func(e task.Example) bool {
		return t.exampleFault(e) != nil || t.page.Given && e.URL != t.page.URL && e.URL != t.job.URL
	}), withdrawn
}

// A badExample says why an example with these values could not be learned from.
type badExample struct {
	data json.RawMessage
	err  error
	at   time.Time
}

func (t *teacher) exampleFault(e task.Example) error {
	kept, _ := t.site.badExamples.Load(e.URL)
	if bad, ok := kept.(badExample); ok && bytes.Equal(bad.data, e.Data) && time.Since(bad.at) < examplePause {
		return bad.err
	}
	return nil
}

// teach loads examples' pages and keeps them, as they are now, with their values. It takes
// back the results that rested on a withdrawn example, or that a new one shows to be wrong.
func (t *teacher) teach(ctx context.Context, examples []task.Example, withdrawn []string) error {
	if locked, err := t.recipe.lock(ctx); !locked {
		return err
	}
	defer t.recipe.unlock()
	update := cache.Update{Reason: "taught by example", Withdrawn: withdrawn, Batch: t.job.Batch}
	if len(withdrawn) > 0 {
		update.Reason = "an example was withdrawn"
	}
	open, err := t.auditor.openSpan(ctx)
	if err != nil {
		return storageFault(err)
	}
	var span *cache.Span
	// A correction comes with a span of its own.
	corrects := slices.ContainsFunc(examples, func(e task.Example) bool { return t.recipe.known.Corrects(e.URL) })
	update.Doubts = func(next *extractor.Recipe, ceased []extractor.Sample) *cache.Span {
		switch {
		case corrects:
		case slices.ContainsFunc(ceased, func(s extractor.Sample) bool { return !t.x.Reproduces(next, s) }):
			span = &cache.Span{ByPerson: true}
		case update.Retire:
			span = open
		}
		return span
	}
	var untouched []extractor.Sample
	for _, example := range examples {
		e, err := t.load(ctx, example)
		if err == nil && len(e.invented) > 0 {
			err = fault.New(fault.BadExample, "the page does not hold %s", strings.Join(e.invented, ", "))
		}
		if f := fault.From(err); f != nil {
			notItsFault := f.Code == fault.Internal || f.Code == fault.NoBrowser || f.Code == fault.AddressRefused
			if f.Transient || f.Wait > 0 || notItsFault {
				return err
			}
			err = fault.New(fault.BadExample, "the example %s: %s", example.URL, f.Message)
			t.site.badExamples.Store(example.URL, badExample{example.Data, err, time.Now()})
			t.log.Warn().Msg(err.Error())
			continue
		}
		known := t.recipe.known
		r := t.replay(known, e.page)
		misread := r != nil && len(t.x.Differences(r.data, e.sample.Data)) > 0
		// The model's samples would outvote a correction, even those of which the recipe is not sure yet.
		if misread || t.hasModel && known.Corrects(example.URL) && t.x.Repeats(known.Recipe, e.sample, known.Mistakes) {
			update.Retire, update.Reason = true, "an example showed that the recipe was wrong"
		}
		if misread && !t.hasModel && len(e.sample.Unknown) > 0 {
			untouched = append(untouched, asRead(e.sample, known.Mistakes))
		}
		update.Samples, update.Examples = append(update.Samples, e.sample), append(update.Examples, example)
	}
	update.Samples = append(update.Samples, untouched...)
	if len(update.Samples)+len(withdrawn) == 0 {
		return nil
	}
	if err := t.recipe.learn(ctx, update); err != nil || span == nil {
		return err
	}
	_, err = t.auditor.takeBack(ctx, span, nil, update.Reason)
	return storageFault(err)
}

// asRead returns a sample of the fields that nobody has corrected, as the recipe read them. With no model, nothing
// else might teach them again. Unlike an example, it is retired by the next correction.
func asRead(correction extractor.Sample, mistakes []extractor.Mistake) extractor.Sample {
	correction.Origin, correction.Unknown = extractor.FromValues, nil
	for _, m := range mistakes {
		correction.Unknown = append(correction.Unknown, m.Field)
	}
	return correction
}

// uphold keeps a page's own correction in force when the model is asked about its other fields.
func (t *teacher) uphold(r *result) {
	known := t.recipe.known
	if known == nil || r.data == nil {
		return
	}
	for _, c := range known.Corrections {
		if c.URL == t.page.URL {
			r.data = t.x.Uphold(known.Recipe, r.page.Page, r.page.Raw, r.data, decode(c.Data))
			r.evidence.Fields = t.x.Evidence(r.page.Page, extractor.Answer{Data: r.data, Quotes: r.quotes})
		}
	}
}

// A loadedExample is an example on its page as that is now.
type loadedExample struct {
	page   *pageload.Page
	sample extractor.Sample
	// invented lists its values that the page does not hold.
	invented []string
}

func (t *teacher) load(ctx context.Context, example task.Example) (loadedExample, error) {
	from := t.page
	if example.URL != from.URL && !from.Given {
		from = t.target(example.URL)
	}
	if err := from.LoadBoth(ctx); err != nil {
		return loadedExample{}, err
	}
	p := from.Best()
	if from.Rendered != nil {
		t.site.requests.fetches.Store(from.Rendered.Fetches)
	}
	var answer extractor.Answer
	var unknown []string
	if shown, known := dom.JoinLines(p.View(t.whole.View)), t.recipe.known; known.Corrects(example.URL) {
		answer, unknown = t.x.GroundCorrection(known.Recipe, p.Page, p.Raw, shown, decode(example.Data))
	} else {
		answer = t.x.Ground(p.Page, shown, decode(example.Data), nil)
	}
	sample := sampleOf(from, extractor.FromExample, answer.Data)
	sample.Unknown = unknown
	return loadedExample{p, sample, answer.Invented()}, nil
}

// refute is for a worker with no model. If the page's own values prove the recipe wrong, it learns that, has the
// examples teach those fields again, and takes back what was misread. It reports whether the recipe has changed.
func (t *teacher) refute(ctx context.Context, swap *extractor.Swap) (changed bool, err error) {
	p, known := t.page.Best(), t.recipe.known
	if p == nil || known.Recipe == nil || t.refuted {
		return false, nil
	}
	data, fields := t.x.DayMonthSwapped(known.Recipe, p.Page, p.Raw)
	update := cache.Update{Reason: "day and month have changed places in " + listed(fields)}
	if fields == nil && swap != nil && swap.Proved {
		data, fields, update.Reason = swap.Data, swap.Fields, swapReason(swap)
	}
	if fields == nil {
		return false, nil
	}
	if locked, err := t.recipe.lock(ctx); !locked {
		return true, err
	}
	defer t.recipe.unlock()
	span, err := t.auditor.openSpan(ctx)
	if err != nil {
		return false, storageFault(err)
	}
	update.Doubts = func(*extractor.Recipe, []extractor.Sample) *cache.Span { return span }
	for _, example := range t.recipe.examples() {
		if t.page.Given {
			break
		}
		if e, err := t.load(ctx, example); err == nil && len(e.invented) == 0 {
			sample := t.x.Only(e.sample, fields)
			sample.Replaces = fields
			update.Samples, update.Examples = append(update.Samples, sample), append(update.Examples, example)
		}
	}
	_ = t.page.LoadRaw(ctx) // a sample can do without
	update.Samples = append(update.Samples, t.x.Only(sampleOf(t.page, extractor.FromValues, data), fields))
	if err := t.recipe.learn(ctx, update); err != nil {
		return false, err
	}
	t.refuted = true
	_, err = t.auditor.takeBack(ctx, span, t.auditor.newSearch(known, fields), update.Reason)
	return true, storageFault(err)
}

// repair is for a worker with no model. If the site has changed, the examples' own pages may have too: those that the
// recipe can no longer read teach the values that they still hold. It reports whether the recipe has changed.
func (t *teacher) repair(ctx context.Context, why string) (changed bool, err error) {
	examples, known := t.recipe.examples(), t.recipe.known
	for _, example := range examples {
		if err := t.exampleFault(example); err != nil {
			return false, err
		}
	}
	switch {
	case known.Recipe == nil && len(t.task.Examples) > 0:
		return false, fault.New(fault.Undecided,
			"none of the task's examples is from %s: add this page as one, or set OPENAI_API_KEY", t.site.name)
	case known.Recipe == nil:
		return false, fault.New(fault.NoModel, "there is nothing to learn from: set OPENAI_API_KEY (or OPENAI_BASE_URL "+
			"for a local model), or add `examples` to the task, each a page's url with its data")
	}
	if locked, err := t.recipe.lock(ctx); !locked {
		return true, err
	}
	defer t.recipe.unlock()
	if t.page.Given || !t.site.due(&t.site.lastRepair, examplePause) {
		return false, nil
	}
	update := cache.Update{Reason: "repaired from the examples: " + why}
	for _, example := range examples {
		if e, err := t.load(ctx, example); err == nil && t.replay(known, e.page) == nil {
			if sample, ok := t.x.Review(known.Recipe, e.sample); ok {
				update.Samples, update.Examples = append(update.Samples, sample), append(update.Examples, example)
			}
		}
	}
	if len(update.Samples) == 0 {
		return false, nil
	}
	return true, t.recipe.learn(ctx, update)
}
