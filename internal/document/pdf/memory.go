package pdf

import "github.com/tetratelabs/wazero/experimental"

// memory is that of one instance of PDFium. It grows in two large steps, since growing little by little would leave
// several times its size to the collector.
type memory struct{ bytes []byte }

func newMemory(_, _ uint64) experimental.LinearMemory { return &memory{} }

func (m *memory) Reallocate(size uint64) []byte {
	const usual = 64 << 20
	if size > uint64(cap(m.bytes)) {
		room := size
		if m.bytes != nil {
			if room = usual; size > usual {
				room = max(size, maxMemory)
			}
		}
		m.bytes = append(make([]byte, 0, room), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free leaves it to the collector, because a call that is being killed may still be using it.
func (*memory) Free() {}
