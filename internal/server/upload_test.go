package server

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"
)

// attach gives a file field a file with the given content, as its dialog would.
func (v *visitor) attach(selector, name, content string) {
	v.Helper()
	file := filepath.Join(v.TempDir(), name)
	v.check(os.WriteFile(file, []byte(content), 0o600))
	v.reach(selector)
	v.check(chromedp.Do(v.tab, chromedp.SetUploadFiles(chromedp.CSS(selector), []string{file})))
	v.rest()
}

func TestAnUploadGivesAPreviewAndItsChoices(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	v := r.visit()
	start := func(name, content string) {
		v.open("/new")
		v.fill(".field-row [name=field]", "name")
		v.attach("[name=rows]", name, content)
	}

	start("rows.csv", "Our suppliers\r\n\r\nSupplier;Product URL\r\nS\xf8ren;"+r.origin+"/p/1\r\n;\r\nNobody;\r\n")
	v.sees("#upload table", "Søren")
	v.sees("#upload", "1 row, and 1 that cannot be used")
	v.choose("[name=encoding]", "Cen")
	v.sees("#upload table", "Sřren")
	v.press("#go")
	v.sees("#progress", "of 2 jobs")
	r.wantText(r.api("GET /batches/1/jobs?status=queued", nil).text, "Sřren", r.origin+"/p/1")

	book := excelize.NewFile()
	for sheet, page := range map[string]string{"Sheet1": "/p/2", "June": "/p/3"} {
		_, err := book.NewSheet(sheet)
		r.check(err)
		r.check(book.SetSheetRow(sheet, "A1", &[]any{"Maker", "Product"}))
		r.check(book.SetSheetRow(sheet, "A3", &[]any{"Acme", "Kettle of " + sheet}))
		r.check(book.SetCellHyperLink(sheet, "A3", r.origin+"/maker", "External"))
		r.check(book.SetCellHyperLink(sheet, "B3", r.origin+page, "External"))
	}
	content, err := book.WriteToBuffer()
	r.check(err)
	start("rows.xlsx", content.String())
	v.sees("#upload table", "Kettle of Sheet1")
	v.fill("[name=sheet]", "J")
	v.sees("#upload table", "Kettle of June")
	v.fill(`[name="columns.url"]`, "P")
	v.sees("#upload", r.origin+"/p/3")
	v.press("#go")
	v.sees("#progress", "of 1 job")
	r.wantText(r.api("GET /batches/2/jobs", nil).text, "Kettle of June", `"url":"`+r.origin+`/p/3"`)
}
