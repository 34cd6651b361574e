package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// landings holds the sites that addresses have been seen to redirect to. An example teaches
// the rows that land where it does, whether either is written with http or https, with www or without.
type landings struct {
	// finding is held while the examples are loaded, so that only one job does so.
	finding sync.Mutex
	tried   time.Time
	// sites holds a site by an example's address, and by the name of a site of rows.
	sites sync.Map
}

func (l *landings) of(key, otherwise string) string {
	if site, ok := l.sites.Load(key); ok {
		return site.(string)
	}
	return otherwise
}

// teaches reports whether an example is one for the job's site.
func (e *extraction) teaches(example task.Example) bool {
	own := cache.SiteOf(example.URL)
	return own == e.site.name || e.landings.of(example.URL, own) == e.landings.of(e.site.name, e.site.name)
}

// followExamples finds where the examples and the job's own page lead, if none of the examples is on its site.
func (e *extraction) followExamples(ctx context.Context) error {
	if len(e.task.Examples) == 0 || e.given || slices.ContainsFunc(e.task.Examples, e.teaches) {
		return nil
	}
	if _, known := e.landings.sites.Load(e.site.name); !known {
		landed, err := e.land(ctx)
		if err != nil {
			return err
		}
		e.landings.sites.Store(e.site.name, landed)
	}
	e.job.Idle(e.landings.finding.Lock)
	defer e.landings.finding.Unlock()
	if slices.ContainsFunc(e.task.Examples, e.teaches) || time.Since(e.landings.tried) < examplePause {
		return nil
	}
	for _, example := range e.task.Examples {
		if _, known := e.landings.sites.Load(example.URL); known {
			continue
		}
		// One that cannot be loaded may be for another site, which is down.
		if landed, err := e.other(example.URL).land(ctx); err == nil {
			e.landings.sites.Store(example.URL, landed)
		} else if fault.From(err).Wait > 0 || ctx.Err() != nil {
			return err
		}
	}
	e.landings.tried = time.Now()
	return nil
}

// land loads the page in the cheapest way, and returns the site that it is on.
func (e *extraction) land(ctx context.Context) (string, error) {
	err := e.loadRaw(ctx)
	if err == nil && e.raw == nil {
		err = e.loadRendered(ctx)
	}
	if err != nil {
		return "", err
	}
	return cache.SiteOf(e.best().URL()), nil
}
