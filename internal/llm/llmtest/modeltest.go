// Package llmtest stands in for an OpenAI-compatible endpoint in tests.
package llmtest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/settings"
)

// Key is the API key in a server's settings.
const Key = "sk-modeltest-0123456789"

// A Request is what the model was asked.
type Request struct {
	// Format is json_schema, json_object or empty. Name and Schema come with the first.
	Format, Name string
	Schema       json.RawMessage
	// User is the last message, and Earlier are the turns between System and it.
	System, User string
	Earlier      []string
	Images       int
	Header       http.Header
	// Target is the path with its query, and Body the whole request.
	Target string
	Body   gjson.Result
}

// Prompt returns the text of all the messages.
func (r Request) Prompt() string { return r.System + strings.Join(r.Earlier, "") + r.User }

// Line returns the rest of the prompt's line that starts with label and a
// colon, as in Line("Page URL").
func (r Request) Line(label string) string {
	m := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(label) + `: (.*)$`).FindStringSubmatch(r.User + "\n" + r.System)
	if m == nil {
		return ""
	}
	return m[1]
}

// A Reply is a completion, unless Status or Body is set.
type Reply struct {
	Content, Refusal string
	// Finish is the finish reason, "stop" by default.
	Finish string
	// PromptTokens is the count to report, a quarter of the prompt's bytes by default. If negative, there is no usage.
	PromptTokens int

	Status int
	Header http.Header
	Body   string
}

// JSON returns a completion whose content is v.
func JSON(v any) Reply { return Reply{Content: encode(v)} }

// Error returns a provider's error.
func Error(status int, message string) Reply {
	return Reply{Status: status, Body: encode(map[string]any{"error": map[string]string{"message": message}})}
}

func encode(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(b)
}

// A Server answers on loopback until its test ends.
type Server struct {
	// URL is the value for OPENAI_BASE_URL.
	URL string

	mu       sync.Mutex
	requests []Request
}

// New starts a server. Answer may be called from several goroutines at once.
func New(tb testing.TB, answer func(Request) Reply) *Server {
	tb.Helper()
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := parse(r)
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		write(w, request, answer(request))
	}))
	tb.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Requests returns every request so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Settings returns settings that use this model and allow loopback.
func (s *Server) Settings() settings.Settings {
	all := settings.ModelURL.With(settings.ModelExam.With(settings.Settings{}, "off"), s.URL)
	return settings.AllowHosts.With(settings.ModelKey.With(all, Key), []string{"127.0.0.1"})
}

func parse(from *http.Request) Request {
	body, _ := io.ReadAll(from.Body)
	format := gjson.GetBytes(body, "response_format")
	r := Request{
		Format: format.Get("type").Str, Name: format.Get("json_schema.name").Str,
		Schema: json.RawMessage(format.Get("json_schema.schema").Raw), Header: from.Header,
		Target: from.RequestURI, Body: gjson.ParseBytes(body),
	}
	for _, message := range gjson.GetBytes(body, "messages").Array() {
		text := message.Get("content").Str + message.Get(`content.#(type=="text").text`).Str
		r.Images += len(message.Get(`content.#(type=="image_url")#`).Array())
		if message.Get("role").Str == "system" {
			r.System += text
		} else {
			r.Earlier = append(r.Earlier, text)
		}
	}
	if last := len(r.Earlier) - 1; last >= 0 {
		r.Earlier, r.User = r.Earlier[:last], r.Earlier[last]
	}
	return r
}

func write(w http.ResponseWriter, request Request, reply Reply) {
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), reply.Header)
	if reply.Status == 0 && reply.Body == "" {
		completion := map[string]any{
			"choices": []any{map[string]any{
				"finish_reason": cmp.Or(reply.Finish, "stop"),
				"message":       map[string]string{"role": "assistant", "content": reply.Content, "refusal": reply.Refusal},
			}},
		}
		if tokens := cmp.Or(reply.PromptTokens, 1+len(request.Prompt())/4); tokens > 0 {
			completion["usage"] = map[string]int{"prompt_tokens": tokens, "completion_tokens": 1 + len(reply.Content)/4}
		}
		reply.Body = encode(completion)
	}
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	_, _ = io.WriteString(w, reply.Body)
}
