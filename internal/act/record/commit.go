package record

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
)

// plainlyChanges reports a request that no site sends only to ask.
func (q *request) plainlyChanges() bool {
	return q.writes && !q.Prelude() && !q.Reads() && (q.carries || q.replaces())
}

// replaces reports a request whose method or answer says by itself that it has changed something.
func (q *request) replaces() bool {
	return q.Status == http.StatusCreated || !q.Safe() && q.Method != http.MethodPost && q.Method != wire.Message
}

// entered returns the fields that were set just before an action, and the action itself if it sets one.
func entered(actions []*action, at int) []*action {
	from := at
	for from > 0 && (actions[from-1].setsField() || actions[from-1].method == page.Hover) {
		from--
	}
	return slices.DeleteFunc(slices.Clone(actions[from:at+1]), func(a *action) bool { return !a.setsField() })
}

// onlyAsks reports an action whose requests are a search, or fetch what a list offers, whatever their method.
// Later says whether a request that may be the commit is yet to come.
func (c *composer) onlyAsks(actions []*action, at int, later bool) bool {
	a, fields := actions[at], entered(actions, at)
	changes := func(q *request) bool { return q.writes && (q.Safe() || q.replaces()) }
	if a.sent(changes) || a.announced() || !a.setsField() && savesWord.MatchString(a.element.Name) {
		return false
	}
	named := !a.sent(func(q *request) bool { return q.writes && !q.Reads() && !wire.MeansSearch(q.String()) })
	// Enter in a field that is called a filter may as well save the form around it.
	const mostFields = 3
	if a.suggests || a.wrote() && named || searches(a.element) && (a.method != page.Press || !a.savesForm()) {
		return true
	}
	// Else it must send a small form of its own, which is plainly for searching or stays as it was.
	if len(fields) == 0 || len(fields) > mostFields || !a.submits() || a.method == page.Press && a.savesForm() ||
		!a.sent(func(q *request) bool { return q.carries }) ||
		outline.Around(a.element.Node, "form") != outline.Around(a.on.ByHandle(fields[0].handle()), "form") ||
		a.method == page.Click && outline.InRow(a.element) && !outline.Around(a.element.Node, "form").OK() {
		return false
	}
	stays := func(f *action) bool {
		return slices.ContainsFunc(a.last().LookAlikes(f.element), func(e outline.Element) bool { return e.Value() == f.value })
	}
	answers := c.nothingFound(a.last(), a.on) != "" || slices.ContainsFunc(a.revealed(), func(e outline.Element) bool {
		return e.Control() && !e.Field() && outline.InRow(e)
	})
	return slices.ContainsFunc(fields, func(f *action) bool { return searches(f.element) }) && (later || answers || !a.wrote()) ||
		later && answers && !slices.ContainsFunc(fields, func(f *action) bool { return f.method == page.Fill && !stays(f) })
}

// savesForm reports an action in a form whose first button, which Enter presses, is called as one that saves.
func (a *action) savesForm() bool {
	form := outline.Around(a.element.Node, "form")
	at := slices.IndexFunc(a.on.Elements, func(e outline.Element) bool {
		return e.Role == "button" && e.Node.Attr("type") != "button" && form.OK() && form.Contains(e.Node)
	})
	return at >= 0 && savesWord.MatchString(a.on.Elements[at].Name)
}

// sendsByGet reports a form that went out in an address. A run takes that for a commit unless its step is repeatable.
func (a *action) sendsByGet() bool {
	return !a.setsField() && a.method != page.Goto && a.sent(func(q *request) bool {
		return q.Safe() && !q.Search() &&
			(q.carries || q.Navigates && a.submits() && outline.Around(a.element.Node, "form").OK())
	})
}

// leaves reports an action by which a person only gets about once the work is done.
func (a *action) leaves() bool {
	name := a.element.Name
	if a.method == page.Goto || a.method == page.Back || a.signsOut() {
		return true
	}
	changes := a.sent(func(q *request) bool { return q.writes && (q.Safe() || q.Method != http.MethodPost) })
	return !changes && !a.announced() && !savesWord.MatchString(name) && !a.heard(page.Accepted) &&
		(!a.submits() && !a.setsField() && !a.presses("Tab") ||
			leavesWord.MatchString(name) && !a.sent((*request).plainlyChanges) ||
			outline.Around(a.element.Node, "navigation").OK())
}

// markCommits says of each action whether it commits or only asks. It drops those after the last commit that fetch no file.
func (c *composer) markCommits(actions []*action) []*action {
	actions = c.dropSignOut(actions)
	if c.imported {
		return c.guessCommit(actions)
	}
	last := c.lastCommit(actions)
	for i, a := range actions {
		asks := i != last && c.onlyAsks(actions, i, i < last)
		switch {
		case a.method == page.Back:
		case i == last, i < last && !asks && !a.setsField() && (a.wrote() || a.sendsByGet()) && a.announced(),
			i < last && !a.setsField() && a.sent(func(q *request) bool { return q.plainlyChanges() && q.replaces() }):
			a.commit = true
		case a.wrote() && asks,
			!a.wrote() && a.sendsByGet() && !searches(a.element) && (a.submits() || len(entered(actions, i)) > 0):
			a.repeatable = a.method != page.Hover
		case a.wrote() && a.method != page.Upload && i < last:
			c.note("%s sends %s, which may change something. A dry run stops there, and a row that fails later ends in doubt. "+
				"If it changes nothing, add `repeatable: true` to that step.", a.describe(), a.writes()[0])
		}
	}
	if last < 0 {
		return actions
	}
	end := last + 1
	for i := end; i < len(actions); i++ {
		if actions[i].heard(page.Downloaded) {
			end = i + 1
		}
	}
	if end < len(actions) {
		c.note("What you did after %s changed nothing, and is left out.", actions[end-1].describe())
	}
	return actions[:end]
}

// lastCommit returns the index of the last action that changed something, or -1.
func (c *composer) lastCommit(actions []*action) int {
	for _, fits := range []func(at int) bool{
		func(at int) bool {
			a := actions[at]
			exports := a.heard(page.Downloaded) && !a.announced() && !savesWord.MatchString(a.element.Name)
			return a.wrote() && !a.leaves() && !exports && !c.onlyAsks(actions, at, false)
		},
		func(at int) bool {
			return actions[at].wrote() && !c.onlyAsks(actions, at, false) && !actions[at].heard(page.Downloaded)
		},
		// A form that is sent by GET.
		func(at int) bool {
			a := actions[at]
			return a.sendsByGet() && !a.heard(page.Downloaded) && !c.onlyAsks(actions, at, false) &&
				(a.announced() || a.submits() && len(entered(actions, at)) > 0)
		},
		// The page may have held its request back for longer than the recording lasted.
		func(at int) bool {
			a := actions[at]
			return a.submits() && (a.announced() || savesWord.MatchString(a.element.Name) && len(entered(actions, at)) > 0)
		},
	} {
		for at, a := range slices.Backward(actions) {
			if a.method != page.Back && fits(at) {
				return at
			}
		}
	}
	return -1
}

// judgeSending settles whether the recording has sent its row.
func (c *composer) judgeSending(actions []*action, commits bool) {
	c.Sending = Sent
	used, keyed := c.usedAny()
	for _, a := range actions {
		unanswered := func(q *request) bool { return q.writes && !q.Prelude() && q.Status == 0 }
		switch _, refused := a.refused(); {
		case !a.commit:
		case c.imported:
			c.Sending = MaybeSent
		case !a.wrote() && !a.sendsByGet():
			c.Sending = MaybeSent
			c.note("%s is marked as the commit, but no request was seen to leave.", a.describe())
		case a.sent(unanswered):
			c.Sending = MaybeSent
			c.note("The recording ended before the site had answered %s.", a.describe())
		case refused:
			c.Sending = MaybeSent
			c.note("The site seems to have turned %s down. Record again with a row that it takes.", a.describe())
		}
	}
	switch {
	case c.droppedWrite && (!commits || !used):
		c.Sending = MaybeSent
		c.note("What you entered was sent as you signed out, or later, and no step does that. Add the step that saves it.")
	case !commits:
		c.Sending = NotSent
		c.note("Nothing was sent that changes something, so the task is marked `repeatable`.")
	case len(c.names) > 0 && !used:
		c.Sending = NotSent
		c.note("No value of the row was entered, so it does not count as sent.")
	case len(c.names) > 0 && !keyed && c.Sending == Sent:
		c.Sending = MaybeSent
		c.note("Only values that several rows share were entered, so it is not certain which row this was.")
	}
}

// describe names an action for a person. It holds nothing that was typed.
func (a *action) describe() string {
	verb := strings.ReplaceAll(string(a.method), "_", " ")
	switch {
	case a.method == page.Press:
		return "`press: " + a.value + "`"
	case a.element.Name == "":
		return "`" + verb + "`"
	}
	return "`" + verb + "` on " + a.label()
}

// label is how a person knows an action's element.
func (a *action) label() string {
	e := a.element
	if e.Name = tidy(e.Name); e.Name == "" {
		e.Name = e.FormName()
	}
	if e.Name == "" {
		return "a " + e.Role
	}
	return strings.TrimPrefix(e.String(), e.Role+" ")
}
