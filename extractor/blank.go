package extractor

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// blank is a kind of page that holds nothing: a record that is gone, a login
// wall, a bot check, or a list that says it is empty.
type blank struct {
	// Empty is set if the page is a list with no items, which is a result.
	Empty bool   `json:"empty,omitempty"`
	Why   string `json:"why,omitempty"`
	// Raw is set for a kind of raw HTML, and not of rendered page.
	Raw bool `json:"raw,omitempty"`
	// Says are hashes of the texts that such pages have and those with a record
	// lack. Elements are hashes of the signatures on such pages. Both are sorted.
	Says     []uint32 `json:"says"`
	Elements []uint32 `json:"elements"`
	// Texts is the most texts that such a page has had.
	Texts int `json:"texts"`
}

// fitBlanks makes a kind of each sample that holds nothing. Two with the same
// elements become one kind, known by what both say.
func (x *Extractor) fitBlanks(samples []Sample, raw bool) []blank {
	var usual []uint32
	var listings [][]uint32
	for _, s := range samples {
		if page := s.page(raw); page != nil && !x.isEmpty(s.Data) {
			b := portrait(page)
			usual, listings = union(usual, b.Says), append(listings, b.Elements)
		}
	}
	var blanks []blank
	for _, s := range samples {
		if s.page(raw) == nil || !x.isEmpty(s.Data) || s.Retired || len(s.Unknown) > 0 {
			continue
		}
		b := portrait(s.page(raw))
		if raw && s.Rendered != nil && !slices.Equal(b.Says, portrait(s.Rendered).Says) {
			continue // scripts had a say, so the same HTML may come with a record
		}
		// A list whose items were all left out looks like any other.
		if s.Data != nil && slices.ContainsFunc(listings, func(elements []uint32) bool { return slices.Equal(elements, b.Elements) }) &&
			slices.ContainsFunc(x.leaves, func(l *leaf) bool { return l.wish.filters }) {
			continue
		}
		b.Empty, b.Raw, b.Why = s.Data != nil, raw, s.Why
		b.Says = slices.DeleteFunc(b.Says, func(text uint32) bool { return has(usual, text) })
		twin := slices.IndexFunc(blanks, func(other blank) bool {
			return other.Empty == b.Empty && other.Why == b.Why && slices.Equal(other.Elements, b.Elements) &&
				slices.ContainsFunc(b.Says, func(text uint32) bool { return has(other.Says, text) })
		})
		// With no record to compare, what two pages share may be the site's frame.
		if twin >= 0 && usual != nil {
			blanks[twin].Says = slices.DeleteFunc(blanks[twin].Says, func(text uint32) bool { return !has(b.Says, text) })
			blanks[twin].Texts = max(blanks[twin].Texts, b.Texts)
		} else if len(b.Says) > 0 {
			blanks = append(blanks, b)
		}
	}
	return blanks
}

func (r *recipe) blankFor(s scope, raw bool) *blank {
	var page *blank
	for _, f := range r.Families {
		for i, b := range f.Blanks {
			if b.Raw != raw {
				continue
			}
			if page == nil {
				page = new(portrait(s.root.Page()))
			}
			if page.Texts <= b.Texts && subset(b.Says, page.Says) && subset(page.Elements, b.Elements) {
				return &f.Blanks[i]
			}
		}
	}
	return nil
}

// portrait describes a page, less its numbers and the words of its URL, which a
// "no results for …" repeats.
func portrait(page *dom.Page) blank {
	address, _ := url.QueryUnescape(page.URL()) // one that does not decode has no words to repeat
	asked := strings.FieldsFunc(strings.ToLower(address), notWordRune)
	var b blank
	for n := range page.Root().All() {
		switch {
		case n.Hidden():
		case n.IsText():
			words := strings.FieldsFunc(strings.ToLower(n.Text()), notWordRune)
			words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(asked, word) || form(word) != word })
			b.Says, b.Texts = append(b.Says, hash(strings.Join(words, " "))), b.Texts+1
			// A message may go on to name what was looked for.
			if len(words) > 2 {
				b.Says = append(b.Says, hash(words[0], " ", words[1], "…"))
			}
		case n.HasText():
			b.Elements = append(b.Elements, hash(signature(n)))
		}
	}
	b.Says, b.Elements = union(b.Says, nil), union(b.Elements, nil)
	return b
}
