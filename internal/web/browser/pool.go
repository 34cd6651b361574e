// Package browser drives Chromium: it loads pages, waits until they have settled, captures them as dom trees and sends
// them input. All of the browser's traffic passes the network guard.
package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/web/guard"
)

const (
	// windowsPerProcess bounds what Chromium can leak: after so many, a new one takes over.
	windowsPerProcess = 1000
	// An unused window, and then an unused browser, is closed after idleLimit.
	idleLimit = 30 * time.Second
)

var errClosed = fault.New(fault.BrowserCrashed, "the worker is stopping").Retry()

// Config sets up a Pool.
type Config struct {
	Guard *guard.Guard
	// Binary is the browser's path. When it is empty, the usual places are searched.
	Binary string
	// NoSandbox lets the browser run where the system gives it no way to confine pages.
	NoSandbox bool
	// Tabs is how many jobs may use the browser at once. The default is three for each core.
	Tabs int
	// Show draws the windows that jobs act in on the screen. Unlike with Hooks.Visible, the job still answers their
	// dialogs and file choosers. See CanShow.
	Show bool
}

// A Pool shares Chromium between jobs. It starts the browser at first need and
// again after a crash, which fails only the jobs that were using it.
type Pool struct {
	config    Config
	transport *http.Transport
	assets    *assetCache
	slots     chan struct{}
	closing   sync.WaitGroup

	mu        sync.Mutex
	closed    bool
	current   map[build]*instance
	instances map[*instance]bool
	spare     []*Window // cleared for reuse, oldest first
}

// An instance counts the windows that use one process.
type instance struct {
	start         func() (*process, error)
	open, started int
	idle          *time.Timer
}

// NewPool returns a Pool that has started nothing yet.
func NewPool(config Config) *Pool {
	transport := config.Guard.Transport()
	transport.DisableCompression = true // the browser asks for what it can read
	return &Pool{
		config: config, transport: transport, assets: newAssetCache(),
		slots:   make(chan struct{}, cmp.Or(config.Tabs, min(3*runtime.GOMAXPROCS(0), 32))),
		current: map[build]*instance{}, instances: map[*instance]bool{},
	}
}

// Close kills the browsers and removes their profiles. Visits in flight fail with a passing fault.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, w := range p.spare {
		w.expiry.Stop()
		w.proxy.close()
	}
	p.spare = nil
	for l := range p.instances {
		p.retire(l)
	}
	p.mu.Unlock()
	p.closing.Wait()
	p.transport.CloseIdleConnections()
}

// admit takes a slot, which the caller gives back with leave. If it has to wait, it does so inside idle.
func (p *Pool) admit(ctx context.Context, idle func(wait func())) (err error) {
	if clock.Signal(p.slots) {
		return nil
	}
	wait := func() {
		select {
		case p.slots <- struct{}{}:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if idle == nil {
		wait()
	} else {
		idle(wait)
	}
	return err
}

func (p *Pool) leave() { <-p.slots }

// acquire returns a running process, to be given back with release.
func (p *Pool) acquire(b build) (*instance, *process, error) {
	for fresh := false; !fresh; {
		p.mu.Lock()
		if p.closed {
			p.mu.Unlock()
			return nil, nil, errClosed
		}
		l := p.current[b]
		if fresh = l == nil || l.started >= windowsPerProcess; fresh {
			l = &instance{start: sync.OnceValues(func() (*process, error) { return startProcess(b, p.config) })}
			p.current[b], p.instances[l] = l, true
		}
		l.open++
		l.started++
		p.mu.Unlock()
		proc, err := l.start()
		if err == nil && proc.life.Err() == nil {
			return l, proc, nil
		}
		p.mu.Lock()
		p.retire(l)
		p.mu.Unlock()
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, fault.New(fault.BrowserCrashed, "the browser exited as soon as it had started").Retry()
}

func (p *Pool) release(l *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.open--; l.open > 0 || !p.instances[l] {
		return
	}
	if l.started >= windowsPerProcess {
		p.retire(l)
		return
	}
	if l.idle != nil {
		l.idle.Stop()
	}
	l.idle = time.AfterFunc(idleLimit, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if l.open == 0 {
			p.retire(l)
		}
	})
}

// retire stops an instance's process. The caller holds p.mu.
func (p *Pool) retire(l *instance) {
	if !p.instances[l] {
		return
	}
	delete(p.instances, l)
	maps.DeleteFunc(p.current, func(_ build, current *instance) bool { return current == l })
	p.closing.Go(func() {
		if proc, err := l.start(); err == nil {
			proc.stop()
		}
	})
}

// keep sets a cleared window aside for a later visit with the same key.
func (p *Pool) keep(w *Window) {
	p.mu.Lock()
	var surplus *Window
	if p.closed {
		surplus = w
	} else {
		p.spare = append(p.spare, w)
		w.expiry = time.AfterFunc(idleLimit, func() {
			if p.take(func(spare *Window) bool { return spare == w }) != nil {
				w.dispose()
			}
		})
		if len(p.spare) > cap(p.slots) {
			surplus = p.spare[0]
			p.spare = slices.Delete(p.spare, 0, 1)
			surplus.expiry.Stop()
		}
	}
	p.mu.Unlock()
	if surplus != nil {
		surplus.dispose()
	}
}

// take returns the newest spare window that fits, or nil.
func (p *Pool) take(fits func(*Window) bool) *Window {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, w := range slices.Backward(p.spare) {
		if fits(w) {
			p.spare = slices.Delete(p.spare, i, i+1)
			w.expiry.Stop()
			return w
		}
	}
	return nil
}

// explain turns an error from the browser into a fault, unless the job was canceled.
func explain(err error) error {
	if _, known := errors.AsType[*fault.Error](err); known || err == nil || errors.Is(err, context.Canceled) ||
		page.NotSent(err) {
		return err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.PageTimeout, "the page did not load in time: %w", err).Retry()
	}
	return fault.New(fault.BrowserCrashed, "the browser failed: %w", err).Retry()
}

// Usage counts the pool's processes, the tabs that jobs hold, and the most that they may.
func (p *Pool) Usage() (browsers, tabs, maxTabs int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.instances), len(p.slots), cap(p.slots)
}

// Configured returns the Config that the settings ask for.
func Configured(g *guard.Guard, s settings.Settings) Config {
	return Config{Guard: g, Binary: settings.Browser.Get(s), NoSandbox: settings.BrowserSandbox.Get(s) == "off"}
}

// Probe opens and captures a blank page, and returns the path of the browser that did so.
func (p *Pool) Probe(ctx context.Context) (binary string, err error) {
	if _, err := p.Render(ctx, Visit{URL: blank}); err != nil {
		return "", err
	}
	return lean.binary(p.config.Binary)
}
