package vault

import (
	"context"
	"errors"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/testenv"
)

func TestNoCodeIsGivenTwice(t *testing.T) {
	db, _ := testenv.Database(t)
	v := New(db, settings.SecretKey.With(settings.Settings{}, "a key that is long enough for the vault"))
	take := func(ctx context.Context, variable string, idle func(func())) (string, error) {
		s, err := v.Secret(ctx, variable)
		if err != nil {
			return "", err
		}
		return v.Take(ctx, s, "erp.example", idle)
	}
	for variable, seed := range map[string]string{"totp.quick": "otpauth://totp/?period=1&digits=8&secret=JBSWY3DPEHPK3PXP", "totp.usual": "jbsw y3dp ehpk 3pxp"} {
		if err := v.Set(t.Context(), variable, seed, []string{"erp.example"}); err != nil {
			t.Fatal(err)
		}
	}
	var workers errgroup.Group
	codes := make([]string, 3)
	for i := range codes {
		workers.Go(func() (err error) {
			codes[i], err = take(t.Context(), "totp.quick", func(wait func()) { wait() })
			return err
		})
	}
	if err := workers.Wait(); err != nil || len(slices.Compact(slices.Sorted(slices.Values(codes)))) != len(codes) {
		t.Errorf("the codes are %q: %v", codes, err)
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var err error
	for err == nil {
		_, err = take(ctx, "totp.usual", func(wait func()) { stop(); wait() })
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a wait for the next code ended with %v", err)
	}
}
