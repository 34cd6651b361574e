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
}

const verbs = `click|press|type|enter|fill|write|put|choose|select|pick|set|check|tick|uncheck|untick|open|save|submit|send|` +
	`confirm|search|upload|attach|download|hover|drag|scroll`

var (
	joint     = regexp.MustCompile(`(?i)"[^"]*"|\{\{[^}]*\}\}|[,;.]? (?:and )?then |,? and |[,;.] `)
	firstVerb = regexp.MustCompile(`(?i)^(` + verbs + `)\b`)
	keyPress  = regexp.MustCompile(`^(?i:press (?:the )?)(Enter|Escape|Tab)\b`)
	quotation = regexp.MustCompile(`["“]([^"”]+)["”]`)
)

// clausesOf splits an instruction where a new verb or a new variable begins, so that "Save and close" stays whole.
func clausesOf(instruction string) (clauses []clause) {
	var texts []string
	from := 0
	for _, at := range joint.FindAllStringIndex(instruction, -1) {
		before, after := instruction[from:at[0]], instruction[at[1]:]
		if !strings.ContainsAny(instruction[at[0]:at[0]+1], `"{`) &&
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
		variables := task.Variables(text)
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
