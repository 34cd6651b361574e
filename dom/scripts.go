package dom

import (
	"hash/fnv"
	"slices"
	"strings"
)

// runs reports whether a browser would run a script element.
func runs(script Node) bool {
	kind := strings.ToLower(script.Attr("type"))
	return kind == "" || kind == "module" || strings.Contains(kind, "script")
}

// ScriptShapes returns a sorted set with one number for each script that would
// run, and for each frame. Scripts that differ only in their strings, numbers
// and the length of their lists, as those from one template do, share a shape.
func (p *Page) ScriptShapes() []uint32 {
	var shapes []uint32
	buffer := make([]byte, 0, 1024)
	add := func(shape []byte) {
		h := fnv.New32a()
		h.Write(shape)
		shapes, buffer = append(shapes, h.Sum32()), shape[:0]
	}
	for script := range p.Root().Find("script") {
		if !runs(script) {
			continue
		}
		if src := script.Attr("src"); src != "" {
			add(addressShape(buffer, src))
		} else {
			add(codeShape(buffer, script.Source()))
		}
	}
	for body := range p.Root().Find("body") {
		if code := body.Attr("onload"); code != "" {
			add(codeShape(buffer, code))
		}
		break
	}
	for range p.Root().Find("iframe") {
		add(append(buffer, "iframe"...))
	}
	slices.Sort(shapes)
	return slices.Compact(shapes)
}

// addressShape keeps the words of an address that have no digits, which drops
// versions and content hashes, and leaves out the query.
func addressShape(shape []byte, address string) []byte {
	address, _, _ = strings.Cut(address, "?")
	for word := range strings.FieldsFuncSeq(address, func(r rune) bool { return strings.ContainsRune("/.-_:", r) }) {
		if !strings.ContainsAny(word, "0123456789") {
			shape = append(append(shape, word...), ' ')
		}
	}
	return shape
}

// codeShape keeps the names in code. It leaves out strings, comments, digits
// and the literals of JSON, so that embedded data of any size adds nothing.
func codeShape(shape []byte, code string) []byte {
	for i := 0; i < len(code); {
		switch c := code[i]; {
		case c == '"' || c == '\'' || c == '`':
			for i++; i < len(code) && code[i] != c && (code[i] != '\n' || c == '`'); i++ {
				if code[i] == '\\' {
					i++
				}
			}
			i++
		case c == '/' && strings.HasPrefix(code[i:], "//"):
			for i < len(code) && code[i] != '\n' {
				i++
			}
		case isWordByte(c):
			start, digits := i, false
			for ; i < len(code) && isWordByte(code[i]); i++ {
				digits = digits || code[i] <= '9' && code[i] >= '0'
			}
			if word := code[start:i]; !digits && word != "true" && word != "false" && word != "null" {
				shape = append(shape, word...)
			}
		default:
			i++
		}
	}
	return shape
}

func isWordByte(c byte) bool { return isLetter(c) || '0' <= c && c <= '9' || c == '_' || c == '$' }
