package llm

import (
	"context"
	"slices"
	"sync"
	"time"
)

// pending times the calls that an endpoint has yet to answer.
//
// A server may work on one call at a time, and nothing shows which. So a call's clock starts again whenever another
// call ends: until then, it may only have been waiting its turn.
type pending struct {
	timeout time.Duration
	// maxRestarts lets a lost call time out at an endpoint that goes on answering others.
	maxRestarts int

	mu      sync.Mutex
	calls   []*pendingCall // oldest first
	stalled bool           // the last call to end timed out
}

type pendingCall struct {
	started  time.Time
	restarts int
	timer    *time.Timer
	cancel   context.CancelFunc
}

// add starts a call's clock. The context ends when the call has timed out.
func (p *pending) add(ctx context.Context) (context.Context, *pendingCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	call := &pendingCall{started: time.Now()}
	ctx, call.cancel = context.WithCancel(ctx)
	call.timer = time.AfterFunc(p.timeout, func() { p.expire(call) })
	p.calls = append(p.calls, call)
	return ctx, call
}

// remove ends a call.
func (p *pending) remove(call *pendingCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drop(call) {
		p.stalled = false
		p.restart()
	}
}

// expire gives up on the oldest call, which may be what holds up the rest. If the next times out too, they all do.
func (p *pending) expire(call *pendingCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(call.started) < p.timeout || !slices.Contains(p.calls, call) {
		return // it was restarted or removed just as its timer fired
	}
	if p.stalled {
		p.drop(call)
		return
	}
	p.stalled = true
	p.drop(p.calls[0])
	p.restart()
}

func (p *pending) drop(call *pendingCall) (found bool) {
	call.timer.Stop()
	call.cancel()
	i := slices.Index(p.calls, call)
	if i >= 0 {
		p.calls = slices.Delete(p.calls, i, i+1)
	}
	return i >= 0
}

func (p *pending) restart() {
	for _, call := range p.calls {
		if call.restarts++; call.restarts <= p.maxRestarts {
			call.started = time.Now()
		}
		call.timer.Reset(p.timeout - time.Since(call.started))
	}
}
