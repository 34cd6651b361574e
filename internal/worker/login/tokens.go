package login

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/web/fetch"
)

// shortestToken keeps ordinary values, such as a SKU or a date, from being taken for tokens.
const shortestToken = 16

var (
	// tokenName matches the end of a name under which a credential is kept, and formName one that only guards forms.
	tokenName = regexp.MustCompile(`(?i)(token|jwt|secret|password|bearer|credentials?|auth|authorization|[cx]srf|` +
		`sess(ion)?[_.-]?(id|key)?|(api|access|auth)[_.-]?key|(^|[_.-])sid)$`)
	formName = regexp.MustCompile(`(?i)[cx]srf|forgery`)
	jwt      = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{16,}`)
	// tokenText matches a stretch of the characters that tokens are made of, and word one of letters and digits.
	tokenText = regexp.MustCompile(`[\w.~+/=-]+`)
	word      = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// randomWords returns the words of a text that have both letters and digits and are at least so long, or are twice as long.
func randomWords(text string, length int) []string {
	return slices.DeleteFunc(word.FindAllString(text, -1), func(w string) bool {
		mixed := strings.ContainsAny(w, "0123456789") && strings.Trim(w, "0123456789") != ""
		return len(w) < length || !mixed && len(w) < 2*length
	})
}

// mayBeToken is for a value whose name says that it is one.
func mayBeToken(value string) bool {
	return len(value) >= shortestToken && !strings.Contains(value, "@") && !strings.Contains(value, "://") &&
		value[0] != '/' && len(randomWords(value, shortestToken/2)) > 0
}

var inToken = func() (is [256]bool) {
	for c := range 128 {
		is[c] = tokenText.MatchString(string(rune(c)))
	}
	return is
}()

// namedTokens visits the texts that code or JSON gives to keys which are named like tokens, as they are written there.
// It reads every script of every page under a login, which a regular expression would be too slow for.
func namedTokens(code string, visit func(name, token string)) {
	for at := 0; ; {
		next := strings.IndexAny(code[at:], ":=")
		if next < 0 {
			return
		}
		before := code[:at+next]
		at += next + 1
		rest := strings.TrimLeft(code[at:], ` \`)
		if rest == "" || rest[0] != '"' && rest[0] != '\'' {
			continue
		}
		rest = strings.TrimPrefix(rest[1:], "Bearer ")
		end := 0
		for end < len(rest) && (inToken[rest[end]] || strings.IndexByte(`\%:|`, rest[end]) >= 0) {
			end++
		}
		if end < shortestToken || end == len(rest) || rest[end] != '"' && rest[end] != '\'' {
			continue
		}
		before = strings.TrimRight(before, ` \"']`)
		start := len(before)
		for start > 0 && len(before)-start < 64 && inToken[before[start-1]] {
			start--
		}
		if value := strings.TrimRight(rest[:end], `\`); tokenName.MatchString(before[start:]) && mayBeToken(value) {
			visit(before[start:], value)
		}
	}
}

// tokensIn visits what may be a credential in a cookie or a stored entry. private is set if scripts cannot read it.
func tokensIn(name, value string, private bool, visit func(name, token string)) {
	if plain, err := url.PathUnescape(value); err == nil {
		value = plain
	}
	for _, token := range jwt.FindAllString(value, -1) {
		visit(name, token)
	}
	if strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[") {
		namedTokens(value, visit)
		return
	}
	named := tokenName.MatchString(name)
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(`|:,&" `, r) }) {
		if mayBeToken(part) && (named || private && len(randomWords(part, 20)) > 0) {
			visit(name, part)
		}
	}
}

// tokensOf returns the credentials in a state as a page may spell them, the longest first.
func tokensOf(state *page.State) (tokens []string) {
	add := func(_, token string) {
		tokens = append(tokens, token, url.QueryEscape(token), strings.ReplaceAll(token, "/", `\/`))
		if jwt.MatchString(token) {
			_, token, _ = strings.Cut(token, ".") // others have the same header
		}
		tokens = append(tokens, randomWords(token, shortestToken)...) // which no escaping changes
	}
	for _, c := range state.Cookies {
		tokensIn(c.Name, c.Value, c.HTTPOnly, add)
	}
	for _, o := range state.Origins {
		for _, item := range slices.Concat(o.Local, o.Session) {
			tokensIn(item.Name, item.Value, false, add)
		}
	}
	slices.SortFunc(tokens, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(tokens)
}

// Mask returns a page without the session's tokens, and without those that its scripts hold under a token's name. That
// form is fit for a prompt or a sample. With no session it is the page itself.
func (s *Session) Mask(p *dom.Page) *dom.Page {
	if s.State == nil {
		return p
	}
	s.tokensOnce.Do(func() { s.tokens = tokensOf(s.State) })
	return p.Masked(s.tokens, func(code string) (found []string) {
		namedTokens(code, func(_, token string) { found = append(found, token) })
		return found
	})
}

// spoil returns a token of the same form that no site has given out. A JWT loses only its signature, and so can be read.
func spoil(token string) string {
	kept := 0
	if jwt.FindString(token) == token {
		kept = strings.LastIndexByte(token, '.') + 1
	}
	out := []byte(token)
	for i := kept; i < len(out); i++ {
		switch c := out[i]; {
		case c == '%':
			i += 2
		case c == '\\':
			i++
		case '0' <= c && c <= '9':
			out[i] = c ^ 1
		case 'a' <= c|' ' && c|' ' <= 'z':
			out[i] = ((c - 1) ^ 1) + 1 // a for b, and so on, which keeps hexadecimal as it is
		}
	}
	return string(out)
}

// spoilIn returns a cookie's or an entry's value with its credentials spoiled.
func spoilIn(name, value string, private bool) string {
	var pairs []string
	tokensIn(name, value, private, func(name, token string) {
		if !formName.MatchString(name) { // a refusal for want of that would say nothing about the session
			pairs = append(pairs, token, spoil(token), url.QueryEscape(token), url.QueryEscape(spoil(token)))
		}
	})
	spoiled := strings.NewReplacer(pairs...).Replace(value)
	if spoiled == value && (private || tokenName.MatchString(name)) && !formName.MatchString(name) &&
		!strings.ContainsAny(value, "{[") {
		return spoil(value)
	}
	return spoiled
}

// Expired returns the session as it is once its site has ended it: all is still there, but its credentials are not valid.
func (s *Session) Expired() *Session {
	state := &page.State{Cookies: slices.Clone(s.State.Cookies)}
	for i, c := range state.Cookies {
		state.Cookies[i].Value = spoilIn(c.Name, c.Value, c.HTTPOnly)
	}
	spoiled := func(items []page.Item) (all []page.Item) {
		for _, item := range items {
			all = append(all, page.Item{Name: item.Name, Value: spoilIn(item.Name, item.Value, false)})
		}
		return all
	}
	for _, o := range s.State.Origins {
		o.Local, o.Session = spoiled(o.Local), spoiled(o.Session)
		state.Origins = append(state.Origins, o)
	}
	return &Session{State: state, Jar: fetch.NewJar(state.Cookies)}
}
