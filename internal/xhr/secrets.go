package xhr

import (
	"regexp"
	"slices"
	"strings"
)

// token matches what may be one, if it has a digit too.
var token = regexp.MustCompile(`[\w+=]{16,}|[\w+=-]{20,}`)

// Masked returns a text without what looks like a token.
func Masked(text string) string {
	return token.ReplaceAllStringFunc(text, func(word string) string {
		if digits.MatchString(word) {
			return "…"
		}
		return word
	})
}

// secretsIn returns where a value of a request has what may sign a user in, each as its start and its end.
func secretsIn(value string, isCredential bool, in inputs) (secrets [][]int) {
	secrets = slices.DeleteFunc(token.FindAllStringIndex(value, -1), func(at []int) bool {
		return !digits.MatchString(value[at[0]:at[1]])
	})
	if isCredential { // all but its scheme
		secrets = append(secrets, []int{strings.IndexByte(value, ' ') + 1, len(value)})
	}
	walk(in[sessionRoot], nil, func(v any, _ trail) {
		text := textOf(v)
		if at := strings.Index(value, text); at >= 0 && len(text) >= len("secret") && digits.MatchString(text) {
			secrets = append(secrets, []int{at, at + len(text)})
		}
	})
	return secrets
}

// reveals reports whether a recipe that stored the reading would hold a part of a secret, or of the session.
func (r reading) reveals(secrets [][]int, v any, p *Page) bool {
	at := 0
	for i, own := range r.Texts {
		if own != "" && slices.ContainsFunc(secrets, func(s []int) bool { return at < s[1] && s[0] < at+len(own) }) {
			return true
		}
		if i < len(r.Holes) {
			h := r.Holes[i]
			if h.From[0].Key == sessionRoot && slices.ContainsFunc(h.From, func(s step) bool { return s.Pick == pickWhere }) {
				return true
			}
			filled, _ := reading{Texts: []string{"", ""}, Holes: []hole{h}}.text(v, p)
			at += len(own) + len(filled)
		}
	}
	return false
}
