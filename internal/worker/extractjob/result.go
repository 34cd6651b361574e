package extractjob

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/skip"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// The sources of a result.
const (
	FromModel  = "model"
	FromReplay = "replay"
)

// A result is what a page was found to hold.
type result struct {
	page   *pageload.Page
	source string
	// data is nil if the page holds no record. why may then say why.
	data       any
	why        string
	quotes     map[string]string
	incomplete string
	// textCut is set if a text in data may be only the start of the page's. Nothing may be learned from it.
	textCut  bool
	evidence views.Evidence
	// rawOnly says that data rests on the page's one reply over plain HTTP, and on no script or other request. Only
	// such a result is kept when the site answers 304.
	rawOnly bool
	// kept is as in jobs.Result.
	kept string
	// plan is set if the page was loaded without some scripts.
	plan *skip.Plan
	// by is the recipe that read it, if that is not its site's.
	by *cache.Known
}

// sample returns what a page's result teaches. A replay, which was in the browser, teaches how to read the HTML.
func (r *result) sample(t *pageload.Target) extractor.Sample {
	if r.source == FromReplay {
		return extractor.Sample{Origin: extractor.FromReplay, Raw: t.Raw.Tree(), Data: r.data}
	}
	s := sampleOf(t, extractor.FromModel, r.data)
	s.Why, s.Quotes = r.why, r.quotes
	return s
}

func sampleOf(t *pageload.Target, origin extractor.Origin, data any) extractor.Sample {
	return extractor.Sample{Origin: origin, Rendered: t.Rendered.Tree(), Raw: t.Raw.Tree(), Data: data}
}

// A doubt is why a page could not be replayed, with the fields that are sure all the same.
type doubt struct {
	reason  string
	partial *extractor.Partial
}

// replay returns nil unless there is a page, and the recipe is sure of it.
func (s *spec) replay(known *cache.Known, p *pageload.Page) (r *result) {
	if p != nil {
		r, _ = s.replayOrDoubt(known, p)
	}
	return r
}

func (s *spec) replayOrDoubt(known *cache.Known, p *pageload.Page) (*result, doubt) {
	reading, unsure := s.x.Replay(known.Recipe, p.Page, p.Raw)
	return s.accept(p, reading, unsure)
}

func (s *spec) accept(p *pageload.Page, reading extractor.Reading, unsure *extractor.Doubt) (*result, doubt) {
	if unsure != nil {
		return nil, doubt{unsure.String(), unsure.Partial}
	}
	// With fields that take judgement, the record is validated once it is whole.
	if reading.Data != nil && s.judged == nil {
		if err := s.task.Validate(reading.Data); err != nil {
			reason := fmt.Sprint("what the recipe reads does not fit the schema: ", err)
			return nil, doubt{reason, &extractor.Partial{Data: reading.Data}}
		}
	}
	found := views.Evidence{Fields: reading.Evidence}
	return &result{page: p, source: FromReplay, data: reading.Data, why: reading.Why, evidence: found}, doubt{}
}

// A rejectedError is the fault of a record that cannot be stored whole. Some of its fields may still be salvaged.
type rejectedError struct {
	error
	data any
}

func (e rejectedError) Unwrap() error { return e.error }

func (s *spec) validate(data any) error {
	if err := s.task.Validate(data); err != nil {
		return rejectedError{fault.New(fault.SchemaMismatch, "the page's values do not fit the schema: %w", err), data}
	}
	return nil
}

// salvage returns the fields that were sure, if the job fails over the others.
func (s *spec) salvage(p *extractor.Partial, err error) *jobs.Partial {
	overFields := []fault.Code{fault.Undecided, fault.Invented, fault.SchemaMismatch, fault.PinFailed, fault.PinChanged}
	if p == nil || err == nil || !slices.Contains(overFields, fault.From(err).Code) {
		return nil
	}
	sure := s.x.Salvage(p.Data, p.Doubtful, s.task.Refused)
	if sure == nil {
		return nil
	}
	data, err := encode(s.task.Shape(), sure.Data)
	if err != nil {
		return nil
	}
	return &jobs.Partial{Data: data, Doubtful: sure.Doubtful}
}

const holdsNoRecord = "the page holds no record"

func noRecord(p *dom.Page, why string) error {
	code, what := fault.NoRecord, holdsNoRecord
	switch why {
	case llm.WhyGone:
		what = "the record is gone"
	case llm.WhyLogin:
		code, what = fault.LoginWall, "the page asks for a login"
	case llm.WhyBotCheck:
		code, what = fault.Blocked, "the page is a bot check"
	}
	if p.IsData() {
		return fault.New(code, "%s; it says %.300s", what, dom.Squeeze(dom.JoinLines(p.View(dom.ViewOptions{}))))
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
		if text, ok := v.(string); ok {
			out.Write(literal.AppendJSON(out.AvailableBuffer(), text))
		} else if err := encoder.Encode(v); err != nil {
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
					out.Write(literal.AppendJSON(out.AvailableBuffer(), field.Name))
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

func listed(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
