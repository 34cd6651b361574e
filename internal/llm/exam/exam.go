// Package exam finds out what a model can be trusted with, by questions whose answers are known. A model that errs
// in the same way on every page would teach a wrong recipe, and no agreement between pages could tell.
package exam

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/store/exams"
)

// edition goes up when the questions or the prompts change, so that models are examined again.
const edition = 1

// A Subject is a kind of question. A model is examined in each when it is first needed for it.
type Subject string

// The subjects.
const (
	Records  Subject = "records"
	Lists    Subject = "lists"
	Steps    Subject = "steps"
	Goals    Subject = "goals"
	Outcomes Subject = "outcomes"
)

// Subjects lists them all.
var Subjects = []Subject{Records, Lists, Steps, Goals, Outcomes}

// The kinds of prompt.
const (
	// Large prompts show a whole page and ask for everything at once.
	Large = "large"
	// Small prompts are those of package small. There are none for a list of records, or for an outcome.
	Small = "small"
)

// A question returns the model's mistake, or "" if it was right.
type question interface {
	ask(context.Context, *sitting) (mistake string, err error)
}

// papers holds the questions, shortest first.
var papers = map[Subject]map[string][]question{
	Records:  {Large: {flat, gone, plant, concert.buried()}, Small: {concert, flat, plant, gone}},
	Lists:    {Large: {ferries, ferries.buried()}},
	Steps:    {Large: {fillName, sendForm, nothingFit}, Small: {fillName, sendForm, nothingFit}},
	Goals:    {Large: {goalClick, goalReached}, Small: {goalClick, goalReached}},
	Outcomes: {Large: outcomes},
}

// A sitting is one model's go at one paper.
type sitting struct {
	ask     llm.Ask
	prompts string
}

// slowAnswer is the time for a short question past which a model on this machine would need minutes for a whole page.
const slowAnswer = 8 * time.Second

// sit returns the first of some kinds of prompt with which the model makes no mistake, or else its last mistake.
// If hurried, a model that is slow gets no large prompts where there are small ones.
// A grade is not final if a prompt was too large only for the moment. If the model then passes with none, that is the error.
func sit(ctx context.Context, ask llm.Ask, subject Subject, kinds []string, hurried bool) (g exams.Grade, final bool, err error) {
	var crowded error
	if papers[subject][Small] == nil {
		kinds = []string{Large}
	}
	for k, kind := range kinds {
		g.Mistake = ""
		for i, q := range papers[subject][kind] {
			limited, cancel := ctx, func() {}
			if hurried && i == 0 && k+1 < len(kinds) {
				limited, cancel = context.WithTimeout(ctx, slowAnswer)
			}
			if g.Mistake, err = q.ask(limited, &sitting{ask, kind}); mayFitLater(err) {
				crowded = err
			}
			if cancel(); isModelsFault(err) || errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
				g.Mistake, _, _ = strings.Cut(fault.From(err).Message, "; ") // what follows is advice about a task
				err = nil
			}
			if err != nil {
				return exams.Grade{}, false, err
			} else if g.Mistake != "" {
				break
			}
		}
		if g.Mistake == "" {
			return exams.Grade{Prompts: kind}, crowded == nil, nil
		}
	}
	if crowded != nil {
		return exams.Grade{}, false, crowded
	}
	return g, true, nil
}

// mayFitLater reports whether a prompt was too large for a context that other calls may have been filling.
func mayFitLater(err error) bool { return errors.Is(err, llm.ErrTooLarge) && fault.From(err).Transient }

// isModelsFault tells a bad answer, which a better model may not give, from an outage or a wrong setting.
func isModelsFault(err error) bool {
	if errors.Is(err, llm.ErrNotChat) {
		return false
	}
	return errors.Is(err, llm.ErrNoImages) || err != nil && slices.Contains([]fault.Code{
		fault.ModelUnsure, fault.ModelBadReply, fault.ModelCutOff, fault.ModelTooLarge, fault.ModelRefused,
		fault.ModelTooWeak, fault.Invented, fault.SchemaMismatch,
	}, fault.From(err).Code)
}
