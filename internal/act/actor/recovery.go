package actor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/outline"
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
	// files and pictures count those that the job had.
	files, pictures int
}

// recoverable reports a fault that a fresh page may not have.
func recoverable(err error) bool {
	return hasCode(err, fault.NoTarget, fault.NotActionable, fault.Unexpected, fault.Unreachable)
}

func hasCode(err error, codes ...fault.Code) bool {
	return err != nil && slices.Contains(codes, fault.From(err).Code)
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
		r.checkpoints = append(r.checkpoints,
			checkpoint{step, v.Page.URL(), storage, mark, r.Row, r.Kept, len(r.Files), len(r.Pictures)})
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
	r.wentBack, r.Row, r.Kept, r.Files, r.Pictures = true, p.row, p.kept, r.Files[:p.files], r.Pictures[:p.pictures]
	return p.step, true
}

// reload loads a failed frame or an untouched page again, once for a step, and reports whether it did.
func (r *recovery) reload(ctx context.Context, err error) bool {
	if !recoverable(err) || r.reloaded == r.Step || r.gate.Mark() != (commit.Mark{}) || r.Task.Goal != "" ||
		r.Login && r.HadInput() || r.Peek(ctx) != nil {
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

const dismissal = "Close the banner, tour or dialog that covers the page, agreeing to as little as possible. " +
	"If it asks to confirm or undo some work, do nothing"

var (
	// closes matches the buttons that only make a layer go away. Declines and consents answer
	// a question, so they are for cookie banners alone: elsewhere, "Reject" may turn down an invoice.
	declines = regexp.MustCompile(`^((reject|decline|deny|refuse)( all)?( cookies)?|` +
		`(accept |use )?(only )?(necessary|essential)( cookies)?( only)?|(alle )?ablehnen|tout refuser|rechazar( todo)?)$`)
	closes = regexp.MustCompile(`^(close|dismiss|skip|end tour|no,? thanks|no,? thank you|not now|(maybe |remind me )?later|` +
		`got it!?|[×✕✖x]|schließen|fermer|cerrar)( (the |this )?(tour|intro|tutorial|dialog|banner|popup|message|for now))?$`)
	consents = regexp.MustCompile(`^((accept|allow)( all)?( cookies)?|(i )?(agree|understand|accept)|ok(ay)?|` +
		`(alle )?akzeptieren|(tout )?accepter|aceptar)$`)
	cookies = regexp.MustCompile(`(?i)cookies|cookie.?(consent|notice|policy|preference|setting|einstell)`)
)

// A layer is what lies over an element.
type layer struct {
	what  string
	nodes []dom.Node
}

func (l layer) has(e outline.Element) bool {
	return slices.ContainsFunc(l.nodes, func(n dom.Node) bool { return n.Contains(e.Node) })
}

// layerOf returns the layer that covers an element. For a backdrop, that includes the dialog which it belongs to.
func (p *performer) layerOf(cover int64, covered outline.Element) layer {
	l := layer{what: "another element"}
	n := p.Outline.ByHandle(cover)
	if n.OK() {
		if l.nodes = []dom.Node{n}; n.HasText() {
			l.what = fmt.Sprintf("%.60q", n.Text())
		}
	}
	for _, e := range p.Outline.Where(outline.Element.Dialog) {
		if !e.Node.Contains(covered.Node) && (!n.OK() || !n.HasText() || n.Contains(e.Node) || e.Node.Contains(n)) {
			l.what, l.nodes = fmt.Sprintf("the dialog %.60q", cmp.Or(e.Name, e.Node.Text())), append(l.nodes, e.Node)
		}
	}
	return l
}

// dismiss tries to make a layer go away: by a button that plainly says so, as
// a menu is closed if it is one, or else as the model says.
func (p *performer) dismiss(ctx context.Context, l layer, covered outline.Element) error {
	if p.dismissing {
		return nil
	}
	p.dismissing = true
	defer func() { p.dismissing = false }()
	patterns, cause := []*regexp.Regexp{closes}, commit.Submitted
	if slices.ContainsFunc(l.nodes, func(n dom.Node) bool {
		return cookies.MatchString(n.Text()) || strings.Contains(strings.ToLower(n.Attr("id")+n.Attr("class")), "cookie")
	}) {
		patterns, cause = []*regexp.Regexp{declines, closes, consents}, commit.Inert
	}
	inside := p.Outline.Where(l.has)
	for _, pattern := range patterns {
		fits := func(e outline.Element) bool { return e.Control() && pattern.MatchString(outline.Fold(e.Name)) }
		if at := slices.IndexFunc(inside, fits); at >= 0 {
			p.Note("dismissing %s with %s", l.what, inside[at])
			err := p.sendAs(ctx, page.Input{Method: page.Click, Node: inside[at].Node}, cause, false)
			if err != nil && !page.NotSent(err) {
				return err
			}
			return p.Settle(ctx, false)
		}
	}
	for _, n := range slices.Backward(l.nodes) {
		if isMenu, err := p.filler.CloseMenu(ctx, n, covered); isMenu || err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(inside, outline.Element.Control) || p.undismissed[l.what] {
		return nil
	}
	err := p.askToDismiss(ctx, l)
	if err != nil && !hasCode(err, fault.NoModel, fault.NoTarget, fault.Ambiguous, fault.NotActionable) {
		return err
	}
	p.undismissed[l.what] = err != nil
	return nil
}
