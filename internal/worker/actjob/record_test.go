package actjob

import (
	"slices"
	"testing"
)

func TestALongLoopKeepsItsFirstRoundAndItsLatest(t *testing.T) {
	var r stepRecord
	for i := range 1000 {
		r.add(recordedStep{repeat: i >= 5, picture: []byte{byte(i / 256), byte(i)}})
	}
	first, last := r.steps[4].picture, r.steps[len(r.steps)-1].picture
	if len(r.steps) != 5+recordedRepeats || r.leftOut != 1000-len(r.steps) || !slices.Equal(append(first, last...), []byte{0, 4, 3, 231}) {
		t.Errorf("%d steps are kept, with %v and %v, and %d left out", len(r.steps), first, last, r.leftOut)
	}
	for range 1000 {
		r.add(recordedStep{})
	}
	if len(r.steps) != recordedSteps {
		t.Errorf("%d steps are kept", len(r.steps))
	}
}
