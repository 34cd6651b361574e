// Package polite decides when a page may be loaded: by robots.txt, by a host's
// rate and concurrency over all workers, and by its requests to back off.
//
// What workers share is in Redis. If that is wiped, the limits start afresh.
package polite

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/task"
)

const (
	// maxWaitInPlace is how long a job waits for its host while it could make room for another host's.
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

	unsealing sync.Mutex
	secrets   map[string]keptSecret

	mu         sync.Mutex
	lines      map[lineKey]*line
	crowds     map[string]*crowd
	robots     map[robotsKey]*robotsFile
	robotsKept int
}

// New returns Hosts that fetch robots.txt through client, and take the secrets of headers and proxies from v.
func New(rdb redis.UniversalClient, client *fetch.Client, v *vault.Vault, log zerolog.Logger) *Hosts {
	return &Hosts{
		redis: rdb, client: client, vault: v, log: log, secrets: map[string]keptSecret{},
		lines: map[lineKey]*line{}, crowds: map[string]*crowd{}, robots: map[robotsKey]*robotsFile{},
	}
}

// A Visit is leave to load one page now, with the task's manners for its host.
type Visit struct {
	// Header is nil if the task sets none.
	Header           http.Header
	Locale, TimeZone string
	Proxy            *url.URL
	// Redact takes the secrets of Header and Proxy out of a page that repeats them. It is nil if there are none.
	Redact func(string) string

	hosts      *Hosts
	job        *queue.Job
	page, host string
	redactor   *vault.Redactor
	manners    task.Manners
	seat       *seat  // nil if the host has no limits
	crowd      *crowd // set in its place, in a batch of several hosts
}

// Visit waits, without holding the job's slot, until a page may be loaded.
// Call [Visit.Done] when it has been. An error is fit to be the job's outcome:
// it fails a job that robots.txt forbids, and puts back one whose wait would
// hold up other hosts. For a host with no limits it makes no call to Redis of
// its own. A job must not call it from two goroutines at once.
func (h *Hosts) Visit(ctx context.Context, job *queue.Job, page string) (*Visit, error) {
	v := &Visit{hosts: h, job: job, page: page, host: task.Host(page)}
	if err := v.dress(ctx); err != nil {
		return nil, err
	}
	if err := v.awaitBackoff(ctx); err != nil {
		return nil, err
	}
	interval := v.manners.Rate.Interval()
	if *v.manners.Robots {
		rules, err := v.obey(ctx, page)
		if err != nil {
			return nil, err
		}
		if v.manners.Rate == (task.Rate{}) {
			interval = max(interval, rules.delay)
		}
	}
	if interval > 0 || v.manners.Concurrency > 0 {
		if err := v.awaitTurn(ctx, interval); err != nil {
			return nil, err
		}
	} else if v.mayPutBack() {
		if err := v.joinCrowd(ctx); err != nil {
			return nil, err
		}
	}
	job.Visits++
	return v, nil
}

// mayPutBack reports whether the job is better put back than kept waiting.
func (v *Visit) mayPutBack() bool { return !v.job.OneHost && v.job.Visits == 0 && v.job.Batch != 0 }

// Follow returns a check for each redirect of the page, which robots.txt governs too.
// It is nil if the task obeys none.
func (v *Visit) Follow(ctx context.Context) func(to *url.URL) error {
	if !*v.manners.Robots && len(v.job.Task.Hosts) == 0 {
		return nil
	}
	return func(to *url.URL) error {
		page := to.String()
		if !*v.job.Task.MannersFor(task.Host(page)).Robots {
			return nil
		}
		_, err := v.obey(ctx, page)
		return err
	}
}

// Done ends the visit with the site's answer, or with status 0 if there was
// none. After a 429 or 503, all workers leave the host alone for a while, and
// the error puts the job back, or fails it if it has been refused too often.
func (v *Visit) Done(ctx context.Context, status int, header http.Header) error {
	ctx = context.WithoutCancel(ctx)
	defer v.seat.leave(ctx)
	defer v.leaveCrowd(true)
	if refusal(status, header) {
		return v.refused(ctx, status, header)
	}
	if status != 0 {
		v.hosts.forgive(ctx, v.host)
	}
	return nil
}

// refusal reports whether an answer asks for a pause. A bot check may use the same statuses, but no pause ends it.
func refusal(status int, header http.Header) bool {
	return (status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable) && header.Get("Cf-Mitigated") != "challenge"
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
