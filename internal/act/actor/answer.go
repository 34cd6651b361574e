package actor

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/task"
)

const maxAnswerLines, maxLineLength = 150, 300

var noticeClass = regexp.MustCompile(`(?i)error|alert|notice|notif|flash|toast|snack|message|success|warning|danger|feedback`)

// rowMask hides the row's values in a site's answer, short ones too.
func (a *Actor) rowMask() outline.Mask {
	var variables []outline.Variable
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Task.Uses(), a.Row.Names())))) {
		// A value that reads as a denial stays, or "not" in a cell would hide it in the answer.
		if value, _ := a.Row.Text(name); utf8.RuneCountInString(value) > 1 && !strings.Contains(name, "}}") && (len(value) > 12 || strings.Contains(value, " ") || !outcome.Negative(value)) {
			variables = append(variables, outline.Variable{Name: name, Value: value, Named: a.used[name] && !strings.EqualFold(value, "no")})
		}
	}
	return outline.NewMask(variables)
}

func notice(e outline.Element) bool {
	const levels = 3
	for n, level := e.Node, 0; n.OK() && level < levels && n.Tag() != "body" && n.Tag() != "form"; n, level = n.Parent(), level+1 {
		if role := n.Attr("role"); role == "alert" || role == "status" || role == "alertdialog" || noticeClass.MatchString(n.Attr("class")) {
			return true
		}
	}
	return false
}

// listed returns the item of a list or the row of a table with headers that holds n, and that list.
func listed(n dom.Node) (item, list dom.Node) {
	for ; n.OK(); n = n.Parent() {
		if n.Tag() == "li" {
			return n, n.Parent()
		}
		if table := outline.Around(n, "table"); n.Tag() == "tr" && table.OK() {
			for head := range table.Find("tr") {
				if cells := slices.Collect(head.Find("th")); len(cells) > 1 {
					return n, table
				}
				break
			}
		}
	}
	return dom.Node{}, dom.Node{}
}

// newLines returns what the page says now that it did not say before a step. Of a list of
// records it keeps only the row's own, since the others differ from one time to the next.
func (a *Actor) newLines(b baseline) (lines []outcome.Line) {
	mask, had := a.rowMask(), map[string]int{}
	for _, e := range b.outline.Elements {
		had[e.Name]++
	}
	items := map[dom.Node][]dom.Node{}
	keeps := func(n dom.Node) bool {
		item, list := listed(n)
		if !item.OK() {
			return true
		}
		if items[list] == nil {
			items[list] = ownItems(slices.Collect(list.Find(item.Tag())), mask)
		}
		return slices.Contains(items[list], item)
	}
	for _, e := range a.outline.Elements {
		said := e.Role == "text" || e.Role == "heading" || e.Role == "alert" || e.Role == "status" || e.Role == "listitem" || e.Dialog()
		if !said || !strings.ContainsFunc(e.Name, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsSymbol(r) }) || outline.Around(e.Node, "navigation").OK() {
			continue
		}
		// A notice on a new page is news, even if the page before had the like.
		isNotice := notice(e)
		if had[e.Name]--; had[e.Name] >= 0 && (!isNotice || a.view.Load == b.load) || !isNotice && !keeps(e.Node) {
			continue
		}
		if len(lines) < maxAnswerLines || isNotice {
			lines = append(lines, outcome.Line{Slot: outcome.Slot(e.Node), Text: clip(mask.Text(e.Name), maxLineLength), Notice: isNotice})
		}
	}
	for _, message := range a.Dialogs.messages() {
		lines = append(lines, outcome.Line{Slot: outcome.DialogSlot, Text: clip(mask.Text(message), maxLineLength), Notice: true})
	}
	return lines
}

// ownItems returns the item that holds most of the row's values. If none holds any, a list of
// two or fewer may be one of messages, and is returned whole.
func ownItems(items []dom.Node, mask outline.Mask) []dom.Node {
	own, most := []dom.Node{}, 0
	for _, item := range items {
		if n := len(task.Variables(mask.Text(item.Text()))); n > most {
			own, most = []dom.Node{item}, n
		}
	}
	if most == 0 && len(items) <= 2 && items[0].Tag() == "li" {
		return items
	}
	return own
}

func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit])
	}
	return text
}

// answerTo reduces what the site has made of a step to an answer. Earlier are the lines of a look before this one.
func (a *Actor) answerTo(b baseline, earlier []outcome.Line) outcome.Answer {
	sum := a.Gate.receipt(b.mark)
	answer := outcome.Answer{Status: sum.status, Lines: earlier}
	for _, line := range a.newLines(b) {
		if !slices.Contains(answer.Lines, line) {
			answer.Lines = append(answer.Lines, line)
		}
	}
	if u, err := url.Parse(a.view.Page.URL()); err == nil {
		spaced := strings.NewReplacer("/", " / ", "-", " ", "_", " ").Replace(u.Path)
		answer.Lines = append(answer.Lines, outcome.Line{Slot: outcome.AddressSlot, Text: a.rowMask().Text(dom.Squeeze(spaced))})
	}
	if sum.flags != "" {
		answer.Lines = append(answer.Lines, outcome.Line{Slot: outcome.ReplySlot, Text: sum.flags})
	}
	answer.FormStays = slices.ContainsFunc(a.entries, func(e *entry) bool {
		return e.File == nil && !e.Choice && slices.ContainsFunc(a.twinsOf(e.field), func(field outline.Element) bool { return field.Value() == e.Texts[0] })
	})
	return answer
}

// mentions counts the lines of a page that hold a text, and returns those of them that deny it.
func (a *Actor) mentions(o *outline.Outline, dialogs []string, text string) (plain, denied []string) {
	mask, language := a.rowMask(), ""
	for root := range o.Page.Root().Find("html") {
		language = strings.ToLower(root.Attr("lang"))
		break
	}
	for _, line := range append(strings.Split(o.Page.Root().Join("\n", ""), "\n"), dialogs...) {
		if !outline.Mentions(line, text) {
			continue
		}
		words := mask.Text(dom.Squeeze(text))
		masked := mask.Text(line)
		if count(masked, words) == 0 {
			masked, words = line, dom.Squeeze(text)
		}
		if outcome.Denies(masked, words, language) {
			denied = append(denied, line)
		} else {
			plain = append(plain, line)
		}
	}
	return plain, denied
}

// vouches reports whether a condition that holds now is news since before a commit, and so says that
// it was taken. Denial is a new line that has the condition's text and turns it round.
func (a *Actor) vouches(c *task.Condition, b baseline) (news bool, denial string) {
	if c.Text == "" || c.Not {
		return c != b.expect && !a.heldBefore(c, b) || c == b.expect && !b.met, ""
	}
	text := a.fill(c.Text)
	plainBefore, deniedBefore := a.mentions(b.outline, nil, text)
	plain, denied := a.mentions(a.outline, a.Dialogs.messages(), text)
	isNew := func(old []string) func(string) bool {
		return func(line string) bool { return !slices.Contains(old, line) }
	}
	if at := slices.IndexFunc(denied, isNew(deniedBefore)); at >= 0 {
		return false, denied[at]
	}
	switch {
	case len(plain) == 0 && len(denied) > 0:
		return false, denied[0]
	case len(plain) == 0: // the text runs over several lines
		return count(a.outline.Text(), text) > count(b.text, text), ""
	}
	rest := *c
	rest.Text = ""
	others := (rest.URL != "" || rest.Element() != nil) && !a.heldBefore(&rest, b)
	// The notice of the job's last commit may be shown again, or still.
	return others || len(plain) > len(plainBefore) || slices.ContainsFunc(plain, isNew(plainBefore)) || a.vouched[text], ""
}

// heldBefore judges a condition on the page as it was before a step. A selector cannot be tried there, and counts as not holding.
func (a *Actor) heldBefore(c *task.Condition, b baseline) bool {
	filled := *c
	for _, field := range []*string{&filled.Text, &filled.URL, &filled.Name, &filled.Label, &filled.In} {
		*field = a.fill(*field)
	}
	return c.CSS+c.XPath == "" && Holds(&filled, b.outline.Page)
}

// afterthought returns a line that has appeared with the site's answer and takes a success back. On a
// page that said so before the answer came, any new line may. Elsewhere it must be a notice or an error.
func (a *Actor) afterthought(b baseline, hopeful *outline.Outline) string {
	mask, expected := a.rowMask(), ""
	if b.expect != nil && !b.expect.Not {
		expected = a.fill(b.expect.Text)
	}
	for _, e := range a.outline.Elements {
		if e.Control() || e.Name == "" || count(b.text, e.Name) > 0 || expected != "" && outline.Mentions(e.Name, expected) {
			continue
		}
		negative := outcome.Negative(mask.Text(e.Name))
		if negative && (errorMessage(e) || notice(e) && a.view.Load == b.load) {
			return e.Name
		}
		if hopeful == nil || count(hopeful.Text(), e.Name) > 0 {
			continue
		}
		item, _ := listed(e.Node)
		was := hopeful.ByHandle(e.Node.Handle())
		replaces := expected != "" && was.OK() && outline.Mentions(hopeful.At(was).Name, expected) && !outline.Mentions(a.outline.Text(), expected)
		if replaces || errorMessage(e) || negative && !item.OK() {
			return e.Name
		}
	}
	return ""
}
