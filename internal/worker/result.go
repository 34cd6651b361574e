package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/store/evidence"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// The sources of a result.
const (
	fromModel  = "model"
	fromReplay = "replay"
)

// A result is what a page was found to hold.
type result struct {
	page   *loadedPage
	source string
	// data is nil if the page holds no record. why may then say why.
	data       any
	why        string
	quotes     map[string]string
	incomplete string
	evidence   evidence.Stored
}

// finish turns a page with no record into its fault, and completes a replay.
func (e *extraction) finish(ctx context.Context, r *result) error {
	if r.data == nil {
		return noRecord(r.page.Page, r.why)
	}
	if e.judged != nil && r.source == fromReplay {
		return e.judge(ctx, r)
	}
	return nil
}

func noRecord(p *dom.Page, why string) error {
	code, what := fault.NoRecord, "the page holds no record"
	switch why {
	case llm.WhyGone:
		what = "the record is gone"
	case llm.WhyLogin:
		code, what = fault.LoginWall, "the page asks for a login"
	case llm.WhyBotCheck:
		code, what = fault.Blocked, "the page is a bot check"
	}
	for _, tag := range []string{"h1", "h2", "title", "body"} {
		for n := range p.Root().Find(tag) {
			if text := n.Text(); text != "" && (!n.Hidden() || tag == "title") {
				return fault.New(code, "%s; it says %.120q", what, text)
			}
		}
	}
	return fault.New(code, "%s; it is blank", what)
}

func (e *extraction) outcome(r *result, err error) queue.Outcome {
	o := queue.Outcome{Err: err, ModelCalls: e.usage.Calls, PromptTokens: e.usage.PromptTokens, CompletionTokens: e.usage.CompletionTokens}
	if e.known != nil {
		o.Recipe, o.RecipeVersion = e.known.ID, e.known.Version
	}
	if p := e.best(); p != nil {
		o.Engine = p.engine()
	}
	if r == nil {
		stored := evidence.Stored{Partial: e.salvage(err)}
		if e.usage.Calls > 0 {
			stored.Asked = e.doubt
		}
		if stored.Asked != "" || stored.Partial != nil {
			o.Evidence = stored.JSON()
		}
		return o
	}
	r.evidence.Partial = e.salvage(err)
	o.Source, o.Engine, o.Evidence = r.source, r.page.engine(), r.evidence.JSON()
	if err == nil {
		o.Incomplete = cmp.Or(r.page.cutShort, r.incomplete)
		o.Data, o.Err = encode(e.task.Shape(), r.data)
	}
	return o
}

// salvage returns the fields that were sure, if the job fails over the others.
func (e *extraction) salvage(err error) *jobs.Partial {
	if e.partial == nil || !fault.Is(err, fault.Undecided) && !fault.Is(err, fault.Invented) && !fault.Is(err, fault.SchemaMismatch) {
		return nil
	}
	sure := e.x.Salvage(e.partial.Data, e.partial.Doubtful, e.task.Refused)
	if sure == nil {
		return nil
	}
	data, err := encode(e.task.Shape(), sure.Data)
	if err != nil {
		return nil
	}
	return &jobs.Partial{Data: data, Doubtful: sure.Doubtful}
}

// decode reads JSON that has been checked, or that Postgres holds.
func decode(text []byte) (data any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&data)
	return data
}

// encode writes data with its fields in the schema's order.
func encode(shape *task.Shape, data any) (json.RawMessage, error) {
	out := bytes.NewBuffer(make([]byte, 0, 512))
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	var failed error
	plain := func(v any) {
		if err := encoder.Encode(v); err != nil {
			failed = fmt.Errorf("encode the result: %w", err)
		} else {
			out.Truncate(out.Len() - len("\n"))
		}
	}
	var write func(*task.Shape, any)
	write = func(shape *task.Shape, v any) {
		record, isRecord := v.(map[string]any)
		list, isList := v.([]any)
		switch {
		case isRecord && len(record) > 0 && len(shape.Fields) > 0:
			separator := byte('{')
			for _, field := range shape.Fields {
				if value, ok := record[field.Name]; ok {
					out.WriteByte(separator)
					plain(field.Name)
					out.WriteByte(':')
					write(field, value)
					separator = ','
				}
			}
			out.WriteByte('}')
		case isList && len(list) > 0 && shape.Item != nil:
			for i, item := range list {
				out.WriteByte("[,"[min(i, 1)])
				write(shape.Item, item)
			}
			out.WriteByte(']')
		default:
			plain(v)
		}
	}
	write(shape, data)
	return out.Bytes(), failed
}
