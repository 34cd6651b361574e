package login

import (
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

const someJWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.abcdef0123456789abcdef"

func TestOnlyCredentialsAreSpoiled(t *testing.T) {
	for _, c := range []struct {
		name, value string
		private     bool
		want        string
	}{
		{"token", "abcdef0123456789", false, "badcfe1032547698"},
		{"sid", "12", false, "03"},
		{"s", "s%3Aab01", true, "t%3Aba10"},
		{"id", someJWT, false, "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.badcfe1032547698badcfe"},
		{"auth", `{"shop":"north","accessToken":"abcdef0123456789"}`, false, `{"shop":"north","accessToken":"badcfe1032547698"}`},
		{"tenant", "abcdef0123456789", false, "abcdef0123456789"},
		{"XSRF-TOKEN", "abcdef0123456789", false, "abcdef0123456789"},
	} {
		if got := spoilIn(c.name, c.value, c.private); got != c.want {
			t.Errorf("%s=%s became %s, want %s", c.name, c.value, got, c.want)
		}
	}
}

func TestWhatIsMaskedUnderALogin(t *testing.T) {
	const random = "f3a9c1d27be04a58b6e1907c"
	s := &Session{State: &page.State{Cookies: []page.Cookie{
		{Name: "wordpress_logged_in", Value: "ann%40example.com%7C1700000000%7C" + random, HTTPOnly: true},
		{Name: "session", Value: "Annabel-Lindqvist-Meyer", HTTPOnly: true},
		{Name: "last_sku", Value: "KETTLE2024XL-BLUE-17", HTTPOnly: true},
		{Name: "last_commit", Value: "7c1e55b0d9a84f36be20c7d1a9e4f803"},
		{Name: "id", Value: someJWT},
	}}}
	for html, hidden := range map[string]string{
		"<p>" + random:                    random,
		`<input value="` + someJWT + `">`: someJWT,
		`<script>start({apiKey: 'Zk3pQ9vLx2Rt7WmB4nYc'})</script>`:                            "Zk3pQ9vLx2Rt7WmB4nYc",
		`<script>push("{\"access_token\":\"Zk3pQ9vLx2Rt7WmB4nYc\"}")</script>`:                "Zk3pQ9vLx2Rt7WmB4nYc",
		"<p>ann@example.com, Annabel-Lindqvist-Meyer, KETTLE2024XL-BLUE-17, 1700000000":       "",
		`<a href="/bill?sig=eyJhbGciOiJIUzI1NiJ9.eyJpZCI6NDJ9.0a1b2c3d4e5f6a7b8c9d">Bill</a>`: "",
		"<p>7c1e55b0d9a84f36be20c7d1a9e4f803":                                                 "",
		`<script>state = {"token":"ETH","session":"Keynote of 2024, room B12x4567"}</script>`: "",
	} {
		p := dom.Parse("https://erp.example/", html)
		masked := s.Mask(p)
		stored, err := masked.MarshalJSON()
		if err != nil || (masked == p) != (hidden == "") || hidden != "" && strings.Contains(string(stored), hidden) {
			t.Errorf("%s became %s, %v", html, stored, err)
		}
	}
}
