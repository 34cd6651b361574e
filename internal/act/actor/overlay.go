package actor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

const dismissal = "Close the banner, tour or dialog that covers the page, agreeing to as little as possible. If it asks to confirm or undo some work, do nothing"

var (
	// closes matches the buttons that only make a layer go away. Declines and consents answer
	// a question, so they are for cookie banners alone: elsewhere, "Reject" may turn down an invoice.
	declines = regexp.MustCompile(`^((reject|decline|deny|refuse)( all)?( cookies)?|(accept |use )?(only )?(necessary|essential)( cookies)?( only)?|(alle )?ablehnen|tout refuser|rechazar( todo)?)$`)
	closes   = regexp.MustCompile(`^(close|dismiss|skip|end tour|no,? thanks|no,? thank you|not now|(maybe |remind me )?later|got it!?|[×✕✖x]|schließen|fermer|cerrar)( (the |this )?(tour|intro|tutorial|dialog|banner|popup|message|for now))?$`)
	consents = regexp.MustCompile(`^((accept|allow)( all)?( cookies)?|(i )?(agree|understand|accept)|ok(ay)?|(alle )?akzeptieren|(tout )?accepter|aceptar)$`)
	cookies  = regexp.MustCompile(`(?i)cookies|cookie.?(consent|notice|policy|preference|setting|einstell)`)
)

// A layer is what lies over an element.
type layer struct {
	what  string
	nodes []dom.Node
}

func (l layer) has(e outline.Element) bool {
	return slices.ContainsFunc(l.nodes, func(n dom.Node) bool { return n.Contains(e.Node) })
}

// layerOf takes in the dialog that a backdrop belongs to.
func (a *Actor) layerOf(cover int64, covered outline.Element) layer {
	l := layer{what: "another element"}
	n := a.outline.ByHandle(cover)
	if n.OK() {
		if l.nodes = []dom.Node{n}; n.HasText() {
			l.what = fmt.Sprintf("%.60q", n.Text())
		}
	}
	for _, e := range a.outline.Where(outline.Element.Dialog) {
		if !e.Node.Contains(covered.Node) && (!n.OK() || !n.HasText() || n.Contains(e.Node) || e.Node.Contains(n)) {
			l.what, l.nodes = fmt.Sprintf("the dialog %.60q", cmp.Or(e.Name, e.Node.Text())), append(l.nodes, e.Node)
		}
	}
	return l
}

// dismiss tries to make a layer go away: by a button that plainly says so, by
// Escape if it has no such thing as a button, or else as the model says.
func (a *Actor) dismiss(ctx context.Context, l layer) error {
	if a.dismissing {
		return nil
	}
	a.dismissing = true
	defer func() { a.dismissing = false }()
	patterns, cause := []*regexp.Regexp{closes}, submitted
	if slices.ContainsFunc(l.nodes, func(n dom.Node) bool {
		return cookies.MatchString(n.Text()) || strings.Contains(strings.ToLower(n.Attr("id")+n.Attr("class")), "cookie")
	}) {
		patterns, cause = []*regexp.Regexp{declines, closes, consents}, aside
	}
	inside := a.outline.Where(l.has)
	for _, pattern := range patterns {
		if at := slices.IndexFunc(inside, func(e outline.Element) bool { return e.Control() && pattern.MatchString(outline.Fold(e.Name)) }); at >= 0 {
			a.note("dismissing %s with %s", l.what, inside[at])
			if err := a.sendAs(ctx, page.Input{Method: page.Click, Node: inside[at].Node}, cause, false); err != nil && !passing(err) {
				return err
			}
			return a.settle(ctx, false)
		}
	}
	// A list of suggestions or a calendar that the last field has left open.
	if _, open := readCalendar(inside); open || slices.ContainsFunc(inside, func(e outline.Element) bool { return e.Role == "option" }) {
		if err := a.send(ctx, page.Input{Method: page.Press, Text: say("Escape")}, false); !passing(err) {
			return err
		}
		return nil
	}
	if !slices.ContainsFunc(inside, outline.Element.Control) || a.undismissed[l.what] {
		return nil
	}
	learning := len(a.lessons)
	err := a.follow(ctx, &quest{lesson: Lesson{Instruction: dismissal}, within: l.nodes, view: a.view})
	a.concludeFrom(ctx, learning, err)
	if err != nil && !slices.Contains([]fault.Code{fault.NoModel, fault.NoTarget, fault.Ambiguous, fault.NotActionable}, fault.From(err).Code) {
		return err
	}
	a.undismissed[l.what] = err != nil
	return nil
}
