package crawl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const (
	nextWords = `next|older|weiter|nächste|vor(wärts)?|suivante?s?|siguientes?|seguinte|próxim[ao]|successiv[ao]|` +
		`avanti|volgende|nästa|neste|næste|seuraava|następna|dalej|další|sonraki|` +
		`далее|следующая|вперёд|次へ|次のページ|下一页|下一頁|다음`
	// maxLabelNodes is the size of the largest element that can be a control.
	maxLabelNodes = 16
)

var (
	nextLabel = regexp.MustCompile(`(?i)^(go to (the )?)?((page|p[aá]gina) )?(` + nextWords + `)` +
		`( (page|seite|p[aá]gina|strona|sida|страница|results|posts|entries|items|\d+)){0,2}$`)
	nextArrow = regexp.MustCompile(`^[>›→⟩▶►❯]$`)
	nextClass = regexp.MustCompile(`(?i)(^|[\s_-])next(page|btn|button)?($|[\s_-])`)
	// callsIt finds the label in such as `the "Older" link` and `the Onward button`.
	callsIt = regexp.MustCompile(`["“„«]([^"“”«»]+)["”“»]|(?:^|\s)['‘]([^'’]+)['’]|(?i:the) (.+?) (?:button|link)\b|` +
		`(?:labell?ed|named|called|says) (.+)`)
	// otherWidget marks a control that pages through something other than the listing.
	otherWidget = regexp.MustCompile(`(?i)carousel|slider|slideshow|slick|swiper|splide|owl-|lightbox|gallery|datepicker`)
	pagerClass  = regexp.MustCompile(`(?i)pagin|pager|paging`)
	// switchedOff matches a whole class, and so not Tailwind's disabled:opacity-50.
	switchedOff = regexp.MustCompile(`(?i)(^|\s)[\w-]*(disabled|inactive)(\s|$)`)
)

// labelsIn returns what an instruction may call the control.
func labelsIn(instruction string) (labels []string) {
	for _, m := range callsIt.FindAllStringSubmatch(instruction, -1) {
		labels = append(labels, strings.Trim(strings.Join(m[1:], ""), `"'“”‘’. `))
	}
	return labels
}

// How surely an element is the crawl's Next.
const (
	byLook = iota + 1
	byWord
	byName
)

// rank says how surely an element is a Next, or returns 0. A text that the task gives is the only one that counts.
func (v *visit) rank(n dom.Node) int {
	if v.Next != nil && v.Next.Text != "" {
		if named(n, v.Next.Text) {
			return byName
		}
		return 0
	}
	switch {
	case slices.ContainsFunc(v.labels, func(label string) bool { return named(n, label) }):
		return byName
	case slices.ContainsFunc(namesOf(n), func(name string) bool { return nextLabel.MatchString(strings.Trim(name, arrows)) }):
		return byWord
	case nextArrow.MatchString(n.Text()), len(n.Text()) <= len("»") && nextClass.MatchString(n.Attr("class")+" "+n.Attr("id")):
		return byLook
	}
	return 0
}

func isControl(n dom.Node) bool {
	switch n.Tag() {
	case "a", "button":
		return true
	case "input":
		return slices.Contains([]string{"button", "submit", "image"}, strings.ToLower(n.Attr("type")))
	}
	return n.Attr("role") == "button" || n.Attr("role") == "link" || n.HasAttr("onclick") || n.HasAttr(page.Clickable)
}

// nextButton returns the control that turns the page, or no node if there is none or it is switched off. With links
// unset it passes over those that have an address, which are followed and not pressed.
func (v *visit) nextButton(p *dom.Page, links bool) (best dom.Node) {
	bestScore := 0
	for n := range p.Root().All() {
		if n.IsText() || n.Size() > maxLabelNodes || n.Hidden() || !isControl(n) {
			continue
		}
		score := 4 * v.rank(n)
		if score == 0 || !links && v.leadsAway(n) {
			continue
		}
		inPager, inWidget := placeOf(n)
		if inWidget && !inPager {
			continue
		}
		// One that is switched off still wins, so that the end of a list leads to no other control.
		if inPager {
			score += 2
		}
		if !isOff(n) {
			score++
		}
		if score >= bestScore {
			best, bestScore = n, score
		}
	}
	if !best.OK() || isOff(best) {
		return dom.Node{}
	}
	return best
}

func (v *visit) leadsAway(n dom.Node) bool {
	u := parseLink(n.Resolve(n.Attr("href")))
	return n.Tag() == "a" && u != nil && identify(u) != identifyText(task.WithoutBody(n.Page().URL()))
}

func placeOf(n dom.Node) (inPager, inWidget bool) {
	for ; n.OK() && n.Tag() != "body" && !inWidget; n = n.Parent() {
		names := n.Attr("class") + " " + n.Attr("id") + " " + n.Attr("aria-label") + " " + n.Attr("aria-roledescription")
		if inWidget = otherWidget.MatchString(names); !inWidget {
			inPager = inPager || pagerClass.MatchString(names)
		}
	}
	return inPager, inWidget
}

// isOff looks at the control and at its wrappers.
func isOff(n dom.Node) bool {
	for text := n.Text(); n.OK() && n.Size() <= maxLabelNodes && n.Text() == text; n = n.Parent() {
		if n.HasAttr("disabled") || n.Attr("aria-disabled") == "true" || switchedOff.MatchString(n.Attr("class")) {
			return true
		}
	}
	return false
}

// mentionsNext reports whether a page has a text that a script may have made into a Next.
func (v *visit) mentionsNext(p *dom.Page) bool {
	for n := range p.Root().Find(dom.TextTag) {
		if up := n.Parent(); !n.Hidden() && up.Size() <= maxLabelNodes && !isControl(up) && v.rank(up) > byLook && !isOff(up) {
			return true
		}
	}
	return false
}
