package record

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/literal"
)

var (
	// addressParts matches the segments of an address, and the names and values of its query.
	addressParts = regexp.MustCompile(`[^/?&=#;]+`)
	escapable    = regexp.MustCompile(`\{\{.*?\}\}|[^{]+|\{`)
)

// address puts variables in the place of the row's values in an address.
func (c *composer) address(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	start := strings.IndexAny(rest, "/?#")
	if start < 0 {
		return address
	}
	out, rest, end := scheme+"://"+rest[:start], strings.NewReplacer("{", "%7B", "}", "%7D").Replace(rest[start:]), 0
	var before string
	for _, at := range addressParts.FindAllStringIndex(rest, -1) {
		part, isValue := rest[at[0]:at[1]], rest[at[0]-1] == '='
		if isName := at[1] < len(rest) && rest[at[1]] == '='; !isName {
			part = c.addressPart(part, before, isValue)
		}
		out, before, end = out+rest[end:at[0]]+part, rest[at[0]:at[1]], at[1]
	}
	return out + rest[end:]
}

// addressPart is address for a segment or, if isValue is set, for the value of the parameter that is named before it.
func (c *composer) addressPart(part, before string, isValue bool) string {
	plain, err := url.PathUnescape(part)
	if isValue {
		plain, err = url.QueryUnescape(part)
	}
	if err != nil {
		return part
	}
	if isValue && passwordWord.MatchString(before) && slices.Contains(c.passwords, plain) {
		return ""
	}
	whole := slices.DeleteFunc(c.holding(func(cell string) bool { return cell == plain }), func(name string) bool {
		const short = 3
		return likeness(name, before) == 0 && !c.sought[name] && (!c.unique[name] || isValue && len(plain) < short) ||
			!isValue && !c.unique[name] && !c.sought[name]
	})
	if len(whole) > 0 {
		return variable(c.choose(whole, "the address", []string{before}))
	}
	template := c.inName(plain)
	if len(literal.Dates(plain)) > 0 {
		if respelled := c.respelled(plain, "the address", []string{before}); respelled != "" {
			return respelled
		}
	}
	if template == plain {
		return part
	}
	return escapable.ReplaceAllStringFunc(template, func(piece string) string {
		if strings.HasPrefix(piece, "{{") && strings.HasSuffix(piece, "}}") {
			return piece
		}
		return strings.ReplaceAll(url.QueryEscape(piece), "+", "%20")
	})
}
