package xhr

import (
	"maps"
	"slices"
	"strings"
)

// ranges holds the least and the greatest number that samples have had at each path that is read. A script may show a
// label from some price on, so a field that has only been the same so far is known to be so only between those two.
type ranges map[string][2]float64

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
					old = [2]float64{n, n}
				}
				next[path] = [2]float64{min(old[0], n), max(old[1], n)}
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
