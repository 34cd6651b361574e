package polite

import (
	"context"
	"time"
)

// A crowd is one worker's loads from a host that has no limits. It keeps a
// batch of many hosts from spending all its slots on one, and needs no Redis.
type crowd struct {
	places chan struct{}
	// Guarded by Hosts.mu. users counts the waiting jobs and the loads in
	// progress, and moved is when a load last ended.
	users int
	moved time.Time
}

const (
	// maxCrowd is half of what a worker first holds of a batch, so that the other half moves on.
	maxCrowd = 256
	// crowdPace spaces the jobs that a crowd puts back.
	crowdPace = time.Millisecond
)

// joinCrowd waits for a place among the host's loads, unless those have stalled.
func (v *Visit) joinCrowd(ctx context.Context) (err error) {
	h := v.hosts
	h.mu.Lock()
	c := h.crowds[v.host]
	if c == nil {
		c = &crowd{places: make(chan struct{}, maxCrowd), moved: time.Now()}
		h.crowds[v.host] = c
	}
	c.users++
	patience := maxWaitInPlace - time.Since(c.moved)
	h.mu.Unlock()

	v.crowd = c
	select {
	case c.places <- struct{}{}:
		return nil
	default:
	}
	v.job.Idle(func() {
		select {
		case c.places <- struct{}{}:
		case <-time.After(patience):
			err = v.putBack(ctx, time.Second, crowdPace)
		case <-ctx.Done():
			err = ctx.Err()
		}
	})
	if err != nil {
		v.leaveCrowd(false)
	}
	return err
}

// leaveCrowd does nothing for a visit that is in none.
func (v *Visit) leaveCrowd(loaded bool) {
	c := v.crowd
	if c == nil {
		return
	}
	v.crowd = nil
	v.hosts.mu.Lock()
	defer v.hosts.mu.Unlock()
	if loaded {
		<-c.places
		c.moved = time.Now()
	}
	if c.users--; c.users == 0 {
		delete(v.hosts.crowds, v.host)
	}
}
