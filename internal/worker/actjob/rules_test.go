package actjob

import (
	"testing"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

func TestADecoyKeepsTheFormOfItsValue(t *testing.T) {
	for value, want := range map[string]string{"AB-123456": "NO-890123", "Zoë z": "Mbq m", "42": "907193"} {
		if got := scramble(value); got != want {
			t.Errorf("scramble(%q) = %q, want %q", value, got, want)
		}
	}
}

func TestWhichTasksAConfirmPageCanSettle(t *testing.T) {
	const save = `{click: Save, commit: true}`
	for steps, want := range map[string]struct{ ends, many bool }{
		save:                               {true, false},
		save + `, {expect: {text: Saved}}`: {true, false},
		save + `, {click: Next}`:           {false, false},
		save + `, ` + save:                 {false, true},
		`{if: A, steps: [` + save + `], else: [` + save + `]}`: {true, false},
		`{until: A, repeat: [` + save + `]}`:                   {false, true},
		`{for_each_match: A, steps: [{click: Save}]}`:          {false, true},
	} {
		parsed, err := task.Parse("task.yaml", []byte("name: test\nurl: https://erp.example\nsteps: ["+steps+"]"))
		if err != nil {
			t.Fatal(err)
		}
		if ends, many := actor.EndsWithItsCommit(parsed), actor.CommitsMoreThanOnce(parsed); ends != want.ends || many != want.many {
			t.Errorf("%s: ends with its commit is %t, and commits more than once %t", steps, ends, many)
		}
	}
}

func TestAShortSecretIsHiddenOnlyInTextsThatCameAfterIt(t *testing.T) {
	var r redactor
	r.watch(task.Row(`{"order":"No. 4711"}`))
	r.redactPage("Call 4711")
	r.conceal("pin", "4711", false)
	r.conceal("password", "correct horse", false)
	for text, want := range map[string]string{
		"No. 4711":          "No. 4711",
		"Call 4711":         "Call 4711",
		"Your PIN is 4711":  "Your PIN is " + page.Redacted,
		"Not correct horse": "Not " + page.Redacted,
	} {
		if got := r.redactPage(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestACommitThatNeverLeftIsNotInDoubt(t *testing.T) {
	lost := fault.New(fault.Unconfirmed, "no answer")
	if f := fault.From(unsent(lost.Retry())); f.Code != fault.Unreachable || !f.Transient || f.Message != "no answer; nothing was sent" {
		t.Errorf("a passing fault became %+v", f)
	}
	if f := fault.From(unsent(lost)); f.Code != fault.Unexpected || f.Transient {
		t.Errorf("a final fault became %+v", f)
	}
}
