package vault

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/rote/rote/internal/settings"
)

// Check opens every secret, and returns where the key is and how many there
// are. With no key and no secret, which is how a vault starts, place is empty.
func (v *Vault) Check(ctx context.Context) (place string, count int, err error) {
	secrets, err := v.Secrets(ctx)
	if err != nil {
		return "", 0, err
	}
	if _, err := v.key(false); errors.Is(err, fs.ErrNotExist) && len(secrets) == 0 {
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
	if settings.SecretKey.Get(v.settings) != "" {
		return settings.SecretKey.Name, len(secrets), nil
	}
	home, err := v.settings.HomeDir()
	return filepath.Join(home, keyFile), len(secrets), err
}
