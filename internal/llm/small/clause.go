package small

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/task"
)

// A clause is the part of an instruction that takes one action.
type clause struct {
	text string
	// verb is in lower case, and empty if it is not one that rote knows.
	verb string
	// variable is the one that the action is about, if any.
	variable string
	// value is the quotation or the word that gives the value, if just one can.
	value string
}

const verbs = `click|press|type|enter|fill|write|put|choose|select|pick|set|check|tick|uncheck|untick|open|save|submit|send|` +
	`confirm|search|upload|attach|download|hover|drag|scroll`

var (
	joint     = regexp.MustCompile(`(?i)"[^"]*"|\{\{[^}]*\}\}|[,;.]? (?:and )?then |,? and |[,;.] `)
	fillIn    = regexp.MustCompile(`(?i)^(fill|type|put|write) in `)
	firstVerb = regexp.MustCompile(`(?i)^(` + verbs + `)\b`)
	sendVerb  = regexp.MustCompile(`(?i)^(save|submit|send|confirm|open|download)\b`)
	// beside matches a variable that says where to act, and not what to enter.
	beside    = regexp.MustCompile(`(?i)\b(of|for|beside|row|in|under)\s+(the\s+\w+\s+)?\{\{[^}]*\}\}`)
	keyPress  = regexp.MustCompile(`^(?i:press (?:the )?)(Enter|Escape|Tab)(?: key)?$`)
	quotation = regexp.MustCompile(`["“]([^"”]+)["”]|\B'([^']+)'\B`)
	// word stops at brackets, and at the scripts that put no space around a variable.
	word = regexp.MustCompile(`(?:\{\{[^}]*\}\}|[^\s\p{Z}\p{Ps}\p{Pe}\p{Pi}\p{Pf}"'\x60—` +
		`\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\x{2E80}-\x{D7FF}\x{FF00}-\x{FFEF}])+`)
	// quotedField matches a quotation that is said to be a field.
	quotedField = regexp.MustCompile(`(?i)\b(into|in the) ["“'][^"”']+["”']|["“'][^"”']+["”'] (field|box)\b`)
)

// clausesOf splits an instruction where a new verb or a new variable begins, so that "Save and close" stays whole.
// It never splits before a word that sends a form unless a value came before, since "Confirm and submit" may be one button.
func clausesOf(instruction string) (clauses []clause) {
	var texts []string
	from := 0
	for _, at := range joint.FindAllStringIndex(instruction, -1) {
		before, after := instruction[from:at[0]], instruction[at[1]:]
		oneName := instruction[at[0]:at[1]] == " and " && sendVerb.MatchString(after) && !strings.ContainsAny(before, `"{`)
		if !strings.ContainsAny(instruction[at[0]:at[0]+1], `"{`) && !oneName &&
			(firstVerb.MatchString(after) || strings.Contains(before, "{{") && strings.Contains(after, "{{")) {
			texts, from = append(texts, before), at[1]
		}
	}
	verb := ""
	for _, text := range append(texts, instruction[from:]) {
		if own := firstVerb.FindString(text); own != "" {
			verb = strings.ToLower(own)
		}
		next := clause{text: strings.TrimSuffix(strings.TrimSpace(text), "."), verb: verb}
		clauses = append(clauses, next.withValues()...)
	}
	return clauses
}

// withValues returns the clause with its variable and its value, or one for each if it enters several.
func (c clause) withValues() (clauses []clause) {
	quoted := quotationsIn(c.text)
	for _, name := range task.Variables(beside.ReplaceAllString(fillIn.ReplaceAllString(c.text, ""), "")) {
		value := around(c.text, name)
		if !slices.ContainsFunc(clauses, func(other clause) bool { return other.value == value }) {
			clauses = append(clauses, clause{text: c.text, verb: c.verb, variable: name, value: value})
		}
	}
	switch {
	case len(clauses) == 1:
		c.value = clauses[0].value
	case len(clauses) == 0 && len(quoted) == 1:
		c.value = quoted[0]
	}
	templates := slices.DeleteFunc(quoted, func(text string) bool { return !strings.Contains(text, "{{") })
	switch {
	case len(clauses) == 0, c.enters() && len(templates) == 1: // the quotation is one value, with its variables in it
	case c.enters():
		return clauses
	default:
		c.variable = clauses[0].variable
	}
	return []clause{c}
}

func quotationsIn(text string) (quoted []string) {
	for _, m := range quotation.FindAllStringSubmatch(text, -1) {
		quoted = append(quoted, m[1]+m[2])
	}
	return quoted
}

// around returns the quotation in text that holds a variable, or else the whole word that does.
func around(text, variable string) string {
	holds := func(part string) bool { return slices.Contains(task.Variables(part), variable) }
	quoted, words := quotationsIn(text), word.FindAllString(text, -1)
	if i := slices.IndexFunc(quoted, holds); i >= 0 {
		return quoted[i]
	} else if i := slices.IndexFunc(words, holds); i >= 0 {
		return strings.TrimRight(words[i], ",;.:!?")
	}
	return "{{" + variable + "}}"
}

// mayName reports whether what looks like the clause's value may be its name for a control.
func (c clause) mayName(k control) bool {
	return strings.EqualFold(c.value, k.name) || hasWords(k.name, c.value) ||
		hasWords(c.value, k.name) && !hasWords(strings.Replace(c.text, c.value, " ", 1), k.name) ||
		slices.Contains(quotationsIn(strings.Join(quotedField.FindAllString(c.text, -1), " ")), c.value)
}

func (c clause) is(verbs string) bool {
	return c.verb != "" && strings.Contains(" "+verbs+" ", " "+c.verb+" ")
}

// enters is true if the clause can only be about a field.
func (c clause) enters() bool { return c.is("type enter fill write put") }

// spans returns each run of the clause's words after the first, and its quotations and its variable. One of them is the
// value that it names. None is in quotes, which would be typed too.
func (c clause) spans() (spans []string) {
	const longest = 8
	words := strings.Fields(c.text)
	for from := 1; from < len(words); from++ {
		for to := from + 1; to <= min(from+longest, len(words)); to++ {
			if span := strings.Join(words[from:to], " "); quotation.FindString(span) != span {
				spans = append(spans, span)
			}
		}
	}
	if c.variable != "" {
		spans = append(spans, "{{"+c.variable+"}}")
	}
	return unique(append(spans, quotationsIn(c.text)...))
}
