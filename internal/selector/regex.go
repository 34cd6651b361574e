package selector

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

func compilePattern(source string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("%w. There is no lookahead or lookbehind: put the value in a group, as in `Price: (\\S+)`", err)
	}
	return pattern, nil
}

// cut returns, for each match of a pattern, its first group that took part, or else all of it.
func cut(pattern *regexp.Regexp, in Match) (found []Match) {
	var texts []dom.Node
	if !in.HasText && in.Path == "" {
		texts = slices.DeleteFunc(slices.Collect(in.Node.Find(dom.TextTag)), func(n dom.Node) bool {
			return n.Hidden() && !in.Node.Hidden()
		})
	}
	whole := in.String()
	// The text nodes stand in whole in their order, so one pass finds the node in which each match starts.
	node, end := in.Node, 0
	for _, at := range pattern.FindAllStringSubmatchIndex(whole, maxMatches+1) {
		if group := slices.IndexFunc(at[2:], func(i int) bool { return i >= 0 }); group >= 0 {
			at = at[2+group:]
		}
		for ; end <= at[0] && len(texts) > 0; texts = texts[1:] {
			for word := range strings.FieldsSeq(texts[0].Text()) {
				if i := strings.Index(whole[end:], word); i >= 0 {
					node, end = texts[0], end+i+len(word)
				}
			}
		}
		m := in
		m.Node, m.Text, m.HasText = node, whole[at[0]:at[1]], true
		found = append(found, m)
	}
	return found
}
