package document

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/internal/document/block"
	"github.com/rote/rote/internal/rows/input"
)

// readXlsx returns a section for each sheet, and says if a cell's value is not in the file.
func readXlsx(ctx context.Context, data []byte) (blocks []block.Block, lacks string, err error) {
	var sheets [][]input.ShownRow
	var used budget
	err = input.EachShownRow(data, func(row input.ShownRow) error {
		if len(sheets) == 0 || sheets[len(sheets)-1][0].Sheet != row.Sheet {
			sheets = append(sheets, nil)
		}
		for i, cell := range row.Cells {
			if used.text += len(cell.Text); cell.Uncalculated && lacks == "" {
				name, _ := excelize.CoordinatesToCellName(i+1, row.Line) // it is a cell of the sheet
				lacks = fmt.Sprintf("the formula in %s of the sheet %q has no value in the file; "+
					"have a spreadsheet program recalculate and save it", name, row.Sheet)
			}
		}
		used.blocks += len(row.Cells) + 1
		sheets[len(sheets)-1] = append(sheets[len(sheets)-1], row)
		return cmp.Or(used.check(), context.Cause(ctx))
	})
	if err != nil {
		return nil, "", err
	}
	used.blocks = 0
	for _, rows := range sheets {
		section := block.Block{Tag: "section", Children: []block.Block{block.Plain("h2", rows[0].Sheet)}}
		for _, run := range runsOf(rows) {
			columns := usedColumns(run)
			if used.blocks += len(run) * len(columns); used.check() != nil {
				return nil, "", used.check()
			}
			section.Children = append(section.Children, sheetBlock(run, columns))
		}
		blocks = append(blocks, section)
	}
	return blocks, lacks, nil
}

func textsOf(row input.ShownRow) (cells block.Row) {
	for _, cell := range row.Cells {
		if cell.Text != "" {
			cells = append(cells, block.Plain("", cell.Text))
		}
	}
	return cells
}

// runsOf parts a sheet into titles, lists of labels and tables. An empty row among a table's records does not end it.
func runsOf(rows []input.ShownRow) (runs [][]input.ShownRow) {
	from, widest, figures := 0, 0, false
	for i, row := range rows {
		cells := textsOf(row)
		afterGap := i > 0 && row.Line > rows[i-1].Line+1
		var starts bool
		switch {
		case i == 0:
		case widest <= 1:
			// A title above a table, unless the table is a single column with a few notes beside it.
			starts = afterGap || len(cells) > 1 && i-from <= 5
		case cells.Names():
			starts = len(cells) > widest && (afterGap || widest == 2 && i-from <= 20 && (figures || i-from > 1)) ||
				afterGap && figures && !goesOn(rows[from:i], row)
		case len(cells) == 1:
			starts = afterGap && (widest == 2 || i+1 == len(rows) || len(textsOf(rows[i+1])) == 1 ||
				textsOf(rows[i+1]).Names() && figures)
		}
		if starts {
			runs, from, widest, figures = append(runs, rows[from:i]), i, 0, false
		}
		widest, figures = max(widest, len(cells)), figures || cells.HasFigure()
	}
	return append(runs, rows[from:])
}

// noFigure matches what stands for a figure that a record lacks, and is no name for a column.
var noFigure = regexp.MustCompile(`^(?i:[-–—?]*|n/?a|tb[acd]|poa|none|free|unknown|sold out|(on|upon) request|call( us)?)$`)

// goesOn reports whether a row with no figure is a record of the table above it, and no new header. It must keep to the
// table's columns, and repeat a value of its column, or have a sign for none where the last record has a figure.
func goesOn(table []input.ShownRow, row input.ShownRow) bool {
	textAt := func(r input.ShownRow, column int) string {
		if column < len(r.Cells) {
			return r.Cells[column].Text
		}
		return ""
	}
	columns, last := usedColumns(table[:1]), table[len(table)-1]
	outside := func(column int) bool { return !slices.Contains(columns, column) }
	if !textsOf(table[0]).Names() || slices.ContainsFunc(usedColumns([]input.ShownRow{row}), outside) {
		return false
	}
	const looked = 200 // records, so that many gaps do not take long
	recent := table[max(len(table)-looked, 1):]
	return slices.ContainsFunc(columns, func(column int) bool {
		text := textAt(row, column)
		repeats := func(r input.ShownRow) bool { return textAt(r, column) == text }
		lacks := noFigure.MatchString(text) && block.IsFigure(textAt(last, column))
		return text != "" && (lacks || slices.ContainsFunc(recent, repeats))
	})
}

// usedColumns returns, in order, those that have text in any of the rows.
func usedColumns(rows []input.ShownRow) (columns []int) {
	for _, row := range rows {
		for i, cell := range row.Cells {
			if at, found := slices.BinarySearch(columns, i); !found && (cell.Text != "" || cell.Uncalculated) {
				columns = slices.Insert(columns, at, i)
			}
		}
	}
	return columns
}

func sheetBlock(run []input.ShownRow, columns []int) block.Block {
	rows, lines := make([]block.Row, len(run)), block.Block{Tag: "div"}
	for i, row := range run {
		for _, column := range columns {
			var cell input.ShownCell
			if column < len(row.Cells) {
				cell = row.Cells[column]
			}
			if last := len(rows[i]) - 1; cell.Covered && last >= 0 {
				rows[i][last].Colspan = max(rows[i][last].Colspan, 1) + 1
			} else {
				rows[i] = append(rows[i], block.Block{Tag: "p", Spans: []block.Span{{Text: cell.Text, Link: cell.Link}}})
			}
		}
		if len(columns) == 1 {
			lines.Children = append(lines.Children, rows[i]...)
		}
	}
	if len(columns) == 1 {
		return lines
	}
	header := block.HeaderRows(rows)
	if header == 0 && len(rows) > 1 && len(rows[0].Texts()) > 2 && !block.IsFigure(rows[0][0].Text()) && rows[0].Names() {
		header = 1 // as the first row of a sheet is by custom
	}
	return block.Table(rows, header)
}
