// Package small puts rote's questions to a model of one or two billion parameters. Such a model cannot hold a whole
// page or a whole record in mind, so it is asked one thing at a time about a few lines, chooses among the page's own
// texts where it can, and is believed only when two ways of asking agree.
//
// Every prompt about a page starts with the same rules, examples and lines, which a local server then reads only once.
package small

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
)

// askObject asks for a JSON object, with the same reply each time.
func askObject(ctx context.Context, ask llm.Ask, q llm.Question) (reply map[string]any, err error) {
	q.Greedy = true
	answer, err := ask(ctx, q)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(string(answer.JSON)))
	decoder.UseNumber()
	if err := decoder.Decode(&reply); err != nil {
		return nil, fault.New(fault.ModelBadReply, "the model's reply is not an object: %w", err).Retry()
	}
	return reply, nil
}

// oneOrNull returns the schema of one of some texts, or null.
func oneOrNull(texts []string) any {
	if len(texts) == 0 {
		return map[string]any{"type": "null"}
	}
	return orNull(llm.OneOf(texts...))
}

// orNull returns the schema of a value that fits one of some schemas, or null.
func orNull(schemas ...any) any {
	return map[string]any{"anyOf": append(slices.Clip(schemas), map[string]any{"type": "null"})}
}

func unique(texts []string) (once []string) {
	for _, text := range texts {
		if text != "" && !slices.Contains(once, text) {
			once = append(once, text)
		}
	}
	return once
}

func quoted(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(text.String())
}

// rotated returns a list in which no option has kept its place. A small model leans to a place, often the second,
// and reversing would leave the middle one where it was.
func rotated[T any](options []T) []T {
	half := len(options) / 2
	return slices.Concat(options[half:], options[:half])
}
