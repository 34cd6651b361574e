// Package vault keeps secrets and signed-in states in Postgres, encrypted under a key that is not there.
package vault

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/settings"
)

const shortestKey = 32

// A Vault is safe for concurrent use.
type Vault struct {
	db       *pgxpool.Pool
	settings settings.Settings
}

// New returns the vault in a migrated database. It looks for its key only when it needs it.
func New(db *pgxpool.Pool, s settings.Settings) *Vault { return &Vault{db, s} }

// key returns the setting, or else what the key file holds, which it makes if it may. Place names the one or the other.
func (v *Vault) key(create bool) (key, place string, err error) {
	if key := settings.SecretKey.Get(v.settings); key != "" {
		return key, settings.SecretKey.Name, nil
	}
	home, err := v.settings.HomeDir()
	if err != nil {
		return "", "", err
	}
	path := filepath.Join(home, "secret.key")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && create {
		if err = writeKey(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	return strings.TrimSpace(string(text)), path, err
}

// writeKey never leaves half a key in the file, and never replaces one that another command has just written.
func writeKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + rand.Text() + "\n")
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (v *Vault) cipher(create bool) (cipher.AEAD, error) {
	key, _, err := v.key(create)
	if err != nil {
		return nil, fault.New(fault.SecretRefused, "there is no key for secrets; "+
			"set ROTE_SECRET_KEY to the one that they were stored with: %w", err)
	}
	if len(key) < shortestKey {
		return nil, fault.New(fault.SecretRefused, "ROTE_SECRET_KEY needs at least %d characters; "+
			"make one with `openssl rand -hex 32`", shortestKey)
	}
	derived, err := hkdf.Key(sha256.New, []byte(key), nil, "rote vault 1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal encrypts plain so that it opens only under the same label.
func (v *Vault) seal(label string, plain []byte) ([]byte, error) {
	aead, err := v.cipher(true)
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, plain, []byte(label)), nil
}

func (v *Vault) open(label string, sealed []byte) ([]byte, error) {
	aead, err := v.cipher(false)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, fault.New(fault.SecretRefused, "%s cannot be decrypted: "+
			"every machine needs the ROTE_SECRET_KEY that it was stored with", label)
	}
	return plain, nil
}

// Check decrypts every secret, and returns where the key is and how many there
// are. With no key and no secret, which is how a vault starts, place is empty.
func (v *Vault) Check(ctx context.Context) (place string, count int, err error) {
	secrets, err := v.Secrets(ctx)
	if err != nil {
		return "", 0, err
	}
	if _, place, err = v.key(false); errors.Is(err, fs.ErrNotExist) && len(secrets) == 0 {
		return "", 0, nil
	}
	if _, err := v.cipher(false); err != nil {
		return "", 0, err
	}
	for _, s := range secrets {
		if _, err := v.Secret(ctx, s.Variable); err != nil {
			return "", 0, err
		}
	}
	return place, len(secrets), nil
}
