package actor

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
)

// errorClass matches the classes by which frameworks style a validation
// message. Angular's ng-invalid is on every form that is yet to be filled.
var errorClass = regexp.MustCompile(`(?i)error|invalid-|(is|alert)-danger`)

func invalid(e outline.Element) bool { return e.Node.Attr("aria-invalid") == "true" }

// errorMessage reports a text that is styled as an error. In a table of records, that is a record's status.
func errorMessage(e outline.Element) bool {
	around := e.Node.Parent()
	if e.Control() || around.Tag() == "tr" || !strings.ContainsFunc(e.Name, unicode.IsLetter) {
		return false
	}
	return errorClass.MatchString(e.Node.Attr("class")) || around.Tag() != "form" && around.Tag() != "body" && errorClass.MatchString(around.Attr("class"))
}

// complaint returns what the page has begun to say against a form that it still shows, or "".
func (a *Actor) complaint(b baseline) string {
	if !slices.ContainsFunc(a.outline.Where(outline.Element.Field), func(e outline.Element) bool { return slices.Contains(b.fields, e.String()) }) {
		return ""
	}
	for _, e := range a.outline.Where(errorMessage) {
		if count(a.outline.Text(), e.Name) > count(b.text, e.Name) {
			return e.Name
		}
	}
	return ""
}

// objection returns the page's first error message, new or not, or "".
func (a *Actor) objection() string { return a.complaint(baseline{fields: a.before.fields}) }

// trouble judges a step that was to take effect and has shown nothing that was expected of it.
func (a *Actor) trouble(b baseline) error {
	switch words, marked := a.complaint(b), a.outline.Where(invalid); {
	case words != "":
		return fault.New(fault.Unconfirmed, "the form is still there, and the page says %.200q", words)
	case b.expect == nil && len(marked) > b.invalid:
		return fault.New(fault.Unconfirmed, "the page marks %s as invalid", marked[0])
	}
	return nil
}

func password(e outline.Element) bool { return strings.EqualFold(e.Node.Attr("type"), "password") }

// lapse reports a page that has begun to ask for the password of the task's login.
func (a *Actor) lapse(b baseline) error {
	login := a.Task.Login
	if a.Login || login == nil || login.Check == nil || b.password || !slices.ContainsFunc(a.outline.Elements, password) || Holds(login.Check, a.outline.Page) {
		return nil
	}
	return fault.New(fault.LoginWall, "the session of %s has ended", login.Name).Retry()
}
