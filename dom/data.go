package dom

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"
)

// The tags of the top elements of Page.Data.
const (
	linkedDataTag = "json-ld"
	stateTag      = "json"
)

const (
	maxDataDepth   = 48
	maxAssignments = 64 // tried in one script; each may be read to the script's end
)

// Data returns the JSON in the page's scripts as a page of its own, so that
// whatever finds a value in markup finds it there too. Each key is an element,
// repeated for each item of an array, with "@type" as its class. Each script
// is a "json-ld" element, or a "json" element whose class is the script's id
// or the variable that the JSON is assigned to.
func (p *Page) Data() *Page {
	p.dataOnce.Do(func() {
		b := NewBuilder(p.Root().First().baseOr(p.url))
		b.data = true
		for script := range p.Root().Find("script") {
			switch kind := strings.ToLower(script.Attr("type")); {
			case strings.Contains(kind, "ld+json"):
				b.escaped = true
				b.value(linkedDataTag, "", gjson.Parse(script.Source()), 0)
				b.escaped = false
			case strings.Contains(kind, "json"):
				b.value(stateTag, script.Attr("id"), gjson.Parse(script.Source()), 0)
			case runs(script):
				b.assignments(script.Source())
			}
		}
		p.data = b.Page()
	})
	return p.data
}

func (n Node) baseOr(url string) string {
	if !n.OK() {
		return url
	}
	return n.base()
}

var assignment = regexp.MustCompile(`([\w$]+)["']?\]?\s*=\s*$`)

func (b *Builder) assignments(source string) {
	for tries := 0; tries < maxAssignments; {
		at := strings.IndexAny(source, "{[")
		if at < 0 {
			return
		}
		before, rest := source[max(0, at-80):at], source[at:]
		source = rest[1:]
		if !strings.HasSuffix(trimSpace(before), "=") || !strings.Contains(rest[:min(len(rest), 40)], `"`) {
			continue
		}
		tries++
		var value json.RawMessage
		if name := assignment.FindStringSubmatch(before); name != nil && json.NewDecoder(strings.NewReader(rest)).Decode(&value) == nil {
			b.value(stateTag, name[1], gjson.Parse(rest[:len(value)]), 0)
			source = rest[len(value):]
		}
	}
}

func (b *Builder) value(key, class string, v gjson.Result, depth int) {
	switch {
	case v.Type == gjson.Null || depth > maxDataDepth || key == "":
		return
	case v.IsArray():
		v.ForEach(func(_, item gjson.Result) bool {
			if item.IsArray() {
				b.Open(key, nil, State{Block: true})
				b.value("item", "", item, depth+1)
				b.Close()
			} else {
				b.value(key, class, item, depth+1)
			}
			return true
		})
		return
	}
	if v.IsObject() && class == "" {
		class = v.Get(`\@type`).Str
	}
	var attrs []Attr
	if class != "" {
		attrs = []Attr{{"class", class}}
	}
	b.Open(key, attrs, State{Block: true})
	switch v.Type {
	case gjson.JSON:
		v.ForEach(func(key, item gjson.Result) bool {
			if key.Str != "@type" && key.Str != "@context" {
				b.value(key.Str, "", item, depth+1)
			}
			return true
		})
	case gjson.String:
		// An address keeps its "&copy=1".
		if b.escaped && !isAddress(v.Str) {
			v.Str = html.UnescapeString(v.Str)
		}
		b.Text(v.Str)
	default:
		b.Text(v.Raw)
	}
	b.Close()
}
