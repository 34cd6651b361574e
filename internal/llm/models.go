package llm

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rote/rote/internal/llm/local"
	"github.com/rote/rote/internal/settings"
)

// models holds the clients that come from one call of New: one for each model at each endpoint.
type models struct {
	settings settings.Settings
	home     string
	// The endpoints for the first model and for stronger ones may be the same, or nil.
	first, second *endpoint

	mu      sync.Mutex
	own     map[string]*endpoint // by file
	clients map[modelAt]*Client
}

type modelAt struct {
	model    string
	endpoint *endpoint
}

// New returns the client of the first model. It sends nothing and starts nothing.
func New(s settings.Settings) *Client {
	m := &models{settings: s, own: map[string]*endpoint{}, clients: map[modelAt]*Client{}}
	m.home, _ = s.HomeDir() // with no home, no model has been fetched
	base, key := settings.ModelURL.Get(s), settings.ModelKey.Get(s)
	if base != "" || key != "" {
		m.first = endpointAt(s, base, key, userFields(s)...)
	}
	m.second = m.secondEndpoint(base)
	name := settings.Model.Get(s)
	if m.first == nil && name == settings.Model.Default && local.Default().Fetched(m.home) {
		name = local.Default().Name
	}
	return m.client(name, m.first, base == "")
}

// secondEndpoint gives the first endpoint's key and request fields to no other.
func (m *models) secondEndpoint(firstBase string) *endpoint {
	s := m.settings
	base, key := cmp.Or(settings.StrongURL.Get(s), firstBase), settings.StrongKey.Get(s)
	var e *endpoint
	switch same := strings.TrimSuffix(cmp.Or(base, openAI), "/") == strings.TrimSuffix(cmp.Or(firstBase, openAI), "/"); {
	case same && key == "":
		return m.first
	case same && m.first != nil:
		e = endpointAt(s, base, key, userFields(s)...)
		e.slots, e.pending = m.first.slots, m.first.pending
	default:
		e = endpointAt(s, base, key)
	}
	e.urlFrom, e.keyFrom = settings.StrongURL.Name, settings.StrongKey.Name
	return e
}

// client returns the client of a model at e, or on rote's own server if it may run there and is a file.
func (m *models) client(name string, e *endpoint, mayRun bool) *Client {
	m.mu.Lock()
	defer m.mu.Unlock()
	if file, ok := local.FileOf(m.home, name); ok && mayRun {
		if m.own[file] == nil {
			m.own[file] = ownEndpoint(m.settings, m.home, file)
		}
		name, e = filepath.Base(name), m.own[file]
	}
	at := modelAt{name, e}
	if m.clients[at] == nil {
		patience := settings.ModelPatience.Get(m.settings)
		m.clients[at] = &Client{model: name, endpoint: e, all: m, health: health{patience: patience}}
	}
	return m.clients[at]
}

// noStrongURL is true if no base URL applies to stronger models. Where one does, every name is its own to
// interpret, since llama.cpp's server names a model by its file.
func (m *models) noStrongURL() bool {
	return settings.StrongURL.Get(m.settings) == "" && settings.ModelURL.Get(m.settings) == ""
}

// Stronger returns the client of ROTE_STRONG_MODEL, or nil if that is not set.
func (c *Client) Stronger() *Client {
	name := settings.StrongModel.Get(c.all.settings)
	if name == "" {
		return nil
	}
	return c.all.client(name, c.all.second, c.all.noStrongURL())
}

// Named returns the client of a model that a task names, at the stronger model's endpoint, which is by default
// the first's. A task may name a model of the catalogue, but cannot make rote load a file.
func (c *Client) Named(model string) *Client {
	_, listed := local.Lookup(model)
	return c.all.client(model, c.all.second, listed && c.all.noStrongURL())
}

// Model returns the model's name.
func (c *Client) Model() string { return c.model }

// Identity names the model and its endpoint, without secrets, so it may be stored and shown.
// It is empty if no model is set up.
func (c *Client) Identity() string {
	if !c.Ready() {
		return ""
	}
	return c.model + " at " + c.endpoint.name
}

// Local reports whether the model runs on this machine or on a private network.
func (c *Client) Local() bool { return c.Ready() && c.endpoint.nearby }

// Close lets go of the servers that rote runs for this client and for those that Stronger and Named returned.
// Each stops unless another command uses it.
func (c *Client) Close() error {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	var errs []error
	for _, e := range c.all.own {
		errs = append(errs, e.own.Close())
	}
	return errors.Join(errs...)
}
