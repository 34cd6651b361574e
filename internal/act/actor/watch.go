package actor

import (
	"context"
	"fmt"
	"strings"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A Moment is the page before a step. A step that acts or waits has a second one, on the page as it has settled.
type Moment struct {
	Step *task.Step
	// Name tells the rounds of a loop apart.
	Name    string
	Outline *outline.Outline
	// Input is set just before the step sends input.
	Input bool
}

func (a *Actor) noteMoment(ctx context.Context, name string, input bool) error {
	if a.beforeStep == nil {
		return nil
	}
	return a.beforeStep(ctx, Moment{a.Step, name, a.Outline, input})
}

// stopBeforeStep stops before a step that sends no input. One that only waits or checks
// runs at once, since the notice that it looks for may not stay.
func (p *performer) stopBeforeStep(ctx context.Context, s *task.Step) error {
	if kind := kindOf(s); p.stop == nil || kind != commit.Reads && kind != commit.Notes {
		return nil
	}
	return p.stopAt(ctx, p.Spell(p.Trace.Last().Step))
}

// stopBeforeMove stops before an action, and says what it will enter. None of the move's time limits has begun.
func (p *performer) stopBeforeMove(ctx context.Context, m widget.Move) error {
	if p.stop == nil {
		return nil
	}
	words := []string{p.StepNumber() + ":", string(m.Method)}
	if p.Login {
		words[0] = "signing in, " + words[0]
	}
	if m.Find != nil {
		words = append(words, p.Spell(m.Find.What))
	}
	if m.To != nil {
		words = append(words, "to", p.Spell(m.To.What))
	}
	switch {
	case m.Value == "", m.Method == page.Check && len(task.Variables(m.Value)) == 0:
	case m.Find == nil && m.Method != page.Type:
		words = append(words, p.Spell(m.Value))
	case p.mayBePassword(ctx, m):
		words = append(words, "with", fmt.Sprintf("%s (not shown)", strings.Join(task.Variables(m.Value), ", ")))
	default:
		words = append(words, "with", fmt.Sprintf("%q", p.Spell(m.Value)))
	}
	if m.Commit {
		words = append(words, "(the commit)")
	}
	return p.stopAt(ctx, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}

// mayBePassword reports a text for a field that is not known to be an ordinary one.
func (p *performer) mayBePassword(ctx context.Context, m widget.Move) bool {
	if m.Method != page.Fill && m.Method != page.Type {
		return false
	}
	if m.Find == nil || p.Look(ctx) != nil {
		return true
	}
	found, err := m.Find.Pick(ctx)
	return err != nil || len(found) != 1 || found[0].Password() || !found[0].Field()
}

func (p *performer) stopAt(ctx context.Context, what string) error {
	if err := p.stop(ctx, what); err != nil {
		return err
	}
	p.Unsettle() // the page has had time to change, and so has the person to change it
	return p.Look(ctx)
}
