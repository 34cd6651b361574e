package app

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// Corrected says what a correction, or its withdrawal, did to stored results.
type Corrected struct {
	// Queued jobs are read again. Results of finished batches are only flagged as Suspect.
	Queued, Suspect int64
}

// Untaught lists the codes of the jobs that fail for want of an example, which a correction gives.
var Untaught = []string{string(fault.Undecided), string(fault.NoModel), string(fault.BadExample), string(fault.ModelTooWeak)}

// Correctable reports whether a job's values can be corrected. Those of a job that acts, looks further or was led to
// by a button need not come from the page at its URL, and pinned fields learn nothing.
func Correctable(s Story, t *task.Task) bool {
	rest, _ := t.Unpinned() // the task has been checked
	elsewhere := t.Crawl != nil && (len(t.Crawl.Look) > 0 || strings.Contains(s.URL, "#page="))
	return s.Recipe != 0 && !s.Forgotten && s.FinishedAt != nil && !Acts(t) && !t.Markdown && !elsewhere && rest != nil
}

// A correctable is a job with all that its correction starts from.
type correctable struct {
	Story
	recipe cache.Summary
	// task is the batch's. reads is the one by which this page was read, and learned is that less its pinned fields.
	task, reads, learned *task.Task
	// was is what the job read, or nil. With partial, it has only the fields that were sure.
	was     any
	partial bool
	// said is what people have given for the page before, or nil.
	said any
}

func (a *App) correcting(ctx context.Context, id int64) (_ *correctable, err error) {
	c := new(correctable)
	if c.Story, err = a.Story(ctx, id); err != nil {
		return nil, err
	}
	if c.task, err = a.Task(ctx, c.Batch); err != nil {
		return nil, err
	}
	if !Correctable(c.Story, c.task) {
		return nil, Conflict.errorf("only a finished job that read the page at its URL can be corrected; " +
			"give other tasks `examples`, and mend a pin in its task")
	}
	if c.recipe, err = a.Recipes.Get(ctx, c.Recipe); errors.Is(err, cache.ErrNotFound) {
		return nil, Conflict.errorf("the recipe that read this page has been forgotten; run the task again first")
	} else if err != nil {
		return nil, err
	}
	if c.was = decoded(c.Reading()); c.was == nil && c.Partial != nil {
		c.was, c.partial = decoded(c.Partial.Data), true
	}
	if err := c.findTask(); err != nil {
		return nil, err
	}
	earlier, err := a.Recipes.Corrections(ctx, c.Recipe)
	// The correction takes the place of the task's own example for the page, so it starts from that.
	examples := slices.Clone(c.learned.Examples)
	for _, correction := range earlier {
		examples = append(examples, correction.Example)
	}
	for _, example := range examples {
		if example.URL == c.URL {
			c.said = decoded(example.Data)
		}
	}
	if c.was != nil && c.said != nil {
		c.said = stillTrue(c.said, c.was, c.partial, c.Source == "replay" && c.Error == nil && !c.Suspect)
	}
	return c, err
}

// known returns what was read, with what people have given in its place.
func (c *correctable) known() any {
	if c.said == nil {
		return c.was
	}
	return overlaid(c.was, c.said)
}

// findTask finds the task that the job's recipe is for. A crawl reads its listings and its records by tasks of their own.
func (c *correctable) findTask() (err error) {
	c.reads = c.task
	if c.task.Crawl != nil {
		tasks, err := c.task.CrawlTasks()
		if err != nil {
			return err
		}
		c.reads = tasks.Record
		for _, t := range []*task.Task{tasks.Listing, tasks.RecordAndNext} {
			if t != nil && c.recipe.Serves(t) {
				c.reads, c.was, c.partial = t, nil, false // the job's data is not what that read
			}
		}
	}
	if c.learned, err = c.reads.Unpinned(); err == nil && c.learned == nil {
		return Conflict.errorf("every field of this page is pinned, and learns nothing: mend the pin in its task")
	}
	return err
}

// Correct teaches a job's recipe right values of its page, and queues the batch's rows for that page again. Only values
// that differ from what was read become an example, unless none does. A field that the page lacks is given as null.
//
// If any had been read wrongly, the recipe's other results are taken back too, unless keepOthers is set. The batch's
// other jobs that failed for want of an example are queued again.
func (a *App) Correct(ctx context.Context, id int64, right json.RawMessage, keepOthers bool) (Corrected, error) {
	c, err := a.correcting(ctx, id)
	if err != nil {
		return Corrected{}, err
	}
	given := decoded(right)
	// Such a caller may mean that the page lacks the others, and must not be told that this has been taught.
	record, _ := given.(map[string]any)
	read, _ := c.was.(map[string]any)
	if _, differs := touched(c.was, given, c.partial); !differs && len(record) > 0 && len(record) < len(read) {
		return Corrected{}, BadInput.errorf("no value differs from what was read; give null for one that the page lacks")
	}
	return a.correct(ctx, c, given, keepOthers)
}

func (a *App) correct(ctx context.Context, job *correctable, given any, keepOthers bool) (done Corrected, err error) {
	ctx = context.WithoutCancel(ctx) // it takes several writes, and must not stop between them
	if changed, differs := touched(job.was, given, job.partial); differs {
		given = changed
	}
	if err := job.check(given); err != nil {
		return done, err
	}
	c := cache.Correction{Example: task.Example{URL: job.URL}, Mistakes: job.mistakes(given)}
	if err := refusePinned(job.reads, c.Mistakes); err != nil {
		return done, err
	}
	isPinned := func(field *task.Shape, _ string, _ any) bool { return field == nil }
	c.Data = encoded(filtered(job.learned.Shape(), overlaid(job.said, given), isPinned))
	var span *cache.Span
	if len(c.Mistakes) > 0 && !keepOthers {
		span = &cache.Span{FromJob: job.Batch * pg.BatchSpan, ByPerson: true}
	}
	if err := a.storeCorrection(ctx, job, c, span); err != nil {
		return done, err
	}
	rows, err := a.Queue.RowsOfPage(ctx, job.ID)
	if err != nil {
		return done, err
	}
	if err := a.Queue.MarkSuspect(ctx, rows...); err != nil {
		return done, err
	}
	// The span comes first: the retry reopens a finished batch, whose other results would then be read again unasked.
	if done, err = a.applySpan(ctx, span); err != nil {
		return done, err
	}
	others, err := a.Queue.Retry(ctx, queue.Target(job.Batch), queue.Selection{Codes: Untaught})
	if done.Queued += others; err != nil {
		return done, err
	}
	own, err := a.Queue.Retry(ctx, queue.Target(job.Batch), queue.Selection{Failed: true, Suspect: true, Jobs: rows})
	done.Queued += own
	return done, err
}

// FieldsError says, by field, why its value was refused. The name is empty for the result as a whole.
type FieldsError map[string]string

func (e FieldsError) Error() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		lines = append(lines, strings.TrimPrefix(name+": "+e[name], ": "))
	}
	return strings.Join(lines, "; ")
}

func (e FieldsError) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return &RefusedError{BadInput, e}
}

// check holds the given values to the schema. That other fields are missing is no fault of theirs.
func (c *correctable) check(given any) error {
	shape, problems := c.reads.Shape(), FieldsError{}
	record, isRecord := given.(map[string]any)
	if given == nil || isRecord && len(record) == 0 {
		return BadInput.errorf("give the right value of at least one field")
	}
	filtered(shape, given, func(field *task.Shape, name string, _ any) bool {
		if field == nil {
			problems[name] = "the task reads no such field from this page"
		}
		return false
	})
	whole := filtered(shape, overlaid(c.known(), given), func(field *task.Shape, _ string, value any) bool {
		return field == nil || value == nil && !field.Nullable
	})
	refused := c.reads.Refused(whole)
	for _, path := range refused {
		name := ""
		if isRecord && len(path) > 0 {
			name = path[0]
		}
		switch value, isGiven := record[name]; {
		case name != "" && !isGiven:
		case name != "" && value == nil:
			problems[name] = "the task requires this field, so it cannot be empty"
		case len(refused) == 1:
			problems[name] = "this does not fit the task's schema: " + c.reads.Validate(whole).Error()
		default:
			problems[name] = "this does not fit the task's schema"
		}
	}
	return problems.orNil()
}

// refusePinned refuses the correction of a pinned field.
func refusePinned(t *task.Task, mistakes []extractor.Mistake) error {
	for _, m := range mistakes {
		pin := t.RootPin()
		for name := range strings.SplitSeq(strings.ReplaceAll(m.Field, "[]", ""), ".") {
			if pin != nil && name != "" {
				pin = pin.Fields[name]
			}
		}
		if pin != nil && pin.Fields == nil {
			return BadInput.errorf("%s is pinned, and learns nothing: mend its pin in the task", m.Field)
		}
	}
	return nil
}

// storeCorrection saves a correction with the job's recipe, or with its site's if the recipe is shared by sites.
func (a *App) storeCorrection(ctx context.Context, story *correctable, c cache.Correction, span *cache.Span) error {
	if story.recipe.Site != cache.AnySite {
		return a.Recipes.Correct(ctx, story.Recipe, c, span)
	}
	var wrong []extractor.Evidence
	for _, e := range story.Evidence {
		if slices.ContainsFunc(c.Mistakes, func(m extractor.Mistake) bool { return m.Field == e.Name }) {
			for _, locator := range e.Locators {
				wrong = append(wrong, extractor.Evidence{Field: e.Name, Shared: locator})
			}
		}
	}
	return a.Recipes.CorrectShared(ctx, story.Recipe, c, wrong, span)
}

// Withdraw takes back the correction of a page, and the results that rested on it. It reports whether there was one.
// Unless asOf is empty, it leaves a correction that has been replaced since it was read with that.
func (a *App) Withdraw(ctx context.Context, recipe int64, url, asOf string) (was bool, done Corrected, err error) {
	was, span, err := a.Recipes.Withdraw(ctx, recipe, url, asOf)
	if err == nil {
		done, err = a.applySpan(context.WithoutCancel(ctx), span)
	}
	return was, done, err
}

// applySpan takes back the stored results in a span, if there is one.
func (a *App) applySpan(ctx context.Context, span *cache.Span) (Corrected, error) {
	if span == nil {
		return Corrected{}, nil
	}
	d, err := a.Queue.ApplySpan(ctx, span.ID)
	return Corrected{d.Queued, d.Flagged}, err
}

// mistakes lists the values that the job had read, and that are not those given.
func (c *correctable) mistakes(given any) []extractor.Mistake {
	if c.was == nil {
		return nil
	}
	all := extractor.Mistakes(c.was, overlaid(c.was, given))
	if sure, _ := c.was.(map[string]any); c.partial {
		all = slices.DeleteFunc(all, func(m extractor.Mistake) bool {
			return sure[m.Field[:strings.IndexAny(m.Field+".", ".[")]] == nil || slices.Contains(c.Partial.Doubtful, m.Field)
		})
	}
	for i, m := range all {
		for _, e := range c.Evidence {
			if e.Name == m.Field {
				all[i].Element = e.Element
			}
		}
	}
	return all
}
