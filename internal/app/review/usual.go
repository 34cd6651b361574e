package review

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// enough is how many values a field needs before any of them can be odd.
const enough = 8

// usual is what a field holds in the sample.
type usual struct {
	filled, empty int
	sizes         []float64
	fractions     bool
	// low and high are the usual sizes. One below floor or above ceiling is odd.
	low, high, floor, ceiling float64

	// forms and patterns count texts by what they are, and by how they are written.
	forms    map[string]int
	patterns map[string]*pattern
	// form is that of most texts, and pattern the commonest of the few that nearly all have. Either may be missing.
	form    string
	pattern *pattern
	// few is set if nearly all values are among a few.
	few bool
}

// A pattern is one way in which texts are written.
type pattern struct {
	count   int
	example string
}

// learn takes in a value of the sample.
func (f *field) learn(v gjson.Result) {
	if isEmpty(v) {
		f.empty++
		return
	}
	f.filled++
	if counts := f.entry(v); counts != nil {
		counts.inSample++
	}
	if size, ok := f.size(v); ok {
		f.sizes, f.fractions = append(f.sizes, size), f.fractions || size != math.Trunc(size)
	}
	if f.Kind == text {
		f.forms[formOf(textOf(v))]++
		written := patternOf(textOf(v))
		if f.patterns[written] == nil {
			f.patterns[written] = &pattern{example: textOf(v)}
		}
		f.patterns[written].count++
	}
}

// scarce reports whether n of a sample's values are no more than a share of them, or only one.
func scarce(n, of int, share float64) bool {
	return of >= enough && float64(n) <= max(share*float64(of), 1)
}

// settle works out what is usual, once the sample is in.
func (f *field) settle() {
	for form, n := range f.forms {
		if scarce(f.filled-n, f.filled, 0.2) {
			f.form = form
		}
	}
	// Words are written in endless ways, so only codes and the like have a pattern.
	others := f.filled
	for written, p := range f.patterns {
		if 10*p.count >= f.filled && strings.Contains(written, "9") {
			others -= p.count
			if f.pattern == nil || p.count > f.pattern.count || p.count == f.pattern.count && p.example < f.pattern.example {
				f.pattern = p
			}
		}
	}
	if !scarce(others, f.filled, 0.05) {
		f.pattern = nil
	}
	others = f.filled
	for _, v := range f.values {
		if v.inSample >= enough && 20*v.inSample >= f.filled {
			others -= v.inSample
		}
	}
	f.few = scarce(others, f.filled, 0.02)
	f.settleSizes()
}

// settleSizes starts from the middle eight tenths, and takes in each further size that no wide gap parts from them.
// So a long tail is usual, and a value that stands alone is not.
func (f *field) settleSizes() {
	f.floor, f.ceiling = math.Inf(-1), math.Inf(1)
	if len(f.sizes) < enough {
		return
	}
	slices.Sort(f.sizes)
	first := max(len(f.sizes)/10, 1)
	for last := len(f.sizes) - 1 - first; ; {
		f.low, f.high = f.sizes[first], f.sizes[last]
		f.setLimits()
		switch {
		case first > 0 && f.sizes[first-1] >= f.floor:
			first--
		case last < len(f.sizes)-1 && f.sizes[last+1] <= f.ceiling:
			last++
		default:
			f.sizes = nil
			return
		}
	}
}

// setLimits says how wide a gap is. Towards zero it goes by ratio, since 0.50 is far from 10 even where 200 is near.
func (f *field) setLimits() {
	gap, ratio := 1.5*(f.high-f.low), 5.0
	switch {
	case f.Kind == date:
		gap, ratio = max(gap, 31), 0
	case f.Kind == list:
		gap = max(gap, 2)
	case f.Kind == number && gap == 0:
		gap = max(math.Abs(f.high), 1)
	case f.Kind == text && (gap > 0 || f.pattern == nil || strings.Contains(f.pattern.example, " ")):
		gap, ratio = max(gap, f.high, 8), 3 // but a code of one length has no leeway
	}
	f.floor, f.ceiling = f.low-gap, f.high+gap
	if ratio > 0 && f.low > 0 && (f.fractions || f.low > ratio) {
		f.floor = max(f.floor, f.low/ratio)
	} else if ratio > 0 && f.low >= 0 {
		f.floor = max(f.floor, 0)
	}
}

// Scores put the kinds of oddness in order. That of a size grows with its distance.
const (
	rareScore    = 1
	patternScore = 2
	lengthScore  = 2.2
	emptyScore   = 2.5
	sizeScore    = 3
	formScore    = 4
)

func (f *field) oddSize(size float64) OddValue {
	if size >= f.floor && size <= f.ceiling {
		return OddValue{}
	}
	const tiny = 1e-9
	spread := max(f.high-f.low, math.Abs(f.high)/100, tiny)
	side, far := "above", (size-f.high)/spread
	if size < f.floor {
		side, far = "below", max((f.low-size)/spread, f.low/max(size, tiny))
	}
	usual := f.words(f.low)
	if high := f.words(f.high); high != usual {
		usual += " to " + high
	}
	bonus := min(math.Log10(1+far), 3) / 2
	switch f.Kind {
	case text:
		return OddValue{Kind: "length", score: lengthScore + bonus,
			Reason: fmt.Sprintf("its length is %.0f, where %s is usual", size, usual)}
	case list:
		return OddValue{Kind: "length", score: lengthScore + bonus,
			Reason: fmt.Sprintf("the number of its items is %.0f, where %s is usual", size, usual)}
	case date:
		side = map[string]string{"above": "after", "below": "before"}[side]
	}
	return OddValue{Kind: "size", score: sizeScore + bonus, Reason: fmt.Sprintf("it is far %s the usual %s", side, usual)}
}

func (f *field) words(size float64) string {
	if f.Kind == date {
		return time.Unix(int64(size*day), 0).UTC().Format(time.DateOnly)
	}
	return strconv.FormatFloat(size, 'f', -1, 64)
}

func (f *field) oddlyEmpty() OddValue {
	if !scarce(f.empty, f.empty+f.filled, 0.05) {
		return OddValue{}
	}
	return OddValue{Kind: "empty", score: emptyScore, Reason: "it is empty, and nearly all the others have a value"}
}

func (f *field) oddShape(s string) OddValue {
	if form := formOf(s); f.form != "" && form != f.form && scarce(f.forms[form], f.filled, 0.05) {
		return OddValue{Kind: "shape", score: formScore, Reason: fmt.Sprintf("it is %s, and most are %s", form, f.form)}
	}
	if f.pattern == nil {
		return OddValue{}
	}
	if p := f.patterns[patternOf(s)]; p != nil && !scarce(p.count, f.filled, 0.02) {
		return OddValue{}
	}
	return OddValue{Kind: "shape", score: patternScore,
		Reason: fmt.Sprintf("it is not written like the others, such as “%.60s”", f.pattern.example)}
}

func (f *field) oddlyRare(counts *value) OddValue {
	if !f.few || counts != nil && !scarce(counts.inSample, f.filled, 0.005) {
		return OddValue{}
	}
	return OddValue{Kind: "rare", score: rareScore, Reason: "it is rare, in a field that has only a few usual values"}
}
