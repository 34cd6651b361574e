package polite

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

const (
	robotsLife = time.Hour
	// A failure is shared by the jobs that meet it together, and gone before their first retry.
	failureLife = 500 * time.Millisecond
	// maxRobotsKept limits the bytes of files that a worker keeps, counting each as at least a kilobyte.
	maxRobotsKept = 16 << 20
)

// A robotsFile is one origin's robots.txt. All but began and loaded are set before loaded is closed.
type robotsFile struct {
	began  time.Time
	loaded chan struct{}

	rules   rules
	err     error
	status  int // 429 or 503, if that was the answer
	header  http.Header
	expires time.Time
	size    int
}

func (f *robotsFile) ready() bool { return clock.Closed(f.loaded) }

// obey returns the rules for a page's origin, or a fault if they forbid the page.
func (v *Visit) obey(ctx context.Context, page string) (*rules, error) {
	origin := originOf(page)
	file := v.hosts.robotsFile(ctx, origin, v)
	if !file.ready() {
		var giveUp <-chan time.Time
		if v.mayPutBack() {
			giveUp = time.After(maxWaitInPlace - time.Since(file.began))
		}
		v.job.Idle(func() {
			select {
			case <-file.loaded:
			case <-giveUp:
			case <-ctx.Done():
			}
		})
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if !file.ready() {
			waited := time.Since(file.began)
			return nil, fault.New(fault.RobotsUnreachable, "waiting for %s/robots.txt", origin).After(waited)
		}
	}
	switch {
	case file.status != 0:
		return nil, v.refused(ctx, file.status, file.header)
	case file.err != nil:
		return nil, file.err
	case len(file.rules.list) > 0 && !file.rules.allows(requestPath(page)):
		return nil, fault.New(fault.RobotsDisallowed, "%s/robots.txt forbids this page; "+
			"if you may read it all the same, set `robots: false` in the task", origin)
	}
	return &file.rules, nil
}

// robotsFile returns an origin's file, which one job fetches for all.
func (h *Hosts) robotsFile(ctx context.Context, origin string, v *Visit) *robotsFile {
	key := robotsKey{origin, v.limits.Proxy} // One task's broken proxy must not fail another's jobs.
	h.mu.Lock()
	defer h.mu.Unlock()
	if file := h.robots[key]; file != nil {
		if !file.ready() || time.Now().Before(file.expires) {
			return file
		}
		h.robotsKept -= file.size
	}
	file := &robotsFile{began: time.Now(), loaded: make(chan struct{})}
	h.robots[key] = file
	request := fetch.Request{URL: origin + "/robots.txt", Proxy: v.Proxy}
	if task.Host(origin) == v.host {
		request.Header = v.Header
	}
	go func() {
		// Others wait for it too, so it outlives this job. The client's own timeout bounds it.
		file.load(context.WithoutCancel(ctx), h.client, request)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.robotsKept += file.size
		for key, old := range h.robots {
			if h.robotsKept <= maxRobotsKept {
				break
			} else if old.ready() {
				h.robotsKept -= old.size
				delete(h.robots, key)
			}
		}
		close(file.loaded)
	}()
	return file
}

type robotsKey struct{ origin, proxy string }

// load follows RFC 9309: a file that is not there allows everything, and one that cannot be reached forbids everything.
func (f *robotsFile) load(ctx context.Context, client *fetch.Client, request fetch.Request) {
	life := failureLife
	f.size = 1 << 10
	response, err := client.Get(ctx, request)
	switch {
	case fault.Is(err, fault.RedirectLoop):
		life = robotsLife
	case err != nil:
		f.err = err
	case refusal(response.Status, response.Header):
		f.status, f.header = response.Status, response.Header
	case response.Status >= http.StatusInternalServerError:
		f.err = fault.New(fault.RobotsUnreachable, "%s answered %d, so no page of the site may be requested; "+
			"if you may read it all the same, set `robots: false` in the task", request.URL, response.Status).Retry()
	default:
		life = robotsLife
		if response.Status < http.StatusMultipleChoices {
			if f.rules = parseRules(string(response.Body)); len(f.rules.list) > 0 {
				f.size += 4 * min(len(response.Body), maxRobots)
			}
		}
	}
	f.expires = time.Now().Add(life)
}

func originOf(page string) string {
	start := strings.Index(page, "://") + len("://")
	if end := strings.IndexAny(page[min(start, len(page)):], "/?#"); end >= 0 {
		return page[:start+end]
	}
	return page
}

// requestPath is what rules are matched against: the path with no dot segments, and the query.
func requestPath(page string) string {
	u, err := weburl.Parse(page)
	if err != nil {
		return "/"
	}
	if u.ForceQuery || u.RawQuery != "" {
		return weburl.Path(u) + "?" + u.RawQuery
	}
	return weburl.Path(u)
}
