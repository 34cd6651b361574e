package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rote/rote/internal/app/submit"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

type extraction struct {
	URLs        []string `json:"urls" jsonschema:"The pages to read."`
	Instruction string   `json:"instruction,omitempty" jsonschema:"What to read, such as: the product that this page sells."`
	Fields      string   `json:"fields,omitempty" jsonschema:"Such as name,price:number,tags:string[]. Types are string, number, integer, boolean, date and url."`
	List        bool     `json:"list,omitempty" jsonschema:"Each page lists many records with those fields."`
	Schema      JSON     `json:"schema,omitzero" jsonschema:"A JSON Schema, in place of fields."`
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
	Schema     JSON           `json:"schema,omitzero" jsonschema:"A JSON Schema by which the last page is read."`
	Repeatable bool           `json:"repeatable,omitempty" jsonschema:"Nothing here would harm if done twice, as in a search."`
	Login      string         `json:"login,omitempty" jsonschema:"The name of a login that has been set up in rote."`
	Name       string         `json:"name,omitempty" jsonschema:"What is learned is filed under this name. The default is the host."`
}

type action struct {
	acting
	repeats

	Values JSON   `json:"values,omitzero" jsonschema:"Values of the {{variables}}. They are not shown to rote's model, and the steps replay with other values."`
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
	t, err := submit.Task(text)
	if err != nil {
		return nil, err
	}
	var rows []json.RawMessage
	if a.Values.RawMessage != nil {
		rows = append(rows, a.Values.RawMessage)
	}
	return s.run(ctx, t, rows, nil, a.options(a.Key))
}

// A Look asks what could be done on a page.
type Look struct {
	URL         string `json:"url"`
	Instruction string `json:"instruction,omitempty" jsonschema:"Narrows the candidates to the actions that would carry it out."`
	Values      JSON   `json:"values,omitzero" jsonschema:"Values of the instruction's {{variables}}."`
	Login       string `json:"login,omitempty" jsonschema:"The name of a login that has been set up in rote."`
	Screenshot  bool   `json:"screenshot,omitempty" jsonschema:"Also return a picture with the candidates' numbers drawn in."`
}

func (s *server) observe(ctx context.Context, look Look) (*mcp.CallToolResult, error) {
	seen, png, err := s.Observe(ctx, look)
	if err != nil {
		return nil, err
	}
	result, err := reply(seen)
	if err == nil && png != nil {
		result.Content = append(result.Content, &mcp.ImageContent{MIMEType: "image/png", Data: png})
	}
	return result, err
}
