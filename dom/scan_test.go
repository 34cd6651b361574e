package dom

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// eachMix calls f with seeded texts that are made of the pieces.
func eachMix(count, most int, pieces []string, f func(string)) {
	r := rand.New(rand.NewPCG(1, 2))
	for range count {
		var text strings.Builder
		for range r.IntN(most) {
			text.WriteString(pieces[r.IntN(len(pieces))])
		}
		f(text.String())
	}
}

func TestReadingByWordsGivesWhatReadingByBytesDoes(t *testing.T) {
	pieces := []string{" ", " ", "     ", "\n", "\t", "\r", "\f", "\x00", "\x8a", "é", "a", "class", "abcdefgh", `="`, `"`, "'", "=", "/",
		">", "-", "1", "DIV", "h1"}
	names := new(tagNames)
	eachMix(20_000, 14, pieces, func(s string) {
		for i := range len(s) {
			want := skipSpace(s, i)
			if end, broken := spaceRun(s, i); end != want || broken != strings.Contains(s[i:want], "\n") {
				t.Fatalf("the space at %d of %q: got %d, %v", i, s, end, broken)
			}
			name, value, next := nextAttr(s, i)
			if n, v, end := anyAttr(s, i); name != n || value != v || next != end {
				t.Fatalf("the attribute at %d of %q: got %q, %q, %d", i, s, name, value, next)
			}
			if !IsLetter(s[i]) {
				continue
			}
			want = i + strings.IndexAny(s[i:]+">", " \t\n\r\f/>")
			if got, end := names.read(s, i); end != want || *got != lookUpName(s[i:want], got.written) {
				t.Fatalf("the name at %d of %q: got %v, %d", i, s, got, end)
			}
		}
	})
}

func TestSqueezeJoinsTheVisibleWords(t *testing.T) {
	pieces := []string{" ", " ", " ", "a", "b", "word", "two words", "\n", "\v", "\x01", "\x00", "\u00a0", "\u00ad", "\u3000", "é", "語",
		"\xff", "\ufffd"}
	eachMix(50_000, 12, pieces, func(s string) {
		visible := string(slices.DeleteFunc([]rune(s), isInvisible))
		want := strings.Join(strings.Fields(visible), " ")
		got, before, after := squeeze(s)
		if got != want || before != (strings.TrimLeftFunc(visible, unicode.IsSpace) != visible) ||
			after != (strings.TrimRightFunc(visible, unicode.IsSpace) != visible) {
			t.Fatalf("%q: got %q, %v, %v; want %q", s, got, before, after, want)
		}
	})
}

// Each page is released, so the next is parsed into memory that has been used.
func TestSearchesFindWhatAWalkDoes(t *testing.T) {
	pieces := []string{"<p>", "</p>", "<b class=a>", `<i CLASS="a b" class=c>`, "</b>", "<td class>", "<x-y class=''>", `<a class=a">`,
		`<a hidden class="&amp;">`, "</a>", "<body class=k>", "<br>", "<!---->", "ab", " ", "&nbsp;", "&#97;b", "éa", "\u00adab"}
	found := 0
	eachMix(3000, 30, pieces, func(s string) {
		page := Parse("", s)
		defer page.Release()
		for n := range page.Root().All() {
			got, has := n.LookupAttr("class")
			if want, wanted := lookupAttr(n.markup(), "class"); got != want || has != wanted {
				t.Fatalf("%q: node %d has the class %q, not %q", s, n.i, want, got)
			}
			where := func(is func(Node) bool) []Node {
				return slices.DeleteFunc(slices.Collect(n.All()), func(n Node) bool { return !is(n) })
			}
			for _, tag := range []string{"p", "a", "x-y", TextTag} {
				if !slices.Equal(slices.Collect(n.Find(tag)), where(func(n Node) bool { return n.Tag() == tag })) {
					t.Fatalf("%q: Find(%q) differs below node %d", s, tag, n.i)
				}
			}
			for _, text := range []string{"ab", "é"} {
				want := where(func(n Node) bool { return n.IsText() && !n.Hidden() && strings.HasPrefix(n.Text(), text) })
				if found += len(want); !slices.Equal(slices.Collect(n.FindText(text)), want) {
					t.Fatalf("%q: FindText(%q) differs below node %d", s, text, n.i)
				}
			}
		}
	})
	if found < 1000 {
		t.Errorf("only %d texts were found", found)
	}
}

func TestAReleasedPageKeepsItsTextsAndGivesNoOthers(t *testing.T) {
	page := Parse("", "<p>first")
	root := page.Root()
	text := root.Text()
	page.Release()
	if other := Parse("", "<p>other"); text != "first" || other.Root().Text() != "other" {
		t.Errorf("got %q and %q", text, other.Root().Text())
	}
	defer func() {
		if recover() == nil {
			t.Error("a released page could be read")
		}
	}()
	root.Text()
}
