package extractjob

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// A recipeHandle is one job's view of its site's recipe, and the locks that it holds to change it.
type recipeHandle struct {
	*scope
	began time.Time

	known   *cache.Known
	learner *cache.Learner // nil unless this job may change the recipe
	// rowLocked is set while the job holds the site's rowLock. waited is set once it has asked for either lock.
	rowLocked, waited bool
}

func (h *recipeHandle) refresh(ctx context.Context) (err error) {
	switch {
	case h.learner != nil:
		h.known = h.learner.Known
	case h.job.Attempt > 1 && h.known == nil: // it may be back because what it was read with has been found wrong
		h.known, err = h.site.AsOf(ctx, h.began)
	default:
		h.known, err = h.site.Current(ctx)
	}
	return storageFault(err)
}

// lock makes this job the recipe's one learner. It reports false if the recipe changed while it waited.
func (h *recipeHandle) lock(ctx context.Context) (locked bool, err error) {
	if h.learner == nil {
		h.waited = true
		h.job.Idle(func() { h.learner, err = h.site.AcquireLearner(ctx, h.known) })
	}
	return h.learner != nil, storageFault(err)
}

// lockLatest waits until this job is the learner, however the recipe changes meanwhile.
func (h *recipeHandle) lockLatest(ctx context.Context) (err error) {
	for h.learner == nil && err == nil {
		if err = h.refresh(ctx); err == nil {
			_, err = h.lock(ctx)
		}
	}
	return err
}

// tryLock reports whether this job is the learner. Now and then it makes it so, if that takes no wait.
func (h *recipeHandle) tryLock(ctx context.Context) bool {
	if h.learner == nil && h.site.due(&h.site.lastLearned, unlearnablePause) {
		var err error
		h.learner, err = h.site.TryAcquireLearner(ctx, h.known)
		h.warn(ctx, err)
	}
	return h.learner != nil
}

// unlock gives up whichever locks the job holds.
func (h *recipeHandle) unlock() {
	h.learner.Release()
	h.learner = nil
	h.unlockRow()
}

func (h *recipeHandle) lockRow(ctx context.Context) (err error) {
	h.job.Idle(func() { err = h.site.rows.lock(ctx, h.job.ID) })
	h.rowLocked, h.waited = err == nil, true
	return err
}

func (h *recipeHandle) unlockRow() {
	if h.rowLocked {
		h.rowLocked = false
		h.site.rows.unlock()
	}
}

// learn saves a new version. The job must be the learner, and goes on with the version that it knew.
func (h *recipeHandle) learn(ctx context.Context, update cache.Update) error {
	return storageFault(h.learner.Learn(ctx, h.x, update))
}

// tryLearn is learn for a job that has its result. A failure costs a later job a model call, and this one nothing.
func (h *recipeHandle) tryLearn(ctx context.Context, url string, update cache.Update) {
	h.warn(ctx, h.learn(ctx, update))
	h.log.Debug().Str("url", url).Int("version", h.learner.Version).Str("reason", update.Reason).Msg("learned")
}

func (h *recipeHandle) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		h.log.Warn().Err(err).Str("site", h.site.name).Msg("could not learn from a page")
	}
}

// proveRaw learns, from a page that replayed in the browser, how to read its HTML. The job must be the learner.
func (h *recipeHandle) proveRaw(ctx context.Context, t *pageload.Target, data any) {
	if t.LoadRaw(ctx) != nil || t.Raw == nil {
		t.Refusals.Note(true)
		return
	}
	_, unsure := h.x.Replay(h.known.Recipe, t.Raw.Page, true)
	if proved, worthwhile := h.x.Prove(h.known.Recipe, t.Raw.Page, data); proved != nil {
		h.warn(ctx, h.learner.Save(ctx, proved, "a new script or address was held against the browser", nil))
	} else if worthwhile {
		samples := []extractor.Sample{{Origin: extractor.FromReplay, Raw: t.Raw.Page, Data: data}}
		h.tryLearn(ctx, t.URL, cache.Update{Samples: samples, Reason: "over plain HTTP, " + unsure.String()})
	}
}

// examples returns those for this site. A correction outranks the task's own.
func (h *recipeHandle) examples() []task.Example {
	examples := slices.Clip(h.known.Corrections)
	for _, example := range h.task.Examples {
		// A later batch's word on the examples stands.
		current := h.job.Batch >= h.known.ExamplesBatch || h.job.Batch == 0
		if h.isForSite(example) && !h.known.Corrects(example.URL) && (current || h.known.HasLearned(example)) {
			examples = append(examples, example)
		}
	}
	return examples
}

// storageFault is queue.StorageFault, and also puts back a job that has lost the recipe's lock.
func storageFault(err error) error {
	if errors.Is(err, cache.ErrLeaseLost) {
		return fault.New(fault.Internal, "%w", err).After(time.Second)
	}
	return queue.StorageFault(err)
}
