package wire

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// parse reads "METHOD TARGET BODY". A body that is not JSON is a form.
func parse(line string) *Request {
	parts := append(strings.SplitN(line, " ", 3), "")
	r := httptest.NewRequest(parts[0], "http://erp.example"+parts[1], nil)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return Parse(r, []byte(parts[2]), true)
}

func TestCarries(t *testing.T) {
	day := time.Date(2027, 3, 4, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		text, request string
		want          bool
	}{
		{"Söhne & Co", `POST / {"a":{"b":["S\u00f6hne & Co"]}}`, true},
		{"Söhne", `POST / state=%7B%22n%22%3A%22S%5Cu00f6hne%22%7D`, true},
		{"Söhne", "POST / n=S%F6hne", true},
		{"株式会社", "POST / n=%8A%94%8E%AE%89%EF%8E%D0", true},
		{"Acme Tools", "POST / d=QWNtZSBUb29scw%3D%3D", true},
		{"one\ntwo", `POST / {"html":"<p>One</p><p>Two</p>"}`, true},
		{"de 123 456", "POST / vat=DE123456", true},
		{"1,299.50", `POST / {"cents":129950}`, true},
		{"1.50", "POST / a=1,5", true},
		{"1.859", "POST / a=1,859", true},
		{"1.250", "POST / cents=125", true},
		{"1.050", `POST / {"a":1.05,"id":1050}`, true},
		{"1.050", `POST / {"a":1050}`, false},
		{"1.859", "POST / a=1859", false},
		{"Acme", "GET /add/Acme", true},
		{"2027-03-04", "POST / d=4.3.27", true},
		{"2027-03-04", `POST / {"d":"2027-03-03T23:00:00Z"}`, true},
		{"2027-03-04", fmt.Sprint("POST / d=", day.UnixMilli()), true},
		{"2027-03-04", "POST / d=2027-03-05", false},
		{"5", "POST / fee=950&csrf=a5f3b5c7d9e1f2a3b5", false},
		{"Acme Tools", "POST / name=Acme", false},
		{"Acme", "POST / Acme=", false},
		{"株式会社", "POST / n=有限会社", false},
	} {
		v := Value{Texts: []string{c.text}}
		if c.text == "2027-03-04" {
			v.Day = day
		}
		if got := parse(c.request).Carries(v); got != c.want {
			t.Errorf("%q in %s: %t", c.text, c.request, got)
		}
	}
}

func TestPurpose(t *testing.T) {
	for request, want := range map[string]string{
		"GET /suppliers?q=Acme":                         "search",
		`POST /graphql {"query":"query A { a }"}`:       "search",
		`POST /graphql {"query":"mutation { add }"}`:    "",
		`POST /sql {"query":"delete from t"}`:           "",
		"GET /items/3/delete":                           "changes",
		"GET /post.php?action=trash&_wpnonce=1f&s=Acme": "changes",
		"GET /archive":                                  "",
		"GET /items?id=3":                               "",
		"GET /save.js?v=3":                              "",
		"POST /cdn-cgi/rum":                             "report",
		"POST /forum":                                   "",
	} {
		q := parse(request)
		if got := map[bool]string{true: "search"}[q.Search()] + map[bool]string{true: "changes"}[q.Safe() && q.Changes()] + map[bool]string{true: "report"}[q.Report()]; got != want {
			t.Errorf("%s is %q, want %q", request, got, want)
		}
	}
}

func TestReplies(t *testing.T) {
	for body, refuses := range map[string]bool{
		`{"ok":false}`: true, `{"status":"ERROR"}`: true, `{"data":null,"errors":[{"message":"no"}]}`: true,
		`{"ok":true,"error":null,"errors":[ ]}`: false, `{"status":"draft","active":false}`: false, `"S-208"`: false,
	} {
		if got := ParseReply([]byte(body)); (got.Refusal != "") != refuses {
			t.Errorf("%s: %+v", body, got)
		}
	}
}

func TestOnlyTokensMayDifferFromAnApproval(t *testing.T) {
	then, now := time.Unix(1_800_000_000, 0), time.Unix(1_800_090_000, 0)
	for _, c := range []struct{ first, second, real, want string }{
		{"k=a1b2c3d4&fee=5", "k=9z8y7x6w&fee=5", "k=q1w2e3r4&fee=5", ""},
		{"k=a1b2c3d4&fee=5", "k=9z8y7x6w&fee=5", "k=q1w2e3r4&fee=950", `fee was "5" and is "950"`},
		{"fee=5", "fee=6", "fee=7", `fee was "5" and is "7"`},
		{"by=heron", "by=falcon", "by=osprey", `by was "heron" and is "osprey"`},
		{"to=DE89370400440532013000", "to=DE89370400440532013000", "to=DE02120300000000202051", "to was"},
		{"csrf=a1b2c3d4&at=1800000000&seq=1", "csrf=a1b2c3d4&at=1800000000&seq=2", "csrf=9z8y7x6w&at=1800090000&seq=9", ""},
		{`s={"t":"a1b2c3d4","fee":5}`, `s={"t":"9z8y7x6w","fee":5}`, `s={"t":"q1w2e3r4","fee":950}`, "s was"},
		{"a=1", "a=1", "a=1&express=on", `express was "" and is "on"`},
	} {
		approval := Approval{Request: parse("POST / " + c.first)}
		approval.Vary(parse("POST / " + c.second))
		if got := approval.Difference(parse("POST / "+c.real), then, now); !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s, then %s: got %q, want %q", c.first, c.real, got, c.want)
		}
	}
}

func TestOnlyWhatPlainlyReadsMayBeMadeAgain(t *testing.T) {
	for request, want := range map[string]bool{
		"GET /api/items/7": true, "GET /api/items/add-on-kit-7": true, "GET /cart/add?id=7": false, "GET /api/delete/7": false,
		`POST /graphql {"query":"{ item { name } }"}`: true, `POST /graphql {"query":"mutation { pay }"}`: false,
		`POST /items/_search {}`: true, `POST /1/indexes/*/queries {}`: true, `POST /search/alerts {}`: false,
		`POST /api/items {}`: false, `PUT /search {}`: false,
		"GET /api/messages/12/mark-read": false, "GET /api/addToRecentlyViewed?id=5": false, "GET /api/cart/remove": false,
		"GET /ajax?action=update_cart&id=5": false, "GET /ajax?action=get_cart": true, "GET /api/settings": true,
		"GET /api/items/set-of-knives": true, "GET /api/updates": true,
	} {
		if got := parse(request).Reads(); got != want {
			t.Errorf("%s: Reads is %t", request, got)
		}
	}
}
