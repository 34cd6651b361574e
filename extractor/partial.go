package extractor

import "slices"

// Partial is what is left of a record once the fields that are in doubt are taken out.
type Partial struct {
	Data     any
	Doubtful []string
}

// partial returns nil unless some leaves are in doubt and some other has a value.
func (x *Extractor) partial(data any, doubtful func(leaf int) bool) *Partial {
	p := &Partial{}
	for i, l := range x.leaves {
		if doubtful(i) {
			p.Doubtful = append(p.Doubtful, l.name)
		} else if value := l.of(data); value != nil {
			p.Data = with(p.Data, l.path, value)
		}
	}
	if p.Data == nil || p.Doubtful == nil {
		return nil
	}
	return p
}

// Salvage returns a record less the fields that are doubtful, those whose values its page does
// not hold, and those at, above or below the paths that the schema refuses. It may return nil.
func (x *Extractor) Salvage(data any, doubtful []string, refused func(data any) [][]string) *Partial {
	doubtful = slices.Clip(doubtful)
	for _, l := range x.leaves {
		if appendInvented(nil, "", l.of(data)) != nil {
			data, doubtful = with(data, l.path, nil), append(doubtful, l.name)
		}
	}
	paths := refused(data)
	return x.partial(data, func(i int) bool {
		l := x.leaves[i]
		return slices.Contains(doubtful, l.name) || slices.ContainsFunc(paths, func(path []string) bool {
			shared := min(len(path), len(l.path))
			return slices.Equal(path[:shared], l.path[:shared])
		})
	})
}
