package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
)

func usageOf(body []byte) Usage {
	usage := gjson.GetBytes(body, "usage")
	prompt, completion := usage.Get("prompt_tokens").Int(), usage.Get("completion_tokens").Int()
	return Usage{Calls: 1, PromptTokens: int(prompt), CompletionTokens: int(completion)}
}

// promptTokens returns how many tokens the model was shown, or 0 if the completion does not say.
func promptTokens(body []byte) int {
	usage := gjson.GetBytes(body, "usage")
	count, cached := usage.Get("prompt_tokens").Int(), usage.Get("prompt_tokens_details.cached_tokens").Int()
	if cached > count { // so this server leaves them out
		count += cached
	}
	return int(count)
}

// reasoned reports whether the model spent tokens on reasoning before its answer.
func reasoned(body []byte) bool {
	message := gjson.GetBytes(body, "choices.0.message")
	return gjson.GetBytes(body, "usage.completion_tokens_details.reasoning_tokens").Int() > 0 ||
		message.Get("reasoning").Str+message.Get("reasoning_content").Str != "" ||
		strings.HasPrefix(strings.TrimSpace(message.Get("content").Str), "<think>")
}

// read returns the answer in a completion.
func (c *Client) read(body []byte, q Question, f format) (json.RawMessage, *failure) {
	choice := gjson.GetBytes(body, "choices.0")
	finish, refusal := choice.Get("finish_reason").Str, choice.Get("message.refusal").Str
	var content strings.Builder
	content.WriteString(choice.Get("message.content").Str)
	for _, part := range choice.Get(`message.content.#(type=="text")#.text`).Array() {
		content.WriteString(part.Str)
	}
	if refusal != "" || finish == "content_filter" {
		return nil, &failure{Error: fault.New(fault.ModelRefused,
			"the model declined to answer: %s", c.quote(cmp.Or(refusal, finish)))}
	}
	found, unfinished := findAnswer(content.String(), gjson.GetBytes(q.Schema, "properties").Map())
	switch {
	case finish == "length" || unfinished:
		return nil, &failure{reasoned: reasoned(body), Error: fault.New(fault.ModelCutOff, "%w", ErrCutOff)}
	case found == nil:
		// A server that ignores the schema has never shown it to the model.
		return nil, &failure{stepDown: f == asSchema, Error: fault.New(fault.ModelBadReply,
			"the model's reply is not the JSON that was asked for: %s", c.quote(cmp.Or(content.String(), "(empty)"))).Retry()}
	}
	return found, nil
}

// findAnswer picks, from among reasoning and code fences, the last object
// with the most of the wanted keys. Unfinished means that the text ends within
// an object, so that an earlier one may be only a draft.
func findAnswer(text string, wanted map[string]gjson.Result) (answer json.RawMessage, unfinished bool) {
	const thought = "</think>"
	least := min(1, len(wanted))
	best := least
	for text != "" {
		if rest, ok := strings.CutPrefix(text, thought); ok {
			text, answer, best = rest, nil, least
			continue
		}
		if text[0] != '{' {
			text = text[1:]
			continue
		}
		var object json.RawMessage
		if err := json.NewDecoder(strings.NewReader(text)).Decode(&object); err != nil {
			end := len(text)
			syntax, broken := errors.AsType[*json.SyntaxError](err)
			if broken {
				end = max(1, int(syntax.Offset)-1)
			}
			if i := strings.Index(text[:end], thought); i >= 0 {
				end = i
			} else if !broken {
				return nil, true
			}
			text = text[end:]
			continue
		}
		matches := 0
		for key := range gjson.ParseBytes(object).ForEach {
			if _, ok := wanted[key.Str]; ok {
				matches++
			}
		}
		if matches >= best {
			answer, best = object, matches
		}
		text = text[len(object):]
	}
	return answer, false
}
