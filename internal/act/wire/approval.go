package wire

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// An Approval is a request that a person is shown, and that the real one must equal.
// It is stored, so fields are only added.
type Approval struct {
	// Request is nil if the page sent none.
	Request *Request `json:"request,omitempty"`
	// Varying names the fields that were found to differ on every load.
	Varying []string `json:"varying,omitempty"`
}

const addressField = "the address"

var (
	stateField   = regexp.MustCompile(`(?i)viewstate|eventvalidation`)
	counterField = word(`seq(uence)?|counter|nonce|ts|time(stamp)?|rand(om)?|rnd|(form|request|page|view|load)_?(id|no)?`)
	digits       = regexp.MustCompile(`\d+`)
)

// Concerns reports whether q goes where the approved request goes, whatever record it is for.
func (a *Approval) Concerns(q *Request) bool {
	return a.Request != nil && a.Request.Method == q.Method &&
		digits.ReplaceAllString(a.Request.URL, "") == digits.ReplaceAllString(q.URL, "")
}

// A change is one field in which two requests differ.
type change struct{ name, from, to string }

func changes(old, now *Request) (list []change) {
	if old.Method != now.Method || old.URL != now.URL {
		list = append(list, change{addressField, old.Method + " " + old.URL, now.Method + " " + now.URL})
	}
	values := func(q *Request) map[string][]string {
		byName := map[string][]string{}
		for _, f := range q.Fields {
			byName[f.Name] = append(byName[f.Name], f.Value)
		}
		return byName
	}
	from, to := values(old), values(now)
	for _, f := range slices.Concat(now.Fields, old.Fields) {
		if !slices.Equal(from[f.Name], to[f.Name]) {
			list = append(list, change{f.Name, strings.Join(from[f.Name], ", "), strings.Join(to[f.Name], ", ")})
			delete(from, f.Name)
			delete(to, f.Name)
		}
	}
	return list
}

// Vary takes note of the fields in which the request of another load differs as tokens do.
// A price or a word that differs is never taken for one.
func (a *Approval) Vary(other *Request) {
	if a.Request == nil || other == nil {
		return
	}
	for _, c := range changes(a.Request, other) {
		if c.tokenOnly() && !slices.Contains(a.Varying, c.name) {
			a.Varying = append(a.Varying, c.name)
		}
	}
}

// tokenOnly reports a change that is confined to tokens, also where they stand in a longer text.
func (c change) tokenOnly() bool {
	if counterField.MatchString(c.name) && number.MatchString(c.from) && number.MatchString(c.to) {
		return true
	}
	split := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool {
			return unicode.IsSpace(r) || strings.ContainsRune(`"<>,;&`, r) || r == '/' && c.name == addressField
		})
	}
	return slices.EqualFunc(split(c.from), split(c.to), func(from, to string) bool {
		return from == to || isRandom(from) && isRandom(to)
	})
}

// isRandom holds for what could be a token or a time, and not for an amount.
func isRandom(text string) bool {
	const shortest, longNumber = 6, 10
	if whole, _, _ := strings.Cut(text, "."); number.MatchString(text) {
		return len(whole) >= longNumber || len(text) > 3*shortest-4 || !strings.ContainsAny(text, ".,") && len(text) >= shortest+2
	}
	return len(text) >= shortest && (len(text) > 2*shortest || strings.ContainsAny(text, "0123456789") ||
		strings.ToLower(text[1:]) != text[1:])
}

// isToken holds for a long run of letters and digits.
func isToken(text string) bool {
	const shortest = 16
	return len(text) >= shortest && !strings.ContainsAny(text, ` "<,;`) && strings.ContainsFunc(text, unicode.IsLetter)
}

// Difference says how q differs from the approved request, or returns "" if only what differs on every load does.
func (a *Approval) Difference(q *Request, previewed, now time.Time) string {
	if a.Request == nil {
		return "the preview showed no request"
	}
	var said []string
	for _, c := range changes(a.Request, q) {
		// A token of the session stays the same from one load to the next, but not for hours.
		token := slices.Contains(a.Varying, c.name) || forgeryToken.MatchString(c.name) || stateField.MatchString(c.name)
		if clock := isAbout(c.from, previewed) && isAbout(c.to, now); !clock && (!token || !c.tokenOnly()) {
			said = append(said, fmt.Sprintf("%s was %.80q and is %.80q", c.name, c.from, c.to))
		}
	}
	return strings.Join(said, ", ")
}

// isAbout reports a timestamp of the minutes around a moment.
func isAbout(text string, moment time.Time) bool {
	near := func(t time.Time) bool { return t.Sub(moment).Abs() < 15*time.Minute }
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return near(time.Unix(int64(n), 0)) || near(time.UnixMilli(int64(n)))
	}
	t, err := time.Parse(time.RFC3339, text)
	return err == nil && near(t)
}
