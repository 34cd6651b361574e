package actor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/widget"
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
func (p *performer) layerOf(cover int64, covered outline.Element) layer {
	l := layer{what: "another element"}
	n := p.Outline.ByHandle(cover)
	if n.OK() {
		if l.nodes = []dom.Node{n}; n.HasText() {
			l.what = fmt.Sprintf("%.60q", n.Text())
		}
	}
	for _, e := range p.Outline.Where(outline.Element.Dialog) {
		if !e.Node.Contains(covered.Node) && (!n.OK() || !n.HasText() || n.Contains(e.Node) || e.Node.Contains(n)) {
			l.what, l.nodes = fmt.Sprintf("the dialog %.60q", cmp.Or(e.Name, e.Node.Text())), append(l.nodes, e.Node)
		}
	}
	return l
}

// dismiss tries to make a layer go away: by a button that plainly says so, by
// Escape if it has no such thing as a button, or else as the model says.
func (p *performer) dismiss(ctx context.Context, l layer) error {
	if p.dismissing {
		return nil
	}
	p.dismissing = true
	defer func() { p.dismissing = false }()
	patterns, cause := []*regexp.Regexp{closes}, commit.Submitted
	if slices.ContainsFunc(l.nodes, func(n dom.Node) bool {
		return cookies.MatchString(n.Text()) || strings.Contains(strings.ToLower(n.Attr("id")+n.Attr("class")), "cookie")
	}) {
		patterns, cause = []*regexp.Regexp{declines, closes, consents}, commit.Inert
	}
	inside := p.Outline.Where(l.has)
	for _, pattern := range patterns {
		if at := slices.IndexFunc(inside, func(e outline.Element) bool { return e.Control() && pattern.MatchString(outline.Fold(e.Name)) }); at >= 0 {
			p.Note("dismissing %s with %s", l.what, inside[at])
			if err := p.sendAs(ctx, page.Input{Method: page.Click, Node: inside[at].Node}, cause, false); err != nil && !page.NotSent(err) {
				return err
			}
			return p.Settle(ctx, false)
		}
	}
	// A list of suggestions or a calendar that the last field has left open.
	if widget.IsCalendar(inside) || slices.ContainsFunc(inside, func(e outline.Element) bool { return e.Role == "option" }) {
		if err := p.Send(ctx, page.Input{Method: page.Press, Text: page.Plain("Escape")}, false); !page.NotSent(err) {
			return err
		}
		return nil
	}
	if !slices.ContainsFunc(inside, outline.Element.Control) || p.undismissed[l.what] {
		return nil
	}
	err := p.askToDismiss(ctx, l)
	if err != nil && !slices.Contains([]fault.Code{fault.NoModel, fault.NoTarget, fault.Ambiguous, fault.NotActionable}, fault.From(err).Code) {
		return err
	}
	p.undismissed[l.what] = err != nil
	return nil
}
