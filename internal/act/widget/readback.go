package widget

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
)

// readBack fails unless the dropdown shows all that was chosen, and nothing else.
func (d *dropdown) readBack(ctx context.Context) error {
	var problem string
	for _, look := range []func(context.Context) error{d.look, d.lookFully} {
		if err := look(ctx); err != nil || d.gone() {
			return err
		}
		if problem = d.problem(); problem == "" {
			d.watch()
			return nil
		}
	}
	return fault.New(fault.ValueRefused, "%s %s", d.what, problem)
}

func (d *dropdown) problem() string {
	now := d.shown()
	hidden := counted(now)
	for _, p := range d.picks {
		switch {
		case len(d.shownAs(p)) > 0, len(d.shownNearby(p)) > 0, p.marked && d.inline:
		case hidden > 0:
			hidden--
		default:
			return fmt.Sprintf("does not show %q after it was chosen, but %q", p.label, strings.Join(now, ", "))
		}
	}
	if extra := d.extra(now); extra != "" {
		return fmt.Sprintf("still has %q, which could not be taken away", extra)
	}
	return ""
}

// unchanged reports a dropdown for one choice that still shows all that it showed at first.
func (d *dropdown) unchanged() bool {
	return !d.several && len(d.before) > 0 && hasAll(d.shown(), d.before)
}

func hasAll(texts, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(text string) bool { return !slices.Contains(texts, text) })
}

// shownAs returns the texts by which the dropdown itself shows a choice. A message that only mentions it is none, nor
// is what has appeared beside a control that has kept its old value.
func (d *dropdown) shownAs(p pick) (texts []string) {
	if d.inline || d.gone() {
		return nil
	}
	unchanged := d.unchanged()
	for _, piece := range d.frame().pieces() {
		beside := !d.control().Contains(piece.node) && !slices.Contains(d.before, piece.text)
		doubtful := d.inMessage(piece.node) || beside && unchanged
		if d.standsFor(piece.text, p) && (!doubtful || d.spells(piece.text, p) && !inSentence(piece.node)) {
			texts = append(texts, piece.text)
		}
	}
	return texts
}

// shownNearby returns the new texts around the dropdown that are a choice word for word. If the dropdown has kept its
// old value, they must be chips.
func (d *dropdown) shownNearby(p pick) (texts []string) {
	around, layer, old := surroundings(d.frame()), d.Outline.ByHandle(d.layer), slices.Clone(d.around)
	for _, piece := range around.pieces() {
		if !d.spells(piece.text, p) || layer.OK() && layer.Contains(piece.node) && !layer.Contains(d.control()) {
			continue
		}
		if at := slices.Index(old, piece.text); at >= 0 {
			old = slices.Delete(old, at, at+1)
			continue
		}
		isChip := slices.ContainsFunc(around.chips(d.control()), func(c chip) bool { return d.spells(c.text, p) })
		if !d.inMessage(piece.node) && !inSentence(piece.node) && (isChip || !d.unchanged()) {
			texts = append(texts, piece.text)
		}
	}
	return texts
}

// inMessage reports a text in an alert, a live region or an error message, or in what describes the control.
func (d *dropdown) inMessage(text dom.Node) bool {
	var described []dom.Node
	for _, attribute := range []string{"aria-describedby", "aria-errormessage"} {
		if n := d.says(attribute); n.OK() {
			described = append(described, d.Outline.Referred(n, attribute)...)
		}
	}
	return outline.Closest(text.Parent(), func(n dom.Node) bool {
		return !n.Contains(d.control()) && !d.control().Contains(n) && (slices.Contains(described, n) || n.HasAttr("aria-live") ||
			slices.Contains([]string{"alert", "status", "log"}, n.Attr("role")) || d.Outline.At(n).ErrorMessage())
	}).OK()
}

// inSentence reports a text that is set off among other words, as in "<b>Norway</b> is not available".
func inSentence(text dom.Node) bool {
	own := text.Parent()
	return text.IsText() && !own.Block() && slices.ContainsFunc([]dom.Node{own.Prev(), own.Next()}, func(n dom.Node) bool {
		return n.OK() && n.IsText() && len(literal.Words(n.Text())) > 0
	})
}

// spells reports a text that is a choice, with at most a mark to remove it, or has it as one of its items.
func (d *dropdown) spells(text string, p pick) bool {
	return samePath(text, p.label) || samePath(text, p.asked) || text == p.code || d.several && lists(text, p.label) ||
		sameLabel(strings.Trim(text, " ×✕✖"), p.label)
}

// standsFor reports a text by which the dropdown shows a choice. That may say more or less than the option did, but
// then it must be new, and no other option's label.
func (d *dropdown) standsFor(text string, p pick) bool {
	if d.spells(text, p) {
		return true
	}
	other := slices.ContainsFunc(d.offered, func(label string) bool { return sameLabel(label, text) })
	if path := pathIn(p.label); len(path) > 1 {
		return sameLabel(text, path[len(path)-1]) || slices.Equal(literal.Words(text), literal.Words(p.label))
	}
	return !other && text != d.typed && (outline.HasWords(text, p.label) || outline.HasWords(p.label, text)) &&
		(!slices.Contains(d.before, text) || p.marked && !d.showsInFull(p))
}

// showsInFull reports a choice that is shown word for word, so that an earlier "Sales" does not stand for "Sales Europe".
func (d *dropdown) showsInFull(p pick) bool {
	return len(pathIn(p.label)) == 1 && d.shows(p.label)
}

// watch has the choices checked again before the form is sent.
func (d *dropdown) watch() {
	if d.inline {
		return
	}
	var evidence, nearby []string
	for _, p := range d.picks {
		if texts := d.shownAs(p); len(texts) > 0 {
			evidence = append(evidence, texts...)
		} else {
			nearby = append(nearby, d.shownNearby(p)...)
		}
	}
	evidence = append(evidence, slices.DeleteFunc(d.shown(), func(text string) bool { return !counter.MatchString(text) })...)
	chips := len(d.chips())
	d.holds = func(e outline.Element) bool {
		fr := frameOf(d.Outline, d.dropdownIn(e).Node)
		return hasAll(fr.texts(), evidence) && hasAll(surroundings(fr).texts(), nearby) &&
			(!d.several || len(fr.chips(e.Node)) <= chips)
	}
}
