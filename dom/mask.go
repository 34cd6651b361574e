package dom

import (
	"bytes"
	"strings"
)

// Masked returns the page with secrets written over, or the page itself if it has none. Those in everywhere are hidden
// in all texts and attributes, and those that inScript finds in a script are hidden in that script. A mask is as long as
// its secret, so that both pages can share their nodes: release at most one of them, when neither is in use.
func (p *Page) Masked(everywhere []string, inScript func(source string) []string) *Page {
	src, merged := mask(p.src, everywhere), mask(p.merged, everywhere)
	for script := range p.Root().Find("script") {
		secrets := inScript(script.source())
		if len(secrets) == 0 {
			continue
		}
		r, holder := script.First().raw(), &src
		if r.flags&isMerged != 0 {
			holder = &merged
		}
		*holder = (*holder)[:r.from] + mask((*holder)[r.from:r.to], secrets) + (*holder)[r.to:]
	}
	if src == p.src && merged == p.merged {
		return p
	}
	masked := &Page{
		url: p.url, nodes: p.nodes, marks: bytes.Clone(p.marks), src: src, merged: merged, charset: p.charset, bases: p.bases,
		indents: p.indents, spaces: p.spaces, styles: p.styles, handles: p.handles, format: p.format, nextLink: p.nextLink,
	}
	for i := range p.nodes {
		if r := &p.nodes[i]; r.flags&isText != 0 && r.from < r.to && p.marks[i] == p.span(r)[0] {
			masked.marks[i] = textMark(masked.span(r)[0])
		}
	}
	return masked
}

func mask(text string, secrets []string) string {
	const label = "[secret]"
	for _, secret := range secrets {
		if len(secret) >= len(label) && strings.Contains(text, secret) {
			text = strings.ReplaceAll(text, secret, label+strings.Repeat("*", len(secret)-len(label)))
		}
	}
	return text
}
