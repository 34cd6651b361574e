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
	names := knownNames.Get().(*tagNames) //nolint:forcetypeassert // the pool holds nothing else
	defer knownNames.Put(names)
	p := parser{tree: newTree(reusedStorage(strings.Count(html, "<")*9/8 + 8)), src: html, xml: xml, names: names}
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
	names   *tagNames
}

// next reads text up to the next tag, and that tag.
func (p *parser) next() {
	src, at := p.src, p.pos
	if isSpace(src[at]) && p.section == inBody && p.top().flags&isPre == 0 {
		var broken bool
		at, broken = spaceRun(src, at)
		p.noteGap(broken)
	}
	if !startsMarkup(src, at) {
		at = p.readText(at)
	}
	switch rest := src[at:]; {
	case rest == "":
		p.pos = at
	case IsLetter(rest[1]):
		p.startTag(at + 1)
	case rest[1] == '/' && len(rest) > 2 && IsLetter(rest[2]):
		name, end := p.names.read(src, at+2)
		if p.pos = end + 1; end == len(src) || src[end] != '>' {
			p.skipPast(end, ">")
		}
		p.end(name, src[at+2:end])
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

var followsBracket = func() (does [256]bool) {
	for c := range does {
		does[c] = IsLetter(byte(c)) || c == '/' || c == '!' || c == '?'
	}
	return does
}()

func startsMarkup(s string, at int) bool {
	return at+1 < len(s) && s[at] == '<' && followsBracket[s[at+1]]
}

// readText adds the text up to the next markup, and returns where that is.
func (p *parser) readText(from int) (end int) {
	for end = from; ; end++ {
		length := strings.IndexByte(p.src[end:], '<')
		if end += length; length < 0 {
			end = len(p.src)
			break
		}
		if startsMarkup(p.src, end) {
			break
		}
	}
	if p.section != inBody && skipSpace(p.src[:end], from) < end && p.top().tag != atom.Template {
		p.enterBody()
	}
	p.text(p.src, from, end, isEscaped)
	return end
}

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

func (p *parser) skipPast(from int, end string) {
	if length := strings.Index(p.src[from:], end); length >= 0 {
		p.pos = from + length + len(end)
	} else {
		p.pos = len(p.src)
	}
}

func (p *parser) startTag(from int) {
	src := p.src
	known, attrs := p.names.read(src, from)
	tag, is := known.tag, known.traits
	n := node{tag: tag, nameLen: uint16(min(attrs-from, 255)), from: uint32(attrs), class: noClass}
	n.flags = known.flags | isUnfolded
	end, valueEnd, isPanel := attrs, attrs, false
	for end < len(src) && src[end] != '>' {
		var name, value string
		if name, value, end = nextAttr(src, end); name == "" {
			break
		}
		switch valueEnd = end; shortName(name) {
		case 'c' | 5<<8:
			if n.class == noClass && isNamed(name, "class") {
				n.noteClass(src[:end], value)
			}
		case 's' | 5<<8:
			if isNamed(name, "style") {
				n.flags |= flagsOfStyle(value)
			}
		case 'h' | 6<<8, 'p' | 7<<8:
			if isNamed(name, "hidden") || isNamed(name, "popover") {
				n.flags |= isHidden
			}
		case 'r' | 4<<8:
			isPanel = isPanel || value == "tabpanel" && name == "role"
		}
	}
	if end == len(src) {
		p.pos = end
		return
	}
	if n.to, p.pos = uint32(end), end+1; n.flags&isHidden != 0 || is&hasStyleRule != 0 {
		p.refine(&n, known.flags)
	}
	if isPanel { // a reader could open it
		n.flags &^= isHidden
	}
	opened := p.start(&n, is, end > valueEnd && src[end-1] == '/')
	if tag == atom.Base && p.base == 0 {
		if _, ok := lookupAttr(src[attrs:end], "href"); ok {
			p.base = int32(len(p.nodes) - 1)
		}
	}
	if opened && is&holdsOnlyText != 0 && p.foreign == 0 {
		p.onlyText(tag)
	}
}

// shortName is a name's first letter in lower case, and its length above that.
func shortName(name string) int { return int(name[0]|0x20) | len(name)<<8 }

func isNamed(written, name string) bool {
	return written == name || len(written) == len(name) && strings.EqualFold(written, name)
}

// noteClass keeps the place of a class attribute's value, with which or with whose closing quote src ends.
func (n *node) noteClass(src, value string) {
	at := len(src) - len(value) - int(n.from)
	if value != "" && value[len(value)-1] != src[len(src)-1] {
		at--
	}
	if n.class = 0; at+len(value) < noClass {
		n.class, n.classLen = uint16(at), uint16(len(value))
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
