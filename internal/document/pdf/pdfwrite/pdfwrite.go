// Package pdfwrite writes plain PDFs, for the demo's shop and for tests.
package pdfwrite

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

var escaper = strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)

// Text returns the operators that write a line of Western text, at a place that is measured in points from the top left
// corner of an A4 page.
func Text(x, y, size float64, bold bool, text string) string {
	const height = 842
	font := "Regular"
	if bold {
		font = "Bold"
	}
	encoded, _ := charmap.Windows1252.NewEncoder().String(text) // another script gives no text
	return fmt.Sprintf("BT /%s %g Tf %g %g Td (%s) Tj ET\n", font, size, x, height-y, escaper.Replace(encoded))
}

// Picture holds the operators that cover a page with a picture, as a scanner does.
const Picture = "q 595 0 0 842 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID ff80c0ff> EI Q\n"

// File returns a PDF with a page for each text of operators.
func File(pages ...string) []byte {
	const firstPage, font = 5, "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/Helvetica"
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", font + ">>", font + "-Bold>>"}
	kids := ""
	for i, content := range pages {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write([]byte(content)) // a buffer takes everything
		w.Close()
		kids += fmt.Sprintf("%d 0 R ", firstPage+2*i)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</Regular 3 0 R/Bold 4 0 R>>>>"+
				"/Contents %d 0 R>>", firstPage+2*i+1),
			fmt.Sprintf("<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", packed.Len(), &packed))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	file, places := []byte("%PDF-1.4\n"), []byte("0000000000 65535 f \n")
	for i, object := range objects {
		places = fmt.Appendf(places, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n",
		len(objects)+1, places, len(file))
}
