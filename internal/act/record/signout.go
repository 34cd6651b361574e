package record

import (
	"slices"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
)

// signsOut reports an action that only ends the session. "Save and exit" and a timesheet's "Sign off" do not.
func (a *action) signsOut() bool {
	if a.method == page.Goto {
		return signOutWord.MatchString(a.value)
	}
	if a.setsField() || !namesSignOut(a.element.Name) {
		return false
	}
	// A sign-out may post the form around it too, and be announced as a success.
	farewell := slices.ContainsFunc(a.answer(), func(l line) bool { return l.notice && signedOutWord.MatchString(l.text) })
	return farewell || a.bringsSignIn() || !a.sentEntries() && (!a.submits() || !a.announced())
}

var signedOutWord = word(`log(ged)?[ -]?(out|off)|sign(ed)?[ -]?out|abgemeldet|ausgeloggt|déconne\pL+|uitgelogd|sesión`, "")

func namesSignOut(name string) bool {
	return signOutWord.MatchString(name) && !savesWord.MatchString(name)
}

// bringsSignIn reports an action after which the page offers a way to sign in that it did not before.
func (a *action) bringsSignIn() bool {
	return slices.ContainsFunc(a.last().Elements, func(e outline.Element) bool {
		return (e.Password() || e.Control() && signInWord.MatchString(e.Name)) &&
			!slices.ContainsFunc(a.on.Elements, func(old outline.Element) bool { return old.String() == e.String() })
	})
}

// sentEntries reports an action that may have stored what was entered.
func (a *action) sentEntries() bool {
	return a.sent(func(q *request) bool { return q.writes && q.carries && !q.Safe() })
}

// dropSignOut drops the sign-out, and all that follows it.
func (c *composer) dropSignOut(actions []*action) []*action {
	for at, a := range actions {
		// An import has no requests, so a button that follows a field is taken to send it.
		sendsForm := c.imported && at > 0 && a.submits() && actions[at-1].setsField() && !searches(actions[at-1].element)
		if a.signsOut() && !sendsForm {
			c.note("Signing out is left out, as all rows share one session.")
			c.droppedWrite = slices.ContainsFunc(actions[at:], (*action).sentEntries)
			return actions[:at]
		}
	}
	return actions
}
