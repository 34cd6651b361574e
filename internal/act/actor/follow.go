package actor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const (
	// One instruction may take so many actions, and so many questions to the model.
	maxActions, maxQuestions = 40, 8
	defaultGoalSteps         = 50
)

// A quest is one instruction being carried out.
type quest struct {
	lesson       Lesson
	goal, vision bool
	commit       bool
	optional     bool
	// within limits the model to some nodes of view.
	within []dom.Node
	view   *page.View

	// known are the plans from memory, and plans those that may be followed now.
	known, plans []Plan
	learning     *learning
	done         []Action
	history      []string
	questions    int
	// vouched is set once the model has seen the goal reached.
	vouched bool
	// sentFrom is the text of the page from which a commit was last sent.
	sentFrom string
	// bases holds what the page showed at each action that is done. Decides is set if the model says that it mattered.
	bases   []Basis
	decides bool
	// lastMark is where the gate stood before the last action, and lastSent is set if that sent a commit.
	lastMark mark
	lastSent bool
	// more is what the model has asked to see.
	more string
	// tried counts each action on each page, and spent holds those that sent a commit.
	tried map[string]int
	spent map[string]bool
}

func (a *Actor) questFor(s *task.Step) *quest {
	return &quest{
		lesson: Lesson{s.Act, a.places[s]}, goal: a.Task.Goal != "" && !a.Login,
		vision: s.Vision || a.Task.Vision && a.Task.Goal != "", commit: a.committing, optional: s.Optional,
	}
}

// follow replays an instruction as far as a known plan fits the page, and asks the model from there.
func (a *Actor) follow(ctx context.Context, q *quest) (err error) {
	q.tried, q.spent = map[string]int{}, map[string]bool{}
	if q.known, err = a.Memory.Plans(ctx, q.lesson, false); err != nil {
		return err
	}
	if !a.doubted[q.lesson] {
		q.plans = q.known
	}
	// A decision is made, or held against the one that was learned, on a page that has finished.
	decides := func() bool {
		return q.optional && len(q.done) == 0 || !q.lastSent && (q.decides || slices.ContainsFunc(q.known, Plan.decided) || len(q.known) == 0 && worded(q.lesson.Instruction, nil))
	}
	for deadline := time.Now().Add(a.timeout); ; {
		if decides() {
			if err := a.lookToDecide(ctx); err != nil {
				return err
			}
		}
		plan, err := a.recall(ctx, q)
		switch {
		case err != nil:
			return err
		case plan == nil:
			if err = a.learn(ctx, q); fault.Is(err, fault.NoTarget) && !q.goal && !q.optional && q.within == nil {
				err = a.awaitControls(ctx, q, deadline, err)
			}
		case len(plan.Actions) > len(q.done):
			err = a.advance(ctx, q, plan)
		default:
			if q.goal {
				q.bases = append(q.bases[:len(q.done)], a.basisFor(q, nil))
				if err := a.finishGoal(ctx, q); err != nil {
					return err
				}
			}
			if q.learning != nil && q.questions > 0 {
				q.learning.plan = plan
			} else {
				a.replayed = append(a.replayed, q.lesson)
				a.Trace.last().Source = cmp.Or(a.Trace.last().Source, "replay")
			}
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// awaitControls gives a page on which the model found nothing the rest of the
// step's time to show other controls. Other jobs may learn the lesson meanwhile.
func (a *Actor) awaitControls(ctx context.Context, q *quest, deadline time.Time, none error) error {
	if q.learning == nil || q.questions >= maxQuestions || a.view.Broken != nil || a.view.Status >= http.StatusBadRequest || a.lapse(a.before) != nil {
		return none
	}
	q.learning.unlock()
	a.lessons = slices.DeleteFunc(a.lessons, func(l *learning) bool { return l == q.learning })
	q.learning, q.plans = nil, nil
	controls := func() string { return outline.Blur(fmt.Sprint(a.outline.Where(outline.Element.Control))) }
	for before := controls(); time.Now().Before(deadline); {
		if err := a.pause(ctx, 2*poll); err != nil {
			return err
		}
		if _, err := a.look(ctx); err != nil || controls() != before {
			return err
		}
	}
	return none
}

// recall returns a plan that goes on from what is done and whose next action
// fits the page, or else one that is complete, or nil once the page has settled without either.
func (a *Actor) recall(ctx context.Context, q *quest) (*Plan, error) {
	var open, complete []*Plan
	for i := range q.plans {
		switch p := &q.plans[i]; {
		case len(p.Actions) < len(q.done) || !slices.EqualFunc(p.Actions[:len(q.done)], q.done, Action.equal):
		case len(p.Actions) > len(q.done):
			open = append(open, p)
		case !p.partial:
			complete = append(complete, p)
		}
	}
	if len(complete) > 0 && len(open) == 0 && !q.goal {
		return complete[0], nil
	}
	for _, look := range []func(context.Context) (*outline.Outline, error){a.look, a.lookThoroughly} {
		if _, err := look(ctx); err != nil {
			return nil, err
		}
		// A goal that is seen to be reached needs nothing more.
		if at := slices.IndexFunc(complete, func(p *Plan) bool { return q.goal && a.reached(q, p) && a.stillHolds(q, p) }); at >= 0 {
			return complete[at], nil
		}
		for _, p := range open {
			if fits, err := a.fits(ctx, p.Actions[len(q.done)]); err != nil || fits && a.stillHolds(q, p) {
				return p, err
			}
		}
		if len(complete) > 0 && !q.goal {
			return complete[0], nil
		}
	}
	for _, p := range open {
		if id := p.Actions[len(q.done)].Element; id != nil {
			if found, err := a.inOtherTabs(ctx, a.byIdentity(id)); err != nil || len(found) == 1 && a.stillHolds(q, p) {
				return p, err
			}
		}
	}
	return nil, nil //nolint:nilnil // no plan fits
}

func (a *Actor) fits(ctx context.Context, x Action) (bool, error) {
	if x.Spot != nil {
		picture, err := a.Page.Screenshot(ctx, nil)
		return err == nil && x.Spot.looksLike(picture), err
	}
	for _, id := range []*outline.Identity{x.Element, x.To} {
		if id != nil && len(a.outline.Find(*id, a.fill)) != 1 {
			return false, nil
		}
	}
	return true, nil
}

// learn becomes the lesson's only learner, and asks the model unless another job has just done so.
func (a *Actor) learn(ctx context.Context, q *quest) error {
	if err := a.Gate.halted(); err != nil {
		return err
	}
	if q.optional && len(q.plans) > 0 && len(q.done) == 0 && !slices.ContainsFunc(q.plans, Plan.decided) {
		return fault.New(fault.NoTarget, "what it was learned on is not there")
	}
	if q.learning != nil {
		return a.consult(ctx, q)
	}
	unlock, err := a.Memory.Lock(ctx, q.lesson)
	if err != nil {
		return err
	}
	q.learning = &learning{lesson: q.lesson, unlock: unlock, quest: q}
	if q.known, err = a.Memory.Plans(ctx, q.lesson, true); err == nil && !a.doubted[q.lesson] {
		var plan *Plan
		q.plans = q.known
		if plan, err = a.recall(ctx, q); plan != nil {
			unlock()
			q.learning = nil
			return err
		}
	}
	a.lessons = append(a.lessons, q.learning)
	return err
}

// advance carries out a plan's next action.
func (a *Actor) advance(ctx context.Context, q *quest, plan *Plan) error {
	x, last := plan.Actions[len(q.done)], len(plan.Actions) == len(q.done)+1
	if err := a.checkProgress(q, x); err != nil {
		return err
	}
	m := a.moveFor(x)
	m.commit = q.commit && last && (!plan.partial || x.Method == page.Click || x.Method == page.Press)
	if last && q.learning != nil && q.questions > 0 && !plan.partial {
		q.learning.plan = plan
	}
	entry, key, before, text := a.Trace.last(), a.formKey(x), a.Gate.mark(), a.outline.Text()
	if len(entry.Chosen) < maxNotes {
		entry.Chosen = append(entry.Chosen, x.String())
	}
	q.bases = append(q.bases[:len(q.done)], a.basisFor(q, &x))
	err := a.perform(ctx, m)
	if err == nil && (!last || plan.partial || q.goal) {
		// Nothing more is done on top of a commit whose outcome is unknown.
		err = cmp.Or(a.settle(ctx, false), a.Gate.review(ctx, before, a.timeout, false))
	}
	q.lastMark, q.lastSent = before, a.Gate.mark() != before
	if q.spent[key] = q.lastSent; q.lastSent {
		q.sentFrom = text
	}
	if q.goal {
		return a.afterGoalAction(ctx, q, x, err)
	}
	if err == nil {
		q.done, q.history = append(q.done, x), append(q.history, x.String())
	}
	return err
}

// formKey names an action together with the form that it is taken on.
func (a *Actor) formKey(x Action) string {
	if x.Element != nil {
		x.Element = &outline.Identity{Role: x.Element.Role, Name: x.Element.Name, Row: x.Element.Row, Dialog: x.Element.Dialog}
	}
	return fmt.Sprint(x, x.Element, a.outline.Where(outline.Element.Field))
}

func (a *Actor) checkProgress(q *quest, x Action) error {
	const mostRepeats = 2
	limit, code := maxActions, fault.NoTarget
	if q.goal {
		limit, code = cmp.Or(a.Task.MaxSteps, defaultGoalSteps), fault.GoalNotReached
	}
	situation := fmt.Sprint(x, a.view.Top, a.outline.Page.URL(), digest(a.outline.Write(outline.Options{})))
	switch q.tried[situation]++; {
	case q.spent[a.formKey(x)]:
		return fault.New(fault.Unconfirmed, "the next action would be %s, which has sent its form already; %s", x, a.showing())
	case q.tried[situation] > mostRepeats && x.Method != page.Wait:
		return fault.New(code, "it goes in circles: %s has led back to the same page twice", x)
	case len(q.history) >= limit:
		return fault.New(code, "not done after %d actions; %s", limit, a.showing())
	}
	return nil
}
