package skip

import (
	"regexp"
	"strings"
)

// A style can hide one price and show another, so the selectors of a party's rules count as names in its code.

var (
	// block matches the beginning of a rule's body, and shows one that decides whether or how text is read.
	block = regexp.MustCompile(`^(\s|\\[nrt])*([\w-]+\s*:|[@&]|/\*)`)
	shows = regexp.MustCompile(`(?i)(display|visibility|opacity|text-decoration(-line)?|\ball|\bcontent)\s*:`)

	attributeTest = regexp.MustCompile(`\[[\w-]+([~|^$*]?=[^\]]*)?\]`)
	// filler is what stands in a selector and need not be on the page.
	filler      = regexp.MustCompile(`(?s)/\*.*?\*/|\\[nrt]|:not\([^)]*\)`)
	pseudoClass = regexp.MustCompile(`:[\w-]+`)
)

// addRules takes in the selectors of the style rules in a text, which may be a style sheet or a script that holds one.
func addRules(text string, add func(sign, name string)) {
	for {
		before, rest, found := strings.Cut(text, "{")
		if text = rest; !found {
			return
		}
		body := rest[:min(len(rest), maxSelector)]
		if end := strings.IndexAny(body, "{}"); end >= 0 {
			body = body[:end]
		}
		if block.MatchString(body) {
			addRule(before[strings.LastIndexByte(before, '}')+1:], shows.MatchString(body), add)
		}
	}
}

// addRule takes in what stands before the body of a rule.
func addRule(before string, matters bool, add func(sign, name string)) {
	// The quotes in an attribute's test are not those of the script's string.
	selectors := attributeTest.ReplaceAllStringFunc(filler.ReplaceAllString(before, " "), func(test string) string {
		return "[" + strings.Join(word.FindAllString(test, -1), " ") + "]"
	})
	selectors = strings.TrimSpace(selectors[strings.LastIndexAny(selectors, "\"'`;=|!?<")+1:])
	if selectors == "" || strings.ContainsAny(selectors[len(selectors)-1:], ",(:[&%") { // an object, or a key frame
		return
	}
	addKeys(selectors, add)
	for one := range strings.SplitSeq(selectors, ",") {
		// One with a class or an id does nothing on a page that lacks it.
		if !matters || strings.ContainsAny(one, ".#") || strings.Contains(one, ":host") || strings.Contains(one, "::") {
			continue
		}
		names := word.FindAllString(pseudoClass.ReplaceAllString(one, " "), -1)
		for _, name := range names {
			add(asTag, strings.ToLower(name))
			add(asString, name)
		}
		if len(names) == 0 || strings.Contains(one, "*") {
			add(rewrites, "")
		}
	}
}
