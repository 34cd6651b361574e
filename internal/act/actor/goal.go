package actor

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

var success = regexp.MustCompile(`(?i)\b(success|thank you|(was|were|has been|have been) [a-z]+ed\b)`)

// OnHosts reports whether a goal may go to u: its host is that of the job's URL, or one that the task lists under hosts.
func OnHosts(t *task.Task, site, u *url.URL) bool {
	host := task.Host(u.String())
	for pattern := range t.Hosts {
		if task.MatchHost(pattern, host) || task.MatchHost(pattern, u.Hostname()) {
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
	if err := a.lapse(a.before); err != nil {
		return err
	}
	if words := a.refusal(a.before); words != "" {
		return fault.New(fault.Rejected, "the site says %q", words)
	}
	if u, _ := url.Parse(a.view.Page.URL()); u != nil && u.Host != "" && !OnHosts(a.Task, a.Gate.rules.Site, u) {
		err = fmt.Errorf("it led to %s, which is not one of the task's hosts", u.Host)
		if err := a.travel(ctx, move{method: page.Back}); err != nil {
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
func (a *Actor) reach(q *quest, choice page.Choice) error {
	const unseen = "Your evidence is not on the page. Quote words that are, or go on."
	plan := Plan{Actions: q.done, Answers: choice.Answer != "" && len(a.Task.Schema) == 0, fresh: true}
	switch evidence := a.mask(q).Text(choice.Evidence); {
	case plan.Answers:
		a.Answer = a.fill(choice.Answer)
	case evidence != "" && !a.shows(evidence) && !strings.Contains(a.outline.Write(outline.Options{Mask: a.mask(q)}), evidence):
		if slices.Contains(q.history, unseen) {
			return fault.New(fault.GoalNotReached, "the model takes it for reached, but the page does not say %.100q; %s", evidence, a.showing())
		}
		q.history = append(q.history, unseen)
		return nil
	case a.shows(evidence) && (len(q.done) == 0 || a.isNews(q, a.fill(evidence))):
		plan.Evidence = evidence
	case len(q.done) > 0:
		plan.Evidence = a.news(q)
	}
	q.plans, q.vouched = []Plan{plan}, true
	return nil
}

// isNews reports a text that neither the first page showed, nor the one from which the last commit was sent.
func (a *Actor) isNews(q *quest, text string) bool {
	return count(a.before.text, text) == 0 && count(q.sentFrom, text) == 0
}

// news stands in for evidence that the model did not give. It returns a new
// line that is a notice, or is all that is new, or "" if there is none.
func (a *Actor) news(q *quest) string {
	const longest, few = 120, 3
	lines := a.outline.Where(func(e outline.Element) bool {
		return !e.Control() && len(e.Name) <= longest && strings.ContainsFunc(e.Name, unicode.IsLetter) && a.isNews(q, e.Name)
	})
	if slices.ContainsFunc(lines, func(e outline.Element) bool { return outcome.Negative(a.mask(q).Text(e.Name)) }) {
		return ""
	}
	for _, e := range lines {
		if e.Role == "status" || e.Role == "alert" || success.MatchString(e.Name) {
			return a.mask(q).Text(e.Name)
		}
	}
	if len(lines) == 0 || len(lines) > few {
		return ""
	}
	return a.mask(q).Text(slices.MaxFunc(lines, func(x, y outline.Element) int { return len(x.Name) - len(y.Name) }).Name)
}

// reached reports whether a goal's plan has done its work. Without evidence, or with a question to answer, only the model can say.
func (a *Actor) reached(q *quest, p *Plan) bool {
	complains := func(e outline.Element) bool { return errorMessage(e) && a.isNews(q, e.Name) }
	_, denied := a.mentions(a.outline, nil, a.fill(p.Evidence))
	// Words that were there before the form was sent say nothing of what became of it.
	news := len(p.Actions) == 0 || q.sentFrom == "" || count(a.outline.Text(), a.fill(p.Evidence)) != count(q.sentFrom, a.fill(p.Evidence)) || a.isNews(q, a.fill(p.Evidence))
	return q.vouched || !p.Answers && a.shows(p.Evidence) && news && len(denied) == 0 && !slices.ContainsFunc(a.outline.Elements, complains)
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
