package extractor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// intent is what a task's own words suggest about choosing items by value. It only makes replay more careful: the
// samples alone decide what is read.
type intent struct {
	// ranks is set for "the cheapest", and filters for that and for "under $100".
	ranks, filters bool
	// limits are the numbers and dates that the words name.
	limits []float64
	// words are its telling words, which the keys of a data page may share.
	words []string
}

// Stems, in lower case. A star lets any ending follow.
var (
	rankWords = strings.Fields(`cheapest dearest priciest lowest highest latest newest oldest earliest soonest largest
		biggest smallest longest shortest fastest slowest nearest closest heaviest lightest fewest greatest most least
		recent billigst* günstigst* teuerst* niedrigst* höchst* neuest* neust* ältest* frühest* spätest* größt* kleinst*
		längst* kürzest* meisten moins récent* más menos reciente* più meno recente* mais goedkoopst* duurst* laagst*
		hoogst* nieuwst* oudst* billigast* dyrast* lägst* högst* senast* najtańsz* najdroższ* najniższ* najwyższ*
		najnowsz* самы* самая самое`)
	filterWords = strings.Fields(`under over below above less more fewer than between within before after since until
		cheaper upcoming past future min max minimum maximum best worst top sorted ascending descending unter über
		zwischen weniger mehr mindestens höchstens seit plus entre avant après depuis inférieur* supérieur* antes
		después menor* mayor* sotto sopra dopo onder boven tussen poniżej powyżej дешевле дороже меньше больше`)
	// Scripts without spaces.
	rankSigns   = []string{"最", "가장", "최저", "최고", "최신"}
	filterSigns = []string{"<", ">", "≤", "≥", "以下", "以上", "未満", "低于", "高于", "이하", "이상", "미만"}
)

// with adds what one more text says, such as a field's name or its description.
func (in intent) with(text string) intent {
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
		return containsAny(text, signs) || slices.ContainsFunc(stems, func(stem string) bool {
			start, open := strings.CutSuffix(stem, "*")
			return slices.ContainsFunc(words, func(word string) bool {
				return word == stem || open && strings.HasPrefix(word, start)
			})
		})
	}
	in.limits = append(slices.Clip(in.limits), limitsIn(literal.ASCIIDigits(text))...)
	in.words = union(in.words, keyWords(text)...)
	in.ranks = in.ranks || says(rankWords, rankSigns)
	in.filters = in.filters || in.ranks || len(in.limits) > 0 || says(filterWords, filterSigns)
	return in
}

// limitsIn leaves out the digits of a name, as in "ISBN-13".
func limitsIn(text string) (limits []float64) {
	for _, f := range appendDates(nil, "", text) {
		limits = append(limits, f.value)
	}
	for _, number := range literal.Numbers(text) {
		before := strings.TrimRight(text[:number.From], "-_")
		if value, ok := magnitude(number); ok && (before == "" || !dom.IsLetter(before[len(before)-1])) {
			limits = append(limits, value)
		}
	}
	return limits
}

// sides says how a figure compares with each limit, with one of "<", "=" and ">" for each.
func (in intent) sides(value float64) string {
	sides := make([]byte, len(in.limits))
	for i, limit := range in.limits {
		sides[i] = "<=>"[1+cmp.Compare(value, limit)]
	}
	return string(sides)
}

// figure is a number or a date in one of several similar items, by which an instruction could choose among them. It
// need not be one of the task's fields.
type figure struct {
	// slot says where in the item it stands, in a way that holds for the other items.
	slot string
	// value is the number, or the date as 20260312.
	value float64
	// unit is the currency or the word that follows. Figures of different units have no order.
	unit string
	text string
}

// maxFigureText is the longest text whose numbers count as an item's own.
const maxFigureText = 160

// eachText visits an item's texts that are neither hidden nor crossed out, each with its slot.
func eachText(item dom.Node, visit func(slot, text string)) {
	var holders []string
	for n := range item.All() {
		text, holder := "", n
		switch {
		case n.Hidden() || n.Struck():
		case n.IsText():
			text, holder = n.Text(), n.Parent()
		case n.Tag() == "time":
			text = n.Attr("datetime")
		}
		if text == "" || len(text) > maxFigureText {
			continue
		}
		// An item's own class may single it out, as "first" does.
		name := ""
		if holder != item {
			name = signature(holder)
		}
		visit(name+" "+strconv.Itoa(count(holders, name)), text)
		holders = append(holders, name)
	}
}

func figuresIn(item dom.Node) (figures []figure) {
	if item.Size() > maxValueSize {
		return nil
	}
	eachText(item, func(slot, text string) {
		if strings.ContainsFunc(text, unicode.IsDigit) {
			figures = appendFigures(figures, slot, literal.ASCIIDigits(text))
		}
	})
	return figures
}

func (c *cache) figuresIn(item dom.Node) []figure {
	figures, known := c.figures[item]
	if !known {
		if figures = figuresIn(item); c.figures != nil {
			c.figures[item] = figures
		}
	}
	return figures
}

func appendFigures(figures []figure, slot, text string) []figure {
	numbers := literal.Numbers(text)
	if len(numbers) > 0 && !isMoney(text) {
		figures = appendVersion(figures, slot, text, text[numbers[0].From:numbers[0].To])
	}
	known := len(figures)
	if len(numbers) > 1 || len(text) >= len("1.1.26") && !isMoney(text) {
		if figures = appendDates(figures, slot, text); len(figures) > known {
			return figures
		}
	}
	for i, number := range numbers {
		if value, ok := magnitude(number); ok {
			unit := literal.Currency(text)
			if after := strings.TrimLeft(text[number.To:], " "); unit == "" && number.Magnitude() == 0 {
				unit = strings.TrimSuffix(after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsLetter))], "s")
			}
			figures = append(figures, figure{slot + "." + strconv.Itoa(i), value, unit, text})
		}
	}
	return figures
}

// appendVersion reads a number with points as one in which 1.10 comes after 1.9.
func appendVersion(figures []figure, slot, text, number string) []figure {
	const partSize = 1000
	parts := strings.Split(number, ".")
	f, scale := figure{slot: slot + " version", text: text}, 1.0
	for _, part := range parts {
		n, err := strconv.Atoi(part)
		if err != nil || len(parts) < 2 || n >= partSize && scale < 1 {
			return figures
		}
		f.value, scale = f.value+float64(n)*scale, scale/partSize
	}
	return append(figures, f)
}

// appendDates adds a text's first date, in each order that makes one of it.
func appendDates(figures []figure, slot, text string) []figure {
	dates := literal.Dates(text)
	if len(dates) == 0 {
		return figures
	}
	for _, order := range []string{"dmy", "mdy"} {
		if day, ok := dates[0].Value(order, ""); ok {
			value, _ := strconv.ParseFloat(strings.ReplaceAll(day, "-", ""), 64) // Value gives only dates
			figures = append(figures, figure{slot: slot + " " + order, value: value, text: text})
		}
	}
	return figures
}

// magnitude is a rough reading of a number, good enough to compare it with its like. One mark before three digits is
// taken to group thousands.
func magnitude(number literal.Number) (float64, bool) {
	best, read := 0.0, false
	for _, mark := range []byte{'.', ','} {
		if text, ok := number.Value(mark); ok {
			value, _ := strconv.ParseFloat(literal.Shift(text, number.Magnitude()), 64) // Value gives only numbers
			if !read || value*value > best*best {
				best, read = value, true
			}
		}
	}
	return best, read
}

func figureAt(figures []figure, slot string) (figure, bool) {
	if i := slices.IndexFunc(figures, func(f figure) bool { return f.slot == slot }); i >= 0 {
		return figures[i], true
	}
	return figure{}, false
}

// itemsAround returns, for each of two nodes or more, the largest element that holds it and none of the others.
func itemsAround(nodes []dom.Node) []dom.Node {
	items, up := make([]dom.Node, len(nodes)), levelsApart(nodes)
	for i, n := range nodes {
		items[i] = ancestor(n, up)
	}
	return items
}

// areLike reports whether items are of one kind and in one kind of place, as a product's offers are.
func areLike(items []dom.Node) bool {
	return len(items) > 1 && !slices.ContainsFunc(items, func(item dom.Node) bool {
		return item.Order() == 0 || item.Tag() != items[0].Tag() || signature(item.Parent()) != signature(items[0].Parent())
	})
}
