package wire

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// word matches one of some words between the marks of an address or a name.
func word(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^\pL])(` + words + `)($|[^\pL])`)
}

var (
	asset       = regexp.MustCompile(`(?i)\.(m?js|css|map|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|otf|wasm)$`)
	searchField = regexp.MustCompile(`(?i)^(q|s|query|term|keywords?|.*(search|filter|suche).*)$`)
	searchWord  = word(`search|find|look ?up|suggest(ions)?|autocomplete|filter(n|s)?|suchen?|recherchere?|` +
		`recherche|chercher|filtrer|buscar|filtrar|pesquisar|cerca|zoek(en)?|` +
		`szukaj|hledat|sök|søk|søg|hae|ara|поиск|найти|検索|搜索|搜尋|查询|검색`)
	changeWord = word(`save|store|delete|del|remove|destroy|approve|reject|cancel|toggle|archive|submit|send|` +
		`confirm|accept|block|(de)?activate|(en|dis)able|(un)?publish|(un)?subscribe|pay|` +
		`speichern|loeschen|löschen|supprimer|enregistrer|guardar|eliminar|borrar|excluir|salvar`)
	forgeryToken = regexp.MustCompile(`(?i)[cx]srf|nonce|sesskey|authenticity|verificationtoken|^_?token$`)
	reportPath   = word(`analytics|telemetry|beacon|rum|metrics|collect|matomo|piwik|envelope|csp-?report|` +
		`heartbeat|keep-?alive|ping`)
	// tellWord matches a whole segment of a path, so that it finds no word in a product's name.
	tellWord = regexp.MustCompile(`(?i)/(add|create|update|set|increment|mark|vote|like|track(ing)?|log_?-?out|sign_?-?out|` +
		`analytics|telemetry|beacon|collect)(-?to-?cart|[-_]?views?)?(/|$)`)
	// tellName matches a segment, or an action, that is named as a function which changes something.
	tellName = regexp.MustCompile(`(^|/)((?i:mark[-_]?(as[-_]?)?(read|seen|viewed)|remove|delete|clear)(/|$)|` +
		`(?i:add[-_]?to)[-_A-Z]|(add|create|update|set|increment|mark|track|save|delete|remove)[_A-Z])`)
	counterPath = word(`analytics|telemetry|beacon|matomo|piwik`)
	preludePath = word(`validat(e|ion)|verify|check|preview|draft|autosave|track(ing)?|log|events?|stats`)
	pulse       = regexp.MustCompile(`(?i)^\d{0,2}$|\b(ping|pong|heartbeat)\b`)
	graphQuery  = regexp.MustCompile(`^\s*(query\b|\{)`)
	signInPath  = word(`log_?-?[io]n|sign_?-?in|anmelden|anmeldung|connexion`)
	timestamp   = regexp.MustCompile(`\d{9,}`)
)

// Asset reports a request for a script, a style, a picture or a font.
func (q *Request) Asset() bool { return q.Safe() && !q.Navigates && asset.MatchString(q.path) }

// MeansSearch reports whether the name of a control or a field says that it searches.
func MeansSearch(name string) bool { return searchWord.MatchString(name) }

// Search reports a request that plainly only asks: a GET that is named as a search, or a GraphQL query.
func (q *Request) Search() bool {
	if q.Safe() {
		return !q.Changes() && (MeansSearch(q.path) ||
			slices.ContainsFunc(q.Fields, func(f Field) bool { return searchField.MatchString(f.Name) }))
	}
	query := gjson.GetBytes(q.body, "query").Str
	return graphQuery.MatchString(query) && strings.Contains(query, "}") && !gjson.Valid(query) &&
		!strings.Contains(query, "mutation")
}

// Reads reports a request that may be made again without its page, since nothing in it speaks of a change: a GET, a
// GraphQL query, or a POST to an address whose last part is named as a search.
func (q *Request) Reads() bool {
	tells := func(f Field) bool {
		return f.isVerb() && (tellName.MatchString(f.Value) || tellWord.MatchString("/"+f.Value))
	}
	if q.Changes() || q.Method == http.MethodPost && changeWord.MatchString(q.path) || tellWord.MatchString(q.path) ||
		tellName.MatchString(q.path) || slices.ContainsFunc(q.Fields, tells) {
		return false
	}
	if q.Method == http.MethodPost {
		last := path.Base(q.path)
		named := searchWord.FindString(last) == last || last == "queries" ||
			last == "query" && strings.Contains(q.path, "/indexes/")
		return !q.opaque && (q.Search() || named && !bytes.Contains(q.body, []byte("mutation")))
	}
	return q.Method == http.MethodGet
}

// Changes reports a GET whose address says that it changes something: by a verb and
// something to apply it to, or by a token against forged requests.
func (q *Request) Changes() bool {
	if q.Asset() || len(q.Fields) == 0 && !strings.ContainsAny(q.path, "0123456789") {
		return false
	}
	return changeWord.MatchString(q.path) || slices.ContainsFunc(q.Fields, func(f Field) bool {
		return forgeryToken.MatchString(f.Name) || f.isVerb() && changeWord.MatchString(f.Value) ||
			strings.EqualFold(changeWord.FindString(f.Name), f.Name)
	})
}

// isVerb reports a field that says what is to be done.
func (f Field) isVerb() bool {
	return slices.Contains([]string{"action", "do", "op", "cmd", "act", "_method"}, strings.ToLower(f.Name))
}

// Report reports a request that is named as a counter, an error report or a sign of life.
func (q *Request) Report() bool {
	if q.Method == Message {
		const longest = 80
		return len(q.body) < longest && pulse.Match(q.body)
	}
	return !q.Navigates && q.Method == http.MethodPost && reportPath.MatchString(q.path)
}

// Counter reports a Report that is one whatever it holds.
func (q *Request) Counter() bool { return q.Report() && counterPath.MatchString(q.path) }

// Prelude reports a script's request that is named as something that goes before a save, or beside it.
func (q *Request) Prelude() bool {
	return !q.Navigates && (q.Report() || preludePath.MatchString(q.path))
}

// Routine is the same for the requests that a page repeats by itself.
func (q *Request) Routine() string {
	return summary([]byte(timestamp.ReplaceAllString(fmt.Sprint(q.Method, q.URL, q.Fields), "")))
}

// SignInRedirect reports an answer that sends a script on to a sign-in page, which it may take for a success.
func (q *Request) SignInRedirect(header http.Header) bool {
	to, _, _ := strings.Cut(header.Get("Location"), "?")
	return !q.Navigates && signInPath.MatchString(to)
}

// A Reply is what the JSON of an answer says of the outcome.
type Reply struct {
	// Refusal is the part that says no, if there is one.
	Refusal string
	// Flags are its top-level booleans and its status, such as "ok=true status=created".
	Flags string
}

// ParseReply reads the body of an answer. One that is not a JSON object says nothing.
func ParseReply(body []byte) (reply Reply) {
	parsed := gjson.ParseBytes(body)
	if !parsed.IsObject() {
		return reply
	}
	var flags []string
	for key, value := range parsed.ForEach {
		name, text := strings.ToLower(key.Str), strings.ToLower(value.String())
		verdict := name == "status" || name == "result"
		denied := value.Type == gjson.False && slices.Contains([]string{"ok", "success", "saved", "result"}, name)
		empty := slices.Contains([]string{"", "false", "0", "[]", "{}", "none"}, strings.Join(strings.Fields(text), ""))
		if denied || verdict && (text == "error" || text == "fail") || (name == "error" || name == "errors") && !empty {
			reply.Refusal = fmt.Sprintf("%s: %.200s", key.Raw, value.Raw)
		}
		if verdict && value.Type != gjson.JSON || value.IsBool() && (name == "ok" || name == "success" || name == "saved") {
			flags = append(flags, fmt.Sprintf("%s=%.40s", name, text))
		}
	}
	slices.Sort(flags)
	reply.Flags = strings.Join(flags, " ")
	return reply
}
