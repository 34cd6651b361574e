package xhr

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rote/rote/dom"
)

// A Page is what there is before any script has run.
type Page struct {
	HTML *dom.Page
	// Record holds the fields that the recipe is sure of in the HTML alone. It may be nil.
	Record any
	// Session holds, by name, the cookies and the stored entries that a script can read. Requests may carry them.
	Session map[string]string
	// SignedIn is set under a login or a secret, when what looks like a token must not be stored.
	SignedIn bool
	// Now is the present time, in the browser's zone.
	Now time.Time
}

// The keys of a page's inputs. Recipes store them.
const (
	addressRoot  = "address"
	htmlRoot     = "html"
	recordRoot   = "record"
	sessionRoot  = "session"
	repliesRoot  = "replies"
	previousRoot = "previous" // the reply with the part of a list that came last
	pagingRoot   = "paging"
)

// inputs are all that requests and values can be made of.
type inputs map[string]any

func (p *Page) inputs() inputs {
	session := map[string]any{}
	for name, text := range p.Session {
		session[name] = text
		if v, ok := decode([]byte(text)); ok {
			session[name] = v
		} else if plain, err := url.PathUnescape(text); err == nil && plain != text {
			session[name] = []any{text, plain}
		}
	}
	return inputs{
		addressRoot: addressParts(p.HTML.URL()), htmlRoot: htmlValues(p.HTML), recordRoot: p.Record,
		sessionRoot: session, repliesRoot: map[string]any{},
	}
}

func (in inputs) only(roots ...string) map[string]any {
	some := make(map[string]any, len(roots))
	for _, root := range roots {
		some[root] = in[root]
	}
	return some
}

func (in inputs) replies() map[string]any {
	replies, _ := in[repliesRoot].(map[string]any)
	return replies
}

// decode reads JSON. An object whose keys are ids becomes a list, so that it has one shape on all pages.
func decode(text []byte) (v any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte(")]}'"))))
	decoder.UseNumber()
	if decoder.Decode(&v) != nil || decoder.More() {
		return nil, false
	}
	return withoutIDKeys(v), true
}

var idKey = regexp.MustCompile(`^\d+$|\d.*\d.*\d`)

func withoutIDKeys(v any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = withoutIDKeys(item)
		}
	case map[string]any:
		ids := len(v) > 0
		for key, item := range v {
			v[key], ids = withoutIDKeys(item), ids && idKey.MatchString(key)
		}
		if ids {
			var list []any
			for _, key := range slices.Sorted(maps.Keys(v)) {
				list = append(list, v[key])
			}
			return list
		}
	}
	return v
}

func isAddress(text string) bool {
	return (strings.HasPrefix(text, "/") || strings.HasPrefix(text, "?") || strings.HasPrefix(text, "http")) &&
		len(text) < 2000 && !strings.Contains(text, " ")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// addressParts takes an address apart in the ways that scripts do.
func addressParts(address string) map[string]any {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	list := func(text string, apart func(rune) bool) (parts []any) {
		for part := range strings.FieldsFuncSeq(text, apart) {
			parts = append(parts, part)
		}
		return parts
	}
	slash := func(r rune) bool { return r == '/' }
	parts, query := map[string]any{"path": u.Path, "segments": list(u.Path, slash)}, map[string]any{}
	if trimmed := strings.Trim(u.Path, "/"); trimmed != "" {
		first, _, deeper := strings.Cut(trimmed, "/")
		if deeper {
			parts["section"] = first
		}
		last := trimmed[strings.LastIndexByte(trimmed, '/')+1:]
		parts["stem"], _, _ = strings.Cut(last, ".")
		parts["words"] = list(last, func(r rune) bool { return !isWordRune(r) })
		parts["numbers"] = list(last, func(r rune) bool { return !unicode.IsDigit(r) })
	}
	for name, values := range u.Query() {
		query[name] = strings.Join(values, ",")
	}
	if parts["query"] = query; u.Fragment != "" {
		parts["fragment"] = map[string]any{"text": u.Fragment, "words": list(u.Fragment, func(r rune) bool {
			return strings.ContainsRune("/?&=!", r)
		})}
	}
	return parts
}

// literalIn matches a text or a number that code assigns to a name, or passes to a function.
var literalIn = regexp.MustCompile(`([A-Za-z_$][\w$]*)["']?\s*[=:(]\s*(?:"([^"\\]*)"|'([^'\\]*)'|(\d+|true|false)\b)`)

// htmlValues returns the texts and the data in a page's HTML. Each kind of place has the list of its values.
func htmlValues(p *dom.Page) map[string]any {
	const maxPerPlace = 12
	values := map[string]any{}
	add := func(place, value string) {
		if list, _ := values[place].([]any); len(list) < maxPerPlace && value != "" {
			values[place] = append(list, value)
		}
	}
	for n := range p.Root().All() {
		if n.IsText() {
			if !n.Hidden() {
				add(signature(n.Parent()), n.Text())
			}
			continue
		}
		for a := range n.Attrs() {
			if strings.HasPrefix(a.Name, "data-") || a.Name == "content" || a.Name == "value" || a.Name == "lang" {
				add(signature(n)+"@"+a.Name, a.Value)
			}
		}
	}
	for _, code := range p.Scripts() {
		for _, match := range literalIn.FindAllStringSubmatch(code, 200) {
			add("script "+match[1], match[2]+match[3]+match[4])
		}
	}
	for n := range p.Data().Root().Find(dom.TextTag) {
		place := ""
		for above := n.Parent(); above.Order() > 0; above = above.Parent() {
			place = " " + above.Tag() + place
		}
		add("data"+digits.ReplaceAllString(place, "#"), n.Text())
	}
	return values
}

var digits = regexp.MustCompile(`\d+`)

// signature names an element by what stays the same from page to page.
func signature(n dom.Node) string {
	name := n.Tag()
	for a := range n.Attrs() {
		if a.Name == "id" || a.Name == "class" || a.Name == "name" || a.Name == "property" || a.Name == "itemprop" {
			name += " " + a.Value
		}
	}
	if strings.ContainsAny(name[len(n.Tag()):], "0123456789") {
		return n.Tag() + digits.ReplaceAllString(name[len(n.Tag()):], "#")
	}
	return name
}
