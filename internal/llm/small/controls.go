package small

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A control is a line of an outline that can be acted on.
type control struct {
	ref        int
	role, name string
	// place is the row or the group that it is in, which tells it from its namesakes.
	place string
	// filled is true for a field that shows a value.
	filled bool
}

const (
	typedRoles  = " textbox searchbox spinbutton slider "
	chosenRoles = " combobox listbox radio "
	tickedRoles = " checkbox switch menuitemcheckbox "
	otherRoles  = " button link option tab menuitem menuitemradio treeitem gridcell clickable "
)

func (c control) among(roles string) bool { return strings.Contains(roles, " "+c.role+" ") }
func (c control) isField() bool           { return c.among(typedRoles + chosenRoles + tickedRoles) }

// label starts with the name, which a small model can tell apart better than numbers.
func (c control) label() string {
	if c.place != "" {
		return fmt.Sprintf("%s (%s in %s)", cmp.Or(c.name, "unnamed"), c.role, c.place)
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(c.name, "unnamed"), c.role)
}

var outlineLine = regexp.MustCompile(`(?m)^( *)\[(\d+)\] (\w+)(?: (?:\w+=)?("(?:[^"\\]|\\.)*"))?(.*)$`)

// readOutline returns the controls that are not disabled, and the other texts.
func readOutline(outline string) (controls []control, texts []string) {
	places, names := map[int]string{}, map[string]int{}
	for _, m := range outlineLine.FindAllStringSubmatch(outline, -1) {
		depth := len(m[1])
		ref, _ := strconv.Atoi(m[2])
		name, _ := strconv.Unquote(m[4])
		if len(name) > 80 {
			name = strings.ToValidUTF8(name[:80], "")
		}
		c := control{ref: ref, role: m[3], name: name, place: places[depth-1], filled: strings.Contains(m[5], " value=")}
		// A container with no name of its own goes by the first text in it.
		if places[depth] = name; c.place == "" && depth > 0 {
			places[depth-1] = name
		}
		if !c.isField() && !c.among(otherRoles) {
			texts = append(texts, name)
		} else if !strings.Contains(m[5], " disabled") {
			controls = append(controls, c)
			names[c.role+c.name]++
		}
	}
	for i, c := range controls {
		if names[c.role+c.name] == 1 && c.role != "radio" {
			controls[i].place = ""
		}
	}
	return controls, unique(texts)
}

// mostControls is how many the model chooses among.
const mostControls = 20

// likeliest keeps, in the order of the page, the controls that share most with some words, and fields and buttons before links.
func likeliest(controls []control, wish string) []control {
	score := func(c control) (n int) {
		label := strings.ToLower(c.label())
		for word := range strings.FieldsSeq(strings.ToLower(wish)) {
			if word = strings.Trim(word, `{}"'.,`); len(word) > 3 && strings.Contains(label, word) {
				n += 2
			}
		}
		if c.isField() || c.role == "button" {
			n++
		}
		return n
	}
	kept := slices.SortedStableFunc(slices.Values(controls), func(a, b control) int { return score(b) - score(a) })
	kept = kept[:min(len(kept), mostControls)]
	slices.SortFunc(kept, func(a, b control) int { return a.ref - b.ref })
	return kept
}

var notWords = regexp.MustCompile(`\{\{[^}]*\}\}|[^\p{L}\p{N}{]+`)

// hasWords reports whether part has words, and text has them all in a row. Case, punctuation and variables do not count.
func hasWords(text, part string) bool {
	spaced := func(text string) string {
		return " " + strings.Join(strings.Fields(strings.ToLower(notWords.ReplaceAllString(text, " "))), " ") + " "
	}
	return strings.TrimSpace(spaced(part)) != "" && strings.Contains(spaced(text), spaced(part))
}

// namedIn returns the label of the one control whose whole name is among some words, or "". A name that is only
// part of a longer one there, as "Name" is of "Company name", does not count.
func namedIn(words string, controls []control) string {
	named := slices.DeleteFunc(slices.Clone(controls), func(k control) bool { return !hasWords(words, k.name) })
	whole := slices.DeleteFunc(slices.Clone(named), func(k control) bool {
		return slices.ContainsFunc(named, func(other control) bool {
			return len(other.name) > len(k.name) && hasWords(other.name, k.name)
		})
	})
	if len(whole) != 1 {
		return ""
	}
	return whole[0].label()
}
