//go:build apps

package realapps

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rote/rote/internal/testenv/screen"
)

var categories = []string{"Tools", "Paper", "Paper clips", "Café & tea", "Textiles"}

// react-admin is drawn by scripts, searches as one types, and says that a change is saved seconds before it sends it.
func TestReactAdmin(t *testing.T) {
	s := newSheet(rowCount(t), article)
	upsert(t, startReactAdmin(t, s.before), s)
}

func article(number, variant int) record {
	return record{
		fmt.Sprint("item", number), company(number, variant), amount(number, variant), pick(number, variant, categories...),
		day(number, variant), pick(number, variant, "yes", "no", "yes"), remark(number, variant),
	}
}

func startReactAdmin(t *testing.T, records []record) application {
	c := &catalogue{}
	for i, r := range records {
		price, err := strconv.ParseFloat(r[2], 64)
		must(t, err)
		c.products = append(c.products, product{i + 1, r[0], r[1], price, slices.Index(categories, r[3]) + 1, r[4], r[5] == "yes", r[6]})
	}
	server := httptest.NewServer(c.routes(buildReactAdmin(t)))
	t.Cleanup(server.Close)
	f := newFront(t, server.Listener.Addr().String(), func(r *http.Request) string {
		var p product
		_ = json.NewDecoder(r.Body).Decode(&p) // any other request leaves it empty
		return p.Reference
	})
	return application{
		front: f, start: f.URL + "/#/products", enter: enterArticle, stored: c.records,
		columns: []string{"reference", "name", "price", "category", "available", "active", "note"},
	}
}

func enterArticle(s *screen.Screen, row record, exists bool) {
	if exists { // the second recording begins signed in
		s.Fill("[name=username]", userName)
		s.Fill("[name=password]", password+"\n")
	}
	s.Find("text=item3")
	s.Fill("[name=q]", row.key())
	// Once the list is filtered, it begins with the bystander whose reference is like the row's.
	if exists {
		s.Click("tbody tr:nth-child(2) >> text=" + row.key())
	} else {
		s.Find("tbody tr:first-child >> text=" + row.key() + "007")
		s.Click("[aria-label=Create]")
		s.Fill("[name=reference]", row.key())
	}
	s.Fill("[name=name]", row[1])
	s.Fill("[name=price]", row[2])
	s.Fill("[name=category_id]", row[3])
	// The options move when the list is filtered, a moment after the typing.
	s.Click("[role=listbox]:not(:has(> :nth-child(3))) >> text=" + row[3])
	typeDate(s, "[name=available_from]", row[4])
	// The switch is off in the old record of the first row, as it is in a new one.
	if row[5] == "yes" {
		s.Click("text=Active")
	}
	s.Fill("[name=note]", row[6])
	s.Click("[aria-label=Save]")
	// The person is done at once, so an update has yet to leave when the recording is finished.
	if exists {
		s.Find("[name=q]")
	} else {
		s.Find("text=Delete")
	}
}

// buildReactAdmin returns the folder that holds the application's files.
func buildReactAdmin(t *testing.T) string {
	need(t, "npm", "on Debian, `apt install npm`")
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/react-admin")))
	for _, args := range []string{"ci --ignore-scripts --no-audit --no-fund", "run build"} {
		npm := exec.CommandContext(t.Context(), "npm", strings.Fields(args)...)
		npm.Dir = dir
		output(t, npm)
	}
	return dir
}

type product struct {
	ID        int     `json:"id"`
	Reference string  `json:"reference"`
	Name      string  `json:"name"`
	Price     float64 `json:"price"`
	Category  int     `json:"category_id"`
	Available string  `json:"available_from"`
	Active    bool    `json:"active"`
	Note      string  `json:"note"`
}

// A catalogue is the application's database, and answers as JSON Server does. It lets two products have one reference.
type catalogue struct {
	mu       sync.Mutex
	products []product
}

func (c *catalogue) records() (records []record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.products {
		records = append(records, record{
			p.Reference, p.Name, fmt.Sprint(p.Price), append([]string{""}, categories...)[p.Category], p.Available,
			map[bool]string{true: "yes", false: "no"}[p.Active], p.Note,
		})
	}
	return records
}

func (c *catalogue) routes(files string) http.Handler {
	const token = "a-token-of-the-catalogue"
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServer(http.Dir(files)))
	mux.HandleFunc("POST /api/login", func(w http.ResponseWriter, r *http.Request) {
		var given struct{ Username, Password string }
		if json.NewDecoder(r.Body).Decode(&given) != nil || given.Username != userName || given.Password != password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"token": %q}`, token)
	})
	for pattern, answer := range map[string]func(http.Header, *http.Request) any{
		"GET /api/categories": listCategories, "GET /api/products": c.list, "GET /api/products/{id}": c.get,
		"POST /api/products": c.save, "PUT /api/products/{id}": c.save,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c.mu.Lock()
			defer c.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			if r.Header.Get("Authorization") != token {
				w.WriteHeader(http.StatusUnauthorized)
			} else if reply := answer(w.Header(), r); reply == nil {
				w.WriteHeader(http.StatusBadRequest)
			} else {
				_ = json.NewEncoder(w).Encode(reply) // the browser may have gone
			}
		})
	}
	return mux
}

func listCategories(header http.Header, r *http.Request) any {
	found, ids := []map[string]any{}, r.URL.Query()["id"]
	for i, name := range categories {
		if sought(r, name) && (ids == nil || slices.Contains(ids, strconv.Itoa(i+1))) {
			found = append(found, map[string]any{"id": i + 1, "name": name})
		}
	}
	header.Set("X-Total-Count", strconv.Itoa(len(found)))
	return found
}

func sought(r *http.Request, text string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(r.FormValue("q")))
}

func (c *catalogue) list(header http.Header, r *http.Request) any {
	found := slices.DeleteFunc(slices.Clone(c.products), func(p product) bool { return !sought(r, p.Reference+"\n"+p.Name) })
	header.Set("X-Total-Count", strconv.Itoa(len(found)))
	start, _ := strconv.Atoi(r.FormValue("_start"))
	end, _ := strconv.Atoi(r.FormValue("_end"))
	return found[min(start, len(found)):min(end, len(found))]
}

// index returns the place of the product that a request's address names, or -1.
func (c *catalogue) index(r *http.Request) int {
	return slices.IndexFunc(c.products, func(p product) bool { return strconv.Itoa(p.ID) == r.PathValue("id") })
}

func (c *catalogue) get(_ http.Header, r *http.Request) any {
	if at := c.index(r); at >= 0 {
		return c.products[at]
	}
	return nil
}

func (c *catalogue) save(_ http.Header, r *http.Request) any {
	var p product
	switch at := c.index(r); {
	case json.NewDecoder(r.Body).Decode(&p) != nil, at < 0 && r.Method == http.MethodPut:
		return nil
	case at < 0:
		p.ID = len(c.products) + 1
		c.products = append(c.products, p)
	default:
		c.products[at] = p
	}
	return p
}
