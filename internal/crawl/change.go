package crawl

import (
	"regexp"
	"strings"
)

// A change is what a press did to a page's text.
type change struct {
	// grew is set if rows were added below those that it had, as by "Load more".
	grew bool
	// slight is set if no more than a date and a counter changed, as in an empty calendar.
	slight bool
}

var (
	digits    = regexp.MustCompile(`\d+`)
	dayNumber = regexp.MustCompile(`^[\d\pP\s]{0,2}$`)
)

func compare(before, after content) change {
	// counts is above zero for the texts that were lost, and below for those that came.
	counts, forms := map[string]int{}, [2]map[string]int{{}, {}}
	for i, page := range []content{before, after} {
		for text := range strings.Lines(page.text(anywhere)) {
			counts[text] += 1 - 2*i
			forms[i][digits.ReplaceAllString(text, "0")]++
		}
	}
	lost, gained, counters, changed := 0, 0, 0, 0
	for text, count := range counts {
		if count < 0 {
			gained -= count
			if !dayNumber.MatchString(strings.TrimSpace(undated(text))) {
				changed++
			}
		} else if form := digits.ReplaceAllString(text, "0"); count > 0 && forms[0][form] == 1 && forms[1][form] == 1 {
			counters++ // such as "20 of 90"
		} else if !loadMore.MatchString(text) {
			lost += count
		}
	}
	const maxCounters = 2
	return change{grew: lost == 0 && counters <= maxCounters && gained > counters, slight: changed <= 1}
}

// loadMore matches the label of a control that goes away when all has been loaded.
var loadMore = regexp.MustCompile(`(?i)^(load|show|view|see) (\d+ )?more\b`)
