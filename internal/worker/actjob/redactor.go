package actjob

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/task"
)

// A secret of fewer bytes, such as a PIN, may be on a page or in a row by chance.
const shortSecret = 8

// A redactor takes a job's secrets, and what it types into password fields, out of the texts that leave it.
// It is safe for concurrent use.
type redactor struct {
	mu sync.Mutex
	// long hides its secrets everywhere, and short those that have been typed, in texts that are not public.
	long, short vault.Redactor
	known       bool
	// fields holds the names of the fields that secrets went into.
	fields []string
	// public holds the texts that pages showed before a short secret was typed, and the row's other values.
	public   map[string]bool
	watching bool
}

// know adds a secret that the job may type.
func (r *redactor) know(secret *vault.Secret) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if secret.Len() >= shortSecret {
		r.long.Hide(secret)
		r.known = true
	}
}

// watch begins to note what pages show, and takes a row's values for public.
func (r *redactor) watch(row task.Row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.public, r.watching = map[string]bool{}, true
	for _, name := range row.Names() {
		value, _ := row.Text(name)
		r.public[value] = true
	}
}

// conceal adds a text that is about to be typed into a field. The row may be where it came from.
func (r *redactor) conceal(field, text string, fromRow bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if text == "" {
		return
	}
	r.known, r.fields = true, append(r.fields, field)
	if len(text) >= shortSecret {
		r.long.HideText(text)
		return
	}
	if r.short.HideText(text); fromRow {
		delete(r.public, text)
	}
	r.watching = false
}

func (r *redactor) hasSecrets() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known
}

// redactPage is redact for a text of a page.
func (r *redactor) redactPage(text string) string {
	const mostNoted = 50_000
	r.mu.Lock()
	if r.watching && len(r.public) < mostNoted {
		r.public[strings.Clone(text)] = true
	}
	r.mu.Unlock()
	return r.redact(text)
}

func (r *redactor) redact(text string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.public[text] {
		text = r.short.Redact(text)
	}
	return r.long.Redact(text)
}

// request returns a request that is fit to show. A password's field is hidden even if the page has hashed it.
func (r *redactor) request(q *wire.Request) *wire.Request {
	r.mu.Lock()
	fields := slices.Clone(r.fields)
	r.mu.Unlock()
	return q.Rewrite(func(name, value string) string {
		if value != "" && slices.ContainsFunc(fields, func(field string) bool { return wire.SameName(name, field) }) {
			return page.Redacted
		}
		return r.redact(value)
	})
}

// row returns a row without the values that went into password fields.
func (r *redactor) row(row task.Row) task.Row {
	hidden, _ := json.Marshal(page.Redacted) // a string
	for _, name := range row.Names() {
		if value, _ := row.Text(name); r.redact(value) != value {
			row = row.With(name, hidden)
		}
	}
	return row
}

// trace hides what the steps' own words give away, as in an instruction that spells a password out.
func (r *redactor) trace(trace tab.Trace) tab.Trace {
	for _, e := range trace {
		e.Step = r.redact(e.Step)
		for _, texts := range [][]string{e.Split, e.Chosen, e.Log} {
			for i := range texts {
				texts[i] = r.redact(texts[i])
			}
		}
	}
	return trace
}
