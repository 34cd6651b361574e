package llm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/llm/local"
	"github.com/rote/rote/internal/settings"
)

const openAI = "https://api.openai.com/v1"

// An endpoint is a server, which the clients of all its models share.
type endpoint struct {
	chat openai.ChatCompletionService
	key  string
	// name holds no secret.
	name string
	// urlFrom and keyFrom say in messages where to look for a mistake.
	urlFrom, keyFrom string
	nearby           bool
	// neverCuts is true of a server that is known to refuse a prompt that is too long.
	neverCuts bool
	own       *local.Server // nil unless rote runs the server

	slots   chan struct{}
	pending *pending
}

func newEndpoint(s settings.Settings, nearby bool, options ...option.RequestOption) *endpoint {
	concurrency := settings.ModelConcurrency.Get(s)
	return &endpoint{
		chat:    openai.NewChatCompletionService(append(options, option.WithMaxRetries(0), option.WithMiddleware(limitReply))...),
		urlFrom: settings.ModelURL.Name, keyFrom: settings.ModelKey.Name, nearby: nearby,
		slots:   make(chan struct{}, concurrency),
		pending: &pending{timeout: settings.ModelTimeout.Get(s), maxRestarts: 2 * concurrency},
	}
}

var azureHost = regexp.MustCompile(`(?i)\.(azure\.(com|us|cn)|azure-api\.net)$`)

// endpointAt returns the endpoint at a base URL, which is OpenAI's if empty.
func endpointAt(s settings.Settings, base, key string, options ...option.RequestOption) *endpoint {
	u, err := url.Parse(cmp.Or(base, openAI))
	if err != nil {
		u = &url.URL{} // settings have checked it, and calls would fail
	}
	query := u.RawQuery
	// The library would drop the query when it adds a call's path.
	options = append(options, option.WithBaseURL(cmp.Or(base, openAI)),
		option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			r.URL.RawQuery = query
			return next(r)
		}))
	if key != "" {
		options = append(options, option.WithAPIKey(key))
		if u.Query().Has("api-version") || azureHost.MatchString(u.Hostname()) {
			options = append(options, option.WithHeader("Api-Key", key))
		}
	}
	e := newEndpoint(s, isNearby(u.Hostname()), options...)
	e.key, e.name, e.neverCuts = key, strings.ToLower(u.Host), u.Host == "api.openai.com"
	if path := strings.Trim(u.Path, "/"); path != "v1" { // it may name a deployment, or hold a secret
		e.name += fmt.Sprintf("/%.4x", sha256.Sum256([]byte(path)))
	}
	return e
}

// ownEndpoint returns the endpoint that runs a model's file.
func ownEndpoint(s settings.Settings, home, file string) *endpoint {
	server := local.NewServer(home, file)
	e := newEndpoint(s, true, append(userFields(s),
		option.WithBaseURL("http://localhost/v1"), option.WithHTTPClient(server.HTTPClient()))...)
	e.own, e.neverCuts, e.urlFrom, e.name = server, true, server.LogPath(), "rote's own server"
	if info, err := os.Stat(file); err == nil { // another file may take the same name
		e.name += fmt.Sprintf(" (%d bytes)", info.Size())
	}
	return e
}

// userFields sets in each request what the settings ask for, over what a question asks for.
func userFields(s settings.Settings) (options []option.RequestOption) {
	if t := settings.ModelTemperature.Get(s); t != nil {
		options = append(options, option.WithJSONSet("temperature", *t))
	}
	fields := settings.ModelParams.Get(s)
	if fields["max_completion_tokens"] != nil && fields["max_tokens"] == nil { // providers refuse the two together
		options = append(options, option.WithJSONDel("max_tokens"))
	}
	for name, value := range fields {
		if string(value) == "null" {
			options = append(options, option.WithJSONDel(gjson.Escape(name)))
		} else {
			options = append(options, option.WithJSONSet(gjson.Escape(name), value))
		}
	}
	return options
}

var privateName = regexp.MustCompile(`(?i)^[^.]+$|\.(localhost|local|internal|lan|home\.arpa)$`)

// isNearby reports whether a host is this machine or on a private network. It goes by the name, and looks nothing up.
func isNearby(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified()
	}
	return privateName.MatchString(host)
}

const maxReplyBytes = 16 << 20

func limitReply(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}
