package input

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/ooxml"
)

// This file reads what excelize's stream of rows leaves out: how each cell is
// stored, merges and links. Its other calls would load a whole sheet into memory.

// An archive is the parts of a workbook.
type archive struct {
	ooxml.Archive

	// sheets holds the part of each sheet, by name.
	sheets map[string]string
	// uncalculated is set by libraries that write formulas without working them out.
	uncalculated bool
	// maxSpans, unless it is 0, limits a sheet's merged cells and links.
	maxSpans int
}

func openArchive(data []byte) (*archive, error) {
	zipped, err := ooxml.Open(data)
	if err != nil {
		return nil, err
	}
	a := &archive{Archive: zipped, sheets: map[string]string{}}
	main, err := a.Main()
	if err != nil {
		return nil, err
	}
	main = cmp.Or(main, "xl/workbook.xml")
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Calculation struct {
			OnLoad string `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
	}
	if err := a.Decode(main, &book); err != nil {
		return nil, err
	}
	parts, err := a.Relations(main)
	for _, sheet := range book.Sheets {
		a.sheets[sheet.Name] = parts[sheet.ID].Part(main)
	}
	a.uncalculated = isTrue(book.Calculation.OnLoad)
	return a, err
}

func isTrue(attribute string) bool { return attribute == "1" || attribute == "true" }

// spans returns a sheet's merged cells and its links, which follow its rows.
func (a *archive) spans(sheet string) (merges, links []span, err error) {
	targets, err := a.Relations(a.sheets[sheet])
	if err != nil {
		return nil, nil, err
	}
	part, err := a.Part(a.sheets[sheet])
	if err != nil {
		return nil, nil, err
	}
	defer part.Close()
	// The rows are passed over as bytes, which is many times quicker than parsing them.
	rest := bufio.NewReaderSize(part, 64<<10)
	for tag := []byte(nil); !bytes.HasSuffix(tag, []byte("sheetData>")) || !bytes.Contains(tag, []byte("</")); {
		if tag, err = rest.ReadSlice('>'); errors.Is(err, io.EOF) {
			return nil, nil, nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, nil, err
		}
	}
	for decoder := xml.NewDecoder(rest); ; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			byTop := func(a, b span) int { return cmp.Compare(a.top, b.top) }
			slices.SortStableFunc(merges, byTop)
			slices.SortStableFunc(links, byTop)
			return merges, links, nil
		} else if err != nil {
			return nil, nil, err
		}
		if a.maxSpans > 0 && len(merges)+len(links) > a.maxSpans {
			return nil, nil, fault.New(fault.DocumentTooLarge, "the sheet %q has more than %d merged cells and links",
				sheet, a.maxSpans)
		}
		e, _ := token.(xml.StartElement)
		switch s, ok := parseSpan(ooxml.Attr(e, "ref")); {
		case ok && e.Name.Local == "mergeCell":
			merges = append(merges, s)
		case ok && e.Name.Local == "hyperlink":
			if s.link = targets[ooxml.Attr(e, "id")].Target; ooxml.Attr(e, "location") != "" {
				s.link += "#" + ooxml.Attr(e, "location")
			}
			links = append(links, s)
		}
	}
}

// A storedRow is a row as its file has it.
type storedRow struct {
	line   int
	hidden bool
	cells  []storedCell
}

type storedCell struct {
	column, style int
	// kind is empty or "n" for a number.
	kind, value, formula string
	// shared names a formula that several cells have, and whose text only the first holds.
	shared               string
	hasValue, hasFormula bool
}

// nextRow reads the next row of a sheet into row, which holds the one before. After the last it returns io.EOF.
func nextRow(decoder *xml.Decoder, row *storedRow) error {
	var cell *storedCell
	var text *string
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.CharData:
			if text != nil {
				*text += string(t)
			}
		case xml.EndElement:
			if text = nil; t.Name.Local == "row" {
				return nil
			} else if t.Name.Local == "sheetData" {
				return io.EOF
			}
		case xml.StartElement:
			switch name := t.Name.Local; {
			case name == "row":
				line, _ := strconv.Atoi(ooxml.Attr(t, "r"))
				hidden := isTrue(ooxml.Attr(t, "hidden")) || ooxml.Attr(t, "ht") == "0"
				*row = storedRow{cmp.Or(line, row.line+1), hidden, row.cells[:0]}
			case name == "c":
				if cell, err = row.addCell(t); err != nil {
					return err
				}
			case name == "v" && cell != nil:
				text, cell.hasValue = &cell.value, true
			case name == "f" && cell != nil:
				text, cell.hasFormula, cell.shared = &cell.formula, true, ooxml.Attr(t, "si")
			}
		}
	}
}

func (row *storedRow) addCell(e xml.StartElement) (*storedCell, error) {
	cell := storedCell{kind: ooxml.Attr(e, "t")}
	cell.style, _ = strconv.Atoi(ooxml.Attr(e, "s")) // none is the first
	if column, _, err := excelize.CellNameToCoordinates(ooxml.Attr(e, "r")); err == nil {
		cell.column = column - 1
	} else if len(row.cells) > 0 {
		cell.column = row.cells[len(row.cells)-1].column + 1
	}
	if len(row.cells) == maxColumns {
		return nil, fmt.Errorf("a table can have at most %d columns", maxColumns)
	}
	row.cells = append(row.cells, cell)
	return &row.cells[len(row.cells)-1], nil
}
