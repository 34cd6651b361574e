package extractjob

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// redirects holds the sites that addresses have been seen to lead to. An example teaches the
// rows that end up where it does, whether either is written with http or https, with www or without.
type redirects struct {
	// finding is held while the examples are loaded, so that only one job does so.
	finding sync.Mutex
	tried   time.Time
	// sites holds a site by an example's address, and by the name of a site of rows.
	sites sync.Map
}

func (r *redirects) of(key, otherwise string) string {
	if site, ok := r.sites.Load(key); ok {
		return site.(string)
	}
	return otherwise
}

// find loads a page in the cheapest way, and keeps the site that it is on, unless the key has one.
func (r *redirects) find(ctx context.Context, key string, t *pageload.Target) error {
	if _, known := r.sites.Load(key); known {
		return nil
	}
	err := t.LoadRaw(ctx)
	if err == nil && t.Raw == nil {
		err = t.LoadRendered(ctx)
	}
	if err == nil {
		r.sites.Store(key, cache.SiteOf(t.Best().URL()))
	}
	return err
}

func (s *scope) isForSite(example task.Example) bool {
	own := cache.SiteOf(example.URL)
	return own == s.site.name || s.redirects.of(example.URL, own) == s.redirects.of(s.site.name, s.site.name)
}

// followRedirects finds where the examples and the job's own page lead, if none of the examples is on its site.
func (s *scope) followRedirects(ctx context.Context, own *pageload.Target) error {
	examples, r := s.task.Examples, &s.redirects
	if len(examples) == 0 || own.Given || slices.ContainsFunc(examples, s.isForSite) {
		return nil
	}
	if err := r.find(ctx, s.site.name, own); err != nil {
		return err
	}
	s.job.Idle(r.finding.Lock)
	defer r.finding.Unlock()
	if slices.ContainsFunc(examples, s.isForSite) || time.Since(r.tried) < examplePause {
		return nil
	}
	for _, e := range examples {
		// One that cannot be loaded may be for another site, which is down.
		limited, cancel := context.WithTimeout(ctx, examplePatience)
		err := r.find(limited, e.URL, s.target(e.URL))
		if cancel(); isWorthWaitingFor(ctx, err) {
			return err
		}
	}
	r.tried = time.Now()
	return nil
}

// examplePatience is how long an example on another site is waited for. The jobs of all sites wait meanwhile.
const examplePatience = time.Minute

// isWorthWaitingFor reports an error from such an example's page for which the job is put back. After any other, the
// example is passed over.
func isWorthWaitingFor(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || fault.From(err).Wait > 0 && fault.From(err).Wait < examplePatience)
}
