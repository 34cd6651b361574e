package review

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// garbled is what UTF-8 becomes when it is read as Windows-1252, and what other bytes become when read as UTF-8.
	garbled = regexp.MustCompile(`\x{FFFD}|[ÃÂ][\x{80}-\x{BF}]|â€`)
	markup  = regexp.MustCompile(`</?[a-zA-Z][^<>]*>|&#?\w{2,8};|\{\{.*\}\}`)
)

// formOf says what a text is, in words that follow "it is" and "most are".
func formOf(s string) string {
	switch {
	case strings.ContainsAny(s, "\uFFFDÃÂâ") && garbled.MatchString(s):
		return "garbled text"
	case strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://"):
		return "a web address"
	case strings.ContainsAny(s, "<&{") && markup.MatchString(s):
		return "markup"
	case strings.ContainsFunc(s, unicode.IsLetter):
		return "text with letters"
	case strings.ContainsFunc(s, unicode.IsDigit):
		return "digits with no letter"
	}
	return "only punctuation"
}

// patternOf says how a text is written: an a for each run of words, a 9 for each number, and other signs as they are.
// So "AB-1,200" and "Code-7" are both "a-9". All long texts have one pattern.
func patternOf(s string) string {
	const longest = 60
	if len(s) > longest {
		return "long"
	}
	out := make([]rune, 0, 16)
	// run is the class of the last letter or digit, while only what may join it to the next has come since its end.
	run, end := rune(0), 0
	for _, r := range s {
		class := r
		if unicode.IsLetter(r) || unicode.IsMark(r) {
			class = 'a'
		} else if unicode.IsDigit(r) {
			class = '9'
		}
		switch {
		case class == run:
			out = out[:end]
			continue
		case class == 'a' || class == '9':
			run, end = class, len(out)+1
		case run == 'a' && strings.ContainsRune(" '’-.,&", r), run == '9' && (r == '.' || r == ','):
		default:
			run = 0
		}
		out = append(out, class)
	}
	return string(out)
}
