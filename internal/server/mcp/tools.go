package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const (
	// pageJobs is the most jobs in one reply, which has to fit an agent's context.
	pageJobs = 50
	maxWait  = 300
)

// A report is what extract, act and results reply.
type report struct {
	Batch app.Batch   `json:"batch"`
	Jobs  []views.Job `json:"jobs"`
	Next  string      `json:"next_cursor,omitempty"`
}

func (s *server) report(ctx context.Context, batch int64, f views.Filter, from int64) (r report, err error) {
	if r.Batch, err = s.app.Batch(ctx, batch); err != nil {
		return r, err
	}
	page, err := s.app.Jobs(ctx, batch, f, views.Cursor{From: from, Limit: pageJobs})
	r.Jobs, r.Next = page.Items, page.Next
	return r, err
}

func (s *server) submit(ctx context.Context, t *task.Task, list []json.RawMessage, urls []string, options jobs.Options,
) (int64, error) {
	rows, err := app.Rows(t, input.Source{}, list, urls)
	if err != nil {
		return 0, err
	}
	receipt, err := s.app.Submit(ctx, t, rows, options)
	if sent, ok := errors.AsType[*jobs.SentError](err); ok {
		return 0, errors.New(sent.Explain("skip_sent", "resend"))
	}
	return receipt.Batch, err
}

// work does a batch's jobs until it is finished or paused, or ctx ends.
func (s *server) work(ctx context.Context, batch int64) error {
	err := s.worker.RunSources(ctx, batch, func(source int64) error { return s.workOn(ctx, source) })
	if err != nil {
		return err
	}
	return s.workOn(ctx, batch)
}

func (s *server) workOn(ctx context.Context, batch int64) error {
	err := s.worker.RunBatch(ctx, batch, queue.Options{}, jobs.Query{}, nil)
	if err == nil && ctx.Err() == nil {
		_, err = s.worker.FinishBatch(ctx, batch)
	}
	return err
}

// run does a batch while the caller waits. If the caller gives up, the batch is
// canceled, so that no worker does later what nobody expects any more.
func (s *server) run(ctx context.Context, t *task.Task, list []json.RawMessage, urls []string, options jobs.Options,
) (*mcp.CallToolResult, error) {
	batch, err := s.submit(ctx, t, list, urls, options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.work(ctx, batch), ctx.Err()); err != nil {
		_, failed := s.app.Cancel(context.WithoutCancel(ctx), queue.Target(batch))
		return nil, fmt.Errorf("batch %d: %w", batch, errors.Join(err, failed))
	}
	r, err := s.report(ctx, batch, views.Filter{}, 0)
	result, err := reply(r, err)
	if err == nil {
		result.IsError = r.Batch.Succeeded+r.Batch.Skipped == 0
	}
	return result, err
}

type newBatch struct {
	Task objectOrText `json:"task" jsonschema:"A rote task, as an object or as YAML: name, url with {{variables}}, and then extract with schema, or steps."`
	Rows []object     `json:"rows,omitempty" jsonschema:"The variables of each job."`
	URLs []string     `json:"urls,omitempty" jsonschema:"Pages to work on, in place of rows."`
	Key  string       `json:"idempotency_key,omitempty" jsonschema:"A call that repeats an earlier one's key returns that one's batch."`

	repeats
}

// repeats says what becomes of rows that the task has already sent. With neither choice they refuse the call.
type repeats struct {
	SkipSent bool `json:"skip_sent,omitempty" jsonschema:"Pass over rows that these steps have already sent."`
	Resend   bool `json:"resend,omitempty" jsonschema:"Send such rows again. Set it only if the user wants them a second time."`
}

func (r repeats) options(key string) jobs.Options {
	return jobs.Options{IdempotencyKey: key, SkipSent: r.SkipSent, Resend: r.Resend}
}

func (s *server) enqueue(ctx context.Context, b newBatch) (*mcp.CallToolResult, error) {
	t, err := app.ParseTask(b.Task.RawMessage)
	if err != nil {
		return nil, err
	}
	var list []json.RawMessage
	for _, row := range b.Rows {
		list = append(list, row.RawMessage)
	}
	batch, err := s.submit(ctx, t, list, b.URLs, b.options(b.Key))
	if err != nil {
		return nil, err
	}
	s.working.Go(func() {
		if err := s.work(s.life, batch); err != nil && s.life.Err() == nil {
			s.app.Log.Error().Err(err).Int64("batch", batch).Msg("stopped working on a batch")
		}
	})
	return reply(s.app.Status(ctx, batch))
}

type inquiry struct {
	Batch  string `json:"batch" jsonschema:"The id that enqueue returned."`
	Status string `json:"status,omitempty" jsonschema:"Only jobs in this state, such as succeeded, failed or in_doubt."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the reply before."`
	Wait   int    `json:"wait_seconds,omitempty" jsonschema:"First wait up to this long, at most 300, for the batch to finish."`
}

func (s *server) results(ctx context.Context, q inquiry) (*mcp.CallToolResult, error) {
	target, err := queue.ParseTarget(q.Batch)
	if err != nil {
		return nil, err
	}
	from, err := strconv.ParseInt(cmp.Or(q.Cursor, "0"), 10, 63)
	if err != nil {
		return nil, errors.New("the cursor must be the next_cursor of an earlier reply")
	}
	deadline := time.Now().Add(time.Duration(min(q.Wait, maxWait)) * time.Second)
	for ; time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		status, err := s.app.Status(ctx, target.Batch())
		if err != nil {
			return nil, err
		}
		if status.Running == 0 && (status.Queued == 0 || status.PauseReason != "") {
			break
		}
	}
	return reply(s.report(ctx, target.Batch(), views.Filter{Status: q.Status}, from))
}

type extraction struct {
	URLs        []string `json:"urls" jsonschema:"The pages to read."`
	Instruction string   `json:"instruction,omitempty" jsonschema:"What to read, such as: the product that this page sells."`
	Fields      string   `json:"fields,omitempty" jsonschema:"Such as name,price:number,tags:string[]. Types are string, number, integer, boolean, date and url."`
	List        bool     `json:"list,omitempty" jsonschema:"Each page lists many records with those fields."`
	Schema      object   `json:"schema,omitzero" jsonschema:"A JSON Schema, in place of fields."`
	Login       string   `json:"login,omitempty" jsonschema:"The name of a login that has been set up in rote."`
}

func (s *server) extract(ctx context.Context, e extraction) (*mcp.CallToolResult, error) {
	if len(e.URLs) == 0 || len(e.URLs) > pageJobs {
		return nil, fmt.Errorf("give from 1 to %d urls; enqueue takes more", pageJobs)
	}
	t, err := e.task()
	if err != nil {
		return nil, err
	}
	return s.run(ctx, t, nil, e.URLs, jobs.Options{})
}

func (e extraction) task() (*task.Task, error) {
	t := &task.Task{Name: cmp.Or(task.Host(e.URLs[0]), "extract"), Extract: e.Instruction, Schema: e.Schema.RawMessage}
	if (e.Fields == "") == (t.Schema == nil) {
		return nil, errors.New("give either fields or schema")
	}
	if e.Fields != "" {
		fields, err := draft.ParseFields(e.Fields)
		if err != nil {
			return nil, err
		}
		if t, err = (draft.Draft{Name: t.Name, Wish: e.Instruction, Fields: fields, List: e.List}).Task(); err != nil {
			return nil, err
		}
	}
	if e.Login != "" {
		t.Login = &task.Login{Name: e.Login}
	}
	return t, t.Check()
}

// acting holds the arguments of act that are keys of a task.
type acting struct {
	URL        string         `json:"url" jsonschema:"The page to start on."`
	Steps      []objectOrText `json:"steps,omitempty" jsonschema:"Each is an instruction, such as: Type {{name}} into the company field. Or it is a step of a task file, such as {\"click\": {\"role\": \"button\", \"name\": \"Save\"}, \"commit\": true, \"expect\": {\"text\": \"was added\"}}."`
	Goal       string         `json:"goal,omitempty" jsonschema:"What to achieve or find out, in place of steps."`
	Schema     object         `json:"schema,omitzero" jsonschema:"A JSON Schema by which the last page is read."`
	Repeatable bool           `json:"repeatable,omitempty" jsonschema:"Nothing here would harm if done twice, as in a search."`
	Login      string         `json:"login,omitempty" jsonschema:"The name of a login that has been set up in rote."`
	Name       string         `json:"name,omitempty" jsonschema:"What is learned is filed under this name. The default is the host."`
}

type action struct {
	acting
	repeats

	Values object `json:"values,omitzero" jsonschema:"Values of the {{variables}}. They are not shown to rote's model, and the steps replay with other values."`
	Key    string `json:"idempotency_key,omitempty" jsonschema:"A call that repeats an earlier one's key returns that one's result, and sends nothing again."`
}

func (s *server) act(ctx context.Context, a action) (*mcp.CallToolResult, error) {
	if len(a.Steps) == 0 && a.Goal == "" {
		return nil, errors.New("give either steps or a goal")
	}
	a.Name = cmp.Or(a.Name, task.Host(a.URL), "act")
	for i, step := range a.Steps {
		if step.RawMessage[0] == '"' {
			a.Steps[i].RawMessage = fmt.Appendf(nil, `{"act":%s}`, step.RawMessage)
		}
	}
	text, err := json.Marshal(a.acting)
	if err != nil {
		return nil, err
	}
	t, err := app.ParseTask(text)
	if err != nil {
		return nil, err
	}
	var rows []json.RawMessage
	if a.Values.RawMessage != nil {
		rows = append(rows, a.Values.RawMessage)
	}
	return s.run(ctx, t, rows, nil, a.options(a.Key))
}

// A look asks what could be done on a page.
type look struct {
	URL         string `json:"url"`
	Instruction string `json:"instruction,omitempty" jsonschema:"Narrows the candidates to the actions that would carry it out."`
	Values      object `json:"values,omitzero" jsonschema:"Values of the instruction's {{variables}}."`
	Login       string `json:"login,omitempty" jsonschema:"The name of a login that has been set up in rote."`
	Screenshot  bool   `json:"screenshot,omitempty" jsonschema:"Also return a picture with the candidates' numbers drawn in."`
}

func (s *server) observe(ctx context.Context, q look) (*mcp.CallToolResult, error) {
	seen, err := s.worker.Observe(ctx, actjob.ObserveRequest{
		URL: q.URL, Instruction: q.Instruction, Row: task.Row(q.Values.RawMessage), Login: q.Login, Screenshot: q.Screenshot,
	})
	result, err := reply(seen, err)
	if err == nil && seen.Screenshot != nil {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/png", Data: seen.Screenshot})
	}
	return result, err
}
