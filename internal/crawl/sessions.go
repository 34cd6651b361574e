package crawl

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
)

// No name or look tells a session's id from a record's. A second load does: it gives the same links another session.

const (
	// minSessionLinks is how many links to different pages must have a token in one place, for that to be tried.
	minSessionLinks = 2
	// cachedPlaces is how many such trials a worker remembers for a task.
	cachedPlaces = 4096
)

// cursorName matches a parameter that may differ on every load, and still choose the page.
var cursorName = regexp.MustCompile(`(?i)cursor|after|before|page|next|contin|start|offset|scroll|marker`)

// isToken reports whether a text could be a random id or a timestamp.
func isToken(text string) bool {
	const short, long = 8, 16
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("-_.", r) }) {
		if len(run) >= short && strings.ContainsAny(run, "0123456789") {
			return true
		}
	}
	return len(text) >= long && strings.ToLower(text[1:]) != text[1:]
}

// slot names where a token stands. A segment has no name, so its length stands in for one.
func slot(place, value string) string {
	if isParameter(place) {
		return place
	}
	return fmt.Sprint(place, len(value))
}

func withoutSlots(u *url.URL, slots ...string) *url.URL {
	if len(slots) == 0 {
		return u
	}
	return without(u, func(place, value string) bool {
		return slices.Contains(slots, slot(place, value)) && (isParameter(place) || isToken(value))
	})
}

// id identifies a page, whatever session its address holds.
func (v *visit) id(u *url.URL) pageID { return identify(withoutSlots(u, v.Sessions...)) }

// A tokenUse is how a page's links use one slot.
type tokenUse struct {
	tokens, texts map[string]bool
	pages         map[pageID]bool
	// links holds each link's page and text together.
	links map[pageID]bool
}

func (v *visit) tokenUses(page *dom.Page) map[string]*tokenUse {
	uses := map[string]*tokenUse{}
	for a, u := range anchors(page) {
		if !v.inScope(u) || !isToken(strings.ReplaceAll(u.Path, "/", "-")) && u.RawQuery == "" {
			continue
		}
		without(u, func(place, value string) bool {
			if !isToken(value) || onlyTracks(place, value) || isParameter(place) && cursorName.MatchString(place) {
				return false
			}
			at := slot(place, value)
			if uses[at] == nil {
				uses[at] = &tokenUse{map[string]bool{}, map[string]bool{}, map[pageID]bool{}, map[pageID]bool{}}
			}
			use, id := uses[at], v.id(withoutSlots(u, at))
			use.tokens[value], use.texts[a.Text()], use.pages[id] = true, true, true
			use.links[hash(string(id[:]), a.Text())] = true
			return false
		})
	}
	return uses
}

// renewed reports whether a second load has the same links, with none of the same tokens.
func (first *tokenUse) renewed(second *tokenUse, sameText bool) bool {
	if second == nil || len(first.texts) <= minSessionLinks && !sameText {
		return false
	}
	for token := range first.tokens {
		if second.tokens[token] {
			return false
		}
	}
	shared := 0
	for link := range first.links {
		if second.links[link] {
			shared++
		}
	}
	return 5*shared >= 4*len(first.links)
}

// findSessions adds to the role the slots in which the page's links hold a session. It loads the page again for a slot
// that this worker has not tried on the site.
func (v *visit) findSessions(ctx context.Context, u *url.URL) error {
	var again *dom.Page
	var second map[string]*tokenUse
	uses := v.tokenUses(v.page)
	for _, at := range slices.Sorted(maps.Keys(uses)) {
		use := uses[at]
		if len(use.pages) < minSessionLinks || slices.Contains(v.Sessions, at) {
			continue
		}
		isSession, tried := v.slots.Get(site(u) + " " + at)
		if !tried {
			// A site keeps the session that it is given, so such an address would show nothing.
			if v.Shown != nil || identify(withoutSlots(u, at)) != identify(u) {
				continue
			}
			if again == nil {
				o := v.reader.Load(ctx, v.job.URL, func(page *dom.Page) error { again = page; return nil })
				if f := fault.From(o.Err); f != nil && (f.Transient || f.Wait > 0 || ctx.Err() != nil) {
					return o.Err
				} else if again == nil {
					return nil
				}
				second = v.tokenUses(again)
			}
			isSession = use.renewed(second[at], wordsOf(again.Root().Text()) == wordsOf(v.page.Root().Text()))
			v.slots.Add(site(u)+" "+at, isSession)
		}
		if isSession {
			v.Sessions = append(slices.Clip(v.Sessions), at)
		}
	}
	return nil
}
