package queue

import (
	"context"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A lane is a worker's slots for one kind of job. Jobs that need a browser have a small one of their own, so that a
// worker takes only as many as it can start. Its fields are guarded by runner.mu.
type lane struct {
	name  string
	slots int
	// held counts attempts in progress, and busy those that are not idle.
	held, busy int
	// wanted is what the lane's feeder, the goroutine that claims its jobs, is waiting for. wake tells it.
	wanted func() bool
	wake   chan struct{}
}

func newLane(name string, slots int) *lane {
	return &lane{name: name, slots: slots, wake: make(chan struct{}, 1)}
}

// A batch is what a worker knows of one that it takes jobs from.
type batch struct {
	id   int64
	task *task.Task
	lane *lane
	pages
	partition pg.Partition
	// interval and concurrency are the limits of the batch's host, if it has one.
	interval    time.Duration
	concurrency int

	// Guarded by runner.mu.
	held    int
	oneHost bool
	// rendered counts the latest attempts that all used a browser. It starts high for a task that may need one.
	rendered int
	// credit widens the window. It grows with each job that was replayed over HTTP. Such jobs hold
	// little while they wait for their sites, but one that waits for the model holds its page.
	credit int
	used   time.Time

	// The place in the queue after the last claim, and since when it is kept. Only the feeder uses them.
	afterTime time.Time
	afterID   int64
	rewound   time.Time
}

const (
	// firstWindow is how many jobs a worker holds of a batch that has one host, or no credit yet.
	firstWindow = 512
	// expensiveJobCost is how much credit a job costs that needed the model or the browser.
	expensiveJobCost = 16
	// A batch leaves one slot in spareSlots to others, so that a new one need not wait for a slow page.
	spareSlots = 64
	// maxClaim keeps a claim short, and with it the wait of the batch whose ticket is next.
	maxClaim = 512
	// browserWindow is how many jobs a worker holds of a batch that turns out to need a browser.
	browserWindow = 32
	// paceAhead is for how long a worker holds jobs that all wait for one host's rate.
	paceAhead = 10 * time.Second
	// renderedStreak attempts in a row with a browser limit a batch to browserWindow.
	renderedStreak = 8
	// idleFactor times its slots is how many jobs a lane holds, counting idle ones.
	idleFactor      = 16
	maxPendingBytes = 64 << 20
	// gatherSlots is how long a feeder waits for free slots to add up to a claim worth its round trip.
	gatherSlots = 50 * time.Millisecond
)

// window is how many of the batch's jobs this worker holds at most.
func (b *batch) window() int {
	window := b.lane.slots - b.lane.slots/spareSlots
	if b.oneHost {
		window = min(window, max(firstWindow, b.concurrency))
	} else {
		window = min(window, firstWindow+b.credit)
	}
	if b.rendered >= renderedStreak {
		window = min(window, browserWindow)
	}
	if b.oneHost && b.interval > 0 {
		window = min(window, max(int(paceAhead/b.interval), 4))
	}
	return window
}

// adjustWindow adjusts the window to how an attempt went.
func (b *batch) adjustWindow(o Outcome) {
	switch o.Engine {
	case "browser":
		b.rendered++
	case "http":
		b.rendered = 0
	default: // It was put back or failed before it had a page.
		return
	}
	if o.Engine == "browser" || o.ModelCalls > 0 {
		b.credit = max(b.credit-expensiveJobCost, 0)
	} else {
		b.credit = min(b.credit+1, b.lane.slots)
	}
}

// capacity returns how many jobs may be claimed now: for one batch, or for any if
// b is nil. It also returns share, the number that makes a claim worth its round trip.
func (r *runner) capacity(l *lane, b *batch) (free, share int) {
	free, share = min(l.slots-l.busy, idleFactor*l.slots-l.held), l.slots
	if b != nil {
		free, share = min(free, b.window()-b.held), b.window()
	}
	if len(r.pending) >= 2*maxGroup || r.pendingBytes >= maxPendingBytes {
		free = 0
	}
	return min(max(free, 0), maxClaim), max(min(share, maxClaim)/4, 1)
}

// awaitCapacity waits for a full share, or after a moment for any free slot. It returns how many it last saw.
func (r *runner) awaitCapacity(ctx context.Context, l *lane, b *batch) int {
	var free, share int // Only written under r.mu, and not after await has returned.
	if !r.await(ctx, l, gatherSlots, func() bool { free, share = r.capacity(l, b); return free >= share }) {
		r.await(ctx, l, time.Second, func() bool { free, _ = r.capacity(l, b); return free > 0 })
	}
	return free
}

// await reports whether wanted, which runs under r.mu, became true within limit.
func (r *runner) await(ctx context.Context, l *lane, limit time.Duration, wanted func() bool) bool {
	check := func(next func() bool) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		select {
		case <-l.wake:
		default:
		}
		if wanted() {
			l.wanted = nil
			return true
		}
		l.wanted = next
		return false
	}
	if check(wanted) {
		return true
	}
	pause(ctx, limit, l.wake)
	return check(nil)
}

// wakeFeeder tells the lane's feeder if it now has what it waits for.
func (l *lane) wakeFeeder() {
	if l.wanted != nil && l.wanted() {
		l.wanted = nil
		clock.Signal(l.wake)
	}
}

// setIdle counts a wait's start or end. A job takes its slot back without
// queueing, since it may now hold what it waited for.
func (r *runner) setIdle(j *Job, change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	was := j.idle
	j.idle += change
	switch l := j.batch.lane; {
	case was == 0:
		l.busy--
		l.wakeFeeder()
	case j.idle == 0:
		l.busy++
		j.busySince = time.Now()
	}
}

// finish frees a job's slot and leaves its outcome to the committer.
func (r *runner) finish(j *Job, s *transition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b, l := j.batch, j.batch.lane
	// From here on the job counts as idle, whatever a stray wait of its own does.
	if j.idle++; j.idle == 1 {
		l.busy--
	}
	b.held--
	l.held--
	b.adjustWindow(s.Outcome)
	r.pending = append(r.pending, s)
	r.pendingBytes += s.size()
	if len(r.pending) == 1 || r.urgent(s) {
		clock.Signal(r.arrived)
	}
	l.wakeFeeder()
}
