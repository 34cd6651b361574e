package actor

import (
	"context"
	"net/http"
	"slices"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A recovery gives a failed step a second chance, by reloading its page or by going back to an earlier step.
// Neither crosses a commit.
type recovery struct {
	*tab.Tab

	gate   *commit.Gate
	form   *commit.Form
	filler *widget.Filler

	checkpoints []checkpoint
	wentBack    bool
	// afterCommit is the document that the last commit led to. It may be the commit itself, sent by GET.
	afterCommit int64
	// reloaded is the last step whose page was reloaded.
	reloaded *task.Step
}

// A checkpoint is a page that a GET gave and no input has touched, with the step that began on it.
type checkpoint struct {
	step      int
	url       string
	storage   []page.Storage
	mark      commit.Mark
	row, kept task.Row
	files     int
}

// recoverable reports a fault that a fresh page may not have.
func recoverable(err error) bool {
	return err != nil && slices.Contains([]fault.Code{fault.NoTarget, fault.NotActionable, fault.Unexpected, fault.Unreachable}, fault.From(err).Code)
}

// save makes a checkpoint before a step, if its page can be loaded again. A job goes back
// only once, and a login never, as a second wrong password may lock the account.
func (r *recovery) save(ctx context.Context, step int, mark commit.Mark) error {
	v := r.View
	if r.wentBack || r.Login || r.Task.Goal != "" ||
		!r.Untouched() || v.Broken != nil || v.Status >= http.StatusBadRequest || v.Load == r.afterCommit {
		return nil
	}
	storage, err := r.Page.Storage(ctx)
	if err == nil {
		r.checkpoints = append(r.checkpoints, checkpoint{step, v.Page.URL(), storage, mark, r.Row, r.Kept, len(r.Files)})
	}
	return err
}

func (r *recovery) stepDone(before commit.Mark) {
	if r.gate.Mark() != before && r.View != nil {
		r.afterCommit = r.View.Load
	}
}

// goBack returns to the last checkpoint after step i has failed, and says from which step to go on.
func (r *recovery) goBack(ctx context.Context, i int, s *task.Step, failure error) (from int, ok bool) {
	// A checkpoint at this very step has been tried already, by reloading.
	r.checkpoints = slices.DeleteFunc(r.checkpoints, func(p checkpoint) bool {
		return p.mark != r.gate.Mark() || p.step == i && r.reloaded == s
	})
	if r.wentBack || !recoverable(failure) || len(r.checkpoints) == 0 || r.gate.KeptIn() {
		return 0, false
	}
	p := r.checkpoints[len(r.checkpoints)-1]
	r.Note("%v; going back to step %d", failure, p.step+1)
	if r.restart(ctx, p.url, p.storage) != nil {
		return 0, false
	}
	r.wentBack, r.Row, r.Kept, r.Files = true, p.row, p.kept, r.Files[:p.files]
	return p.step, true
}

// reload loads a failed frame or an untouched page again, once for a step, and reports whether it did.
func (r *recovery) reload(ctx context.Context, err error) bool {
	if !recoverable(err) || r.reloaded == r.Step || r.gate.Mark() != (commit.Mark{}) || r.Task.Goal != "" || r.Login && r.HadInput() {
		return false
	}
	if err := r.Peek(ctx); err != nil {
		return false
	}
	if frames, _ := r.Page.ReloadFrames(ctx); frames {
		r.Note("%v; reloading a frame that had failed", err)
		r.reloaded = r.Step
		r.Unsettle()
		return r.Settle(ctx, true) == nil
	}
	// A step that has itself led to this page cannot be run on it.
	if !r.Untouched() || r.View.Load != r.Start.Load {
		return false
	}
	r.Note("%v; reloading the page", err)
	r.reloaded = r.Step
	return r.restart(ctx, r.View.Page.URL(), nil) == nil
}

func (r *recovery) restart(ctx context.Context, url string, storage []page.Storage) error {
	r.gate.ClearCause()
	r.InputSent()
	r.filler.Reset()
	r.form.Reset()
	return r.Page.Restart(ctx, url, storage)
}
