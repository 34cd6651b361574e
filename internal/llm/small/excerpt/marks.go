package excerpt

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Marks reports whether anything but a model's word makes a text a field's value: a label beside it, the names in its
// markup, its form, or what the task says of the field. The wish is the task's own sentence.
func (p *Page) Marks(f Field, wish, text string) bool {
	text, _, _ = strings.Cut(strings.TrimSuffix(text, " …"), "\n")
	name, form := words(f.Name), formOf(f)
	described := strings.TrimSpace(f.Hints) != "" || share(words(wish), name) == 1
	for i, l := range p.lines {
		at := wholeWords(l.plain, text)
		switch {
		case at < 0:
		case f.mayNamePage() && (i == p.heading || i == p.title()):
			return true
		case l.isAbout():
			if share(words(l.plain[:at]), name) > 0 {
				return true
			}
		case l.markedAs(name) > 0, form != nil && form(l.plain):
			return true
		case l.chrome:
		case described, (i != p.heading || l.level == 0) && p.hasLabel(i, at, name):
			return true
		}
	}
	return false
}

// hasLabel reports whether the text at a position of a line follows any label, which the model may have matched to the
// field by its meaning, or follows a word of the field's name.
func (p *Page) hasLabel(i, at int, name []string) bool {
	const nearest = 3
	text := p.lines[i].plain
	if label := labelOf(text); label != "" && len(label) < at {
		return true
	}
	before := words(text[:at])
	if i > 0 && len(before) == 0 {
		above, terms := p.lines[i-1], []string{"dt", "th", "label"}
		isTerm := !above.isAbout() && (slices.Contains(terms, above.At.Tag()) || slices.Contains(terms, above.At.Parent().Tag()))
		if isTerm || strings.HasSuffix(above.plain, ":") {
			return true
		}
		before = words(labelOf(above.plain))
	}
	return share(before[max(0, len(before)-nearest):], name) > 0
}

// mayNamePage is true for a field whose value can be the main heading.
func (f Field) mayNamePage() bool {
	some := []string{"name", "title", "headline", "heading", "subject", "model", "product", "item"}
	name := words(f.Name)
	return !f.Nested && len(name) > 0 && slices.Contains(some, name[len(name)-1])
}

// wholeWords returns where a line holds a text that cuts none of its words, or -1. Scripts without case, most of which
// put no spaces between words, can be cut anywhere.
func wholeWords(line, text string) int {
	joins := func(left, right string) bool {
		a, _ := utf8.DecodeLastRuneInString(left)
		b, _ := utf8.DecodeRuneInString(right)
		return (unicode.IsLower(a) || unicode.IsUpper(a)) && unicode.IsLower(b)
	}
	for from := 0; from < len(line); from++ {
		i := strings.Index(line[from:], text)
		if i < 0 {
			break
		}
		if from += i; !joins(line[:from], text) && !joins(text, line[from+len(text):]) {
			return from
		}
	}
	return -1
}
