package llm

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"
)

// A format is a way of asking for JSON. Many servers lack the better ones.
type format int

const (
	asSchema format = iota
	asObject
	asText
)

func (c *Client) request(q Question, f format) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: c.model}
	if q.MaxTokens > 0 {
		params.MaxTokens = openai.Int(int64(q.MaxTokens))
	}
	if q.Greedy {
		params.Temperature = openai.Float(0)
	}
	switch f {
	case asSchema:
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: q.Name, Schema: q.Schema, Strict: openai.Bool(true)},
		}
	case asObject:
		params.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
		fallthrough
	case asText:
		q.System += "\n\nReply with one JSON object and nothing else. It must fit this JSON Schema:\n" + string(q.Schema)
	}
	if q.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(q.System))
	}
	for _, example := range q.Examples {
		params.Messages = append(params.Messages, openai.UserMessage(example.User), openai.AssistantMessage(example.Reply))
	}
	if len(q.Images) == 0 {
		params.Messages = append(params.Messages, openai.UserMessage(q.User))
		return params
	}
	parts := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(q.User)}
	for _, image := range q.Images {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{
			URL: "data:" + http.DetectContentType(image) + ";base64," + base64.StdEncoding.EncodeToString(image),
		}))
	}
	params.Messages = append(params.Messages, openai.UserMessage(parts))
	return params
}

// portable rewrites each enum that stands beside a list of types as an anyOf, since Anthropic refuses the pair.
// It keeps the order of properties, which a model follows.
func portable(schema json.RawMessage) json.RawMessage {
	if len(schema) == 0 {
		return schema
	}
	return json.RawMessage(rewrite(gjson.ParseBytes(schema)))
}

func rewrite(schema gjson.Result) string {
	if !schema.IsObject() {
		return schema.Raw
	}
	split := schema.Get("type").IsArray() && schema.Get("enum").IsArray()
	var entries []string
	for key, value := range schema.ForEach {
		text := value.Raw
		switch {
		case split && key.Str == "type":
			continue
		case split && key.Str == "enum":
			key.Raw, text = `"anyOf"`, enumByType(value, strings.Contains(schema.Get("type").Raw, `"integer"`))
		case key.Str == "items":
			text = rewrite(value)
		case slices.Contains([]string{"properties", "$defs", "anyOf"}, key.Str):
			text = rewriteEach(value)
		}
		entries = append(entries, key.Raw+":"+text)
	}
	return "{" + strings.Join(entries, ",") + "}"
}

// rewriteEach rewrites a list of schemas, or an object of them.
func rewriteEach(schemas gjson.Result) string {
	var entries []string
	for key, schema := range schemas.ForEach {
		entries = append(entries, strings.TrimPrefix(key.Raw+":", ":")+rewrite(schema))
	}
	if schemas.IsArray() {
		return "[" + strings.Join(entries, ",") + "]"
	}
	return "{" + strings.Join(entries, ",") + "}"
}

// enumByType returns a list of schemas, one for each type of value in enum.
func enumByType(enum gjson.Result, integers bool) string {
	names := map[gjson.Type]string{gjson.String: "string", gjson.Number: "number", gjson.True: "boolean", gjson.False: "boolean"}
	if integers {
		names[gjson.Number] = "integer"
	}
	values := map[string][]string{}
	for _, value := range enum.Array() {
		values[names[value.Type]] = append(values[names[value.Type]], value.Raw)
	}
	var branches []string
	for _, name := range []string{"string", "number", "integer", "boolean"} {
		if values[name] != nil {
			branches = append(branches, `{"type":"`+name+`","enum":[`+strings.Join(values[name], ",")+`]}`)
		}
	}
	if slices.Contains(values[""], "null") {
		branches = append(branches, `{"type":"null"}`)
	}
	return "[" + strings.Join(branches, ",") + "]"
}
