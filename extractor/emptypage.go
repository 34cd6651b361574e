package extractor

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// emptyPage is a kind of page that holds nothing: a record that is gone, a login wall, a bot check, or a list that says
// it is empty.
type emptyPage struct {
	// Empty is set if the page is a list with no items, which is a result.
	Empty bool   `json:"empty,omitempty"`
	Why   string `json:"why,omitempty"`
	// Raw is set for a kind of raw HTML, and not of rendered page.
	Raw bool `json:"raw,omitempty"`
	// TextHashes are hashes of the texts that such pages have and those with a record lack. Elements are hashes of the
	// signatures on such pages. Both are sorted.
	TextHashes []uint32 `json:"says"`
	Elements   []uint32 `json:"elements"`
	// Texts is the most texts that such a page has had.
	Texts int `json:"texts"`
}

// fitEmptyPages makes a fingerprint of each sample that holds nothing. Two with the same elements are merged, and keep
// the texts that both have.
func (x *Extractor) fitEmptyPages(samples []Sample, raw bool) (empties []emptyPage) {
	var usual []uint32
	var listings [][]uint32
	for _, s := range samples {
		if page := s.page(raw); page != nil && !x.isEmpty(s.Data) {
			b := fingerprint(page)
			usual, listings = union(usual, b.TextHashes...), append(listings, b.Elements)
		}
	}
	for _, s := range samples {
		if s.page(raw) == nil || !x.isEmpty(s.Data) || s.Retired || len(s.Unknown) > 0 {
			continue
		}
		b := fingerprint(s.page(raw))
		if raw && s.Rendered != nil && !slices.Equal(b.TextHashes, fingerprint(s.Rendered).TextHashes) {
			continue // scripts changed the page, so the same HTML may come with a record
		}
		// A list whose items were all left out looks like any other.
		if s.Data != nil &&
			slices.ContainsFunc(listings, func(elements []uint32) bool { return slices.Equal(elements, b.Elements) }) &&
			slices.ContainsFunc(x.leaves, func(l *leaf) bool { return l.intent.filters }) {
			continue
		}
		b.Empty, b.Raw, b.Why = s.Data != nil, raw, s.Why
		b.TextHashes = minus(b.TextHashes, usual)
		twin := slices.IndexFunc(empties, func(other emptyPage) bool {
			return other.Empty == b.Empty && other.Why == b.Why && slices.Equal(other.Elements, b.Elements) &&
				slices.ContainsFunc(b.TextHashes, func(text uint32) bool { return has(other.TextHashes, text) })
		})
		// With no record to compare, what two pages share may be the site's boilerplate.
		if twin >= 0 && usual != nil {
			e := &empties[twin]
			e.TextHashes = except(e.TextHashes, func(text uint32) bool { return !has(b.TextHashes, text) })
			e.Texts = max(e.Texts, b.Texts)
		} else if len(b.TextHashes) > 0 {
			empties = append(empties, b)
		}
	}
	return empties
}

func (r *recipe) emptyPageFor(s scope, raw bool) *emptyPage {
	var page *emptyPage
	for _, f := range r.Families {
		for i, b := range f.EmptyPages {
			if b.Raw != raw {
				continue
			}
			if page == nil {
				page = new(fingerprint(s.root.Page()))
			}
			if page.Texts <= b.Texts && subset(b.TextHashes, page.TextHashes) && subset(page.Elements, b.Elements) {
				return &f.EmptyPages[i]
			}
		}
	}
	return nil
}

// fingerprint describes a page, less its numbers and the words of its URL, which a "no results for …" repeats.
func fingerprint(page *dom.Page) emptyPage {
	address, _ := url.QueryUnescape(page.URL()) // one that does not decode has no words to repeat
	asked := strings.FieldsFunc(strings.ToLower(address), notWordRune)
	var b emptyPage
	for n := range page.Root().All() {
		switch {
		case n.Hidden():
		case n.IsText():
			words := strings.FieldsFunc(strings.ToLower(n.Text()), notWordRune)
			words = slices.DeleteFunc(words, func(word string) bool {
				return slices.Contains(asked, word) || maskNumbers(word) != word
			})
			b.TextHashes, b.Texts = append(b.TextHashes, dom.Hash(strings.Join(words, " "))), b.Texts+1
			// A message may go on to name what was looked for.
			if len(words) > 2 {
				b.TextHashes = append(b.TextHashes, dom.Hash(words[0], " ", words[1], "…"))
			}
		case n.Size() == 1 && page.IsData(): // a null may be all that says that a record is gone
			b.TextHashes, b.Texts = append(b.TextHashes, dom.Hash(n.Tag(), n.Kind().String())), b.Texts+1
		case n.HasText():
			b.Elements = append(b.Elements, dom.Hash(signature(n)))
		}
	}
	b.TextHashes, b.Elements = union(b.TextHashes), union(b.Elements)
	return b
}
