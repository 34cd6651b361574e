package block

import (
	"regexp"
	"slices"
	"strings"
)

// A Row is a table's cells from left to right, with the empty ones.
type Row []Block

// Texts returns the text of each cell that has any.
func (r Row) Texts() (texts []string) {
	for _, cell := range r {
		if text := cell.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Bold reports whether all the row's text is bold.
func (r Row) Bold() bool { return Block{Children: r}.Bold() }

// HasFigure reports whether any cell holds a figure.
func (r Row) HasFigure() bool { return slices.ContainsFunc(r.Texts(), IsFigure) }

// Names reports whether the row could name columns: it has several cells, and neither figures nor labels.
func (r Row) Names() bool {
	texts := r.Texts()
	return len(texts) > 1 && !slices.ContainsFunc(texts, func(text string) bool {
		return IsFigure(text) || strings.HasSuffix(text, ":")
	})
}

// HeaderRows returns how many rows at the top name the columns, going by their type and by the figures below them.
func HeaderRows(rows []Row) int {
	const most, sampled = 3, 20
	if len(rows) < 2 || len(rows[0].Texts()) < 2 {
		return 0
	}
	top := rows[:min(len(rows), sampled)]
	if bold := slices.IndexFunc(top, func(r Row) bool { return !r.Bold() || len(r.Texts()) < 2 }); bold > 0 {
		if bold <= most && !slices.ContainsFunc(rows[1:bold], Row.HasFigure) {
			return bold
		}
		return 1
	}
	switch {
	case !rows[0].Names() || !slices.ContainsFunc(top, Row.HasFigure):
		return 0
	case len(rows[0].Texts()) == 2:
		// Labels with their values look the same, unless every value below the first is a figure.
		isText := func(r Row) bool { return !r.HasFigure() }
		if len(rows) == 2 || slices.ContainsFunc(top[1:], isText) {
			return 0
		}
	case len(rows) > 2 && rows[1].Names() && slices.ContainsFunc(rows[0], func(cell Block) bool { return cell.Colspan > 1 }):
		return 2
	}
	return 1
}

var total = regexp.MustCompile(`(?i)^((grand|sub|net|invoice|order)[ -]?)?(totals?|sum|(zwischen|gesamt)?summe|gesamt|` +
	`gesamtbetrag|(sous-)?total|(sub)?totale|(sub)?totaal|итого|合計|小計|合计)` +
	`( (due|amount|net|gross|ht|ttc|to pay))?( ?\(.*\))?:?$`)

// footerStart returns the first of the last few rows that is a total, or len(rows).
func footerStart(rows []Row) int {
	const most = 8
	start := len(rows)
	for i := len(rows) - 1; i > 0 && i >= len(rows)-most; i-- {
		texts := rows[i].Texts()
		if len(texts) > 1 && total.MatchString(texts[0]) {
			start = i
		} else if len(texts) > 2 {
			break // a record, so what is above it sums up only a part
		}
	}
	return start
}

// Table returns a table whose first rows are its header. Totals below a header's records go into its footer.
func Table(rows []Row, header int) Block {
	table, footer := Block{Tag: "table"}, len(rows)
	if header > 0 && len(rows[0]) > 2 {
		footer = header + footerStart(rows[header:])
	}
	add := func(tag, cellTag string, rows []Row) {
		section := Block{Tag: tag}
		for _, row := range rows {
			for i := range row {
				row[i].Tag = cellTag
			}
			section.Children = append(section.Children, Block{Tag: "tr", Children: row})
		}
		if len(rows) > 0 {
			table.Children = append(table.Children, section)
		}
	}
	add("thead", "th", rows[:header])
	add("tbody", "td", rows[header:footer])
	add("tfoot", "td", rows[footer:])
	return table
}
