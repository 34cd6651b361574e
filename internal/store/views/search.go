package views

import (
	"bytes"
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/tidwall/gjson"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/rote/rote/internal/store/pg"
)

// A Search finds a text as a person would type it: in any letter case, with or without its accents, with any kind of
// quote, dash or space. Postgres cannot, since its idea of case depends on its locale, and it holds JSON with escapes.
// A Search is not safe for concurrent use.
type Search struct {
	// wanted is the folded text, and also that less the quotes around it, if it has any.
	wanted [][]byte
	folded []byte
	caser  cases.Caser
}

// NewSearch returns nil, which finds everything, for a text that is blank.
func NewSearch(text string) *Search {
	s := &Search{caser: cases.Fold()}
	whole := bytes.Clone(bytes.TrimSpace(s.fold(text)))
	if len(whole) == 0 {
		return nil
	}
	s.wanted = append(s.wanted, whole)
	if last := len(whole) - 1; last > 1 && whole[0] == '"' && whole[last] == '"' {
		s.wanted = append(s.wanted, whole[1:last])
	}
	return s
}

// fold returns the form in which texts are compared. The next call overwrites it.
func (s *Search) fold(text string) []byte {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			text = norm.NFC.String(strings.Map(plainRune, norm.NFKD.String(s.caser.String(text))))
			break
		}
	}
	out := s.folded[:0]
	for i := range len(text) {
		switch c := text[i]; {
		case c >= 'A' && c <= 'Z':
			out = append(out, c+'a'-'A')
		case c > ' ':
			out = append(out, c)
		case len(out) == 0 || out[len(out)-1] != ' ':
			out = append(out, ' ')
		}
	}
	s.folded = out
	return out
}

// plainRune drops accents and what is invisible, and gives the letter or sign that a keyboard has for a rare one.
func plainRune(r rune) rune {
	const rare, plain = "øłđħıς‘’‚‛′‹›“”„‟«»−", `oldhiσ'''''''""""""-`
	switch {
	case r < utf8.RuneSelf:
		return r
	case r >= 0x300 && r <= 0x36f || unicode.Is(unicode.Cf, r):
		return -1
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Pd, r):
		return '-'
	}
	if at := strings.IndexRune(rare, r); at >= 0 {
		return []rune(plain)[utf8.RuneCountInString(rare[:at])]
	}
	return r
}

func (s *Search) inText(text string) bool {
	folded := s.fold(text)
	return slices.ContainsFunc(s.wanted, func(wanted []byte) bool { return bytes.Contains(folded, wanted) })
}

// In reports whether any value within v holds the text. The names of fields do not count.
func (s *Search) In(v gjson.Result) bool {
	switch {
	case s == nil:
		return true
	case v.Type == gjson.String:
		return s.inText(v.Str) || s.inEscaped(v.Str)
	case v.Type != gjson.JSON:
		return v.Type != gjson.Null && s.inText(v.Raw)
	}
	for _, inner := range v.ForEach {
		if s.In(inner) {
			return true
		}
	}
	return false
}

// inEscaped looks in an address as a browser shows it.
func (s *Search) inEscaped(address string) bool {
	if !strings.HasPrefix(address, "http") || !strings.ContainsAny(address, "%+") {
		return false
	}
	shown, err := url.QueryUnescape(address)
	return err == nil && s.inText(shown)
}

// searchBytes is how much one statement of a search reads, as it is stored.
const searchBytes = 1 << 20

// find returns the jobs after one and up to another that pass a filter and hold its text. It may stop short, and
// returns the last job that it has looked at.
func (r Reader) find(ctx context.Context, s *Search, f Filter, where string, after, to int64) ([]int64, int64, error) {
	var found []int64
	var id, read int64
	var address, input, data, message pgtype.DriverBytes
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		if err := row.Scan(&id, &address, &input, &data, &message, &read); err != nil {
			return err
		}
		if s.In(gjson.ParseBytes(data)) || s.In(gjson.ParseBytes(input)) || s.inText(string(message)) ||
			s.In(gjson.Result{Type: gjson.String, Str: string(address)}) {
			found = append(found, id)
		}
		return nil
	}, sized(`id, url, input::text, data::text, error_code || ' ' || error_message`, where),
		after, to, to-after, searchBytes, f.Code, f.Source)
	if read >= searchBytes {
		to = id
	}
	return found, to, err
}
