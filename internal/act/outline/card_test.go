package outline

import (
	"testing"

	"github.com/rote/rote/task"
)

func TestACardIsNotTakenForOneThatItMentions(t *testing.T) {
	o := read(`<ul>
		<li><h3><a href=/12>Sprint 12</a></h3><a id=twelve href=/12/edit>Edit</a><p>Sprint 4</p><p>Ada</p>
		<li><h3>Launch</h3><a id=launch href=/13/edit>Edit</a><p>Review</p></ul>`)
	for target, want := range map[task.Target]string{
		{In: "Sprint 12"}:                     "twelve",
		{In: "Sprint 4"}:                      "",
		{In: "Ada"}:                           "twelve",
		{In: "Review"}:                        "launch",
		{In: "Review", Column: HeadingColumn}: "",
		{In: "Launch", Column: HeadingColumn}: "launch",
	} {
		target.Name = "Edit"
		if got := ids(o.Match(target, nil)); got != want {
			t.Errorf("%+v picks %q, want %q", target, got, want)
		}
	}
}

func TestALabelIsKnownWithoutTheLinkInIt(t *testing.T) {
	o := read(`<label for=due>Due date (optional) <a>Clear</a></label><input id=due>`)
	for label, want := range map[string]string{"Due date": "due", "Due date (optional) Clear": "due", "Clear": ""} {
		if got := ids(o.Match(task.Target{Label: label}, nil)); got != want {
			t.Errorf("%q picks %q, want %q", label, got, want)
		}
	}
}
