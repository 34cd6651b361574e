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
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/weburl"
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
func (pl *planner) afterGoalAction(ctx context.Context, in *instruction, x Action, err error) error {
	anotherWay := hasCode(err, fault.NoTarget, fault.NotActionable, fault.Ambiguous, fault.GoalNotReached)
	// A value that the site refuses is the row's, and the model must not make up another.
	if err != nil && !anotherWay && (!fault.Is(err, fault.ValueRefused) || len(task.Variables(x.Value)) > 0) {
		return err
	}
	if err := pl.Look(ctx); err != nil {
		return err
	}
	if err := pl.judge.SessionExpired(); err != nil {
		return err
	}
	if words := pl.judge.Refusal(); words != "" {
		return fault.New(fault.Rejected, "the site says %q", words)
	}
	if u, _ := weburl.Parse(pl.View.Page.URL()); u != nil && u.Host != "" && !OnHosts(pl.Task, pl.gate.Site(), u) {
		err = fmt.Errorf("it led to %s, which is not one of the task's hosts", u.Host)
		if err := pl.performer.navigate(ctx, widget.Move{Method: page.Back}); err != nil {
			return err
		}
	}
	if err != nil {
		pl.Note("%s: %v", x, err)
		in.plans, in.history = nil, append(in.history, fmt.Sprintf("%s failed: %s", x, pl.mask(in).Text(err.Error())))
		return nil
	}
	in.done, in.history = append(in.done, x), append(in.history, x.String())
	return nil
}

// acceptGoal ends a goal on the model's word.
func (pl *planner) acceptGoal(in *instruction, choice page.Choice) error {
	const unseen = "Your evidence is not on the page. Quote words that are, or go on."
	plan := Plan{Actions: in.done, Answers: choice.Answer != "" && !pl.Task.Reads(), fresh: true}
	switch evidence := pl.mask(in).Text(choice.Evidence); {
	case plan.Answers:
		pl.Answer = pl.Fill(choice.Answer)
	case evidence != "" && !pl.shows(evidence) &&
		!strings.Contains(pl.Outline.Write(outline.Options{Mask: pl.mask(in)}), evidence):
		if slices.Contains(in.history, unseen) {
			return fault.New(fault.GoalNotReached, "the model takes it for reached, but the page does not say %.100q; %s",
				evidence, pl.Summary())
		}
		in.history = append(in.history, unseen)
		return nil
	case pl.shows(evidence) && (len(in.done) == 0 || pl.isNew(in, pl.Fill(evidence))):
		plan.Evidence = evidence
	case len(in.done) > 0:
		plan.Evidence = pl.newLine(in)
	}
	in.plans, in.seenReached = []Plan{plan}, true
	return nil
}

// isNew reports a text that neither the first page showed, nor the one from which the last commit was sent.
func (pl *planner) isNew(in *instruction, text string) bool {
	return outline.Count(pl.Start.Text, text) == 0 && outline.Count(in.sentFrom, text) == 0
}

// newLine stands in for evidence that the model did not give. It returns a new
// line that is a notice, or is all that is new, or "" if there is none.
func (pl *planner) newLine(in *instruction) string {
	const longest, few = 120, 3
	lines := pl.Outline.Where(func(e outline.Element) bool {
		return !e.Control() && len(e.Name) <= longest && strings.ContainsFunc(e.Name, unicode.IsLetter) && pl.isNew(in, e.Name)
	})
	if slices.ContainsFunc(lines, func(e outline.Element) bool { return outcome.Negative(pl.mask(in).Text(e.Name)) }) {
		return ""
	}
	for _, e := range lines {
		if e.Role == "status" || e.Role == "alert" || success.MatchString(e.Name) {
			return pl.mask(in).Text(e.Name)
		}
	}
	if len(lines) == 0 || len(lines) > few {
		return ""
	}
	return pl.mask(in).Text(slices.MaxFunc(lines, func(x, y outline.Element) int { return len(x.Name) - len(y.Name) }).Name)
}

// reached reports whether a goal's plan has done its work. Without evidence, or
// with a question to answer, only the model can say.
func (pl *planner) reached(in *instruction, p *Plan) bool {
	complains := func(e outline.Element) bool { return e.ErrorMessage() && pl.isNew(in, e.Name) }
	evidence := pl.Fill(p.Evidence)
	// Words that were there before the form was sent say nothing of what became of it.
	isNew := len(p.Actions) == 0 || in.sentFrom == "" ||
		outline.Count(pl.Outline.Text(), evidence) != outline.Count(in.sentFrom, evidence) || pl.isNew(in, evidence)
	return in.seenReached || !p.Answers && pl.shows(p.Evidence) && isNew && !pl.judge.Denies(evidence) &&
		!slices.ContainsFunc(pl.Outline.Elements, complains)
}

// shows looks for a learned text, whose own numbers may differ while its variables may not.
func (pl *planner) shows(evidence string) bool {
	for _, name := range task.Variables(evidence) {
		if value, _ := pl.Row.Text(name); outline.Count(pl.Outline.Text(), value) == 0 {
			return false
		}
	}
	return outline.Count(outline.Blur(pl.Outline.Text()), outline.Blur(pl.Fill(evidence))) > 0
}
