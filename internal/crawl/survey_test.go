package crawl

import "testing"

func TestLinksThatMayAct(t *testing.T) {
	for path, want := range map[string]bool{
		"/orders/5/delete": true, "/Account/LogOff": true, "/logout.php": true, "/p/x/?add-to-cart=12": true,
		"/orders?action=remove&id=5": true, "/p/stain-remover": false, "/sql-delete.html": false, "/orders/5": false,
	} {
		if got := MayAct(parse("https://shop.example" + path)); got != want {
			t.Errorf("%s: %v", path, got)
		}
	}
}
