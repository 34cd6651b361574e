package dom

import (
	"sync"

	"golang.org/x/net/html/atom"
)

// traits are what the rules of nesting say of a tag.
type traits uint16

const (
	closesParagraph traits = 1 << iota
	heading
	void
	holdsOnlyText  // markup inside it is text
	boundsScope    // no end tag reaches past it
	structural     // an inline end tag cannot close it
	endsItemSearch // a new item does not close one outside it
	boundsForm     // the end tag of a form cannot close it
	isTable
	isTemplate
	isList
	hasStartRule // in applyStartRule
	hasEndRule   // its end tag may do something else than close it, even if it is the open element
	hasStyleRule // in refine
)

var blocks = []atom.Atom{
	atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Details, atom.Dialog, atom.Dir,
	atom.Div, atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup,
	atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Search, atom.Section, atom.Summary, atom.Ul, atom.Pre,
	atom.Form, atom.Li, atom.Dd, atom.Dt, atom.Table, atom.Hr, atom.Listing, atom.Xmp,
	atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
}

var tagTraits = func() map[atom.Atom]traits {
	all := map[atom.Atom]traits{}
	give := func(t traits, tags ...atom.Atom) {
		for _, tag := range tags {
			all[tag] |= t
		}
	}
	const firm = structural | endsItemSearch | boundsForm
	give(closesParagraph|firm, blocks...)
	give(heading, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6)
	give(void, atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr, atom.Frame, atom.Keygen, atom.Basefont, atom.Bgsound)
	give(holdsOnlyText, atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Noscript, atom.Iframe, atom.Noframes,
		atom.Noembed, atom.Xmp)
	give(boundsScope|firm, atom.Table, atom.Td, atom.Th, atom.Caption, atom.Template, atom.Object, atom.Marquee,
		atom.Applet, atom.Html)
	give(firm, atom.Button, atom.Select, atom.Tbody, atom.Thead, atom.Tfoot, atom.Br, atom.Tr, atom.Legend, atom.Body,
		atom.Iframe)
	give(isTable, atom.Table)
	give(isTemplate, atom.Template)
	give(isList, atom.Ul, atom.Ol)
	give(hasStartRule, atom.Html, atom.Head, atom.Body, atom.Td, atom.Th, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot,
		atom.Caption, atom.Colgroup, atom.Col, atom.Li, atom.Dd, atom.Dt, atom.Optgroup, atom.A, atom.Option, atom.Button)
	give(hasEndRule, 0, atom.Html, atom.Head, atom.Body, atom.Table, atom.Template)
	give(hasStyleRule, atom.Dialog, atom.Rp, atom.Rt, atom.Desc, atom.Video, atom.Audio, atom.Canvas, atom.Meter,
		atom.Progress)
	all[atom.Div] &^= endsItemSearch
	all[atom.Address] &^= endsItemSearch
	all[atom.P] &^= endsItemSearch | boundsForm
	return all
}()

func traitsOf(tag atom.Atom) traits { return tagTraits[tag] }

// flagsOf returns how a browser's own style sheet shows a tag.
func flagsOf(tag atom.Atom) flags {
	switch tag {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Title, atom.Meta, atom.Link,
		atom.Base, atom.Noframes, atom.Noembed, atom.Datalist:
		return isHidden
	case atom.Del, atom.S, atom.Strike:
		return isStruck
	case atom.Br, atom.Tr, atom.Td, atom.Th, atom.Caption, atom.Option, atom.Legend, atom.Body, atom.Iframe:
		return isBlock
	}
	if traitsOf(tag)&closesParagraph != 0 {
		return isBlock
	}
	return 0
}

func isHeading(tag atom.Atom) bool {
	return tag == atom.H1 || tag == atom.H2 || tag == atom.H3 || tag == atom.H4 || tag == atom.H5 || tag == atom.H6
}

func belongsInHead(tag atom.Atom) bool { return flagsOf(tag) == isHidden && tag != atom.Datalist }

// A tagName is all that is known of a name.
type tagName struct {
	written uint64 // its bytes, if it has fewer than wordSize
	tag     atom.Atom
	flags   flags
	traits  traits
}

// tagNames caches the lookup of names, since pages use few. The last entry is for a name that cannot be kept.
type tagNames [1<<nameBits + 1]tagName

const (
	nameBits = 9
	// maxNameLen is more than any name that HTML defines.
	maxNameLen = 32
)

var knownNames = sync.Pool{New: func() any { return new(tagNames) }}

// read returns the name at s[from], which is valid until the next call, and where it ends.
func (names *tagNames) read(s string, from int) (name *tagName, end int) {
	if from+wordSize <= len(s) {
		word := wordAt(s, from)
		size := firstOf(bytesBelow(word, '0') | bytesEqual(word, '>'))
		if end = from + size; size < wordSize && endsName[s[end]] {
			const spread = 0x9E3779B97F4A7C15 // Fibonacci hashing
			written := word & (1<<(8*size&63) - 1)
			if name = &names[written*spread>>(64-nameBits)]; name.written != written {
				*name = lookUpName(s[from:end], written)
			}
			return name, end
		}
	}
	for end = from; end < len(s) && !endsName[s[end]]; {
		end++
	}
	name = &names[len(names)-1]
	*name = lookUpName(s[from:end], 0)
	return name, end
}

func lookUpName(name string, written uint64) tagName {
	var lower [maxNameLen]byte
	size := copy(lower[:], name)
	for i, c := range lower[:size] {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	tag := atom.Lookup(lower[:size])
	return tagName{written, tag, flagsOf(tag), traitsOf(tag)}
}
