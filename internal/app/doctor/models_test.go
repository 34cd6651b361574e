package doctor

import (
	"errors"
	"testing"

	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/store/exams"
)

func TestOnlyAMistakeInRecordsFailsTheCheck(t *testing.T) {
	wrong := exams.Grade{Mistake: "it gave 3"}
	for want, f := range map[string]Finding{
		"ok: m passed records, with small prompts":     judgeGrade("m", exam.Records, exams.Grade{Prompts: exam.Small}, nil),
		"failed: m is too weak for records: it gave 3": judgeGrade("m", exam.Records, wrong, nil),
		"warning: m is too weak for goals: it gave 3":  judgeGrade("m", exam.Goals, wrong, nil),
		"failed: m could not finish lists: away":       judgeGrade("m", exam.Lists, exams.Grade{}, errors.New("away")),
	} {
		if got := string(f.Verdict) + ": " + f.Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
