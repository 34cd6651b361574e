package pdf

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/rote/rote/internal/document/layout"
)

// A word is in the PDF's own coordinates.
type word struct {
	// units are as PDFium gives them, in UTF-16.
	units  []uint16
	box    box
	origin layout.Point
	size   float64
	// turn is its quarter turns to the left, or slanted.
	turn       int
	bold, mono bool
	spaces     int
}

const slanted = -1

type pageText struct {
	words []word
	// unknown counts the words for whose letters the file does not say what they are.
	unknown int
}

// isGarbled reports whether the page's fonts only draw shapes, so that its text would be nonsense.
func (t *pageText) isGarbled() bool { return 3*t.unknown > len(t.words) }

// usualTurn returns the way in which most of the text runs.
func (t *pageText) usualTurn() int {
	var letters [4]int
	for _, w := range t.words {
		if w.turn != slanted {
			letters[w.turn] += len(w.units)
		}
	}
	return slices.Index(letters[:], slices.Max(letters[:]))
}

// text returns a page's words in the order in which they are drawn.
func (f *file) text(page requests.Page) (t pageText) {
	handle := must(f, f.FPDFText_LoadPage, requests.FPDFText_LoadPage{Page: page}).TextPage
	defer may(f, f.FPDFText_ClosePage, requests.FPDFText_ClosePage{TextPage: handle})
	n := must(f, f.FPDFText_CountChars, requests.FPDFText_CountChars{TextPage: handle}).Count
	f.letters += n
	f.limit(n, maxPageLetters, "letters on one page")
	f.limit(f.letters, maxLetters, "letters")
	var run []rune
	for i, spaces := 0, 0; i <= n && f.err == nil; i++ {
		r := '\n'
		if i < n {
			r = rune(must(f, f.FPDFText_GetUnicode, requests.FPDFText_GetUnicode{TextPage: handle, Index: i}).Unicode)
		}
		if !unicode.IsSpace(r) {
			run = append(run, r)
			continue
		}
		if len(run) > 0 {
			f.addRun(&t, handle, i-len(run), run, spaces)
			run, spaces = run[:0], 0
		}
		// PDFium adds spaces and line breaks of its own wherever it sees a gap.
		request := requests.FPDFText_IsGenerated{TextPage: handle, Index: i}
		if r != '\r' && r != '\n' && !may(f, f.FPDFText_IsGenerated, request).IsGenerated {
			spaces++
		}
	}
	return t
}

// addRun adds the letters between two spaces. They are one word if the first and the last are where those of a word
// would be, which spares asking for the place of each. Raised cents, for one, are not.
func (f *file) addRun(t *pageText, text references.FPDF_TEXTPAGE, from int, run []rune, spaces int) {
	boxAt := func(i int) box {
		return boxOf(may(f, f.FPDFText_GetLooseCharBox, requests.FPDFText_GetLooseCharBox{TextPage: text, Index: from + i}).Rect)
	}
	start := func(i int, b box) *word {
		w, known := f.startWord(text, from+i, b)
		if !known {
			t.unknown++
		}
		w.spaces, spaces = spaces, 0
		t.words = append(t.words, w)
		return &t.words[len(t.words)-1]
	}
	last := boxAt(0)
	w, end := start(0, last), last
	if len(run) > 1 {
		end = boxAt(len(run) - 1)
	}
	if w.turn == 0 && end.left >= last.left && end.left-last.left < w.size*float64(len(run)) &&
		math.Abs(end.centre().Y-last.centre().Y) < 0.1*w.size {
		w.add(end, run...)
		return
	}
	for i, r := range run {
		b := boxAt(i)
		if i > 0 && !w.goesOn(last, b) {
			w = start(i, b)
		}
		w.add(b, r)
		last = b
	}
}

func (w *word) add(b box, letters ...rune) {
	const lineEndHyphen, softHyphen, noLetter = 2, 0xad, 0xfffe
	w.box = w.box.union(b)
	for _, r := range letters {
		switch {
		case r == lineEndHyphen || r == softHyphen || r == noLetter:
			w.units = append(w.units, '-')
		case r > 0xffff:
			w.units = utf16.AppendRune(w.units, r)
		case !unicode.IsControl(r):
			w.units = append(w.units, uint16(r))
		}
	}
}

// goesOn reports whether a letter touches the word's last one, on the same line.
func (w *word) goesOn(last, next box) bool {
	along, across := max(next.left-last.right, last.left-next.right), math.Abs(next.centre().Y-last.centre().Y)
	if w.turn == slanted {
		return true
	} else if w.turn%2 == 1 {
		along, across = max(next.top-last.bottom, last.top-next.bottom), math.Abs(next.centre().X-last.centre().X)
	}
	return along < 0.12*w.size && across < 0.15*w.size
}

var (
	boldFont = regexp.MustCompile(`(?i)bold|black|heavy|demi|-medi|cmbx|sfbx`)
	monoFont = regexp.MustCompile(`(?i)mono($|[^t])|monl|courier|consol|menlo|typewriter|cm(sl|i)?tt|sftt`)
)

// startWord takes a word's style from its first letter, and reports whether the file says which letter that is.
func (f *file) startWord(text references.FPDF_TEXTPAGE, i int, b box) (w word, known bool) {
	m := may(f, f.FPDFText_GetMatrix, requests.FPDFText_GetMatrix{TextPage: text, Index: i}).Matrix
	origin := may(f, f.FPDFText_GetCharOrigin, requests.FPDFText_GetCharOrigin{TextPage: text, Index: i})
	font := may(f, f.FPDFText_GetFontInfo, requests.FPDFText_GetFontInfo{TextPage: text, Index: i})
	size := may(f, f.FPDFText_GetFontSize, requests.FPDFText_GetFontSize{TextPage: text, Index: i}).FontSize
	const forceBold = 1 << 18 // of a font's flags
	w = word{
		box: b, origin: layout.Point{X: origin.X, Y: origin.Y}, size: math.Abs(size) * math.Hypot(float64(m.C), float64(m.D)),
		bold: font.Flags&forceBold != 0 || boldFont.MatchString(font.FontName), mono: monoFont.MatchString(font.FontName),
	}
	quarters := math.Atan2(float64(m.B), float64(m.A)) / (math.Pi / 2)
	if w.turn = (int(math.Round(quarters)) + 4) % 4; !(math.Abs(quarters-math.Round(quarters)) < 0.06) {
		w.turn = slanted
	}
	// A font that is drawn as shapes may have any scale, so its nominal size says nothing.
	if tall := []float64{b.height(), b.width()}[max(w.turn, 0)%2]; tall > 4*w.size || w.size > 100 && w.size > 8*tall {
		w.size = max(tall, 8)
	}
	request := requests.FPDFText_HasUnicodeMapError{TextPage: text, Index: i}
	return w, !may(f, f.FPDFText_HasUnicodeMapError, request).HasUnicodeMapError
}

var ligatures = strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")

// place puts the words that are on the page into its layout.
func (d *drawing) place(words []word, links []link) {
	var aside []string
	for _, w := range words {
		text := ligatures.Replace(string(utf16.Decode(w.units)))
		switch b := d.frame.box(w.box); {
		case text == "" || !d.frame.page.holds(w.box.centre()) || !(w.size > 0 && w.size < maxSize):
		case w.turn != d.frame.turn:
			aside = append(aside, text)
		default:
			placed := layout.Word{
				Text: text, Left: b.left, Right: b.right, Baseline: d.frame.point(w.origin).Y, Size: w.size,
				Bold: w.bold, Mono: w.mono, Spaces: w.spaces,
			}
			if i := slices.IndexFunc(links, func(l link) bool { return l.box.holds(w.box.centre()) }); i >= 0 {
				placed.Link = links[i].target
			}
			d.page.Words = append(d.page.Words, placed)
		}
	}
	if aside != nil {
		d.page.Aside = []string{strings.Join(aside, " ")}
	}
}

// maxSize is the side of the largest page, in points.
const maxSize = 14400
