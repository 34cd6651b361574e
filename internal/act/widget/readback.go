package widget

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	appeared := d.nearby()
	for _, text := range d.around {
		if at := slices.Index(appeared, text); at >= 0 {
			appeared = slices.Delete(appeared, at, at+1)
		}
	}
	hidden := counted(now)
	for _, p := range d.picks {
		shows := func(text string) bool { return d.standsFor(text, p) }
		switch {
		case slices.ContainsFunc(now, shows), slices.ContainsFunc(appeared, shows), p.marked && (d.inline || hidden > 0):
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

// standsFor reports a text by which the dropdown shows a choice. That may say more or less than the option did, but
// then it must be new, and no other option's label.
func (d *dropdown) standsFor(text string, p pick) bool {
	if samePath(text, p.label) || samePath(text, p.asked) || text == p.code || d.several && lists(text, p.label) {
		return true
	}
	other := slices.ContainsFunc(d.offered, func(label string) bool { return sameLabel(label, text) })
	if path := pathIn(p.label); len(path) > 1 {
		return sameLabel(text, path[len(path)-1]) || slices.Equal(literal.Words(text), literal.Words(p.label))
	}
	return !other && text != d.typed && (p.marked || !slices.Contains(d.before, text)) &&
		(outline.HasWords(text, p.label) || outline.HasWords(p.label, text))
}

// watch has the choices checked again before the form is sent.
func (d *dropdown) watch() {
	if d.inline {
		return
	}
	var evidence []string
	for _, text := range d.shown() {
		if slices.ContainsFunc(d.picks, func(p pick) bool { return d.standsFor(text, p) }) {
			evidence = append(evidence, text)
		}
	}
	chips := len(d.chips())
	d.holds = func(e outline.Element) bool {
		fr := frameOf(d.Outline, d.dropdownIn(e).Node)
		now := fr.texts()
		return !slices.ContainsFunc(evidence, func(text string) bool { return !slices.Contains(now, text) }) &&
			(!d.several || len(fr.chips(e.Node)) <= chips)
	}
}
