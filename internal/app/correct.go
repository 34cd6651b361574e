package app

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// Corrected says what a correction, or its withdrawal, did to stored results.
type Corrected struct {
	// Queued jobs are read again. Results of finished batches are only flagged as Suspect.
	Queued, Suspect int64
}

// Correctable reports whether a job's values can be corrected. Those of a job
// that acts or crawls need not come from the page at its URL, and pinned fields learn nothing.
func Correctable(s Story, t *task.Task) bool {
	rest, _ := t.Unpinned() // the task has been checked
	return s.Recipe != 0 && !s.Forgotten && s.FinishedAt != nil && !Acts(t) && t.Crawl == nil && rest != nil
}

// Correct teaches a job's recipe all the right values of its page, and queues the page again.
// If any had been read wrongly, the recipe's other results are taken back too, unless keepOthers is set.
func (a *App) Correct(ctx context.Context, id int64, right json.RawMessage, keepOthers bool) (done Corrected, err error) {
	ctx = context.WithoutCancel(ctx) // it takes several writes, and must not stop between them
	story, err := a.Story(ctx, id)
	if err != nil {
		return done, err
	}
	t, err := a.Task(ctx, story.Batch)
	if err != nil {
		return done, err
	}
	if !Correctable(story, t) {
		return done, Conflict.errorf("only a finished job that read the page at its URL can be corrected; " +
			"give other tasks `examples`, and mend a pin in its task")
	}
	c := cache.Correction{Example: task.Example{URL: story.URL, Data: right}}
	t.Examples = []task.Example{c.Example}
	if err := t.Check(); err != nil {
		return done, BadInput.errorf("%v", err)
	}
	c.Mistakes = mistakes(story, right)
	if c.Example, err = unpinned(t, c.Mistakes); err != nil {
		return done, err
	}
	var span *cache.Span
	if len(c.Mistakes) > 0 && !keepOthers {
		span = &cache.Span{FromJob: story.Batch * pg.BatchSpan, ByPerson: true}
	}
	if err := a.storeCorrection(ctx, story, c, span); err != nil {
		return done, err
	}
	if err := a.Queue.MarkSuspect(ctx, id); err != nil {
		return done, err
	}
	// The span comes first: the retry reopens a finished batch, whose other results would then be read again unasked.
	if done, err = a.applySpan(ctx, span); err != nil {
		return done, err
	}
	own, err := a.Queue.Retry(ctx, queue.Target(id), queue.Selection{Failed: true, Suspect: true})
	done.Queued += own
	return done, err
}

// unpinned returns the task's example without its pinned fields, in which no mistake may lie.
func unpinned(t *task.Task, mistakes []extractor.Mistake) (task.Example, error) {
	rest, err := t.Unpinned()
	if err != nil {
		return task.Example{}, err
	}
	for _, m := range mistakes {
		pin := t.RootPin()
		for name := range strings.SplitSeq(strings.ReplaceAll(m.Field, "[]", ""), ".") {
			if pin != nil && name != "" {
				pin = pin.Fields[name]
			}
		}
		if pin != nil && pin.Fields == nil {
			return task.Example{}, BadInput.errorf("%s is pinned, and learns nothing: mend its pin in the task", m.Field)
		}
	}
	return rest.Examples[0], nil
}

// storeCorrection saves a correction with the job's recipe, or with its site's if the recipe is shared by sites.
func (a *App) storeCorrection(ctx context.Context, story Story, c cache.Correction, span *cache.Span) error {
	about, err := a.Recipes.Get(ctx, story.Recipe)
	if err != nil {
		return err
	}
	if about.Site != cache.AnySite {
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
func (a *App) Withdraw(ctx context.Context, recipe int64, url string) (was bool, done Corrected, err error) {
	was, span, err := a.Recipes.Withdraw(ctx, recipe, url)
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

func mistakes(story Story, right json.RawMessage) []extractor.Mistake {
	if story.Reading() == nil {
		return nil
	}
	all := extractor.Mistakes(decoded(story.Reading()), decoded(right))
	for i, m := range all {
		for _, e := range story.Evidence {
			if e.Name == m.Field {
				all[i].Element = e.Element
			}
		}
	}
	return all
}

func decoded(checked json.RawMessage) (data any) {
	decoder := json.NewDecoder(bytes.NewReader(checked))
	decoder.UseNumber()
	_ = decoder.Decode(&data) // it has been held to the schema
	return data
}
