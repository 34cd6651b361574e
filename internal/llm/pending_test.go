package llm

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// inTurn sends calls at once to a server that works on them in turn, for so many seconds each, on a fake clock.
// It returns the seconds that each call's clock showed, or -1 for one that timed out.
func inTurn(t *testing.T, work ...int) (took []int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		p := &pending{timeout: 4 * time.Second, maxRestarts: 32}
		took = make([]int, len(work))
		var wg sync.WaitGroup
		turn := make(chan struct{})
		close(turn)
		for i, seconds := range work {
			ctx, call := p.add(t.Context())
			mine, next := turn, make(chan struct{})
			turn = next
			wg.Go(func() {
				defer close(next)
				<-mine
				select {
				case <-time.After(time.Duration(seconds) * time.Second):
					took[i] = int(time.Since(call.started).Seconds())
					p.remove(call)
				case <-ctx.Done():
					p.remove(call)
					took[i] = -1
				}
			})
		}
		wg.Wait()
	})
	return took
}

func TestWaitingForATurnIsNotTimed(t *testing.T) {
	for name, c := range map[string]struct{ work, want []int }{
		"a long line":       {[]int{3, 1, 2, 3, 3, 1}, []int{3, 1, 2, 3, 3, 1}},
		"one runs on":       {[]int{1, 99, 3, 99, 2}, []int{1, -1, 3, -1, 2}},
		"the server stalls": {[]int{99, 99, 99, 99}, []int{-1, -1, -1, -1}},
	} {
		if got := inTurn(t, c.work...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestALostCallTimesOutAtABusyEndpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pending{timeout: 4500 * time.Millisecond, maxRestarts: 3}
		lost, _ := p.add(t.Context())
		answered := 0
		for ; lost.Err() == nil && answered < 99; answered++ {
			_, call := p.add(t.Context())
			time.Sleep(time.Second)
			p.remove(call)
		}
		if answered != 8 {
			t.Errorf("it timed out after %d other calls", answered)
		}
	})
}
