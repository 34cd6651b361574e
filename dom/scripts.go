package dom

import (
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
)

// runs reports whether a browser would run a script element.
func runs(script Node) bool {
	kind := strings.ToLower(script.Attr("type"))
	return kind == "" || kind == "module" || strings.Contains(kind, "script")
}

// Scripts yields the address, or else the code, of each script that a browser would run.
func (p *Page) Scripts() iter.Seq2[string, string] {
	return func(yield func(address, code string) bool) {
		for script := range p.Root().Find("script") {
			if runs(script) && !yield(script.Attr("src"), script.source()) {
				return
			}
		}
	}
}

// ScriptShapes returns a sorted set with one number for each thing that could make a browser show other values than the
// HTML does: a script that would run, a frame, or a style rule that hides or crosses out. Scripts that differ only in
// their data, as those from one template do, share a shape.
func (p *Page) ScriptShapes() []uint32 {
	shapes := slices.Clone(p.styles)
	buffer := make([]byte, 0, 1024)
	add := func(shape []byte) { shapes, buffer = append(shapes, Hash(shape)), shape[:0] }
	for script := range p.Root().Find("script") {
		if !runs(script) {
			continue
		}
		if src := script.Attr("src"); src != "" {
			add(addressShape(buffer, src))
		} else {
			shapes = append(shapes, recentShape(buffer, script.source()))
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

// recentShapes caches the shapes of scripts, since a site's pages share them. A script's hash picks an entry, which
// holds the upper half of that hash and then the shape.
var (
	recentShapes [1 << 12]atomic.Uint64
	recentSeed   = maphash.MakeSeed()
)

func recentShape(buffer []byte, code string) uint32 {
	sum := maphash.String(recentSeed, code)
	entry := &recentShapes[sum%uint64(len(recentShapes))]
	if known := entry.Load(); known>>32 == sum>>32 {
		return uint32(known)
	}
	shape := Hash(codeShape(buffer, code))
	entry.Store(sum>>32<<32 | uint64(shape))
	return shape
}

// Hash is FNV-1a of the texts, one after the other. Recipes store it, so it must not change.
func Hash[T string | []byte](texts ...T) uint32 {
	sum := uint32(2166136261)
	for _, text := range texts {
		for i := range len(text) {
			sum = (sum ^ uint32(text[i])) * 16777619
		}
	}
	return sum
}

// appendRuleShapes adds the selector of each rule in a style sheet that hides or crosses out.
func appendRuleShapes(shapes []uint32, css string) []uint32 {
	var shape []byte
	for rule := range strings.SplitSeq(css, "}") {
		open := strings.LastIndexByte(rule, '{')
		mayMatter := strings.Contains(rule, "none") || strings.Contains(rule, "hidden") || strings.Contains(rule, "through")
		if open < 0 || !mayMatter || flagsOfStyle(rule[open+1:]) == 0 {
			continue
		}
		shape = codeShape(shape[:0], rule[strings.LastIndexByte(rule[:open], '{')+1:open])
		shapes = append(shapes, Hash(shape))
	}
	return shapes
}

var splitsAddress = [256]bool{'/': true, '.': true, '-': true, '_': true, ':': true}

// addressShape keeps the words of an address that have no digits, which drops versions and content hashes, and leaves
// out the query.
func addressShape(shape []byte, address string) []byte {
	address, _, _ = strings.Cut(address, "?")
	for start, digits, i := 0, false, 0; i <= len(address); i++ {
		if i < len(address) && !splitsAddress[address[i]] {
			digits = digits || address[i]-'0' <= 9
			continue
		}
		if i > start && !digits {
			shape = append(append(shape, address[start:i]...), ' ')
		}
		start, digits = i+1, false
	}
	return shape
}

// codeShape keeps the names in code. It leaves out strings, comments, digits and the literals of JSON, so that embedded
// data of any size adds nothing. Of a value that is assigned or passed, it keeps whether it would pass an "if": that is
// how a template turns a script on for some pages.
func codeShape(shape []byte, code string) []byte {
	for i := 0; i < len(code); {
		start := i
		switch c := code[i]; {
		case c == '"' || c == '\'' || c == '`':
			for i++; i < len(code) && code[i] != c && (code[i] != '\n' || c == '`'); i++ {
				if code[i] == '\\' {
					i++
				}
			}
			if i++; i == start+len(`""`) && isGiven(code[:start]) {
				shape = append(shape, '!')
			}
		case c == '/' && strings.HasPrefix(code[i:], "//"):
			for i < len(code) && code[i] != '\n' {
				i++
			}
		case isWordByte[c]:
			digits := false
			for ; i < len(code) && isWordByte[code[i]]; i++ {
				digits = digits || code[i] <= '9' && code[i] >= '0'
			}
			switch word := code[start:i]; {
			case word == "false" || word == "null" || word == "0" && !strings.HasPrefix(code[i:], "."):
				if isGiven(code[:start]) {
					shape = append(shape, '!')
				}
			case !digits && word != "true":
				shape = append(shape, word...)
			}
		default:
			i++
		}
	}
	return shape
}

// isGiven reports whether the value that follows code is being assigned, or is a call's first argument.
func isGiven(code string) bool {
	code = strings.TrimRight(code, " ")
	return strings.HasSuffix(code, "=") || strings.HasSuffix(code, "(")
}

var isWordByte = func() (is [256]bool) {
	for i := range is {
		is[i] = IsLetter(byte(i)) || '0' <= i && i <= '9' || i == '_' || i == '$'
	}
	return is
}()
