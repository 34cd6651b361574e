package extractor

import (
	"encoding/json"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// kinds holds, for a field, sorted hashes of what its values have been: the values
// themselves, and their shapes.
type kinds [2][]uint32

// maxKinds bounds each. A field with more has no vocabulary to go by.
const maxKinds = 64

// kindOf returns false for a value that cannot change places with another field's.
func kindOf(value any) (kind [2]uint32, ok bool) {
	switch value := value.(type) {
	case string:
		return [2]uint32{hash(value), hash(pattern(value))}, true
	case json.Number:
		whole, _, hasFraction := strings.Cut(string(value), ".")
		if hasFraction {
			return [2]uint32{hash(string(value)), hash("fraction")}, true
		}
		return [2]uint32{hash(string(value)), hash("digits", strconv.Itoa(len(whole)))}, true
	}
	return kind, false
}

func (x *Extractor) noteKinds(all map[string]kinds, data any) {
	for _, l := range x.leaves {
		if kind, ok := kindOf(l.of(data)); ok && !l.isChoice() {
			known := all[l.name]
			for i, sum := range kind {
				if len(known[i]) < maxKinds && !has(known[i], sum) {
					known[i] = union(known[i], []uint32{sum})
					all[l.name] = known
				}
			}
		}
	}
}

func (x *Extractor) kindsOf(samples []Sample) map[string]kinds {
	all := map[string]kinds{}
	for _, s := range samples {
		if !s.Retired {
			x.noteKinds(all, s.Data)
		}
	}
	return all
}

// Trades notices two fields that have traded their kinds of value, which no markup need
// show. It goes by the samples and by the pages replayed since. The zero value is ready,
// and safe for concurrent use.
type Trades struct {
	mu     sync.Mutex
	recipe *Recipe
	kinds  map[string]kinds
	// latest has a bit for each of the last pages, set if it had a trade.
	latest uint8
}

// tradesForProof is how many of the last eight pages show that a trade is no accident.
const tradesForProof = 3

// Trade is two fields that each hold a value of the other's kind.
type Trade struct {
	Fields []string
	// Data has the two values changed back.
	Data any
	// Proved is set if enough pages have shown it for the recipe to be wrong.
	Proved bool
}

// See takes what the recipe read from one more page, with or without a doubt, and returns
// nil unless that shows a trade.
func (t *Trades) See(x *Extractor, r *Recipe, reading Reading, doubt *Doubt) *Trade {
	data := reading.Data
	if doubt != nil {
		data = doubt.guess
	}
	if data == nil || len(x.leaves) < 2 {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recipe != r {
		t.recipe, t.kinds, t.latest = r, r.kinds(), 0
	}
	trade := t.find(x, data)
	switch {
	case trade != nil:
		t.latest = t.latest<<1 | 1
		trade.Proved = bits.OnesCount8(t.latest) >= tradesForProof
	case doubt == nil:
		t.latest <<= 1
		x.noteKinds(t.kinds, data)
	}
	return trade
}

// Accept takes in data that looked like a trade and has been found right.
func (t *Trades) Accept(x *Extractor, data any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kinds != nil {
		x.noteKinds(t.kinds, data)
	}
}

func (t *Trades) find(x *Extractor, data any) *Trade {
	for i, a := range x.leaves {
		first, ok := kindOf(a.of(data))
		for level := 0; ok && level < len(first); level++ {
			own := t.kinds[a.name][level]
			if has(own, first[level]) {
				break
			}
			for _, b := range x.leaves[i+1:] {
				other := t.kinds[b.name][level]
				if !has(other, first[level]) || a.shape.Kind != b.shape.Kind && isConverted(a.shape) != isConverted(b.shape) {
					continue
				}
				if second, ok := kindOf(b.of(data)); ok && has(own, second[level]) && !slices.ContainsFunc(own, func(sum uint32) bool { return has(other, sum) }) {
					return &Trade{Fields: []string{a.name, b.name}, Data: with(with(data, a.path, b.of(data)), b.path, a.of(data))}
				}
			}
		}
	}
	return nil
}

func (r *Recipe) kinds() map[string]kinds {
	all := map[string]kinds{}
	for f := range r.families() {
		if fs := f.fieldsFor(f.Rendered == nil); fs != nil {
			for name, k := range fs.Kinds {
				all[name] = kinds{union(all[name][0], k[0]), union(all[name][1], k[1])}
			}
		}
	}
	return all
}
