package extractor

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// Answer is what the model said about a page, after Ground has checked it against the page.
type Answer struct {
	// Data is nil if the page holds no record. It may not be stored or learned from while Invented lists anything.
	Data   any
	Quotes map[string]string
}

// invented stands in Data for a value that the page does not hold.
type invented struct{ value any }

var textShape = &task.Shape{Kind: task.Text}

// Ground checks the model's data against the page; shown is the text that the model was given. It normalises each value
// as replay would give it, and marks those that the page does not hold. Fields that take judgement pass unchecked.
func (x *Extractor) Ground(page *dom.Page, shown string, data any, quotes map[string]string) Answer {
	pc := contentOf(page, shown)
	pc.quotes = maps.Clone(quotes)
	maps.DeleteFunc(pc.quotes, func(_, words string) bool { return !hasWord(words) || !pc.holdsText(words) })
	a := Answer{Data: pc.ground(x.shape, "", data), Quotes: pc.quotes}
	if record, ok := a.Data.(map[string]any); ok {
		for _, f := range x.judged {
			if value := data.(map[string]any)[f.Name]; value != nil || f.Nullable {
				record[f.Name] = value
			}
		}
	}
	return a
}

func (pc *pageContent) ground(shape *task.Shape, name string, v any) any {
	switch shape.Kind {
	case task.Object:
		return pc.groundObject(shape, name, v)
	case task.List:
		list, _ := v.([]any)
		items := make([]any, 0, len(list))
		for _, item := range list {
			if item = pc.ground(shape.Item, name, item); !isVoid(item) {
				items = append(items, item)
			}
		}
		return items
	}
	var held bool
	switch value := v.(type) {
	case string:
		if exact, held := pc.groundData(shape, value); held {
			return exact
		}
		if value = dom.SqueezeLines(value); value == "" {
			return nil
		}
		v, held = pc.groundText(shape, value)
	case json.Number:
		number := literal.Canonical(string(value))
		v, held = json.Number(number), pc.holdsConverted(number, true)
	default:
		return v
	}
	// A quote can vouch for a conversion, as of "Free" to 0, but not for wording.
	if held || shape.Enum != nil || isConverted(shape) && pc.quotes[name] != "" {
		return v
	}
	return invented{v}
}

func (pc *pageContent) groundObject(shape *task.Shape, name string, v any) any {
	given, ok := v.(map[string]any)
	if !ok && shape.Name == "" {
		return nil
	}
	record := map[string]any{}
	for _, field := range shape.Fields {
		value := pc.ground(field, strings.TrimPrefix(name+"."+field.Name, "."), given[field.Name])
		if value != nil || field.Nullable {
			record[field.Name] = value
		}
	}
	if shape.Name != "" && (shape.Nullable || !shape.Required) && isVoid(record) {
		return nil
	}
	return record
}

func (pc *pageContent) groundText(shape *task.Shape, value string) (string, bool) {
	isProse := pc.data != nil && strings.Contains(value, " ") // which may mention an address
	if isLinkShape(shape) || isAddress(value) && !isProse {
		if address := pc.page.Root().Resolve(value); pc.links()[address] {
			return address, true
		}
		// Part of an address is not an address that the page holds.
		words := strings.FieldsFunc(pc.pageText(), func(r rune) bool { return strings.ContainsRune(` "'<>()`, r) })
		return value, slices.Contains(words, value)
	}
	return value, pc.holdsText(value) || pc.holdsConverted(value, false)
}

// Empty reports whether the answer has no value at all.
func (a Answer) Empty() bool { return isVoid(a.Data) }

// Invented describes the values that the page does not hold.
func (a Answer) Invented() []string { return appendInvented(nil, "", a.Data) }

func hasInvented(v any) bool { return appendInvented(nil, "", v) != nil }

func appendInvented(list []string, name string, v any) []string {
	switch v := v.(type) {
	case invented:
		return append(list, strings.TrimPrefix(name+" "+quote(v.value), " "))
	case []any:
		for i, item := range v {
			list = appendInvented(list, fmt.Sprintf("%s[%d]", name, i), item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			list = appendInvented(list, strings.TrimPrefix(name+"."+key, "."), v[key])
		}
	}
	return list
}

// pageContent says whether a page holds a value, in whatever spelling. It is far more lenient than a locator: it only
// tells what was read from what was made up.
type pageContent struct {
	page     *dom.Page
	quotes   map[string]string // those of the model's that it holds
	pageText func() string
	texts    []func() normalText
	numbers  func() map[string]bool
	dates    func() map[string]bool
	links    func() map[string]bool
	data     func() dataContent // nil unless it is a data page
}

// normalText is a text as its words in lower case, with and without spaces.
type normalText struct{ spaced, packed string }

func normalize(text string) normalText {
	return normalText{" " + strings.Join(strings.FieldsFunc(strings.ToLower(text), notWordRune), " ") + " ", fold(text)}
}

func contentOf(page *dom.Page, shown string) *pageContent {
	pc := &pageContent{page: page}
	pc.pageText = sync.OnceValue(func() string { return page.Root().Text() + " " + page.Data().Root().Text() })
	pc.texts = []func() normalText{
		sync.OnceValue(func() normalText { return normalize(shown) }),
		sync.OnceValue(func() normalText { return normalize(pc.pageText()) }), // without the view's markup
		sync.OnceValue(func() normalText { return normalize(spellEmail(shown)) }),
	}
	pc.numbers = sync.OnceValue(func() map[string]bool { return numbersIn(literal.ASCIIDigits(shown)) })
	pc.dates = sync.OnceValue(func() map[string]bool { return datesIn(literal.ASCIIDigits(shown), language(page)) })
	pc.links = sync.OnceValue(func() map[string]bool { return linksIn(page) })
	if page.IsData() {
		pc.withData()
	}
	return pc
}

// holdsText accepts the page's words in another case or punctuation, and lines that were joined with commas or the
// like.
func (pc *pageContent) holdsText(value string) bool {
	if pc.holdsWords(value) {
		return true
	}
	pieces := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(",;|.。、\n", r) })
	return len(pieces) != 1 && !slices.ContainsFunc(pieces, func(piece string) bool { return !pc.holdsWords(piece) })
}

// minPacked is the length, in bytes, from which letters that are in a page by chance are unlikely enough for the spaces
// between them to be ignored.
const minPacked = 8

func (pc *pageContent) holdsWords(value string) bool {
	want := normalize(value)
	return want.packed == "" || slices.ContainsFunc(pc.texts, func(text func() normalText) bool {
		return indexWord(text().spaced, strings.TrimSpace(want.spaced)) >= 0 ||
			len(want.packed) >= minPacked && strings.Contains(text().packed, want.packed)
	})
}

var wholeAndCents = regexp.MustCompile(`(\d+(?:[.,]\d{3})*)[^\d\pL]{1,5}(\d\d)\b`)

// numbersIn returns every number that text could be taken to hold, unsigned.
func numbersIn(text string) map[string]bool {
	numbers := map[string]bool{}
	for _, n := range literal.Numbers(text) {
		for _, mark := range []byte{'.', ','} {
			if value, ok := n.Value(mark); ok {
				value = strings.TrimPrefix(value, "-")
				numbers[value], numbers[literal.Shift(value, n.Magnitude())] = true, true
				if len(value) > 2 {
					numbers[literal.Shift(value, -2)] = true
				}
			}
		}
	}
	// Euros and cents are often in elements of their own.
	for _, parts := range wholeAndCents.FindAllStringSubmatch(text, -1) {
		numbers[literal.Canonical(strings.NewReplacer(",", "", ".", "").Replace(parts[1])+"."+parts[2])] = true
	}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		numbers[literal.Canonical(run)] = true
	}
	return numbers
}

func datesIn(text, language string) map[string]bool {
	dates := map[string]bool{}
	for _, d := range literal.Dates(text) {
		for _, order := range literal.Orders {
			if value, ok := d.Value(order, language); ok {
				dates[value] = true
			}
		}
	}
	return dates
}

func linksIn(page *dom.Page) map[string]bool {
	links := map[string]bool{page.URL(): true}
	for n := range page.Root().All() {
		for a := range n.Attrs() {
			if a.Name == "href" || a.Name == "src" || isAddress(a.Value) {
				links[n.Resolve(a.Value)] = true
			}
		}
	}
	for n := range page.Data().Root().Find(dom.TextTag) {
		if text := n.Text(); isAddress(text) {
			links[n.Resolve(text)] = true
		}
	}
	delete(links, "")
	return links
}
