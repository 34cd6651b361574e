package extractor

import (
	"regexp"
	"strings"
	"sync"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// witness says whether a page holds a value, in whatever spelling. It is far
// more lenient than a locator: it only tells what was read from what was made up.
type witness struct {
	page     *dom.Page
	pageText func() string
	texts    []func() wording
	numbers  func() map[string]bool
	dates    func() map[string]bool
	links    func() map[string]bool
}

// wording is a text as its words in lower case, with and without spaces.
type wording struct{ spaced, packed string }

func wordingOf(text string) wording {
	return wording{" " + strings.Join(strings.FieldsFunc(strings.ToLower(text), notWordRune), " ") + " ", fold(text)}
}

func newWitness(page *dom.Page, shown string) *witness {
	w := &witness{page: page}
	w.pageText = sync.OnceValue(func() string { return page.Root().Text() + " " + page.Data().Root().Text() })
	w.texts = []func() wording{
		sync.OnceValue(func() wording { return wordingOf(shown) }),
		sync.OnceValue(func() wording { return wordingOf(w.pageText()) }), // without the view's markup
		sync.OnceValue(func() wording { return wordingOf(spellEmail(shown)) }),
	}
	w.numbers = sync.OnceValue(func() map[string]bool { return numbersIn(literal.ASCIIDigits(shown)) })
	w.dates = sync.OnceValue(func() map[string]bool { return datesIn(literal.ASCIIDigits(shown), language(page)) })
	w.links = sync.OnceValue(func() map[string]bool { return linksIn(page) })
	return w
}

// holdsText accepts the page's words in another case or punctuation, and lines
// that were joined with commas or the like.
func (w *witness) holdsText(value string) bool {
	if w.holdsWords(value) {
		return true
	}
	pieces := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(",;|.。、\n", r) })
	for _, piece := range pieces {
		if len(pieces) == 1 || !w.holdsWords(piece) {
			return false
		}
	}
	return true
}

// minPacked is the length, in bytes, from which letters that are in a page by
// chance are unlikely enough for the spaces between them to be ignored.
const minPacked = 8

func (w *witness) holdsWords(value string) bool {
	want := wordingOf(value)
	for _, text := range w.texts {
		t := text()
		if indexWord(t.spaced, strings.TrimSpace(want.spaced)) >= 0 || want.packed == "" ||
			len(want.packed) >= minPacked && strings.Contains(t.packed, want.packed) {
			return true
		}
	}
	return false
}

func (w *witness) holdsNumber(number string) bool {
	return w.numbers()[strings.TrimPrefix(number, "-")]
}

func (w *witness) holdsDate(value string) bool {
	const length = len("2006-01-02")
	return len(value) >= length && w.dates()[value[:length]]
}

func (w *witness) holdsLink(address string) bool { return w.links()[address] }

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
