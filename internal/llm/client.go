// Package llm asks a language model for JSON, at any OpenAI-compatible
// endpoint. It is the only importer of openai-go.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/settings"
)

// Causes that a caller can get around by asking about less at a time.
var (
	ErrCutOff   = errors.New("the reply stopped at the model's output limit")
	ErrTooLarge = errors.New("the prompt does not fit the model's context")
)

// A Question is one prompt, and the form of its answer.
type Question struct {
	// Name names the schema to the provider.
	Name string
	// Schema is strict: an object at the root, every property required, no others allowed.
	Schema       json.RawMessage
	System, User string
	// Images are PNG or JPEG files.
	Images [][]byte
}

// An Answer is a JSON object that the caller has yet to check against its schema.
type Answer struct {
	JSON  json.RawMessage
	Usage Usage
}

// Usage is what was spent. A request that the provider turned down is not a call.
type Usage struct{ Calls, PromptTokens, CompletionTokens int }

// Add adds more to u.
func (u *Usage) Add(more Usage) {
	u.Calls += more.Calls
	u.PromptTokens += more.PromptTokens
	u.CompletionTokens += more.CompletionTokens
}

// A Client is safe for concurrent use. What one question finds out about the
// endpoint, such as an outage or a missing feature, holds for the next.
type Client struct {
	chat    openai.ChatCompletionService
	model   string
	key     string
	ready   bool
	timeout time.Duration
	slots   chan struct{}
	health  health

	mu       sync.Mutex
	format   format            // the best that the endpoint takes
	bySchema map[string]format // for schemas that need a lesser one
}

// New returns a client, and sends nothing.
func New(s settings.Settings) *Client {
	base, key := settings.ModelURL.Get(s), settings.ModelKey.Get(s)
	options := []option.RequestOption{
		option.WithBaseURL(cmp.Or(base, "https://api.openai.com/v1/")),
		option.WithMaxRetries(0),
		option.WithMiddleware(limitReply),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &Client{
		chat:     openai.NewChatCompletionService(options...),
		model:    settings.Model.Get(s),
		key:      key,
		ready:    base != "" || key != "",
		timeout:  settings.ModelTimeout.Get(s),
		slots:    make(chan struct{}, settings.ModelConcurrency.Get(s)),
		health:   health{patience: settings.ModelPatience.Get(s)},
		bySchema: map[string]format{},
	}
}

const maxReplyBytes = 16 << 20

func limitReply(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}

// Ready reports whether a model is set up. If not, Ask fails with fault.NoModel.
func (c *Client) Ready() bool { return c.ready }

// Ask returns the model's answer. Usage is filled in on errors too. An error
// is ctx's own or a fault, which during an outage asks for the job to wait.
func (c *Client) Ask(ctx context.Context, q Question) (Answer, error) {
	var answer Answer
	if !c.ready {
		return answer, fault.New(fault.NoModel,
			"no model is set up: set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server, or teach the task with `examples`")
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return answer, ctx.Err()
	}
	if held := c.health.held(time.Now()); held != nil {
		return answer, held
	}

	first := c.formatFor(q)
	var why *failure // for stepping down
	for f := first; ; f++ {
		failed := c.try(ctx, q, f, &answer)
		switch {
		case failed == nil:
			if f > first {
				c.remember(q, f, why)
			}
			return answer, nil
		case ctx.Err() != nil:
			return answer, ctx.Err()
		case failed.stepDown && f < asText:
			why = cmp.Or(why, failed)
		case failed.stepDown && why != nil && why.Message != failed.Message:
			failed.Message += "; before that, " + why.Message
			return answer, failed.Error
		default:
			return answer, c.health.failed(failed, time.Now())
		}
	}
}

// A brief outage is sat out within Ask, since the job may hold an open page.
const (
	quickTries = 3
	quickWait  = 2 * time.Second
)

func (c *Client) try(ctx context.Context, q Question, f format, answer *Answer) *failure {
	for try := 1; ; try++ {
		failed := c.call(ctx, q, f, answer)
		if failed == nil || !failed.outage || failed.retryAfter > quickWait || try == quickTries {
			return failed
		}
		select {
		case <-time.After(cmp.Or(failed.retryAfter, time.Duration(try)*250*time.Millisecond)):
		case <-ctx.Done():
			return failed
		}
	}
}

func (c *Client) call(ctx context.Context, q Question, f format, answer *Answer) *failure {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	// Compatible servers differ too much for the library's reply types.
	var body []byte
	var response *http.Response
	_, err := c.chat.New(ctx, c.request(q, f), option.WithResponseInto(&response), option.WithResponseBodyInto(&body))
	if failed := c.classify(ctx, response, body, err); failed != nil {
		return failed
	}
	c.health.answered()
	answer.Usage.Add(usageOf(body))
	var failed *failure
	answer.JSON, failed = c.read(body, q, f)
	return failed
}
