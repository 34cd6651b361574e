package commit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// A Kind is what a step does, as far as commits are concerned.
type Kind int

// The kinds. Those from Moves on send input.
const (
	Checks    Kind = iota // only waits for a condition, or for a time
	Groups                // runs other steps
	Notes                 // keeps something that is not the page's data, or ends the row
	Reads                 // keeps something of the page
	Moves                 // gets about, and is never presumed to be the commit
	Downloads             // keeps a file
	Changes               // may change something on the site
)

// IsInput reports whether such a step sends input to the page.
func (k Kind) IsInput() bool { return k >= Moves }

// A Classifier returns the known answer that a site's answer is like. Its meaning is unknown if there is none.
type Classifier func(context.Context, Case) (outcome.Example, error)

// A Judge decides what each step of a job has come to. A commit needs two kinds of evidence: its request has left with
// the row's values and been answered, and the page shows what the step expects or an answer that is known to mean saved.
type Judge struct {
	pageReader

	// Committing is set during a commit step.
	Committing bool
	// CommittedFrom is the page before the last commit, until another input follows it.
	CommittedFrom *tab.Snapshot

	gate     *Gate
	form     *Form
	finder   *find.Finder
	classify Classifier
	// presumed holds the steps that are taken for the commit of a task that marks none, one for each branch.
	presumed []*task.Step
	kind     Kind
	before   baseline
	pending  *pending
	// chosen is the outcome that a commit with first_of has come to.
	chosen *task.Step
	// asked counts the commits up to the last one that the site answered with a question.
	asked int
	// refusedBy is the outcome of the last commit step, if the job has gone on from its refusal.
	refusedBy *task.Step
}

// NewJudge returns the Judge of a form's job. Presumed may be nil.
func NewJudge(form *Form, finder *find.Finder, classify Classifier, presumed []*task.Step) *Judge {
	reader := pageReader{Tab: form.Tab, dialogs: form.dialogs, confirmedTexts: map[string][]string{}}
	return &Judge{pageReader: reader, gate: form.gate, form: form, finder: finder, classify: classify, presumed: presumed}
}

// A baseline is how things stood before a step. Only what is new since then tells of its outcome.
type baseline struct {
	Mark
	tab.Snapshot
	// owed is set if an earlier commit step has left the sending to a later one.
	owed bool
	// expect is what the step waits for, and met is set if that held already.
	expect *task.Condition
	met    bool
	reject []string
	// outcomesMet says, for each outcome of a commit with first_of, whether it held already.
	outcomesMet []bool
}

// Prepare sets Committing for the step under way. No commit step may begin until the commit before it has been judged.
func (j *Judge) Prepare(ctx context.Context) error {
	if j.Committing = j.isCommit(j.Step); j.Committing {
		return j.closePending(ctx, j.Step)
	}
	return nil
}

// isCommit reports whether a step's input is a commit. A presumed one is not if an earlier click has
// posted all that was entered, since it may only close a notice.
func (j *Judge) isCommit(s *task.Step) bool {
	if s.Commit || !slices.Contains(j.presumed, s) {
		return s.Commit
	}
	sum, fresh := j.gate.receipt(Mark{}), slices.ContainsFunc(j.form.entries, func(e *entry) bool { return !e.clicked })
	return fresh || !sum.pressed || !sum.posted || j.gate.Mark().commits > 0
}

// Begin notes how things stand just before the step's action.
func (j *Judge) Begin(ctx context.Context, kind Kind) (err error) {
	if err := j.Look(ctx); err != nil {
		return err
	}
	fill := func(ofStep, ofTask []string) (texts []string) {
		for _, text := range slices.Concat(ofStep, ofTask) {
			texts = append(texts, j.Fill(text))
		}
		return texts
	}
	s := j.Step
	b := baseline{Mark: j.gate.Mark(), Snapshot: j.Snapshot(), owed: j.gate.owes(), expect: s.Expect}
	if b.reject = fill(s.Reject, j.Task.Reject); s.Wait != nil && s.Wait.Pause == 0 {
		b.expect = &s.Wait.Condition
	}
	// A step that only checks takes what the dialogs of the one before said.
	if kind != Checks {
		j.dialogs.begin(b.reject, fill(s.Accept, j.Task.Accept))
	}
	if b.expect != nil {
		if b.met, err = j.finder.Holds(ctx, b.expect, j.dialogs.Messages()); err != nil {
			return err
		}
	}
	err = j.noteOutcomes(ctx, &b)
	j.kind, j.before, j.Start, j.chosen = kind, b, b.Snapshot, nil
	return err
}

// End returns what the step has come to, given the error of its action.
func (j *Judge) End(ctx context.Context, acted error) error {
	b := j.before
	if acted == nil && b.outcomesMet != nil && !j.isDryCommit(b) {
		acted = j.awaitOutcome(ctx, &b)
	}
	result, err := j.judgeStep(ctx, b, acted)
	if j.gate.Mark() != b.Mark {
		j.CommittedFrom = &b.Snapshot
	} else if j.kind.IsInput() {
		j.CommittedFrom = nil
	}
	// A page whose refresh has failed after a commit still shows what was there before it.
	j.Awaited = j.Awaited || err == nil && b.expect != nil && (!j.Committing || j.gate.FailedRequest() == "")
	if j.Committing && j.refusedBy != nil {
		// A commit among the outcome's own steps is another way to the same end. A later one does something else.
		if _, inside := task.Following([]task.Step{*j.refusedBy}, j.Step); inside || j.refusedBy == j.Step {
			j.Refused = j.Refused[:len(j.Refused)-1]
		}
		j.refusedBy = nil
	}
	if err = j.trackPending(ctx, j.Step, b, result, err); b.outcomesMet != nil {
		return j.settleOutcome(b, err)
	}
	return err
}

// EndRound has the commit of a loop's round judged, so that the next round neither begins on top of it nor vouches for it.
// If last is set, a commit that has been sent is left for a step after the loop to confirm.
func (j *Judge) EndRound(ctx context.Context, began Mark, last bool) error {
	if j.gate.Mark().commits == began.commits {
		return nil
	}
	if j.refusedBy = nil; j.pending == nil || !j.pending.marked || last && !j.gate.owes() {
		return nil
	}
	return j.closePending(ctx, nil)
}

// Finish returns what the job has come to, given the error of its steps. PageFault is set if
// that error only says that the page was not as a step needed it.
func (j *Judge) Finish(ctx context.Context, err error, pageFault bool) error {
	if err == nil && j.asked > 0 && j.asked == j.gate.Mark().commits {
		err = fault.New(fault.Stopped, "the site asked a question that no commit answered")
	}
	if err == nil {
		err = j.closePending(ctx, nil)
	} else if p := j.pending; p != nil && p.step != j.Step && p.marked && !j.gate.owes() && pageFault {
		// A later step may have failed because the commit was refused.
		if refusal := j.closePending(ctx, nil); fault.Is(refusal, fault.Rejected) {
			err = refusal
		}
	}
	return j.heldOr(err)
}

// heldOr returns ErrHeld for a job that has run on with its network cut, unless the page itself has refused the row.
func (j *Judge) heldOr(err error) error {
	var cut bool
	var heldEarlier []*Held
	j.gate.locked(func() { cut, heldEarlier = j.gate.cut, j.gate.heldEarlier })
	known, failed := errors.AsType[*fault.Error](err)
	refused := failed && slices.Contains([]fault.Code{fault.Rejected, fault.ValueRefused, fault.UnknownQuestion}, known.Code)
	switch {
	case err != nil && !failed, !cut && len(heldEarlier) == 0:
		return err
	case !failed, cut && !refused && j.FirstError() == "":
		return ErrHeld
	case !cut:
		return fault.New(known.Code, "%s. %s", known.Message, heldEarlier[0].Advice())
	}
	return err
}

// SessionExpired reports a page that has begun to ask for the login's password during the step.
func (j *Judge) SessionExpired() error { return j.sessionExpired(j.before) }

// Refusal returns the site's words if a reject text has appeared during the step.
func (j *Judge) Refusal() string { return j.refusal(j.before) }

// Denies reports whether the page negates a text, as "not saved" does "saved".
func (j *Judge) Denies(text string) bool {
	_, denied := j.mentions(j.Outline, nil, text)
	return len(denied) > 0
}

// judgeStep returns what a step has come to, given the error of its action.
func (j *Judge) judgeStep(ctx context.Context, b baseline, acted error) (f stepResult, err error) {
	shown, limit := false, j.Timeout
	// optimistic is the page that showed what was expected before the site had answered.
	var optimistic *outline.Outline
	if acted == nil && b.expect != nil && !b.met && j.gate.Halted() == nil && !j.isDryCommit(b) {
		// A notice may be gone again by the time that the page has settled.
		acted = j.awaitExpected(ctx, b)
		// A commit that is still on its way gets the step's time once more.
		if waiting, _ := j.gate.verdict(b.Mark, false); waiting && fault.Is(acted, fault.Unexpected) && j.refusal(b) == "" {
			if j.gate.Review(ctx, b.Mark, j.Timeout, false) == nil {
				acted = j.awaitExpected(ctx, b)
			} else {
				limit = 0
			}
		}
		if shown = acted == nil; shown && !j.Login && !j.Task.Repeatable {
			f.confirmed, _ = j.confirms(b.expect, b)
			waiting, _ := j.gate.verdict(b.Mark, false)
			if state, _ := j.gate.proof(b.Mark); j.View.Load == b.Load && (waiting || state != allSent) {
				optimistic = j.Outline
			}
		}
	}
	var unsent error
	if acted == nil {
		unsent = j.awaitSending(ctx, b, shown, optimistic != nil)
	}
	settled := j.Settle(ctx, false)
	doubt := j.gate.Review(ctx, b.Mark, limit, shown)
	sent := j.gate.Mark() != b.Mark
	if sent && j.gate.Halted() == nil && settled == nil {
		f.lines, settled = j.awaitAnswer(ctx, b, !shown && (j.Committing || b.owed || j.gate.rules.Unmarked && !j.Login))
		doubt = cmp.Or(doubt, j.gate.Review(ctx, b.Mark, limit, shown))
	}
	if err := cmp.Or(j.gate.Halted(), context.Cause(ctx), settled); err != nil {
		return f, err
	}
	for _, message := range j.dialogs.Messages() {
		j.Note("a dialog said %q", message)
	}
	if err := j.Peek(ctx); err != nil {
		return f, cmp.Or(doubt, acted, err)
	}
	if words := j.refusal(b); words != "" && !shown {
		j.gate.Refuse(b.Mark)
		return f, fault.New(fault.Rejected, "the site says %q", words)
	} else if words != "" {
		return f, fault.New(fault.Unconfirmed, "the page shows what was expected, but also says %q", words)
	}
	if words := j.NewError(b.Snapshot); shown && sent && outline.Count(words, j.Fill(b.expect.Text)) > 0 {
		return f, fault.New(fault.Unconfirmed, "what it expects stands in an error: the page says %.200q", words)
	}
	if !shown {
		acted = cmp.Or(j.sessionExpired(b), acted)
	}
	err = cmp.Or(doubt, acted, unsent, j.Collect(ctx))
	if err == nil && !shown {
		err = j.judgeSilent(ctx, b, sent)
	}
	if err == nil && sent && b.expect != nil && !j.Login {
		err = j.recheck(b, optimistic, &f)
	}
	return f, err
}

// isDryCommit reports a dry run's commit step, whose page cannot come to show what is expected.
func (j *Judge) isDryCommit(b baseline) bool {
	return j.gate.rules.Hold && j.gate.Mark().commits > b.commits
}

// recheck looks again at what a step expects, now that its commit has been answered.
func (j *Judge) recheck(b baseline, optimistic *outline.Outline, f *stepResult) error {
	isNew, denial := j.confirms(b.expect, b)
	if denial = cmp.Or(denial, j.retraction(b, optimistic)); denial != "" {
		f.confirmed, f.denied = false, true
		return fault.New(fault.Unconfirmed, "expected %s, but the page says %.200q",
			j.Spell(find.DescribeCondition(b.expect)), denial)
	}
	f.confirmed = f.confirmed || isNew
	return nil
}

// judgeSilent judges a step whose page has shown nothing new that was expected.
func (j *Judge) judgeSilent(ctx context.Context, b baseline, sent bool) error {
	switch moved := j.View.Load != b.Load; {
	case moved && j.View.Broken != nil:
		return j.View.Broken
	case moved && (j.View.Status >= http.StatusInternalServerError || sent && j.View.Status >= http.StatusBadRequest):
		return fault.New(fault.Unexpected, "the site answered with %s", tab.StatusText(j.View.Status)).Retry()
	// In a task that marks no commit, the last action is taken to be the one that counts.
	case sent || j.AtEnd && j.gate.rules.Unmarked && !j.Login && j.gate.Mark() == Mark{}:
		if err := j.formError(b); err != nil {
			return err
		}
	}
	if b.expect == nil {
		return nil
	}
	return j.awaitExpected(ctx, b)
}

// awaitExpected waits for what a step expects, and stops early once the step has plainly failed.
func (j *Judge) awaitExpected(ctx context.Context, b baseline) error {
	for deadline := time.Now().Add(j.Timeout); ; {
		// Read first: a page that was looked at before an answer came does not count.
		late := time.Now().After(deadline)
		waiting, doubt := j.gate.verdict(b.Mark, true)
		if err := j.Peek(ctx); err != nil {
			return err
		}
		if met, err := j.finder.Holds(ctx, b.expect, j.dialogs.Messages()); err != nil || met && j.View.Broken == nil {
			return err
		}
		if late || j.refusal(b) != "" || j.sessionExpired(b) != nil || j.gate.Halted() != nil ||
			!waiting && doubt != nil || j.View.Broken != nil {
			return cmp.Or(j.View.Broken, error(fault.New(fault.Unexpected, "expected %s, but %s",
				j.Spell(find.DescribeCondition(b.expect)), j.Summary())))
		}
		if err := j.Pause(ctx, tab.Poll/2); err != nil {
			return err
		}
	}
}
