// Package polite decides when a page may be loaded: by robots.txt, by a host's
// rate and concurrency over all workers, and by its requests to back off.
//
// What workers share is in Redis. If that is wiped, the limits start afresh.
package polite

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

const (
	// maxWaitInPlace is how long a job waits for its host while another host's job could use its slot.
	maxWaitInPlace = 2 * time.Second
	redisTimeout   = 2 * time.Second
)

// Hosts is one worker's view of the sites that it visits. It is safe for concurrent use.
type Hosts struct {
	redis  redis.UniversalClient
	client *fetch.Client
	vault  *vault.Vault
	log    zerolog.Logger

	backoffs backoffs

	secretsMu sync.Mutex
	secrets   map[string]cachedSecret

	mu         sync.Mutex
	waitLists  map[waitKey]*waitList
	robots     map[robotsKey]*robotsFile
	robotsKept int
}

// New returns Hosts that fetch robots.txt through client, and take the secrets of headers and proxies from v.
func New(rdb redis.UniversalClient, client *fetch.Client, v *vault.Vault, log zerolog.Logger) *Hosts {
	return &Hosts{
		redis: rdb, client: client, vault: v, log: log, secrets: map[string]cachedSecret{},
		waitLists: map[waitKey]*waitList{}, backoffs: backoffs{until: map[string]time.Time{}},
		robots: map[robotsKey]*robotsFile{},
	}
}

// A Job is what Hosts needs to know of the job that loads a page.
type Job struct {
	// Batch is 0 for a job that is in no queue, and so cannot be put back.
	ID, Batch int64
	Task      *task.Task
	// OneHost means that all jobs of the batch are for one host.
	OneHost bool
	// Visits counts the job's page loads. [Hosts.Begin] adds to it.
	Visits *int
	// Idle runs a wait, and lets other jobs use the worker meanwhile.
	Idle func(wait func())
}

// A Visit is permission to load one page now, with the task's settings for its host.
type Visit struct {
	// Header is nil if the task sets none.
	Header           http.Header
	Locale, TimeZone string
	Proxy            *url.URL
	// Redact takes the secrets of Header and Proxy out of a page that repeats them. It is nil if there are none.
	Redact func(string) string
	// SecretsSet is when the newest of those secrets was set, in Unix microseconds, or 0.
	SecretsSet int64

	hosts      *Hosts
	job        Job
	page, host string
	redactor   *vault.Redactor
	limits     task.HostOptions
	slot       *slot // nil if the load counts against no limit
}

// Begin waits, without holding the job's slot, until a page may be loaded. Call [Visit.Done] when it has been. An error
// is fit to be the job's outcome: it fails a job that robots.txt forbids, and puts back one whose wait would hold up
// other hosts. For a host with no limits it makes no call to Redis of its own. A job must not call it from two
// goroutines at once.
func (h *Hosts) Begin(ctx context.Context, job Job, page string) (*Visit, error) {
	v := &Visit{hosts: h, job: job, page: page, host: task.Host(page)}
	if err := v.applySettings(ctx); err != nil {
		return nil, err
	}
	if err := v.awaitBackoff(ctx); err != nil {
		return nil, err
	}
	interval := v.limits.Rate.Interval()
	if *v.limits.Robots {
		rules, err := v.obey(ctx, page)
		if err != nil {
			return nil, err
		}
		if v.limits.Rate == (task.Rate{}) {
			interval = max(interval, rules.delay)
		}
	}
	var err error
	if interval > 0 || v.limits.Concurrency > 0 {
		err = v.awaitSlot(ctx, interval)
	} else if v.mayPutBack() {
		err = v.awaitLocalSlot(ctx)
	}
	if err != nil {
		v.slot.leave()
		return nil, err
	}
	*job.Visits++
	return v, nil
}

// mayPutBack reports whether the job is better put back than kept waiting.
func (v *Visit) mayPutBack() bool { return !v.job.OneHost && *v.job.Visits == 0 && v.job.Batch != 0 }

// Follow returns a check for each redirect of the page, which robots.txt governs too. It is nil if the task obeys none.
func (v *Visit) Follow(ctx context.Context) func(to *url.URL) error {
	if !*v.limits.Robots && len(v.job.Task.Hosts) == 0 {
		return nil
	}
	return func(to *url.URL) error {
		page := weburl.String(to)
		if !*v.job.Task.OptionsFor(task.Host(page)).Robots {
			return nil
		}
		_, err := v.obey(ctx, page)
		return err
	}
}

// Done ends the visit with the site's answer, or with status 0 if there was none. After a 429 or 503, all workers leave
// the host alone for a while, and the error puts the job back, or fails it if it has been refused too often.
func (v *Visit) Done(ctx context.Context, status int, header http.Header) error {
	ctx = context.WithoutCancel(ctx)
	defer v.slot.leave()
	if refusal(status, header) {
		return v.refused(ctx, status, header)
	}
	if status != 0 {
		v.hosts.resetStrikes(ctx, v.host)
	}
	return nil
}

// refusal reports whether an answer asks for a pause. A bot check may use the same statuses, but no pause ends it.
func refusal(status int, header http.Header) bool {
	return (status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable) &&
		header.Get("Cf-Mitigated") != "challenge"
}

// script returns a Lua script in which `now` is Redis's clock in milliseconds, the one clock that all workers share.
func script(body string) *redis.Script {
	return redis.NewScript(`local t = redis.call('TIME') local now = t[1] * 1000 + t[2] / 1000 ` + body)
}

func (h *Hosts) call(ctx context.Context, s *redis.Script, keys []string, args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	return s.Run(ctx, h.redis, keys, args...)
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// secretLife is how long a worker goes on with a secret that has been changed.
const secretLife = 5 * time.Second

type cachedSecret struct {
	*vault.Secret

	read time.Time
}

// applySettings gives the visit the task's settings for its host, with their secrets filled in.
func (v *Visit) applySettings(ctx context.Context) error {
	m := v.job.Task.OptionsFor(v.host)
	v.limits, v.Locale, v.TimeZone = m, m.Locale, m.TimeZone
	if len(m.Headers) > 0 {
		v.Header = http.Header{}
	}
	for name, text := range m.Headers {
		value, err := v.fillSecrets(ctx, text, v.host, strings.TrimSpace)
		if err != nil {
			return err
		}
		v.Header.Set(name, value)
	}
	if m.Proxy == "" {
		return nil
	}
	// A proxy's password goes to the proxy, so that is the host that it must be bound to.
	host := strings.TrimSuffix(m.Proxy[strings.LastIndex(m.Proxy, "@")+1:], "/")
	address, err := v.fillSecrets(ctx, m.Proxy, host, func(value string) string { return url.User(value).String() })
	if err != nil {
		return err
	}
	if v.Proxy, err = url.Parse(address); err != nil {
		return errors.New("the task's proxy is not a URL") // The error would quote the password.
	}
	return nil
}

// fillSecrets replaces the secrets in a text that is sent to host alone.
func (v *Visit) fillSecrets(ctx context.Context, text, host string, escape func(string) string) (string, error) {
	row, err := v.secrets(ctx, task.Variables(text), host, escape)
	if err != nil {
		return "", err
	}
	return row.Fill(text)
}

// Secrets returns the values of secrets that are to be sent to the page's host, and has Redact hide them.
func (v *Visit) Secrets(ctx context.Context, variables []string) (task.Row, error) {
	return v.secrets(ctx, variables, v.host, func(value string) string { return value })
}

func (v *Visit) secrets(ctx context.Context, variables []string, host string, escape func(string) string) (task.Row, error) {
	var row task.Row
	for _, variable := range variables {
		secret, err := v.hosts.secret(ctx, variable)
		if err != nil {
			return nil, err
		}
		value, err := secret.For(host)
		if err != nil {
			return nil, err
		}
		if v.Redact == nil {
			v.redactor = new(vault.Redactor)
			v.Redact = v.redactor.Redact
		}
		v.redactor.Hide(secret)
		v.SecretsSet = max(v.SecretsSet, secret.UpdatedAt.UnixMicro())
		encoded, _ := json.Marshal(escape(value)) // a string
		row = row.With(variable, encoded)
	}
	return row, nil
}

func (h *Hosts) secret(ctx context.Context, variable string) (*vault.Secret, error) {
	h.secretsMu.Lock()
	defer h.secretsMu.Unlock()
	if kept := h.secrets[variable]; time.Since(kept.read) < secretLife {
		return kept.Secret, nil
	}
	secret, err := h.vault.Secret(ctx, variable)
	if err != nil {
		return nil, err
	}
	h.secrets[variable] = cachedSecret{secret, time.Now()}
	return secret, nil
}

// Request returns the visit as a request over plain HTTP.
func (v *Visit) Request(ctx context.Context) fetch.Request {
	return fetch.Request{URL: v.page, Header: v.Header, Locale: v.Locale, Proxy: v.Proxy, Redact: v.Redact, Follow: v.Follow(ctx)}
}
