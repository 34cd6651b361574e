package excerpt

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/literal"
)

// A Field is what is known of a value before it is found.
type Field struct {
	// Name is the field's own, and Hints are more words about it, such as its description and the labels that it may take.
	Name, Hints string
	// Format is the schema's, such as date or uri.
	Format     string
	Link, List bool
	// Nested is true inside another field, as the name of a seller is.
	Nested bool
}

// What each sign that a line holds a field is worth.
const (
	byLabel  = 10.0
	byMarkup = 6.0
	byForm   = 4.0
	byWord   = 3.0
	// nearby is the most that a line gains by standing close to the main heading.
	nearby = 3.0
)

// A passage is a line that may hold a field, with those that it heads.
type passage struct {
	at    int
	texts []string
	score float64
}

func (p *Page) passages(f Field) (found []passage) {
	name, hints, form := words(f.Name), words(f.Hints), formOf(f)
	hints = slices.DeleteFunc(hints, func(word string) bool { return len(word) < 5 })
	for i, l := range p.lines {
		own := words(l.plain)
		label := words(labelOf(l.plain))
		score := byLabel * max(share(label, name)*(1+share(name, label))/2, share(hints, label)*min(1, float64(len(hints)))/2)
		heads := score > 0 && len(label) == len(own)
		if len(name) > 0 && strings.Contains(" "+strings.Join(own, " "), " "+strings.Join(name, " ")) {
			score = max(score, byWord)
		}
		score += byMarkup * l.markedAs(name)
		if form != nil && form(l.plain) && !l.isAbout() {
			score += byForm
		}
		if f.Link && score == 0 && !l.chrome && standsAlone(l.Text) {
			score = 1
		}
		if score < 1 || slices.Contains(p.lead, i) && !f.Link && (!heads || slices.Contains(p.lead, i+1)) {
			continue
		}
		if !l.isAbout() {
			score += nearby / (1 + math.Abs(float64(i-p.heading))/15)
		}
		if l.chrome {
			score /= 3
		}
		next := passage{i, p.texts(f, i, heads), score}
		if f.namesPage() && isProse(next.texts[len(next.texts)-1]) {
			continue
		}
		if text := strings.Join(next.texts, "\n"); !f.Link || link.MatchString(text) || address.MatchString(text) {
			found = append(found, next)
		}
	}
	return found
}

// texts returns a line as it is shown and, if it is only a label, what stands under it.
func (p *Page) texts(f Field, at int, heads bool) (texts []string) {
	size, first := 0, p.lines[at]
	for i := at; i < len(p.lines) && (i == at || heads && size < listSize); i++ {
		l := p.lines[i]
		if i > at && (l.isAbout() || l.chrome != first.chrome || i > at+1 && (!f.List || l.level > 0)) {
			break
		}
		text := l.plain
		switch {
		case f.Link:
			text = strings.ToValidUTF8(l.Text[:min(len(l.Text), listSize)], "")
		case f.List && !l.isAbout() && len(text) < listSize:
		case i == at && !heads:
			text = clip(text, f.mention(text))
		default:
			text = clip(text, 0)
		}
		texts, size = append(texts, text), size+len(text)
	}
	return texts
}

// namesPage is true for a field whose value is, as a rule, the main heading.
func (f Field) namesPage() bool {
	return !f.List && !f.Nested && slices.Contains([]string{"name", "title", "headline"}, strings.ToLower(f.Name))
}

func isProse(text string) bool {
	return strings.HasSuffix(text, "…") || strings.HasSuffix(text, ".") && strings.Count(text, " ") > 3
}

// mention returns where a text first has the first word of the field's name, or 0.
func (f Field) mention(text string) int {
	name := word.FindString(f.Name)
	for _, at := range word.FindAllStringIndex(text, -1) {
		if strings.EqualFold(text[at[0]:at[1]], name) {
			return at[0]
		}
	}
	return 0
}

var labelEnd = regexp.MustCompile(`[:|：]`)

// labelOf returns the words before a colon or the end of a cell, or all of a short line.
func labelOf(text string) string {
	const longest = 40
	if end := labelEnd.FindStringIndex(text); end != nil {
		text = text[:end[0]]
	}
	if len(text) > longest {
		return ""
	}
	return text
}

// afterLabel returns the rest of a line that starts with a label.
func afterLabel(text, label string) string {
	return strings.TrimLeft(strings.TrimPrefix(text, label), ":|： ")
}

// markedAs returns the share of a field's name that is in the names of the line's nearest elements.
func (l line) markedAs(name []string) (best float64) {
	const most, largest = 3, 60
	for n, up := l.At, 0; n.OK() && !l.isAbout() && up < most && n.Size() <= largest; n, up = n.Parent(), up+1 {
		best = max(best, share(words(names(n)), name))
	}
	return best * best
}

// standsAlone tells a line of links from a sentence, which only mentions them.
func standsAlone(text string) bool {
	return link.MatchString(text) && len(words(link.ReplaceAllString(text, ""))) < 5
}

var (
	word    = regexp.MustCompile(`\p{Lu}+\p{Ll}*|[\p{L}\p{M}]+|\p{N}+`)
	phone   = regexp.MustCompile(`\d{2,}\)?[ ./-]\d{2,}[ .-]\d{2,}|\+\d{7,}`)
	address = regexp.MustCompile(`(?i)https?://|www\.|\S@\S+\.`)
)

// formOf returns a test for the way in which a field's values are written, if its type or its name gives that away.
func formOf(f Field) func(string) bool {
	named := func(some ...string) bool { return share(words(f.Name+" "+f.Format), some) > 0 }
	switch {
	case named("price", "cost", "amount", "salary", "fee", "total"):
		return func(text string) bool { return len(text) < lineSize && literal.Currency(text) != "" }
	case named("date", "published", "released", "posted"):
		return func(text string) bool { return len(text) < lineSize && len(literal.Dates(text)) > 0 }
	case named("phone", "telephone", "fax"):
		return phone.MatchString
	case f.Link:
		return func(text string) bool { return len(text) < lineSize && address.MatchString(text) }
	}
	return nil
}

// words splits at signs and at capitals, so that a field's name and a page's label can be compared.
func words(text string) []string {
	all := word.FindAllString(text, -1)
	for i := range all {
		all[i] = strings.ToLower(all[i])
	}
	return all
}

// share returns the part of wanted that is among some words. Words with the same long start, as "publisher"
// and "published", count as one.
func share(among, wanted []string) float64 {
	const stem = 6
	n := 0
	for _, w := range wanted {
		if slices.ContainsFunc(among, func(a string) bool {
			return strings.TrimSuffix(a, "s") == strings.TrimSuffix(w, "s") ||
				len(a) >= stem && len(w) >= stem && a[:stem] == w[:stem]
		}) {
			n++
		}
	}
	return float64(n) / float64(max(1, len(wanted)))
}
