package selector

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Parts of CSS's grammar, for a selector that has been through simplify.
const (
	identifier = `(?:--|-?[A-Za-z_])[\w-]*`
	qualified  = `(?:(?:` + identifier + `|\*)?\|)?`
)

var (
	// lexeme matches an escape, a character that is not ASCII, a comment or a string. The end closes the last two.
	lexeme = regexp.MustCompile(`(?s)\\(?:[[:xdigit:]]{1,6}(?:\r\n|\s)?|.|$)|[^\x01-\x7f]|/\*.*?(?:\*/|$)|` +
		`"(?:\\.?|[^"\\])*"?|'(?:\\.?|[^'\\])*'?`)
	simpleSelector = regexp.MustCompile(`^(?:[.#]?` + identifier + `|[*&|])`)
	pseudoSelector = regexp.MustCompile(`^::?` + identifier)
	attributeTest  = regexp.MustCompile(`^\s*` + qualified + `\s*` + identifier +
		`\s*(?:[~|^$*]?=\s*(?:"|` + identifier + `)\s*(?:\b[iIsS]|e)?\s*)?$`)
	// foreignPseudos are those of jQuery, Playwright and Scrapy. Any other may be one that a browser knows, or will.
	foreignPseudos = strings.Fields(`:contains :has-text :text :text-is :text-matches :visible :hidden :eq :gt :lt :first :last
		:even :odd :nth :nth-match :input :button :submit :checkbox :radio :selected ::text ::attr`)
)

// CheckForBrowser returns why no browser can run a CSS selector. It knows only sure mistakes, so nil does not mean that
// the selector is valid. Compile cannot tell: browsers take much that it refuses, and the other way round.
func CheckForBrowser(css string) error { return checkList(simplify(css), false) }

// simplify drops comments, and leaves one quote of each string and the letter e of each escape or foreign character.
func simplify(css string) string {
	return lexeme.ReplaceAllStringFunc(css, func(text string) string {
		switch text[0] {
		case '/':
			return ""
		case '"', '\'':
			return `"`
		}
		return "e"
	})
}

var errDangling = errors.New("a comma, >, + or ~ needs a selector on each side")

// checkList checks selectors with commas between them. Those that are relative may begin with a combinator.
func checkList(rest string, relative bool) (err error) {
	// Last is the comma or combinator that awaits a selector, or 0.
	for last := byte(','); err == nil; {
		switch rest = strings.TrimLeft(rest, " \t\r\n\f"); {
		case rest == "" && last == 0:
			return nil
		case rest == "":
			return errDangling
		case strings.IndexByte(",>+~", rest[0]) < 0:
			rest, err = checkPart(rest)
			last = 0
		case last == 0, last == ',' && relative && rest[0] != ',':
			last, rest = rest[0], rest[1:]
		default:
			return errDangling
		}
	}
	return err
}

// checkPart checks the name, class, id, attribute or pseudo-class with which a text begins, and returns what follows.
func checkPart(text string) (rest string, err error) {
	if part := simpleSelector.FindString(text); part != "" {
		return text[len(part):], nil
	}
	if part := pseudoSelector.FindString(text); part != "" {
		return checkPseudo(strings.ToLower(part), text[len(part):])
	}
	switch text[0] {
	case '[':
		inner, rest := enclosed(text)
		if !attributeTest.MatchString(inner) {
			return "", errors.New(`write an attribute as [name] or [name="value"], with the quotes`)
		}
		return rest, nil
	case '#', '.':
		return "", errors.New(`# and . need a name that begins with no digit; for another, write [id="1"] or [class~="1"]`)
	case '/':
		return "", errors.New("it has a /; write an XPath under `xpath`")
	}
	return "", fmt.Errorf("%q is out of place; to go by an element's words, use `text`", text[:1])
}

func checkPseudo(name, after string) (rest string, err error) {
	if slices.Contains(foreignPseudos, name) {
		return "", fmt.Errorf("browsers have no %s; use the keys `text`, `in` or `nth` beside `css`", name)
	}
	if !strings.HasPrefix(after, "(") {
		return after, nil
	}
	// :is() and :where() pass over what they cannot read, and the others have grammars of their own.
	inner, rest := enclosed(after)
	if name == ":not" || name == ":has" {
		err = checkList(inner, name == ":has")
	}
	return rest, err
}

// enclosed returns what is inside the bracket with which a text begins, and what follows. As in a browser, the end of
// the text closes it.
func enclosed(text string) (inner, rest string) {
	var closers []byte
	for i := range len(text) {
		if at := strings.IndexByte("([{", text[i]); at >= 0 {
			closers = append(closers, ")]}"[at])
		} else if text[i] == closers[len(closers)-1] {
			if closers = closers[:len(closers)-1]; len(closers) == 0 {
				return text[1:i], text[i+1:]
			}
		}
	}
	return text[1:], ""
}
