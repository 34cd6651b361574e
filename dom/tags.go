package dom

import "golang.org/x/net/html/atom"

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
	if closesParagraph(tag) {
		return isBlock
	}
	return 0
}

func closesParagraph(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Details, atom.Dialog, atom.Dir,
		atom.Div, atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup,
		atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Search, atom.Section, atom.Summary, atom.Ul, atom.Pre,
		atom.Form, atom.Li, atom.Dd, atom.Dt, atom.Table, atom.Hr, atom.Listing, atom.Xmp:
		return true
	}
	return isHeading(tag)
}

func isHeading(tag atom.Atom) bool {
	switch tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return true
	}
	return false
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr, atom.Frame, atom.Keygen, atom.Basefont, atom.Bgsound:
		return true
	}
	return false
}

// holdsOnlyText reports whether markup inside the tag is text.
func holdsOnlyText(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Noscript, atom.Iframe, atom.Noframes,
		atom.Noembed, atom.Xmp:
		return true
	}
	return false
}

func belongsInHead(tag atom.Atom) bool { return flagsOf(tag) == isHidden && tag != atom.Datalist }

// boundsScope reports whether an end tag cannot reach past an open tag.
func boundsScope(tag atom.Atom) bool {
	switch tag {
	case atom.Table, atom.Td, atom.Th, atom.Caption, atom.Template, atom.Object, atom.Marquee, atom.Applet, atom.Html:
		return true
	}
	return false
}

// isStructural reports whether an inline end tag cannot close the tag.
func isStructural(tag atom.Atom) bool {
	switch tag {
	case atom.Button, atom.Select, atom.Tbody, atom.Thead, atom.Tfoot:
		return true
	}
	return flagsOf(tag) == isBlock && tag != atom.Option || boundsScope(tag)
}
