// Package outcome reduces a site's answer to a commit to a shape, with the row's values and the numbers taken out, and
// says whether a shape is one that is known to mean saved or refused. It does no I/O.
package outcome

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A Meaning is what an answer says of a commit.
type Meaning string

// The meanings.
const (
	Unknown Meaning = ""
	Saved   Meaning = "saved"
	Refused Meaning = "refused"
)

// An Answer is what a site showed after a commit. It is stored, so fields are only added.
type Answer struct {
	// Status is the worst among the answers to the commit's requests.
	Status int `json:"status"`
	// FormStays is set if the fields still hold the row's values.
	FormStays bool `json:"form_stays,omitempty"`
	// Lines are the texts that were not there before, with {{variables}} for the row's values.
	Lines []Line `json:"lines"`
}

// A Line is one text of an Answer.
type Line struct {
	// Slot is its place in the markup.
	Slot string `json:"slot"`
	Text string `json:"text"`
	// Notice is set for a text that is marked or styled as a message.
	Notice bool `json:"notice,omitempty"`
}

// Slots for what is not on the page.
const (
	AddressSlot = "(address)"
	ReplySlot   = "(reply)"
	DialogSlot  = "(dialog)"
)

// An Example is an answer whose meaning is known.
type Example struct {
	Answer  Answer
	Meaning Meaning
	// Quote is the words that the model went by. It is empty if a person judged.
	Quote string
}

// Said returns the texts that a person would have read, notices first.
func (a Answer) Said() []string {
	var notices, others []string
	for _, l := range a.Lines {
		switch {
		case slices.Contains(notices, l.Text) || slices.Contains(others, l.Text):
		case l.Notice:
			notices = append(notices, l.Text)
		case l.Slot != AddressSlot && l.Slot != ReplySlot:
			others = append(others, l.Text)
		}
	}
	return append(notices, others...)
}

// Quotes reports whether words stand in one of the texts that the site showed.
func (a Answer) Quotes(words string) bool {
	return shape(words) != "" && slices.ContainsFunc(a.Said(), func(text string) bool {
		return strings.Contains(shape(text), shape(words))
	})
}

var (
	variable = regexp.MustCompile(`\{\{.*?\}\}`)
	// numbered is a number or a code. A lone 0 stays, since "0 saved" is not "3 saved".
	numbered = regexp.MustCompile(`[a-z\d]*([1-9]|0\d|[a-z]0|0[a-z])[a-z\d]*([-.,:/][a-z\d]*\d[a-z\d]*)*`)
)

func shape(text string) string {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	return numbered.ReplaceAllString(variable.ReplaceAllString(text, "#"), "#")
}

// slots returns the shapes of an answer's texts, sorted, by their places.
func (a Answer) slots() map[string][]string {
	slots := map[string][]string{}
	for _, l := range a.Lines {
		slots[l.Slot] = append(slots[l.Slot], shape(l.Text))
	}
	for slot, texts := range slots {
		slots[slot] = slices.Compact(slices.Sorted(slices.Values(texts)))
	}
	return slots
}

// Judge returns the example that an answer is like. Its Meaning is Unknown if there is none, or if
// answers like it have meant both things.
func Judge(answer Answer, known []Example) Example {
	saved, refused := match(answer, known, Saved), match(answer, known, Refused)
	switch {
	case saved.Meaning == Unknown:
		return refused
	case refused.Meaning == Unknown:
		return saved
	}
	return Example{}
}

// varied is how many different texts a slot must have had before a further one is taken for data.
const varied = 3

func match(answer Answer, known []Example, meaning Meaning) Example {
	var peers []Example
	var seen []map[string][]string
	for _, e := range known {
		if e.Meaning == meaning && e.Answer.FormStays == answer.FormStays &&
			statusClass(e.Answer.Status) == statusClass(answer.Status) {
			peers, seen = append(peers, e), append(seen, e.Answer.slots())
		}
	}
	now := answer.slots()
	for i, e := range peers {
		same, free := 0, 0
		for slot, texts := range now {
			if slices.Equal(texts, seen[i][slot]) {
				same++
			} else if seen[i][slot] != nil && holdsData(answer, slot, seen) {
				free++
			}
		}
		// Slots of data match anything, so some fixed text must match as well.
		anchored := free == 0 || e.Quote != "" || same > 1 || same == 1 && now[AddressSlot] == nil
		if same+free == len(now) && len(now) == len(seen[i]) && anchored && (e.Quote == "" || answer.hasLineOf(e)) {
			return e
		}
	}
	return Example{}
}

// statusClass takes a redirect for a success, and keeps each error apart.
func statusClass(status int) int { return max(status, 399) }

// hasLineOf reports whether the answer has the very line that an example was judged by.
func (a Answer) hasLineOf(e Example) bool {
	return slices.ContainsFunc(e.Answer.Said(), func(line string) bool {
		return strings.Contains(shape(line), shape(e.Quote)) &&
			slices.ContainsFunc(a.Said(), func(text string) bool { return shape(text) == shape(line) })
	})
}

// holdsData reports a slot whose texts differ from answer to answer, and in which this answer has
// all that the others have in common, and nothing that reads as a message.
func holdsData(answer Answer, slot string, seen []map[string][]string) bool {
	var versions, common []string
	for _, slots := range seen {
		if slots[slot] == nil {
			continue
		}
		version := strings.Join(slots[slot], " ")
		if words := strings.Fields(version); versions == nil {
			common = words
		} else {
			common = slices.DeleteFunc(common, func(w string) bool { return !slices.Contains(words, w) })
		}
		if !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	words := strings.Fields(strings.Join(answer.slots()[slot], " "))
	message := slices.ContainsFunc(answer.Lines, func(l Line) bool {
		familiar := slices.ContainsFunc(versions, func(v string) bool { return strings.Contains(v, shape(l.Text)) })
		return l.Slot == slot && !familiar && cmp.Or(l.Notice, Negative(l.Text))
	})
	return len(versions) >= varied && !message &&
		!slices.ContainsFunc(common, func(w string) bool { return !slices.Contains(words, w) })
}
