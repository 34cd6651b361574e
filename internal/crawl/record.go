package crawl

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// maxLooks is how many further pages one job reads for missing fields.
const maxLooks = 4

func field(record []byte, name string) gjson.Result {
	return gjson.GetBytes(record, gjson.Escape(name))
}

func missing(v gjson.Result) bool { return v.Type == gjson.Null || v.Raw == `""` || v.Raw == `[]` }

// withoutNext unwraps a list. An object's extra field is dropped by complete.
func (v *visit) withoutNext(data json.RawMessage) json.RawMessage {
	if v.task.Shape().Kind == task.Object {
		return data
	}
	return json.RawMessage(field(data, "records").Raw)
}

// complete joins the carried values to the page's own, and checks the whole
// against the task's schema, of which each page was asked only a part.
func (v *visit) complete(data json.RawMessage) (json.RawMessage, error) {
	if shape := v.task.Shape(); shape.Kind == task.Object {
		whole := task.Row("{}")
		for _, f := range shape.Fields {
			value := field(data, f.Name)
			if slices.Contains(v.Carry, f.Name) {
				value = field(v.Carried, f.Name)
			}
			switch {
			case value.Type != gjson.Null:
				whole = whole.With(f.Name, json.RawMessage(value.Raw))
			case f.Nullable:
				whole = whole.With(f.Name, json.RawMessage("null"))
			}
		}
		data = json.RawMessage(whole)
	}
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err == nil {
		err = v.task.Validate(decoded)
	}
	if err != nil {
		return nil, fault.New(fault.SchemaMismatch, "the record does not fit the schema: %w", err)
	}
	return data, nil
}

// look fills the record's missing fields from the likeliest links. A page that fails for good is passed over; any other
// failure is the job's, since the record might otherwise lack what the site does have.
func (v *visit) look(ctx context.Context, o *queue.Outcome) {
	if o.Err != nil && !fault.Is(o.Err, fault.NoRecord) {
		return
	}
	record, fields := task.Row(o.Data), v.tasks.Record.Shape().Fields
	lacks := func(f *task.Shape) bool { return missing(field(record, f.Name)) }
	for _, u := range v.likely() {
		if !slices.ContainsFunc(fields, lacks) {
			break
		}
		more := v.reader.Extract(ctx, v.tasks.Record, weburl.String(u), func(page *dom.Page) error {
			if final := parse(page.URL()); final == nil || !v.inScope(final) {
				return errElsewhere
			}
			return nil
		})
		o.ModelCalls += more.ModelCalls
		o.PromptTokens += more.PromptTokens
		o.CompletionTokens += more.CompletionTokens
		if f := fault.From(more.Err); f != nil {
			if slices.Contains(holdsNothing, f.Code) && !f.Transient && f.Wait == 0 || errors.Is(f, errElsewhere) {
				continue
			}
			o.Data, o.Err = nil, more.Err
			return
		}
		for _, f := range fields {
			if value := field(more.Data, f.Name); lacks(f) && !missing(value) {
				record, o.Err = record.With(f.Name, json.RawMessage(value.Raw)), nil
				o.Incomplete = cmp.Or(o.Incomplete, more.Incomplete)
				if o.Source == "" || o.Source == "replay" {
					o.Source = more.Source
				}
			}
		}
	}
	o.Data = json.RawMessage(record)
	if o.Err == nil && !slices.ContainsFunc(fields, func(f *task.Shape) bool { return !lacks(f) }) {
		o.Data, o.Err = nil, fault.New(fault.NoRecord, "neither the page nor those that it links to hold any of the fields")
	}
}

var holdsNothing = []fault.Code{
	fault.NoRecord, fault.NotFound, fault.NotAPage, fault.LoginWall, fault.BadStatus,
	fault.RobotsDisallowed, fault.RedirectLoop, fault.PageTooLarge, fault.AddressRefused,
}

// likely returns the links to look at, in the order of the task's words.
func (v *visit) likely() (found []*url.URL) {
	seen := map[pageID]bool{identifyText(v.page.URL()): true}
	// The best link for each word comes before a second one for any.
	for range maxLooks {
		for _, word := range v.Look {
			for a, u := range anchors(v.page) {
				if len(found) < maxLooks && strings.Contains(strings.ToLower(a.Text()+" "+u.Path), strings.ToLower(word)) &&
					!seen[identify(u)] && v.inScope(u) && !isFile(u) && !v.exclude.match(u) {
					seen[identify(u)], found = true, append(found, u)
					break
				}
			}
		}
	}
	return found
}
