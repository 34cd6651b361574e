package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

const (
	// budget is the size of an outline in bytes, past which it is condensed.
	budget = 24_000
	// A text is cut at shortText characters, and a list at shortList options, unless more was asked for.
	shortText, longText = 160, 2000
	shortList, longList = 12, 300
	// expanded is how many elements are shown from a place that was asked for.
	expanded = 150
)

// Options say what an outline is written for.
type Options struct {
	Instruction string
	Mask        Mask
	// Focus is the handle of the focused element.
	Focus int64
	// More is the number of an element from which to show everything, or words to look for.
	More string
	// Within, if set, leaves out what is not in one of these nodes.
	Within []dom.Node
}

// Write returns the outline as the model reads it, an element to a line. What a page says is always in quotes. Of a
// long page it keeps what bears most on the instruction, and says where lines are left out.
func (o *Outline) Write(options Options) string {
	from, _ := strconv.Atoi(strings.Trim(options.More, "[] "))
	asked := func(e Element) bool {
		return from > 0 && e.Ref >= from && e.Ref < from+expanded ||
			from == 0 && options.More != "" && HasWords(e.Name, options.More)
	}
	elements := o.Where(func(e Element) bool {
		return options.Within == nil || slices.ContainsFunc(options.Within, func(n dom.Node) bool { return n.Contains(e.Node) })
	})
	lines := make([]string, len(elements))
	for i, e := range elements {
		lines[i] = o.line(e, options, asked(e))
	}
	var out strings.Builder
	keep := choose(elements, lines, options.Instruction, asked)
	for i := 0; i < len(lines); {
		gap := i
		for i < len(lines) && !keep[i] {
			i++
		}
		if i > gap {
			fmt.Fprintf(&out, "(%d lines left out, from %d)\n", i-gap, elements[gap].Ref)
			continue
		}
		out.WriteString(lines[i] + "\n")
		i++
	}
	return out.String()
}

// choose picks the lines that fit the budget: first what was asked for, then what shares words with the instruction,
// with its neighbours, then fields, and last the far rows of long lists.
func choose(elements []Element, lines []string, instruction string, asked func(Element) bool) []bool {
	const neighbours, firstRows = 6, 5
	words := slices.DeleteFunc(literal.Words(strings.ToLower(instruction)), func(word string) bool { return len(word) < 4 })
	scores, repeats := make([]int, len(lines)), map[string]int{}
	for i, e := range elements {
		score, path := 2, e.Role+pathOf(e.Node)
		repeats[path]++
		repeats[e.Role+e.Name]++
		switch lower := strings.ToLower(e.Name); {
		case asked(e):
			score = 12
		case strings.Contains(lines[i], "{{") || e.Dialog() || e.Role == "alert" || inDialog(e):
			score = 10
		case repeats[e.Role+e.Name] <= firstRows &&
			slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }):
			score = 7
		case repeats[path] > firstRows && rowOf(e.Node).OK():
			score = 0
		case e.Field() || e.Role == "button" || e.Role == "heading":
			score = 6
		case e.Control():
			score = 3
		}
		scores[i] = max(scores[i], score)
		for near := max(i-neighbours, 0); score >= 10 && near < min(i+neighbours, len(lines)); near++ {
			scores[near] = max(scores[near], score-1)
		}
	}
	order := make([]int, len(lines))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	keep, left := make([]bool, len(lines)), budget
	for _, i := range order {
		if left -= len(lines[i]) + 1; left < 0 {
			break
		}
		keep[i] = true
	}
	return keep
}

func quote(text string, limit int) string { return strconv.Quote(clip(text, limit)) }

func (o *Outline) line(e Element, options Options, whole bool) string {
	textLimit, listLimit := shortText, shortList
	if whole {
		textLimit, listLimit = longText, longList
	}
	n, mask := e.Node, options.Mask
	parts := []string{fmt.Sprintf("%s[%d] %s", strings.Repeat(" ", min(e.depth, 8)), e.Ref, e.Role)}
	say := func(label, text string) {
		if text = dom.Squeeze(text); text != "" {
			parts = append(parts, label+quote(mask.Text(escapeBraces(text)), textLimit))
		}
	}
	if e.Name != "" {
		parts = append(parts, quote(mask.Name(e), textLimit))
	} else if e.Control() {
		say("markup=", fieldOf(e))
	}
	if kind := inputType(n); kind != "" && kind != "text" && kind != "submit" && kind != e.Role {
		say("type=", kind)
	}
	if n.Attr("placeholder") != e.Name {
		say("placeholder=", n.Attr("placeholder"))
	}
	say("value=", e.Value())
	if e.Role == "link" && options.More != "" || e.Role == "link" && e.Name == "" {
		say("href=", n.Attr("href"))
	}
	if choices := slices.Collect(n.Find("option")); n.Tag() == "select" {
		var labels []string
		for i, option := range choices {
			label := mask.Text(escapeBraces(option.Text()))
			if i < listLimit || len(labels) < 2*listLimit &&
				(strings.Contains(label, "{{") || HasWords(options.Instruction, label)) {
				labels = append(labels, quote(label, shortText))
			}
		}
		if len(choices) > len(labels) {
			labels = append(labels, fmt.Sprintf("and %d more", len(choices)-len(labels)))
		}
		parts = append(parts, "options: "+strings.Join(labels, ", "))
	}
	return strings.Join(append(parts, states(e, options.Focus)...), " ")
}

// Value returns what a field shows as its value.
func (e Element) Value() string {
	switch n := e.Node; {
	case family[e.Role] != "enter" && e.Role != "slider":
		return ""
	case n.Tag() == "select":
		var chosen []string
		for option := range n.Find("option") {
			if option.HasAttr("selected") {
				chosen = append(chosen, option.Text())
			}
		}
		return strings.Join(chosen, ", ")
	case n.Tag() == "input" || n.Tag() == "textarea":
		return n.Attr("value")
	case e.Role == "listbox":
		return ""
	case e.Role == "slider":
		return n.Attr("aria-valuenow")
	}
	return e.Node.Text()
}

func states(e Element, focus int64) (words []string) {
	n := e.Node
	flag := func(name string) bool { return n.HasAttr(name) && e.Control() || n.Attr("aria-"+name) == "true" }
	for _, state := range []struct {
		word  string
		holds bool
	}{
		{"checked", e.Checked()}, {"selected", flag("selected")}, {"expanded", flag("expanded")}, {"disabled", flag("disabled")},
		{"readonly", flag("readonly")}, {"required", flag("required")}, {"invalid", flag("invalid")},
		{"filled", n.HasAttr(page.Filled)}, {"draggable", n.Attr("draggable") == "true"}, {"struck", n.Struck()},
		{"focused", focus != 0 && n.Handle() == focus},
	} {
		if state.holds {
			words = append(words, state.word)
		}
	}
	return words
}
