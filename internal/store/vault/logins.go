package vault

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/pg"
)

// A Login is what the vault knows under a name.
type Login struct {
	Name string `json:"name"`
	// Version is 0 until the first sign-in, and grows with each.
	Version    int64      `json:"-"`
	SignedInAt *time.Time `json:"signed_in_at"`
	// Failure is why the last sign-in failed. While it is set, none may be tried.
	Failure   string `json:"failure,omitempty"`
	WantsCode bool   `json:"wants_code"`
	// Failures counts all that there have been.
	Failures int `json:"-"`

	Session *Session `json:"-" db:"-"`
}

// A Session is a signed-in state.
type Session struct {
	State page.State `json:"state"`
	// Home is the page on which signing in ended, if that is known.
	Home string `json:"home,omitempty"`
}

const loginColumns = `name, version, signed_in_at, coalesce(failure, ''), coalesce(code_until > now(), false), failures`

func loginLabel(name string) string { return "the login " + name }

// Logins lists them without their sessions.
func (v *Vault) Logins(ctx context.Context) ([]Login, error) {
	return pg.Rows[Login](ctx, v.db, `SELECT `+loginColumns+` FROM rote.logins ORDER BY name`)
}

// Login returns one with its session, which is nil if it has never been signed in.
func (v *Vault) Login(ctx context.Context, name string) (*Login, error) {
	l := &Login{Name: name}
	var sealed []byte
	err := v.db.QueryRow(ctx, `SELECT `+loginColumns+`, sealed FROM rote.logins WHERE name = $1`, name).
		Scan(&l.Name, &l.Version, &l.SignedInAt, &l.Failure, &l.WantsCode, &l.Failures, &sealed)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && sealed == nil {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	plain, err := v.open(loginLabel(name), sealed)
	if err != nil {
		return nil, err
	}
	return l, json.Unmarshal(plain, &l.Session)
}

// storeSession runs a statement with a login's name as $1, and its encrypted session as $2.
func (v *Vault) storeSession(ctx context.Context, name string, s Session, sql string, args ...any) error {
	plain, err := json.Marshal(s)
	if err != nil {
		return err
	}
	sealed, err := v.seal(loginLabel(name), plain)
	if err != nil {
		return err
	}
	return pg.Exec(ctx, v.db, sql, append([]any{name, sealed}, args...)...)
}

// SignedIn stores the session of a new sign-in, and clears any failure.
func (v *Vault) SignedIn(ctx context.Context, name string, s Session) error {
	return v.storeSession(ctx, name, s, `INSERT INTO rote.logins AS l (name, version, sealed, signed_in_at)
		VALUES ($1, 1, $2, now()) ON CONFLICT (name) DO UPDATE
		SET version = l.version + 1, sealed = $2, signed_in_at = now(), failure = NULL`)
}

// Refresh stores what a site has changed in a session, unless there has been a later sign-in.
func (v *Vault) Refresh(ctx context.Context, name string, version int64, s Session) error {
	return v.storeSession(ctx, name, s, `UPDATE rote.logins SET sealed = $2 WHERE name = $1 AND version = $3`, version)
}

// Failed keeps a login from being tried again, until one of the secrets that it used is set anew or Retry is called.
func (v *Vault) Failed(ctx context.Context, name, reason string, used []string) error {
	return pg.Exec(ctx, v.db, `INSERT INTO rote.logins AS l (name, failure, used, failures)
		VALUES ($1, $2, coalesce($3, '{}'::text[]), 1)
		ON CONFLICT (name) DO UPDATE SET failure = $2, used = excluded.used, failures = l.failures + 1`,
		name, pg.Text(reason), used)
}

// Retry lets a failed login be tried once more, and reports whether it had failed.
func (v *Vault) Retry(ctx context.Context, name string) (bool, error) {
	return pg.Changed(ctx, v.db, `UPDATE rote.logins SET failure = NULL WHERE name = $1 AND failure IS NOT NULL`, name)
}

// RetryAfter is Retry for a login that has failed so many times. It reports refused for one that has failed again since.
func (v *Vault) RetryAfter(ctx context.Context, name string, failures int) (retried, refused bool, err error) {
	err = v.db.QueryRow(ctx, `WITH cleared AS (
			UPDATE rote.logins SET failure = NULL
			WHERE name = $1 AND failure IS NOT NULL AND failures = $2::bigint RETURNING name)
		SELECT EXISTS (SELECT FROM cleared),
			EXISTS (SELECT FROM rote.logins WHERE name = $1 AND failure IS NOT NULL AND failures <> $2)`, name, failures).
		Scan(&retried, &refused)
	return retried, refused, err
}

// Forget drops a login's session, and reports whether there was one.
func (v *Vault) Forget(ctx context.Context, name string) (bool, error) {
	return pg.Changed(ctx, v.db, `UPDATE rote.logins SET version = version + 1, sealed = NULL, signed_in_at = NULL
		WHERE name = $1 AND sealed IS NOT NULL`, name)
}

// GiveCode hands a code to the sign-in that waits for one, and reports whether any does.
func (v *Vault) GiveCode(ctx context.Context, name, code string) (bool, error) {
	sealed, err := v.seal("the code of "+name, []byte(code))
	if err != nil {
		return false, err
	}
	return pg.Changed(ctx, v.db, `UPDATE rote.logins SET sealed_code = $2 WHERE name = $1 AND code_until > now()`, name, sealed)
}

// AwaitCode waits for GiveCode, for at most limit.
func (v *Vault) AwaitCode(ctx context.Context, name string, limit time.Duration) (string, error) {
	_, err := v.db.Exec(ctx, `INSERT INTO rote.logins (name, code_until) VALUES ($1, now() + $2)
		ON CONFLICT (name) DO UPDATE SET code_until = now() + $2, sealed_code = NULL`, name, limit)
	if err != nil {
		return "", err
	}
	//nolint:errcheck // code_until passes anyway
	defer v.db.Exec(context.WithoutCancel(ctx), `UPDATE rote.logins SET code_until = NULL, sealed_code = NULL
		WHERE name = $1`, name)
	var sealed []byte
	deadline := time.Now().Add(limit)
	err = clock.Poll(ctx, clock.MaxInterval, func() (bool, error) {
		err := v.db.QueryRow(ctx, `SELECT sealed_code FROM rote.logins WHERE name = $1`, name).Scan(&sealed)
		return sealed != nil || time.Now().After(deadline), err
	})
	if err != nil || sealed == nil {
		return "", cmp.Or[error](err, fault.New(fault.LoginFailed, "no code was given within %v", limit))
	}
	code, err := v.open("the code of "+name, sealed)
	return string(code), err
}

// ParseState reads what browsers export: Playwright's storage state, an
// extension's JSON list of cookies, or a Netscape cookies.txt.
func ParseState(data []byte) (page.State, error) {
	var file struct {
		Cookies []struct {
			page.Cookie

			ExpirationDate float64 `json:"expirationDate"`
		} `json:"cookies"`
		Origins []page.Storage `json:"origins"`
	}
	var state page.State
	var err error
	switch data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); {
	case bytes.HasPrefix(data, []byte("{")):
		err = json.Unmarshal(data, &file)
	case bytes.HasPrefix(data, []byte("[")):
		err = json.Unmarshal(data, &file.Cookies)
	default:
		state.Cookies = netscapeCookies(string(data))
	}
	sameSite := map[string]string{"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}
	for _, c := range file.Cookies {
		c.Expires, c.Path = cmp.Or(c.ExpirationDate, c.Expires), cmp.Or(c.Path, "/")
		c.SameSite = sameSite[strings.ToLower(c.SameSite)]
		if c.Domain == "" {
			return state, errors.New("a cookie has no domain")
		}
		state.Cookies = append(state.Cookies, c.Cookie)
	}
	// A decoder's error could quote a cookie.
	if state.Origins = file.Origins; err != nil || len(state.Cookies)+len(state.Origins) == 0 {
		return state, errors.New("found no cookies: give Playwright's storage state, a JSON list of cookies, or a cookies.txt")
	}
	return state, nil
}

func netscapeCookies(text string) (cookies []page.Cookie) {
	for line := range strings.Lines(text) {
		line, httpOnly := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "#HttpOnly_")
		fields := strings.Split(line, "\t")
		if len(fields) != 7 || strings.HasPrefix(line, "#") {
			continue
		}
		c := page.Cookie{Domain: strings.TrimPrefix(fields[0], "."), Path: fields[2], Secure: fields[3] == "TRUE",
			Name: fields[5], Value: fields[6], HTTPOnly: httpOnly}
		if c.Expires, _ = strconv.ParseFloat(fields[4], 64); fields[1] == "TRUE" {
			c.Domain = "." + c.Domain
		}
		cookies = append(cookies, c)
	}
	return cookies
}
