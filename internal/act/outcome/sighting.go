package outcome

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
)

// A Sighting is a place in which a page has the text that stands for a record.
type Sighting struct {
	Slot string
	// Bare is set if the text is all that the place says, and Denied if it is as in "No results for Acme".
	Bare, Denied bool
}

// Slot names an element's place by the tags and the first classes around it.
func Slot(n dom.Node) string {
	const levels = 3
	var steps []string
	for ; n.OK() && len(steps) < levels; n = n.Parent() {
		class, _, _ := strings.Cut(n.Attr("class"), " ")
		steps = append(steps, strings.TrimSuffix(n.Tag()+"."+outline.Blur(class), "."))
	}
	return strings.Join(steps, "<")
}

// Sightings returns the smallest elements that show a text, other than as the start of a longer name.
func Sightings(page *dom.Page, text string) (found []Sighting) {
	text = dom.Squeeze(text)
	var walk func(n dom.Node) bool
	walk = func(n dom.Node) (shows bool) {
		if n.IsText() || n.Hidden() || n.Tag() == "head" || n.Tag() == "textarea" || !outline.HasWords(n.Text(), text) {
			return false
		}
		for child := range n.Children() {
			shows = walk(child) || shows
		}
		if shows {
			return true
		}
		line := n
		for line.Parent().OK() && !line.Block() {
			line = line.Parent()
		}
		// A record's own words may be negative, as a status is. Only a sentence around the text denies it.
		if !runsOn(n.Text(), text) {
			found = append(found, Sighting{Slot: Slot(n), Bare: strings.EqualFold(line.Text(), text), Denied: Denies(line.Text(), text, "")})
		}
		return true
	}
	walk(page.Root())
	return found
}

// runsOn reports a name that goes on, as "Alder Tools" does in "Alder Tools Ltd".
func runsOn(line, text string) bool {
	_, after, _ := strings.Cut(line, text)
	rest, spaced := strings.CutPrefix(after, " ")
	if !spaced {
		rest, spaced = strings.CutPrefix(rest, "-")
	}
	next, _ := utf8.DecodeRuneInString(rest)
	return spaced && (unicode.IsUpper(next) || unicode.IsDigit(next))
}
