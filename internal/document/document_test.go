package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/jpeg"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/document/pdf/pdfwrite"
	"github.com/rote/rote/internal/fault"
)

func text(x, y float64, s string) string { return pdfwrite.Text(x, y, 10, false, s) }

func read(t *testing.T, data []byte) *Document {
	t.Helper()
	d, err := Read(t.Context(), "https://a.example/file", data, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// wantView holds a document to what a model would be shown of it.
func wantView(t *testing.T, d *Document, want ...string) {
	t.Helper()
	if got := dom.JoinLines(d.Page.View(dom.ViewOptions{Links: true})); got != strings.Join(want, "\n") {
		t.Errorf("the document reads\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func zipOf(parts map[string]string) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, _ := w.Create(name)
		_, _ = part.Write([]byte(parts[name]))
	}
	w.Close()
	return file.Bytes()
}

// docxOf takes the XML of a body, and of other parts by their kind.
func docxOf(body string, others ...string) []byte {
	relations := `<Relationship Id="link" Type="x/hyperlink" Target="https://b.example/terms"/>`
	parts := map[string]string{
		"_rels/.rels":       `<Relationships><Relationship Id="1" Type="x/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": "<document><body>" + body + "</body></document>",
	}
	for i := 0; i < len(others); i += 2 {
		relations += fmt.Sprintf(`<Relationship Id="%[1]s" Type="x/%[1]s" Target="%[1]s.xml"/>`, others[i])
		parts["word/"+others[i]+".xml"] = "<root>" + others[i+1] + "</root>"
	}
	parts["word/_rels/document.xml.rels"] = "<Relationships>" + relations + "</Relationships>"
	return zipOf(parts)
}

func run(text string) string { return "<r><t>" + text + "</t></r>" }

func cells(texts ...string) (xml string) {
	for _, text := range texts {
		xml += "<tc><p>" + run(text) + "</p></tc>"
	}
	return xml
}

func TestAPDFsTableOverTwoPagesIsOne(t *testing.T) {
	t.Parallel()
	header := pdfwrite.Text(60, 0, 10, true, "Item") + pdfwrite.Text(250, 0, 10, true, "Maker") + pdfwrite.Text(400, 0, 10, true, "Price")
	at := func(y float64) string { return fmt.Sprintf("q 1 0 0 1 0 %g cm %s Q\n", -y, header) }
	footer := func(n int) string { return text(60, 810, "Acme Ltd") + text(480, 810, fmt.Sprintf("Page %d of 2", n)) }
	wantView(t, read(t, pdfwrite.File(
		pdfwrite.Text(60, 80, 20, true, "Price list")+text(60, 120, "Date:")+text(140, 120, "4 March 2027")+at(700)+
			text(60, 720, "Kettle with a lid that stays")+text(60, 732, "on in the wind")+text(400, 720, "24.50")+footer(1),
		at(80)+text(60, 100, "Crème whisk")+text(250, 100, "Norvik")+text(400, 100, "7.00")+footer(2),
	)), "# Price list", "Date: | 4 March 2027", "Item | Maker | Price", "Kettle with a lid that stays on in the wind | | 24.50",
		"Crème whisk | Norvik | 7.00", "Acme Ltd", "Page 1 of 2")
}

func TestAPDFIsReadAsItIsSeen(t *testing.T) {
	t.Parallel()
	row := text(60, 500, "Total") + text(200, 500, "12.00")
	for name, c := range map[string]struct {
		page string
		want []string
	}{
		"sideways":     {"0 1 -1 0 595 0 cm " + row, []string{"Total | 12.00"}},
		"off the page": {row + text(900, 500, "99.00"), []string{"Total | 12.00"}},
		"a stamp":      {row + "q .7 .7 -.7 .7 120 300 cm " + text(0, 842, "PAID") + "Q", []string{"Total | 12.00", "PAID"}},
		"raised cents": {text(60, 500, "12") + pdfwrite.Text(71.2, 496.5, 6, false, "99"), []string{"12 99"}},
		"a letterhead": {pdfwrite.Picture + text(60, 300, strings.Repeat("Thank you. ", 8)), []string{strings.TrimSpace(strings.Repeat("Thank you. ", 8))}},
	} {
		t.Run(name, func(t *testing.T) {
			d := read(t, pdfwrite.File(c.page))
			if wantView(t, d, c.want...); d.Scans != nil {
				t.Error("it is taken for a scan")
			}
		})
	}
}

func TestLinksAndFilledInFieldsAreRead(t *testing.T) {
	t.Parallel()
	// The places of the objects no longer hold, as in a file that was edited by hand.
	file := bytes.Replace(pdfwrite.File(text(60, 100, "Terms")+text(60, 200, "Name:")+text(60, 220, "Paid:")), []byte("/Contents"), []byte(`/Annots[
		<</Subtype/Link/Rect[55 735 100 755]/A<</S/URI/URI(https://b.example/terms)>>>>
		<</Subtype/Widget/FT/Tx/T(name)/V(Ines Varga)/Rect[140 638 300 654]>>
		<</Subtype/Widget/FT/Btn/T(paid)/AS/Yes/Rect[140 618 154 634]>>]/Contents`), 1)
	wantView(t, read(t, file), "[Terms](https://b.example/terms)", "Name: | Ines Varga", "Paid: | [x]")
}

func TestScannedPagesAreNamedAndDrawn(t *testing.T) {
	t.Parallel()
	d := read(t, pdfwrite.File(text(60, 100, "Invoice R-1"), pdfwrite.Picture, "", pdfwrite.Picture+text(60, 820, "Scanned with an app, page 4")))
	if got := d.AboutScans(); got != "pages 2 and 4 of the PDF are pictures with no text" {
		t.Error(got)
	}
	pictures, err := d.Pictures(t.Context())
	if err != nil || len(pictures) != 2 {
		t.Fatalf("%d pictures, %v", len(pictures), err)
	}
	if size, err := jpeg.DecodeConfig(bytes.NewReader(pictures[0])); err != nil || size.Height != 2000 {
		t.Errorf("the picture is %+v, %v", size, err)
	}
}

func TestADocxReadsWithItsChangesAccepted(t *testing.T) {
	item := func(id, level int, text string) string {
		return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="%d"/></numPr></pPr>%s</p>`, level, id, run(text))
	}
	wantView(t, read(t, docxOf(`<p><pPr><pStyle val="berschrift1"/></pPr>`+run("Order")+`</p>
		<p>`+run("Price: ")+`<del><r><delText>9</delText></r></del><ins>`+run("1")+`</ins>`+run("2.00")+
		`<r><rPr><vanish/></rPr><t>secret</t></r><r><footnoteReference id="7"/></r></p>
		<p>`+run("Date")+`<r><tab/></r><sdt><sdtContent>`+run("4 March")+`</sdtContent></sdt></p>
		<p><hyperlink id="link">`+run("Terms")+`</hyperlink><r><fldChar fldCharType="begin"/></r><r><instrText>PAGE</instrText></r><r><fldChar fldCharType="end"/></r></p>`+
		item(1, 0, "Scope")+item(1, 1, "Goods")+item(1, 1, "Work")+item(1, 0, "Price")+item(2, 0, "A point")+
		`<tbl><tr><trPr><tblHeader/></trPr>`+cells("Group", "Item", "Note")+`</tr>
		<tr><tc><tcPr><vMerge val="restart"/></tcPr><p>`+run("Camp")+`</p></tc>`+cells("", "Red")+`</tr>
		<tr><tc><tcPr><vMerge/></tcPr><p/></tc>`+cells("Stove", "Blue")+`</tr></tbl>`,
		"styles", `<style styleId="berschrift1"><name val="heading 1"/></style>`,
		"numbering", `<abstractNum abstractNumId="0"><lvl ilvl="0"><start val="1"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1(%2)"/></lvl></abstractNum>
			<abstractNum abstractNumId="1"><lvl ilvl="0"><numFmt val="bullet"/></lvl></abstractNum>
			<num numId="1"><abstractNumId val="0"/></num><num numId="2"><abstractNumId val="1"/></num>`,
		"header", "<p>"+run("Acme Ltd")+"</p>", "footnotes", `<footnote id="7"><p>`+run("With tax")+`</p></footnote>`)),
		"Acme Ltd", "# Order", "Price: 12.00 [1]", "Date | 4 March", "[Terms](https://b.example/terms)",
		"1. Scope", "1(a) Goods", "1(b) Work", "2. Price", "- A point",
		"Group | Item | Note", "Camp | | Red", "Camp | Stove | Blue", "[1] With tax")
}

func workbook(t *testing.T, change func(*excelize.File) error, rows ...[]any) []byte {
	t.Helper()
	f := excelize.NewFile()
	for i, row := range rows {
		if err := f.SetSheetRow("Sheet1", fmt.Sprint("B", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	if err := change(f); err != nil {
		t.Fatal(err)
	}
	file, err := f.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestASheetIsPartedIntoTitlesLabelsAndTables(t *testing.T) {
	d := read(t, workbook(t, func(f *excelize.File) error {
		_, err := f.NewSheet("Old")
		return errors.Join(err, f.SetCellStr("Old", "A1", "Hidden"), f.SetSheetVisible("Old", false), f.SetRowVisible("Sheet1", 10, false),
			f.MergeCell("Sheet1", "B1", "D1"), f.SetCellFormula("Sheet1", "D11", "SUM(D7:D9)"))
	}, []any{"Price list"}, nil, []any{"Customer", "Fjellby"}, []any{"Order", 12}, nil,
		[]any{"Item", "Maker", "Price"}, []any{"Kettle", nil, 24.5}, nil, []any{"Stove", "Norvik", 1200}, []any{"Gone", "Norvik", 1}, []any{"Total"}))
	wantView(t, d, "## Sheet1", "Price list", "Customer | Fjellby", "Order | 12", "Item | Maker | Price", "Kettle | | 24.5", "Stove | Norvik | 1200", "Total", "Meta author: xuri")
	if !strings.Contains(d.Lacks, `the formula in D11 of the sheet "Sheet1" has no value`) {
		t.Errorf("it lacks %q", d.Lacks)
	}
}

func TestARecordWithNoFigureAfterAnEmptyRowIsNoHeader(t *testing.T) {
	for headers, after := range map[int][][]any{
		3: {{"Stove", "Oakes", "on request"}, {"Pan", "Oakes", 12}},
		6: {{"Part", "Shelf", "Stock"}, {"Lid", "North", 4}},
	} {
		rows := append([][]any{{"Item", "Maker", "Price"}, {"Kettle", "Norvik", 24.5}, nil}, after...)
		d := read(t, workbook(t, func(*excelize.File) error { return nil }, rows...))
		if got := len(slices.Collect(d.Page.Root().Find("th"))); got != headers {
			t.Errorf("with %v there are %d headers, want %d", after, got, headers)
		}
	}
}

func TestADocxKeepsRaisedTextApartAndShowsItsSymbols(t *testing.T) {
	sym := func(font, code string) string { return `<r><sym font="` + font + `" char="` + code + `"/></r>` }
	d := read(t, docxOf("<p>"+run("$12")+`<r><rPr><vertAlign val="superscript"/></rPr><t>99</t></r></p><p>`+
		sym("Symbol", "F0A3")+run("50")+sym("Symbol", "F06D")+run("g")+sym("Wingdings", "F0FC")+sym("Webdings", "F021")+"</p>"))
	if got := d.Page.Root().Join("|", "^"); !strings.HasSuffix(got, "$12^99|≤50μg✓\ufffd") {
		t.Errorf("got %q", got)
	}
}

func TestSecretsAreTakenOut(t *testing.T) {
	file := docxOf("<p>" + run("Key: hun") + "<r><rPr><b/></rPr><t>ter22</t></r></p>")
	d, err := Read(t.Context(), "https://a.example/", file, strings.NewReplacer("hunter22", "***").Replace)
	if err != nil {
		t.Fatal(err)
	}
	wantView(t, d, "Key: ***")
}

func TestFilesThatCannotBeReadSayWhy(t *testing.T) {
	t.Parallel()
	good := pdfwrite.File(text(60, 100, "Invoice R-1")+text(60, 140, "The first page"), text(60, 100, "The second page"))
	corrupt := bytes.Clone(good)
	corrupt[bytes.Index(good, []byte("stream\n"))+30] ^= 0x55
	key := "<" + strings.Repeat("ab", 32) + ">"
	word := docxOf("<p>" + run("Text") + "</p>")
	// Only its directory is read, so the bomb need not be real.
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: 4 << 30}); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	long := slices.Repeat([][]any{slices.Repeat([]any{strings.Repeat("x", 30_000)}, 40)}, 30)
	for name, c := range map[string]struct {
		file  []byte
		code  fault.Code
		words string
	}{
		"empty":              {nil, fault.DocumentDamaged, "0 bytes"},
		"a cut PDF":          {good[:len(good)*3/4], fault.DocumentDamaged, "cut off"},
		"a corrupt page":     {corrupt, fault.DocumentDamaged, "corrupt"},
		"no PDF inside":      {[]byte("%PDF-1.4\nnothing\n%%EOF"), fault.DocumentDamaged, "structure"},
		"a missing page":     {bytes.Replace(good, []byte("7 0 obj"), []byte("9 0 obj"), 1), fault.DocumentDamaged, "a page is missing"},
		"a password":         {bytes.Replace(good, []byte("/Root"), []byte("/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>/ID[<00><00>]/Root"), 1), fault.DocumentEncrypted, "password"},
		"too many pages":     {bytes.Replace(good, []byte("/Count 2"), []byte("/Count 9000"), 1), fault.DocumentTooLarge, "5000 pages"},
		"a cut docx":         {word[:len(word)-30], fault.DocumentDamaged, "cut off"},
		"broken XML":         {docxOf("<p><r>"), fault.DocumentDamaged, "word/document.xml"},
		"deep XML":           {docxOf(strings.Repeat("<p>", 5000)), fault.DocumentTooLarge, "nests deeper"},
		"a zip bomb":         {bomb.Bytes(), fault.DocumentTooLarge, "unpacks to more"},
		"one text many ways": {workbook(t, func(*excelize.File) error { return nil }, long...), fault.DocumentTooLarge, "32 MB of text"},
		"endless styles":     {zipOf(map[string]string{"xl/styles.xml": strings.Repeat("<xf/>", maxOtherTags+1)}), fault.DocumentTooLarge, "xl/styles.xml"},
		"an encrypted docx":  {[]byte(string(oleMark) + strings.Join(strings.Split("EncryptedPackage", ""), "\x00") + "\x00"), fault.DocumentEncrypted, "password"},
		"an old doc":         {oleMark, fault.NotAPage, "before 2007"},
		"another zip":        {zipOf(map[string]string{"a.txt": "a"}), fault.NotAPage, "neither"},
	} {
		if _, err := Read(t.Context(), "https://a.example/", c.file, nil); !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%s: %v, want %s with %q", name, err, c.code, c.words)
		}
	}
	wantView(t, read(t, good), "Invoice R-1", "The first page", "The second page")
}

func TestReadingEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, file := range [][]byte{pdfwrite.File(text(60, 100, "Text")), docxOf("<p/>")} {
		if _, err := Read(ctx, "https://a.example/", file, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("it gave %v", err)
		}
	}
}

func TestDocumentsAreKnownByTheirFirstBytes(t *testing.T) {
	for _, c := range []struct {
		mediaType, body string
		want            bool
	}{
		{"application/octet-stream", "%PDF-1.7", true}, {"text/html", "\n%PDF-1.7", true}, {"", "PK\x03\x04", true},
		{"application/pdf", "<b>Warning</b>\n%PDF-1.7", true}, {"application/pdf", "", true},
		{"application/pdf", "<!doctype html><h1>Sign in", false}, {"text/html", "<p>It starts with %PDF-1.7", false},
	} {
		if Is(c.mediaType, []byte(c.body)) != c.want {
			t.Errorf("%q as %q: want %v", c.body, c.mediaType, c.want)
		}
	}
}

// FuzzDocx goes past the recovery in Read, so that a panic shows.
func FuzzDocx(f *testing.F) {
	f.Add(`<p><pPr><pStyle val="a"/><numPr><ilvl val="9"/><numId val="1"/></numPr></pPr><r><t>A</t><tab/><fldChar fldCharType="end"/></r></p>`,
		`<style styleId="a"><basedOn val="a"/></style>`, `<abstractNum abstractNumId="0"><lvl ilvl="-1"/></abstractNum><num numId="1"><abstractNumId val="0"/></num>`)
	f.Add(`<tbl><tr><trPr><gridBefore val="999"/></trPr><tc><tcPr><vMerge/><gridSpan val="-2"/></tcPr><tbl><tr/></tbl></tc></tr><tr/></tbl>`, "", "")
	f.Fuzz(func(t *testing.T, body, styles, numbering string) {
		c, err := new(Document).readOffice(t.Context(), docxOf(body, "styles", styles, "numbering", numbering))
		if err == nil {
			_, err = build("https://a.example/", c, nil)
		}
		if fault.From(err) != nil && fault.From(err).Code == fault.Internal {
			t.Errorf("the error has no code: %v", err)
		}
	})
}

func TestADocxsCheckBoxesAreReadAndWhatItEmbedsIsNamed(t *testing.T) {
	box := func(state string) string {
		return `<r><fldChar fldCharType="begin"><ffData><checkBox>` + state + `</checkBox></ffData></fldChar></r>` +
			`<r><fldChar fldCharType="end"/></r>`
	}
	d := read(t, docxOf(`<p>`+box(`<checked/>`)+run("Yes")+`</p><p>`+box(`<default val="0"/>`)+run("No")+`</p><altChunk id="a"/>`))
	if wantView(t, d, "☒ Yes", "☐ No"); d.Lacks == "" {
		t.Error("it does not say that a part is missing")
	}
}
