// Package tokens keeps the tokens that open rote's HTTP routes. It owns the table rote.tokens.
package tokens

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
)

// A Token describes a secret. The secret itself is shown once and never stored.
type Token struct {
	Name      string
	ReadOnly  bool
	CreatedAt time.Time
	ExpiresAt *time.Time
}

// A Store holds the tokens, which are shared by every process of a database. A change holds at once.
type Store struct{ db *pgxpool.Pool }

// New returns the tokens of a migrated database.
func New(db *pgxpool.Pool) Store { return Store{db} }

// NewSecret returns 130 random bits, with a prefix by which scanners can tell a leak.
func NewSecret() string { return "rote_" + strings.ToLower(rand.Text()) }

func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

var tokenName = regexp.MustCompile(`^[\w.@-]{1,64}$`)

// Create stores a new token and returns its secret. With a lifetime of 0 it never expires.
func (t Store) Create(ctx context.Context, name string, readOnly bool, lifetime time.Duration) (string, error) {
	if !tokenName.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a token: use up to 64 letters, digits, dots, dashes and underscores", name)
	}
	secret := NewSecret()
	stored, err := pg.Changed(ctx, t.db, `INSERT INTO rote.tokens (name, hash, read_only, expires_at)
		VALUES ($1, $2, $3, now() + nullif($4::interval, '0')) ON CONFLICT (name) DO NOTHING`,
		name, hash(secret), readOnly, lifetime)
	if err != nil {
		return "", fmt.Errorf("store the token: %w", err)
	}
	if !stored {
		return "", fmt.Errorf("there is a token named %s already; revoke it first, or choose another name", name)
	}
	return secret, nil
}

const selectAll = `SELECT name, read_only, created_at, expires_at FROM rote.tokens `

// List returns every token, expired ones too, by name.
func (t Store) List(ctx context.Context) ([]Token, error) {
	return pg.Rows[Token](ctx, t.db, selectAll+`ORDER BY name`)
}

// Revoke deletes a token, which also signs out the browsers that used it.
func (t Store) Revoke(ctx context.Context, name string) error {
	found, err := pg.Changed(ctx, t.db, `DELETE FROM rote.tokens WHERE name = $1`, name)
	if err == nil && !found {
		return fmt.Errorf("there is no token named %s; `rote token list` shows them", name)
	}
	return err
}

// ErrUnknown means that a secret is no live token's.
var ErrUnknown = errors.New("the token is unknown, expired or revoked")

// Find returns the token whose secret this is.
func (t Store) Find(ctx context.Context, secret string) (Token, error) {
	found, err := pg.Rows[Token](ctx, t.db, selectAll+`WHERE hash = $1 AND coalesce(expires_at > now(), true)`, hash(secret))
	if len(found) == 0 {
		return Token{}, cmp.Or(err, ErrUnknown)
	}
	return found[0], nil
}
