package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

const (
	// One instruction may take so many actions, and so many questions to the model.
	maxActions, maxQuestions = 40, 8
	defaultGoalSteps         = 50
)

// A planner carries out instructions: from a saved plan where one fits the page, and else as the model says.
type planner struct {
	*tab.Tab

	gate      *commit.Gate
	dialogs   *commit.Dialogs
	judge     *commit.Judge
	finder    *find.Finder
	performer *performer
	memory    Memory
	ask       func(context.Context, page.Question) (page.Choice, error)

	// locked are the instructions whose locks are held until the step ends.
	locked []*instruction
	// replayed are the instructions that the step took from memory, and doubted those that must be asked anew.
	replayed []StepKey
	doubted  map[StepKey]bool
}

// An instruction is an `act` step or a goal while it is being carried out.
type instruction struct {
	key          StepKey
	goal, vision bool
	commit       bool
	optional     bool
	// within limits the model to some nodes of view.
	within []dom.Node
	view   *page.View

	// known are the plans from memory, and plans those that may be followed now.
	known, plans []Plan
	done         []Action
	history      []string
	questions    int
	// unlock is set while this job is the one that asks the model about the step. Learned is set once the model's
	// actions have all been carried out, or the last is a commit under way.
	unlock  func()
	learned *Plan
	// seenReached is set once the model has seen the goal reached.
	seenReached bool
	// sentFrom is the text of the page from which a commit was last sent.
	sentFrom string
	// bases holds what the page showed at each action that is done. Decides is set if the model says that it mattered.
	bases   []Basis
	decides bool
	// lastMark is where the gate stood before the last action, and lastSent is set if that sent a commit.
	lastMark commit.Mark
	lastSent bool
	// more is what the model has asked to see.
	more string
	// tried counts each action on each page, and spent holds those that sent a commit.
	tried map[string]int
	spent map[string]bool
}

// follow replays an instruction as far as a known plan fits the page, and asks the model from there.
func (pl *planner) follow(ctx context.Context, in *instruction) (err error) {
	in.tried, in.spent = map[string]int{}, map[string]bool{}
	if in.known, err = pl.memory.Plans(ctx, in.key, false); err != nil {
		return err
	}
	if !pl.doubted[in.key] {
		in.plans = in.known
	}
	for deadline := time.Now().Add(pl.Timeout); ; {
		conditional := len(in.known) == 0 && isConditional(in.key.Instruction, nil)
		// A decision is made, or compared with the one that was learned, only on a page that has finished loading.
		if in.optional && len(in.done) == 0 ||
			!in.lastSent && (in.decides || conditional || slices.ContainsFunc(in.known, Plan.decided)) {
			if err := pl.LookToDecide(ctx); err != nil {
				return err
			}
		}
		plan, err := pl.matchPlan(ctx, in)
		switch {
		case err != nil:
			return err
		case plan == nil:
			if err = pl.learn(ctx, in); fault.Is(err, fault.NoTarget) && !in.goal && !in.optional && in.within == nil {
				err = pl.awaitControls(ctx, in, deadline, err)
			}
		case len(plan.Actions) > len(in.done):
			err = pl.advance(ctx, in, plan)
		default:
			if in.goal {
				in.bases = append(in.bases[:len(in.done)], pl.basisFor(in, nil))
			}
			if in.goal && len(in.done) > 0 {
				last := in.done[len(in.done)-1].Element
				if err := pl.judge.ConfirmGoal(ctx, in.lastMark, last != nil && last.Role == "button"); err != nil {
					return err
				}
			}
			if in.unlock != nil && in.questions > 0 {
				in.learned = plan
			} else {
				pl.replayed = append(pl.replayed, in.key)
				pl.Trace.Last().Source = cmp.Or(pl.Trace.Last().Source, "replay")
			}
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// dismiss has the model close a layer that covers the page.
func (pl *planner) dismiss(ctx context.Context, l layer) error {
	held := len(pl.locked)
	err := pl.follow(ctx, &instruction{key: StepKey{Instruction: dismissal}, within: l.nodes, view: pl.View})
	pl.release(ctx, held, err)
	return err
}

// awaitControls gives a page on which the model found nothing the rest of the
// step's time to show other controls. Other jobs may learn the step meanwhile.
func (pl *planner) awaitControls(ctx context.Context, in *instruction, deadline time.Time, none error) error {
	if in.unlock == nil || in.questions >= maxQuestions || pl.View.Broken != nil ||
		pl.View.Status >= http.StatusBadRequest || pl.judge.SessionExpired() != nil {
		return none
	}
	in.unlock()
	pl.locked = slices.DeleteFunc(pl.locked, func(other *instruction) bool { return other == in })
	in.unlock, in.learned, in.plans = nil, nil, nil
	controls := func() string { return outline.Blur(fmt.Sprint(pl.Outline.Where(outline.Element.Control))) }
	for before := controls(); time.Now().Before(deadline); {
		if err := pl.Pause(ctx, 2*tab.Poll); err != nil {
			return err
		}
		if err := pl.Look(ctx); err != nil || controls() != before {
			return err
		}
	}
	return none
}

// matchPlan returns a plan that goes on from what is done and whose next action
// fits the page, or else one that is complete, or nil once the page has settled without either.
func (pl *planner) matchPlan(ctx context.Context, in *instruction) (*Plan, error) {
	var open, complete []*Plan
	for i := range in.plans {
		switch p := &in.plans[i]; {
		case len(p.Actions) < len(in.done) || !slices.EqualFunc(p.Actions[:len(in.done)], in.done, Action.equal):
		case len(p.Actions) > len(in.done):
			open = append(open, p)
		case !p.partial:
			complete = append(complete, p)
		}
	}
	if len(complete) > 0 && len(open) == 0 && !in.goal {
		return complete[0], nil
	}
	for _, look := range []func(context.Context) error{pl.Look, pl.LookFully} {
		if err := look(ctx); err != nil {
			return nil, err
		}
		// A goal that is seen to be reached needs nothing more.
		reached := func(p *Plan) bool { return in.goal && pl.reached(in, p) && pl.stillHolds(in, p) }
		if at := slices.IndexFunc(complete, reached); at >= 0 {
			return complete[at], nil
		}
		for _, p := range open {
			if fits, err := pl.fits(ctx, p.Actions[len(in.done)]); err != nil || fits && pl.stillHolds(in, p) {
				return p, err
			}
		}
		if len(complete) > 0 && !in.goal {
			return complete[0], nil
		}
	}
	for _, p := range open {
		if id := p.Actions[len(in.done)].Element; id != nil {
			found, err := pl.finder.InOtherTabs(ctx, pl.finder.ByIdentity(id))
			if err != nil || len(found) == 1 && pl.stillHolds(in, p) {
				return p, err
			}
		}
	}
	return nil, nil //nolint:nilnil // no plan fits
}

func (pl *planner) fits(ctx context.Context, x Action) (bool, error) {
	if x.Spot != nil {
		picture, err := pl.Page.Screenshot(ctx, nil)
		return err == nil && x.Spot.looksLike(picture), err
	}
	for _, id := range []*outline.Identity{x.Element, x.To} {
		if id != nil && len(pl.Outline.Find(*id, pl.Fill)) != 1 {
			return false, nil
		}
	}
	return true, nil
}

// learn takes the step's lock, so that one job asks the model for all. With the lock held, it asks the model.
func (pl *planner) learn(ctx context.Context, in *instruction) error {
	if err := pl.gate.Halted(); err != nil {
		return err
	}
	if in.optional && len(in.plans) > 0 && len(in.done) == 0 && !slices.ContainsFunc(in.plans, Plan.decided) {
		return fault.New(fault.NoTarget, "what it was learned on is not there")
	}
	if in.unlock != nil {
		return pl.askModel(ctx, in)
	}
	unlock, err := pl.memory.Lock(ctx, in.key)
	if err != nil {
		return err
	}
	in.unlock = unlock
	if in.known, err = pl.memory.Plans(ctx, in.key, true); err == nil && !pl.doubted[in.key] {
		var plan *Plan
		in.plans = in.known
		if plan, err = pl.matchPlan(ctx, in); plan != nil {
			unlock()
			in.unlock = nil
			return err
		}
	}
	pl.locked = append(pl.locked, in)
	return err
}

// release gives up the locks from first on. What the model chose is saved if the step
// worked, or went as far as the site or the gate would let it.
func (pl *planner) release(ctx context.Context, first int, outcome error) {
	for _, in := range pl.locked[first:] {
		if in.learned != nil && (outcome == nil || errors.Is(outcome, commit.ErrHeld) || fault.Is(outcome, fault.Rejected)) {
			// The step has happened, so a plan that is lost must not fail it.
			if err := pl.memory.Save(ctx, in.key, in.withBases(*in.learned)); err != nil {
				pl.Note("the plan was not saved: %v", err)
			}
		}
		in.unlock()
	}
	pl.locked = pl.locked[:first]
}

// advance carries out a plan's next action.
func (pl *planner) advance(ctx context.Context, in *instruction, plan *Plan) error {
	x, last := plan.Actions[len(in.done)], len(plan.Actions) == len(in.done)+1
	if err := pl.checkProgress(in, x); err != nil {
		return err
	}
	m := pl.moveFor(x)
	m.Commit = in.commit && last && (!plan.partial || x.Method == page.Click || x.Method == page.Press)
	if err := pl.performer.stopBeforeMove(ctx, m); err != nil {
		return err
	}
	if last && in.unlock != nil && in.questions > 0 && !plan.partial {
		in.learned = plan
	}
	entry, key, before, text := pl.Trace.Last(), pl.formKey(x), pl.gate.Mark(), pl.Outline.Text()
	if len(entry.Chosen) < tab.MaxNotes {
		entry.Chosen = append(entry.Chosen, x.String())
	}
	in.bases = append(in.bases[:len(in.done)], pl.basisFor(in, &x))
	err := pl.performer.Perform(ctx, m)
	if err == nil && (!last || plan.partial || in.goal) {
		// Nothing more is done on top of a commit whose outcome is unknown.
		err = cmp.Or(pl.Settle(ctx, false), pl.gate.Review(ctx, before, pl.Timeout, false))
	}
	in.lastMark, in.lastSent = before, pl.gate.Mark() != before
	if in.spent[key] = in.lastSent; in.lastSent {
		in.sentFrom = text
	}
	if in.goal {
		return pl.afterGoalAction(ctx, in, x, err)
	}
	if err == nil {
		in.done, in.history = append(in.done, x), append(in.history, x.String())
	}
	return err
}

func (pl *planner) moveFor(x Action) widget.Move {
	m := widget.Move{Method: x.Method, Value: x.Value, Own: !pl.performer.dismissing}
	if x.Method == page.Check && x.Value == "" {
		m.Value = "yes"
	}
	if x.Element != nil {
		m.Find = pl.finder.ByIdentity(x.Element)
	}
	if x.To != nil {
		m.To = pl.finder.ByIdentity(x.To)
	}
	if x.Spot != nil {
		m.Point = image.Pt(x.Spot.X, x.Spot.Y)
	}
	return m
}

// formKey names an action together with the form that it is taken on.
func (pl *planner) formKey(x Action) string {
	if x.Element != nil {
		x.Element = &outline.Identity{Role: x.Element.Role, Name: x.Element.Name, Row: x.Element.Row, Dialog: x.Element.Dialog}
	}
	return fmt.Sprint(x, x.Element, pl.Outline.Where(outline.Element.Field))
}

func (pl *planner) checkProgress(in *instruction, x Action) error {
	mostRepeats, limit, code := 2, maxActions, fault.NoTarget
	// A key that moves a caret, the focus or a highlight leaves the outline as it was, and is often pressed many times.
	if x.Method == page.Press && len(in.done) > 0 && x.equal(in.done[len(in.done)-1]) {
		mostRepeats = maxActions
	}
	if in.goal {
		limit, code = cmp.Or(pl.Task.MaxSteps, defaultGoalSteps), fault.GoalNotReached
	}
	situation := fmt.Sprint(x, pl.View.Top, pl.Outline.Page.URL(), digest(pl.Outline.Write(outline.Options{})))
	switch in.tried[situation]++; {
	case in.spent[pl.formKey(x)]:
		return fault.New(fault.Unconfirmed, "the next action would be %s, which has sent its form already; %s", x, pl.Summary())
	case in.tried[situation] > mostRepeats && x.Method != page.Wait:
		return fault.New(code, "it goes in circles: %s has led back to the same page twice", x)
	case len(in.history) >= limit:
		return fault.New(code, "not done after %d actions; %s", limit, pl.Summary())
	}
	return nil
}
