package widget

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// searchField returns the input into which a dropdown's search is typed, or no node.
func (d *dropdown) searchField() dom.Node {
	if d.gone() || d.inline {
		return dom.Node{}
	}
	for _, e := range d.parts(hasOptions) {
		if takesText(e.Node) && (e.Node == d.Focused() || d.layerOf(e.Node, d.control()).OK()) {
			return e.Node
		}
	}
	for n := range d.frame().All() {
		if (takesText(n) || n == d.Focused() && n.Tag() == "textarea") && !n.Hidden() {
			return n
		}
	}
	return dom.Node{}
}

// search replaces the text of the search field, and waits for the answer. Until then the options are the old ones.
func (d *dropdown) search(ctx context.Context, text string) error {
	// Backspace in an empty field would take the last choice away.
	if field := d.searchField(); !field.OK() || field.Attr("value") == text {
		return nil
	}
	d.typed = text
	err := d.send(ctx, page.Input{Method: page.Fill, Text: page.Plain(text)}, false, d.searchField)
	if err == nil && text == "" {
		err = d.open(ctx)
	}
	if err != nil {
		return err
	}
	return d.awaitAnswer(ctx)
}

// offersWhole reports whether a text that could be several choices is the label of one option.
func (d *dropdown) offersWhole(ctx context.Context, text string) (bool, error) {
	searches := []string{text}
	if runes := []rune(text); d.searchField().OK() {
		// A list that can create offers whatever is typed. Only a real option is still there with a letter less.
		searches = append(searches, string(runes[:len(runes)-1]))
	}
	for _, search := range searches {
		if err := d.search(ctx, search); err != nil {
			return false, err
		}
		if found, err := d.await(ctx, text, [][]fit{byLabel}); err != nil {
			return false, err
		} else if len(found) == 0 {
			return false, d.search(ctx, "")
		}
	}
	return true, nil
}

// find makes the list draw an option: as it is, after a search for the text or for its first word, or by scrolling.
// It also returns the fits by which the option was found.
func (d *dropdown) find(ctx context.Context, text string) (option outline.Element, fits [][]fit, err error) {
	fits = [][]fit{byLabel}
	if d.typed == "" {
		fits = append(fits, byValue)
	}
	found := named(d.options(), text, fits...)
	var searches []string
	if d.searchField().OK() {
		// Some lists search a part of the label, or only the codes.
		first, _, _ := strings.Cut(strings.TrimSpace(strings.Join(literal.Words(text), " ")), " ")
		searches = []string{text, cmp.Or(first, text)}
	}
	for _, search := range slices.Compact(append(searches, "")) {
		if len(found) > 0 {
			break
		}
		if fits = [][]fit{byLabel, byHeading}; search == "" {
			fits = [][]fit{byLabel, byValue, byHeading}
		}
		if err = d.search(ctx, search); err == nil {
			found, err = d.await(ctx, text, fits)
		}
		if err != nil {
			return option, nil, err
		}
	}
	option, err = d.only(found, text, d.offered)
	return option, fits, err
}

// await looks for an option in a list that may draw only what is in view, and may still be asking its server.
func (d *dropdown) await(ctx context.Context, text string, fits [][]fit) ([]outline.Element, error) {
	// limit ends the search through a list that grows without end.
	const limit = 2 * time.Minute
	first, waited := true, false
	for deadline := time.Now().Add(max(limit, d.Timeout)); time.Now().Before(deadline) && !d.gone(); {
		options := d.options()
		if found := named(options, text, fits...); len(found) > 0 {
			return found, nil
		}
		end, err := page.End, error(nil)
		if len(options) > 0 {
			end, err = d.Page.Seek(ctx, options[len(options)/2].Node, text, first)
			d.Unsettle()
		}
		if err = cmp.Or(ignoreStale(err), d.look(ctx)); err != nil {
			return nil, err
		}
		if first = false; end != page.End {
			continue
		}
		before := names(d.options())
		if waited && slices.Equal(before, names(options)) {
			break
		}
		// The answer to a search may be on its way, and some lists load more at their end.
		if err := d.awaitAnswer(ctx); err != nil {
			return nil, err
		}
		after := names(d.options())
		waited = slices.Equal(before, after)
		if first = len(before) == 0 || len(after) == 0 || before[0] != after[0]; waited {
			return named(d.options(), text, fits...), nil
		}
	}
	return nil, nil
}

func (d *dropdown) awaitAnswer(ctx context.Context) error {
	if err := d.lookFully(ctx); err != nil {
		return err
	}
	if busy, err := d.Busy(ctx); err != nil || busy == "" || busy == page.Timer {
		return err
	}
	_, err := d.AwaitIdle(ctx)
	return err
}

func ignoreStale(err error) error {
	if errors.Is(err, page.ErrStale) {
		return nil
	}
	return err
}
