package vault

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/testenv"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func withKey(key string) settings.Settings { return settings.SecretKey.With(settings.Settings{}, key) }

func newVault(t *testing.T) *Vault {
	t.Helper()
	t.Parallel()
	db, _ := testenv.Database(t)
	return New(db, withKey(strings.Repeat("a", shortestKey)))
}

func session(cookie string) Session {
	return Session{State: page.State{Cookies: []page.Cookie{{Name: "s", Value: cookie, Domain: "erp.example"}}}}
}

func TestASecretIsGivenOnlyForItsHosts(t *testing.T) {
	v := newVault(t)
	hosts := []string{"https://ERP.example/login", "*.shop.example", "localhost:8000", "[::1]"}
	check(v.Set(t.Context(), "secret.pw", "hunter2", hosts))
	s := must(v.Secret(t.Context(), "secret.pw"))
	for host, allowed := range map[string]bool{
		"erp.example": true, "erp.example:8443": true, "eu.shop.example": true, "localhost:8000": true, "[::1]:9": true,
		"shop.example": false, "myshop.example": false, "erp.example.org": false, "a.erp.example": false,
		"localhost:8001": false, "": false,
	} {
		value, err := s.For(host)
		if allowed && value != "hunter2" || !allowed && (value != "" || !fault.Is(err, fault.SecretRefused)) {
			t.Errorf("For(%q) = %q, %v", host, value, err)
		}
	}
	must(v.db.Exec(t.Context(), `UPDATE rote.secrets SET hosts = '{other.example}'`))
	if _, err := v.Secret(t.Context(), "secret.pw"); !fault.Is(err, fault.SecretRefused) {
		t.Errorf("a secret whose hosts were changed in the table gave %v", err)
	}
}

func TestSetRefusesWhatCouldNotBeUsed(t *testing.T) {
	v, erp := newVault(t), []string{"erp.example"}
	for want, err := range map[string]error{
		"only letters":    v.Set(t.Context(), "secret.a b", "x", erp),
		"needs the hosts": v.Set(t.Context(), "secret.a", "x", nil),
		"is not a host":   v.Set(t.Context(), "secret.a", "x", []string{"*"}),
		"from 1 to":       v.Set(t.Context(), "secret.a", "", erp),
		"a TOTP seed":     v.Set(t.Context(), "totp.a", "not base32!", erp),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if stored := must(v.Secrets(t.Context())); len(stored) != 0 {
		t.Errorf("stored %v", stored)
	}
}

func TestOnlyTheKeyOpensWhatIsStored(t *testing.T) {
	v, ctx := newVault(t), t.Context()
	check(v.Set(ctx, "secret.pw", "hunter2", []string{"erp.example"}))
	check(v.SignedIn(ctx, "erp", session("hunter2")))
	var stored []byte
	check(v.db.QueryRow(ctx, `SELECT s.sealed || l.sealed FROM rote.secrets s, rote.logins l`).Scan(&stored))
	if place, n, err := v.Check(ctx); place != "ROTE_SECRET_KEY" || n != 1 || bytes.Contains(stored, []byte("hunter2")) {
		t.Errorf("Check = %q, %d, %v; the tables hold %q", place, n, err, stored)
	}
	for key, want := range map[string]string{strings.Repeat("b", shortestKey): "cannot be decrypted", "short": "at least 32"} {
		other := New(v.db, withKey(key))
		_, errSecret := other.Secret(ctx, "secret.pw")
		_, errLogin := other.Login(ctx, "erp")
		_, _, errCheck := other.Check(ctx)
		for _, err := range []error{errSecret, errLogin, errCheck} {
			if !fault.Is(err, fault.SecretRefused) || !strings.Contains(err.Error(), want) {
				t.Errorf("under the key %q: got %v, want %q", key, err, want)
			}
		}
	}
}

func TestTheFirstSecretMakesAPrivateKeyFile(t *testing.T) {
	home := t.TempDir()
	v := New(newVault(t).db, settings.Home.With(settings.Settings{}, home))
	if place, _, err := v.Check(t.Context()); place != "" || err != nil {
		t.Errorf("an empty vault: Check = %q, %v", place, err)
	}
	check(v.Set(t.Context(), "secret.pw", "hunter2", []string{"erp.example"}))
	path := filepath.Join(home, "secret.key")
	check(writeKey(path)) // as a second command would, at the same moment
	if place, _, err := v.Check(t.Context()); place != path || must(os.Stat(path)).Mode().Perm() != 0o600 {
		t.Errorf("Check = %q, %v", place, err)
	}
	check(os.Remove(path))
	if _, err := v.Secret(t.Context(), "secret.pw"); err == nil || !strings.Contains(err.Error(), "there is no key") {
		t.Errorf("with the file gone: %v", err)
	}
}

func TestRedaction(t *testing.T) {
	var r Redactor
	r.Hide(&Secret{value: "p@ss word~*"})
	r.HideText("admin")
	r.HideText("")
	r.HideText("a2V5+b'64=")
	for text, want := range map[string]string{
		"xp@ss word~*x":         "x[secret]x",
		"?pw=p%40ss+word~%2A":   "?pw=[secret]",
		"?pw=p%40ss%20word~%2A": "?pw=[secret]",
		"pw=p%40ss+word%7E*":    "pw=[secret]",
		`a2V5+b\u002764\u003d a2V5\u002Bb\u002764= a2V5+b&apos;64=`: "[secret] [secret] [secret]",
		"/p@ss%20word~%2A/":        "/[secret]/",
		"Hello admin, user=admin":  "Hello [secret], user=[secret]",
		"administrator at /admin/": "administrator at /admin/",
	} {
		if got := r.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestARefreshNeverUndoesALaterSignIn(t *testing.T) {
	v, ctx := newVault(t), t.Context()
	expect := func(version int64, want *Session) {
		t.Helper()
		if l := must(v.Login(ctx, "erp")); l.Version != version || !reflect.DeepEqual(l.Session, want) {
			t.Errorf("version %d with %+v, want %d with %+v", l.Version, l.Session, version, want)
		}
	}
	expect(0, nil)
	check(v.SignedIn(ctx, "erp", session("first")))
	check(v.Refresh(ctx, "erp", 1, session("refreshed")))
	expect(1, new(session("refreshed")))
	check(v.SignedIn(ctx, "erp", session("second")))
	check(v.Refresh(ctx, "erp", 1, session("stale")))
	expect(2, new(session("second")))
	if !must(v.Forget(ctx, "erp")) || must(v.Forget(ctx, "erp")) {
		t.Error("Forget must report true once")
	}
	check(v.Refresh(ctx, "erp", 2, session("stale")))
	expect(3, nil)
}

func TestAFailedLoginWaitsForANewSecretOrARetry(t *testing.T) {
	v, ctx := newVault(t), t.Context()
	for name, c := range map[string]struct {
		do   func()
		want string
	}{
		"another secret": {func() { check(v.Set(ctx, "secret.other", "x", []string{"erp.example"})) }, "wrong password"},
		"its secret":     {func() { check(v.Set(ctx, "secret.pw", "x", []string{"erp.example"})) }, ""},
		"a retry":        {func() { must(v.Retry(ctx, "erp")) }, ""},
		"a sign-in":      {func() { check(v.SignedIn(ctx, "erp", session("x"))) }, ""},
	} {
		check(v.Failed(ctx, "erp", "wrong password", []string{"secret.pw"}))
		if c.do(); must(v.Logins(ctx))[0].Failure != c.want {
			t.Errorf("after %s: %+v", name, must(v.Logins(ctx)))
		}
	}
}

func TestACodeReachesOnlyASignInThatWaits(t *testing.T) {
	v, ctx := newVault(t), t.Context()
	if _, err := v.AwaitCode(ctx, "erp", time.Millisecond); !fault.Is(err, fault.LoginFailed) {
		t.Errorf("with no code: %v", err)
	}
	if must(v.GiveCode(ctx, "erp", "111111")) {
		t.Error("a code was accepted after the wait had ended")
	}
	got := make(chan string)
	go func() { got <- must(v.AwaitCode(ctx, "erp", time.Hour)) }()
	check(clock.Poll(ctx, time.Millisecond, func() (bool, error) { return v.GiveCode(ctx, "erp", "424242") }))
	if code := <-got; code != "424242" || must(v.Login(ctx, "erp")).WantsCode {
		t.Errorf("got %q, and %+v", code, must(v.Login(ctx, "erp")))
	}
}

func TestCodesAreThoseOfRFC6238(t *testing.T) {
	const seed = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	for value, want := range map[string]string{
		"gezd gnbv gy3t qojq gezd gnbv gy3t qojq":    "287082",
		"otpauth://totp/erp?digits=8&secret=" + seed: "94287082",
		"otpauth://hotp/erp?secret=" + seed:          "",
	} {
		code, until, err := (&Secret{Variable: "totp.a", value: value}).codeAt(time.Unix(59, 0))
		if code != want || err == nil && until.Unix() != 60 || err != nil && strings.Contains(err.Error(), seed) {
			t.Errorf("%s: %q until %v, %v; want %q", value, code, until, err, want)
		}
	}
}

func TestParseStateReadsEachExport(t *testing.T) {
	want := []page.Cookie{{Name: "s", Value: "1", Domain: ".erp.example", Path: "/", Expires: 99, HTTPOnly: true}}
	for _, file := range []string{
		`{"cookies": [{"name": "s", "value": "1", "domain": ".erp.example", "expires": 99, "httpOnly": true}]}`,
		`[{"name": "s", "value": "1", "domain": ".erp.example", "expirationDate": 99, "httpOnly": true}]`,
		"# Netscape HTTP Cookie File\r\n#HttpOnly_erp.example\tTRUE\t/\tFALSE\t99\ts\t1\r\n",
	} {
		if state, err := ParseState([]byte(file)); err != nil || !reflect.DeepEqual(state.Cookies, want) {
			t.Errorf("%s: %+v, %v", file, state, err)
		}
	}
	for _, file := range []string{"", "[]", `[{"name": "s", "value": "hunter2"}]`, `{"cookies": hunter2}`} {
		if _, err := ParseState([]byte(file)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", file, err)
		}
	}
}
