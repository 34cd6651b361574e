package worker

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/task"
)

// A secret of fewer bytes, such as a PIN, may be on a page or in a row by chance.
const shortSecret = 8

// secrecy takes a job's secrets, and what it types into password fields, out of the texts that leave it.
// It is safe for concurrent use.
type secrecy struct {
	mu sync.Mutex
	// long hides its secrets everywhere. Short hides those that have been typed, in texts that are not innocent.
	long, short vault.Redactor
	known       bool
	// fields holds the names of the fields that secrets went into.
	fields []string
	// innocent holds the texts that pages showed before a short secret was typed, and the row's other values.
	innocent map[string]bool
	watching bool
}

// know adds a secret that the job may type.
func (s *secrecy) know(secret *vault.Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if secret.Len() >= shortSecret {
		s.long.Hide(secret)
		s.known = true
	}
}

// watch begins to note what pages show, and takes a row's values for innocent.
func (s *secrecy) watch(row task.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.innocent, s.watching = map[string]bool{}, true
	for _, name := range row.Names() {
		value, _ := row.Text(name)
		s.innocent[value] = true
	}
}

// conceal adds a text that is about to be typed into a field. The row may be where it came from.
func (s *secrecy) conceal(field, text string, fromRow bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text == "" {
		return
	}
	s.known, s.fields = true, append(s.fields, field)
	if len(text) >= shortSecret {
		s.long.HideText(text)
		return
	}
	if s.short.HideText(text); fromRow {
		delete(s.innocent, text)
	}
	s.watching = false
}

func (s *secrecy) hasSecrets() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known
}

// redactPage is redact for a text of a page.
func (s *secrecy) redactPage(text string) string {
	const mostNoted = 50_000
	s.mu.Lock()
	if s.watching && len(s.innocent) < mostNoted {
		s.innocent[strings.Clone(text)] = true
	}
	s.mu.Unlock()
	return s.redact(text)
}

func (s *secrecy) redact(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.innocent[text] {
		text = s.short.Redact(text)
	}
	return s.long.Redact(text)
}

// request returns a request that is fit to show. A password's field is hidden even if the page has hashed it.
func (s *secrecy) request(q *wire.Request) *wire.Request {
	s.mu.Lock()
	fields := slices.Clone(s.fields)
	s.mu.Unlock()
	return q.Rewrite(func(name, value string) string {
		if value != "" && slices.ContainsFunc(fields, func(field string) bool { return wire.SameName(name, field) }) {
			return page.Redacted
		}
		return s.redact(value)
	})
}

// row returns a row without the values that went into password fields.
func (s *secrecy) row(row task.Row) task.Row {
	hidden, _ := json.Marshal(page.Redacted) // a string
	for _, name := range row.Names() {
		if value, _ := row.Text(name); s.redact(value) != value {
			row = row.With(name, hidden)
		}
	}
	return row
}

// trace hides what the steps' own words give away, as in an instruction that spells a password out.
func (s *secrecy) trace(trace actor.Trace) actor.Trace {
	for _, e := range trace {
		e.Step = s.redact(e.Step)
		for _, texts := range [][]string{e.Split, e.Chosen, e.Log} {
			for i := range texts {
				texts[i] = s.redact(texts[i])
			}
		}
	}
	return trace
}
