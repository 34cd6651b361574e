package clock

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestPollersBackOffAndSpreadOut(t *testing.T) {
	for waited, want := range map[time.Duration]time.Duration{
		0: 20 * time.Millisecond, time.Second: 70 * time.Millisecond, time.Hour: MaxInterval,
	} {
		seen := map[time.Duration]bool{}
		for range 100 {
			got := interval(20*time.Millisecond, waited)
			if seen[got] = true; got < want*3/4 || got > want*5/4 {
				t.Fatalf("after %v, the interval is %v; want about %v", waited, got, want)
			}
		}
		if len(seen) < 90 {
			t.Errorf("after %v, 100 pollers wake at only %d moments", waited, len(seen))
		}
	}
}

func TestPollEndsWithTheCauseOfItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("stop")
	err := Poll(ctx, time.Hour, func() (bool, error) { cancel(cause); return false, nil })
	if !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
