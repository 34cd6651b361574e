package input

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// This file reads what excelize's stream of rows leaves out: how each cell is
// stored, merges and links. Its other calls would load a whole sheet into memory.

// An archive is the parts of a workbook.
type archive struct {
	*zip.Reader

	// sheets holds the part of each sheet, by name.
	sheets map[string]string
	// uncalculated is set by libraries that write formulas without working them out.
	uncalculated bool
}

func openArchive(data []byte) (*archive, error) {
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	a := &archive{Reader: zipped, sheets: map[string]string{}}
	top, err := a.relations("")
	if err != nil {
		return nil, err
	}
	main := "xl/workbook.xml"
	for _, r := range top {
		if strings.HasSuffix(r.Type, "/officeDocument") {
			main = r.part("")
		}
	}
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Calculation struct {
			OnLoad string `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
	}
	if err := a.decode(main, &book); err != nil {
		return nil, err
	}
	parts, err := a.relations(main)
	for _, sheet := range book.Sheets {
		a.sheets[sheet.Name] = parts[sheet.ID].part(main)
	}
	a.uncalculated = isTrue(book.Calculation.OnLoad)
	return a, err
}

func isTrue(attribute string) bool { return attribute == "1" || attribute == "true" }

var errNoPart = errors.New("a part is missing")

func (a *archive) open(part string) (io.ReadCloser, error) {
	for _, f := range a.File {
		if strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), part) {
			return f.Open()
		}
	}
	return nil, fmt.Errorf("%w: %s", errNoPart, part)
}

func (a *archive) decode(part string, into any) error {
	r, err := a.open(part)
	if err != nil {
		return err
	}
	defer r.Close()
	return xml.NewDecoder(r).Decode(into)
}

type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (r relation) part(from string) string {
	if absolute, ok := strings.CutPrefix(r.Target, "/"); ok {
		return absolute
	}
	return path.Join(path.Dir(from), r.Target)
}

// relations returns what a part refers to, by id. The workbook's own part is "".
func (a *archive) relations(part string) (map[string]relation, error) {
	var list struct {
		All []relation `xml:"Relationship"`
	}
	dir, name := path.Split(part)
	if err := a.decode(dir+"_rels/"+name+".rels", &list); err != nil && !errors.Is(err, errNoPart) {
		return nil, err
	}
	byID := map[string]relation{}
	for _, r := range list.All {
		byID[r.ID] = r
	}
	return byID, nil
}

func attr(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// spans returns a sheet's merged cells and its links, which follow its rows.
func (a *archive) spans(sheet string) (merges, links []span, err error) {
	targets, err := a.relations(a.sheets[sheet])
	if err != nil {
		return nil, nil, err
	}
	part, err := a.open(a.sheets[sheet])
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
		e, _ := token.(xml.StartElement)
		switch s, ok := parseSpan(attr(e, "ref")); {
		case ok && e.Name.Local == "mergeCell":
			merges = append(merges, s)
		case ok && e.Name.Local == "hyperlink":
			if s.link = targets[attr(e, "id")].Target; attr(e, "location") != "" {
				s.link += "#" + attr(e, "location")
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
				line, _ := strconv.Atoi(attr(t, "r"))
				*row = storedRow{cmp.Or(line, row.line+1), isTrue(attr(t, "hidden")) || attr(t, "ht") == "0", row.cells[:0]}
			case name == "c":
				if cell, err = row.addCell(t); err != nil {
					return err
				}
			case name == "v" && cell != nil:
				text, cell.hasValue = &cell.value, true
			case name == "f" && cell != nil:
				text, cell.hasFormula, cell.shared = &cell.formula, true, attr(t, "si")
			}
		}
	}
}

func (row *storedRow) addCell(e xml.StartElement) (*storedCell, error) {
	cell := storedCell{kind: attr(e, "t")}
	cell.style, _ = strconv.Atoi(attr(e, "s")) // none is the first
	if column, _, err := excelize.CellNameToCoordinates(attr(e, "r")); err == nil {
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
