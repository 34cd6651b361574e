package llm

import (
	"encoding/base64"
	"net/http"
	"regexp"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"github.com/rote/rote/internal/fault"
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

func (c *Client) formatFor(q Question) format {
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(c.format, c.bySchema[string(q.Schema)])
}

var (
	aboutFormat     = regexp.MustCompile(`(?i)response.?format|json.?(schema|object|mode)|structured.?output`)
	aboutThisSchema = regexp.MustCompile(`(?i)invalid schema`)
)

const maxRemembered = 256

// remember keeps a format that worked: for every question if the endpoint
// said that it lacks the better one, and otherwise for this schema alone.
func (c *Client) remember(q Question, f format, why *failure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if why.Code == fault.ModelRejected && aboutFormat.MatchString(why.Message) && !aboutThisSchema.MatchString(why.Message) {
		c.format = max(c.format, f)
		return
	}
	if len(c.bySchema) >= maxRemembered {
		clear(c.bySchema)
	}
	c.bySchema[string(q.Schema)] = f
}
