package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/internal/document/block"
)

// spelling tells a hyphen that breaks a word at the end of a line from one that belongs to it.
type spelling struct {
	words map[string]bool
	// hyphenates is set if the document is seen to break words.
	hyphenates bool
}

func bare(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }))
}

func spellingOf(pages []Page) spelling {
	s := spelling{words: map[string]bool{}}
	var broken []string
	for _, page := range pages {
		for i, w := range page.Words {
			if start, ok := strings.CutSuffix(w.Text, "-"); ok && i+1 < len(page.Words) && startsSmall(page.Words[i+1].Text) {
				broken = append(broken, bare(start+page.Words[i+1].Text))
			} else {
				s.words[bare(w.Text)] = true
			}
		}
	}
	known := count(broken, func(word string) bool { return s.words[word] })
	s.hyphenates = known >= 3 && 4*known > len(broken)
	return s
}

// isBreak reports whether two halves are one word without the hyphen between them.
func (s spelling) isBreak(start, end string) bool {
	last, _ := utf8.DecodeLastRuneInString(start)
	return unicode.IsLetter(last) && startsSmall(end) && !s.words[bare(start+"-"+end)] &&
		(s.hyphenates || s.words[bare(start+end)])
}

// extend adds a cell's words to a text, as its next line.
func (r *reader) extend(spans []block.Span, c *cell) []block.Span {
	words := c.words
	if 2*count(words, func(w Word) bool { return strings.ContainsFunc(w.Text, isRightToLeft) }) > len(words) {
		words = slices.Clone(words)
		slices.Reverse(words)
	}
	for i, w := range words {
		space := i > 0 && apart(words[i-1], w)
		if i == 0 && len(spans) > 0 {
			last := &spans[len(spans)-1]
			start, hyphen := strings.CutSuffix(last.Text[strings.LastIndexByte(last.Text, ' ')+1:], "-")
			end, _ := utf8.DecodeLastRuneInString(last.Text)
			if space = (!hyphen || start == "") && !isUnspaced(end); hyphen && r.spelling.isBreak(start, w.Text) {
				last.Text = strings.TrimSuffix(last.Text, "-")
			}
		}
		s := block.Span{Text: w.Text, Link: w.Link, Bold: w.Bold}
		if space {
			last := spans[len(spans)-1]
			gap := block.Span{Text: " ", Bold: last.Bold && s.Bold}
			if last.Link == s.Link {
				gap.Link = s.Link
			}
			spans = block.Append(spans, gap)
		}
		spans = block.Append(spans, s)
	}
	return spans
}

func isRightToLeft(r rune) bool { return r >= 0x590 && unicode.In(r, unicode.Hebrew, unicode.Arabic) }

// isUnspaced reports whether a letter is of a script that puts no space between words.
func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) || strings.ContainsRune("、。，ー", r)
}
