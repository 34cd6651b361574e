package demo

import (
	"encoding/json"
	"fmt"
	"strings"
)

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
