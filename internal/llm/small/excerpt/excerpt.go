// Package excerpt picks, from the view of a page, the few lines that a small model needs to answer about one field.
// Such a model is slow to read, and more often wrong the more that it is shown.
package excerpt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// Sizes in bytes. A small model on two cores reads about 150 a second.
const (
	// wholePage is the size up to which nothing is left out.
	wholePage = 700
	leadSize  = 350
	partSize  = 450
	listSize  = 2000
	lineSize  = 160
	// linesBefore is how many lines above the main heading may belong to it, as a brand does.
	linesBefore = 2
)

// A Page is a view whose main heading has been found.
type Page struct {
	lines   []line
	heading int
	lead    []int
}

type line struct {
	dom.Line

	// plain is the text without the targets of its links.
	plain string
	// level is that of a heading, or 0.
	level int
	// chrome is true in menus, footers and the like.
	chrome bool
}

var (
	link        = regexp.MustCompile(`!?\[([^\[\]]*)\]\(((?:[^()\s]|\([^()\s]*\))+)\)`)
	titleParts  = regexp.MustCompile(` [|–—·-] `)
	chromeNames = regexp.MustCompile(`(?i)(^|[\s_-])(nav|menu|footer|breadcrumb|cookie|sidebar|related|recommend|carousel)`)
)

// New reads the lines of a view.
func New(view []dom.Line) *Page {
	p := &Page{lines: make([]line, len(view))}
	for i, l := range view {
		p.lines[i] = line{Line: l, plain: link.ReplaceAllString(l.Text, "$1"), chrome: inChrome(l.At)}
		if marks, _, _ := strings.Cut(l.Text, " "); strings.Trim(marks, "#") == "" {
			p.lines[i].level = len(marks)
		}
	}
	p.heading = p.findHeading()
	p.lead = p.findLead()
	return p
}

// inChrome goes by tags and names, but not by those of a wrapper that holds most of the page.
func inChrome(n dom.Node) bool {
	for ; n.OK() && n.Size() < n.Page().Root().Size()/2; n = n.Parent() {
		if tag := n.Tag(); tag == "nav" || tag == "footer" || tag == "aside" || chromeNames.MatchString(names(n)) {
			return true
		}
	}
	return false
}

func names(n dom.Node) string {
	return n.Attr("class") + " " + n.Attr("id") + " " + n.Attr("itemprop") + " " + n.Attr("role")
}

// isAbout is true for what a page says about itself: its title, meta tags and structured data.
func (l line) isAbout() bool { return l.At.Order() == 0 }

func (p *Page) title() int {
	return slices.IndexFunc(p.lines, func(l line) bool { return l.isAbout() && strings.HasPrefix(l.Text, "Title: ") })
}

// findHeading returns the line that names the page's subject: a high heading, much like the title.
func (p *Page) findHeading() (best int) {
	var title, start []string
	if i := p.title(); i >= 0 {
		// The first part of a title names the page, and the last one the site.
		text := strings.TrimPrefix(p.lines[i].plain, "Title: ")
		title, start = words(text), words(titleParts.Split(text, 2)[0])
	}
	bestScore := 0.0
	for i, l := range p.lines {
		if l.isAbout() {
			break
		}
		own := words(l.plain)
		score := 3*share(own, start[:min(len(start), 3)]) + 2*share(own, title)*share(title, own)
		if score *= min(1, 12/float64(len(own)+1)); l.level > 0 {
			score += 1 + 3/float64(l.level)
		}
		// A site's logo is often the first heading.
		if isLogo := share(own, start) == 0 && startsInLink(l.At); l.chrome || isLogo {
			score /= 3
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// startsInLink reports whether the first text of a node is that of a link.
func startsInLink(n dom.Node) bool {
	for n.OK() && !n.IsText() && n.Tag() != "a" {
		var first dom.Node
		for child := range n.Children() {
			if child.Text() != "" {
				first = child
				break
			}
		}
		n = first
	}
	return n.OK() && (n.Tag() == "a" || n.Parent().Tag() == "a")
}

func (p *Page) findLead() (lead []int) {
	size := 0
	for i, l := range p.lines {
		lead = append(lead, i)
		if size += len(l.plain); size > wholePage {
			break
		}
	}
	if size <= wholePage {
		return lead
	}
	if lead = nil; p.title() >= 0 {
		lead = []int{p.title()}
	}
	next := p.heading + 1
	for next < len(p.lines) && (p.lines[next].level == 0 || p.lines[next-1].level > 0) {
		next++ // up to the next section
	}
	return append(lead, p.run(max(0, p.heading-linesBefore), next)...)
}

// run returns about leadSize bytes of the page's own lines, from one on.
func (p *Page) run(from, to int) (run []int) {
	for i, left := from, leadSize; i < to && left > 0 && !p.lines[i].isAbout(); i++ {
		if l := p.lines[i]; !l.chrome || i == p.heading {
			run, left = append(run, i), left-min(len(l.plain), lineSize)-1
		}
	}
	return run
}

// Lead returns the title, the main heading and what follows it, which is shown with every question.
func (p *Page) Lead() string { return p.text(p.lead) }

func (p *Page) text(lines []int) string {
	texts := make([]string, len(lines))
	for i, at := range lines {
		texts[i] = clip(p.lines[at].plain, 0)
	}
	return strings.Join(texts, "\n")
}

// A Part is some lines beyond the lead.
type Part struct {
	Text string
	// Links are its links, if the field asks for any.
	Links []Link
}

// A Link is called by its target or, in a list, by its text, which is much shorter.
type Link struct{ Name, Target string }

// Parts returns the lines that give any sign of holding a field, the likeliest in the first part.
// There is always one part, which may be empty. The last is what follows the lead, where a value may stand unmarked.
func (p *Page) Parts(f Field) []Part {
	passages := p.passages(f)
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(b.score, a.score) })
	var parts []Part
	if len(passages) > 0 && passages[0].score < byForm && !f.Link {
		parts = []Part{{}} // a passing mention is shown only if the lead lacks the value
	}
	shown := map[string]bool{}
	for len(parts) == 0 || len(passages) > 0 {
		// A weak sign would only distract from a strong one, so it waits for a later part.
		n, size := 0, 0
		for ; n < len(passages) && (n == 0 || size < partSize && passages[n].score >= passages[0].score/2); n++ {
			size += len(strings.Join(passages[n].texts, "\n"))
		}
		slices.SortFunc(passages[:n], func(a, b passage) int { return a.at - b.at })
		parts, passages = append(parts, join(f, passages[:n], shown)), passages[n:]
	}
	if len(p.lead) == 0 || f.Link {
		return parts
	}
	if rest := p.text(p.run(p.lead[len(p.lead)-1]+1, len(p.lines))); rest != "" {
		parts = append(parts, Part{Text: rest})
	}
	return parts
}

func join(f Field, passages []passage, shown map[string]bool) (part Part) {
	var texts []string
	for _, passage := range passages {
		if text := strings.Join(passage.texts, "\n"); !shown[text] {
			shown[text], texts = true, append(texts, text)
		}
	}
	part.Text = link.ReplaceAllStringFunc(strings.Join(texts, "\n"), func(markup string) string {
		found := link.FindStringSubmatch(markup)
		name, target := found[1], found[2]
		taken := slices.ContainsFunc(part.Links, func(l Link) bool { return l.Name == name && l.Target != target })
		if f.List && name != "" && !taken {
			markup = "[" + name + "]"
		} else {
			name = target
		}
		part.Links = append(part.Links, Link{name, target})
		return markup
	})
	return part
}

// Labelled returns what stands beside or under a label that is just the field's name, if the page has one such label.
// For a name or a title, it returns the main heading.
func (p *Page) Labelled(f Field) (value Part, ok bool) {
	name := words(f.Name)
	if f.namesPage() && len(p.lines) > 0 && p.lines[p.heading].level > 0 {
		return Part{Text: strings.TrimLeft(p.lines[p.heading].plain, "# ")}, true
	}
	for i, l := range p.lines {
		label := labelOf(l.plain)
		if l.chrome || l.isAbout() || share(words(label), name)*share(name, words(label)) < 1 {
			continue
		}
		if ok {
			return Part{}, false
		}
		texts := p.texts(f, i, len(words(label)) == len(words(l.plain)))
		if texts[0] = afterLabel(texts[0], label); texts[0] == "" {
			texts = texts[1:]
		}
		value, ok = join(f, []passage{{texts: texts}}, map[string]bool{}), len(texts) > 0
	}
	return value, ok
}

// Whole returns the rest of a value that was copied up to the point at which its line was cut.
func (p *Page) Whole(value string) string {
	start := strings.TrimSuffix(value, " …")
	if len(start) <= lineSize/2 || slices.ContainsFunc(p.lines, func(l line) bool { return strings.HasSuffix(l.plain, start) }) {
		return value
	}
	for _, l := range p.lines {
		if shown, cut := strings.CutSuffix(clip(l.plain, 0), " …"); cut && strings.HasSuffix(shown, start) {
			return l.plain[len(shown)-len(start):]
		}
	}
	return value
}

// clip returns about lineSize bytes of text from a position on, in whole words.
func clip(text string, from int) string {
	if len(text) <= lineSize {
		return text
	}
	before := ""
	if from > 0 {
		before, text = "… ", text[strings.LastIndexByte(text[:from], ' ')+1:]
	}
	if len(text) > lineSize {
		end := strings.LastIndexByte(text[:lineSize], ' ')
		if end < lineSize/2 {
			end = lineSize
		}
		text = strings.ToValidUTF8(text[:end], "") + " …"
	}
	return before + text
}
