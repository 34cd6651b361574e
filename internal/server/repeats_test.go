package server

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/xuri/excelize/v2"
)

func TestAPersonDecidesOnHiddenRowsAndRowsThatWereSent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const pay = "{url: https://erp.example/, steps: [{click: 'Pay {{n}}'}]}"
	r.enqueue(pay, object{"n": 1})
	book, file := excelize.NewFile(), filepath.Join(t.TempDir(), "rows.xlsx")
	r.check(book.SetSheetCol("Sheet1", "A1", &[]any{"n", 1, 2, 3}))
	r.check(book.SetRowVisible("Sheet1", 4, false))
	r.check(book.SaveAs(file))

	v := r.visit()
	v.open("/new")
	v.holds(`document.querySelector("[value=file]").click()`)
	v.fill("[name=file]", pay)
	r.check(chromedp.Do(v.tab, chromedp.SetUploadFiles(chromedp.CSS("[name=rows]"), []string{file})))
	v.press("#go")
	v.sees("#start .problem", "hides or filters out")
	v.fill("[name=hidden_rows]", "L")
	v.press("#go")
	v.sees("#start .problem", "1 of the 2 rows")
	v.choose("[name=sent]", "Pass")
	v.press("#go")
	v.sees("#progress", "0 of 2 jobs")
}
