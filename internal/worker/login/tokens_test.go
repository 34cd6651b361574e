package login

import "testing"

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
