// Package demo is a small shop for `rote demo` and the examples to work on.
package demo

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Size is the number of products.
const Size = 500

// Address is where `rote demo --serve` opens the shop, and where the examples look for it.
const Address = "127.0.0.1:8710"

const perPage = 20

// A Product is what one page of the shop sells.
type Product struct {
	SKU   string  `json:"sku"`
	Name  string  `json:"name"`
	Price float64 `json:"price"`
	Brand *string `json:"brand"`
	Stock string  `json:"stock"`
}

// ProductAt returns the nth product, from 0.
func ProductAt(n int) Product {
	woods := []string{"Cedar", "Birch", "Maple", "Alder", "Rowan", "Hazel", "Larch", "Aspen", "Willow", "Juniper"}
	places := []string{"Harbor", "Summit", "Meadow", "Canyon", "Fjord", "Tundra", "Delta"}
	things := []string{"Kettle", "Lantern", "Compass", "Tripod", "Hammock", "Stove", "Paddle", "Flask", "Canoe"}
	p := Product{
		SKU:   fmt.Sprint("K", 1000+n),
		Name:  woods[n%len(woods)] + " " + places[n%len(places)] + " " + things[n%len(things)],
		Price: float64(2450+n*7919%180000) / 100,
		Stock: []string{"In stock", "Out of stock", "In stock", "Only a few left"}[n%4],
	}
	if n%7 != 2 {
		p.Brand = new([]string{"Norvik", "Tarnley", "Oakes & Söhne", "Brightwater"}[n%4])
	}
	return p
}

// A Shop is an http.Handler. Its zero value has the first design.
type Shop struct {
	redesigned, sale atomic.Bool

	mu        sync.Mutex
	suppliers []string
}

// Redesign changes the markup of every product's page, and none of its values.
func (s *Shop) Redesign() { s.redesigned.Store(true) }

// StartSale takes a fifth off three prices.
func (s *Shop) StartSale() { s.sale.Store(true) }

// Product returns the nth product as the shop sells it now.
func (s *Shop) Product(n int) Product {
	p := ProductAt(n)
	if s.sale.Load() && slices.Contains([]string{"K1003", "K1020", "K1250"}, p.SKU) {
		p.Price = math.Round(p.Price*80) / 100
	}
	return p
}

// Suppliers returns each supplier that the form has received, as "name,country".
func (s *Shop) Suppliers() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.suppliers)
}

//go:embed shop.html
var markup string

var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"money": money}).Parse(markup))
})

func money(amount float64) string {
	text := fmt.Sprintf("%.2f", amount)
	if thousands := len(text) - len("000.00"); thousands > 0 {
		text = text[:thousands] + "," + text[thousands:]
	}
	return "$" + text
}

func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/api/") {
		s.serveAPI(w, r)
		return
	}
	if serveDocuments(w, r) {
		return
	}
	name, data := s.route(r)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if name == "missing" {
		w.WriteHeader(http.StatusNotFound)
	}
	_ = pages().ExecuteTemplate(w, name, data) // it fails only if the visitor has left
}

func (s *Shop) route(r *http.Request) (page string, data any) {
	var n int
	if _, err := fmt.Sscanf(r.URL.Path, "/p/K%d", &n); err == nil && n >= 1000 && n < 1000+Size {
		return s.product(n - 1000)
	}
	switch {
	case r.URL.Path == "/":
		n, _ = strconv.Atoi(r.FormValue("page"))
		return s.listing(min(max(n, 1), Size/perPage))
	case r.URL.Path == "/suppliers/new":
		return "form", nil
	case r.URL.Path == "/suppliers" && r.Method == http.MethodPost:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.suppliers = append(s.suppliers, r.FormValue("name")+","+r.FormValue("country"))
		return "done", r.FormValue("name") + " was added."
	case r.URL.Path == "/suppliers":
		return "suppliers", s.Suppliers()
	case r.URL.Path == "/admin":
		return "admin", nil
	case r.URL.Path == "/admin/sale" && r.Method == http.MethodPost:
		s.StartSale()
		return "done", "Three prices are down."
	case r.URL.Path == "/admin/redesign" && r.Method == http.MethodPost:
		s.Redesign()
		return "done", "The product pages have a new design."
	}
	return "missing", nil
}

func (s *Shop) product(n int) (page string, data any) {
	view := struct {
		Product

		Was     float64
		Related []Product
	}{Product: s.Product(n), Related: []Product{s.Product((n + 101) % Size), s.Product((n + 233) % Size)}}
	if n%5 == 1 {
		view.Was = view.Price + 20
	}
	if s.redesigned.Load() {
		return "redesigned", view
	}
	return "product", view
}

func (s *Shop) listing(number int) (page string, data any) {
	var view struct {
		Products []Product
		Next     int
	}
	for i := range perPage {
		view.Products = append(view.Products, s.Product((number-1)*perPage+i))
	}
	if number < Size/perPage {
		view.Next = number + 1
	}
	return "listing", view
}

// ProductTask returns a task file that reads the products of the shop at origin.
func ProductTask(origin string, withExamples bool) string {
	var text strings.Builder
	text.WriteString(`name: demo-products
url: ` + origin + `/p/{{sku}}
extract: The product that this page sells
rate: unlimited
schema:
  type: object
  required: [sku, name, price, brand, stock]
  properties:
    sku: {type: string}
    name: {type: string}
    price: {type: number, description: What a visitor pays now}
    brand: {type: [string, "null"]}
    stock: {type: string}
`)
	if withExamples {
		text.WriteString("examples:\n")
		for n := range 3 { // a plain one, one on sale and out of stock, and one without a brand
			fmt.Fprintf(&text, "  - url: %s/p/%s\n    data: ", origin, ProductAt(n).SKU)
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(ProductAt(n)) // a Product always encodes
		}
	}
	return text.String()
}

// SupplierTask returns a task file that fills in the form of the shop at origin.
func SupplierTask(origin string) string {
	return `name: demo-suppliers
url: ` + origin + `/suppliers/new
steps:
  - fill: {role: textbox, name: Company name}
    value: "{{name}}"
  - select: {role: combobox, name: Country}
    value: "{{country}}"
  - click: {role: button, name: Save}
    commit: true # sent at most once, whatever crashes
    expect: {text: was added}
`
}

// SupplierRows is a CSV file for that task.
const SupplierRows = `name,country
Fjellby Ull,Norway
Andes Cordage,Chile
Kitayama 木工,Japan
O'Neill & Söhne,Norway
Puerto Lona,Chile
`

// ProductRows returns a CSV file with one row for each product.
func ProductRows() string {
	rows := []string{"sku"}
	for n := range Size {
		rows = append(rows, ProductAt(n).SKU)
	}
	return strings.Join(rows, "\n") + "\n"
}
