package extractor

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/literal"
)

// wish is what a task's own words let on about choosing by value. It only makes
// replay more careful: the samples alone decide what is read.
type wish struct {
	// picks is set for "the cheapest", and filters for that and for "under $100".
	picks, filters bool
	// limits are the numbers and dates that the words name.
	limits []float64
}

// Stems, in lower case. A star lets any ending follow.
var (
	pickWords = strings.Fields(`cheapest dearest priciest lowest highest latest newest oldest earliest soonest largest biggest smallest longest shortest
		fastest slowest nearest closest heaviest lightest fewest greatest most least recent
		billigst* günstigst* teuerst* niedrigst* höchst* neuest* neust* ältest* frühest* spätest* größt* kleinst* längst* kürzest* meisten
		moins récent* más menos reciente* più meno recente* mais goedkoopst* duurst* laagst* hoogst* nieuwst* oudst* billigast* dyrast* lägst* högst* senast*
		najtańsz* najdroższ* najniższ* najwyższ* najnowsz* самы* самая самое`)
	filterWords = strings.Fields(`under over below above less more fewer than between within before after since until cheaper upcoming past future
		min max minimum maximum best worst top sorted ascending descending
		unter über zwischen weniger mehr mindestens höchstens seit plus entre avant après depuis inférieur* supérieur* antes después menor* mayor*
		sotto sopra dopo onder boven tussen poniżej powyżej дешевле дороже меньше больше`)
	// Scripts without spaces.
	pickSigns   = []string{"最", "가장", "최저", "최고", "최신"}
	filterSigns = []string{"<", ">", "≤", "≥", "以下", "以上", "未満", "低于", "高于", "이하", "이상", "미만"}
)

// with adds what one more text says, such as a field's name or its description.
func (w wish) with(text string) wish {
	var spaced strings.Builder
	last := ' '
	for _, r := range text {
		if unicode.IsLower(last) && unicode.IsUpper(r) { // lowestPrice
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	words := strings.FieldsFunc(spaced.String(), notWordRune)
	says := func(stems, signs []string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) ||
			slices.ContainsFunc(stems, func(stem string) bool {
				start, open := strings.CutSuffix(stem, "*")
				return slices.ContainsFunc(words, func(word string) bool { return word == stem || open && strings.HasPrefix(word, start) })
			})
	}
	w.limits = append(slices.Clip(w.limits), limitsIn(literal.ASCIIDigits(text))...)
	w.picks = w.picks || says(pickWords, pickSigns)
	w.filters = w.filters || w.picks || len(w.limits) > 0 || says(filterWords, filterSigns)
	return w
}

// limitsIn leaves out the digits of a name, as in "ISBN-13".
func limitsIn(text string) (limits []float64) {
	for _, f := range appendDates(nil, "", text) {
		limits = append(limits, f.value)
	}
	for _, number := range literal.Numbers(text) {
		before := strings.TrimRight(text[:number.From], "-_")
		if value, ok := magnitude(number); ok && (before == "" || !isASCIILetter(before[len(before)-1])) {
			limits = append(limits, value)
		}
	}
	return limits
}

func isASCIILetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// sides says how a figure stands to each limit, as "<" or ">=".
func (w wish) sides(value float64) string {
	sides := make([]byte, len(w.limits))
	for i, limit := range w.limits {
		switch {
		case value < limit:
			sides[i] = '<'
		case value > limit:
			sides[i] = '>'
		default:
			sides[i] = '='
		}
	}
	return string(sides)
}
