package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

func (s *stage) ask(ctx context.Context, q page.Question) (page.Choice, error) {
	if !s.model.Ready() {
		return page.Choice{}, fault.New(fault.NoModel, "nothing that was learned fits this page, and no model is set up: "+
			"set OPENAI_API_KEY or OPENAI_BASE_URL, or write the step by role and name, as `rote observe` lists them")
	}
	encoded, _ := json.Marshal(q) // plain values
	key := sha256.Sum256(encoded)
	if before, ok := s.blanks.Get(key); ok && time.Since(before.at) < blankAnswerLife {
		return before.choice, nil
	}
	if err := s.job.ReserveModelCall(ctx); err != nil {
		return page.Choice{}, err
	}
	choice, usage, err := s.model.Act(ctx, q)
	if s.usage.Add(usage); err == nil && len(choice.Actions) == 0 && choice.More == "" && (!q.Goal || !choice.Done) {
		s.blanks.Add(key, blank{choice, time.Now()})
	}
	return choice, err
}

func (s *stage) secret(ctx context.Context, variable, host string) (value string, err error) {
	if variable == task.CodeVariable {
		value, err = s.awaitCode(ctx)
	} else {
		value, err = s.vault.Take(ctx, s.secrets[variable], host, s.job.Idle)
		err = stored(err)
	}
	s.secrecy.conceal("", value, false)
	return value, err
}

func (s *stage) extractStep(ctx context.Context, step *task.Step) (json.RawMessage, error) {
	shown, err := s.window.Read(ctx, false)
	if err != nil {
		return nil, err
	}
	if step.Vision {
		return s.see(ctx, step.Reader(), shown.Page)
	}
	o := s.extractFrom(ctx, s.job, step.Reader(), shown.Page)
	s.usage.Add(llm.Usage{Calls: o.ModelCalls, PromptTokens: o.PromptTokens, CompletionTokens: o.CompletionTokens})
	if s.incomplete = cmp.Or(s.incomplete, o.Incomplete); o.Source == fromReplay {
		s.read = o
	}
	return o.Data, o.Err
}

// see reads a screenshot. Nothing is learned from that, so each one costs a call.
func (s *stage) see(ctx context.Context, reader *task.Task, tree *dom.Page) (json.RawMessage, error) {
	picture, err := s.window.Screenshot(ctx, nil)
	if err := cmp.Or(err, s.job.ReserveModelCall(ctx)); err != nil {
		return nil, err
	}
	question := s.planFor(reader).whole
	view, _ := partOf(tree.View(question.View), 0, maxRecordsPart)
	reply, usage, err := s.model.See(ctx, question, tree.URL(), view, picture)
	if s.usage.Add(usage); err != nil {
		return nil, err
	}
	if reply.Data == nil {
		return nil, noRecord(tree, reply.Why)
	}
	dropNulls(reader.Shape(), reply.Data)
	if err := reader.Validate(reply.Data); err != nil {
		return nil, fault.New(fault.SchemaMismatch, "what the screenshot shows does not fit the schema: %w", err)
	}
	return encode(reader.Shape(), reply.Data)
}

// dropNulls leaves out the fields that the model could only give as null, where the schema has no null.
func dropNulls(shape *task.Shape, data any) {
	items, _ := data.([]any)
	for _, item := range items {
		dropNulls(cmp.Or(shape.Item, &task.Shape{}), item)
	}
	record, _ := data.(map[string]any)
	for _, f := range shape.Fields {
		if dropNulls(f, record[f.Name]); record[f.Name] == nil && !f.Nullable {
			delete(record, f.Name)
		}
	}
}
