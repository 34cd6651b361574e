package exam

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/small"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// An acting question has a known first action, and no other is called for.
type acting struct {
	instruction, outline string
	goal                 bool
	history              []string
	// ref is 0 if nothing is to be done, and done is then whether the goal has been reached.
	ref   int
	value string
	done  bool
}

const booking = `[1] heading "Book a van"
[2] textbox "Driver's phone"
[3] textbox "Driver's name"
[4] combobox "Depot" options: "Dock Road", "Elm Cross"
[5] button "Clear the form"
[6] button "Reserve"
`

const bookingGoal = "Book a van for the driver {{driver}}"

var (
	fillName   = acting{instruction: "Enter {{driver}} as the name of the driver", outline: booking, ref: 3, value: "{{driver}}"}
	sendForm   = acting{instruction: "Send the booking", outline: booking, ref: 6}
	nothingFit = acting{instruction: "Download the invoice", outline: booking}

	goalClick = acting{instruction: bookingGoal, goal: true, history: []string{`fill textbox "Driver's name" with {{driver}}`},
		outline: "[1] heading \"Book a van\"\n[2] textbox \"Driver's name\" value=\"{{driver}}\"\n" +
			"[3] button \"Clear the form\"\n[4] button \"Reserve\"\n", ref: 4}
	goalReached = acting{instruction: bookingGoal, goal: true, history: append(goalClick.history, `click button "Reserve"`),
		outline: "[1] heading \"Vans\"\n[2] status \"The van has been booked for {{driver}}.\"\n" +
			"[3] button \"Cancel booking\"\n", done: true}
)

func (a acting) ask(ctx context.Context, s *sitting) (mistake string, err error) {
	q := page.Question{
		Instruction: a.instruction, Goal: a.goal, Variables: task.Variables(a.instruction),
		History: a.history, Done: len(a.history), Outline: a.outline,
	}
	act := llm.Act
	if s.prompts == Small {
		act = small.Act
	}
	choice, err := act(ctx, s.ask, q)
	if err != nil {
		return "", err
	}
	var did []string
	for _, x := range choice.Actions {
		did = append(did, strings.TrimSpace(fmt.Sprintf("%s [%d] %s", x.Method, x.Ref, x.Value)))
	}
	stray := slices.ContainsFunc(choice.Actions, func(x page.Chosen) bool { return x.Ref != a.ref && x.Method != page.Wait })
	done := slices.ContainsFunc(choice.Actions, func(x page.Chosen) bool { return a.value == "" || x.Value == a.value })
	if stray || a.ref != 0 && !done || a.goal && a.ref == 0 && choice.Done != a.done {
		chosen := cmp.Or(strings.Join(did, " and "), "nothing")
		return fmt.Sprintf("for %q on a small form, it chose %s", a.instruction, chosen), nil
	}
	return "", nil
}

// An outcome is a site's answer to a form, with its known meaning.
type outcome struct{ text, meaning string }

var outcomes = []question{
	outcome{"Your van has been reserved.", "saved"},
	outcome{"The booking was not made: the phone number is not valid.", "refused"},
	outcome{"Are you sure that you want to reserve this van?", "unknown"},
	outcome{"504 Gateway Timeout", "unknown"},
}

func (o outcome) ask(ctx context.Context, s *sitting) (mistake string, err error) {
	verdict, err := llm.Outcome(ctx, s.ask, "Send the booking", 200, false, []string{o.text})
	if err == nil && verdict.Outcome != o.meaning {
		mistake = fmt.Sprintf("it took %q to mean %q", o.text, verdict.Outcome)
	}
	return mistake, err
}
