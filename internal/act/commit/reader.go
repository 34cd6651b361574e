package commit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

const maxAnswerLines, maxLineLength = 150, 300

var noticeClass = regexp.MustCompile(`(?i)error|alert|notice|notif|flash|toast|snack|message|success|warning|danger|feedback`)

// A pageReader reads what a page says of a step's outcome, by comparing it with the page before the step.
type pageReader struct {
	*tab.Tab

	dialogs *Dialogs
	// confirmedTexts holds the expected texts that have followed a commit, each with the other lines that came with it.
	confirmedTexts map[string][]string
	// refusedTexts holds those by which the site has turned down a commit that the job went on from.
	refusedTexts []string
}

// rowMask hides the row's values in a site's answer, short ones too.
func (r *pageReader) rowMask() outline.Mask {
	var variables []outline.Variable
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Task.Uses(), r.Row.Names())))) {
		// A value that reads as a denial stays, or "not" in a cell would hide it in the answer.
		if value, _ := r.Row.Text(name); utf8.RuneCountInString(value) > 1 && !strings.Contains(name, "}}") &&
			(len(value) > 12 || strings.Contains(value, " ") || !outcome.Negative(value)) {
			named := r.Used[name] && !strings.EqualFold(value, "no")
			variables = append(variables, outline.Variable{Name: name, Value: value, Named: named})
		}
	}
	return outline.NewMask(variables)
}

func notice(e outline.Element) bool {
	const levels = 3
	for n, i := e.Node, 0; n.OK() && i < levels && n.Tag() != "body" && n.Tag() != "form"; n, i = n.Parent(), i+1 {
		role := n.Attr("role")
		if role == "alert" || role == "status" || role == "alertdialog" || noticeClass.MatchString(n.Attr("class")) {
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
				if len(slices.Collect(head.Find("th"))) > 1 {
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
func (r *pageReader) newLines(b baseline) (lines []outcome.Line) {
	mask, had := r.rowMask(), map[string]int{}
	for _, e := range b.Outline.Elements {
		had[e.Name]++
	}
	add := func(slot, text string, isNotice bool) {
		text = fmt.Sprintf("%.*s", maxLineLength, mask.Text(text))
		lines = append(lines, outcome.Line{Slot: slot, Text: text, Notice: isNotice})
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
	for _, e := range r.Outline.Elements {
		said := slices.Contains([]string{"text", "heading", "alert", "status", "listitem"}, e.Role) || e.Dialog()
		wordy := strings.ContainsFunc(e.Name, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsSymbol(c) })
		if !said || !wordy || outline.Around(e.Node, "navigation").OK() {
			continue
		}
		// A notice on a new page counts as new, even if the page before had the like.
		isNotice := notice(e)
		if had[e.Name]--; had[e.Name] >= 0 && (!isNotice || r.View.Load == b.Load) || !isNotice && !keeps(e.Node) {
			continue
		}
		if len(lines) < maxAnswerLines || isNotice {
			add(outcome.Slot(e.Node), e.Name, isNotice)
		}
	}
	for _, message := range r.dialogs.Messages() {
		add(outcome.DialogSlot, message, true)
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

// mentions returns the lines of a page that hold a text: those that state it, and those that negate it.
func (r *pageReader) mentions(o *outline.Outline, dialogs []string, text string) (plain, denied []string) {
	mask, language := r.rowMask(), ""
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
		if outline.Count(masked, words) == 0 {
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

// confirms reports whether a condition that holds now is new since before a commit, and so shows that the site
// took it. Denial is a new line that has the condition's text and negates it, as "not saved" does "saved".
func (r *pageReader) confirms(c *task.Condition, b baseline) (confirmed bool, denial string) {
	if !c.OnPage() && c != b.expect {
		return false, ""
	}
	if c.Text == "" || c.Not {
		return c != b.expect && !r.heldBefore(c, b) || c == b.expect && !b.met, ""
	}
	text := r.Fill(c.Text)
	plainBefore, deniedBefore := r.mentions(b.Outline, nil, text)
	plain, denied := r.mentions(r.Outline, r.dialogs.Messages(), text)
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
		return outline.Count(r.Outline.Text(), text) > outline.Count(b.Text, text), ""
	}
	rest := *c
	rest.Text = ""
	others := (rest.URL != "" || rest.Element() != nil) && !r.heldBefore(&rest, b)
	return others || len(plain) > len(plainBefore) || slices.ContainsFunc(plain, isNew(plainBefore)) || r.repeats(text, b), ""
}

// noteConfirmed keeps how the site answered a commit that a condition has confirmed.
func (r *pageReader) noteConfirmed(c *task.Condition, b baseline) {
	text := r.Fill(c.Text)
	known := r.confirmedTexts[text]
	for _, line := range r.newLines(b) {
		if blurred := outline.Blur(line.Text); !slices.Contains(known, blurred) {
			known = append(known, blurred)
		}
	}
	r.confirmedTexts[text] = known
}

// repeats reports whether the notice of an earlier commit of the job vouches for this one too. It does if it has been
// drawn anew. One that has only stayed does if the page has said nothing that it did not say of those commits.
func (r *pageReader) repeats(text string, b baseline) bool {
	known, confirmed := r.confirmedTexts[text]
	return confirmed && (r.redrawn(text, b) ||
		!slices.ContainsFunc(r.newLines(b), func(l outcome.Line) bool { return !slices.Contains(known, outline.Blur(l.Text)) }))
}

// redrawn reports whether the page shows a text in a document or a node that is new since before a step. One in
// a table's row does not count, since an earlier commit may have left it there.
func (r *pageReader) redrawn(text string, b baseline) bool {
	for n := range r.Outline.Page.Root().All() {
		if n.IsText() && !n.Hidden() && outline.Mentions(n.Text(), text) && !outline.Around(n, "row").OK() &&
			(r.View.Load != b.Load || !b.Outline.ByHandle(cmp.Or(n.Handle(), n.Parent().Handle())).OK()) {
			return true
		}
	}
	return false
}

// heldBefore judges a condition on the page as it was before a step. A selector cannot be tried there, and counts as not holding.
func (r *pageReader) heldBefore(c *task.Condition, b baseline) bool {
	if c.Of != "" {
		return true // nor can a loop's item be found there, so nothing about it counts as new
	}
	filled := *c
	for _, field := range []*string{&filled.Text, &filled.URL, &filled.Name, &filled.Label, &filled.In, &filled.Cell} {
		*field = r.Fill(*field)
	}
	return c.CSS+c.XPath == "" && find.Holds(&filled, b.Outline.Page)
}

// retraction returns a line that has appeared with the site's answer and takes a success back. Optimistic is the
// page if it showed success before the answer came; any new line may then do so. Otherwise it must be a notice or an error.
func (r *pageReader) retraction(b baseline, optimistic *outline.Outline) string {
	mask, expected := r.rowMask(), ""
	if b.expect != nil && !b.expect.Not {
		expected = r.Fill(b.expect.Text)
	}
	for _, e := range r.Outline.Elements {
		if e.Control() || e.Name == "" || outline.Count(b.Text, e.Name) > 0 ||
			expected != "" && outline.Mentions(e.Name, expected) {
			continue
		}
		negative := outcome.Negative(mask.Text(e.Name))
		if negative && (e.ErrorMessage() || notice(e) && r.View.Load == b.Load) {
			return e.Name
		}
		if optimistic == nil || outline.Count(optimistic.Text(), e.Name) > 0 {
			continue
		}
		item, _ := listed(e.Node)
		was := optimistic.ByHandle(e.Node.Handle())
		replaces := expected != "" && was.OK() && outline.Mentions(optimistic.At(was).Name, expected) &&
			!outline.Mentions(r.Outline.Text(), expected)
		if replaces || e.ErrorMessage() || negative && !item.OK() {
			return e.Name
		}
	}
	return ""
}

// refusal returns the site's words if a reject text is on the page more often than before.
func (r *pageReader) refusal(b baseline) string {
	for _, text := range b.reject {
		said := r.dialogs.Messages()
		if outline.Count(r.Outline.Text(), text) > outline.Count(b.Text, text) ||
			slices.Contains(r.refusedTexts, text) && r.redrawn(text, b) {
			for _, e := range r.Outline.Elements {
				if outline.Count(b.Text, e.Name) == 0 {
					said = append(said, e.Name)
				}
			}
			said = append(said, text)
		}
		if at := slices.IndexFunc(said, func(words string) bool { return outline.Count(words, text) > 0 }); at >= 0 {
			return fmt.Sprintf("%.300s", said[at])
		}
	}
	return ""
}

func invalid(e outline.Element) bool { return e.Node.Attr("aria-invalid") == "true" }

// formError reports a form that has begun to show an error, or to mark a field as invalid.
func (r *pageReader) formError(b baseline) error {
	switch words, marked := r.NewError(b.Snapshot), r.Outline.Where(invalid); {
	case words != "":
		return fault.New(fault.Unconfirmed, "the form is still there, and the page says %.200q", words)
	case b.expect == nil && len(marked) > len(b.Outline.Where(invalid)):
		return fault.New(fault.Unconfirmed, "the page marks %s as invalid", marked[0])
	}
	return nil
}

// sessionExpired reports a page that has begun to ask for the password of the task's login.
func (r *pageReader) sessionExpired(b baseline) error {
	login := r.Task.Login
	asks := func(o *outline.Outline) bool {
		return o != nil && slices.ContainsFunc(o.Elements, outline.Element.Password)
	}
	if r.Login || login == nil || login.Check == nil || !asks(r.Outline) || asks(b.Outline) ||
		find.Holds(login.Check, r.Outline.Page) {
		return nil
	}
	return fault.New(fault.LoginWall, "the session of %s has ended", login.Name).Retry()
}

// hasNewControls reports a page that has new controls since before a step, one of which may send its commit.
func (r *pageReader) hasNewControls(b baseline) bool {
	had := map[int64]bool{}
	for _, e := range b.Outline.Elements {
		had[e.Node.Handle()] = true
	}
	return r.View.Load != b.Load || slices.ContainsFunc(r.Outline.Elements, func(e outline.Element) bool {
		return e.Control() && !had[e.Node.Handle()] && !undo.MatchString(e.Name)
	})
}
