package fetch

import (
	"context"
	"io"
)

// A budget lets only a few bodies at a time grow large, so that hundreds of huge or endless pages cost a worker no more
// memory than a handful do.
type budget []tier

// A tier is the slots for bodies that are larger than from.
type tier struct {
	from  int64
	slots chan struct{}
}

// smallBody is the size up to which a body needs no slot.
const smallBody = 240 << 10

// newBudget has tiers that end just below the sizes at which a buffer doubles.
func newBudget() budget {
	slots := func(n int) chan struct{} { return make(chan struct{}, n) }
	return budget{{smallBody, slots(96)}, {4 * smallBody, slots(16)}, {16 * smallBody, slots(3)}}
}

// A metered body takes a slot in each tier as it reaches it, and waits if there is none.
type metered struct {
	ctx    context.Context // the request's, since Read takes none
	body   io.Reader
	budget budget
	read   int64
	taken  int
}

func (m *metered) Read(p []byte) (int, error) {
	for m.taken < len(m.budget) && m.read > m.budget[m.taken].from {
		select {
		case m.budget[m.taken].slots <- struct{}{}:
			m.taken++
		case <-m.ctx.Done():
			return 0, m.ctx.Err()
		}
	}
	n, err := m.body.Read(p[:min(len(p), 64<<10)])
	m.read += int64(n)
	return n, err
}

func (m *metered) release() {
	for _, t := range m.budget[:m.taken] {
		<-t.slots
	}
}
