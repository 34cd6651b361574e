package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/outline"
	"github.com/rote/rote/task"
)

// A baseline is how things stood before a step. Only what is new since then tells of its outcome.
type baseline struct {
	mark
	load int64
	text string
	// expect is what the step waits for, and met is set if that held already.
	expect *task.Condition
	met    bool
	reject []string
	// fields, invalid and password describe the page's form, and looks is a digest of its outline.
	fields   []string
	invalid  int
	password bool
	looks    uint64
	// traffic and files count what the job has sent and got.
	traffic, files int
}

func (a *Actor) baseline(ctx context.Context, s *task.Step) (b baseline, err error) {
	o, err := a.look(ctx)
	if err != nil {
		return b, err
	}
	b = baseline{
		mark: a.Gate.mark(), load: a.view.Load, text: o.Text(), expect: s.Expect, traffic: a.Gate.carried(), files: len(a.Files),
		invalid: len(o.Where(invalid)), password: slices.ContainsFunc(o.Elements, password),
	}
	for _, e := range o.Where(outline.Element.Field) {
		b.fields = append(b.fields, e.String())
	}
	if s.Commit {
		b.looks = digest(o.Write(outline.Options{}))
	}
	if s.Wait != nil && s.Wait.Pause == 0 {
		b.expect = &s.Wait.Condition
	}
	for _, text := range slices.Concat(s.Reject, a.Task.Reject) {
		b.reject = append(b.reject, a.fill(text))
	}
	// A step that only looks takes what the dialogs of the one before said.
	if verb, _ := s.Verb(); verb != "expect" && verb != "wait" {
		a.Dialogs.begin(b.reject)
	}
	if b.expect != nil {
		b.met, err = a.holds(ctx, b.expect)
	}
	return b, err
}

// judge returns what a step has come to, given the error of its action.
func (a *Actor) judge(ctx context.Context, s *task.Step, b baseline, acted error) error {
	shown, patience := false, a.timeout
	if acted == nil && b.expect != nil && !b.met && a.Gate.halted() == nil {
		// A notice may be gone again by the time that the page has settled.
		acted = a.watch(ctx, b)
		// A commit that is still on its way gets the step's time once more.
		if waiting, _ := a.Gate.verdict(b.mark, false); waiting && fault.Is(acted, fault.Unexpected) && a.refusal(b) == "" {
			if a.Gate.review(ctx, b.mark, a.timeout, false) == nil {
				acted = a.watch(ctx, b)
			} else {
				patience = 0
			}
		}
		shown = acted == nil
	}
	settled := a.settle(ctx, s.Commit && !shown)
	doubt := a.Gate.review(ctx, b.mark, patience, shown)
	if err := cmp.Or(a.Gate.halted(), context.Cause(ctx), settled); err != nil {
		return err
	}
	sent := a.Gate.mark() != b.mark
	if sent {
		a.view = nil
	}
	for _, message := range a.Dialogs.messages() {
		a.note("a dialog said %q", message)
	}
	if _, err := a.peek(ctx); err != nil {
		return cmp.Or(doubt, acted, err)
	}
	if words := a.refusal(b); words != "" && !shown {
		a.Gate.refuse(b.mark)
		return fault.New(fault.Rejected, "the site says %q", words)
	} else if words != "" {
		return fault.New(fault.Unconfirmed, "the page shows what was expected, but also says %q", words)
	}
	if words := a.complaint(b); shown && sent && count(words, a.fill(b.expect.Text)) > 0 {
		return fault.New(fault.Unconfirmed, "what it expects stands in an error: the page says %.200q", words)
	}
	if !shown {
		acted = cmp.Or(a.lapse(b), acted)
	}
	if err := cmp.Or(doubt, acted, a.collect(ctx)); err != nil || shown {
		return err
	}
	return a.confirm(ctx, s, b, sent)
}

// confirm judges a step whose page has shown nothing new that was expected.
func (a *Actor) confirm(ctx context.Context, s *task.Step, b baseline, sent bool) error {
	switch moved := a.view.Load != b.load; {
	case moved && a.view.Broken != nil:
		return a.view.Broken
	case moved && (a.view.Status >= http.StatusInternalServerError || sent && a.view.Status >= http.StatusBadRequest):
		return fault.New(fault.Unexpected, "the site answered with %d %s", a.view.Status, http.StatusText(a.view.Status)).Retry()
	// In a task that marks no commit, the last action is taken to be the one that counts.
	case sent || a.through && a.Gate.rules.Unmarked && !a.Login && a.Gate.mark() == mark{}:
		if err := a.trouble(s, b); err != nil {
			return err
		}
	}
	if b.expect == nil {
		return nil
	}
	return a.watch(ctx, b)
}

// watch waits for what a step expects, and stops early once the step has plainly failed.
func (a *Actor) watch(ctx context.Context, b baseline) error {
	for deadline := time.Now().Add(a.timeout); ; {
		// Read first: a page that was looked at before an answer came does not count.
		late := time.Now().After(deadline)
		waiting, doubt := a.Gate.verdict(b.mark, true)
		if _, err := a.peek(ctx); err != nil {
			return err
		}
		if met, err := a.holds(ctx, b.expect); err != nil || met && a.view.Broken == nil {
			return err
		}
		if late || a.refusal(b) != "" || a.lapse(b) != nil || a.Gate.halted() != nil || !waiting && doubt != nil || a.view.Broken != nil {
			return cmp.Or(a.view.Broken, error(fault.New(fault.Unexpected, "expected %s, but %s", describeCondition(b.expect), a.showing())))
		}
		if err := a.pause(ctx, poll/2); err != nil {
			return err
		}
	}
}

// showing says what the page shows in place of what was expected.
func (a *Actor) showing() string {
	for _, e := range a.outline.Elements {
		if e.Name != "" && (e.Role == "alert" || e.Dialog() || errorMessage(e)) {
			return fmt.Sprintf("the page says %.200q", e.Name)
		}
	}
	return fmt.Sprintf("the page says %.120q", a.outline.Text())
}

// refusal returns the site's words if a reject text is on the page more often than before.
func (a *Actor) refusal(b baseline) string {
	for _, text := range b.reject {
		said := a.Dialogs.messages()
		if count(a.outline.Text(), text) > count(b.text, text) {
			for _, e := range a.outline.Elements {
				if count(b.text, e.Name) == 0 {
					said = append(said, e.Name)
				}
			}
			said = append(said, text)
		}
		if at := slices.IndexFunc(said, func(words string) bool { return count(words, text) > 0 }); at >= 0 {
			return fmt.Sprintf("%.300s", said[at])
		}
	}
	return ""
}

// count returns how often text is in a page's text, in any letter case and spacing.
func count(page, text string) int {
	if text = dom.Squeeze(text); text == "" {
		return 0
	}
	return strings.Count(strings.ToLower(page), strings.ToLower(text))
}

// What spreadsheets hold for a box that is ticked, and for one that is not.
var (
	yeses = strings.Fields("1 true yes y on x ✓ ✔ checked ja wahr oui vrai sí si sì sim verdadero vero waar")
	noes  = strings.Fields("0 false no n off - [] unchecked nein falsch non faux não nee falso onwaar")
)

func truthy(value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	return value != "" && !slices.Contains(noes, value)
}

// holds judges a condition on the page as it was last looked at.
func (a *Actor) holds(ctx context.Context, c *task.Condition) (bool, error) {
	filled := *c
	var err error
	for _, field := range []*string{&filled.Text, &filled.URL, &filled.Value} {
		var failed error
		*field, failed = a.Row.Fill(*field)
		err = errors.Join(err, failed)
	}
	met := c.Value == "" || c.Is == nil && truthy(filled.Value) || c.Is != nil && strings.EqualFold(strings.TrimSpace(filled.Value), a.fill(*c.Is))
	if c.Text != "" {
		met = met && outline.Mentions(a.outline.Text()+" "+strings.Join(a.Dialogs.messages(), " "), filled.Text)
	}
	if c.URL != "" {
		met = met && hasURL(a.outline.Page, filled.URL)
	}
	if target := c.Element(); target != nil && met && err == nil {
		var found []outline.Element
		found, err = a.match(ctx, target)
		met = len(found) > 0
	}
	return met != c.Not, err
}

func hasURL(page *dom.Page, part string) bool {
	decoded, _ := url.QueryUnescape(page.URL())
	return strings.Contains(page.URL(), part) || strings.Contains(decoded, part)
}

// Holds judges a condition without variables or selectors, such as a login's check, on any page.
func Holds(c *task.Condition, page *dom.Page) bool {
	met := hasURL(page, c.URL) && (c.Text == "" || outline.Mentions(page.Root().Text(), c.Text))
	if target := c.Element(); target != nil && met {
		met = len(outline.Read(page).Match(*target, nil)) > 0
	}
	return met != c.Not
}

func describeCondition(c *task.Condition) string {
	var parts []string
	if c.Text != "" {
		parts = append(parts, fmt.Sprintf("the text %q", c.Text))
	}
	if c.URL != "" {
		parts = append(parts, fmt.Sprintf("an address with %q", c.URL))
	}
	if target := c.Element(); target != nil {
		parts = append(parts, describeTarget(target))
	}
	if c.Value != "" {
		parts = append(parts, fmt.Sprintf("%s to be %s", c.Value, *cmp.Or(c.Is, new("true"))))
	}
	if c.Not {
		return "not to see " + strings.Join(parts, " and ")
	}
	return strings.Join(parts, " and ")
}
