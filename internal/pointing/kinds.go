package pointing

import (
	"maps"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// A Build is the kinds of element in which a page has its text. Pages of one kind are built alike.
type Build map[string]bool

// BuildOf describes a page.
func BuildOf(p *dom.Page) Build {
	b := Build{}
	for n := range p.Root().All() {
		if !n.IsText() && n.Order() > 0 && !n.Hidden() && (n.Block() || classOf(n) != "") && n.HasText() {
			b[kindOf(n.Parent())+">"+kindOf(n)] = true
		}
	}
	return b
}

func kindOf(n dom.Node) string {
	if n.Tag() == "body" {
		return "body"
	}
	return n.Tag() + "." + classOf(n)
}

// Likeness is from 0 to 1. It leaves out what both pages share with a third that is of another kind, such as the
// site's home page. That may be nil.
func (b Build) Likeness(other, third Build) float64 {
	a, c := maps.Clone(b), maps.Clone(other)
	for kind := range third {
		delete(a, kind)
		delete(c, kind)
	}
	if len(a) == 0 && third != nil {
		return b.Likeness(other, nil)
	}
	shared := 0
	for kind := range a {
		if c[kind] {
			shared++
		}
	}
	return float64(shared) / math.Sqrt(float64(max(len(a)*len(c), 1)))
}

// Place is the same for the links that stand alike in the items of a page's list.
func Place(link dom.Node) string {
	var kinds []string
	for n := link; n.Order() > 0; n = n.Parent() {
		if len(kinds) < 2 && n.Tag() != "li" && n.Tag() != "tr" {
			kinds = append(kinds, kindOf(n))
		} else {
			kinds = append(kinds, n.Tag())
		}
	}
	return strings.Join(kinds, "<")
}

var token = regexp.MustCompile(`[\pL\pN]+|.`)

// Shape returns a crawl's pattern for addresses, with a * where they differ, or "" if their paths have different depths.
// With affixes, it keeps the words with which they all begin or end a segment.
func Shape(addresses []*url.URL, affixes bool) string {
	paths := make([][]string, len(addresses))
	for i, u := range addresses {
		if paths[i] = strings.Split(u.Path, "/"); len(paths[i]) != len(paths[0]) {
			return ""
		}
	}
	segments := make([]string, len(paths[0]))
	for at := range segments {
		texts := make([]string, len(paths))
		for i := range paths {
			texts[i] = paths[i][at]
		}
		segments[at] = segmentShape(texts, affixes)
	}
	shape := strings.Join(segments, "/")
	if strings.Contains(shape, "*") {
		return shape
	}
	// The pages differ by their query, or by the route of an application.
	if addresses[0].Fragment != "" {
		route, _ := path.Split(addresses[0].Fragment)
		return shape + "#" + route + "*"
	}
	name, _, _ := strings.Cut(addresses[0].RawQuery, "=")
	if name == "" || slices.ContainsFunc(addresses, func(u *url.URL) bool { return !strings.HasPrefix(u.RawQuery, name+"=") }) {
		return ""
	}
	return shape + "?" + name + "=*"
}

func segmentShape(texts []string, affixes bool) string {
	isNumber := texts[0] != "" && strings.TrimFunc(texts[0], unicode.IsDigit) == "" // such as a year, which will change
	if !isNumber && !slices.ContainsFunc(texts, func(text string) bool { return text != texts[0] }) {
		return texts[0]
	}
	start, end := token.FindAllString(texts[0], -1), path.Ext(texts[0])
	for _, text := range texts {
		tokens, same := token.FindAllString(text, -1), 0
		for same < min(len(start), len(tokens)) && start[same] == tokens[same] {
			same++
		}
		if start = start[:same]; path.Ext(text) != end {
			end = ""
		}
	}
	if prefix := strings.Join(start, ""); affixes && !isNumber && strings.ContainsAny(prefix, "-_") {
		return prefix[:strings.LastIndexAny(prefix, "-_")+1] + "*" + end
	}
	return "*" + end
}
