// Package llm asks a language model for JSON, at any OpenAI-compatible
// endpoint. It is the only importer of openai-go.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
)

// Causes that a caller can get around by asking about less at a time.
var (
	ErrCutOff   = errors.New("the reply stopped at the model's output limit")
	ErrTooLarge = errors.New("the prompt does not fit the model's context")
)

// ErrNotChat means that something other than a model answered, such as a proxy with a notice of its own.
var ErrNotChat = errors.New("the reply is not a chat completion")

// ErrNoImages means that the model reads only text. A caller may ask again without the images.
var ErrNoImages = errors.New("the model cannot read images")

// A Question is one prompt, and the form of its answer.
type Question struct {
	// Name names the schema to the provider.
	Name string
	// Schema is strict: an object at the root, every property required, no others allowed.
	Schema       json.RawMessage
	System, User string
	// Examples are sent as earlier turns of the chat, before User.
	Examples []Exchange
	// Images are PNG or JPEG files.
	Images [][]byte
	// MaxTokens bounds the reply, where the endpoint allows it. Zero leaves that to the endpoint.
	MaxTokens int
	// Greedy asks for temperature 0, unless the user has set one or the endpoint refuses it.
	Greedy bool
}

// An Ask is [Client.Ask], or something around it that counts and caps the calls.
type Ask func(context.Context, Question) (Answer, error)

// An Exchange is a prompt and its right reply, for the model to imitate.
type Exchange struct{ User, Reply string }

// An Answer is a JSON object that the caller has yet to check against its schema.
type Answer struct {
	JSON  json.RawMessage
	Usage Usage
	// Model is the one that answered, by the server's own account.
	Model string
}

// Usage is what was spent. A request that the provider turned down is not a call.
type Usage struct{ Calls, PromptTokens, CompletionTokens int }

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	u.Calls += more.Calls
	u.PromptTokens += more.PromptTokens
	u.CompletionTokens += more.CompletionTokens
}

// A Client asks one model, and is safe for concurrent use. What one question finds
// out about the model, such as an outage or a missing feature, holds for the next.
type Client struct {
	model    string
	endpoint *endpoint // nil if no model is set up
	all      *models

	health  health
	support support
	window  window
}

// controlToken matches the marks that end a turn of the chat. llama.cpp obeys them even in a page's text.
var controlToken = regexp.MustCompile(`<\|(\w+)\|>`)

// Ready reports whether a model is set up. If not, Ask fails with fault.NoModel.
func (c *Client) Ready() bool { return c.endpoint != nil }

// Ask returns the model's answer. Usage is filled in on errors too. An error
// is ctx's own or a fault, which during an outage asks for the job to wait.
func (c *Client) Ask(ctx context.Context, q Question) (Answer, error) {
	var answer Answer
	if !c.Ready() {
		return answer, fault.New(fault.NoModel,
			"no model is set up: set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server, or teach the task with `examples`")
	}
	if q.Schema = portable(q.Schema); c.Local() {
		q.User = controlToken.ReplaceAllString(q.User, "< |$1| >")
	}
	select {
	case c.endpoint.slots <- struct{}{}:
		defer func() { <-c.endpoint.slots }()
	case <-ctx.Done():
		return answer, ctx.Err()
	}
	if held := cmp.Or(c.health.held(time.Now()), c.support.refuses(q), c.window.refuses(q, time.Now())); held != nil {
		return answer, held
	}

	key, first := keyOf(q), c.support.formatFor(q)
	var why *failure // for stepping down
	for f := first; ; {
		q = c.support.trim(q)
		failed := c.try(ctx, q, f, &answer)
		switch {
		case failed == nil:
			if f > first {
				c.support.rememberFormat(q, f, why)
			}
			c.health.forget(key)
			return answer, nil
		case ctx.Err() != nil:
			return answer, ctx.Err()
		case c.support.learn(q, failed):
			// Ask again in the same format, without the field that was in the way.
		case failed.stepDown && f < asText:
			f, why = f+1, cmp.Or(why, failed)
		case failed.stepDown && why != nil && why.Message != failed.Message:
			failed.Message += "; before that, " + why.Message
			return answer, failed.Error
		default:
			return answer, c.health.failed(key, failed, time.Now())
		}
	}
}

// The start of an outage is sat out within Ask, since it may be brief and the job may hold an open page.
const (
	quickTries = 3
	quickWait  = 2 * time.Second
)

func (c *Client) try(ctx context.Context, q Question, f format, answer *Answer) *failure {
	for try := 1; ; try++ {
		failed := c.call(ctx, q, f, answer)
		if failed == nil || !failed.outage || failed.retryAfter > quickWait || try == quickTries || c.health.down() {
			return failed
		}
		select {
		case <-time.After(cmp.Or(failed.retryAfter, time.Duration(try)*250*time.Millisecond)):
		case <-ctx.Done():
			return failed
		}
	}
}

// call asks once, and takes the reply only if the model saw the whole prompt.
func (c *Client) call(ctx context.Context, q Question, f format, answer *Answer) *failure {
	body, failed := c.send(ctx, q, f, answer)
	if failed == nil && !c.endpoint.neverCuts {
		failed = c.window.check(q, promptTokens(body), time.Now(), func(longer Question) (int, *failure) {
			body, failed := c.send(ctx, c.support.trim(longer), f, answer)
			if failed != nil && c.support.learn(longer, failed) {
				body, failed = c.send(ctx, c.support.trim(longer), f, answer)
			}
			return promptTokens(body), failed
		})
	}
	if failed == nil {
		answer.JSON, failed = c.read(body, q, f)
	}
	return failed
}

// send makes one request, adds what it cost to answer, and returns the completion.
func (c *Client) send(ctx context.Context, q Question, f format, answer *Answer) ([]byte, *failure) {
	e := c.endpoint
	if e.own != nil {
		if err := e.own.Start(ctx); err != nil {
			return nil, &failure{misset: true, Error: fault.New(fault.ModelUnavailable, "cannot run the model: %w", err)}
		}
	}
	ctx, call := e.pending.add(ctx)
	// Compatible servers differ too much for the library's reply types.
	var body []byte
	var response *http.Response
	_, err := e.chat.New(ctx, c.request(q, f), option.WithResponseInto(&response), option.WithResponseBodyInto(&body))
	failed := c.classify(ctx, q, response, body, err)
	e.pending.remove(call)
	if failed != nil {
		return nil, failed
	}
	c.health.answered()
	answer.Usage.Add(usageOf(body))
	answer.Model = gjson.GetBytes(body, "model").Str
	return body, nil
}
