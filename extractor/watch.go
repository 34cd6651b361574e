package extractor

import (
	"fmt"
	"slices"
	"sync"
)

// firstAlarm is how many pages in a row it takes to raise the first alarm about
// a field. Each later one takes four times as many.
const firstAlarm = 16

// Watch notices when a field that used to vary turns constant, or one that used
// to be there turns empty. The zero Watch is ready, and safe for concurrent use.
type Watch struct {
	mu      sync.Mutex
	lastURL string
	runs    []run
}

type run struct {
	value          any
	length, alarms int
}

// See takes the data that was replayed from one more page, and returns a reason
// to audit that page, or "".
func (w *Watch) See(x *Extractor, r *Recipe, url string, data any) (alarm string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if url == w.lastURL || data == nil {
		return ""
	}
	if w.lastURL = url; w.runs == nil {
		w.runs = make([]run, len(x.leaves))
	}
	for i, l := range x.leaves {
		run, value := &w.runs[i], l.of(data)
		if !same(value, run.value) {
			run.value, run.length = value, 0
		}
		if run.length++; run.length != firstAlarm<<(2*run.alarms) {
			continue
		}
		run.alarms++
		r.any(func(f *family) bool {
			for _, fs := range []*fields{f.Rendered, f.Raw} {
				if fs != nil && value == nil && slices.Contains(fs.Filled, l.name) {
					alarm = fmt.Sprintf("%s has been empty on %d pages in a row", l.name, run.length)
				} else if fs != nil && value != nil && slices.Contains(fs.Lively, l.name) {
					alarm = fmt.Sprintf("%s has been %s on %d pages in a row", l.name, quote(value), run.length)
				}
			}
			return alarm != ""
		})
	}
	return alarm
}

// habits returns the leaves whose values mostly differ between the samples'
// pages, and those that most of them have.
func (x *Extractor) habits(samples []Sample, raw bool) (lively, filled []string) {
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
			lively = append(lively, l.name)
		}
		if 3*present >= 2*len(byURL) {
			filled = append(filled, l.name)
		}
	}
	return lively, filled
}
