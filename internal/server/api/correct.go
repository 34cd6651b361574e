package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/app/submit"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

type rightValues struct {
	Data       json.RawMessage `json:"data" doc:"All of the page's values, as they should have been read. They must fit the task's schema."`
	KeepOthers bool            `json:"keep_others,omitempty" doc:"Do not flag the recipe's other results, in this batch and later ones, as suspect."`
}

type corrected struct {
	Effect
	Suspect int64 `json:"suspect" doc:"How many other results, in finished batches, were flagged. Those in unfinished ones are read again."`
}

// Correctable reports whether a job's values can be corrected. Those of a job
// that acts or crawls need not come from the page at its URL.
func Correctable(s inspect.Story, t *task.Task) bool {
	return s.Recipe != 0 && s.FinishedAt != nil && !submit.Acts(t) && t.Crawl == nil
}

func (a *API) correct(r *http.Request, right rightValues) (done corrected, err error) {
	id, err := ID(r, "job")
	if err != nil {
		return done, err
	}
	ctx := context.WithoutCancel(r.Context())
	story, err := a.inspect.Story(ctx, id)
	if err != nil {
		return done, err
	}
	t, err := a.inspect.Task(ctx, story.Batch)
	if err != nil {
		return done, err
	}
	if !Correctable(story, t) {
		return done, problem.Conflict.New("only a finished job that read the page at its URL can be corrected; give other tasks `examples`")
	}
	c := cache.Correction{Example: task.Example{URL: story.URL, Data: right.Data}}
	t.Examples = []task.Example{c.Example}
	if err := t.Check(); err != nil {
		return done, problem.BadInput.New("%v", err)
	}
	c.Mistakes = mistakes(story, right.Data)
	var span *cache.Span
	if len(c.Mistakes) > 0 && !right.KeepOthers {
		span = &cache.Span{FromJob: story.Batch * pg.BatchSpan, ByPerson: true}
	}
	if err := a.shelf.Correct(ctx, story.Recipe, c, span); err != nil {
		return done, err
	}
	if err := a.queue.Distrust(ctx, id); err != nil {
		return done, err
	}
	// The span comes first, while a batch that has finished still is so.
	if done, err = a.apply(ctx, span); err != nil {
		return done, err
	}
	own, err := a.queue.Retry(ctx, queue.Target(id), queue.Selection{Failed: true, Suspect: true})
	done.Changed += own
	return done, err
}

// apply deals with the stored results in a span, if there is one.
func (a *API) apply(ctx context.Context, span *cache.Span) (corrected, error) {
	if span == nil {
		return corrected{}, nil
	}
	d, err := a.queue.ApplySpan(ctx, span.ID)
	return corrected{Effect{d.Queued}, d.Flagged}, err
}

func mistakes(story inspect.Story, right json.RawMessage) []extractor.Mistake {
	if story.Data == nil {
		return nil
	}
	all := extractor.Mistakes(decoded(story.Data), decoded(right))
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
