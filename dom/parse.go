package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// Parse reads UTF-8 HTML that was loaded from url. Any input gives a page.
//
// It reads in one pass and copies no text, which makes it several times as quick as a full HTML5 parser. It gives that
// parser's tree for markup that is well nested, with or without the optional tags. Unlike it, Parse never moves or
// clones a node, so misnested formatting tags and strays in tables stay where they were written.
func Parse(url, html string) *Page { return parseHTML(url, html, false) }

// ParseXHTML is Parse for a page that was served as application/xhtml+xml. There <script/> is a whole element, no tag
// implies another, and CDATA is text. Unlike a browser, it goes on after a mistake in the XML.
func ParseXHTML(url, xhtml string) *Page { return parseHTML(url, xhtml, true) }

func parseHTML(url, html string, xml bool) *Page {
	html = strings.TrimPrefix(html, "\ufeff")
	p := parser{tree: newTree(strings.Count(html, "<")*9/8 + 8), src: html, xml: xml}
	for p.pos < len(html) {
		p.next()
	}
	p.enterBody()
	page := p.page(url, html)
	page.styles = p.styles
	if p.base != 0 {
		if base := page.Root().Resolve(Node{page, p.base}.Attr("href")); base != "" {
			page.bases = map[int32]string{0: base}
		}
	}
	if p.shadows != nil {
		return flatten(page, p.shadows)
	}
	return page
}

// parser cuts HTML into tags and text. nesting.go decides where they go.
type parser struct {
	tree
	src     string
	pos     int
	section section
	base    int32 // the first base element with an href
	styles  []uint32
	foreign int // the depth of the open svg or math element, or 0
	xml     bool
	shadows map[int32]shadowRoot // by host
	// recent caches the lookup of tag names, since a page uses few.
	recent [128]tagName
}

type tagName struct {
	written uint64 // the name's bytes, if it has fewer than eight
	tag     atom.Atom
	flags   flags
	rare    bool // refine has a rule for it
}

// next reads text up to the next tag, and that tag.
func (p *parser) next() {
	from, at := p.pos, p.pos
	for {
		length := strings.IndexByte(p.src[at:], '<')
		if at += length; length < 0 || at+1 == len(p.src) {
			at = len(p.src)
			break
		}
		if c := p.src[at+1]; IsLetter(c) || c == '/' || c == '!' || c == '?' {
			break
		}
		at++
	}
	if at > from {
		if p.section != inBody && skipSpace(p.src[:at], from) < at && p.top().tag != atom.Template {
			p.enterBody()
		}
		p.text(p.src, from, at, isEscaped)
	}
	switch rest := p.src[at:]; {
	case rest == "":
		p.pos = at
	case IsLetter(rest[1]):
		p.startTag(at + 1)
	case rest[1] == '/' && len(rest) > 2 && IsLetter(rest[2]):
		name, end := p.name(at + 2)
		if p.pos = end + 1; end == len(p.src) || p.src[end] != '>' {
			p.skipPast(end, ">")
		}
		p.end(name.tag, p.src[at+2:end])
	case strings.HasPrefix(rest, "<!--"):
		p.skipPast(at+2, "-->")
		if length := strings.Index(p.src[min(at+len("<!--"), p.pos):p.pos], "--!>"); length >= 0 {
			p.pos = at + len("<!--") + length + len("--!>")
		}
	case (p.xml || p.foreign > 0) && strings.HasPrefix(rest, cdataStart):
		p.skipPast(at, cdataEnd)
		p.text(p.src, at+len(cdataStart), at+len(strings.TrimSuffix(p.src[at:p.pos], cdataEnd)), 0)
	default:
		p.skipPast(at, ">")
	}
}

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

func (p *parser) skipPast(from int, end string) {
	if length := strings.Index(p.src[from:], end); length >= 0 {
		p.pos = from + length + len(end)
	} else {
		p.pos = len(p.src)
	}
}

// maxNameLen is more than any name that HTML defines.
const maxNameLen = 32

func (p *parser) name(from int) (name *tagName, end int) {
	var written uint64
	for end = from; end < len(p.src) && !endsName[p.src[end]]; end++ {
		written = written<<8 | uint64(p.src[end])
	}
	const spread = 0x9E3779B97F4A7C15 // Fibonacci hashing
	name = &p.recent[written*spread>>57]
	if name.written == written && end-from < 8 {
		return name, end
	}
	var lower [maxNameLen]byte
	size := copy(lower[:], p.src[from:end])
	for i, c := range lower[:size] {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	if end-from >= 8 {
		written = 0 // which no name is
	}
	tag := atom.Lookup(lower[:size])
	*name = tagName{written, tag, flagsOf(tag), hasRule(tag)}
	return name, end
}

func (p *parser) startTag(from int) {
	known, attrs := p.name(from)
	tag := known.tag
	n := node{tag: tag, nameLen: uint16(min(attrs-from, 255)), from: uint32(attrs), flags: known.flags | isUnfolded}
	end, valueEnd, isPanel := attrs, attrs, false
	for end < len(p.src) && p.src[end] != '>' {
		var name, value string
		if name, value, end = nextAttr(p.src, end); name == "" {
			break
		}
		n.flags, isPanel = n.flags|flagsOfAttr(name, value), isPanel || value == "tabpanel" && name == "role"
		if tag == atom.Base && p.base == 0 && strings.EqualFold(name, "href") {
			p.base = -1
		}
		valueEnd = end
	}
	if end == len(p.src) {
		p.pos, p.base = end, max(p.base, 0)
		return
	}
	if n.to, p.pos = uint32(end), end+1; n.flags&isHidden != 0 || known.rare {
		p.refine(&n, known.flags)
	}
	if isPanel { // a reader could open it
		n.flags &^= isHidden
	}
	opened := p.start(n, end > valueEnd && p.src[end-1] == '/')
	if p.base < 0 {
		p.base = int32(len(p.nodes) - 1)
	}
	if opened && p.foreign == 0 && holdsOnlyText(tag) {
		p.onlyText(tag)
	}
}

// onlyText reads the inside of a script, a title or the like.
func (p *parser) onlyText(tag atom.Atom) {
	from, end := p.pos, p.endTag(tag.String(), p.pos)
	if tag == atom.Script {
		end = p.scriptEnd(from, end)
	}
	switch tag {
	case atom.Title, atom.Textarea:
		p.textInside(from, end, isEscaped)
	case atom.Script, atom.Xmp:
		p.textInside(from, end, 0)
	case atom.Style:
		p.styles = appendRuleShapes(p.styles, p.src[from:end])
	}
	p.closeTo(len(p.open) - 1)
	p.skipPast(end, ">")
}

// textInside adds the text of an element that holds nothing else. In XML, that is escaped unless it is CDATA.
func (p *parser) textInside(from, end int, f flags) {
	if p.xml {
		f = isEscaped
		start, stop := strings.Index(p.src[from:end], cdataStart), strings.LastIndex(p.src[from:end], cdataEnd)
		if start >= 0 && stop >= start+len(cdataStart) {
			from, end, f = from+start+len(cdataStart), from+stop, 0
		}
	}
	p.text(p.src, from, end, f)
}

// scriptEnd skips the end tags of scripts that a script inside "<!--" writes.
func (p *parser) scriptEnd(from, end int) int {
	for commented := false; end < len(p.src); {
		part := p.src[from:end]
		for open := strings.Index(part, "<!--"); open >= 0; open = strings.Index(part, "<!--") {
			part, commented = part[open+2:], true
		}
		if !commented || strings.Contains(part, "-->") || !strings.Contains(strings.ToLower(part), "<script") {
			break
		}
		from, end = end+2, p.endTag("script", end+2)
	}
	return end
}

// endTag returns where the next end tag with that name starts.
func (p *parser) endTag(name string, from int) int {
	for {
		length := strings.Index(p.src[from:], "</")
		after := from + length + 2 + len(name)
		if length < 0 || after >= len(p.src) {
			return len(p.src)
		}
		if from += length; endsName[p.src[after]] && strings.EqualFold(p.src[from+2:after], name) {
			return from
		}
		from += 2
	}
}

func flagsOfAttr(name, value string) flags {
	switch {
	case len(name) == len("hidden") && strings.EqualFold(name, "hidden"),
		len(name) == len("popover") && name[0]|0x20 == 'p' && strings.EqualFold(name, "popover"):
		return isHidden
	case len(name) != len("style") || name[0]|0x20 != 's' || !strings.EqualFold(name, "style"):
		return 0
	}
	return flagsOfStyle(value)
}

func flagsOfStyle(declarations string) (f flags) {
	for declaration := range strings.SplitSeq(declarations, ";") {
		property, setting, _ := strings.Cut(declaration, ":")
		if property = trimSpace(property); len(property) < len("display") {
			continue
		}
		switch {
		case strings.EqualFold(property, "display") && mentions(setting, "none"),
			strings.EqualFold(property, "visibility") && (mentions(setting, "hidden") || mentions(setting, "collapse")):
			f |= isHidden
		case strings.HasPrefix(property, "text-decoration") && mentions(setting, "line-through"):
			f |= isStruck
		}
	}
	return f
}

func mentions(s, word string) bool { return strings.Contains(strings.ToLower(s), word) }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
