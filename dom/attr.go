package dom

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
)

// Attr is an attribute of an element.
type Attr struct{ Name, Value string }

// Attr returns the value of the attribute with that lower-case name, or "".
func (n Node) Attr(name string) string {
	value, _ := n.LookupAttr(name)
	return value
}

// LookupAttr is Attr, and also reports whether the attribute is there.
func (n Node) LookupAttr(name string) (string, bool) {
	for s, i := n.markup(), 0; i < len(s); {
		var key, value string
		if key, value, i = nextAttr(s, i); len(key) == len(name) && strings.EqualFold(key, name) {
			return unescapeAttr(value), true
		}
	}
	return "", false
}

// Attrs yields n's attributes in the order written.
func (n Node) Attrs() iter.Seq[Attr] {
	return func(yield func(Attr) bool) {
		for s, i := n.markup(), 0; i < len(s); {
			var key, value string
			if key, value, i = nextAttr(s, i); key != "" && !yield(Attr{strings.ToLower(key), unescapeAttr(value)}) {
				return
			}
		}
	}
}

// markup returns n's attributes as HTML. They are parsed only when asked for,
// since replay looks at few of them.
func (n Node) markup() string {
	r := n.raw()
	if r.flags&isText != 0 {
		return ""
	}
	return n.page.src[r.from:r.to]
}

// nextAttr reads the attribute at or after s[i]. At the end of the tag it
// returns no name, and next is the index of ">" or len(s).
func nextAttr(s string, i int) (name, value string, next int) {
	for i < len(s) && (isSpace(s[i]) || s[i] == '/') {
		i++
	}
	if i == len(s) || s[i] == '>' {
		return "", "", i
	}
	start := i
	for i++; i < len(s) && !endsName[s[i]] && s[i] != '='; {
		i++
	}
	name = s[start:i]
	if i = skipSpace(s, i); i == len(s) || s[i] != '=' {
		return name, "", i
	}
	if i = skipSpace(s, i+1); i < len(s) && (s[i] == '"' || s[i] == '\'') {
		length := strings.IndexByte(s[i+1:], s[i])
		if length < 0 {
			return name, "", len(s)
		}
		return name, s[i+1 : i+1+length], i + length + 2
	}
	for start = i; i < len(s) && !isSpace(s[i]) && s[i] != '>'; {
		i++
	}
	return name, s[start:i], i
}

// unescapeAttr leaves it to the HTML5 tokenizer, because attributes have a rule
// of their own: the "&copy" of "?a=1&copy=2" is not a character reference.
func unescapeAttr(value string) string {
	if !strings.Contains(value, "&") {
		return value
	}
	if strings.Count(value, "&") == strings.Count(value, "&amp;") {
		return strings.ReplaceAll(value, "&amp;", "&")
	}
	z := html.NewTokenizer(strings.NewReader(`<a b="` + strings.ReplaceAll(value, `"`, "&quot;") + `">`))
	z.Next()
	_, decoded, _ := z.TagAttr()
	return string(decoded)
}

var endsName = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true, '/': true, '>': true}

// urlSpace is what a browser takes out of a link's target.
var urlSpace = strings.NewReplacer("\n", "", "\r", "", "\t", "")

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f')
}

func skipSpace(s string, i int) int {
	for i < len(s) && isSpace(s[i]) {
		i++
	}
	return i
}

func trimSpace(s string) string { return strings.Trim(s, " \n\t\r\f") }
