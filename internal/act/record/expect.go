package record

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A line is a text that has come up after an action.
type line struct {
	text    string
	element outline.Element
	// notice is set for a message, and listed for a text of a table.
	notice, listed bool
	// on is the page that showed it, and nil for a dialog of the browser.
	on *outline.Outline
}

// gap stands in a line for what differs from row to row.
const gap = "\x00"

// answer returns the texts that an action has brought up, in order.
func (a *action) answer() (lines []line) {
	for _, e := range a.said {
		if e.Kind == page.Alerted {
			lines = append(lines, line{text: dom.Squeeze(e.Value), notice: true})
		}
	}
	had := map[string]bool{}
	for _, e := range a.on.Elements {
		had[e.Name] = true
	}
	for _, v := range a.after {
		for _, e := range v.Elements {
			const longest = 400
			said := slices.Contains([]string{"text", "heading", "alert", "status", "listitem", "clickable"}, e.Role) || e.Dialog()
			if !said || had[e.Name] || len(e.Name) > longest || !strings.ContainsFunc(e.Name, unicode.IsLetter) ||
				outline.Around(e.Node, "navigation").OK() || inLabel(e.Node) {
				continue
			}
			had[e.Name] = true
			l := line{text: e.Name, element: e, notice: isNotice(e), listed: outline.Around(e.Node, "row").OK(), on: v.Outline}
			for link := range e.Node.Find("a") {
				if link.HasText() && link.Text() != l.text {
					l.text = strings.Replace(l.text, link.Text(), gap, 1)
				}
			}
			lines = append(lines, l)
		}
	}
	return lines
}

func (l line) succeeds() bool {
	return successWord.MatchString(l.text) && !outcome.Negative(l.text) && (l.on == nil || !l.element.ErrorMessage())
}

// announced reports whether the site has said that an action succeeded.
func (a *action) announced() bool {
	return slices.ContainsFunc(a.answer(), func(l line) bool { return l.notice && l.succeeds() })
}

// refused reports whether the site has turned an action down, and with what words if it showed any.
func (a *action) refused() (words string, refused bool) {
	stays := slices.ContainsFunc(a.on.Where(outline.Element.Field), func(e outline.Element) bool {
		return !searches(e) && len(a.last().LookAlikes(e)) > 0
	})
	for _, l := range a.answer() {
		if (l.on == nil || stays && !l.listed) && !a.announced() &&
			(l.on != nil && l.element.ErrorMessage() || l.notice && outcome.Negative(l.text)) {
			return l.text, true
		}
	}
	return "", a.sent(func(q *request) bool {
		return q.writes && !q.Prelude() && (q.Status >= http.StatusBadRequest || q.Refusal != "")
	})
}

// varying matches what a site generates: quotations, numbers, codes and addresses, and the ends of sentences.
var varying = regexp.MustCompile(`\{\{.*?\}\}|“[^”]*”|„[^“]*“|"[^"]*"|«[^»]*»|(^|\s)['‘][^'’]*['’]|「[^」]*」|\S+@\S+|` +
	`[A-Za-z#\d_/-]*\d[A-Za-z\d_/.,:-]*( ?[AaPp]\.?[Mm]\b\.?)?|[.!?:;…](\s|$)|[。！？()]`)

// fragments returns the parts of a text that will be the same for every row.
func (c *composer) fragments(text string, a *action) (parts []string) {
	var variables []outline.Variable
	for _, name := range c.row.Names() {
		value, _ := c.row.Text(name)
		variables = append(variables, outline.Variable{Name: "v", Value: value, Named: len(value) > 1})
	}
	// A message may also name the record as it was before.
	for _, v := range c.views {
		if document(v.Outline) == document(a.on) {
			for _, e := range v.Where(outline.Element.Field) {
				if old := (outline.Variable{Name: "v", Value: e.Value()}); !slices.Contains(variables, old) &&
					!successWord.MatchString(old.Value) {
					variables = append(variables, old)
				}
			}
		}
	}
	for _, password := range c.passwords {
		text = strings.ReplaceAll(text, password, gap)
	}
	for _, d := range slices.Backward(literal.Dates(text)) {
		text = text[:d.From] + gap + text[d.To:]
	}
	for part := range strings.SplitSeq(varying.ReplaceAllString(outline.NewMask(variables).Text(text), gap), gap) {
		const shortest = 4 // bytes
		if part = strings.TrimFunc(part, func(r rune) bool { return !unicode.IsLetter(r) }); len(part) >= shortest {
			parts = append(parts, part)
		}
	}
	return parts
}

// longest returns the longest fragment of a text, or "".
func (c *composer) longest(text string, a *action) string {
	return slices.MaxFunc(append(c.fragments(text, a), ""), func(x, y string) int { return len(x) - len(y) })
}

// gist cuts a fragment down to its word of success and the plain words around that, as a name may stand further off.
func gist(fragment string) string {
	words := strings.Fields(fragment)
	from := slices.IndexFunc(words, successWord.MatchString)
	if from < 0 {
		return fragment
	}
	plain := func(w string) bool { return w == strings.ToLower(w) }
	to := from + 1
	for to < len(words) && plain(words[to]) && !strings.HasSuffix(words[to-1], ",") &&
		(successWord.MatchString(words[to]) || from == 0 && to < 2) {
		to++
	}
	for lead := 0; from > 0 && lead < 2 && (plain(words[from-1]) || from == 1 && lead == 0); lead++ {
		from--
	}
	return strings.TrimRight(strings.Join(words[from:to], " "), ",")
}

// expectation returns what shows that the site has taken a commit, and did not hold before it. It is nil if nothing does.
func (c *composer) expectation(a *action) *task.Condition {
	if _, refused := a.refused(); refused || a.method == page.Download {
		return nil
	}
	lines := a.answer()
	familiar := func(l line) bool {
		return slices.ContainsFunc(c.views, func(v view) bool { return v.at.Before(a.at) && strings.Contains(v.Text(), l.text) })
	}
	wordsOf := func(fits func(line) bool) *task.Condition {
		for _, l := range lines {
			if text := c.wordsIn(l, a); fits(l) && text != "" {
				return &task.Condition{Text: text}
			}
		}
		return nil
	}
	// What a page says while it waits is gone by the end.
	lasts := func(l line) bool {
		return !l.listed && !familiar(l) && !outcome.Negative(l.text) &&
			(l.on == nil || strings.Contains(a.last().Text(), l.element.Name))
	}
	return cmp.Or(
		wordsOf(func(l line) bool { return l.notice && l.succeeds() }),
		wordsOf(func(l line) bool {
			return l.succeeds() && !l.listed && !familiar(l) &&
				(strings.Contains(l.text, " ") || !a.navigated() || l.element.Role == "heading")
		}),
		wordsOf(func(l line) bool { return l.notice && lasts(l) }),
		c.recordShown(a),
		wordsOf(func(l line) bool { return l.element.Role == "heading" && !outcome.Negative(l.text) }),
		movedOn(a.address(), a.last().Page.URL(), c.address),
		wordsOf(lasts),
	)
}

// wordsIn returns the words of a line that a commit can expect, or "".
func (c *composer) wordsIn(l line, a *action) string {
	parts := c.fragments(l.text, a)
	slices.SortStableFunc(parts, func(x, y string) int { return len(y) - len(x) })
	if successWord.MatchString(l.text) {
		parts = slices.DeleteFunc(parts, func(part string) bool { return !successWord.MatchString(part) })
	}
	for _, part := range parts {
		for _, text := range []string{gist(part), part} {
			if !outline.Mentions(a.on.Text(), text) && (l.on == nil || outline.Mentions(l.on.Text(), text)) {
				return text
			}
		}
	}
	return ""
}

// recordShown returns the row's own value, if the answer is a page or a list that has it and the form did not.
func (c *composer) recordShown(a *action) *task.Condition {
	for _, name := range c.keys() {
		value := c.cell(name)
		if c.used[name] && !outline.Mentions(a.on.Text(), value) &&
			slices.ContainsFunc(a.last().Elements, func(e outline.Element) bool {
				return !e.Field() && strings.EqualFold(e.Name, value)
			}) {
			return &task.Condition{Name: variable(name)}
		}
	}
	return nil
}

// movedOn returns the part of a new address that every row will get to, or nil.
func movedOn(from, to string, template func(string) string) *task.Condition {
	_, rest, _ := strings.Cut(template(to), "://")
	if at := strings.IndexByte(rest, '/'); at >= 0 {
		rest = rest[at:]
		if end := strings.IndexAny(rest, "0123456789{%"); end >= 0 {
			rest = rest[:strings.LastIndexAny(rest[:end], "/=?&#")+1]
		}
		if !strings.Contains(from, rest) && !signInWord.MatchString(rest) {
			return &task.Condition{URL: rest}
		}
	}
	return nil
}

// nothingFound returns the words by which a list says that it is empty, or "". Those that are new since before come first.
func (c *columns) nothingFound(o, before *outline.Outline) (words string) {
	for _, e := range o.Elements {
		m := noneFound.FindStringSubmatch(c.inText(e.Name, c.keys()))
		const longest = 200
		if m == nil || e.Control() && e.Role != "gridcell" || len(e.Name) > longest || outline.Around(e.Node, "navigation").OK() {
			continue
		}
		if row := outline.Around(e.Node, "row"); row.OK() && row.Text() != e.Name {
			continue // a cell of a record
		}
		if before == nil || !outline.Mentions(before.Text(), m[1]) {
			return m[1]
		}
		if aboutResults.MatchString(m[1]) {
			words = cmp.Or(words, m[1])
		}
	}
	return words
}

var aboutResults = regexp.MustCompile(`(?i)result|row|record|entr|match|found|data|treffer|résultat`)
