package widget

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

func isOption(e outline.Element) bool {
	return e.Role == "option" || e.Role == "treeitem" || strings.HasPrefix(e.Role, "menuitem")
}

func hasOptions(parts []outline.Element) bool { return slices.ContainsFunc(parts, isOption) }

// optionsAmong returns the parts of a popup that can be chosen: those with the role of an option, or else those that
// take a click, or else its texts. So a group's heading is not taken for the option of the same name.
func optionsAmong(parts []outline.Element) []outline.Element {
	for _, fits := range []func(outline.Element) bool{
		isOption,
		func(e outline.Element) bool { return e.Role == "radio" || e.Role == "checkbox" },
		func(e outline.Element) bool {
			return e.Control() && !e.Field() && e.Role != "button" && e.Node.HasText()
		},
		func(e outline.Element) bool { return !e.Field() && e.Role != "status" && e.Role != "alert" },
	} {
		if options := keep(parts, func(e outline.Element) bool { return e.Name != "" && fits(e) }); len(options) > 0 {
			return options
		}
	}
	return nil
}

// A fit says how an option may be called by a text.
type fit func(e outline.Element, text string) bool

var (
	// byLabel never settles for a label that only contains the text.
	byLabel = []fit{
		func(e outline.Element, text string) bool { return e.Name == text || e.Node.Text() == text },
		func(e outline.Element, text string) bool {
			return sameLabel(e.Name, text) || sameLabel(e.Node.Text(), text)
		},
		func(e outline.Element, text string) bool { return sameLabel(heading(e.Node, false), text) },
	}
	// byValue is not for a list that has been searched, whose option to create something has the search as its value.
	byValue = []fit{func(e outline.Element, text string) bool { return text != "" && codeOf(e) == text }}
	// byHeading is for options that say more in a second line or column.
	byHeading = []fit{func(e outline.Element, text string) bool { return sameLabel(heading(e.Node, true), text) }}
)

func sameLabel(a, b string) bool { return a != "" && strings.EqualFold(dom.Squeeze(a), dom.Squeeze(b)) }

func codeOf(e outline.Element) string { return cmp.Or(e.Node.Attr("value"), e.Node.Attr("data-value")) }

// heading returns an option's text, and with firstOnly that up to the first gap. The parts into which a search has cut
// a word, to show which of them it has found, are joined again.
func heading(option dom.Node, firstOnly bool) string {
	const gap = 3
	var text string
	var last dom.Node
	for n := range option.All() {
		if !n.IsText() || n.Hidden() || !n.HasText() || len(literal.Words(text+n.Text())) == 0 {
			continue
		}
		if last.OK() {
			before, box := page.BoxOf(last.Parent()), page.BoxOf(n.Parent())
			placed := !before.Empty() && !box.Empty() && !last.Parent().Contains(n) && !n.Parent().Contains(last)
			below := box.Min.Y >= before.Max.Y-gap
			apart := placed && (below || box.Min.X >= before.Max.X+gap && (n.Parent().Block() || last.Parent().Block())) ||
				!placed && n.Parent().Block() && !n.Parent().Contains(last) && !box.Empty() && box.Min.Y > before.Min.Y+4*gap
			if apart && firstOnly {
				break
			}
			if apart || !placed || box.Min.X > before.Max.X+1 {
				text += " "
			}
		}
		text, last = text+n.Text(), n
	}
	return text
}

// named returns the options that the first of some fits, of those that pick any, calls by a text.
func named(options []outline.Element, text string, fits ...[]fit) []outline.Element {
	text = dom.Squeeze(text)
	for _, fit := range slices.Concat(fits...) {
		// An option and the text inside it are one.
		found := slices.CompactFunc(keep(options, func(e outline.Element) bool { return fit(e, text) }),
			func(x, y outline.Element) bool { return x.Node.Contains(y.Node) || y.Node.Contains(x.Node) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func names(elements []outline.Element) (list []string) {
	for _, e := range elements {
		list = append(list, e.Name)
	}
	return list
}

// only returns the one option that was found among those offered, or else says why there is none.
func (f *Filler) only(found []outline.Element, text string, offered []string) (outline.Element, error) {
	const most = 30
	switch len(found) {
	case 0:
		return outline.Element{}, fault.New(fault.ValueRefused, "the list has no option %q; it offers %q",
			text, offered[:min(len(offered), most)])
	case 1:
		return found[0], nil
	}
	return outline.Element{}, f.finder.Ambiguous(fmt.Sprintf("the option %q", text), found)
}

// choicesIn returns the choices that a cell names: a JSON list, one to a line, or with semicolons or commas between
// them. A text that is an option as a whole is one choice. Commas part only what is known to take several, or a text
// of which each part is an option.
func choicesIn(cell string, isOption func(string) bool, several bool) []string {
	var list []any
	if cell = strings.TrimSpace(cell); isOption(cell) {
		return []string{cell}
	}
	decoder := json.NewDecoder(strings.NewReader(cell))
	if decoder.UseNumber(); strings.HasPrefix(cell, "[") && json.Valid([]byte(cell)) && decoder.Decode(&list) == nil {
		var choices []string
		for _, item := range list {
			choices = append(choices, fmt.Sprint(item))
		}
		return choices
	}
	for _, mark := range []string{"\n", ";"} {
		if strings.Contains(cell, mark) {
			return split(cell, mark)
		}
	}
	parts := split(cell, ",")
	if len(parts) > 1 && !several && slices.ContainsFunc(parts, func(part string) bool { return !isOption(part) }) {
		return []string{cell}
	}
	return parts
}

// split returns the parts of a text that are not blank, each once.
func split(text, mark string) (parts []string) {
	for part := range strings.SplitSeq(text, mark) {
		if part = dom.Squeeze(part); part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return parts
}

var pathMark = regexp.MustCompile(`\s*[>›»→]\s*|\s+/\s+`)

// pathIn returns the levels of a choice such as "Europe > Norway > Oslo".
func pathIn(choice string) []string { return pathMark.Split(dom.Squeeze(choice), -1) }

// samePath reports two texts that name the same choice, with whichever marks between its levels.
func samePath(a, b string) bool { return slices.EqualFunc(pathIn(a), pathIn(b), sameLabel) }

// lists reports a text that has a label as one of its items, as "Red, Blue" has "Blue".
func lists(text, label string) bool { return strings.Contains(items(text), items(label)) }

// items writes a text so that each of its items stands between two commas.
func items(text string) string {
	return "," + strings.ToLower(strings.Join(split(text, ","), ",")) + ","
}
