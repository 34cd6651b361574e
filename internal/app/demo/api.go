package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

// serveAPI answers as the shop's JSON API: /api/products lists them behind a cursor, and /api/products/K1000 gives one.
func (s *Shop) serveAPI(w http.ResponseWriter, r *http.Request) {
	type object = map[string]any
	var reply object
	var n int
	w.Header().Set("Content-Type", "application/json")
	if _, err := fmt.Sscanf(r.URL.Path, "/api/products/K%d", &n); err == nil && n >= 1000 && n < 1000+Size {
		p := s.Product(n - 1000)
		reply = object{"data": object{"id": p.SKU, "title": p.Name, "maker": p.Brand, "stock": p.Stock,
			"offer": object{"amount": p.Price, "currency": "USD"}}}
	} else if r.URL.Path == "/api/products" {
		from, _ := strconv.Atoi(r.FormValue("after"))
		from = min(max(from, 0), Size)
		results, meta := []object{}, object{"total": Size, "next": nil}
		for n := from; n < min(from+perPage, Size); n++ {
			results = append(results, object{"id": s.Product(n).SKU, "title": s.Product(n).Name})
		}
		if from+perPage < Size {
			meta["next"] = strconv.Itoa(from + perPage)
		}
		reply = object{"results": results, "meta": meta}
	} else {
		w.WriteHeader(http.StatusNotFound)
		reply = object{"error": "no such product"}
	}
	_ = json.NewEncoder(w).Encode(reply) // it fails only if the visitor has left
}
