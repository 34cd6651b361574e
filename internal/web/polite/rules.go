package polite

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// product is the name that a robots.txt addresses rote by.
	product = "rote"
	// maxRobots is how much of a file is read. RFC 9309 asks for at least 500 KiB.
	maxRobots     = 512 << 10
	maxCrawlDelay = time.Minute
)

// rules is what one robots.txt says to rote. The zero value allows everything.
type rules struct {
	// list is in order of precedence: the longest first, and of equals the one that allows.
	list []rule
	// delay is the Crawl-delay, which is common though the RFC leaves it out.
	delay time.Duration
}

type rule struct {
	allow bool
	// parts are the pattern's literal pieces, between its stars.
	parts    []string
	anchored bool
	// rank is twice the pattern's length, and one more if the rule allows.
	rank int
}

// parseRules reads a robots.txt by RFC 9309. The groups that name rote are
// merged, and only if there is none do those for * count.
func parseRules(text string) rules {
	if len(text) > maxRobots {
		text = text[:strings.LastIndexAny(text[:maxRobots], "\r\n")+1]
	}
	var own, general rules
	var named, forOwn, forAll, inRules bool
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r", "\n")) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		if key == "user-agent" {
			if inRules {
				forOwn, forAll, inRules = false, false, false
			}
			forOwn, forAll = forOwn || strings.EqualFold(productToken(value), product), forAll || value == "*"
			named = named || forOwn
			continue
		}
		inRules = inRules || key == "allow" || key == "disallow"
		if forOwn {
			own.add(key, value)
		} else if forAll {
			general.add(key, value)
		}
	}
	if !named {
		own = general
	}
	slices.SortStableFunc(own.list, func(a, b rule) int { return cmp.Compare(b.rank, a.rank) })
	return own
}

// productToken is a user agent's name, without its version.
var productToken = regexp.MustCompile(`^[A-Za-z_-]*`).FindString

func (r *rules) add(key, value string) {
	switch {
	case key == "crawl-delay":
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
			r.delay = time.Duration(min(seconds, maxCrawlDelay.Seconds()) * float64(time.Second))
		}
	case (key == "allow" || key == "disallow") && value != "":
		pattern, anchored := strings.CutSuffix(value, "$")
		next := rule{allow: key == "allow", parts: strings.Split(pattern, "*"), anchored: anchored}
		length := len(value) - len(pattern) - 1 // The loop adds one for each star, and one too many.
		for i, part := range next.parts {
			next.parts[i] = canonical(part)
			length += len(next.parts[i]) + 1
		}
		if next.rank = 2 * length; next.allow {
			next.rank++
		}
		r.list = append(r.list, next)
	}
}

// allows reports whether a path, with its query, may be requested.
func (r *rules) allows(path string) bool {
	path = canonical(path)
	i := slices.IndexFunc(r.list, func(r rule) bool { return r.matches(path) })
	return i < 0 || r.list[i].allow || path == "/robots.txt"
}

// matches takes each piece at its first place, which never loses a match and needs no backtracking.
func (r rule) matches(path string) bool {
	rest, ok := strings.CutPrefix(path, r.parts[0])
	if !ok || len(r.parts) == 1 {
		return ok && (!r.anchored || rest == "")
	}
	last := len(r.parts) - 1
	for _, part := range r.parts[1:last] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	if r.anchored {
		return strings.HasSuffix(rest, r.parts[last])
	}
	return strings.Contains(rest, r.parts[last])
}

// canonical spells a path in one way: unreserved characters plain, other
// escapes in upper case, and the characters that patterns use escaped.
func canonical(path string) string {
	const hex = "0123456789ABCDEF"
	out := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		c := path[i]
		plain := unreserved(c) || strings.IndexByte(":/?[]@!&'()+,;=", c) >= 0
		if c == '%' && i+2 < len(path) {
			if b, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				c, plain, i = byte(b), unreserved(byte(b)), i+2
			}
		}
		if plain {
			out = append(out, c)
		} else {
			out = append(out, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(out)
}

func unreserved(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '.' || c == '_' || c == '~'
}
