package actor

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/guard"
	"github.com/rote/rote/internal/live"
	"github.com/rote/rote/internal/outline"
	"github.com/rote/rote/task"
)

// OnHosts reports whether a goal may go to u: its host is that of the job's URL, or one that the task lists under hosts.
func OnHosts(t *task.Task, site, u *url.URL) bool {
	host := task.Host(u.String())
	for pattern := range t.Hosts {
		if guard.MatchHost(pattern, host) || guard.MatchHost(pattern, u.Hostname()) {
			return true
		}
	}
	return strings.TrimPrefix(host, "www.") == strings.TrimPrefix(task.Host(site.String()), "www.")
}

// afterGoalAction tells the model what an action came to, so that it can try another way.
func (a *Actor) afterGoalAction(ctx context.Context, q *quest, x Action, err error) error {
	mendable := []fault.Code{fault.NoTarget, fault.NotActionable, fault.Ambiguous, fault.GoalNotReached}
	// A value that the site refuses is the row's, and the model must not make up another.
	if err != nil && !slices.Contains(mendable, fault.From(err).Code) && (!fault.Is(err, fault.ValueRefused) || len(task.Variables(x.Value)) > 0) {
		return err
	}
	if _, err := a.look(ctx); err != nil {
		return err
	}
	if words := a.refusal(a.before); words != "" {
		return fault.New(fault.Rejected, "the site says %q", words)
	}
	if u, _ := url.Parse(a.view.Page.URL()); u != nil && u.Host != "" && !OnHosts(a.Task, a.Gate.rules.Site, u) {
		err = fmt.Errorf("it led to %s, which is not one of the task's hosts", u.Host)
		if err := a.travel(ctx, move{method: live.Back}); err != nil {
			return err
		}
	}
	if err != nil {
		a.note("%s: %v", x, err)
		q.plans, q.history = nil, append(q.history, fmt.Sprintf("%s failed: %s", x, a.mask(q).Text(err.Error())))
		return nil
	}
	q.done, q.history = append(q.done, x), append(q.history, x.String())
	return nil
}

// reach ends a goal on the model's word.
func (a *Actor) reach(q *quest, choice live.Choice) {
	plan := Plan{Actions: q.done, Answers: choice.Answer != "" && len(a.Task.Schema) == 0}
	// Evidence that the first page showed already proves nothing.
	if evidence := a.mask(q).Text(choice.Evidence); a.shows(evidence) && (len(q.done) == 0 || count(a.before.text, a.fill(evidence)) == 0) {
		plan.Evidence = evidence
	}
	if plan.Answers {
		a.Answer = a.fill(choice.Answer)
	}
	q.plans, q.vouched = []Plan{plan}, true
}

// reached reports whether a goal's plan has done its work. Without evidence, or with a question to answer, only the model can say.
func (a *Actor) reached(q *quest, p *Plan) bool {
	return q.vouched || !p.Answers && a.shows(p.Evidence)
}

// shows looks for a learned text, whose own numbers may differ while its variables may not.
func (a *Actor) shows(evidence string) bool {
	for _, name := range task.Variables(evidence) {
		if value, _ := a.Row.Text(name); count(a.outline.Text(), value) == 0 {
			return false
		}
	}
	return count(outline.Blur(a.outline.Text()), outline.Blur(a.fill(evidence))) > 0
}
