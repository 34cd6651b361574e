package extractor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rote/rote/dom"
)

// valueProfile holds, for a field, sorted hashes of what its values have been: the values themselves, and their shapes.
type valueProfile [2][]uint32

// maxProfileSize bounds each half of a profile. A field with more has no vocabulary to go by.
const maxProfileSize = 64

// profileOf returns false for a value that cannot change places with another field's.
func profileOf(value any) (kind [2]uint32, ok bool) {
	switch value := value.(type) {
	case string:
		return [2]uint32{dom.Hash(value), dom.Hash(wordShape(value))}, true
	case json.Number:
		if strings.Contains(string(value), ".") {
			return [2]uint32{dom.Hash(string(value)), dom.Hash("fraction")}, true
		}
		return [2]uint32{dom.Hash(string(value)), dom.Hash("digits", strconv.Itoa(len(value)))}, true
	}
	return kind, false
}

// A leafProfile is what profileOf says of one leaf's value.
type leafProfile struct {
	kind [2]uint32
	ok   bool
}

func (x *Extractor) profilesOf(data any) []leafProfile {
	values := make([]leafProfile, len(x.leaves))
	for i, l := range x.leaves {
		values[i].kind, values[i].ok = profileOf(l.of(data))
	}
	return values
}

func (x *Extractor) addToProfiles(all map[string]valueProfile, values []leafProfile) {
	for at, l := range x.leaves {
		if values[at].ok && !l.isChoice() {
			known := all[l.name]
			for i, sum := range values[at].kind {
				if len(known[i]) < maxProfileSize && !has(known[i], sum) {
					known[i] = union(known[i], sum)
					all[l.name] = known
				}
			}
		}
	}
}

// SwapDetector notices two fields that have swapped their kinds of value, which no markup need show. It goes by the
// samples and by the pages replayed since. The zero value is ready, and safe for concurrent use.
type SwapDetector struct {
	mu       sync.Mutex
	recipe   *Recipe
	profiles map[string]valueProfile
	// latest has a bit for each of the last pages, set if it had a swap.
	latest uint8
}

// swapsForProof is how many of the last eight pages show that a swap is no accident.
const swapsForProof = 3

// Swap is two fields that each hold a value of the other's kind.
type Swap struct {
	Fields []string
	// Data has the two values changed back.
	Data any
	// Proved is set if enough pages have shown it for the recipe to be wrong.
	Proved bool
}

// Observe takes what the recipe read from one more page, with or without a doubt, and returns nil unless that shows a
// swap.
func (d *SwapDetector) Observe(x *Extractor, r *Recipe, reading Reading, doubt *Doubt) *Swap {
	data := reading.Data
	if doubt != nil {
		data = doubt.guess
	}
	if data == nil || len(x.leaves) < 2 {
		return nil
	}
	values := x.profilesOf(data)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.recipe != r {
		d.recipe, d.profiles, d.latest = r, r.profiles(), 0
	}
	swap := d.find(x, data, values)
	switch {
	case swap != nil:
		d.latest = d.latest<<1 | 1
		swap.Proved = bits.OnesCount8(d.latest) >= swapsForProof
	case doubt == nil:
		d.latest <<= 1
		x.addToProfiles(d.profiles, values)
	}
	return swap
}

// Accept takes in data that looked like a swap and has been found right.
func (d *SwapDetector) Accept(x *Extractor, data any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.profiles != nil {
		x.addToProfiles(d.profiles, x.profilesOf(data))
	}
}

func (d *SwapDetector) find(x *Extractor, data any, values []leafProfile) *Swap {
	for i, a := range x.leaves {
		first, ok := values[i].kind, values[i].ok
		for level := 0; ok && level < len(first); level++ {
			own := d.profiles[a.name][level]
			if has(own, first[level]) {
				break
			}
			for _, b := range x.leaves[i+1:] {
				other := d.profiles[b.name][level]
				if !has(other, first[level]) || a.shape.Kind != b.shape.Kind && isConverted(a.shape) != isConverted(b.shape) {
					continue
				}
				if second, ok := profileOf(b.of(data)); ok && has(own, second[level]) &&
					!slices.ContainsFunc(own, func(sum uint32) bool { return has(other, sum) }) {
					restored := withValue(withValue(data, a.path, b.of(data)), b.path, a.of(data))
					return &Swap{Fields: []string{a.name, b.name}, Data: restored}
				}
			}
		}
	}
	return nil
}

func (r *Recipe) profiles() map[string]valueProfile {
	all := map[string]valueProfile{}
	for f := range r.families() {
		if fs := cmp.Or(f.Rendered, f.Raw); fs != nil {
			for name, k := range fs.Profiles {
				all[name] = valueProfile{union(all[name][0], k[0]...), union(all[name][1], k[1]...)}
			}
		}
	}
	return all
}

// firstAlarm is how many pages in a row it takes to raise the first alarm about a field. Each later one takes four
// times as many.
const firstAlarm = 16

// DriftDetector notices when a field that used to vary turns constant, or one that used to be there turns empty. The
// zero value is ready, and safe for concurrent use.
type DriftDetector struct {
	mu      sync.Mutex
	lastURL string
	streaks []streak
}

type streak struct {
	value          any
	length, alarms int
}

// Observe takes the data that was replayed from one more page, and returns a reason to audit that page, or "".
func (d *DriftDetector) Observe(x *Extractor, r *Recipe, url string, data any) (alarm string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if url == d.lastURL || data == nil {
		return ""
	}
	if d.lastURL = url; d.streaks == nil {
		d.streaks = make([]streak, len(x.leaves))
	}
	for i, l := range x.leaves {
		run, value := &d.streaks[i], l.of(data)
		if !equal(value, run.value) {
			run.value, run.length = value, 0
		}
		if run.length++; run.length != firstAlarm<<(2*run.alarms) {
			continue
		}
		run.alarms++
		anyOf(r.families(), func(f *family) bool {
			for _, fs := range []*fields{f.Rendered, f.Raw} {
				if fs != nil && value == nil && slices.Contains(fs.Filled, l.name) {
					alarm = fmt.Sprintf("%s has been empty on %d pages in a row", l.name, run.length)
				} else if fs != nil && value != nil && slices.Contains(fs.Varying, l.name) {
					alarm = fmt.Sprintf("%s has been %s on %d pages in a row", l.name, quote(value), run.length)
				}
			}
			return alarm != ""
		})
	}
	return alarm
}

// fieldStats returns the leaves whose values mostly differ between the samples' pages, and those that most of them
// have.
func (x *Extractor) fieldStats(samples []Sample, raw bool) (varying, filled []string) {
	byURL := map[string]any{}
	for _, s := range samples {
		byURL[s.page(raw).URL()] = s.Data
	}
	for _, l := range x.leaves {
		distinct, present := map[string]bool{}, 0
		for _, data := range byURL {
			if v := l.of(data); v != nil {
				distinct[fmt.Sprint(v)], present = true, present+1
			}
		}
		if len(distinct) > 1 && 4*len(distinct) >= 3*present {
			varying = append(varying, l.name)
		}
		if 3*present >= 2*len(byURL) {
			filled = append(filled, l.name)
		}
	}
	return varying, filled
}
