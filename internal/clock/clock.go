// Package clock waits in ways that a context can interrupt.
package clock

import (
	"context"
	"math/rand/v2"
	"time"
)

// Sleep waits for d, or until wake is ready or ctx ends, and returns ctx's error. wake may be nil.
func Sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	case <-wake:
	}
	return ctx.Err()
}

// Jitter spreads d by a quarter each way, so that those who began to wait together do not wake together.
func Jitter(d time.Duration) time.Duration {
	return time.Duration(float64(d) * (0.75 + rand.Float64()/2))
}

// MaxInterval is the longest that Poll waits between two calls, before jitter.
const MaxInterval = 200 * time.Millisecond

// Poll calls done until it reports true or an error, or ctx ends. The interval starts at first,
// and grows by a twentieth of the time that has passed.
func Poll(ctx context.Context, first time.Duration, done func() (bool, error)) error {
	for start := time.Now(); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if Sleep(ctx, interval(first, time.Since(start)), nil) != nil {
			return context.Cause(ctx)
		}
	}
}

func interval(first, waited time.Duration) time.Duration {
	return Jitter(min(first+waited/20, MaxInterval))
}

// Closed reports whether a channel that is only ever closed has been.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Signal sends on a buffered channel unless it is full, and reports whether it did.
func Signal(c chan<- struct{}) bool {
	select {
	case c <- struct{}{}:
		return true
	default:
		return false
	}
}
