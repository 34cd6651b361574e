package demo

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/rote/rote/internal/document/pdf/pdfwrite"
)

// Invoices is the number of invoices, which are R-7001.pdf and so on.
const Invoices = 24

// serveDocuments serves the invoices and the guides, and reports whether the request was for one.
func serveDocuments(w http.ResponseWriter, r *http.Request) bool {
	var n int
	if _, err := fmt.Sscanf(r.URL.Path, "/invoices/R-%d.pdf", &n); err == nil && n > 7000 && n <= 7000+Invoices {
		w.Header().Set("Content-Type", "application/pdf")
		_, _ = w.Write(invoice(n - 7000))
		return true
	}
	content := guides[r.URL.Path]
	if r.URL.Path == "/invoices" {
		content = "<h1>Invoices</h1><ul>"
		for n := 7001; n <= 7000+Invoices; n++ {
			content += fmt.Sprintf(`<li><a href="/invoices/R-%d.pdf">R-%[1]d</a>`, n)
		}
		content += "</ul>"
	}
	if content == "" {
		return false
	}
	title, _, _ := strings.Cut(strings.TrimPrefix(content, "<h1>"), "<")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, guidePage, title, content)
	return true
}

// invoice returns the nth, from 1. Every third has so many lines that they run over onto a second page.
func invoice(n int) []byte {
	const top, bottom, pitch = 90, 760, 20
	lines := 2 + n%5
	if n%3 == 0 {
		lines += 36
	}
	page := pdfwrite.Text(60, top, 20, true, fmt.Sprint("Invoice R-", 7000+n)) +
		pdfwrite.Text(60, 130, 10, false, "Customer:") + pdfwrite.Text(140, 130, 10, false, customers[n%len(customers)]) +
		pdfwrite.Text(60, 145, 10, false, "Date:") + pdfwrite.Text(140, 145, 10, false, fmt.Sprintf("%d March 2027", n))
	var pages []string
	y, total := 200.0, 0.0
	row := func(bold bool, cells ...string) {
		for i, x := range []float64{60, 140, 380, 450} {
			page += pdfwrite.Text(x, y, 10, bold, cells[i])
		}
		y += pitch
	}
	endPage := func() {
		pages = append(pages, page+pdfwrite.Text(60, 800, 8, false, fmt.Sprint("Page ", len(pages)+1)))
		page, y = "", top
	}
	for i := range lines {
		if y > bottom {
			endPage()
		}
		if i == 0 || page == "" {
			row(true, "SKU", "Product", "Quantity", "Amount")
		}
		p, quantity := ProductAt((17*n+7*i)%Size), 1+(n+i)%4
		total += p.Price * float64(quantity)
		row(false, p.SKU, p.Name, fmt.Sprint(quantity), money(p.Price*float64(quantity)))
	}
	row(true, "", "Total", "", money(total))
	endPage()
	return pdfwrite.File(pages...)
}

var customers = []string{"Fjellby Ull", "Andes Cordage", "O'Neill & Söhne", "Puerto Lona"}

const guidePage = `<!doctype html><html lang="en"><title>%s | The demo shop</title>
<meta name="author" content="Ines Varga"><meta property="article:published_time" content="2027-03-04">
<nav><a href="/">All products</a> <a href="/guides">Guides</a> <a href="/invoices">Invoices</a></nav>
<div class="cookies">We use cookies to count visits. <button>Accept</button></div>
<main>%s</main>
<footer>The demo shop sells nothing.</footer>`

var guides = map[string]string{
	"/guides": `<h1>Guides</h1><p>How to choose what we sell, and how to keep it working.</p>
<ul><li><a href="/guides/kettles">Choosing a kettle</a><li><a href="/guides/stoves">Cleaning a stove</a></ul>`,
	"/guides/kettles": `<h1>Choosing a kettle</h1>
<p>A kettle for the trail should be wider than it is tall, so that the flame heats the water and not the air. Our
<a href="/p/K1000">Cedar Harbor Kettle</a> is one such.</p>
<h2>Sizes</h2>
<table><tr><th>People<th>Litres<th>Minutes to boil<tr><td>1<td>0.6<td>3<tr><td>2 to 3<td>1.1<td>5</table>`,
	"/guides/stoves": `<h1>Cleaning a stove</h1>
<p>A yellow flame means that soot has narrowed the jet. Let the stove cool before you start.</p>
<ol><li>Unscrew the jet.<li>Push the <em>needle</em> through it twice.<li>Rinse it in fuel, and screw it back.</ol>`,
}
