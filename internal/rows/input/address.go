package input

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/publicsuffix"

	"github.com/rote/rote/task"
)

var addressName = regexp.MustCompile(`(?i)(^|[^\pL])(ur[li]|link|href|website|homepage)$`)

// addressVariables lists those that a task opens as a page, or whose names ask for an address.
func addressVariables(t *task.Task) []string {
	names := slices.DeleteFunc(t.Variables(), func(name string) bool { return !addressName.MatchString(name) })
	templates := []string{t.URL}
	for step := range task.AllSteps(t.Steps) {
		templates = append(templates, step.Goto)
	}
	for _, template := range templates {
		if variables := task.Variables(template); len(variables) > 0 && strings.HasPrefix(template, "{{") {
			names = append(names, variables[0])
		}
	}
	return names
}

// address returns where a cell links to. A whole address that it shows comes
// first, since a spreadsheet keeps the old link when its text is typed over.
func (r record) address(column int) string {
	text := clean(r.cell(column))
	if isURL(text) && !strings.Contains(text, "…") && !strings.Contains(text, "...") {
		return text
	}
	return cmp.Or(r.detail(column).link, text)
}

var bareAddress = regexp.MustCompile(`^((?:[\pL\d-]+\.)+\pL{2,})(:\d+)?([/?#]\S*)?$`)

// isDomain tells shop.example.com/a from report.pdf.
func isDomain(cell string) bool {
	m := bareAddress.FindStringSubmatch(strings.ToLower(cell))
	if m == nil {
		return false
	}
	_, known := publicsuffix.PublicSuffix(m[1][strings.LastIndex(m[1], ".")+1:])
	return known || strings.HasPrefix(m[1], "www.")
}

// addressColumns returns the columns in which at least half of the filled cells are addresses.
func addressColumns(body []record) []int {
	filled, addresses := map[int]int{}, map[int]int{}
	for _, r := range body {
		for i := range r.cells {
			if cell := r.address(i); isURL(cell) || isDomain(cell) {
				filled[i], addresses[i] = filled[i]+1, addresses[i]+1
			} else if cell != "" {
				filled[i]++
			}
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(addresses)), func(i int) bool { return 2*addresses[i] < filled[i] })
}

// linkFormulas holds a sheet's shared formulas, by their number.
type linkFormulas map[string]linkFormula

type linkFormula struct {
	text string
	line int
}

var (
	linkCall = regexp.MustCompile(`(?i)^\s*=?\s*HYPERLINK\(`)
	// linkPart is a text or a cell, and what follows it.
	linkPart = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|\$?([A-Z]{1,3})(\d+))\s*([&,;)])`)
)

// link returns the address of a HYPERLINK formula that joins texts and cells of its own row, or else "".
func (shared linkFormulas) link(c storedCell, r record) string {
	f := linkFormula{c.formula, r.line}
	if c.shared != "" && c.formula == "" {
		f = shared[c.shared]
	}
	call := linkCall.FindString(f.text)
	if call == "" {
		return ""
	}
	if c.shared != "" {
		shared[c.shared] = f
	}
	var address strings.Builder
	for rest, more := f.text[len(call):], true; more; {
		m := linkPart.FindStringSubmatch(rest)
		if m == nil {
			return ""
		}
		switch column, _ := excelize.ColumnNameToNumber(m[2]); {
		case m[2] == "":
			address.WriteString(strings.ReplaceAll(m[1], `""`, `"`))
		case column > 0 && m[3] == strconv.Itoa(f.line) && r.cell(column-1) != "":
			address.WriteString(r.cell(column - 1))
		default:
			return ""
		}
		rest, more = rest[len(m[0]):], m[4] == "&"
	}
	if !isURL(address.String()) {
		return ""
	}
	return address.String()
}
