// Package auth checks HTTP requests for a token.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"

	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/tokens"
)

// ErrNoToken refuses a request that offers no token at all.
var ErrNoToken = problem.Unauthorized.New("send a token as `Authorization: Bearer TOKEN`; `rote token create NAME` makes one")

// A Gate lets through the requests that hold a token, in a header or a cookie.
type Gate struct {
	Tokens tokens.Store
	// Link, if set, is a secret with every right that only this process knows.
	Link string
}

func (g Gate) check(ctx context.Context, secret string) (tokens.Token, error) {
	switch {
	case secret == "":
		return tokens.Token{}, ErrNoToken
	case subtle.ConstantTimeCompare([]byte(secret), []byte(g.Link)) == 1:
		return tokens.Token{Name: "link"}, nil
	}
	return g.Tokens.Find(ctx, secret)
}

type callerKey struct{}

// Caller returns the token with which a request passed the gate.
func Caller(ctx context.Context) tokens.Token {
	token, _ := ctx.Value(callerKey{}).(tokens.Token)
	return token
}

// Guard passes a request to next if its token allows it, and otherwise the reason to refuse.
// A read-only token allows GET and HEAD alone, so those must change nothing.
func (g Gate) Guard(next http.Handler, refuse func(http.ResponseWriter, *http.Request, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, err := g.check(r.Context(), secretOf(r))
		if err == nil && token.ReadOnly && r.Method != http.MethodGet && r.Method != http.MethodHead {
			err = problem.ReadOnly.New("the token %s can only read", token.Name)
		}
		if err != nil {
			refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, token)))
	})
}

func secretOf(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	if c, err := r.Cookie(cookieName(r)); err == nil {
		return c.Value
	}
	return ""
}

// Browsers share cookies between the ports of a host, and two dashboards must not sign each other out.
func cookieName(r *http.Request) string {
	return fmt.Sprintf("rote_%.4x", sha256.Sum256([]byte(r.Host)))
}

const cookieSeconds = 30 * 24 * 60 * 60

// SignIn gives the browser a cookie, if the secret is a token's.
func (g Gate) SignIn(w http.ResponseWriter, r *http.Request, secret string) error {
	secret = strings.TrimSpace(secret)
	_, err := g.check(r.Context(), secret)
	if err == nil {
		setCookie(w, r, secret, cookieSeconds)
	}
	return err
}

// SignOut takes the browser's cookie away.
func SignOut(w http.ResponseWriter, r *http.Request) { setCookie(w, r, "", -1) }

func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure would keep it from a dashboard on plain HTTP
		Name: cookieName(r), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}
