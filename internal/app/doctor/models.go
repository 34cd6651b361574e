package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/exams"
	"github.com/rote/rote/task"
)

// models asks each model one question, and gives those that answer the exam. It reports whether to go on.
func (e *checkup) models(ctx context.Context, yield func(Finding) bool) bool {
	first := llm.New(e.settings)
	defer first.Close()
	panel := exam.NewPanel(first, e.db, e.settings, zerolog.Nop())
	models := panel.Models(&task.Task{})
	if len(models) == 0 {
		return yield(found(Warning, "none is set up, so tasks need `examples`, or steps that name their controls").
			fix("set OPENAI_API_KEY, or do without a key:\n" + app.FreeModel(ctx, e.settings)).of("model"))
	}
	for _, model := range models {
		f, subjects := answers(ctx, model, model != first), exam.Subjects
		switch {
		case f.Verdict != OK:
			subjects = nil
		case settings.ModelExam.Get(e.settings) == "off":
			f.Detail, subjects = f.Detail+"; it takes no exam, since ROTE_MODEL_EXAM is off", nil
		case e.db == nil:
			f.Detail, subjects = f.Detail+"; its exam needs Postgres, which keeps the grades", nil
		default:
			f.Detail += "; its exam follows, and may take minutes on a local model"
		}
		if !yield(f.of("model")) {
			return false
		}
		for _, subject := range subjects {
			grade, err := panel.Retake(ctx, model, subject)
			if !yield(judgeGrade(model.Model(), subject, grade, err).of("exam")) {
				return false
			} else if err != nil {
				break
			}
		}
	}
	return true
}

// modelTimeout allows for a local server that has yet to load its model.
const modelTimeout = 90 * time.Second

func answers(ctx context.Context, model *llm.Client, stronger bool) Finding {
	ctx, cancel := context.WithTimeout(ctx, modelTimeout)
	defer cancel()
	start := time.Now()
	_, err := model.Ask(ctx, llm.Question{Name: "check", System: "Reply in JSON.", User: "Set ok to yes.",
		Schema: llm.Object("ok", llm.OneOf("yes"))})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", modelTimeout)
	}
	if err == nil {
		return found(OK, "%s answered in JSON after %v", model.Model(), time.Since(start).Round(time.Millisecond))
	}
	names := "OPENAI_BASE_URL, OPENAI_API_KEY and ROTE_MODEL"
	if stronger {
		names = "ROTE_STRONG_BASE_URL, ROTE_STRONG_API_KEY and ROTE_STRONG_MODEL"
	}
	return found(Failed, "%s: %v", model.Model(), err).fix("check " + names + ", and that the server is up")
}

// judgeGrade fails a model that cannot read a record. Without the other subjects, many tasks still work.
func judgeGrade(model string, subject exam.Subject, g exams.Grade, err error) Finding {
	switch {
	case err != nil:
		return found(Failed, "%s could not finish %s: %v", model, subject, err)
	case g.Prompts != "":
		return found(OK, "%s passed %s, with %s prompts", model, subject, g.Prompts)
	case subject == exam.Records:
		return found(Failed, "%s is too weak for %s: %s", model, subject, g.Mistake).
			fix("use a larger model, or teach tasks with `examples`")
	}
	return found(Warning, "%s is too weak for %s: %s", model, subject, g.Mistake)
}
