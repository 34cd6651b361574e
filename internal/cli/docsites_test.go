package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/internal/llm/llmtest"
)

var (
	manualProducts = map[string]map[string]any{
		"K1": {"name": "Cedar Kettle", "price": 24.5, "brand": "Norvik"},
		"K2": {"name": "Birch Lantern", "price": 19.0, "brand": nil},
		"K3": {"name": "Maple Compass", "price": 31.25, "brand": "Tarnley"},
	}
	manualCommands = map[string]map[string]any{
		"sql-abort.html":       {"command": "ABORT", "purpose": "abort the current transaction"},
		"sql-createtable.html": {"command": "CREATE TABLE", "purpose": "define a new table"},
		"sql-select.html":      {"command": "SELECT", "purpose": "retrieve rows from a table or view"},
		"sql-vacuum.html":      {"command": "VACUUM", "purpose": "tidy a database"},
	}
)

// manualSites stands in for every site that the manual's tasks name. It notes each form that it is sent.
func manualSites(forms *transcript) http.Handler {
	mux := http.NewServeMux()
	page := func(pattern, body string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("session"); err == nil {
				fmt.Fprint(w, `<!doctype html><a href="/logout">Log out</a>`, body)
			} else {
				fmt.Fprint(w, `<!doctype html>`, body)
			}
		})
	}
	card := func(sku string) string {
		return fmt.Sprintf(`<li class="card"><h3><a href="/p/%s">%s</a></h3> <b class="price">$%.2f</b></li>`, sku, manualProducts[sku]["name"], manualProducts[sku]["price"])
	}
	page("GET /kettles", `<h1>Norvik</h1><ul>`+card("K1")+card("K2")+`</ul><a href="/kettles/2">Next</a>`)
	page("GET /kettles/2", `<h1>Norvik</h1><ul>`+card("K3")+`</ul>`)
	for sku, p := range manualProducts {
		body := fmt.Sprintf(`<h1>%s</h1><div id="buy"><p class="price">$%.2f</p></div>`, p["name"], p["price"])
		if p["brand"] != nil {
			body += fmt.Sprintf(`<p>Brand: <span>%s</span></p>`, p["brand"])
		}
		page("GET /p/"+sku, body)
	}
	data := func(pattern, body string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, body)
		})
	}
	const compass = `{"id":"K3","name":"Maple Compass","price":31.25}`
	data("GET /api/products/K3", compass)
	data("GET /api/products", `{"results":[`+compass+`],"meta":{"next":null}}`)
	data("POST /graphql", `{"data":{"product":`+compass+`}}`)
	page("GET /manual/", `<main><h1>Kettles</h1><p>Fill the kettle with fresh water, and bring it to the boil on a low flame.</p></main>`)
	mux.HandleFunc("GET /invoices/A-1.pdf", func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = "/invoices/R-7001.pdf"
		new(demo.Shop).ServeHTTP(w, r)
	})
	for name, c := range manualCommands {
		page("GET /"+name, fmt.Sprintf(`<h2>%s</h2><p>%s</p>`, c["command"], c["purpose"]))
	}

	page("GET /{$}", `<a href="/suppliers/new">Add a supplier</a>`)
	page("GET /suppliers/new", `<form method="post" action="/saved"><label>Name <input name="name"></label>
		<label>VAT number <input name="vat"></label><label>Country <select name="country"><option>Chile<option>Norway</select></label>
		<button>Save</button></form>`)
	page("GET /invoices/new", `<form method="post" action="/saved"><label>Number <input name="number"></label>
		<button type="button" onclick="this.insertAdjacentHTML('beforebegin', '<label>Item <input name=item></label>')">Add line</button>
		<label><input type="checkbox" name="post"> Send by post</label><button>Book</button></form>`)
	mux.HandleFunc("POST /saved", func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		fmt.Fprintln(forms, r.PostForm.Encode())
		fmt.Fprint(w, `<!doctype html><a href="/logout">Log out</a><p>It was added. Booked as <b class="reference">R-7</b></p>`)
		fmt.Fprint(w, `<p>It was saved, and was approved.</p>`)
	})
	page("GET /suppliers", `<p>No results</p><a href="/suppliers/new">New supplier</a>`)
	page("GET /customers", `<form><label>Search <input name="q"></label></form><p>No results</p>`)
	page("GET /exports", `<p>Export is ready</p><a href="/exports">Refresh</a>`)
	page("GET /order", `<h1>Order 7</h1><a href="/7.pdf">Invoice</a><table><tr><th>Item<th>Total<tr><td>Kettle<td>20.00</table>`)
	page("GET /orders", `<form method="post" action="/saved"><table><tr><th>Order<th>Status<th>Total<th>
		<tr><td>A-1<td>Open<td>120.00<td><button name="order" value="A-1">Approve</button>
		<tr><td>A-2<td>Paid<td>80.00<td><button name="order" value="A-2">Approve</button></table></form>`)
	page("GET /login", `<form method="post"><label>User <input name="user"></label>
		<label>Password <input name="password" type="password"></label><button>Sign in</button></form>`)
	page("POST /login", `<form method="post" action="/verify"><label>Code <input name="code"></label><button>Verify</button></form>`)
	mux.HandleFunc("POST /verify", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "signed-in"})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	page("POST /", "") // a webhook
	return mux
}

func manualModel(q llmtest.Request) llmtest.Reply {
	if q.Name == "act" {
		return manualActions(q)
	}
	u, _ := url.Parse(q.Line("Page URL"))
	if u.Path == "/api/products" {
		return llmtest.JSON(map[string]any{"found": true, "data": []any{map[string]any{"name": "Maple Compass"}}})
	}
	link := func(sku string) any {
		return map[string]any{"url": "http://" + u.Host + "/p/" + sku, "price": manualProducts[sku]["price"]}
	}
	known := map[string]map[string]any{
		"/kettles":                {"name": "Norvik", "links": []any{link("K1"), link("K2")}, "next_page": "http://" + u.Host + "/kettles/2"},
		"/api/products/K3":        manualProducts["K3"],
		"/graphql":                manualProducts["K3"],
		"/invoices/A-1.pdf":       {"number": "R-7001", "total": 5834.2},
		"/kettles/2":              {"links": []any{link("K3")}},
		"/p/" + path.Base(u.Path): manualProducts[path.Base(u.Path)],
		"/sql-" + strings.TrimPrefix(u.Path, "/sql-"): manualCommands[path.Base(u.Path)],
	}[u.Path]
	data := map[string]any{}
	for _, properties := range gjson.GetBytes(q.Schema, "properties.data.@dig:properties").Array()[:1] {
		for name := range properties.ForEach {
			data[name.Str] = known[name.Str]
		}
	}
	return llmtest.JSON(map[string]any{"found": true, "data": data})
}

func manualActions(q llmtest.Request) llmtest.Reply {
	instruction, actions := q.Line("Instruction"), []any{}
	goal := strings.HasPrefix(instruction, "Add a supplier")
	if goal && strings.Contains(q.User, "It was added") {
		return llmtest.JSON(map[string]any{"actions": actions, "done": true, "evidence": "It was added"})
	}
	for _, a := range []struct{ word, control, method, value string }{
		{"Add a supplier", `link "Add a supplier"`, "click", ""},
		{"{{name}}", `textbox "Name"`, "fill", "{{name}}"},
		{"{{country}}", `combobox "Country"`, "select", "{{country}}"},
		{"supplier", `button "Save"`, "click", ""},
	} {
		if m := regexp.MustCompile(`\[(\d+)\] ` + a.control).FindStringSubmatch(q.User); m != nil && strings.Contains(instruction, a.word) {
			actions = append(actions, map[string]any{"ref": json.Number(m[1]), "method": a.method, "value": a.value})
		}
	}
	return llmtest.JSON(map[string]any{"actions": actions, "done": !goal})
}
