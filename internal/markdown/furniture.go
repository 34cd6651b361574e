package markdown

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
)

var (
	// furnitureName matches a class or an id that names what surrounds a text, as a whole word of it.
	furnitureName = regexp.MustCompile(`(?i)(^|[\s_-])(nav|navbar|navigation|navheader|navfooter|menu|breadcrumbs?|sidebar|` +
		`sphinxsidebar|masthead|topbar|toolbar|pagination|pager|share|sharing|social|newsletter|subscribe|related|` +
		`recommended|promo|ads?|advert|advertisement|sponsored|comments|disqus|popup|modal|skip-?link|editsection|` +
		`footer|site-header)($|[\s_-])`)
	// modifier matches a name that says what stands beside an element, or what it is about.
	modifier    = regexp.MustCompile(`(?i)\S*\b(no|not|has|with|without|tag|category)[_-]\S*`)
	consentName = regexp.MustCompile(`(?i)cookie|consent|gdpr|onetrust|didomi|usercentrics|(^|\s)(cc-window|cmp)`)
	consentText = regexp.MustCompile(`(?i)(\b(uses?|using|accept|allow|reject|manage|verwende[nt]|nutz(en|t)|utilis\w+|` +
		`utiliza\w*|usa\w*|gebruik\w*)\b[^.!?]{0,30}\bcookies\b|\bcookie (settings|preferences|consent)|we value your privacy)`)
	consentAnswer = regexp.MustCompile(`(?i)\b(accept\w*|agree|allow|ok|okay|got it|dismiss|decline|reject|consent|akzept\w+|` +
		`zustimmen|acept\w+|accett\w+|akkoord|understand)\b`)
)

// maxNotice is the most letters that a cookie banner, a bot check or a request to sign in is taken to have.
const maxNotice = 700

func isMain(n *html.Node) bool { return is(n, "main") || attr(n, "role") == "main" }

func isContent(n *html.Node) bool { return isMain(n) || is(n, "article") }

// removeFurniture takes out navigation, banners and controls. Names mislead, as in a wrapper called "with-sidebar", so
// whatever holds the page's heading or most of its prose stays.
func removeFurniture(body *html.Node) {
	all := measureAll(body)
	remove(body, func(n *html.Node) bool { return isConsent(n, all[n]) })
	all = measureAll(body)
	spine := map[*html.Node]bool{}
	for n := range body.Descendants() {
		if isMain(n) || is(n, "h1") && all[n].linked == 0 && all[body].prose() > 0 {
			for ; n != nil && !spine[n]; n = n.Parent {
				spine[n] = true
			}
		}
	}
	remove(body, func(n *html.Node) bool {
		a := all[n]
		switch {
		case around(n.Parent, func(n *html.Node) bool { return is(n, "pre", "code") }) != nil:
			return is(n, "button") || strings.Contains(attr(n, "class"), "lineno")
		case is(n, "button"):
			return !isHeading(n.Parent) && !is(n.Parent, "dt") // there it is the title of a section that folds
		case is(n, "a") && attr(n, "href") != "":
			return a.letters == 0 && first(n, "img") == nil || strings.HasPrefix(strings.ToLower(textOf(n)), "skip to ")
		case attr(n, "aria-hidden") == "true" && a.letters < 20:
			// An icon, unless it is a figure that a screen reader is told in other words.
			return !strings.ContainsAny(textOf(n), "0123456789") || around(n.Parent, isHeading) != nil
		case spine[n] && (!isLandmark(n) || first(n, "main", "article") != nil || is(n, "header")):
			return false
		case isLandmark(n):
			return true
		case strings.Contains(strings.ToLower(attr(n, "class")+" "+attr(n, "id")), "menu") && a.linked == 0 && a.letters >= 10:
			return false // a restaurant's
		}
		return isNamedFurniture(n) && (2*a.prose() < all[body].prose() || a.prose() < maxNotice/4)
	})
}

// isLandmark reports whether the page itself says that an element is not its text.
func isLandmark(n *html.Node) bool {
	switch attr(n, "role") {
	case "navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog", "menu", "menubar", "toolbar":
		return true
	}
	inContent := func(n *html.Node) bool { return isContent(n) || is(n, "section", "blockquote", "figure") }
	return is(n, "nav", "dialog", "search") || attr(n, "aria-modal") == "true" ||
		is(n, "header", "footer", "aside") && around(n.Parent, inContent) == nil
}

func isNamedFurniture(n *html.Node) bool {
	if !is(n, "div", "section", "aside", "ul", "ol", "form", "table", "header", "footer", "p", "span") {
		return false
	}
	if is(n, "span", "p") && !strings.Contains(attr(n, "class"), "editsection") &&
		!strings.Contains(attr(n, "class"), "breadcrumb") {
		return false
	}
	// A manual names each section after its heading, which may be "Navigation" or "Comments".
	id := attr(n, "id")
	if is(n, "section") || strings.Contains(" "+attr(n, "class"), " sect") {
		id = ""
	}
	return furnitureName.MatchString(modifier.ReplaceAllString(attr(n, "class")+" "+id, " "))
}

// isConsent reports whether an element is a notice about cookies, by its name and words or by its words and buttons.
func isConsent(n *html.Node, a amount) bool {
	if !is(n, "div", "section", "aside", "form", "p", "dialog") || a.letters == 0 || a.letters > 4*maxNotice {
		return false
	}
	named := consentName.MatchString(attr(n, "class") + " " + attr(n, "id") + " " + attr(n, "aria-label"))
	if !named && (a.letters > maxNotice || first(n, "h1", "main", "article", "pre") != nil) {
		return false
	}
	if !consentText.MatchString(textOf(n)) {
		return false
	}
	for control := range n.Descendants() {
		if is(control, "button", "a") && consentAnswer.MatchString(textOf(control)) && measure(control).letters < 30 {
			// It is the smallest element that has both, so nothing beside the notice goes with it.
			holdsIt := func(child *html.Node) bool { return isConsent(child, measure(child)) }
			return named || !slices.ContainsFunc(slices.Collect(n.ChildNodes()), holdsIt)
		}
	}
	return named && a.letters < maxNotice && around(n, isContent) == nil && first(n, "h1", "main", "article") == nil
}

var (
	botCheck = regexp.MustCompile(`(?i)checking (if the site|your browser)|verify(ing)? (that )?you are (a )?human|` +
		`are you a robot|unusual traffic|^just a moment|(complete|solve) the (captcha|security check)|^access denied`)
	notYet = regexp.MustCompile(`(?i)(enable|turn on|requires?|needs?) javascript|` +
		`javascript (is|must be) (required|disabled|enabled)|` +
		`^(loading|please wait|redirecting)\b[^.]{0,30}\W*$`)
	notFound = regexp.MustCompile(`(?i)^(error )?(404\b|(page )?not found)`)
)

// checkText returns a fault unless main is a text, and not only a notice, a heading or a menu.
func checkText(p *dom.Page, main *html.Node) error {
	const fewest, short, index = 12, 250, 3
	a := measure(main)
	if a.letters > maxNotice && a.prose() > short {
		return nil
	}
	text := textOf(main)
	hasPassword := false
	for field := range p.Root().Find("input") {
		hasPassword = hasPassword || strings.EqualFold(field.Attr("type"), "password") && !field.Hidden()
	}
	code, what := fault.NoRecord, "the page has no main text"
	isIndex := a.links >= index && (a.headed > 0 || around(main, isContent) != nil)
	switch brief := a.prose() < short; {
	case brief && botCheck.MatchString(text):
		code, what = fault.Blocked, "the page is a bot check"
	case brief && hasPassword && (a.prose() < short/2 || first(main, "form") != nil):
		code, what = fault.LoginWall, "the page asks for a login"
	case brief && !isIndex && (notYet.MatchString(text) || notFound.MatchString(text) ||
		a.headed == 0 && consentText.MatchString(text)):
	case a.prose() >= fewest, isIndex:
		return nil
	}
	if text == "" {
		return fault.New(code, "%s", what)
	}
	return fault.New(code, "%s; it says %.120q", what, text)
}
