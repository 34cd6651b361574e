package extractjob

import (
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/rote/rote/task"
)

func TestWhatIsKnownOfAnEndedBatchIsForgotten(t *testing.T) {
	r, now := New(nil, nil, nil, zerolog.Nop()), time.Now()
	ended, busy := &spec{task: new(task.Task)}, &spec{task: new(task.Task)}
	for s, idle := range map[*spec]time.Duration{ended: 2 * idleTask, busy: idleTask / 2} {
		s.used.Store(now.Add(-idle).Unix())
		r.specs.Add(s.task, s)
		r.sites.Add(siteKey{s, "https://shop.example"}, new(site))
	}
	r.forgetIdle(now)
	if r.specs.Len() != 1 || r.sites.Len() != 1 || !r.specs.Contains(busy.task) || r.sites.Keys()[0].spec != busy {
		t.Errorf("%d tasks and %d sites are kept, want those of the busy batch", r.specs.Len(), r.sites.Len())
	}
}
