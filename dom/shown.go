package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// refine settles whether an element is shown, for the few that have a rule or seem to be hidden. byTag is what flagsOf
// says of it.
func (p *parser) refine(n *node, byTag flags) {
	switch n.tag {
	case atom.Template:
		if p.attachShadow(*n) {
			n.flags &^= isHidden
		}
	case atom.Dialog:
		if _, open := lookupAttr(p.src[n.from:n.to], "open"); !open {
			n.flags |= isHidden
		}
	case atom.Rp:
		n.flags |= isHidden
	case atom.Rt:
		n.flags |= isBlock
	case atom.Desc:
		if p.foreign > 0 {
			n.flags |= isHidden
		}
	case atom.Video, atom.Audio, atom.Canvas, atom.Meter, atom.Progress:
		n.flags |= isReplaced
	}
	// The element's own style goes before the browser's.
	if n.flags&^byTag&isHidden != 0 {
		if style := p.attr(*n, "style"); flagsOfStyle(style)&isHidden == 0 && setsDisplay(style) {
			n.flags &^= isHidden
		}
	}
}

func (p *parser) attr(n node, name string) string {
	value, _ := lookupAttr(p.src[n.from:n.to], name)
	return value
}

func setsDisplay(declarations string) bool {
	for declaration := range strings.SplitSeq(declarations, ";") {
		if property, setting, _ := strings.Cut(declaration, ":"); strings.EqualFold(trimSpace(property), "display") {
			return trimSpace(setting) != ""
		}
	}
	return false
}

func flagsOfStyle(declarations string) (f flags) {
	for rest := declarations; len(rest) > len("display:"); {
		declaration := rest
		if end := strings.IndexByte(rest, ';'); end >= 0 {
			declaration, rest = rest[:end], rest[end+1:]
		} else {
			rest = ""
		}
		if declaration = declaration[skipSpace(declaration, 0):]; declaration == "" {
			continue
		}
		if first := declaration[0] | 0x20; first == 'd' || first == 'v' || first == 't' {
			f |= flagsOfDeclaration(declaration)
		}
	}
	return f
}

func flagsOfDeclaration(declaration string) flags {
	property, setting, _ := strings.Cut(declaration, ":")
	switch property = trimSpace(property); {
	case strings.EqualFold(property, "display") && mentions(setting, "none"),
		strings.EqualFold(property, "visibility") && (mentions(setting, "hidden") || mentions(setting, "collapse")):
		return isHidden
	case strings.HasPrefix(property, "text-decoration") && mentions(setting, "line-through"):
		return isStruck
	}
	return 0
}

func mentions(s, word string) bool { return strings.Contains(strings.ToLower(s), word) }
