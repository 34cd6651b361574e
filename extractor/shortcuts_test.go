package extractor

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
)

func TestShortcutsGiveWhatThePlainWaysDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	pieces := []string{"no", "tice", "alert", "err", "or", "ba", "nner", " ", "-", "1", "2.5", "é", ".", "b"}
	mix := func() (text string) {
		for range r.IntN(5) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for range 10_000 {
		text := mix()
		if got := noticeWords.in(text); got != containsAny(text, noticeWords.words) {
			t.Fatalf("%q is a notice: got %v", text, got)
		}
		for n := range dom.Parse("", `<b class="`+text+`">`).Root().Find("b") {
			for _, sig := range []string{signature(n), "b", "b.", "body", "b." + mix(), strings.TrimSuffix(signature(n), "#")} {
				if got := hasSignature(n, sig); got != (signature(n) == sig) {
					t.Fatalf("the class %q has the signature %q: got %v", text, sig, got)
				}
			}
		}
	}
}

// Recipes store these shapes, so they must not change.
func TestWordShapes(t *testing.T) {
	for text, want := range map[string]string{
		"Jo Marsh": "A", "Ines de Vries": "A a A", "24-PO-4100": "9-A-9", "Well-known-Name": "A-A", "x-ray-2": "a-9", "A4-size": "9-a",
		"Café-crème-": "A-", "Up-d'or": "A-a", "a--b": "a--a", "٣-a": "9-a", "one of the many": proseShape,
	} {
		if got := wordShape(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
