package small

import (
	"regexp"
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
	// quotation is the one text in quotes, if there is just one.
	quotation string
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
	quotation = regexp.MustCompile(`["“]([^"”]+)["”]`)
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
		if quoted := quotation.FindAllStringSubmatch(text, -1); len(quoted) == 1 {
			next.quotation = quoted[0][1]
		}
		variables := task.Variables(beside.ReplaceAllString(fillIn.ReplaceAllString(text, ""), ""))
		if next.enters() && strings.Contains(next.quotation, "{{") {
			variables = nil // the quotation is one value, with its variables in it
		}
		if len(variables) > 0 {
			next.variable = variables[0]
		}
		clauses = append(clauses, next)
		for i := 1; i < len(variables) && next.enters(); i++ {
			next.variable = variables[i]
			clauses = append(clauses, next)
		}
	}
	return clauses
}

func (c clause) is(verbs string) bool {
	return c.verb != "" && strings.Contains(" "+verbs+" ", " "+c.verb+" ")
}

// enters is true if the clause can only be about a field.
func (c clause) enters() bool { return c.is("type enter fill write put") }

// spans returns each run of the clause's words after the first, of which one is the value that it names.
func (c clause) spans() (spans []string) {
	const longest = 8
	words := strings.Fields(c.text)
	for from := 1; from < len(words); from++ {
		for to := from + 1; to <= min(from+longest, len(words)); to++ {
			spans = append(spans, strings.Join(words[from:to], " "))
		}
	}
	return unique(spans)
}
