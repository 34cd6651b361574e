package worker

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// ballastSize makes the collector wait for this much more garbage. A worker keeps little and drops a page's worth
	// with each job, so it would otherwise run hundreds of times a second. Unlike a higher GOGC, it does not multiply
	// what large pages take, and it is never touched, so it takes no memory itself.
	ballastSize = 64 << 20
	// restAfter is how long a worker goes without a job before it gives its garbage back to the system.
	restAfter = 2 * time.Second
)

// heap trades some memory for speed while there is work.
type heap struct {
	ballast []byte
	busy    atomic.Int64
	rest    *time.Timer
}

func newHeap() *heap {
	h := &heap{ballast: make([]byte, ballastSize)}
	h.rest = time.AfterFunc(restAfter, func() {
		if h.busy.Load() == 0 {
			debug.FreeOSMemory()
		}
	})
	h.rest.Stop()
	return h
}

func (h *heap) begin() { h.busy.Add(1) }

func (h *heap) end() {
	if h.busy.Add(-1) == 0 {
		h.rest.Reset(restAfter)
	}
}
