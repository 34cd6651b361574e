package llm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
)

// A failure is a fault, with what it says about the next request.
type failure struct {
	*fault.Error

	stepDown   bool // a lesser format may work
	outage     bool // the same request may work later
	misset     bool // no request will work until the settings or the account change
	reasoned   bool // the reply was cut off because reasoning used up its tokens
	retryAfter time.Duration
}

var (
	tooLarge = regexp.MustCompile(`(?i)context.?length.?exceeded|maximum context|(prompt|input|request) (is )?too (long|large)`)
	// aboutSize matches words that a limit on tokens per minute uses too.
	aboutSize = regexp.MustCompile(`(?i)context.?(length|window|size)|` +
		`too many (input )?tokens|reduce the length|exceeds the maximum number of tokens`)
	noCredit    = regexp.MustCompile(`(?i)insufficient_quota|insufficient (credit|balance)|credit balance`)
	rateLimited = regexp.MustCompile(`(?i)rate.?limit|too many requests`)
	badKey      = regexp.MustCompile(`(?i)api.?key|authenticat`)
	filtered    = regexp.MustCompile(`(?i)content.?(filter|policy)|moderation`)
	textOnly    = regexp.MustCompile(`(?i)(not|n't|no endpoints found that) support\w* ('?image|vision|multi.?modal)|` +
		`(images?|image.(inputs?|url|content)|vision)\W* (is |are )?(not|only) (supported|enabled)|` +
		`not a (multi.?modal|vision) model|unknown variant .image_url|required for image input`)
)

// classify returns nil if body is a completion.
func (c *Client) classify(ctx context.Context, q Question, response *http.Response, body []byte, err error) *failure {
	status := 0
	switch {
	case err != nil && ctx.Err() != nil:
		return &failure{Error: fault.New(fault.ModelUnavailable,
			"the model gave no answer within %v (ROTE_MODEL_TIMEOUT)", c.endpoint.pending.timeout).Retry()}
	case response != nil && response.StatusCode >= http.StatusBadRequest:
		status = response.StatusCode
		body, _ = io.ReadAll(response.Body) // the library has put it back in memory
	case err != nil:
		if u, ok := errors.AsType[*url.Error](err); ok {
			err = u.Err // the URL may hold a key
		}
		return &failure{outage: true, Error: fault.New(fault.ModelUnavailable,
			"cannot reach the model (check %s): %s", c.endpoint.urlFrom, c.quote(err.Error()))}
	}

	reply := gjson.ParseBytes(body)
	var problem gjson.Result
	for _, path := range []string{"error", "0.error", "choices.0.error"} {
		if found := reply.Get(path); found.IsObject() || found.Str != "" {
			problem = found
		}
	}
	if status == 0 && !problem.Exists() {
		if reply.Get("choices.0").Exists() {
			return nil
		}
		return &failure{Error: fault.New(fault.ModelBadReply,
			"%w (check %s): %s", ErrNotChat, c.endpoint.urlFrom, c.quote(string(body))).Retry()}
	}
	if status == 0 { // an error inside a 200
		status = int(problem.Get("code").Int())
	}
	said := c.quote(cmp.Or(problem.Get("message").Str, problem.Str, reply.Get("message").Str,
		string(body), http.StatusText(status)))
	if len(q.Images) > 0 && textOnly.MatchString(said) { // llama.cpp says so with a 500
		return &failure{Error: fault.New(fault.ModelRejected, "%w: %s", ErrNoImages, said)}
	}
	failed := c.byStatus(status, said, said+" "+problem.Get("code").Str+" "+problem.Get("type").Str)
	failed.retryAfter = retryAfter(response.Header, time.Now())
	return failed
}

// byStatus goes by the provider's words too, since statuses are used loosely.
func (c *Client) byStatus(status int, said, words string) *failure {
	limited := status == http.StatusTooManyRequests || rateLimited.MatchString(words)
	switch {
	case status == http.StatusRequestEntityTooLarge || tooLarge.MatchString(words) || !limited && aboutSize.MatchString(words):
		large := fault.New(fault.ModelTooLarge, "%w: %s", ErrTooLarge, said)
		// llama.cpp fails all its calls with a 500 when together they fill its context. Each may fit another time.
		large.Transient = status >= http.StatusInternalServerError
		return &failure{Error: large}
	case status == http.StatusPaymentRequired || noCredit.MatchString(words):
		return &failure{misset: true, Error: fault.New(fault.ModelRejected, "the model's account has no credit left: %s", said)}
	case limited:
		return &failure{outage: true, Error: fault.New(fault.ModelRateLimited,
			"the model's rate limit was reached (429): %s", said)}
	case status == http.StatusUnauthorized || status < http.StatusInternalServerError && badKey.MatchString(words):
		return &failure{misset: true, Error: fault.New(fault.ModelRejected,
			"the model's provider did not accept %s: %s", c.endpoint.keyFrom, said)}
	case filtered.MatchString(words):
		return &failure{Error: fault.New(fault.ModelRefused, "the provider's content filter refused the page: %s", said)}
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity || aboutFormat.MatchString(words):
		return &failure{stepDown: true, Error: fault.New(fault.ModelRejected,
			"the model's provider turned the request down: %s", said)}
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError &&
		status != http.StatusRequestTimeout && status != http.StatusConflict:
		if c.health.hasAnswered() { // so the settings are right, and a proxy may be speaking for a model that restarts
			return &failure{outage: true, Error: fault.New(fault.ModelUnavailable,
				"the provider now answers %d for the model %q: %s", status, c.model, said)}
		}
		return &failure{misset: true, Error: fault.New(fault.ModelRejected,
			"the provider answered %d for the model %q (check its name, as in ROTE_MODEL, and that %s ends as in /v1): %s",
			status, c.model, c.endpoint.urlFrom, said)}
	}
	return &failure{outage: true, Error: fault.New(fault.ModelUnavailable, "the model's provider is failing: %s", said)}
}

const maxRetryAfter = time.Hour

func retryAfter(h http.Header, now time.Time) time.Duration {
	seconds, _ := strconv.ParseFloat(h.Get("Retry-After"), 64)
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		seconds = at.Sub(now).Seconds()
	}
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	}
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}

// quote makes the provider's words fit for a message: one short line, without
// the key. Providers echo keys whole or partly starred out.
func (c *Client) quote(said string) string {
	const most, prefix = 300, 8
	key := c.endpoint.key
	words := strings.Fields(said[:min(len(said), 16*most)])
	for i, word := range words {
		if len(key) > 3 && strings.Contains(word, key[:min(len(key), prefix)]) || strings.Contains(word, "***") {
			words[i] = "[key]"
		}
	}
	said = strings.Join(words, " ")
	if len(said) > most {
		said = said[:most] + "…"
	}
	return strings.ToValidUTF8(said, "")
}
