package extractor

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

const maxClaimDepth = 8

// ownValue lists the keys under which a schema.org object gives its own value, by precedence. So "author" is one path,
// whether it holds a name or a Person.
var ownValue = []string{"itemListElement", "text", "@value", "value", "name", "url"}

// readLinkedData gathers the claims of JSON-LD and meta tags.
func (s *Surface) readLinkedData() {
	var things []gjson.Result
	var gather func(v gjson.Result, depth int)
	gather = func(v gjson.Result, depth int) {
		for _, thing := range v.Array() {
			if thing.IsObject() && depth < maxClaimDepth {
				things = append(things, thing)
				gather(thing.Get(`\@graph`), depth+1)
				gather(thing.Get("mainEntity"), depth+1)
			}
		}
	}
	for script := range s.root.Find("script") {
		if strings.Contains(strings.ToLower(script.Attr("type")), "ld+json") {
			gather(gjson.Parse(script.Text()), 0)
		}
	}
	names := map[string]string{}
	for _, thing := range things {
		if id, name := thing.Get(`\@id`).Str, thing.Get("name").Str; id != "" && name != "" {
			names[id] = name
		}
	}
	for _, thing := range things {
		if types := thing.Get(`\@type`).Array(); len(types) > 0 {
			for key, v := range thing.ForEach {
				if !strings.HasPrefix(key.Str, "@") && key.Str != "mainEntity" {
					s.addClaims(typeFamily(types[0].Str)+"."+key.Str, v, names, 0)
				}
			}
		}
	}
	for meta := range s.root.Find("meta") {
		if name := cmp.Or(meta.Attr("property"), meta.Attr("name")); name != "" {
			s.addClaim("meta "+strings.ToLower(name), meta.Attr("content"))
		}
	}
}

// typeFamily returns the last word of a type, which its subtypes mostly share: "event" for "MusicEvent".
func typeFamily(name string) string {
	return strings.ToLower(name[max(0, strings.LastIndexFunc(name, unicode.IsUpper)):])
}

// addClaims adds what v says. names holds the names of the things that it may refer to by their ids.
func (s *Surface) addClaims(path string, v gjson.Result, names map[string]string, depth int) {
	switch {
	case depth > maxClaimDepth || v.Type == gjson.Null:
	case v.IsArray():
		for _, item := range v.ForEach {
			s.addClaims(path, item, names, depth+1)
		}
	case v.IsObject():
		own := slices.IndexFunc(ownValue, func(key string) bool { return v.Get(gjson.Escape(key)).Exists() })
		if own == 0 && len(v.Get("name").Str) > 0 {
			put(&s.sections, path, append(s.sections[path], html.UnescapeString(v.Get("name").Str)))
		} else if own < 0 {
			s.addClaim(path, names[v.Get(`\@id`).Str])
		}
		for key, item := range v.ForEach {
			if own >= 0 && key.Str == ownValue[own] {
				s.addClaims(path, item, names, depth+1)
			} else if !strings.HasPrefix(key.Str, "@") && (own < 0 || key.Str != "name") {
				s.addClaims(path+"."+key.Str, item, names, depth+1)
			}
		}
	default:
		// Publishing systems leave markup in their data, and escape it once or twice.
		text := v.String()
		if !isAddress(text) || strings.Contains(text, " ") {
			if text = html.UnescapeString(html.UnescapeString(text)); strings.Contains(text, "</") {
				text = dom.Parse("", text).Root().Text()
			}
		}
		s.addClaim(path, text)
	}
}

func (s *Surface) addClaim(path, text string) {
	const maxPath = 100
	if text = dom.Squeeze(text); hasWord(text) && len(path) <= maxPath {
		s.claims[path] = append(s.claims[path], text)
	}
}

// readMicrodata marks the visible elements below n that have an itemprop. What each says is a claim too, unless JSON-LD
// has made one at that path.
func (s *Surface) readMicrodata(n dom.Node, path string, linked map[string][]string) {
	for child := range n.Children() {
		if child.IsText() {
			continue
		}
		within, property := path, child.Attr("itemprop")
		scoped := child.HasAttr("itemscope")
		if scoped && (property == "" || property == "mainEntity" || path == "") {
			within, property = typeFamily(child.Attr("itemtype")), ""
		}
		for name := range strings.FieldsSeq(property) {
			own := path + "." + name
			if strings.Contains(path, ".") && slices.Contains(ownValue[:len(ownValue)-1], name) {
				own = path
			}
			said := cmp.Or(child.Attr("content"), child.Attr("datetime"))
			if child.Hidden() {
				said = cmp.Or(said, child.Attr("href"))
			}
			switch {
			case scoped:
				within = own
			case linked[own] != nil:
			case said != "" || child.Hidden():
				s.addClaim(own, said)
			default:
				put(&s.microdata, own, true)
				for _, part := range s.partsOf(child) {
					s.addClaim(own, part.Text())
				}
			}
			if !child.Hidden() && (s.words(child) != "" || addressOf(child) != "") {
				s.mark(child, byItemprop, path+"."+name)
			}
		}
		s.readMicrodata(child, within, linked)
	}
}

// partsOf returns the items or the paragraphs of an element, if it has several, and else the element.
func (s *Surface) partsOf(n dom.Node) []dom.Node {
	var parts []dom.Node
	for part := range n.All() {
		if (part.Tag() == "li" || part.Tag() == "p") && s.words(part) != "" &&
			(parts == nil || !parts[len(parts)-1].Contains(part)) {
			parts = append(parts, part)
		}
	}
	if len(parts) < 2 {
		return []dom.Node{n}
	}
	return parts
}

// claimed returns the value of a text that is written for machines, or nil.
func claimed(text, as string) any {
	switch as {
	case asNumber:
		if found := literal.Numbers(text); len(found) == 1 {
			if value, ok := found[0].Value('.'); ok {
				return json.Number(value)
			}
		}
		return nil
	case asDate, asTime:
		return plainValue(text, as, dom.Node{})
	}
	return text
}

// plainValue converts the text of n, which may be no node. It returns nil if that can be done in no way, or in two.
func plainValue(text, as string, n dom.Node) (value any) {
	var readings []any
	text = literal.ASCIIDigits(text)
	switch as {
	case asNumber:
		if found := literal.Numbers(text); len(found) == 1 && found[0].Magnitude() == 0 {
			readings = numberReadings(found[0])
		}
	case asDate, asTime:
		if found := literal.Dates(text); len(found) == 1 {
			readings = dateReadings(found[0], as, n)
		}
	}
	if len(readings) != 1 {
		return nil
	}
	return readings[0]
}

func numberReadings(number literal.Number) (readings []any) {
	for _, mark := range []byte{'.', ','} {
		if value, ok := number.Value(mark); ok {
			readings = appendNew(readings, any(json.Number(literal.Canonical(value))))
		}
	}
	return readings
}

func dateReadings(date literal.Date, as string, n dom.Node) (readings []any) {
	var lang, clock string
	if n.OK() {
		lang = language(n.Page())
	}
	if as == asTime {
		var ok bool
		if clock, ok = date.Time(); !ok {
			return nil
		}
	}
	for _, order := range literal.Orders {
		if day, ok := date.Value(order, lang); ok {
			readings = appendNew(readings, any(day+clock))
		}
	}
	return readings
}
