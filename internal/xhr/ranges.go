package xhr

import (
	"maps"
	"slices"
	"strings"
)

// ranges holds the span of the numbers that samples have had at each path that is read. A script may show a label from
// some price on, so a field that has only been the same so far is known to be so only within that span.
type ranges map[string]numberRange

type numberRange struct {
	Least    float64 `json:"least"`
	Greatest float64 `json:"greatest"`
	// Falls and Rises count how often each end has moved.
	Falls int `json:"falls,omitempty"`
	Rises int `json:"rises,omitempty"`
}

// maxMoves is how often an end moves before it stops counting, as that of a serial number never stops.
const maxMoves = 16

func (r numberRange) with(n float64) numberRange {
	if n < r.Least && r.Falls < maxMoves {
		r.Least, r.Falls = n, r.Falls+1
	} else if n > r.Greatest && r.Rises < maxMoves {
		r.Greatest, r.Rises = n, r.Rises+1
	}
	return r
}

func lastKey(path string) string { return path[strings.LastIndexByte(path, 0x1f)+1:] }

// with returns the ranges after one more sample, for the paths that end in one of the keys.
func (r ranges) with(s survey, keys []string) ranges {
	next := ranges{}
	maps.Copy(next, r)
	for path, texts := range s.values {
		for _, text := range texts {
			if n, ok := figureOf(text); ok && slices.Contains(keys, lastKey(path)) {
				old, known := next[path]
				if !known {
					old = numberRange{Least: n, Greatest: n}
				}
				next[path] = old.with(n)
			}
		}
	}
	return next
}

// novelty names a number at one of the keys that is outside its range, or returns "".
func (r ranges) novelty(s survey, keys []string) string {
	for path, known := range r.with(s, keys) {
		if old, ok := r[path]; !ok || old != known {
			return readable(path) + " is higher or lower than it has been"
		}
	}
	return ""
}
