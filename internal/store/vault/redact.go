package vault

import (
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	redacted = "[secret]"
	// A shorter secret is hidden only where it stands as a word, or it would match all over ordinary text.
	shortestAnywhere = 8
)

// A Redactor takes a job's secrets out of the texts that leave it. It is safe for concurrent use.
type Redactor struct {
	mu        sync.Mutex
	spellings []string
}

// Hide adds a secret's value.
func (r *Redactor) Hide(s *Secret) { r.HideText(s.value) }

// Len returns the length of a secret's value, in bytes.
func (s *Secret) Len() int { return len(s.value) }

// How Gson, System.Text.Json and XML writers escape more than Go does.
var (
	javaJSON   = strings.NewReplacer("=", `\u003d`, "'", `\u0027`)
	dotNetJSON = strings.NewReplacer("+", `\u002B`, "&", `\u0026`, "'", `\u0027`, `"`, `\u0022`, "<", `\u003C`, ">", `\u003E`,
		`\`, `\\`)
	xmlQuotes = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&apos;")
)

// HideText adds a value, as it is and as a URL, JSON or XML would spell it.
func (r *Redactor) HideText(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	query := url.QueryEscape(value)
	form := strings.NewReplacer("%2A", "*", "~", "%7E").Replace(query) // as a browser encodes a form
	quoted, _ := json.Marshal(value)                                   // a string always encodes
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
	for _, spelling := range []string{
		value, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value), form,
		string(quoted[1 : len(quoted)-1]), escaped, strings.ReplaceAll(escaped, "/", `\/`), html.EscapeString(value),
		javaJSON.Replace(string(quoted[1 : len(quoted)-1])), dotNetJSON.Replace(value),
		xmlQuotes.Replace(html.EscapeString(value)),
	} {
		if spelling != "" && !slices.Contains(r.spellings, spelling) {
			r.spellings = append(r.spellings, spelling)
		}
	}
}

// Redact returns text without the secrets.
func (r *Redactor) Redact(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range r.spellings {
		if len(secret) >= shortestAnywhere {
			text = strings.ReplaceAll(text, secret, redacted)
		} else if strings.Contains(text, secret) {
			text = redactWord(text, secret)
		}
	}
	return text
}

// redactWord also spares a path's segment, as a user called "admin" must still reach /admin/.
func redactWord(text, word string) string {
	joins := func(r rune) bool { return r == '/' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	parts := strings.Split(text, word)
	var out strings.Builder
	out.WriteString(parts[0])
	for i, part := range parts[1:] {
		before, _ := utf8.DecodeLastRuneInString(parts[i])
		if after, _ := utf8.DecodeRuneInString(part); joins(before) || joins(after) {
			out.WriteString(word + part)
		} else {
			out.WriteString(redacted + part)
		}
	}
	return out.String()
}
