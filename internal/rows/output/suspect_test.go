package output

import (
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestASuspectRowStandsOutInEveryTable(t *testing.T) {
	const suspect = `{"input":{},"url":"u","status":"suspect","suspect":true,"data":{"n":2}`
	columns := tableOf(t, `{properties: {n: {type: number}}}`)
	for _, format := range []Format{"csv", "tsv", "parquet"} {
		if got := write(t, format, columns, suspect+"}"); !strings.Contains(got, "these values may be wrong") {
			t.Errorf("%s does not say so: %q", format, got)
		}
	}
	got := write(t, "csv", columns, suspect+`,"incomplete":"cut","error":{"code":"unreachable","message":"no"}}`)
	if !strings.Contains(got, "reading them again failed with unreachable: no; incomplete: cut") {
		t.Errorf("a row that could not be read again is %q", got)
	}

	book, err := excelize.OpenReader(strings.NewReader(write(t, "xlsx", columns, result(`{"n":1}`), suspect+"}")))
	if err != nil {
		t.Fatal(err)
	}
	for cell, tinted := range map[string]bool{"A2": false, "C2": false, "A3": true, "C3": true} {
		id, _ := book.GetCellStyle("Results", cell)
		if style, err := book.GetStyle(id); err != nil || len(style.Fill.Color) > 0 != tinted {
			t.Errorf("%s has the style %+v (%v)", cell, style, err)
		}
	}
	if value, _ := book.GetCellValue("Results", "C3"); value != "2" {
		t.Errorf("the tinted value is %q", value)
	}
}
