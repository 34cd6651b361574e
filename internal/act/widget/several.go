package widget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
)

// mostChoices limits how many choices are taken away from one dropdown.
const mostChoices = 200

// counter matches what stands for the choices that a dropdown has no room for.
var counter = regexp.MustCompile(`(?i)^\+ ?(\d+)( ?(\.\.\.|…|more|others?))?$|^(\d+) (\pL+ )?selected$`)

// counted returns how many choices some texts count without showing them.
func counted(texts []string) int {
	for _, text := range texts {
		if m := counter.FindStringSubmatch(text); m != nil {
			n, _ := strconv.Atoi(m[1] + m[4]) // digits
			return n
		}
	}
	return 0
}

// tickBox returns the box that an option is or has, or no node.
func tickBox(option outline.Element) dom.Node {
	for n := range option.Node.All() {
		if !n.IsText() && (n.Attr("role") == "checkbox" || n.Tag() == "input" && n.Attr("type") == "checkbox") {
			return n
		}
	}
	return dom.Node{}
}

// chosen reports an option that the list marks as chosen. Some lists say aria-selected of the option under the mouse,
// so the dropdown itself must bear that out.
func (d *dropdown) chosen(option outline.Element) bool {
	if box := tickBox(option); box.OK() {
		return d.Outline.At(box).Checked()
	}
	if option.Node.Attr("aria-selected") != "true" && !option.Checked() {
		return false
	}
	shown := d.shown()
	return d.inline || counted(shown) > 0 || slices.ContainsFunc(shown, func(text string) bool {
		return text != d.typed && (d.several && lists(text, option.Name) || sameLabel(text, option.Name) ||
			sameLabel(text, heading(option.Node, true)))
	})
}

func (d *dropdown) wants(text string, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(choice string) bool { return samePath(text, choice) }) ||
		slices.ContainsFunc(d.picks, func(p pick) bool { return d.standsFor(text, p) })
}

// hasOthers reports an option that is chosen, and is neither wanted nor picked.
func (d *dropdown) hasOthers(wanted []string) bool {
	shown := d.shown()
	return slices.ContainsFunc(d.offered, func(label string) bool {
		return !d.wants(label, wanted) && slices.ContainsFunc(shown, func(text string) bool { return lists(text, label) })
	}) || d.inline && slices.ContainsFunc(d.options(), func(e outline.Element) bool {
		return d.chosen(e) && !d.wants(e.Name, wanted)
	})
}

// removeChips takes away the choices that are not wanted. Before any is added, that is only for a dropdown that is
// known to take several, and it takes all away if some are out of sight.
func (d *dropdown) removeChips(ctx context.Context, wanted []string, early bool) error {
	if early && !d.several && len(wanted) > 0 && counted(d.shown()) == 0 {
		return nil
	}
	unwanted := func() (c chip) {
		all := early && counted(d.shown()) > 0
		for _, c := range d.chips() {
			if !counter.MatchString(c.text) && (all || !d.wants(c.text, wanted) && (early || slices.Contains(d.before, c.text))) {
				return c
			}
		}
		return c
	}
	removed := false
	for range mostChoices {
		had, c := d.shown(), unwanted()
		if !c.remover.OK() {
			break
		}
		d.several, removed = true, true
		err := d.click(ctx, func() dom.Node { return unwanted().remover })
		if err != nil && !errors.Is(err, errBarred) {
			return err
		}
		if err != nil || slices.Equal(had, d.shown()) {
			break // the list may have a way, and otherwise the reading back says so
		}
	}
	if removed && !early {
		return d.close(ctx)
	}
	return nil
}

// unselectOthers clicks the options that were chosen before, in a list that takes several.
func (d *dropdown) unselectOthers(ctx context.Context) error {
	if !d.several || !d.inline && !d.isOpen() && d.extra(d.shown()) == "" {
		return nil
	}
	if err := cmp.Or(d.open(ctx), d.search(ctx, "")); err != nil {
		return err
	}
	var clicked []string
	other := func() outline.Element {
		for _, e := range d.options() {
			mine := func(p pick) bool {
				return slices.ContainsFunc(pathIn(p.label), func(level string) bool { return sameLabel(level, e.Name) }) ||
					sameLabel(p.label, e.Name) || sameLabel(p.label, heading(e.Node, false))
			}
			if d.chosen(e) && !slices.ContainsFunc(d.picks, mine) && !slices.Contains(clicked, e.Name) {
				return e
			}
		}
		return outline.Element{}
	}
	for e := other(); e.Node.OK() && len(clicked) < mostChoices; e = other() {
		partsLeft := d.hasOthers([]string{e.Name})
		err := d.click(ctx, func() dom.Node { return other().Node })
		if err != nil && !errors.Is(err, errBarred) || d.gone() {
			return cmp.Or(err, d.wentAway(partsLeft))
		}
		if clicked = append(clicked, e.Name); d.extra(d.shown()) != "" {
			if err := d.open(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// extra returns a choice that the dropdown has and should not have, or "".
func (d *dropdown) extra(shown []string) string {
	if d.inline {
		for _, e := range d.options() {
			if d.several && d.chosen(e) && !d.wants(e.Name, nil) {
				return e.Name
			}
		}
		return ""
	}
	chips := slices.DeleteFunc(d.chips(), func(c chip) bool { return counter.MatchString(c.text) })
	for _, c := range chips {
		if !d.wants(c.text, nil) && slices.Contains(d.before, c.text) {
			return c.text
		}
	}
	if old := d.leftOver(); old != "" {
		return old
	}
	if hidden := counted(shown); hidden > 0 && len(chips)+hidden > len(d.picks) {
		return fmt.Sprint(len(chips)+hidden, " choices")
	}
	for _, text := range shown {
		if !d.several && d.wants(text, nil) {
			continue
		}
		rest := items(text)
		for _, p := range d.picks {
			rest = strings.Replace(rest, items(p.label), ",", 1)
		}
		at := slices.IndexFunc(d.offered, func(label string) bool { return lists(rest, label) })
		if at >= 0 && !d.wants(d.offered[at], nil) {
			return d.offered[at]
		}
	}
	return ""
}

// leftOver returns an earlier text that is drawn just as a wanted choice is, and so is a choice too, or "".
func (d *dropdown) leftOver() string {
	if d.gone() {
		return ""
	}
	pieces, name := d.frame().pieces(), d.Outline.At(d.control()).Name
	for _, old := range pieces {
		partOfLabel := slices.ContainsFunc(d.picks, func(p pick) bool {
			return outline.HasWords(p.label, old.text) && !d.showsInFull(p)
		})
		if !old.node.IsText() || partOfLabel || d.wants(old.text, nil) || !slices.Contains(d.before, old.text) ||
			counter.MatchString(old.text) || sameLabel(old.text, name) {
			continue
		}
		if slices.ContainsFunc(pieces, func(p piece) bool {
			a, b := old.node.Parent(), p.node.Parent()
			return p.node.IsText() && d.wants(p.text, nil) && a != b && a.Tag() == b.Tag() && a.FirstClass() == b.FirstClass() &&
				page.BoxOf(a).Dy() == page.BoxOf(b).Dy()
		}) {
			return old.text
		}
	}
	return ""
}
