package pointing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// The parts of a spot that can be taken.
const (
	theText    = "text"
	afterLabel = "after"
	theNumber  = "number"
	theDate    = "date"
	theLink    = "link"
	theImage   = "image"
	itsCaption = "caption"
)

// A Take is one way to make a value of a spot.
type Take struct {
	// Title says what is taken, Name proposes a field's name, and Type is one of draft.Types.
	Title, Name, Type string

	part string
	// wider counts the steps out to more text, which is up parents above the spot.
	wider, up int
	// nth picks a number or a date, and style is its decimal mark or its order.
	nth   int
	style string
	// open is set if the spot reads the same in every style, and so says nothing about the site's.
	open bool
	// after and before cut a text down to a part.
	after, before string
}

// ID is the same for the takes that do the same to spots of other pages.
func (t Take) ID() string {
	if t.open {
		t.style = ""
	}
	return fmt.Sprintf("%s-%d-%d%s", t.part, t.wider, t.nth, t.style)
}

const (
	maxWider = 2
	// maxWideText is the most bytes that a text may have to be offered in place of a part of it.
	maxWideText = 20_000
	maxFigures  = 3
	// maxDigits is what JavaScript and spreadsheets keep of a number.
	maxDigits = 15
	shortText = 30
)

// Takes lists what could be taken at a spot, likeliest first. In a list, column holds the same spot of each item,
// and those settle how numbers and dates are written.
func Takes(n dom.Node, column ...dom.Node) (takes []Take) {
	if n.IsText() {
		takes = textTakes(n)
		for i := 0; i+1 < len(takes); i++ {
			if a, b := takes[i], takes[i+1]; a.style != "" && a.part == b.part && a.wider == b.wider && a.nth == b.nth {
				a.open = a.Read(n) == b.Read(n)
				if b.open = a.open; b.fit(column) > a.fit(column) {
					a, b = b, a
				}
				takes[i], takes[i+1] = a, b
			}
		}
	} else if n.Tag() == "img" {
		takes = []Take{{Title: "The picture's address", Name: "image", Type: "url", part: theImage},
			{Title: "The picture's description", Name: "name", Type: "string", part: itsCaption}}
	}
	takes = append(takes, Take{Title: "Where the link leads", Name: "link", Type: "url", part: theLink})
	seen := map[string]bool{}
	return slices.DeleteFunc(takes, func(t Take) bool {
		values := []any{t.Read(n)}
		for i := 0; t.style != "" && i < len(column); i++ {
			values = append(values, t.Read(column[i]))
		}
		key := fmt.Sprintf("%T%q", values[0], values)
		defer func() { seen[key] = true }()
		return values[0] == nil || seen[key]
	})
}

// fit scores a style by the items that can be written in it. Among equals, thousands are likelier than three decimals.
func (t Take) fit(column []dom.Node) (score int) {
	for _, n := range column {
		if !n.OK() {
			continue
		}
		text, fits := figuresOf(above(n, t.up)), t.part == theDate && t.Read(n) != nil
		if found := literal.Numbers(text); t.part == theNumber && t.nth < len(found) {
			var value string
			if value, fits = found[t.nth].Value(t.style[0]); fits && unmistakable(value) != value {
				score--
			}
		}
		if fits {
			score += len(column) + 1
		}
	}
	return score
}

func textTakes(n dom.Node) []Take {
	name := nameAt(n)
	takes := takesAt(n, Take{Name: name})
	for at, step := n, (Take{Name: name}); step.wider < maxWider && !n.Page().IsData(); {
		inner := at
		if at, step.up = at.Parent(), step.up+1; at.Order() == 0 || isFrame(at) || len(at.Text()) > maxWideText {
			break
		} else if at.Text() == inner.Text() {
			continue
		}
		step.wider++
		wide := takesAt(at, step)
		// A click on a piece of a sentence or of a price means the whole.
		isPiece := inner.IsText() && Label(n) == "" && takes[0].part == theText && !hasBlocks(at) && !hasLabel(at) ||
			splitCents.MatchString(at.Join(" ", seam)) && wide[0].part == theNumber && literal.Currency(at.Text()) != ""
		if step.wider == 1 && isPiece {
			takes = append(wide, takes...)
		} else {
			takes = append(takes, slices.DeleteFunc(wide, func(t Take) bool { return t.part != theText })...)
		}
	}
	return takes
}

// isFrame reports whether an element holds a whole page or table, which nobody takes for one value.
func isFrame(n dom.Node) bool {
	return slices.Contains([]string{"body", "main", "table", "tbody"}, n.Tag())
}

func hasBlocks(n dom.Node) bool {
	return slices.ContainsFunc(slices.Collect(n.Children()), func(c dom.Node) bool { return c.Block() && c.Tag() != "br" })
}

func hasLabel(n dom.Node) bool {
	label, _ := cutLabel(n.Text())
	return label != ""
}

// takesAt lists the takes of one node's text.
func takesAt(n dom.Node, like Take) []Take {
	with := func(part, title, kind, name string) Take {
		t := like
		t.part, t.Title, t.Type, t.Name = part, title, kind, cmp.Or(like.Name, name)
		return t
	}
	texts := []Take{with(theText, "", "string", "text")}
	texts[0].Title = [maxWider + 1]string{"The text", "With the text around it", "With more around it"}[like.wider]
	label, value := cutLabel(n.Text())
	if label != "" && like.Name != "name" && like.Name != "title" && Label(n) == "" {
		like.Name = strings.Join(wordsOf(label), "_")
		texts = slices.Insert(texts, 0, with(afterLabel, "The text after the label", "string", ""))
	}
	if n.Page().IsData() && strings.HasPrefix(n.Text(), "http") && !strings.Contains(n.Text(), " ") {
		texts[0].Type = "url"
		return texts
	}
	var figures []Take
	text := figuresOf(n)
	dates, numbers := literal.Dates(text), literal.Numbers(text)
	for i, d := range dates[:min(len(dates), maxFigures)] {
		orders := ordersOf(d, text, language(n))
		if strings.EqualFold(language(n), "en-US") {
			slices.Reverse(orders)
		}
		for _, order := range orders {
			t := with(theDate, "The date", "date", "date")
			t.nth, t.style = i, order
			figures = append(figures, t)
		}
	}
	for i := 0; len(dates) == 0 && len(numbers) <= maxFigures && i < len(numbers); i++ {
		for _, mark := range marksFor(n, text[numbers[i].From:numbers[i].To]) {
			if _, fits := numbers[i].Value(mark[0]); fits {
				t := with(theNumber, "The number", "number", "number")
				t.nth, t.style = i, mark
				figures = append(figures, t)
			}
		}
	}
	if len(dates) == 1 && len(value) <= 2*shortText || len(numbers) == 1 && isQuantity(n, value) {
		return append(figures, texts...)
	}
	return append(texts, figures...)
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,6}|\d[\d ']*[.,][\d.,]+)$`)

// isQuantity tells a price or a count from a code, or from a name with a digit in it.
func isQuantity(n dom.Node, text string) bool {
	if n.Page().IsData() {
		return n.Parent().Kind() == dom.Number || n.Page().Format() == dom.XML && plainNumber.MatchString(text)
	}
	return plainNumber.MatchString(text) || len(text) <= shortText && literal.Currency(text) != ""
}

// marksFor returns the decimal marks that a number may have. Where both fit, thousands are the likelier.
func marksFor(n dom.Node, written string) []string {
	switch {
	case n.Page().IsData() && n.Parent().Kind() == dom.Number:
		return []string{"."}
	case strings.Contains(written, "."):
		return []string{",", "."}
	}
	return []string{".", ","}
}

func language(n dom.Node) string {
	if html := n.Page().Root().First(); html.OK() {
		return html.Attr("lang")
	}
	return ""
}

const seam = "\x00"

// splitCents finds cents that are in an element of their own.
var splitCents = regexp.MustCompile(`\d\x00[.,]?\x00?\d\d\b|\d[.,]\x00\d\d\b`)

// figuresOf returns a node's text as numbers and dates are read from it.
func figuresOf(n dom.Node) string {
	text := literal.ASCIIDigits(n.Join(" ", seam))
	if at := splitCents.FindStringIndex(text); at != nil && !strings.ContainsAny(text[at[0]:at[1]], ".,") {
		mark := "."
		if strings.Contains(text[:at[0]], ".") {
			mark = ","
		}
		text = text[:at[0]+1] + mark + text[at[0]+1:]
	}
	return strings.ReplaceAll(text, seam, "")
}

// Read returns the value that the take makes of a spot, or nil.
func (t Take) Read(n dom.Node) any {
	for i := 0; i < t.up && n.OK(); i++ {
		n = n.Parent()
	}
	if !n.OK() {
		return nil
	}
	var text string
	switch t.part {
	case theNumber:
		return t.number(figuresOf(n))
	case theDate:
		return t.date(n)
	case theImage:
		text = imageOf(n)
	case itsCaption:
		text = dom.Squeeze(n.Attr("alt"))
	case theLink:
		if a := linkAt(n); a.OK() && !strings.HasPrefix(a.Attr("href"), "javascript:") {
			text = a.Resolve(a.Attr("href"))
		}
	case afterLabel:
		_, text = cutLabel(n.Text())
	default:
		if text = n.Lines(false); n.Page().IsData() {
			text = n.Value()
		}
	}
	if text = t.cut(text); text == "" {
		return nil
	}
	return text
}

func (t Take) number(text string) any {
	found := literal.Numbers(text)
	if t.nth >= len(found) {
		return nil
	}
	for _, mark := range []byte(t.style + ".,") {
		if value, ok := found[t.nth].Value(mark); ok && len(value) <= maxDigits {
			if after := text[found[t.nth].To:]; literal.Currency(text) != "" && !letterApart.MatchString(after) || after == "k" {
				value = literal.Shift(value, found[t.nth].Magnitude())
			}
			return json.Number(value)
		}
	}
	return nil
}

func (t Take) date(n dom.Node) any {
	if found := literal.Dates(figuresOf(n)); t.nth < len(found) {
		if day, ok := found[t.nth].Value(t.style, language(n)); ok {
			return day
		}
	}
	return nil
}

func (t Take) cut(text string) string {
	if _, rest, ok := strings.Cut(text, t.after); ok {
		text = rest
	}
	if start, _, ok := strings.Cut(text, t.before); ok && t.before != "" {
		text = start
	}
	return strings.TrimSpace(text)
}

// Narrowed returns the take of only a part of the text that t takes at a spot. It cuts other spots' texts at the same
// word or sign. It reports false if the part is not in the text.
func (t Take) Narrowed(n dom.Node, part string) (Take, bool) {
	whole, _ := t.Read(n).(string)
	left, right, ok := strings.Cut(whole, part)
	if !ok {
		return t, false
	}
	if words := strings.Fields(left); len(words) > 0 {
		last := words[len(words)-1]
		if sign := last[len(strings.TrimRightFunc(last, isSign)):]; sign != "" {
			last = sign
		}
		if t.after = last; strings.Count(left, last) > 1 {
			t.after = left
		}
	}
	if words := strings.Fields(right); len(words) > 0 {
		first := words[0]
		if sign := first[:len(first)-len(strings.TrimLeftFunc(first, isSign))]; sign != "" {
			first = sign
		}
		t.before = right[:strings.Index(right, first)+len(first)]
	}
	return t, true
}

func isSign(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
